// The web console's files, which are built into the executable.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "tarn/server/http.h"

namespace tarn::server {

struct ConsoleFile {
  std::string_view path;  // Such as `/index.html`.
  std::string_view bytes;
};

// Defined in a source file that the build writes.
std::span<const ConsoleFile> BuiltInConsole();

// Nothing unless the request is for one of the files. A `folder` stands in for those built in.
std::optional<HttpResponse> ServeConsole(const HttpRequest& request, const std::string& folder);

}  // namespace tarn::server
