#include "tarn/engine/task_reader.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include <duckdb/planner/table_filter_state.hpp>
#include <parquet_reader.hpp>

#include "tarn/engine/column_mapping.h"
#include "tarn/engine/duck_errors.h"
#include "tarn/engine/duck_types.h"
#include "tarn/engine/open_files.h"

namespace tarn {
namespace {

using duckdb::DataChunk;
using duckdb::idx_t;
using duckdb::SelectionVector;
using duckdb::Vector;

class PositionFilter final : public duckdb::DeleteFilter {
 public:
  explicit PositionFilter(RowSet deleted) : deleted_(std::move(deleted)) {}

  idx_t Filter(duckdb::row_t first, idx_t count, SelectionVector& live) override {
    live.Initialize(STANDARD_VECTOR_SIZE);
    idx_t kept = 0;
    idx_t next = 0;
    const auto keep_until = [&](int64_t position) {
      for (; std::cmp_less(next, position - first); ++next) live.set_index(kept++, next);
      ++next;
    };
    const int64_t end = first + static_cast<int64_t>(count);
    deleted_.ForEach(keep_until, first, end);
    keep_until(end);
    return kept;
  }

 private:
  RowSet deleted_;
};

duckdb::vector<duckdb::LogicalType> TypesOf(const std::vector<Field>& fields) {
  duckdb::vector<duckdb::LogicalType> types;
  for (const Field& field : fields) types.push_back(DuckType(field.type));
  return types;
}

}  // namespace

duckdb::vector<duckdb::LogicalType> ReadRequest::types() const { return TypesOf(columns); }

struct TaskReader::File {
  // The equality delete files that have the same fields.
  struct Equality {
    duckdb::vector<duckdb::LogicalType> types;
    std::vector<Mapping> columns;
    std::vector<std::shared_ptr<const EqualityKeys::Keys>> keys;
  };

  const ReadRequest& request;
  FilePtr data;
  std::shared_ptr<ObjectReader> object;
  std::string lent_name;
  std::unique_ptr<duckdb::ParquetReader> parquet;
  // A mapping's source is a slot: the place of a column among those that are read.
  std::unordered_map<size_t, size_t> slots;
  std::optional<size_t> position_slot;
  std::vector<Mapping> columns;
  std::map<std::vector<FieldId>, Equality> equalities;
  std::map<size_t, const duckdb::TableFilter*> late_filters;  // Those that the reader cannot apply.

  // Names the file in what `read` throws.
  template <typename Read>
  auto Guard(const Read& read) const {
    return Reading(data->path, [&] {
      try {
        return FromDuck(read);
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::kInvalidInput || lent_name.empty()) throw;
        throw Corrupt("{}", duckdb::StringUtil::Replace(error.what(), lent_name, data->path));
      }
    });
  }

  void Open() {
    if (data->format != kParquetFormat) {
      throw Unsupported("data files in {} are not supported", data->format)
          .Hint("Tarn reads Parquet only");
    }
    if (data->key_metadata) throw Unsupported("encrypted files are not supported");
    object = request.table.store()->Open(data->path);
    lent_name = request.engine.open_files().Lend(object);
    duckdb::ParquetOptions options;
    options.can_have_nan = true;
    parquet = std::make_unique<duckdb::ParquetReader>(request.context,
                                                      duckdb::OpenFileInfo(lent_name), options);
  }

  size_t SlotOf(size_t column) {
    const auto [slot, is_new] = slots.try_emplace(column, slots.size());
    if (is_new) {
      parquet->column_ids.emplace_back(column);
      parquet->column_indexes.emplace_back(column);
    }
    return slot->second;
  }

  size_t PositionSlot() {
    if (!position_slot) {
      parquet->root_schema->children.push_back(duckdb::ParquetColumnSchema::FileRowNumber());
      position_slot = SlotOf(parquet->root_schema->children.size() - 1);
    }
    return *position_slot;
  }

