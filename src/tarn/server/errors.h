// Errors as responses, and back again.
#pragma once

#include <exception>

#include "tarn/base/error.h"
#include "tarn/server/http.h"
#include "tarn/server/json.h"

namespace tarn::server {

// In the shape of the Iceberg REST specification, or else in that of Tarn's API.
HttpResponse ErrorResponse(const std::exception& failure, bool is_iceberg);

// From the member `Error` of a response of Tarn's API.
Error ParseError(const Json& error);

}  // namespace tarn::server
