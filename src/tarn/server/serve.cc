#include "tarn/server/serve.h"

#include <array>
#include <optional>
#include <thread>

#include <unistd.h>

#include "tarn/base/http_client.h"
#include "tarn/base/sleep.h"
#include "tarn/base/text.h"
#include "tarn/server/api.h"
#include "tarn/server/http_server.h"
#include "tarn/server/log.h"

namespace tarn::server {
namespace {

std::string HostName() {
  std::array<char, 256> name{};
  return gethostname(name.data(), name.size() - 1) == 0 ? Lower(name.data()) : "";
}

std::string PeerUrl(const ServeSettings& settings, const std::string& url) {
  if (!settings.peer_url.empty())
    return settings.peer_url.substr(0, settings.peer_url.find_last_not_of('/') + 1);
  if (const std::string host = HostOf(settings.listen);
      host != "0.0.0.0" && host != "::" && !host.empty())
    return url;
  return url.substr(0, url.find("://") + 3) + HostName() + url.substr(url.rfind(':'));
}

HostPolicy PolicyFor(const ServeSettings& settings) {
  HostPolicy policy{IsLoopback(HostOf(settings.listen))};
  for (const std::string& name : settings.allowed_hosts)
    policy.names.push_back(Lower(HostOf(name)));
  if (!settings.peer_url.empty()) policy.names.push_back(Lower(HostOf(settings.peer_url)));
  if (!policy.is_loopback)
    policy.names.insert(policy.names.end(), {HostName(), Lower(HostOf(settings.listen))});
  return policy;
}

void LogRun(const TableName& table, const OptimizerRun& run) {
  Log(run.status == "failed" ? Level::kError : Level::kInfo, "optimizer",
      {{"table", table.name.empty() ? Json() : Json(table.ToString())},
       {"type", OrNull(run.type)},
       {"status", run.status},
       {"reason", OrNull(run.reason)},
       {"files_in", run.files_in},
       {"files_out", run.files_out},
       {"error", OrNull(run.error)}});
}

void LogStream(const StreamState& stream) {
  Log(stream.state == "running"  ? Level::kInfo
      : stream.state == "paused" ? Level::kError
                                 : Level::kWarning,
      "pipeline",
      {{"pipeline", OrNull(stream.pipeline)},
       {"topic", OrNull(stream.topic)},
       {"state", stream.state},
       {"cause", OrNull(stream.cause)},
       {"error", OrNull(stream.error)}});
}

void LogAlert(const Alert& alert, const std::string& error) {
  Log(error.empty() ? Level::kInfo : Level::kError, "alert",
      {{"id", OrNull(alert.id)},
       {"cause", OrNull(alert.fault.cause)},
       {"resolved", alert.resolved_ms > 0},
       {"error", OrNull(error)}});
}

void KeepHouse(Services& services, const ServeSettings& settings, const std::stop_token& stop) {
  for (int minute = 0; !stop.stop_requested(); ++minute) {
    try {
      services.sql.CloseIdleSessions();
      if (minute % 60 == 0)
        services.catalog.records().ForgetOlderThan(settings.audit_days * kDayMs,
                                                   settings.report_days * kDayMs);
    } catch (const std::exception& failure) {
      Log(Level::kError, "housekeeping", {{"error", failure.what()}});
    }
    SleepUnlessStopped(stop, std::chrono::minutes(1));
  }
}

}  // namespace

void Serve(Warehouse& warehouse, const ServeSettings& settings,
           const std::function<void(const Announcement&)>& announce, const std::stop_token& stop) {
  const HostPolicy hosts = PolicyFor(settings);
  const bool is_open = settings.services.sign_in.is_open;
  if (is_open && !hosts.is_loopback) {
    throw Invalid("--no-auth is refused on {}, which other machines can reach", settings.listen)
        .Hint("listen on 127.0.0.1, or leave out --no-auth");
  }
  std::optional<TlsContext> tls;
  if (!settings.tls_certificate.empty()) tls.emplace(settings.tls_certificate, settings.tls_key);
  const Listener listener(settings.listen);

  warehouse.catalog(/*create=*/true);
  Services services(warehouse, settings.services);
  services.catalog.ObserveCommits(std::bind_front(&Metrics::NoteCommit, services.metrics));
  Alerter alerter(services.catalog, settings.alerts,
                  [&](const Alert& alert, const std::string& error) {
                    if (!alert.id.empty()) services.metrics.NoteWebhook(error.empty());
                    LogAlert(alert, error);
                  });
  Announcement announcement{
      fmt::format("http{}://{}:{}", tls ? "s" : "",
                  settings.listen.substr(0, settings.listen.rfind(':')), listener.port()),
      warehouse.StateFolder() + "/admin.credential"};
  services.peer_url = PeerUrl(settings, announcement.url);
  if (is_open || !EnsureAdministrator(services.catalog, announcement.credential_file))
    announcement.credential_file.clear();
  Log(Level::kInfo, "started",
      {{"url", announcement.url}, {"warehouse", warehouse.folder()}, {"version", TARN_VERSION}});
  if (!tls && !hosts.is_loopback)
    Log(Level::kWarning, "no-tls",
        {{"message", "secrets cross the network in the clear; give --tls-cert and --tls-key"}});
  announce(announcement);

  Api api(services, hosts);
  const std::jthread housekeeper(
      [&](const std::stop_token& done) { KeepHouse(services, settings, done); });
  Scheduler scheduler(services.catalog, settings.scheduler, warehouse.engine().resources(),
                      [&](const TableName& table, const OptimizerRun& run) {
                        LogRun(table, run);
                        services.metrics.NoteRun(run);
                        services.survey.Forget(table);
                        if (run.status == "failed" && !table.name.empty()) alerter.Suspect(table);
                      });
  const std::jthread watcher(std::bind_front(&Alerter::Run, &alerter));
  const std::jthread maintainer([&](const std::stop_token& done) {
    if (settings.scheduler.is_enabled) scheduler.Run(done);
  });
  const std::jthread ingester([&](const std::stop_token& done) {
    if (settings.ingestion.is_enabled)
      RunIngestion(services.catalog, settings.ingestion, warehouse.engine().resources(), LogStream,
                   done);
  });
  ServeHttp(
      listener, tls ? &*tls : nullptr,
      [&](const HttpRequest& request) { return api.Handle(request); }, stop);
  Log(Level::kInfo, "stopped");
}

}  // namespace tarn::server
