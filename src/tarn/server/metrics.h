// What a server has done since it started, for Prometheus. Every label comes from a fixed set, so
// these series hold no name. Thread-safe.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "tarn/catalog/catalog.h"

namespace prometheus {
class Registry;
}

namespace tarn::server {

class Metrics {
 public:
  Metrics();

  void NoteCommit(const CommitOutcome& commit) const;
  void NoteQuery(bool has_succeeded, double seconds, int64_t bytes_scanned) const;
  // Of a scan that was planned for another engine.
  void NotePlan(std::span<const FileTask> tasks) const;
  void NoteRun(const OptimizerRun& run) const;
  void NoteWebhook(bool has_succeeded) const;

  // In the text format.
  std::string Text() const;

 private:
  std::shared_ptr<prometheus::Registry> registry_;
};

}  // namespace tarn::server
