#include "tarn/server/api.h"

#include <algorithm>
#include <cmath>

#include <arpa/inet.h>

#include "tarn/base/http_client.h"
#include "tarn/base/text.h"
#include "tarn/server/console_files.h"
#include "tarn/server/errors.h"
#include "tarn/server/log.h"
#include "tarn/server/openapi.h"

namespace tarn::server {
namespace {

using Parameters = std::map<std::string, std::string>;

std::string_view TakeSegment(std::string_view& path) {
  const std::string_view segment = path.substr(0, path.find('/', 1));
  path.remove_prefix(segment.size());
  return segment;
}

// The path is split before it is unescaped, so a name may hold a slash.
std::optional<Parameters> Match(std::string_view pattern, std::string_view path) {
  if (std::ranges::count(pattern, '/') != std::ranges::count(path, '/') || !path.starts_with('/'))
    return std::nullopt;
  Parameters parameters;
  while (!pattern.empty()) {
    const std::string_view wanted = TakeSegment(pattern);
    const std::string_view given = TakeSegment(path);
    if (wanted.starts_with("/{") && given.size() > 1) {
      parameters[std::string(wanted.substr(2, wanted.size() - 3))] = PercentDecode(given.substr(1));
    } else if (wanted != given) {
      return std::nullopt;
    }
  }
  return parameters;
}

std::pair<const Route&, Parameters> FindRoute(const HttpRequest& request) {
  for (const Route& route : AllRoutes()) {
    if (route.method != request.method) continue;
    if (auto parameters = Match(route.path, request.path)) return {route, *std::move(parameters)};
  }
  if (std::ranges::any_of(AllRoutes(), [&](const Route& route) {
        return Match(route.path, request.path).has_value();
      }))
    throw HttpError(405, "MethodNotAllowedException",
                    fmt::format("{} does not take {}", request.path, request.method));
  throw NotFound("there is no route {}", request.path)
      .Hint("Iceberg clients use the path /iceberg, and /api/v1/openapi.json lists all routes");
}

HttpResponse Respond(const Route& route, Call& call) {
  if (call.done && route.status == 204) return {204};
  if (route.rule.check) route.rule.check(call);
  if (route.shapes.request != nullptr && route.shapes.body == Shapes::kChecked)
    CheckShape(call.Body(), Json::parse(route.shapes.request));
  HttpResponse response = route.handler(call).response;
  if (response.status == 0) response.status = route.status;
  return response;
}

template <typename Work>
HttpResponse Guarded(const HttpRequest& request, const Work& work) {
  try {
    return work();
  } catch (const std::exception& failure) {
    HttpResponse response = ErrorResponse(failure, request.path.starts_with("/iceberg"));
    // Other errors may quote what the caller sent.
    if (response.status >= 500 && request.stream)
      Log(Level::kError, "failure", {{"path", request.path}, {"error", failure.what()}});
    return response;
  }
}

bool IsAddress(const std::string& host) {
  in6_addr address{};
  return inet_pton(AF_INET, host.c_str(), &address) == 1 ||
         inet_pton(AF_INET6, host.c_str(), &address) == 1;
}

}  // namespace

// A web page can make a browser send requests here: directly, which shows in Origin, or by pointing
// its own name at this server, which shows in Host.
void Api::CheckOrigin(const HttpRequest& request) const {
  const std::string host = request.Header("host");
  const std::string name = Lower(HostOf(host));
  if (!IsLoopback(name) && !std::ranges::contains(hosts_.names, name) &&
      (hosts_.is_loopback || !IsAddress(name))) {
    throw Error(ErrorKind::kDenied, "this server does not answer to the name \"{}\"", name)
        .Hint("if that is its name, start it with --allow-host");
  }
  const std::string origin = request.Header("origin");
  if (request.headers.contains("origin") && origin != "http://" + host &&
      origin != "https://" + host)
    throw Error(ErrorKind::kDenied, "this server takes no requests from pages of {}", origin);
}

HttpResponse Api::Dispatch(const HttpRequest& request, const std::function<Caller()>& identify) {
  auto [route, parameters] = FindRoute(request);
  Call call(services_, request, route.rule.check ? identify() : Caller(), std::move(parameters));
  const std::string key = request.Header("idempotency-key");
  if (key.empty() || !route.is_iceberg() || !route.rule.check || route.method == "GET" ||
      route.method == "HEAD")
    return Respond(route, call);
  return replays_.Once(call, key,
                       [&] { return Guarded(request, [&] { return Respond(route, call); }); });
}

HttpResponse Api::Handle(const HttpRequest& request) {
  const Stopwatch watch;
  std::string principal;
  const auto identify = [&] {
    Caller caller = services_.sign_in.Identify(request.BearerToken());
    principal = caller.name;
    return caller;
  };
  HttpResponse response = Guarded(request, [&] {
    // A load balancer asks by address, and the answer holds nothing.
    if (request.path != "/healthz") CheckOrigin(request);
    if (auto file = ServeConsole(request, services_.console_folder)) return *std::move(file);
    return Dispatch(request, identify);
  });
  if (request.path == "/healthz") return response;
  Log(Level::kInfo, "request",
      {{"method", request.method},
       {"path", request.path},
       {"status", response.status},
       {"principal", OrNull(principal)},
       {"ms", std::round(watch.Seconds() * 1e5) / 100}});
  return response;
}

HttpResponse Api::HandleLocal(const HttpRequest& request) {
  return Guarded(request, [&] { return Dispatch(request, Caller::Local); });
}

}  // namespace tarn::server
