#pragma once

// Clusters and pipelines, as their owners declare them.

#include <map>
#include <memory>
#include <optional>
#include <regex>
#include <string>
#include <vector>

#include "tarn/base/setting.h"
#include "tarn/base/units.h"
#include "tarn/kafka/client.h"
#include "tarn/payload/decoder.h"
#include "tarn/table/access.h"
#include "tarn/table/change.h"
#include "tarn/table/name.h"

namespace tarn::pipeline {

struct ClusterSpec {
  kafka::Settings ClientSettings() const;
  kafka::RegistrySettings Registry() const;

  std::string name;
  std::string group;
  std::map<std::string, Setting> client;
  std::map<std::string, Setting> registry;  // Url, Username, Password, Token and CaFile.
};

// Where a pipeline starts or resumes.
struct Origin {
  enum Kind { kEarliest, kLatest, kTime, kOffsets, kRows, kCommitted };
  // `earliest`, `latest`, `table`, `committed`, a time, `OFFSET`, or `PARTITION:OFFSET,...`.
  static Origin Parse(std::string_view text);

  Kind kind = kEarliest;
  int64_t time_ms = 0;
  Offsets offsets;  // The partition -1 stands for all.
};

struct Spec {
  enum Mode { kAppend, kUpsert, kDebezium };
  enum WriteMode { kAsTheTableSays, kMergeOnRead, kCopyOnWrite, kEqualityDeletes };

  bool Takes(const std::string& name) const;
  TableName TableFor(const std::string& of_topic) const;
  TableName DeadLettersFor(const std::string& of_topic) const;
  // Its table, or the namespace of its tables.
  Securable Target() const;
  // What its bookmarks are called.
  std::string SourceOf(const std::string& of_topic) const { return cluster + "/" + of_topic; }

  std::string name;
  std::string cluster;
  std::string topic;  // Empty if it has a pattern.
  std::optional<std::regex> pattern;
  payload::Format format = payload::Format::kJson;
  // In these two, `{topic}` stands for the topic's name.
  TableName table;
  std::optional<TableName> dead_letter_table;
  bool is_flat = false;
  Mode mode = kAppend;
  std::vector<std::string> keys;
  WriteMode write_mode = kAsTheTableSays;
  bool stops_at_bad_records = false;
  int64_t commit_interval_ms = 5 * 60'000;
  int64_t commit_bytes = 64 * kMiB;
  Origin origin;
  std::string owner;
  // Of the tables that it creates.
  std::optional<std::vector<Term>> partitioning;
  Properties properties;

  std::string lane;
  int64_t revision = 0;
};
using SpecPtr = std::shared_ptr<const Spec>;

// The topics that they name, and those of the cluster that their patterns match.
std::vector<std::string> TopicsOf(const kafka::Client& client, std::span<const SpecPtr> pipelines);

}  // namespace tarn::pipeline
