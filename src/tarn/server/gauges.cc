#include "tarn/server/gauges.h"

#include <prometheus/gauge.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include "tarn/server/pipeline_json.h"

namespace tarn::server {
namespace {

constexpr size_t kMostNames = 100;

class Gauges {
 public:
  explicit Gauges(bool with_names) : with_names_(with_names) {}

  prometheus::Gauge& Get(const std::string& name, const char* help,
                         const prometheus::Labels& labels = {}) {
    return prometheus::BuildGauge().Name("tarn_" + name).Help(help).Register(registry_).Add(labels);
  }

  // The label of a namespace or pipeline. Those that come too late share one value.
  prometheus::Labels Named(const std::string& label, const std::string& name) {
    if (!with_names_) return {};
    std::set<std::string>& seen = names_[label];
    if (seen.size() < kMostNames) seen.insert(name);
    return {{label, seen.contains(name) ? name : "(other)"}};
  }

  std::string Text() const { return prometheus::TextSerializer().Serialize(registry_.Collect()); }

 private:
  bool with_names_;
  std::map<std::string, std::set<std::string>> names_;
  prometheus::Registry registry_;
};

void GaugeTables(Services& services, Gauges& gauges) {
  const Overview overview = services.survey.For(services.catalog.caller());
  gauges.Get("tables_pending", "Tables that the other series do not count yet")
      .Set(static_cast<double>(overview.pending));
  for (const auto& table : overview.tables) {
    const prometheus::Labels labels = gauges.Named("namespace", table->name.space);
    const auto add = [&](const char* name, const char* help, int64_t amount) {
      gauges.Get(name, help, labels).Increment(static_cast<double>(amount));
    };
    add("tables", "Tables", 1);
    add("tables_with_warnings", "Tables with a serious finding",
        int{table->Findings("warning") > 0});
    add("tables_late", "Tables whose writes are overdue by their own rhythm",
        std::ranges::count(table->health.findings, "freshness", &Finding::check));
    add("data_files", "Data files on main branches", table->health.data_files);
    add("small_files", "Data files below three quarters of their target size",
        table->health.small_files);
    add("delete_files", "Delete files that scans apply", table->health.delete_files);
    add("data_bytes", "Bytes of data files on main branches", table->health.bytes);
  }
}

void GaugePipelines(Services& services, Gauges& gauges) {
  const Pipelines pipelines(services.catalog, services.warehouse.engine(), {});
  std::vector<PipelineInfo> all = pipelines.List();
  pipelines.AddStatus(all);
  for (const PipelineInfo& pipeline : all) {
    const Json figures = PipelineJson(pipeline, services.catalog.clock().NowMs());
    const prometheus::Labels labels = gauges.Named("pipeline", pipeline.stored.name);
    gauges.Get("pipelines", "Pipelines by their state", {{"state", figures["State"]}}).Increment();
    gauges.Get("pipeline_records_per_second", "Records committed lately", labels)
        .Increment(figures["RecordsPerSecond"]);
    if (!figures["Lag"].is_null())
      gauges.Get("pipeline_lag_records", "Records in Kafka that the tables lack", labels)
          .Increment(figures["Lag"]);
    if (!figures["FreshnessSeconds"].is_null()) {
      auto& age = gauges.Get("pipeline_freshness_seconds",
                             "The longest that a topic with lag has gone without a commit", labels);
      age.Set(std::max<double>(age.Value(), figures["FreshnessSeconds"]));
    }
  }
}

void GaugeAlerts(const Catalog& catalog, Gauges& gauges) {
  const std::vector<Alert> alerts = catalog.alerts().All();
  for (const bool is_owners : {true, false}) {
    gauges
        .Get("alerts_firing", "Alerts by their route",
             {{"route", is_owners ? "owner" : "platform"}})
        .Set(static_cast<double>(std::ranges::count_if(alerts, [&](const Alert& alert) {
          return alert.fault.is_owners == is_owners && alert.IsFiring(catalog.clock().NowMs());
        })));
  }
}

}  // namespace

std::string GaugesText(Services& services, bool with_names) {
  Gauges gauges(with_names);
  GaugeTables(services, gauges);
  GaugePipelines(services, gauges);
  GaugeAlerts(services.catalog, gauges);
  return gauges.Text();
}

}  // namespace tarn::server
