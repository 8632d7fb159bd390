#include "tarn/server/http_server.h"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <list>
#include <thread>

#include <sys/resource.h>

#include "tarn/base/clock.h"
#include "tarn/server/http_connection.h"
#include "tarn/server/log.h"

namespace tarn::server {
namespace {

constexpr size_t kMostConnections = 10'000;
// How long a client that reads slowly can hold up a stop.
constexpr double kGraceSeconds = 10;

struct Connection {
  Connection(int descriptor, const TlsContext* tls, const HttpHandler& handler)
      : socket(descriptor, tls), thread([this, &handler] {
          try {
            Converse(socket, handler);
          } catch (const std::exception& failure) {
            Log(Level::kError, "connection", {{"error", failure.what()}});
          }
          socket.Shut(/*writes_too=*/true);
          has_ended = true;
        }) {}

  Socket socket;
  std::atomic<bool> has_ended = false;
  std::jthread thread;
};

// Leaves half of the descriptors for files.
size_t RoomForConnections() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
  getrlimit(RLIMIT_NOFILE, &limit);
  return std::min<size_t>(kMostConnections, limit.rlim_cur / 2);
}

}  // namespace

void ServeHttp(const Listener& listener, const TlsContext* tls, const HttpHandler& handler,
               const std::stop_token& stop) {
  std::signal(SIGPIPE, SIG_IGN);
  const size_t room = RoomForConnections();
  std::list<Connection> connections;
  const auto reap = [&] {
    connections.remove_if([](const Connection& each) { return each.has_ended.load(); });
  };
  for (; !stop.stop_requested(); reap()) {
    const int descriptor = listener.Accept();
    if (descriptor < 0) continue;
    try {
      if (connections.size() < room) {
        connections.emplace_back(descriptor, tls, handler);
      } else {
        const Socket refused(descriptor, nullptr);
        Log(Level::kWarning, "connection", {{"error", "too many connections"}, {"limit", room}});
      }
    } catch (const std::system_error& failure) {
      Log(Level::kError, "connection", {{"error", failure.what()}});
    }
  }
  Log(Level::kInfo, "stopping");
  for (const Connection& each : connections) each.socket.Shut(/*writes_too=*/false);
  for (const Stopwatch watch; !connections.empty() && watch.Seconds() < kGraceSeconds; reap())
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  for (const Connection& each : connections) each.socket.Shut(/*writes_too=*/true);
}

}  // namespace tarn::server
