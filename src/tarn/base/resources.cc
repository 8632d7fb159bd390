#include "tarn/base/resources.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <fstream>
#include <mutex>
#include <thread>
#include <vector>

#include <sched.h>
#include <unistd.h>

#include "tarn/base/chance.h"
#include "tarn/base/error.h"

namespace tarn {

Resources Resources::OfThisMachine() {
  int64_t memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  std::string group;
  for (std::ifstream groups("/proc/self/cgroup"); std::getline(groups, group);) {
    if (group.starts_with("0::/")) break;
  }
  // The limit may be that of a container, or of a systemd unit or slice.
  for (group.erase(0, 3);; group.resize(group.rfind('/'))) {
    if (int64_t limit = 0; std::ifstream("/sys/fs/cgroup" + group + "/memory.max") >> limit)
      memory = std::min(memory, limit);
    if (!group.contains('/')) break;
  }
  cpu_set_t cores;
  const int threads = sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
  return {.threads = threads, .memory = memory / 5 * 4};
}

void ParallelFor(size_t count, int threads, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  std::exception_ptr failure;
  std::once_flag first;
  const auto run = [&] {
    try {
      for (size_t i = next++; i < count; i = next++) work(i);
    } catch (...) {
      next = count;
      std::call_once(first, [&] { failure = std::current_exception(); });
    }
  };
  {
    std::vector<std::jthread> others;
    for (size_t i = 1; i < std::min<size_t>(count, threads) && SpreadsWork(); ++i)
      others.emplace_back(run);
    run();
  }
  if (failure) std::rethrow_exception(failure);
}

void ParallelInOrder(size_t count, int threads,
                     const std::function<std::function<void()>(size_t)>& work) {
  std::mutex mutex;
  std::condition_variable changed;
  size_t turn = 0;
  bool failed = false;
  ParallelFor(count, threads, [&](size_t i) {
    try {
      const auto last_step = work(i);
      std::unique_lock lock(mutex);
      changed.wait(lock, [&] { return turn == i || failed; });
      if (!failed) last_step();
      ++turn;
    } catch (...) {
      const std::scoped_lock lock(mutex);
      failed = true;
      changed.notify_all();
      throw;
    }
    changed.notify_all();
  });
}

void ThrowIfStopped(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Error(ErrorKind::kCancelled, "interrupted");
}

}  // namespace tarn