  Mapping Map(ColumnMapper& mapper, const Field& field, int64_t number) {
    if (field.id == kTaskNumber) return {.constant = duckdb::Value::BIGINT(number)};
    if (field.id == kNoColumn) return {.constant = duckdb::Value::BOOLEAN(false)};
    if (field.id == hidden::kFile) return {.constant = data->path};
    if (field.id == hidden::kPosition) return {PositionSlot()};
    if (field.id == hidden::kRowId) PositionSlot();
    Mapping mapping = mapper.Map(field);
    if (mapping.source) mapping.source = SlotOf(*mapping.source);
    return mapping;
  }

  void AddEquality(ColumnMapper& mapper, const FilePtr& deletes) {
    const ReadRequest keys{request.engine, request.context, request.table,
                           KeyColumns(request.table, *deletes)};
    Equality& equality = equalities[deletes->equality_ids];
    if (equality.columns.empty()) {
      equality.types = keys.types();
      for (const Field& field : keys.columns) equality.columns.push_back(Map(mapper, field, 0));
    }
    equality.keys.push_back(request.equality_keys->Get(deletes->path, [&] {
      EqualityKeys::Keys found;
      TaskReader(keys, {deletes}).ForEachChunk([&](DataChunk& rows) {
        ForEachKey(rows, rows.ColumnCount(),
                   [&](size_t, std::string_view key) { found.emplace(key); });
      });
      return found;
    }));
  }

  const duckdb::LogicalType& SlotType(size_t slot) const {
    return parquet->root_schema->children[parquet->column_indexes[slot].GetPrimaryIndex()].type;
  }

  void PushFilters() {
    for (const auto& [index, filter] : request.filters->filters) {
      const Field& field = request.columns[index];
      const auto slot = columns[index].source;
      const bool is_inherited = field.id == hidden::kRowId || field.id == hidden::kLastUpdated;
      if (slot && !is_inherited && !field.type.is_nested() &&
          SlotType(*slot) == DuckType(field.type)) {
        if (!parquet->filters) parquet->filters = duckdb::make_uniq<duckdb::TableFilterSet>();
        parquet->filters->filters[*slot] = filter->Copy();
      } else if (filter->filter_type != duckdb::TableFilterType::OPTIONAL_FILTER) {
        late_filters[index] = filter.get();
      }
    }
  }
};

TaskReader::TaskReader(const ReadRequest& request, const FileTask& task, int64_t number,
                       const RowSet* also_deleted)
    : file_(std::make_unique<File>(request, task.file)) {
  File& file = *file_;
  RowSet deleted = request.table.DeletedPositions(task);
  if (also_deleted != nullptr) deleted.AddAll(*also_deleted);
  const auto& joined = request.equality_keys->deleted_rows;
  const bool is_joined = !task.deletes.empty() && joined.contains(task.file.get());
  if (is_joined) deleted.AddAll(joined.at(task.file.get()));
  file.Guard([&] {
    file.Open();
    ColumnMapper mapper(*file.parquet, request.table, *task.file);
    for (const Field& field : request.columns)
      file.columns.push_back(file.Map(mapper, field, number));
    for (const FilePtr& deletes : task.deletes) {
      if (deletes->content == Content::kEqualityDeletes && !is_joined)
        file.AddEquality(mapper, deletes);
    }
    if (file.slots.empty()) file.PositionSlot();
    if (request.filters != nullptr) file.PushFilters();
    if (deleted.size() > 0)
      file.parquet->deletion_filter = duckdb::make_uniq<PositionFilter>(std::move(deleted));
  });
}

TaskReader::~TaskReader() = default;

size_t TaskReader::row_groups() const { return file_->parquet->NumRowGroups(); }

void TaskReader::ForEachChunk(const std::function<void(DataChunk&)>& consume,
                              std::optional<size_t> row_group) const {
  DataChunk rows;
  rows.Initialize(file_->request.context, file_->request.types());
  for (size_t group = row_group.value_or(0); group < (row_group ? *row_group + 1 : row_groups());
       ++group) {
    for (Cursor cursor(*this, group); cursor.Next(rows);) consume(rows);
  }
}

