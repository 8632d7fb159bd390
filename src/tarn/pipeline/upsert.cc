#include "tarn/pipeline/upsert.h"

#include <ranges>

#include <arrow/api.h>

#include "tarn/engine/change_recorder.h"
#include "tarn/engine/row_deletes.h"
#include "tarn/engine/row_reader.h"
#include "tarn/parquet/encoder.h"
#include "tarn/parquet/file_writer.h"

namespace tarn::pipeline {

void Upsert::Add(Effect effect, int64_t row) {
  const auto note = [&](std::optional<Values>& key, int64_t its_row) {
    if (!key) return;
    Entry& entry = entries_[TupleKey(*key)];
    entry = {*std::move(key), its_row};
  };
  note(effect.deleted, -1);
  note(effect.written, row);
}

std::vector<int64_t> Upsert::WinningRows() const {
  std::vector<int64_t> rows;
  for (const auto& [bytes, entry] : entries_) {
    if (entry.row >= 0) rows.push_back(entry.row);
  }
  std::ranges::sort(rows);
  return rows;
}

Predicate Upsert::Filter() const {
  constexpr size_t kLongestList = 200;
  std::vector<Predicate> parts;
  for (size_t i = 0; i < keys_.size(); ++i) {
    auto values = entries_ | std::views::transform([&](const auto& entry) -> const Value& {
                    return entry.second.key[i];
                  });
    if (entries_.size() <= kLongestList) {
      parts.push_back(Predicate::Of(Predicate::kIn, keys_[i], values | std::ranges::to<Values>()));
      continue;
    }
    const auto [least, most] = std::ranges::minmax_element(
        values, [](const Value& a, const Value& b) { return Compare(a, b) < 0; });
    parts.push_back(Predicate::Of(Predicate::kGreaterOrEqual, keys_[i], {*least}));
    parts.push_back(Predicate::Of(Predicate::kLessOrEqual, keys_[i], {*most}));
  }
  return Predicate::All(std::move(parts));
}

void Upsert::ForEachMatch(
    const Site& site, const Table& table, std::span<const FileTask> tasks,
    const std::function<void(const FileTask&, int64_t position, const Entry&)>& visit) const {
  if (tasks.empty()) return;
  // The keys are all columns, or all fields of one struct.
  std::vector<Field> columns = keys_;
  const auto ancestry = table.schema().Ancestry(keys_[0].id);
  if (ancestry.size() > 1) columns = {{ancestry[0]->id, ancestry[0]->name, Type::Struct(keys_)}};
  columns.push_back({hidden::kPosition, "_pos", {TypeId::kLong}});
  RowReader reader(site.engine, table, columns);
  reader.Prepare(tasks, site.stop);
  Values key(keys_.size());
  for (const FileTask& task : tasks) {
    reader.Read(task, [&](const Batch& batch) {
      ThrowIfStopped(site.stop);
      std::vector<std::shared_ptr<arrow::Array>> arrays;
      arrays.reserve(keys_.size());
      for (const Field& field : keys_)
        arrays.push_back(ScalarColumn(batch, table.schema().Ancestry(field.id)));
      const auto* positions = batch->column_data().back()->GetValues<int64_t>(1);
      for (int64_t row = 0; row < batch->num_rows(); ++row) {
        for (size_t i = 0; i < key.size(); ++i) key[i] = ValueAt(*arrays[i], keys_[i].type, row);
        if (const auto entry = entries_.find(TupleKey(key)); entry != entries_.end())
          visit(task, positions[row], entry->second);
      }
    });
  }
}

// A key that is both among the old rows and the new ones was updated.
void Upsert::RecordChanges(const Site& site, const Table& table,
                           std::span<const RowDeletion> old_rows, ObjectStore& files,
                           Change& change) const {
  ChangeRecorder recorder(site.engine, table, files, kWriterResources);
  std::set<const Entry*> known;
  const auto record = [&](const FileTask& task,
                          const std::function<RowChange(const Entry&)>& label) {
    std::unordered_map<int64_t, RowChange> labels;
    ForEachMatch(site, table, {&task, 1},
                 [&](const FileTask&, int64_t position, const Entry& entry) {
                   labels[position] = label(entry);
                 });
    recorder.AddStored(task, [&](int64_t position) {
      return labels.contains(position) ? std::optional(labels[position]) : std::nullopt;
    });
  };
  for (const RowDeletion& old : old_rows) {
    record(old.task, [&](const Entry& entry) {
      return entry.row >= 0 && known.insert(&entry).second ? RowChange::kUpdatePreimage
                                                           : RowChange::kDelete;
    });
  }
  for (const FilePtr& file : change.added)
    record({file}, [&](const Entry& entry) {
      return known.contains(&entry) ? RowChange::kUpdatePostimage : RowChange::kInsert;
    });
  recorder.Finish(change);
}

FilePtr Upsert::WriteEqualityDeletes(const Table& table, ObjectStore& files) const {
  const FileLayout layout(keys_, table.properties());
  DataFile file{.content = Content::kEqualityDeletes,
                .path = table.NewDataPath(table.spec(), {}),
                .spec_id = table.spec().id,
                .partition = Values(table.spec().fields.size())};
  file.path.insert(file.path.rfind('.'), "-deletes");
  for (const Field& field : keys_) file.equality_ids.push_back(field.id);
  FileWriter out(files, layout, std::move(file));
  BatchBuilder rows(keys_);
  for (const auto& [bytes, entry] : entries_) rows.Add(entry.key);
  for (const RowGroup& group : EncodeRows(layout, std::vector{rows.Finish()})) out.Append(group);
  return out.Finish();
}

void Upsert::Supersede(const Site& site, const Table& table, ObjectStore& files,
                       Change& change) const {
  if (entries_.empty()) return;
  const Spec::WriteMode mode = site.spec->write_mode;
  const WriteRules rules = table.rules();
  if (mode == Spec::kEqualityDeletes) {
    // They would apply only within one partition, and a key does not tell which.
    if (table.spec().is_partitioned() || !rules.takes_equality_deletes)
      throw Halt("table", Invalid("{} {}", table.name().ToString(),
                                  rules.takes_equality_deletes
                                      ? "is partitioned, so equality deletes would miss rows"
                                      : "cannot have equality deletes")
                              .Hint("give the pipeline the writeMode merge-on-read"));
    change.kind = Change::kModify;
    change.added.push_back(WriteEqualityDeletes(table, files));
    return;
  }
  change.read_filter = Filter();
  std::vector<RowDeletion> deletions;
  ForEachMatch(site, table, table.Plan(table.Head(), *change.read_filter).tasks,
               [&](const FileTask& task, int64_t position, const Entry&) {
                 if (deletions.empty() || deletions.back().task.file != task.file)
                   deletions.push_back({task});
                 deletions.back().positions.Add(position);
               });
  if (deletions.empty()) return;
  change.kind = Change::kModify;
  change.verb = "merge";
  if (rules.records_changes) RecordChanges(site, table, deletions, files, change);
  TableWriter copies(table, CarriedColumns(table), files, kWriterResources);
  std::function<TableWriter&()> copy_to;
  if (mode == Spec::kAsTheTableSays ? CopiesOnWrite(table, "merge")
                                    : mode == Spec::kCopyOnWrite || !rules.takes_position_deletes)
    copy_to = [&]() -> TableWriter& { return copies; };
  DeleteRows(site.engine, table, std::move(deletions), copy_to, files, change, site.stop);
  std::ranges::move(copies.Finish(), std::back_inserter(change.added));
}

}  // namespace tarn::pipeline
