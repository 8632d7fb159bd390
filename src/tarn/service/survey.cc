#include "tarn/service/survey.h"

#include "tarn/maintenance/tier_costs.h"
#include "tarn/service/stopped_feeds.h"

namespace tarn {
namespace {

constexpr auto kSurveyWait = std::chrono::milliseconds(700);
// Time alone makes a table late or cold, and other engines write to Delta logs unseen.
constexpr int64_t kSummaryLifeMs = 5 * 60'000;

}  // namespace

int64_t TableSummary::Findings(std::string_view severity) const {
  return std::ranges::count(health.findings, severity, &Finding::severity);
}

// As a remote caller it reads only inside each table's own folders.
Survey::Survey(const Catalog& catalog, Engine& engine, TierPrices prices)
    : catalog_(catalog.As(Caller::Administrator("tarn:survey", /*is_remote=*/true))),
      engine_(engine),
      prices_(prices) {}

std::map<TableName, std::string> Survey::Stamps() const {
  auto settings = catalog_.optimizers().Fingerprints();
  for (const std::string& space : catalog_.names().Namespaces()) {
    for (const auto& [key, value] : catalog_.names().PropertiesOf(space))
      settings[Scope::OfNamespace(space).key].append(key).append(value);
  }
  std::map<TableName, std::string> stamps;
  for (const Pointer& pointer : catalog_.names().AllTables(/*waits_for_listing=*/false)) {
    std::string& stamp = stamps[pointer.name] =
        fmt::format("{} {}", pointer.metadata_file, pointer.revision);
    for (const Scope& scope : Scope::OfNamespace(pointer.name.space).Lineage())
      stamp += settings[scope.key];
  }
  return stamps;
}

void Survey::NoticeChanges(std::map<TableName, std::string> stamps) {
  const int64_t now_ms = catalog_.clock().NowMs();
  std::erase_if(tables_, [&](const auto& table) { return !stamps.contains(table.first); });
  queue_.clear();
  for (auto& [name, stamp] : stamps) {
    Entry& entry = tables_[name];
    entry.is_due |= entry.stamp != stamp || now_ms - entry.looked_ms > kSummaryLifeMs;
    entry.stamp = std::move(stamp);
    if (entry.is_due && now_ms >= entry.rest_until_ms) queue_.push_back(name);
  }
  // First the tables that are missing, and then those looked at last, which have changed and not
  // merely aged.
  std::ranges::stable_sort(queue_, {}, [&](const TableName& name) {
    const Entry& entry = tables_.at(name);
    return entry.summary ? entry.looked_ms : INT64_MAX;
  });
}

Overview Survey::For(const Caller& caller) {
  const int64_t unlisted =
      std::ranges::count_if(catalog_.attachments().All(), [&](const AttachedPtr& attached) {
        return caller.Sees(Securable::Namespace(attached->name())) &&
               attached->AllTables(/*waits=*/false).is_pending;
      });
  const StoppedFeeds feeds(catalog_.As(caller));
  auto stamps = Stamps();
  std::unique_lock lock(mutex_);
  NoticeChanges(std::move(stamps));
  if (!worker_.joinable()) worker_ = std::jthread(std::bind_front(&Survey::Work, this));
  changed_.notify_all();
  changed_.wait_for(lock, kSurveyWait, [&] { return queue_.empty() && !is_looking_; });
  Overview overview{.pending = unlisted};
  for (const auto& [name, entry] : tables_) {
    if (!caller.Has(Privilege::kSelect, name)) continue;
    if (!entry.summary) {
      ++overview.pending;
    } else if (feeds.Affects(name)) {
      const auto own = std::make_shared<TableSummary>(*entry.summary);
      own->health = feeds.AddedTo(own->health, name);
      overview.tables.push_back(own);
    } else {
      overview.tables.push_back(entry.summary);
    }
  }
  return overview;
}

void Survey::Forget(const TableName& name) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = tables_.find(name); found != tables_.end()) {
    found->second.is_due = true;
    found->second.rest_until_ms = 0;
  }
}

void Survey::Work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return !queue_.empty(); }) && !stop.stop_requested()) {
    const TableName name = std::move(queue_.back());
    queue_.pop_back();
    const int64_t start_ms = catalog_.clock().NowMs();
    tables_.at(name).is_due = false;
    tables_.at(name).looked_ms = start_ms;
    is_looking_ = true;
    lock.unlock();
    auto summary = std::make_shared<const TableSummary>(Summarize(name));
    lock.lock();
    is_looking_ = false;
    if (const auto found = tables_.find(name); found != tables_.end()) {
      const int64_t took_ms = catalog_.clock().NowMs() - start_ms;
      found->second.summary = std::move(summary);
      found->second.rest_until_ms = took_ms < 250 ? 0 : start_ms + 10 * took_ms;
    }
    if (queue_.empty()) changed_.notify_all();
  }
}

TableSummary Survey::Summarize(const TableName& name) const {
  TableSummary summary{name};
  try {
    const Job job(engine_, catalog_, name, Privilege::kSelect, {}, prices_);
    summary.format = job.table()->format();
    summary.owner = catalog_.InheritedProperty(*job.table(), property::kOwner);
    summary.sensitivity = catalog_.InheritedProperty(*job.table(), property::kSensitivity);
    summary.health = Diagnose(job);
    const TierReport tiers = ReportTiers(job);
    std::ranges::transform(tiers.tiers, summary.tier_bytes.begin(), &TierCost::bytes);
    summary.monthly_cost = tiers.total.monthly + tiers.total.monitoring;
  } catch (const std::exception& failure) {
    summary.health.findings.insert(summary.health.findings.begin(), Unreadable(name, failure));
  }
  return summary;
}

}  // namespace tarn