struct TaskReader::Cursor::State {
  const File& file;
  duckdb::ParquetReaderScanState scan;
  DataChunk stored;
  std::map<size_t, duckdb::unique_ptr<duckdb::TableFilterState>> filter_states;

  void Project(const std::vector<Mapping>& columns, DataChunk& rows) {
    for (size_t i = 0; i < columns.size(); ++i) {
      columns[i].Apply(columns[i].source ? &stored.data[*columns[i].source] : nullptr, rows.data[i],
                       stored.size());
    }
    rows.SetCardinality(stored.size());
  }

  // A row without a stored id or sequence number inherits its file's.
  void Inherit(FieldId field, Vector& values) {
    if (!file.data->first_row_id) return;
    values.Flatten(stored.size());
    auto& valid = duckdb::FlatVector::Validity(values);
    if (valid.AllValid()) return;
    const int64_t* positions = nullptr;
    if (field == hidden::kRowId) {
      stored.data[*file.position_slot].Flatten(stored.size());
      positions = duckdb::FlatVector::GetData<int64_t>(stored.data[*file.position_slot]);
    }
    for (idx_t i = 0; i < stored.size(); ++i) {
      if (valid.RowIsValid(i)) continue;
      valid.SetValid(i);
      duckdb::FlatVector::GetData<int64_t>(values)[i] =
          positions != nullptr ? *file.data->first_row_id + positions[i] : file.data->sequence;
    }
  }

  void ApplyEqualityDeletes() {
    for (const auto& [ids, equality] : file.equalities) {
      if (stored.size() == 0) return;
      DataChunk keys;
      keys.Initialize(file.request.context, equality.types);
      Project(equality.columns, keys);
      SelectionVector live(stored.size());
      idx_t count = 0;
      std::string key;
      ForEachKey(keys, keys.ColumnCount(), [&](size_t row, std::string_view bytes) {
        key = bytes;
        if (std::ranges::none_of(equality.keys,
                                 [&](const auto& set) { return set->contains(key); }))
          live.set_index(count++, row);
      });
      if (count < stored.size()) stored.Slice(live, count);
    }
  }

  void ApplyLateFilters(DataChunk& rows) {
    SelectionVector matching;
    idx_t count = rows.size();
    for (const auto& [index, filter] : file.late_filters) {
      if (count == 0) break;
      rows.data[index].Flatten(rows.size());
      duckdb::ColumnReader::ApplyFilter(rows.data[index], *filter, *filter_states[index],
                                        rows.size(), matching, count);
    }
    if (count < rows.size()) rows.Slice(matching, count);
  }
};

TaskReader::Cursor::Cursor(const TaskReader& reader, size_t row_group)
    : state_(std::make_unique<State>(*reader.file_)) {
  const File& file = state_->file;
  duckdb::vector<duckdb::LogicalType> types;
  for (size_t slot = 0; slot < file.slots.size(); ++slot) types.push_back(file.SlotType(slot));
  state_->stored.Initialize(file.request.context, types);
  for (const auto& [index, filter] : file.late_filters) {
    state_->filter_states[index] =
        duckdb::TableFilterState::Initialize(file.request.context, *filter);
  }
  file.Guard(
      [&] { file.parquet->InitializeScan(file.request.context, state_->scan, {row_group}); });
}

TaskReader::Cursor::~Cursor() = default;

bool TaskReader::Cursor::Next(DataChunk& rows) {
  State& state = *state_;
  const File& file = state.file;
  return file.Guard([&] {
    for (rows.Reset(); !state.scan.finished; rows.Reset()) {
      file.parquet->Scan(file.request.context, state.scan, state.stored);
      state.ApplyEqualityDeletes();
      if (state.stored.size() == 0) continue;
      state.Project(file.columns, rows);
      for (size_t i = 0; i < file.columns.size(); ++i) {
        const FieldId id = file.request.columns[i].id;
        if (id == hidden::kRowId || id == hidden::kLastUpdated) state.Inherit(id, rows.data[i]);
      }
      state.ApplyLateFilters(rows);
      if (rows.size() > 0) return true;
    }
    return false;
  });
}

}  // namespace tarn
