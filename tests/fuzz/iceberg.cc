#include "fuzz/targets.h"
#include "tarn/iceberg/manifest_reader.h"
#include "tarn/iceberg/metadata_file.h"

namespace tarn::fuzz {

// As a manifest list, and as a manifest that is read whole and by a filter.
void Avro(std::string_view input) {
  static const auto table = iceberg::MetadataFromText(R"({
      "format-version": 3, "location": "/t", "last-updated-ms": 0, "last-column-id": 2,
      "current-schema-id": 0, "schemas": [{"schema-id": 0, "type": "struct", "fields": [
          {"id": 1, "name": "id", "type": "long", "required": false},
          {"id": 2, "name": "text", "type": "string", "required": false}]}],
      "partition-specs": [{"spec-id": 0, "fields": [
          {"source-id": 2, "field-id": 1000, "name": "text", "transform": "identity"}]}]})",
                                                      "table")
                                .metadata;
  const std::string file = "/t/input.avro";
  const iceberg::ManifestFile large{.path = file, .files = {0, 5000, 0}, .first_row_id = 0};
  ReadAsFile(file, input, [&](const StorePtr& store) {
    iceberg::ManifestReader(store).List({.manifest_list = file});
  });
  for (const Predicate& filter :
       {Predicate(), Predicate::Of(Predicate::kGreater, table->schema().fields[0], {int64_t{1}})}) {
    ReadAsFile(file, input, [&](const StorePtr& store) {
      iceberg::ManifestReader(store).Select(large, *table, filter);
    });
  }
}

// What can be read must survive being written.
void IcebergMetadata(std::string_view input) {
  const std::string file = "/t/input.metadata.json";
  ReadAsFile(file, input, [&](const StorePtr& store) {
    const auto table = iceberg::ReadMetadata(*store, file).metadata;
    table->Ancestors(table->Head("main"));
    Reading(file, [&] { iceberg::MetadataFromText(iceberg::ToJsonText(*table), file); });
  });
}

}  // namespace tarn::fuzz
