#include "tarn/server/socket.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tarn/base/clock.h"
#include "tarn/base/error.h"
#include "tarn/base/http_client.h"
#include "tarn/base/text.h"

namespace tarn::server {
namespace {

constexpr double kWriteSeconds = 60;

void SetTimeout(int descriptor, int option, double seconds) {
  const auto micros = std::max<int64_t>(1, static_cast<int64_t>(seconds * 1e6));
  const timeval time{micros / 1'000'000, micros % 1'000'000};
  setsockopt(descriptor, SOL_SOCKET, option, &time, sizeof time);
}

void Enable(int descriptor, int level, int option) {
  const int on = 1;
  setsockopt(descriptor, level, option, &on, sizeof on);
}

}  // namespace

TlsContext::TlsContext(const std::string& certificate_file, const std::string& key_file)
    : context_(SSL_CTX_new(TLS_server_method()), SSL_CTX_free) {
  SSL_CTX_set_min_proto_version(get(), TLS1_2_VERSION);
  SSL_CTX_set_mode(get(), SSL_MODE_RELEASE_BUFFERS);
  // Without this, a key with a password would wait for one on the terminal.
  SSL_CTX_set_default_passwd_cb(get(), [](char*, int, int, void*) { return 0; });
  const bool has_chain = SSL_CTX_use_certificate_chain_file(get(), certificate_file.c_str()) == 1;
  if (has_chain && SSL_CTX_use_PrivateKey_file(get(), key_file.c_str(), SSL_FILETYPE_PEM) == 1 &&
      SSL_CTX_check_private_key(get()) == 1)
    return;
  const unsigned long failure = ERR_get_error();
  const char* reason = ERR_SYSTEM_ERROR(failure) ? std::strerror(ERR_GET_REASON(failure))
                                                 : ERR_reason_error_string(failure);
  throw Invalid("cannot use {} for TLS: {}", has_chain ? key_file : certificate_file,
                reason != nullptr ? reason : "it is not valid")
      .Hint("give a PEM certificate, and its PEM key without a password");
}

Socket::Socket(int descriptor, const TlsContext* tls) : descriptor_(descriptor) {
  Enable(descriptor_, IPPROTO_TCP, TCP_NODELAY);
  SetTimeout(descriptor_, SO_SNDTIMEO, kWriteSeconds);
  if (tls == nullptr) return;
  tls_ = SSL_new(tls->get());
  if (tls_ == nullptr) throw std::bad_alloc();
  SSL_set_fd(tls_, descriptor_);
  SSL_set_accept_state(tls_);
}

Socket::~Socket() {
  SSL_free(tls_);
  close(descriptor_);
}

size_t Socket::Read(std::span<char> buffer, double seconds) {
  if (seconds <= 0) return 0;
  SetTimeout(descriptor_, SO_RCVTIMEO, seconds);
  if (size_t count = 0; is_tls())
    return SSL_read_ex(tls_, buffer.data(), buffer.size(), &count) == 1 ? count : 0;
  while (true) {
    const ssize_t count = recv(descriptor_, buffer.data(), buffer.size(), 0);
    if (count >= 0 || errno != EINTR) return std::max<ssize_t>(count, 0);
  }
}

bool Socket::Write(std::string_view bytes) {
  if (size_t count = 0; is_tls())
    return bytes.empty() || SSL_write_ex(tls_, bytes.data(), bytes.size(), &count) == 1;
  while (!bytes.empty()) {
    const ssize_t count = send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    bytes.remove_prefix(std::max<ssize_t>(count, 0));
  }
  return true;
}

void Socket::Drain() {
  if (is_tls()) SSL_shutdown(tls_);
  shutdown(descriptor_, SHUT_WR);
  SetTimeout(descriptor_, SO_RCVTIMEO, 1);
  std::array<char, 16384> discarded{};
  for (const Stopwatch watch;
       watch.Seconds() < 5 && recv(descriptor_, discarded.data(), discarded.size(), 0) > 0;) {
  }
}

bool Socket::has_hung_up() const {
  pollfd peer{descriptor_, POLLRDHUP};
  return poll(&peer, 1, 0) > 0;
}

void Socket::Shut(bool writes_too) const {
  shutdown(descriptor_, writes_too ? SHUT_RDWR : SHUT_RD);
}

Listener::Listener(const std::string& address) {
  const std::string port = address.substr(address.rfind(':') + 1);
  if (HostOf(address).empty() || !address.contains(':') || !ParseNumber<uint16_t>(port))
    throw Invalid("\"{}\" is not an address to listen on", address)
        .Hint("write HOST:PORT, such as 127.0.0.1:8181");
  const addrinfo hints{.ai_flags = AI_PASSIVE, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int failure = getaddrinfo(HostOf(address).c_str(), port.c_str(), &hints, &found))
    throw Invalid("cannot listen on {}: {}", address, gai_strerror(failure));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
  descriptor_ = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  Enable(descriptor_, SOL_SOCKET, SO_REUSEADDR);
  if (bind(descriptor_, found->ai_addr, found->ai_addrlen) == 0 &&
      listen(descriptor_, SOMAXCONN) == 0)
    return;
  const std::string reason = std::strerror(errno);
  close(descriptor_);
  throw Error(ErrorKind::kUnavailable, "cannot listen on {}: {}", address, reason)
      .Hint("choose another address with --listen");
}

Listener::~Listener() { close(descriptor_); }

int Listener::port() const {
  // Both families have their port in the same place.
  sockaddr_in6 address{};
  socklen_t size = sizeof address;
  getsockname(descriptor_, reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin6_port);
}

int Listener::Accept() const {
  pollfd waiting{descriptor_, POLLIN};
  if (poll(&waiting, 1, 50) <= 0) return -1;
  const int client = accept4(descriptor_, nullptr, nullptr, SOCK_CLOEXEC);
  // Out of descriptors, the client would keep this loop spinning.
  if (client < 0) poll(nullptr, 0, 10);
  return client;
}

}  // namespace tarn::server
