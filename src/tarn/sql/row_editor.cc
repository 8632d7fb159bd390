#include "tarn/sql/row_editor.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "tarn/engine/constraints.h"
#include "tarn/engine/filter_binding.h"
#include "tarn/engine/row_deletes.h"
#include "tarn/engine/row_reader.h"
#include "tarn/engine/table_scan.h"
#include "tarn/table/pruning.h"

namespace tarn::sql {
namespace {

bool HasEqualityDeletes(const FileTask& task) {
  return std::ranges::contains(task.deletes, Content::kEqualityDeletes, &DataFile::content);
}

std::vector<Field> OwnColumns(const Table& table) { return table.schema().fields; }

}  // namespace

RowEditor::RowEditor(Context& context, TablePtr table, std::string branch, std::string verb)
    : context_(context),
      table_(std::move(table)),
      verb_(std::move(verb)),
      point_(table_->Resolve(branch)),
      files_(std::make_shared<PendingFiles>(table_->store())),
      change_{.branch = std::move(branch)},
      records_changes_(table_->rules().records_changes) {
  table_->RequireWritable();
  if (const auto refs = table_->refs();
      refs.contains(change_.branch) && !refs.at(change_.branch).is_branch) {
    throw Invalid("cannot write to \"{}\" of {}: it is a tag", change_.branch,
                  table_->name().ToString())
        .Hint("create a branch from it");
  }
}

std::string RowEditor::Target(const std::string& alias, const SqlText& condition,
                              bool delete_whole_files) {
  Predicate filter;
  if (!condition.empty()) {
    filter = IsPruningOn(context_.client())
                 ? BindImpliedFilter(context_.client(), table_->schema(), alias, condition.text())
                 : Predicate{Predicate::kOpaque};
  }
  change_.kind = Change::kModify;
  if (GetText(table_->properties(), "write." + verb_ + ".isolation-level", "serializable") !=
      "snapshot")
    change_.read_filter = filter;
  ScanPlan plan = table_->Plan(point_, filter);
  tasks_ = std::move(plan.tasks);
  std::erase_if(tasks_, [&](const FileTask& task) {
    if (!delete_whole_files || HasEqualityDeletes(task) ||
        !MustMatch(filter, *task.file, table_->Spec(task.file->spec_id)))
      return false;
    changed_ += task.file->rows - table_->DeletedPositions(task).size();
    change_.removed.push_back(task.file);
    return true;
  });
  return context_.Hold(table_, point_, {tasks_, plan.total_files, plan.total_bytes});
}

void RowEditor::Apply(const SqlText& query, bool once) {
  std::map<size_t, RowSet> seen;
  context_.Query(query, [&](duckdb::DataChunk& rows) {
    const auto column = [&](size_t from_end) {
      duckdb::Vector& values = rows.data[rows.ColumnCount() - from_end];
      values.Flatten(rows.size());
      return duckdb::FlatVector::GetData<int64_t>(values);
    };
    const int64_t* actions = column(3);
    const int64_t* tasks = column(2);
    const int64_t* positions = column(1);
    duckdb::SelectionVector written(rows.size());
    size_t count = 0;
    std::map<RowChange, std::vector<int32_t>> recorded;
    for (size_t i = 0; i < rows.size(); ++i) {
      if (once && actions[i] != kInsert && !seen[tasks[i]].Add(positions[i])) {
        throw Invalid("one row of {} matches more than one source row", table_->name().ToString())
            .Hint(
                "keep one source row for each key, for example with QUALIFY row_number() OVER "
                "(PARTITION BY key ORDER BY ...) = 1");
      }
      if (actions[i] == kKeep) continue;
      changed_ += actions[i] == kInsert || deleted_[tasks[i]].Add(positions[i]);
      if (actions[i] == kDelete) continue;
      if (records_changes_) {
        if (actions[i] == kUpdate) updated_[tasks[i]].Add(positions[i]);
        recorded[actions[i] == kUpdate ? RowChange::kUpdatePostimage : RowChange::kInsert]
            .push_back(static_cast<int32_t>(count));
      }
      written.set_index(count++, i);
    }
    if (count == 0) return;
    if (count < rows.size()) rows.Slice(written, count);
    const Batch batch = Write(rows, CarriedColumns);
    for (const auto& [change, its] : recorded) Recorder().Add(change, TakeRows(batch, its));
  });
}

void RowEditor::Insert(duckdb::DataChunk& rows) {
  inserted_ += static_cast<int64_t>(rows.size());
  Write(rows, OwnColumns);
}

Batch RowEditor::Write(duckdb::DataChunk& rows, std::vector<Field> (*columns)(const Table&)) {
  if (!converter_) {
    converter_.emplace(columns(*table_));
    Writer(columns(*table_));
  }
  Batch batch = converter_->Convert(rows);
  writer_->Append(batch);
  return batch;
}

TableWriter& RowEditor::Writer(std::vector<Field> columns) {
  if (!writer_)
    writer_.emplace(*table_, std::move(columns), *files_, context_.engine().resources());
  if (std::exchange(is_sorted_, false)) writer_->MarkSorted();
  return *writer_;
}

void RowEditor::CloseWriter() {
  if (writer_) std::ranges::move(writer_->Finish(), std::back_inserter(change_.added));
  writer_.reset();
  converter_.reset();
}

void RowEditor::DeleteAll() {
  Target("", {});
  for (const FileTask& task : tasks_) change_.removed.push_back(task.file);
}

void RowEditor::ReplacePartitions() {
  if (!table_->spec().is_partitioned()) return DeleteAll();
  CloseWriter();
  if (change_.added.empty()) return;
  std::set<std::string> replaced;
  for (const FilePtr& file : change_.added) replaced.insert(TupleKey(file->partition));
  Target("", {});
  std::vector<Field> columns = table_->schema().fields;
  columns.push_back({hidden::kPosition, "_pos", {TypeId::kLong}});
  const RowReader reader(context_.engine(), *table_, columns);
  for (size_t i = 0; i < tasks_.size(); ++i) {
    const FilePtr& file = tasks_[i].file;
    if (file->spec_id == table_->spec().id) {
      if (replaced.contains(TupleKey(file->partition))) change_.removed.push_back(file);
      continue;
    }
    // A file of an older spec may hold rows of any partition of the current one.
    reader.Read(tasks_[i], [&](const Batch& batch) {
      const auto positions = ScalarColumn(batch, std::vector<const Field*>{&columns.back()});
      for (const auto& [values, rows] : DivideRows(*table_, batch)) {
        if (!replaced.contains(TupleKey(values))) continue;
        for (const int32_t row : rows)
          deleted_[i].Add(ValueAt(*positions, columns.back().type, row).as<int64_t>());
      }
    });
  }
}

ChangeRecorder& RowEditor::Recorder() {
  return recorder_ ? *recorder_
                   : recorder_.emplace(context_.engine(), *table_, *files_,
                                       context_.engine().resources());
}

// Files that come and go whole tell their changes themselves, but only in a commit that records
// none.
void RowEditor::RecordChanges() {
  if (!recorder_ && deleted_.empty() && !context_.transaction().is_open()) return;
  files_->Settle();
  for (const FilePtr& file : change_.added) {
    if (inserted_ > 0) Recorder().AddStored({file}, RowChange::kInsert);
  }
  if (!change_.removed.empty()) {
    const auto removed =
        change_.removed | std::views::transform(&DataFile::path) | std::ranges::to<std::set>();
    for (const ScanPlan plan = table_->Plan(point_, {}); const FileTask& task : plan.tasks) {
      if (removed.contains(task.file->path)) Recorder().AddStored(task, RowChange::kDelete);
    }
  }
  for (const auto& [number, positions] : deleted_) {
    const RowSet& updated = updated_[number];
    Recorder().AddStored(tasks_[number], [&](int64_t position) -> std::optional<RowChange> {
      if (!positions.Contains(position)) return std::nullopt;
      return updated.Contains(position) ? RowChange::kUpdatePreimage : RowChange::kDelete;
    });
  }
  if (recorder_) recorder_->Finish(change_);
}

void RowEditor::SettleDeletes() {
  std::vector<RowDeletion> deletions;
  deletions.reserve(deleted_.size());
  for (auto& [number, positions] : deleted_)
    deletions.push_back({tasks_[number], std::move(positions)});
  std::function<TableWriter&()> copy_to;
  if (CopiesOnWrite(*table_, verb_))
    copy_to = [&]() -> TableWriter& { return Writer(CarriedColumns(*table_)); };
  DeleteRows(context_.engine(), *table_, std::move(deletions), copy_to, *files_, change_,
             context_.stop());
}

int64_t RowEditor::Finish() {
  // Inserted rows have no lineage columns, and the rows that are copied do.
  if (inserted_ > 0) CloseWriter();
  if (records_changes_) RecordChanges();
  SettleDeletes();
  CloseWriter();
  CheckNewRows(context_.engine(), table_, change_.added, *files_, context_.stop());
  if (inserted_ == 0) change_.verb = verb_;
  if (change_.empty()) {
    context_.transaction().StageRead(*table_, std::move(change_));
  } else {
    context_.transaction().Stage(table_->Stage(std::move(change_), files_));
  }
  return changed_ + inserted_;
}

}  // namespace tarn::sql
