#include "tarn/server/http_connection.h"

#include <array>
#include <optional>

#include <boost/beast/http/parser.hpp>

#include "tarn/base/clock.h"
#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/server/errors.h"

namespace tarn::server {
namespace {

namespace http = boost::beast::http;

constexpr uint32_t kLargestHeader = 64 * kKiB;
// Longer than clients keep a connection, since one that the server closes can fail a request.
constexpr double kIdleSeconds = 15 * 60;
constexpr double kHeaderSeconds = 30;
constexpr double kBodySeconds = 120;

HttpError TooLarge(int64_t limit) {
  return {413, "RequestTooLargeException",
          fmt::format("the request's body is larger than {}", FormatSize(limit))};
}

// A body for Beast that keeps nothing, and hands each part on. The names are Beast's.
// NOLINTBEGIN(readability-identifier-naming)
struct SinkBody {
  using value_type = BodySink;

  class reader {
   public:
    template <typename Header>
    reader(Header&, value_type& sink) : sink_(sink) {}

    static void init(const boost::optional<uint64_t>&, boost::beast::error_code& failure) {
      failure = {};
    }
    size_t put(boost::asio::const_buffer bytes, boost::beast::error_code& failure) {
      failure = {};
      sink_({static_cast<const char*>(bytes.data()), bytes.size()});
      return bytes.size();
    }
    static void finish(boost::beast::error_code& failure) { failure = {}; }

   private:
    value_type& sink_;
  };
};
// NOLINTEND(readability-identifier-naming)

class Exchange {
 public:
  // `unparsed` carries bytes over from one request to the next.
  Exchange(Socket& socket, std::string& unparsed) : socket_(socket), unparsed_(unparsed) {
    parser_.header_limit(kLargestHeader);
    // ReadBody sets the real one, once the route is known.
    parser_.body_limit(INT64_MAX);
  }

  // Whether the connection can take another request.
  bool Run(const HttpHandler& handler) {
    if (unparsed_.empty() && !Receive(kIdleSeconds)) return false;
    HttpResponse response;
    try {
      Parse([&] { return parser_.is_header_done(); }, kHeaderSeconds, 0);
      response = handler(Request());
    } catch (const HttpError& error) {
      is_broken_ = true;
      response = ErrorResponse(error, /*is_iceberg=*/true);
    }
    SkipSmallBody();
    const bool goes_on = !is_broken_ && parser_.is_done() && parser_.keep_alive();
    const bool is_sent =
        is_streaming_ ? socket_.Write(Chunk(response.body) + "0\r\n\r\n") : Send(response, goes_on);
    if (is_sent && !goes_on) socket_.Drain();
    return is_sent && goes_on;
  }

 private:
  bool Receive(double seconds) {
    std::array<char, 64 * kKiB> block;
    const size_t count = socket_.Read(block, seconds);
    unparsed_.append(block.data(), count);
    return count > 0;
  }

  // With a `limit`, all has to arrive within `seconds`. Without one, each part has.
  template <typename IsDone>
  void Parse(const IsDone& is_done, double seconds, std::optional<int64_t> limit) {
    for (const Stopwatch watch; !is_done();) {
      is_broken_ = true;
      boost::beast::error_code failure = http::error::need_more;
      if (!unparsed_.empty())
        unparsed_.erase(
            0, parser_.put(boost::asio::const_buffer(unparsed_.data(), unparsed_.size()), failure));
      if (failure == http::error::header_limit)
        throw HttpError(431, "RequestTooLargeException", "the request's headers are too large");
      if (failure == http::error::body_limit ||
          std::ssize(unparsed_) > limit.value_or(0) + 3 * kLargestHeader)
        throw TooLarge(limit.value_or(0));
      if (failure && failure != http::error::need_more)
        throw HttpError(400, "BadRequestException", "this is not HTTP: " + failure.message());
      if (failure && !Receive(limit ? seconds - watch.Seconds() : seconds))
        throw HttpError(408, "RequestTimeoutException", "the request did not arrive whole");
      is_broken_ = false;
    }
  }

