// The health and cost of every table, kept so that a list of thousands is answered at once. Tables
// are looked at in the background, and only while someone asks. Thread-safe.
#pragma once

#include <array>
#include <condition_variable>
#include <map>
#include <memory>
#include <thread>

#include "tarn/maintenance/health.h"

namespace tarn {

struct TableSummary {
  int64_t Findings(std::string_view severity) const;

  TableName name;
  std::string format;  // Empty if the table cannot be read.
  std::string owner;
  std::string sensitivity;
  Health health;
  std::array<int64_t, 3> tier_bytes{};
  double monthly_cost = 0;
};

struct Overview {
  std::vector<std::shared_ptr<const TableSummary>> tables;  // Some may be a little old.
  int64_t pending = 0;                                      // Tables that are missing so far.
};

class Survey {
 public:
  // Keeps the reference to `engine`, and never starts it.
  Survey(const Catalog& catalog, Engine& engine, TierPrices prices);

  // The tables that `caller` may read. Waits a moment for those that have changed.
  Overview For(const Caller& caller);
  // For a change that the table's metadata does not show, such as a failed run.
  void Forget(const TableName& name);

 private:
  struct Entry {
    std::shared_ptr<const TableSummary> summary;
    std::string stamp;  // Of all that the summary depends on.
    int64_t looked_ms = 0;
    int64_t rest_until_ms = 0;  // Keeps a large, busy table from taking a whole core.
    bool is_due = true;
  };

  std::map<TableName, std::string> Stamps() const;
  void NoticeChanges(std::map<TableName, std::string> stamps);
  void Work(const std::stop_token& stop);
  TableSummary Summarize(const TableName& name) const;

  const Catalog catalog_;
  Engine& engine_;
  const TierPrices prices_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<TableName, Entry> tables_;
  std::vector<TableName> queue_;  // The next is last.
  bool is_looking_ = false;
  std::jthread worker_;
};

}  // namespace tarn
