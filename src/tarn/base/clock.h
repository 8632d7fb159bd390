// Time, as a seam that tests replace. Implementations are thread-safe.
#pragma once

#include <chrono>
#include <cstdint>
#include <thread>

namespace tarn {

class Clock {
 public:
  virtual ~Clock() = default;
  // Milliseconds since the Unix epoch.
  virtual int64_t NowMs() const = 0;
  virtual void Sleep(std::chrono::milliseconds time) = 0;
};

class SystemClock final : public Clock {
 public:
  int64_t NowMs() const override {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    return std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
  }
  void Sleep(std::chrono::milliseconds time) override { std::this_thread::sleep_for(time); }
};

// Measures elapsed time for reports.
class Stopwatch {
 public:
  double Seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace tarn
