// Turns Ctrl-C into a request to stop, so that work ends cleanly and commits nothing.
#pragma once

#include <mutex>
#include <stop_token>
#include <thread>

namespace tarn::cli {

// Make one before any other thread starts. A second signal for the same work ends the process.
class Interrupts {
 public:
  Interrupts();
  ~Interrupts();

  // A token for the next piece of work. SIGTERM ends the process at once, unless `on_terminate`.
  std::stop_token Renew(bool on_terminate = false);

 private:
  std::mutex mutex_;
  std::stop_source source_;
  bool stops_on_terminate_ = false;
  std::jthread watcher_;
};

}  // namespace tarn::cli
