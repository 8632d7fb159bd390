#include "tarn/server/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

namespace tarn::server {
namespace {

using prometheus::Labels;
using prometheus::Registry;

void Increase(Registry& registry, const char* name, const char* help, const Labels& labels,
              int64_t amount = 1) {
  prometheus::BuildCounter().Name(name).Help(help).Register(registry).Add(labels).Increment(
      static_cast<double>(amount));
}

void Observe(Registry& registry, const char* name, const char* help, const Labels& labels,
             double seconds) {
  const prometheus::Histogram::BucketBoundaries bounds = {0.005, 0.025, 0.1, 0.5, 2,
                                                          10,    60,    300, 1800};
  prometheus::BuildHistogram()
      .Name(name)
      .Help(help)
      .Register(registry)
      .Add(labels, bounds)
      .Observe(seconds);
}

const char* OutcomeOf(bool has_succeeded) { return has_succeeded ? "succeeded" : "failed"; }

void NoteScan(Registry& registry, const char* kind, int64_t bytes) {
  Increase(registry, "tarn_scan_bytes_total", "Bytes that SQL has read, or that plans have listed",
           {{"kind", kind}}, bytes);
}

}  // namespace

Metrics::Metrics() : registry_(std::make_shared<Registry>()) {}

void Metrics::NoteCommit(const CommitOutcome& commit) const {
  const char* author = commit.is_by_engine ? "engine" : "tarn";
  Increase(*registry_, "tarn_commits_total", "Commits by their author and outcome",
           {{"author", author}, {"outcome", commit.outcome}});
  Observe(*registry_, "tarn_commit_duration_seconds", "How long commits take, retries included",
          {{"author", author}}, commit.seconds);
}

void Metrics::NoteQuery(bool has_succeeded, double seconds, int64_t bytes_scanned) const {
  Increase(*registry_, "tarn_sql_requests_total", "SQL requests by their outcome",
           {{"outcome", OutcomeOf(has_succeeded)}});
  Observe(*registry_, "tarn_sql_duration_seconds", "How long SQL requests take", {}, seconds);
  NoteScan(*registry_, "sql", bytes_scanned);
}

void Metrics::NotePlan(std::span<const FileTask> tasks) const {
  int64_t bytes = 0;
  for (const FileTask& task : tasks) bytes += task.file->size;
  Increase(*registry_, "tarn_scan_plans_total", "Scans planned for other engines", {});
  NoteScan(*registry_, "plan", bytes);
}

void Metrics::NoteRun(const OptimizerRun& run) const {
  const std::string type = run.type.empty() ? "none" : run.type;
  Increase(*registry_, "tarn_optimizer_runs_total", "Scheduled runs by their type and status",
           {{"type", type}, {"status", run.status}});
  Increase(*registry_, "tarn_optimizer_files_total", "Files that runs replaced, deleted or moved",
           {{"type", type}}, run.files_in);
  Increase(*registry_, "tarn_optimizer_bytes_total", "Bytes that runs replaced, deleted or moved",
           {{"type", type}}, run.bytes_in);
  if (run.finished_ms)
    Observe(*registry_, "tarn_optimizer_duration_seconds", "How long scheduled runs take",
            {{"type", type}}, static_cast<double>(*run.finished_ms - run.started_ms) / 1000);
}

void Metrics::NoteWebhook(bool has_succeeded) const {
  Increase(*registry_, "tarn_webhook_calls_total", "Attempts to tell an alert",
           {{"outcome", OutcomeOf(has_succeeded)}});
}

std::string Metrics::Text() const {
  return prometheus::TextSerializer().Serialize(registry_->Collect());
}

}  // namespace tarn::server
