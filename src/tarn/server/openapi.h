// What the shapes of the routes are used for: describing the API, and checking requests.
#pragma once

#include "tarn/server/route.h"

namespace tarn::server {

Json OpenApiDocument(const Routes& routes);

// Throws, naming the field, unless `value` has the shape.
void CheckShape(const Json& value, const Json& shape, const std::string& name = "the body");

}  // namespace tarn::server
