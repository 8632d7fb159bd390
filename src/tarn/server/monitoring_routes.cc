// Metrics and alerts.
#include "tarn/server/gauges.h"
#include "tarn/server/route.h"
#include "tarn/service/alerter.h"

namespace tarn::server {
namespace {

Reply GetMetrics(Call& call) {
  Services& services = call.services;
  const std::string token = call.http.BearerToken();
  const bool with_names = (!token.empty() || services.is_open) &&
                          services.sign_in.Identify(token).Has(Privilege::kSelect, {});
  // Anyone may ask, so only one at a time makes the server work for it, and not often.
  const std::scoped_lock lock(services.gauging);
  const std::string key = with_names ? "named" : "totals";
  auto gauges = services.gauges.Find(key);
  if (!gauges) services.gauges.Put(key, gauges.emplace(GaugesText(services, with_names)));
  return HttpResponse{.body = services.metrics.Text() + *gauges,
                      .type = "text/plain; version=0.0.4; charset=utf-8"};
}

Reply ListAlerts(Call& call) {
  Json list = Json::array();
  for (const Alert& alert : call.catalog.alerts().All()) {
    if (alert.IsFiring(call.catalog.clock().NowMs()) &&
        call.caller().Has(Privilege::kSelect, alert.fault.table))
      list.emplace_back(AlertJson(alert))["Delivered"] = alert.is_delivered;
  }
  return Json{{"Alerts", list}};
}

}  // namespace

Routes MonitoringRoutes() {
  return {
      {"GET", "/metrics", "Get metrics in Prometheus's text format",
       Rule::Public().And("series by name need SELECT on the warehouse"), 200, GetMetrics},
      {"GET",
       "/api/v1/alerts",
       "List the alerts that are firing, oldest first",
       Rule::SignedIn().And("it shows those on what the caller may read"),
       200,
       ListAlerts,
       {.reply =
            R"({"Alerts": [{"Id": "string", "Status": "string", "Cause": "string", "Route": "string",
        "Owner": "string?", "Table": "string?", "Pipeline": "string?", "Topic": "string?", "Summary": "string",
        "Since": "string", "Until": "string?", "Delivered": "boolean"}]})"}},
  };
}

}  // namespace tarn::server
