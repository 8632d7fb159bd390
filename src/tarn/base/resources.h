// What a job may use, and how it spreads over threads.
#pragma once

#include <cstdint>
#include <functional>
#include <stop_token>

namespace tarn {

struct Resources {
  int threads = 1;
  int64_t memory = 0;  // Bytes, for the whole process.

  // All cores and four fifths of the memory, within the limits of the container.
  static Resources OfThisMachine();
};

// Calls `work(0)` to `work(count - 1)`, starting them in order, on up to `threads` threads. After a
// failure no more are started, and the first exception is rethrown.
void ParallelFor(size_t count, int threads, const std::function<void(size_t)>& work);

// Like ParallelFor, but `work` returns a last step, and those run one at a time in index order.
// A thread waits for its turn, so no more than `threads` results exist at once.
void ParallelInOrder(size_t count, int threads,
                     const std::function<std::function<void()>(size_t)>& work);

void ThrowIfStopped(const std::stop_token& stop);

}  // namespace tarn
