// A SQL session or a running query lives in one server's memory. Others that share the catalog pass
// its requests on to that one.
#pragma once

#include "tarn/server/call.h"

namespace tarn::server {

// `what` names one of the caller's, such as "session 7f3a".
void ClaimForThisServer(const Call& call, const std::string& what);
void ReleaseClaim(const Call& call, const std::string& what);

// The reply of the server that has claimed it. Nothing if that is this one, or there is none.
std::optional<HttpResponse> AskOwner(Call& call, const std::string& what);

}  // namespace tarn::server
