#include "tarn/service/stopped_feeds.h"

#include "tarn/base/text.h"
#include "tarn/service/pipeline_specs.h"

namespace tarn {

StoppedFeeds::StoppedFeeds(const Catalog& catalog) {
  std::map<std::string, std::vector<StreamState>> stopped;
  for (const StreamState& stream : catalog.pipelines().Streams()) {
    if (stream.state != "running") stopped[stream.pipeline].push_back(stream);
  }
  if (stopped.empty()) return;
  for (const StoredPipeline& stored : catalog.pipelines().Pipelines()) {
    // Whoever has paused it knows.
    if (stored.is_paused || !stopped.contains(stored.name)) continue;
    const pipeline::SpecPtr spec = ParsePipeline(stored);
    if (!catalog.caller().Has(Privilege::kSelect, spec->Target())) continue;
    for (const StreamState& stream : stopped.at(stored.name)) {
      if (!spec->Takes(stream.topic)) continue;
      findings_.try_emplace(Lower(spec->TableFor(stream.topic).ToQuoted()),
                            Finding{"pipeline", "warning",
                                    fmt::format("the pipeline {} has stopped reading {}: {}",
                                                stored.name, stream.topic, stream.error),
                                    stream.state == "paused"
                                        ? "mend the cause, then tarn pipeline resume " + stored.name
                                        : "mend the cause; the pipeline tries again by itself"});
    }
  }
}

bool StoppedFeeds::Affects(const TableName& table) const {
  return !findings_.empty() && findings_.contains(Lower(table.ToQuoted()));
}

Health StoppedFeeds::AddedTo(Health health, const TableName& table) const {
  if (Affects(table))
    health.findings.insert(health.findings.begin(), findings_.at(Lower(table.ToQuoted())));
  return health;
}

}  // namespace tarn
