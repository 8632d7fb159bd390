// The actions of a Delta log, in the protocol's words.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tarn/table/properties.h"

namespace tarn::delta {

// A small map whose values may be null.
using Entries = std::vector<std::pair<std::string, std::optional<std::string>>>;

// Null if the key is missing or its value is null.
const std::string* FindEntry(const Entries& entries, std::string_view key);

struct DeletionVector {
  std::string storage;  // `u` for a file by its UUID, `p` by its path, `i` for inline.
  std::string place;
  std::optional<int64_t> offset;
  int64_t size = 0;
  int64_t cardinality = 0;
};

// An `add`, a `remove` or a `cdc`.
struct FileAction {
  // Equal for actions on the same file with the same deletion vector.
  std::string Key() const;

  std::string path;   // A URI, as recorded.
  Entries partition;  // By physical name.
  std::optional<int64_t> size;
  int64_t time_ms = 0;  // Of the writing, or of the removal.
  bool changes_data = true;
  std::string stats;
  Entries tags;
  std::optional<DeletionVector> vector;
  std::string clustering_provider;
};
using FileActionPtr = std::shared_ptr<const FileAction>;

struct Protocol {
  int64_t reader = 1;
  int64_t writer = 2;
  std::set<std::string> reader_features;
  std::set<std::string> writer_features;

  bool operator==(const Protocol&) const = default;
};

struct Metadata {
  std::string id;
  std::optional<std::string> name;
  std::optional<std::string> description;
  std::string provider = "parquet";
  Properties options;
  std::string schema;
  std::vector<std::string> partition_columns;
  Properties configuration;
  std::optional<int64_t> created_ms;

  bool operator==(const Metadata&) const = default;
};

struct Transaction {
  int64_t version = 0;
  std::optional<int64_t> updated_ms;
};

struct Domain {
  std::string configuration;
  bool is_removed = false;

  bool operator==(const Domain&) const = default;
};

struct CommitInfo {
  std::string operation;
  Properties parameters;
  Properties metrics;
  int64_t timestamp_ms = 0;
  std::optional<int64_t> in_commit_timestamp_ms;
  std::optional<int64_t> read_version;
  bool is_blind_append = false;
  std::string engine;
  std::string id;
};

// Parameters of Tarn's own commits.
namespace parameter {
// The versions before this one may have lost files.
inline constexpr std::string_view kRetainedFrom = "tarn.retained-from";
// The log before this commit is gone, and so are the tombstones.
inline constexpr std::string_view kErases = "tarn.erases";
}  // namespace parameter

// Of one commit, or of one file of a checkpoint.
struct Actions {
  bool changes_data() const;
  bool erases() const { return info && info->parameters.contains(parameter::kErases); }

  std::optional<CommitInfo> info;
  std::optional<Protocol> protocol;
  std::optional<Metadata> metadata;
  std::map<std::string, Transaction> transactions;
  std::map<std::string, Domain> domains;
  std::vector<FileActionPtr> adds;
  std::vector<FileActionPtr> removes;
  std::vector<FileActionPtr> changes;
  std::vector<std::string> sidecars;
};

// Where a recorded path leads, in the table at `location`.
std::string LocationOf(std::string_view path, const std::string& location);

}  // namespace tarn::delta
