#include "tarn/base/process.h"

#include <csignal>
#include <cstring>
#include <optional>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tarn/base/clock.h"
#include "tarn/base/error.h"
#include "tarn/base/resources.h"
#include "tarn/base/scope_exit.h"

namespace tarn {
namespace {

pid_t Spawn(std::vector<std::string>& command, const std::string& log_file) {
  posix_spawn_file_actions_t files;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&files);
  posix_spawnattr_init(&attributes);
  const ScopeExit destroy([&] {
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
  });
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log_file.c_str(), O_WRONLY | O_CREAT,
                                   0600);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  // Tarn's threads block the signals that would end it.
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
  std::vector<char*> arguments(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();
  pid_t child = 0;
  if (const int code =
          posix_spawnp(&child, arguments[0], &files, &attributes, arguments.data(), environ);
      code != 0)
    throw Error(ErrorKind::kUnavailable, "cannot run {}: {}", command[0], std::strerror(code));
  return child;
}

}  // namespace

int RunProcess(std::vector<std::string> command, const std::string& log_file,
               const std::stop_token& stop) {
  constexpr double kGraceSeconds = 10;
  const pid_t child = Spawn(command, log_file);
  std::optional<Stopwatch> since_stop;
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (stop.stop_requested() && !since_stop) {
      since_stop.emplace();
      kill(-child, SIGTERM);
    }
    if (since_stop && since_stop->Seconds() > kGraceSeconds) kill(-child, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  ThrowIfStopped(stop);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace tarn
