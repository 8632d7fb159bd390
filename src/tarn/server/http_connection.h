// HTTP/1.1 on one connection.
#pragma once

#include "tarn/server/http.h"
#include "tarn/server/socket.h"

namespace tarn::server {

// Returns when the connection has ended.
void Converse(Socket& socket, const HttpHandler& handler);

}  // namespace tarn::server
