#include "tarn/ingest/inventory.h"

#include <filesystem>

#include "tarn/base/scope_exit.h"
#include "tarn/base/text.h"
#include "tarn/engine/row_reader.h"
#include "tarn/ingest/csv_reader.h"
#include "tarn/storage/location.h"
#include "tarn/table/tier.h"

namespace tarn {
namespace {

// CSV spells a field StorageClass, and Parquet storage_class.
std::string FieldKey(std::string_view name) {
  std::string key = Lower(Trim(name));
  std::erase(key, '_');
  return key;
}

class InventoryReader {
 public:
  InventoryReader(Engine& engine, ObjectStore& store,
                  const std::function<void(InventoryEntry)>& take)
      : engine_(engine), store_(store), take_(take) {}

  void Read(const std::string& report) {
    const auto object = store_.Stat(report);
    if (!object)
      throw NotFound("there is no file {}", report)
          .Hint("give an inventory's manifest.json, or one of its files");
    time_ms_ = object->modified_ms.value_or(0);
    WithLocalCopy(report, [&](const std::string& path) {
      Lower(report).ends_with(".json") ? ReadManifest(report, ParseRawJson(ReadWholeText(path)))
                                       : ReadFile(path);
    });
    if (rows_ > 0 && rows_with_tier_ == 0) {
      throw Invalid("{} names no storage class or access tier", report)
          .Hint("add the fields StorageClass and IntelligentTieringAccessTier to the inventory");
    }
  }

 private:
  void WithLocalCopy(const std::string& location,
                     const std::function<void(const std::string&)>& use) {
    if (!IsRemote(location)) return Reading(location, [&] { use(location); });
    const std::string copy = std::filesystem::temp_directory_path() /
                             fmt::format("tarn-{}-{}", NewUuid(), BaseName(location));
    const ScopeExit remove([&] { store_.TryDelete(copy); });
    store_.Put(copy, store_.Get(location));
    Reading(location, [&] { use(copy); });
  }

  void ReadManifest(const std::string& location, const RawValue& manifest) {
    const auto member = [](const RawValue& object, std::string_view name) -> const RawValue& {
      const auto found = std::ranges::find(object.children, name, &RawValue::name);
      if (found == object.children.end())
        throw Invalid("it is not an inventory's manifest: it has no \"{}\"", name);
      return *found;
    };
    const std::string& format = member(manifest, "fileFormat").text;
    if (!EqualsIgnoreCase(format, "csv") && !EqualsIgnoreCase(format, "parquet"))
      throw Unsupported("inventories in {} are not supported", format)
          .Hint("have S3 write CSV or Parquet");
    if (EqualsIgnoreCase(format, "csv")) fields_ = Split(member(manifest, "fileSchema").text, ',');
    if (std::ranges::contains(manifest.children, "creationTimestamp", &RawValue::name))
      time_ms_ =
          ParseNumber<int64_t>(member(manifest, "creationTimestamp").text).value_or(time_ms_);
    for (const RawValue& file : member(manifest, "files").children)
      WithLocalCopy(FindBeside(location, member(file, "key").text),
                    [&](const std::string& path) { ReadFile(path); });
  }

  // The key is from the bucket's root, and a download may have kept only some of its folders.
  std::string FindBeside(const std::string& manifest, const std::string& key) {
    const std::string name(BaseName(key));
    const std::string folder = ParentOf(manifest);
    if (IsRemote(manifest)) return manifest.substr(0, manifest.find('/', 5)) + "/" + key;
    const std::string in_data = "/data/" + name;
    const std::array places = {ParentOf(folder) + in_data, folder + in_data, folder + "/" + name,
                               folder + "/" + key};
    for (const std::string& place : places) {
      if (store_.Stat(place)) return place;
    }
    throw NotFound("its file {} is not beside it", key)
        .Hint("download the report's data folder too, or give the manifest's s3:// location");
  }

  void ReadFile(const std::string& path) {
    if (!std::string(TextInput(path, "").Read()).starts_with("PAR1")) return ReadCsv(path);
    std::vector<Field> columns;
    std::vector<std::string> fields;
    for (const Field& stored : DescribeParquet(engine_, path)) {
      if (stored.type.id != TypeId::kString && stored.type.id != TypeId::kBoolean) continue;
      columns.push_back({static_cast<FieldId>(columns.size() + 1), stored.name, {TypeId::kString}});
      fields.push_back(stored.name);
    }
    ReadParquet(engine_, path, columns, [&](const Batch& batch) {
      std::vector<std::vector<std::string>> rows(CountRows(batch));
      for (const Field& column : columns) {
        const auto values = ScalarColumn(batch, std::array{&column});
        for (int64_t row = 0; row < std::ssize(rows); ++row) {
          const Value value = ValueAt(*values, column.type, row);
          rows[row].push_back(value.is_null() ? "" : value.as<std::string>());
        }
      }
      for (const auto& row : rows) TakeRow(fields, row, /*is_escaped=*/false);
    });
  }

  // S3 writes no header, though a person may add one.
  void ReadCsv(const std::string& path) {
    const std::string encoding = DetectEncoding(path);
    if (TextInput(path, encoding).Read().empty()) return;
    TextInput input(path, encoding);
    const auto reader =
        OpenCsv(input, path, DetectDialect(path, encoding, {.has_header = false}), {});
    std::vector<std::string> fields = fields_;
    for (Record record; reader->Next(record);) {
      std::vector<std::string> row;
      row.reserve(record.values.size());
      for (const RawValue& value : record.values) row.emplace_back(Trim(value.text));
      if (row.size() >= 2 && FieldKey(row[0]) == "bucket" && FieldKey(row[1]) == "key") {
        fields = std::move(row);
      } else {
        TakeRow(fields, row, /*is_escaped=*/true);
      }
    }
  }

  // The bucket and the key come first, and the access tier after the class. Both are known by their
  // words.
  void TakeRow(std::span<const std::string> fields, std::span<const std::string> row,
               bool is_escaped) {
    ++rows_;
    std::string tier;
    for (size_t i = 2; i < row.size(); ++i) {
      const std::string field = i < fields.size() ? FieldKey(fields[i]) : "";
      if (field == "islatest" && EqualsIgnoreCase(row[i], "false")) return void(++rows_with_tier_);
      if (TierOnS3(row[i])) tier = row[i];
    }
    if (tier.empty()) return;
    ++rows_with_tier_;
    take_({fmt::format("s3://{}/{}", row[0], is_escaped ? PercentDecode(row[1]) : row[1]), tier,
           time_ms_});
  }

  Engine& engine_;
  ObjectStore& store_;
  const std::function<void(InventoryEntry)>& take_;
  std::vector<std::string> fields_;  // As the manifest names them.
  int64_t time_ms_ = 0;
  int64_t rows_ = 0;
  int64_t rows_with_tier_ = 0;
};

}  // namespace

void ReadInventory(Engine& engine, ObjectStore& store, const std::string& report,
                   const std::function<void(InventoryEntry)>& take) {
  InventoryReader(engine, store, take).Read(Absolute(report));
}

}  // namespace tarn