  std::string ReadBody(int64_t limit) {
    if (parser_.content_length().value_or(0) > static_cast<uint64_t>(limit)) throw TooLarge(limit);
    parser_.body_limit(limit);
    std::string body;
    TakeBody([&](std::string_view bytes) { body += bytes; }, limit);
    return body;
  }

  void TakeBody(const BodySink& sink, std::optional<int64_t> limit) {
    parser_.get().body() = sink;
    if (waits_for_leave()) socket_.Write("HTTP/1.1 100 Continue\r\n\r\n");
    Parse([&] { return parser_.is_done(); }, kBodySeconds, limit);
  }

  bool waits_for_leave() const {
    return parser_.get().count(http::field::expect) > 0 && !parser_.is_done();
  }

  // Keeps the connection of a request that was answered unread.
  void SkipSmallBody() {
    if (is_broken_ || parser_.is_done() || waits_for_leave()) return;
    try {
      ReadBody(kLargestHeader);
    } catch (const HttpError&) {
      is_broken_ = true;
    }
  }

  HttpRequest Request() {
    const auto& message = parser_.get();
    const std::string target = message.target();
    const size_t mark = std::min(target.find('?'), target.size());
    HttpRequest request{.method = message.method_string(),
                        .path = target.substr(0, mark),
                        .query = target.substr(std::min(mark + 1, target.size())),
                        .read_body = [this](int64_t limit) { return ReadBody(limit); },
                        .stream_body = [this](const BodySink& sink) { TakeBody(sink, {}); },
                        .stream = [this](std::string_view bytes) { Stream(bytes); },
                        .is_abandoned = [this] { return socket_.has_hung_up(); }};
    for (const auto& field : message) {
      std::string& value = request.headers[Lower(field.name_string())];
      value.append(value.empty() ? "" : ",").append(field.value());
    }
    return request;
  }

  static std::string Chunk(std::string_view bytes) {
    return bytes.empty() ? "" : fmt::format("{:x}\r\n{}\r\n", bytes.size(), bytes);
  }

  void Stream(std::string_view bytes) {
    constexpr std::string_view kStart =
        "HTTP/1.1 200 OK\r\nContent-Type: application/x-ndjson\r\nCache-Control: "
        "no-store\r\nTransfer-Encoding: chunked\r\n\r\n";
    if ((std::exchange(is_streaming_, true) || socket_.Write(kStart)) &&
        socket_.Write(Chunk(bytes)))
      return;
    // A write that timed out may have sent a part, after which nothing else may follow.
    socket_.Shut(/*writes_too=*/true);
    throw Error(ErrorKind::kCancelled, "the client has stopped reading");
  }

  bool Send(const HttpResponse& response, bool goes_on) {
    std::string text =
        fmt::format("HTTP/1.1 {} {}\r\nCache-Control: {}\r\nX-Content-Type-Options: nosniff\r\n",
                    response.status,
                    std::string_view(http::obsolete_reason(http::int_to_status(response.status))),
                    response.is_immutable ? "max-age=31536000, immutable" : "no-store");
    for (const auto& [name, value] : response.headers)
      text += fmt::format("{}: {}\r\n", name, value);
    if (!goes_on) text += "Connection: close\r\n";
    if (response.status != 204 && response.status != 304)
      text += fmt::format("Content-Type: {}\r\nContent-Length: {}\r\n", response.type,
                          response.body.size());
    text += "\r\n";
    if (parser_.get().method() != http::verb::head) text += response.body;
    return socket_.Write(text);
  }

  Socket& socket_;
  std::string& unparsed_;
  http::request_parser<SinkBody> parser_;
  bool is_streaming_ = false;
  bool is_broken_ = false;  // Where the next request starts is not known.
};

}  // namespace

void Converse(Socket& socket, const HttpHandler& handler) {
  for (std::string unparsed; Exchange(socket, unparsed).Run(handler);) {
  }
}

}  // namespace tarn::server
