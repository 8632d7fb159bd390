#include "tarn/catalog/portable_table.h"

#include "tarn/catalog/file_records.h"
#include "tarn/catalog/locations.h"
#include "tarn/delta/delta_table.h"
#include "tarn/iceberg/iceberg_table.h"
#include "tarn/iceberg/metadata_file.h"
#include "tarn/iceberg/schema_json.h"
#include "tarn/uniform/hudi_view.h"
#include "tarn/uniform/views.h"

namespace tarn {

std::string PortingObstacle(const Table& table) {
  if (const auto* log = dynamic_cast<const delta::DeltaTable*>(&table))
    return uniform::HasHudiView(*log) ? "its Hudi view needs the files of a commit named alike"
                                      : "";
  const auto& provenance = dynamic_cast<const iceberg::IcebergTable&>(table).home()->provenance;
  if (provenance.has_lent_keys) return "its catalog lends the keys to its files only to Tarn";
  return provenance.recorded_location.empty() ? "" : "it was registered with --moved";
}

std::string ToPortable(const Table& table) {
  iceberg::Json json = {{"namespace", table.name().space},
                        {"name", table.name().name},
                        {"location", table.location()},
                        {"properties", table.properties()}};
  if (const auto* log = dynamic_cast<const delta::DeltaTable*>(&table)) {
    json["version"] = log->state().version;
    return json.dump();
  }
  // Later commits may delete the metadata's file, and a rewrite needs no history.
  iceberg::TableMetadata metadata = dynamic_cast<const iceberg::IcebergTable&>(table).metadata();
  metadata.snapshots.clear();
  metadata.refs.clear();
  metadata.snapshot_log.clear();
  metadata.metadata_log.clear();
  json["metadata"] = iceberg::ToJsonText(metadata);
  return json.dump();
}

TablePtr FromPortable(const std::string& text, const StorePtr& store) {
  const iceberg::Json json = iceberg::ParseJson(text);
  const TableName name{json.at("namespace"), json.at("name")};
  const std::string location = json.at("location");
  const auto clock = std::make_shared<SystemClock>();
  const Properties properties = json.at("properties");
  // Whatever a manifest says, a worker stays inside the table's own folders.
  const StorePtr own =
      Confined(InClassOf(store, TierPolicy::Of(properties)), OwnFolders(location, properties));
  if (json.contains("metadata")) {
    return std::make_shared<iceberg::IcebergTable>(
        std::make_shared<iceberg::Home>(name, location, own, clock),
        iceberg::MetadataFromText(json["metadata"], location));
  }
  const auto log = std::make_shared<delta::Log>(store, location);
  return std::make_shared<delta::DeltaTable>(
      std::make_shared<delta::Home>(name, log, own, clock, uniform::MakeViews()),
      log->At(json.at("version")));
}

}  // namespace tarn
