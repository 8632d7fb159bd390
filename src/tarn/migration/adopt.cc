#include "tarn/migration/adopt.h"

#include "tarn/iceberg/schema_json.h"
#include "tarn/migration/parquet_folder.h"
#include "tarn/migration/source.h"
#include "tarn/storage/location.h"

namespace tarn::migration {

AdoptReport Adopt(Warehouse& warehouse, const Catalog& catalog, const AdoptRequest& request,
                  const std::stop_token& stop) {
  catalog.caller().RequireAdministrator("adopt a folder");
  RequireNewTable(catalog, request.table);
  const std::string folder = Absolute(request.folder);
  if (folder.contains(','))
    throw Unsupported("cannot adopt {}: its path has a comma", folder).Hint("rename the folder");
  // Another table's clean-up would take the files for orphans.
  catalog.RequireFreeFolder(folder);
  Properties properties = NormalizeProperties(request.properties);
  TakeTableType(properties, "iceberg");
  properties[std::string(property::kGcEnabled)] = "false";
  properties[std::string(property::kExtraLocations)] = folder;

  const ParquetFolder source(*warehouse.store(), folder, request.types,
                             warehouse.engine().resources().threads, stop);
  source.RequirePortable();
  TableDefinition definition = source.Definition();
  definition.properties = std::move(properties);
  TablePtr table = catalog.NewTable(request.table, definition);
  table = table->Stage(alter::SetProperties{
      {{std::string(property::kNameMapping), iceberg::ToJson(source.Mapping(*table)).dump()}}});

  Change change{.added = source.Files(*table)};
  AdoptReport report{table, std::ssize(change.added)};
  std::set<std::string> partitions;
  for (const FilePtr& file : change.added) {
    report.rows += file->rows;
    report.bytes += file->size;
    partitions.insert(file->PartitionKey());
  }
  report.partitions = std::ssize(partitions);
  if (request.dry_run) return report;
  if (!change.empty()) table = table->Stage(std::move(change), nullptr);
  catalog.names().CreateNamespace(request.table.space, {});
  report.table = catalog.Commit(table, stop);
  return report;
}

}  // namespace tarn::migration
