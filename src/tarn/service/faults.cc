#include "tarn/service/faults.h"

#include "tarn/maintenance/optimizers.h"
#include "tarn/service/pipeline_specs.h"
#include "tarn/service/pipelines.h"

namespace tarn {
namespace {

// Dead letters that are older than this have been heard of, and alert no longer.
constexpr int64_t kFreshLettersMs = kHourMs;

bool IsOwnersCause(const std::string& cause) {
  constexpr std::array kCauses = {"contract", "record", "topic", "table", "rollback"};
  return std::ranges::contains(kCauses, cause);
}

// A table that cannot be read has a fault of its own, which its stream reports.
TablePtr FindReadable(const Catalog& catalog, const TableName& name) {
  try {
    return catalog.FindTable(name);
  } catch (const Error&) {
    return nullptr;
  }
}

std::string OwnerFor(const Catalog& catalog, const pipeline::Spec& spec, const TableName& name) {
  const TablePtr table = FindReadable(catalog, name);
  std::string owner = table ? catalog.InheritedProperty(*table, property::kOwner) : "";
  if (owner.empty()) owner = spec.owner;
  return owner.empty() ? catalog.InheritedProperty(name.space, property::kOwner) : owner;
}

void AddStreamFault(const Catalog& catalog, const pipeline::Spec& spec, const StreamState& stream,
                    Faults& faults) {
  // One outage is one alert, however many topics it stops.
  if (stream.cause == "connection" || stream.cause == "delivery") {
    faults.try_emplace(stream.cause + " " + spec.cluster,
                       Fault{.cause = stream.cause,
                             .summary = fmt::format(
                                 "Pipelines of the Kafka cluster {} cannot {}: {}", spec.cluster,
                                 stream.cause == "connection" ? "read" : "write", stream.error),
                             .may_pass = true});
    return;
  }
  const TableName table = spec.TableFor(stream.topic);
  const std::string owner = OwnerFor(catalog, spec, table);
  // With the owner in its key, a new one hears of it too.
  faults[fmt::format("{} {} {} {}", stream.cause, spec.name, stream.topic, owner)] = {
      stream.cause,
      IsOwnersCause(stream.cause),
      owner,
      table,
      spec.name,
      stream.topic,
      fmt::format("The pipeline {} has stopped reading {}: {}", spec.name, stream.topic,
                  stream.error),
      stream.state != "paused"};
}

void AddLetterFault(const Catalog& catalog, const pipeline::Spec& spec, const std::string& topic,
                    Faults& faults) {
  const TableName name = spec.DeadLettersFor(topic);
  const TablePtr letters = FindReadable(catalog, name);
  if (!letters) return;
  const std::string owner = OwnerFor(catalog, spec, spec.TableFor(topic));
  const std::string key = fmt::format("dead-letters {} {} {}", spec.name, name.ToString(), owner);
  if (faults.contains(key)) return;
  const auto is_fresh = [&, now_ms = catalog.clock().NowMs()](const Version& version) {
    return version.changes_rows && now_ms - version.timestamp_ms < kFreshLettersMs;
  };
  if (std::ranges::none_of(letters->versions(), is_fresh) || CountLetters(*letters) == 0) return;
  faults[key] = {"dead-letters",
                 true,
                 owner,
                 spec.TableFor(topic),
                 spec.name,
                 topic,
                 fmt::format("The pipeline {0} has set bad records aside in {1}; after mending the "
                             "cause, `tarn pipeline replay {0}` takes them in",
                             spec.name, name.ToString())};
}

}  // namespace

void AddPipelineFaults(const Catalog& catalog, Faults& faults) {
  for (const StoredPipeline& stored : catalog.pipelines().Pipelines()) {
    if (stored.is_paused) continue;
    const pipeline::SpecPtr spec = ParsePipeline(stored);
    for (const StreamState& stream : catalog.pipelines().Streams(stored.name)) {
      if (!spec->Takes(stream.topic)) continue;
      if (stream.state != "running") AddStreamFault(catalog, *spec, stream, faults);
      AddLetterFault(catalog, *spec, stream.topic, faults);
    }
  }
  // While nothing can be read, nothing shows that writing works again.
  for (const Alert& alert : catalog.alerts().All()) {
    if (alert.fault.cause == "delivery" && alert.resolved_ms == 0 &&
        faults.contains("connection" + alert.key.substr(alert.key.find(' '))))
      faults.try_emplace(alert.key, alert.fault);
  }
}

void AddCatalogFaults(const Catalog& catalog, std::map<std::string, int64_t>& noted_ms,
                      Faults& faults) {
  constexpr int64_t kRenewalMs = 60'000;
  const int64_t now_ms = catalog.clock().NowMs();
  for (const AttachedPtr& attached : catalog.attachments().All()) {
    const std::string key = "catalog " + attached->name();
    std::string error = attached->AllTables(/*waits=*/false).error;
    if (error.empty()) {
      if (noted_ms.erase(key) > 0) catalog.notes().Erase(key);
      error = catalog.notes().Find(key).value_or("");
    } else if (now_ms - noted_ms[key] > kRenewalMs || !catalog.notes().Find(key)) {
      catalog.notes().Put(key, error, 4 * kRenewalMs);
      noted_ms[key] = now_ms;
    }
    if (error.empty()) continue;
    faults[key] = {.cause = "catalog",
                   .summary = fmt::format("The tables of the catalog {} are out of reach: {}",
                                          attached->name(), error),
                   .may_pass = true};
  }
}

void AddOptimizerFaults(const Catalog& catalog, const TableName& name, Faults& faults) {
  const auto add = [&](const std::string& type, const std::string& error) {
    faults[fmt::format("optimizer {} {}", type, name.ToString())] = {
        .cause = "optimizer",
        .table = name,
        .summary = fmt::format("The {} of {} has failed: {}", type, name.ToString(), error),
        .may_pass = true};
  };
  try {
    const TablePtr table = catalog.FindTable(name);
    if (!table) return;
    for (const auto type : kRunTypes) {
      if (!Optimizer::IsEnabled(catalog, *table, type)) continue;
      // A try that is under way, or was cut short, has mended nothing.
      const auto runs = catalog.optimizers().Runs(*table, NameOf(type), "", {.limit = 20});
      const auto last = std::ranges::find_if(runs, [](const OptimizerRun& run) {
        return run.status != "running" && run.status != "cancelled";
      });
      if (last != runs.end() && last->status == "failed") add(last->type, last->error);
    }
  } catch (const Error& error) {
    add("maintenance", error.what());
  }
}

}  // namespace tarn
