// Takes a request to its route: checks where it comes from and who sent it, and logs it.
// Thread-safe.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tarn/server/replays.h"
#include "tarn/server/route.h"

namespace tarn::server {

struct HostPolicy {
  bool is_loopback = true;         // Whether only this machine can connect.
  std::vector<std::string> names;  // By which clients may call the server, besides its addresses.
};

class Api {
 public:
  Api(Services& services, HostPolicy hosts) : services_(services), hosts_(std::move(hosts)) {}

  HttpResponse Handle(const HttpRequest& request);
  // For a command in this process, whose user needs no token.
  HttpResponse HandleLocal(const HttpRequest& request);

 private:
  // `identify` is called unless the route is public.
  HttpResponse Dispatch(const HttpRequest& request, const std::function<Caller()>& identify);
  void CheckOrigin(const HttpRequest& request) const;

  Services& services_;
  HostPolicy hosts_;
  Replays replays_;
};

}  // namespace tarn::server
