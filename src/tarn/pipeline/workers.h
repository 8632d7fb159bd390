#pragma once

// What all the pipelines of a process share: threads, and memory for the records that wait.

#include <atomic>
#include <condition_variable>
#include <deque>
#include <future>
#include <thread>

#include "tarn/catalog/catalog.h"
#include "tarn/engine/engine.h"

namespace tarn::pipeline {

class Workers {
 public:
  // Gets each change of a topic's state. It is called from several threads.
  using Observer = std::function<void(const StreamState&)>;

  Workers(Catalog catalog, Resources budget, Observer observe);

  std::future<void> Submit(std::function<void()> work);
  bool has_free_thread() const { return unfinished_ < std::ssize(threads_); }

  const Catalog catalog;
  const Observer observe;
  // Half of the memory is for the records that wait, and the rest for the work on them.
  const int64_t buffer_limit;
  Engine engine;
  std::atomic<int64_t> buffered = 0;
  std::atomic<int64_t> streams = 0;

 private:
  void Work(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::deque<std::packaged_task<void()>> tasks_;
  std::atomic<int64_t> unfinished_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace tarn::pipeline
