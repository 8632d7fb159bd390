#include "tarn/pipeline/workers.h"

namespace tarn::pipeline {

Workers::Workers(Catalog catalog, Resources budget, Observer observe)
    : catalog(std::move(catalog)),
      observe(std::move(observe)),
      buffer_limit(budget.memory / 2),
      engine({1, budget.memory / 2}) {
  for (int i = 0; i < budget.threads; ++i)
    threads_.emplace_back([this](const std::stop_token& stop) { Work(stop); });
}

std::future<void> Workers::Submit(std::function<void()> work) {
  ++unfinished_;
  const std::scoped_lock lock(mutex_);
  arrived_.notify_one();
  return tasks_.emplace_back(std::move(work)).get_future();
}

void Workers::Work(const std::stop_token& stop) {
  for (;; --unfinished_) {
    std::unique_lock lock(mutex_);
    if (!arrived_.wait(lock, stop, [&] { return !tasks_.empty(); })) return;
    std::packaged_task<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
  }
}

}  // namespace tarn::pipeline
