#include "tarn/service/alerter.h"

#include "tarn/base/calendar.h"
#include "tarn/base/http_client.h"
#include "tarn/base/sleep.h"
#include "tarn/base/text.h"
#include "tarn/service/documents.h"
#include "tarn/service/faults.h"
#include "tarn/service/form.h"

namespace tarn {
namespace {

constexpr int kWebhookSeconds = 10;

// Gives the reason if it fails.
std::string Tell(const std::string& url, const Alert& alert, const std::stop_token& stop) {
  nlohmann::json body = AlertJson(alert);
  // What chat services show.
  body["text"] = (alert.resolved_ms > 0 ? "Resolved: " : "") + alert.fault.summary;
  try {
    const int status =
        Fetch({.method = "POST",
               .url = url,
               .headers = {"Content-Type: application/json"},
               .body = body.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace),
               .timeout_seconds = kWebhookSeconds,
               .stop = stop})
            .status;
    return status / 100 == 2 ? "" : fmt::format("the webhook answered {}", status);
  } catch (const Error&) {
    return "the webhook did not answer";
  }
}

}  // namespace

Webhooks Webhooks::Read(const std::string& file) {
  if (file.empty()) return {};
  const std::vector<Declaration> documents = ReadDeclarations(file);
  if (documents.size() != 1 || documents[0].kind != "AlertRoutes")
    throw Invalid("{} must hold one document, of the kind AlertRoutes", file);
  Problems problems;
  const auto url = [](const Form& form, const char* key) {
    std::string text = form.Required(key);
    if (!text.empty() && !text.starts_with("http://") && !text.starts_with("https://"))
      form.Fail(key, "it must be an http or https URL");
    return text;
  };
  const Form form(nlohmann::json::parse(documents[0].spec), "Spec", problems,
                  {"Platform", "Owners"});
  Webhooks webhooks{url(form, "Platform")};
  for (const Form& owner : form.Items("Owners", {"Name", "Url"})) {
    if (!webhooks.owners.emplace(Lower(owner.Required("Name")), url(owner, "Url")).second)
      owner.Fail("Name", "this owner has a route already");
  }
  Problems located;
  for (const Problem& problem : problems.all()) {
    auto [place, message] = documents[0].Blame(problem);
    located.Add(std::move(place), std::move(message));
  }
  located.ThrowIfAny();
  return webhooks;
}

const std::string& Webhooks::For(const Fault& fault) const {
  const auto own = owners.find(Lower(fault.owner));
  return fault.is_owners && own != owners.end() ? own->second : platform;
}

nlohmann::json AlertJson(const Alert& alert) {
  using nlohmann::json;
  const auto text = [](const std::string& value) { return value.empty() ? json() : json(value); };
  const auto time = [](int64_t ms) {
    return ms > 0 ? json(FormatTimestamp(ms, 1000) + "Z") : json();
  };
  const Fault& fault = alert.fault;
  return {{"Id", alert.id},
          {"Status", alert.resolved_ms > 0 ? "resolved" : "firing"},
          {"Cause", fault.cause},
          {"Route", fault.is_owners ? "owner" : "platform"},
          {"Owner", text(fault.owner)},
          {"Table", text(fault.table.name.empty() ? "" : fault.table.ToQuoted())},
          {"Pipeline", text(fault.pipeline)},
          {"Topic", text(fault.topic)},
          {"Summary", fault.summary},
          {"Since", time(alert.since_ms)},
          {"Until", time(alert.resolved_ms)}};
}

Alerter::Alerter(const Catalog& catalog, const AlertSettings& settings, Observer observe)
    : catalog_(catalog.As(Caller::Administrator("tarn:alerts", /*is_remote=*/true))),
      patience_ms_(settings.patience_ms),
      webhooks_(Webhooks::Read(settings.routes_file)),
      observe_(std::move(observe)) {}

void Alerter::Suspect(const TableName& table) {
  const std::scoped_lock lock(mutex_);
  suspects_.insert(table);
  has_news_ = true;
}

void Alerter::Run(const std::stop_token& stop) {
  int64_t generation = -1;
  int64_t looked_ms = 0;
  int64_t rest_until_ms = 0;  // Keeps looking to a twentieth of a core.
  int64_t deliver_ms = 0;
  for (; !stop.stop_requested(); SleepUnlessStopped(stop, std::chrono::seconds(1))) {
    const int64_t now_ms = catalog_.clock().NowMs();
    try {
      if (now_ms >= rest_until_ms &&
          (has_news_.exchange(false) || catalog_.Generation() != generation ||
           now_ms - looked_ms > 60'000)) {
        generation = catalog_.Generation();
        looked_ms = now_ms;
        deliver_ms = 0;
        LookForFaults();
        rest_until_ms =
            now_ms + std::min<int64_t>(20 * (catalog_.clock().NowMs() - now_ms), 60'000);
      }
      if (now_ms >= deliver_ms) deliver_ms = Deliver(stop);
    } catch (const std::exception& failure) {
      observe_({}, failure.what());
    }
  }
}

void Alerter::LookForFaults() {
  Faults faults;
  AddPipelineFaults(catalog_, faults);
  AddCatalogFaults(catalog_, unreachable_, faults);
  std::unique_lock lock(mutex_);
  std::set<TableName> suspects = std::exchange(suspects_, {});
  lock.unlock();
  for (const Alert& alert : catalog_.alerts().All()) {
    if (alert.fault.cause == "optimizer") suspects.insert(alert.fault.table);
  }
  for (const TableName& table : suspects) AddOptimizerFaults(catalog_, table, faults);
  catalog_.alerts().Reconcile(faults, patience_ms_);
}

int64_t Alerter::Deliver(const std::stop_token& stop) const {
  int64_t next_ms = INT64_MAX;
  // Each fails once in a round, so that it holds up no other, and gets its alerts in order.
  std::set<std::string> failing;
  for (const Alert& alert : catalog_.alerts().All()) {
    const int64_t now_ms = catalog_.clock().NowMs();
    const std::string& url = webhooks_.For(alert.fault);
    if (alert.resolved_ms > 0 && now_ms - alert.resolved_ms > kDayMs) {
      catalog_.alerts().NoteDelivery(alert);
      continue;
    }
    if (alert.is_delivered || url.empty() || stop.stop_requested()) continue;
    next_ms = std::min(next_ms, alert.attempt_ms);
    if (now_ms < alert.attempt_ms || failing.contains(url)) continue;
    // The first wait outlasts the call, so that no other server makes one meanwhile.
    const int64_t wait_ms = (kWebhookSeconds + 1) * int64_t{1000}
                            << std::min<int64_t>(alert.attempts, 5);
    if (!catalog_.alerts().Claim(alert, now_ms + wait_ms)) continue;
    const std::string error = Tell(url, alert, stop);
    observe_(alert, error);
    if (error.empty())
      catalog_.alerts().NoteDelivery(alert);
    else
      failing.insert(url);
  }
  return next_ms;
}

}  // namespace tarn
