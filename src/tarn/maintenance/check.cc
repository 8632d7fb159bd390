#include "tarn/maintenance/check.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <unordered_set>

#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/engine/row_reader.h"
#include "tarn/parquet/source_file.h"
#include "tarn/table/pruning.h"
#include "tarn/table/value_codec.h"

namespace tarn {
namespace {

// Checks the values of one scalar field against what the table records about them.
class ColumnCheck {
 public:
  ColumnCheck(const Schema& schema, const Field& field, const DataFile& file,
              const PartitionSpec& spec)
      : ancestry_(schema.Ancestry(field.id)),
        field_(field),
        file_(file),
        spec_(spec),
        range_(RangeOf(file, field.id, field.type)) {}

  void Add(const Batch& batch) {
    const auto array = ScalarColumn(batch, ancestry_);
    for (int64_t row = 0; row < CountRows(batch); ++row) {
      const Value value = ValueAt(*array, field_.type, row);
      nulls_ += value.is_null();
      nans_ += value.is_nan();
      if (!value.is_null() && !value.is_nan() &&
          (Compare(value, range_.lower) < 0 ||
           (!range_.upper.is_null() && Compare(value, range_.upper) > 0))) {
        throw Corrupt("column \"{}\" holds {}, which is outside its recorded bounds", field_.name,
                      ToText(field_.type, value));
      }
      if (value != previous_ || row == 0) CheckPartition(previous_ = value);
    }
  }

  void Finish() const {
    const ColumnStats* stats = file_.FindStats(field_.id);
    if (stats == nullptr) return;
    // Writers differ on whether a field is null where its struct is.
    if (ancestry_.size() == 1 && stats->nulls.value_or(nulls_) != nulls_) {
      throw Corrupt("column \"{}\" has {} nulls, but the table records {}", field_.name, nulls_,
                    *stats->nulls);
    }
    if (stats->nans.value_or(nans_) != nans_) {
      throw Corrupt("column \"{}\" has {} NaNs, but the table records {}", field_.name, nans_,
                    *stats->nans);
    }
  }

 private:
  void CheckPartition(const Value& value) const {
    if (!std::ranges::contains(spec_.fields, field_.id, &PartitionField::source)) return;
    const Predicate is_value = value.is_null() ? Predicate::Of(Predicate::kIsNull, field_)
                                               : Predicate::Of(Predicate::kIn, field_, {value});
    if (!MightMatch(is_value, {.partition = file_.partition}, spec_)) {
      throw Corrupt("column \"{}\" holds {}, which is outside its partition {}", field_.name,
                    ToText(field_.type, value), spec_.Describe(file_.partition));
    }
  }

  std::vector<const Field*> ancestry_;
  const Field& field_;
  const DataFile& file_;
  const PartitionSpec& spec_;
  Range range_;
  Value previous_;
  int64_t nulls_ = 0;
  int64_t nans_ = 0;
};

void CheckRows(Engine& engine, const Table& table, const Schema& schema, const FilePtr& file) {
  std::vector<ColumnCheck> columns;
  ForEachField(schema.fields, [&](const Field& field) {
    if (IsStored(field) && schema.IsScalar(field.id))
      columns.emplace_back(schema, field, *file, table.Spec(file->spec_id));
  });
  int64_t rows = 0;
  RowReader(engine, table, schema.fields).Read({file}, [&](const Batch& batch) {
    rows += CountRows(batch);
    for (ColumnCheck& column : columns) column.Add(batch);
  });
  if (rows != file->rows)
    throw Corrupt("it has {} rows, but the table records {}", rows, file->rows);
  for (const ColumnCheck& column : columns) column.Finish();
}

// A file, and the schema of the newest snapshot that has it.
struct Encounter {
  FilePtr file;
  std::shared_ptr<const Schema> schema;
  FilePtr target;  // A data file that these deletes apply to.
};

void CheckSize(ObjectStore& store, const DataFile& file) {
  // Opening it would bring a cold file back to the Frequent tier.
  const auto object = store.Stat(file.path);
  if (!object) throw NotFound("cannot open {}: No such file or directory", file.path);
  if (!file.AgreesWithSize(object->size))
    throw Corrupt("it has {} bytes, but the table records {}", object->size, file.size);
}

void CheckFile(Engine& engine, const Table& table, const Encounter& encounter, bool deep) {
  const DataFile& file = *encounter.file;
  if (!file.is_inline()) CheckSize(*table.store(), file);
  if (!deep) return;
  if (file.format == kParquetFormat) SourceFile(table.store()->Open(file.path)).VerifyChecksums();
  if (file.content == Content::kData) CheckRows(engine, table, *encounter.schema, encounter.file);
  if (file.content != Content::kPositionDeletes) return;
  const int64_t deleted = table.DeletedPositions({encounter.target, {encounter.file}}).size();
  if (file.is_deletion_vector() && deleted != file.rows)
    throw Corrupt("it deletes {} rows, but the table records {}", deleted, file.rows);
}

}  // namespace

CheckReport CheckTable(Engine& engine, const Table& table, bool deep, const std::stop_token& stop) {
  std::mutex mutex;
  std::set<std::string> faults;
  const auto attempt = [&](const auto& step) {
    ThrowIfStopped(stop);
    try {
      step();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kCorrupt && error.kind() != ErrorKind::kNotFound) throw;
      const std::scoped_lock lock(mutex);
      faults.insert(error.what());
    }
  };
  std::vector<Encounter> encounters;
  std::unordered_set<std::string> seen;
  const std::vector<Version> versions = table.versions();
  for (const Version& version : versions | std::views::reverse) {
    attempt([&] {
      const ReadPoint point = table.Resolve(version.id);
      std::unordered_set<std::string_view> live;
      for (const ScanPlan plan = table.Plan(point, {}); const FileTask& task : plan.tasks) {
        if (!live.insert(task.file->path).second)
          throw Corrupt("snapshot {} lists {} twice", version.id, task.file->path);
        if (seen.insert(task.file->path).second) encounters.push_back({task.file, point.schema});
        for (const FilePtr& deletes : task.deletes) {
          if (seen.insert(deletes->Identity()).second)
            encounters.push_back({deletes, point.schema, task.file});
        }
      }
    });
  }
  ParallelFor(encounters.size(), engine.resources().threads, [&](size_t i) {
    attempt([&] {
      Reading(encounters[i].file->path, [&] { CheckFile(engine, table, encounters[i], deep); });
    });
  });
  return {std::ssize(versions), std::ssize(encounters), {faults.begin(), faults.end()}};
}

}  // namespace tarn
