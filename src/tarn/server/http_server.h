// Accepts connections and gives each a thread, so that a slow request holds up no other.
#pragma once

#include <stop_token>

#include "tarn/server/http.h"
#include "tarn/server/socket.h"

namespace tarn::server {

// Once `stop` is requested, it takes no more requests, and returns when those under way have ended.
void ServeHttp(const Listener& listener, const TlsContext* tls, const HttpHandler& handler,
               const std::stop_token& stop);

}  // namespace tarn::server
