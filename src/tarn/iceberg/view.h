// Iceberg view metadata, and the updates to it.
#pragma once

#include <map>
#include <string>
#include <variant>

#include "tarn/iceberg/update.h"

namespace tarn::iceberg {

struct ViewRepresentation {
  std::string dialect;  // Empty if it is not SQL.
  std::string sql;
  std::string json;  // As it is stored.

  bool operator==(const ViewRepresentation&) const = default;
};

struct ViewVersion {
  int id = 1;
  int64_t timestamp_ms = 0;
  int schema_id = kLastAdded;
  Properties summary;
  std::vector<ViewRepresentation> representations;
  std::optional<std::string> default_catalog;
  std::vector<std::string> default_namespace;
};

struct ViewMetadata {
  struct LogEntry {
    int64_t timestamp_ms = 0;
    int version = 0;
  };

  std::string uuid;
  std::string location;
  std::map<int, Schema> schemas;
  std::map<int, ViewVersion> versions;
  int current_version = 0;
  std::vector<LogEntry> log;
  Properties properties;
  Extras extras;
};

namespace update {
struct AddViewVersion {
  ViewVersion version;
};
struct SetCurrentViewVersion {
  int id = kLastAdded;
};
}  // namespace update

using ViewUpdate =
    std::variant<update::AssignUuid, update::UpgradeFormatVersion, update::SetLocation,
                 update::AddSchema, update::SetProperties, update::RemoveProperties,
                 update::AddViewVersion, update::SetCurrentViewVersion>;

// `view` is empty for a new one. Old versions expire, as its properties say.
ViewMetadata Apply(ViewMetadata view, std::span<const ViewUpdate> updates, int64_t now_ms);

// A view as Tarn's SQL sees it.
struct View {
  std::string sql;
  std::string default_namespace;  // Where names without a namespace are looked up.
  std::vector<Field> columns;
  Properties properties;
  Properties translations;  // The same query, by the dialects of other engines.
  Properties summary;
};

// Prefers Tarn's own dialect, and otherwise takes the first SQL that the view has.
View CurrentOf(const ViewMetadata& view);

// The updates that make `view` the current version.
std::vector<ViewUpdate> UpdatesFor(const View& view, int64_t now_ms);

}  // namespace tarn::iceberg
