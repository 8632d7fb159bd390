// `tarn serve`: everything that runs for as long as the server does.
#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include "tarn/server/services.h"
#include "tarn/service/alerter.h"
#include "tarn/service/ingestion.h"
#include "tarn/service/scheduler.h"

namespace tarn::server {

struct ServeSettings {
  std::string listen = "127.0.0.1:8181";
  std::string peer_url;  // Empty for the address that it listens on.
  std::string tls_certificate;
  std::string tls_key;
  std::vector<std::string> allowed_hosts;
  int audit_days = 400;
  int report_days = 90;
  ServiceSettings services;
  SchedulerSettings scheduler;
  IngestionSettings ingestion;
  AlertSettings alerts;
};

struct Announcement {
  std::string url;
  std::string credential_file;  // Only if this start has made the administrator.
};

// Calls `announce` once clients can connect, and returns after `stop` is requested.
void Serve(Warehouse& warehouse, const ServeSettings& settings,
           const std::function<void(const Announcement&)>& announce, const std::stop_token& stop);

}  // namespace tarn::server
