#include "tarn/server/console_files.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>

namespace tarn::server {
namespace {

// The page may load nothing from another host, and no other page may frame it.
constexpr const char* kPagePolicy =
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

constexpr std::array<std::pair<std::string_view, const char*>, 6> kMediaTypes = {{
    {".html", "text/html; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".svg", "image/svg+xml"},
    {".png", "image/png"},
    {".woff2", "font/woff2"},
}};

std::optional<std::string> ConsoleBytes(const std::string& path, const std::string& folder) {
  if (folder.empty()) {
    const auto found = std::ranges::find(BuiltInConsole(), path, &ConsoleFile::path);
    if (found == BuiltInConsole().end()) return std::nullopt;
    return std::string(found->bytes);
  }
  // The path is still escaped, so this is the only way to spell a parent.
  if (path.contains("..")) return std::nullopt;
  const std::ifstream file(folder + path, std::ios::binary);
  if (!file) return std::nullopt;
  return (std::ostringstream() << file.rdbuf()).str();
}

}  // namespace

std::optional<HttpResponse> ServeConsole(const HttpRequest& request, const std::string& folder) {
  const std::string path = request.path == "/" ? "/index.html" : request.path;
  const auto* type = std::ranges::find_if(
      kMediaTypes, [&](const auto& known) { return path.ends_with(known.first); });
  if ((request.method != "GET" && request.method != "HEAD") || type == kMediaTypes.end() ||
      !path.starts_with('/'))
    return std::nullopt;
  auto bytes = ConsoleBytes(path, folder);
  if (!bytes) return std::nullopt;
  return HttpResponse{.body = *std::move(bytes),
                      .headers = {{"Content-Security-Policy", kPagePolicy}},
                      .type = type->second,
                      // Their names hold a hash of their content.
                      .is_immutable = path.starts_with("/assets/")};
}

}  // namespace tarn::server
