// Iceberg's table metadata, in the specification's words.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "tarn/table/change.h"

namespace tarn::iceberg {

inline constexpr FieldId kFirstPartitionFieldId = 1000;

// Members of a JSON object that Tarn has no use for, as JSON text. They are written back unchanged.
using Extras = std::map<std::string, std::string>;

// Text that is made at most once. A copy starts without it, since its owner may then be changed.
class TextMemo {
 public:
  TextMemo() = default;
  TextMemo(const TextMemo&) noexcept {}
  TextMemo& operator=(const TextMemo&) = delete;

  template <typename Make>
  const std::string& Get(const Make& make) const {
    std::call_once(made_, [&] { text_ = make(); });
    return text_;
  }

 private:
  mutable std::once_flag made_;
  mutable std::string text_;
};

struct Snapshot {
  SnapshotId id = 0;
  std::optional<SnapshotId> parent;
  SequenceNumber sequence = 0;
  int64_t timestamp_ms = 0;
  std::string manifest_list;
  std::vector<std::string> manifests;  // Instead of a list, in early version 1 tables.
  Properties summary;
  std::optional<int> schema_id;
  std::optional<int64_t> first_row_id;
  std::optional<int64_t> added_rows;
  Extras extras;
  TextMemo json;  // Each commit writes all snapshots again.

  std::string operation() const { return GetText(summary, "operation", "append"); }
};

struct SnapshotRef {
  SnapshotId snapshot = 0;
  bool is_branch = true;
  std::optional<int64_t> max_ref_age_ms;
  std::optional<int64_t> max_snapshot_age_ms;
  std::optional<int64_t> min_snapshots;

  bool operator==(const SnapshotRef&) const = default;
};

struct SnapshotLogEntry {
  int64_t timestamp_ms = 0;
  SnapshotId snapshot = 0;
};

struct MetadataLogEntry {
  int64_t timestamp_ms = 0;
  std::string file;
};

struct TableMetadata {
  int format_version = 2;
  std::string uuid;
  std::string location;
  SequenceNumber last_sequence = 0;
  int64_t last_updated_ms = 0;
  FieldId last_column_id = 0;
  std::map<int, std::shared_ptr<const Schema>> schemas;
  int current_schema_id = -1;
  PartitionSpecs specs;
  int default_spec_id = -1;
  FieldId last_partition_id = kFirstPartitionFieldId - 1;
  std::map<int, SortOrder> sort_orders;
  int default_sort_order_id = -1;
  Properties properties;
  std::vector<std::shared_ptr<const Snapshot>> snapshots;
  std::map<std::string, SnapshotRef, std::less<>> refs;
  std::vector<SnapshotLogEntry> snapshot_log;
  std::vector<MetadataLogEntry> metadata_log;
  int64_t next_row_id = 0;
  Extras extras;

  const Schema& schema() const { return *schemas.at(current_schema_id); }
  const PartitionSpec& spec() const { return Spec(default_spec_id); }
  const SortOrder& sort_order() const { return sort_orders.at(default_sort_order_id); }
  const PartitionSpec& Spec(int id) const;

  // Null if there is none.
  const Snapshot* FindSnapshot(std::optional<SnapshotId> id) const;
  std::optional<SnapshotId> Head(std::string_view ref) const;
  // `id` and its retained ancestors, newest first.
  std::vector<const Snapshot*> Ancestors(std::optional<SnapshotId> id) const;

  // The latest schema that has the field; null if none has.
  std::shared_ptr<const Schema> SchemaWith(FieldId field) const;
  // Gives each partition field the latest type of its source.
  void BindSpecs();
};

// Metadata with the file that it came from.
struct StoredMetadata {
  std::shared_ptr<const TableMetadata> metadata;
  std::string file;
  std::shared_ptr<const std::string> json;  // The text of that file.
};

}  // namespace tarn::iceberg
