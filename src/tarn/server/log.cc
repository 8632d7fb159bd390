#include "tarn/server/log.h"

#include <array>
#include <atomic>
#include <cstdio>

#include <fmt/format.h>

#include "tarn/base/clock.h"

namespace tarn::server {
namespace {

std::atomic<Level> least_level = Level::kInfo;

}  // namespace

void SetLeastLevel(Level level) { least_level = level; }

void Log(Level level, std::string_view event, const Json& fields) {
  if (level < least_level) return;
  constexpr std::array kLevels = {"info", "warning", "error"};
  const std::string line =
      fmt::format(R"({{"time":"{}","level":"{}","event":"{}"{}{}{})",
                  TimeText(SystemClock().NowMs()), kLevels[static_cast<size_t>(level)], event,
                  fields.empty() ? "" : ",", Dump(fields).substr(1), '\n');
  std::fputs(line.c_str(), stderr);
}

}  // namespace tarn::server
