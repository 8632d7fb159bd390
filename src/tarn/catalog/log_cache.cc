#include "tarn/catalog/log_cache.h"

#include "tarn/base/ids.h"
#include "tarn/delta/log.h"

namespace tarn {

std::shared_ptr<delta::Log> LogCache::Of(const std::string& location) {
  constexpr int64_t kMostRemembered = 200'000;  // Files and versions, at about a kilobyte each.
  const std::scoped_lock lock(mutex_);
  auto& entry = logs_[location];
  if (!entry) entry = std::make_shared<delta::Log>(store_, location, threads_);
  std::shared_ptr<delta::Log> log = entry;
  // Counting takes a step for each table, so it is done that much more rarely.
  if (++uses_ < logs_.size() / 16) return log;
  uses_ = 0;
  int64_t remembered = 0;
  for (const auto& [each, other] : logs_) remembered += other == log ? 0 : other->CountRemembered();
  while (remembered > kMostRemembered && logs_.size() > 1) {
    const auto victim = std::next(logs_.begin(), RandomPositive() % std::ssize(logs_));
    if (victim->second != log) remembered -= logs_.extract(victim).mapped()->CountRemembered();
  }
  return log;
}

void LogCache::Forget(const std::string& location) {
  const std::scoped_lock lock(mutex_);
  logs_.erase(location);
}

}  // namespace tarn
