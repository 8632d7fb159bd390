// Blocking TCP connections, with or without TLS.
#pragma once

#include <memory>
#include <span>
#include <string>
struct ssl_st;
struct ssl_ctx_st;

namespace tarn::server {

class TlsContext {
 public:
  // Both files are PEM, and the first may hold a chain.
  TlsContext(const std::string& certificate_file, const std::string& key_file);

  ssl_ctx_st* get() const { return context_.get(); }

 private:
  std::shared_ptr<ssl_ctx_st> context_;
};

// Belongs to one thread, apart from the calls that say otherwise.
class Socket {
 public:
  // Owns `descriptor`. `tls` is null for none.
  Socket(int descriptor, const TlsContext* tls);
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket();

  bool is_tls() const { return tls_ != nullptr; }

  // 0 if the peer has gone, or has sent nothing for `seconds`.
  size_t Read(std::span<char> buffer, double seconds);
  // False if the peer has gone, or has stopped reading.
  bool Write(std::string_view bytes);
  // Closing with unread bytes would reset the connection, and the peer could lose the response.
  void Drain();

  // These are thread-safe.
  bool has_hung_up() const;
  void Shut(bool writes_too) const;

 private:
  int descriptor_;
  ssl_st* tls_ = nullptr;
};

class Listener {
 public:
  // `address` is HOST:PORT, where port 0 stands for a free one.
  explicit Listener(const std::string& address);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  int port() const;
  // A descriptor, or -1 after a short while without a client.
  int Accept() const;

 private:
  int descriptor_ = -1;
};

}  // namespace tarn::server
