// Runs a function when a scope ends, however it ends. The function may not throw.
#pragma once

#include <utility>

namespace tarn {

template <typename Function>
class ScopeExit {
 public:
  explicit ScopeExit(Function function) : function_(std::move(function)) {}
  ScopeExit(const ScopeExit&) = delete;
  ScopeExit& operator=(const ScopeExit&) = delete;
  ~ScopeExit() { function_(); }  // NOLINT(bugprone-exception-escape)

 private:
  Function function_;
};

}  // namespace tarn
