#include "tarn/cli/interrupts.h"

#include <csignal>
#include <cstdlib>

namespace tarn::cli {

Interrupts::Interrupts() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  watcher_ = std::jthread([this, signals](const std::stop_token& closing) {
    for (int signal = 0; sigwait(&signals, &signal) == 0 && !closing.stop_requested();) {
      const std::scoped_lock lock(mutex_);
      // Ending at once is safe too: it only leaves files that no snapshot refers to.
      if ((signal == SIGTERM && !stops_on_terminate_) || !source_.request_stop())
        std::_Exit(128 + signal);
    }
  });
}

Interrupts::~Interrupts() {
  watcher_.request_stop();
  pthread_kill(watcher_.native_handle(), SIGINT);
}

std::stop_token Interrupts::Renew(bool on_terminate) {
  const std::scoped_lock lock(mutex_);
  source_ = {};
  stops_on_terminate_ = on_terminate;
  return source_.get_token();
}

}  // namespace tarn::cli
