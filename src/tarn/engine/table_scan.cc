#include "tarn/engine/table_scan.h"

#include <algorithm>
#include <condition_variable>

#include <duckdb/common/serializer/deserializer.hpp>
#include <duckdb/common/serializer/serializer.hpp>
#include <duckdb/function/partition_stats.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/storage/statistics/node_statistics.hpp>
#include <fmt/format.h>

#include "tarn/base/units.h"
#include "tarn/engine/duck_errors.h"
#include "tarn/engine/duck_types.h"
#include "tarn/engine/equality_join.h"
#include "tarn/engine/filter_binding.h"
#include "tarn/engine/task_reader.h"
#include "tarn/table/pruning.h"

namespace tarn {
namespace {

using duckdb::ClientContext;
using duckdb::column_t;
using duckdb::FunctionData;
using duckdb::idx_t;
using duckdb::make_uniq;
using duckdb::unique_ptr;

// Above the ids that DuckDB gives its own virtual columns.
constexpr column_t kFirstHidden = (column_t{1} << 63) + 100;

std::vector<Field> HiddenFields(const Table& table) {
  std::vector<Field> fields = {{kTaskNumber, "_tarn_task", {TypeId::kLong}},
                               {hidden::kFile, "_file", {TypeId::kString}},
                               {hidden::kPosition, "_pos", {TypeId::kLong}}};
  return table.has_row_lineage() ? hidden::WithLineage(std::move(fields)) : fields;
}

struct RegistryInfo final : duckdb::TableFunctionInfo {
  explicit RegistryInfo(ScanRegistry& registry) : registry(registry) {}
  ScanRegistry& registry;
};

struct BoundScan final : FunctionData {
  explicit BoundScan(std::shared_ptr<Scan> scan, duckdb::TableCatalogEntry* entry = nullptr)
      : scan(std::move(scan)), entry(entry) {}
  unique_ptr<FunctionData> Copy() const override { return make_uniq<BoundScan>(scan, entry); }
  bool Equals(const FunctionData& other) const override {
    return scan == other.Cast<BoundScan>().scan;
  }
  bool SupportStatementCache() const override { return false; }

  std::shared_ptr<Scan> scan;
  duckdb::TableCatalogEntry* entry;
};

const Scan& ScanOf(const FunctionData& bound) { return *bound.Cast<BoundScan>().scan; }

const ScanPlan& PlanOf(const FunctionData& bound) {
  return ForDuck([&]() -> const ScanPlan& { return ScanOf(bound).plan(); });
}

// Hands out row groups in order, while threads that find none ready open the next files.
class ScanState final : public duckdb::GlobalTableFunctionState {
 public:
  struct Claim {
    std::shared_ptr<TaskReader> reader;
    size_t row_group = 0;
    idx_t ordinal = 0;
  };

  ScanState(ClientContext& context, const Scan& scan, const duckdb::TableFunctionInitInput& input)
      : source_(scan.source()),
        tasks_(scan.plan().tasks),
        request_{source_.engine(), context, source_.table(), {}, input.filters.get()},
        projection_(input.CanRemoveFilterColumns() ? input.projection_ids
                                                   : duckdb::vector<idx_t>()),
        readers_(tasks_.size()) {
    for (const column_t id : input.column_ids) {
      if (id == duckdb::COLUMN_IDENTIFIER_EMPTY) {
        request_.columns.push_back({.id = kNoColumn, .type = {TypeId::kBoolean}});
      } else {
        request_.columns.push_back(id < kFirstHidden
                                       ? source_.schema().fields.at(id)
                                       : HiddenFields(source_.table()).at(id - kFirstHidden));
      }
    }
    FromDuck([&] { JoinLargeEqualityDeletes(request_, tasks_); });
  }

  idx_t MaxThreads() const override {
    idx_t row_groups = 1;
    for (const FileTask& task : tasks_)
      row_groups += std::max<idx_t>(task.file->split_offsets.size(), 1 + task.file->rows / 100'000);
    return std::max<idx_t>(row_groups - 1, 1);
  }

  const ReadRequest& request() const { return request_; }
  const duckdb::vector<idx_t>& projection() const { return projection_; }

  std::optional<Claim> Next() {
    std::unique_lock lock(mutex_);
    while (current_ < tasks_.size()) {
      if (auto& reader = readers_[current_]) {
        if (row_group_ < reader->row_groups()) return Claim{reader, row_group_++, ordinal_++};
        reader.reset();
        row_group_ = 0;
        ++current_;
      } else if (unopened_ <
                 std::min<size_t>(tasks_.size(),
                                  current_ + 2 * source_.engine().resources().threads)) {
        Open(unopened_++, lock);
      } else {
        opened_.wait(lock);
      }
    }
    return std::nullopt;
  }

 private:
  void Open(size_t task, std::unique_lock<std::mutex>& lock) {
    lock.unlock();
    std::shared_ptr<TaskReader> reader;
    std::exception_ptr failure;
    try {
      reader = std::make_shared<TaskReader>(request_, tasks_[task], source_.NumberOf(tasks_[task]));
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    readers_[task] = std::move(reader);
    opened_.notify_all();
    if (!failure) return;
    current_ = tasks_.size();
    std::rethrow_exception(failure);
  }

  ScanSource& source_;
  const std::vector<FileTask>& tasks_;
  ReadRequest request_;
  duckdb::vector<idx_t> projection_;
  std::mutex mutex_;
  std::condition_variable opened_;
  std::vector<std::shared_ptr<TaskReader>> readers_;
  size_t current_ = 0;
  size_t unopened_ = 0;
  size_t row_group_ = 0;
  idx_t ordinal_ = 0;
};

struct ThreadState final : duckdb::LocalTableFunctionState {
  ScanState::Claim claim;
  std::optional<TaskReader::Cursor> cursor;
  duckdb::DataChunk with_filter_columns;
};

void Read(ClientContext& context, duckdb::TableFunctionInput& input, duckdb::DataChunk& output) {
  auto& scan = input.global_state->Cast<ScanState>();
  auto& thread = input.local_state->Cast<ThreadState>();
  const bool projects = !scan.projection().empty();
  if (projects && thread.with_filter_columns.ColumnCount() == 0)
    thread.with_filter_columns.Initialize(context, scan.request().types());
  duckdb::DataChunk& rows = projects ? thread.with_filter_columns : output;
  ForDuck([&] {
    while (!thread.cursor || !thread.cursor->Next(rows)) {
      thread.cursor.reset();
      if (context.interrupted) throw duckdb::InterruptException();
      auto claim = scan.Next();
      if (!claim) return;
      thread.claim = *std::move(claim);
      thread.cursor.emplace(*thread.claim.reader, thread.claim.row_group);
    }
    if (projects) output.ReferenceColumns(rows, scan.projection());
  });
}

unique_ptr<FunctionData> BindScan(ClientContext&, duckdb::TableFunctionBindInput& input,
                                  duckdb::vector<duckdb::LogicalType>& types,
                                  duckdb::vector<std::string>& names) {
  return ForDuck([&] {
    auto scan = input.info->Cast<RegistryInfo>().registry.Find(input.inputs[0].GetValue<int64_t>());
    for (const Field& field : scan->source().schema().fields) {
      names.push_back(field.name);
      types.push_back(DuckType(field.type));
    }
    return make_uniq<BoundScan>(std::move(scan));
  });
}

// Only looks at the filters, which DuckDB goes on to apply to every row.
void PushDown(ClientContext& context, duckdb::LogicalGet& get, FunctionData* bound,
              duckdb::vector<unique_ptr<duckdb::Expression>>& filters) {
  if (!IsPruningOn(context)) return;
  std::shared_ptr<Scan>& scan = bound->Cast<BoundScan>().scan;
  const auto& fields = scan->source().schema().fields;
  std::vector<const Field*> columns;
  for (const auto& column : get.GetColumnIds()) {
    columns.push_back(column.GetPrimaryIndex() < fields.size() ? &fields[column.GetPrimaryIndex()]
                                                               : nullptr);
  }
  std::vector<Predicate> parts;
  for (const auto& filter : filters)
    parts.push_back(ToPredicate(context, *filter, get.table_index, columns));
  if (!parts.empty()) scan = scan->Narrowed(Predicate::All(std::move(parts)));
}

// Exact bounds let DuckDB use narrow keys and perfect hash tables.
unique_ptr<duckdb::BaseStatistics> Statistics(ClientContext& context, const FunctionData* bound,
                                              column_t column) {
  const ScanSource& source = ScanOf(*bound).source();
  if (column >= source.schema().fields.size() || !IsPruningOn(context)) return nullptr;
  const Field& field = source.schema().fields[column];
  const TypeId type = field.type.id;
  if (type != TypeId::kInt && type != TypeId::kLong && type != TypeId::kDate &&
      type != TypeId::kDecimal)
    return nullptr;
  Range all{.may_have_null = false};
  for (const FileTask& task : PlanOf(*bound).tasks) {
    const Range range = RangeOf(*task.file, field.id, field.type);
    all.may_have_null |= range.may_have_null;
    if (!range.may_have_value) continue;
    if (range.lower.is_null() || range.upper.is_null()) return nullptr;
    if (all.lower.is_null() || Compare(range.lower, all.lower) < 0) all.lower = range.lower;
    if (Compare(range.upper, all.upper) > 0) all.upper = range.upper;
  }
  if (all.lower.is_null()) return nullptr;
  auto stats = duckdb::NumericStats::CreateUnknown(DuckType(field.type));
  duckdb::NumericStats::SetMin(stats, DuckValue(field.type, all.lower));
  duckdb::NumericStats::SetMax(stats, DuckValue(field.type, all.upper));
  stats.Set(duckdb::StatsInfo::CAN_HAVE_NULL_AND_VALID_VALUES);
  if (!all.may_have_null) stats.Set(duckdb::StatsInfo::CANNOT_HAVE_NULL_VALUES);
  return stats.ToUnique();
}

idx_t CountRows(const ScanPlan& plan) {
  idx_t rows = 0;
  for (const FileTask& task : plan.tasks) rows += task.file->rows;
  return rows;
}

// Lets count(*) be answered without opening a file.
duckdb::vector<duckdb::PartitionStatistics> ExactCount(ClientContext&,
                                                       duckdb::GetPartitionStatsInput& input) {
  const ScanPlan& plan = PlanOf(*input.bind_data);
  if (std::ranges::any_of(plan.tasks, [](const FileTask& task) { return !task.deletes.empty(); }))
    return {};
  duckdb::PartitionStatistics whole;
  whole.count = CountRows(plan);
  whole.count_type = duckdb::CountType::COUNT_EXACT;
  return {whole};
}

duckdb::InsertionOrderPreservingMap<std::string> Explain(
    duckdb::TableFunctionToStringInput& input) {
  const Scan& scan = ScanOf(*input.bind_data);
  duckdb::InsertionOrderPreservingMap<std::string> facts;
  facts["Table"] = scan.source().table().name().ToString();
  // DuckDB describes a query before it pushes filters down too, where that would plan every file.
  if (!scan.is_planned()) return facts;
  const ScanPlan& plan = scan.plan();
  int64_t bytes = 0;
  for (const FileTask& task : plan.tasks) bytes += task.file->size;
  facts["Files"] = fmt::format("{} of {}", plan.tasks.size(), plan.total_files);
  facts["Bytes"] = fmt::format("{} of {}", FormatSize(bytes), FormatSize(plan.total_bytes));
  return facts;
}

duckdb::TableFunction MakeFunction(ScanRegistry& registry) {
  duckdb::TableFunction function("tarn_scan", {duckdb::LogicalType::BIGINT}, Read, BindScan);
  function.function_info = duckdb::make_shared_ptr<RegistryInfo>(registry);
  function.projection_pushdown = function.filter_pushdown = function.filter_prune = true;
  function.pushdown_complex_filter = PushDown;
  function.pushdown_expression = [](ClientContext&, const duckdb::LogicalGet&,
                                    duckdb::Expression&) { return true; };
  function.statistics = Statistics;
  function.get_partition_stats = ExactCount;
  function.to_string = Explain;
  function.init_global =
      [](ClientContext& context,
         duckdb::TableFunctionInitInput& input) -> unique_ptr<duckdb::GlobalTableFunctionState> {
    return ForDuck([&] { return make_uniq<ScanState>(context, ScanOf(*input.bind_data), input); });
  };
  function.init_local = [](auto&, auto&, auto*) -> unique_ptr<duckdb::LocalTableFunctionState> {
    return make_uniq<ThreadState>();
  };
  function.cardinality = [](ClientContext&, const FunctionData* bound) {
    return make_uniq<duckdb::NodeStatistics>(CountRows(PlanOf(*bound)));
  };
  function.get_partition_data = [](ClientContext&, duckdb::TableFunctionGetPartitionInput& input) {
    return duckdb::OperatorPartitionData(input.local_state->Cast<ThreadState>().claim.ordinal);
  };
  function.get_virtual_columns = [](ClientContext&, duckdb::optional_ptr<FunctionData> bound) {
    return HiddenColumns(ScanOf(*bound).source().table());
  };
  // DuckDB copies and compares plans by serialising them.
  function.serialize = [](duckdb::Serializer& out, duckdb::optional_ptr<FunctionData> bound,
                          const duckdb::TableFunction& self) {
    out.WriteProperty(
        100, "scan",
        self.function_info->Cast<RegistryInfo>().registry.Enter(bound->Cast<BoundScan>().scan));
  };
  function.deserialize = [](duckdb::Deserializer& in,
                            duckdb::TableFunction& self) -> unique_ptr<FunctionData> {
    return make_uniq<BoundScan>(self.function_info->Cast<RegistryInfo>().registry.Find(
        in.ReadProperty<int64_t>(100, "scan")));
  };
  return function;
}

}  // namespace

void RegisterTableScan(duckdb::DatabaseInstance& database, ScanRegistry& registry) {
  duckdb::ExtensionLoader(database, "tarn").RegisterFunction(MakeFunction(registry));
  database.config.AddExtensionOption("tarn_pruning",
                                     "Skip files by their statistics and partitions",
                                     duckdb::LogicalType::BOOLEAN, duckdb::Value::BOOLEAN(true));
}

duckdb::TableFunction BindTableScan(duckdb::TableCatalogEntry& entry, std::shared_ptr<Scan> scan,
                                    unique_ptr<FunctionData>& bound) {
  duckdb::TableFunction function = MakeFunction(scan->source().engine().scans());
  bound = make_uniq<BoundScan>(std::move(scan), &entry);
  // The binder finds hidden columns and qualified names through the entry.
  function.get_bind_info = [](duckdb::optional_ptr<FunctionData> data) {
    return duckdb::BindInfo(*data->Cast<BoundScan>().entry);
  };
  return function;
}

duckdb::virtual_column_map_t HiddenColumns(const Table& table) {
  duckdb::virtual_column_map_t columns;
  columns.emplace(duckdb::COLUMN_IDENTIFIER_EMPTY,
                  duckdb::TableColumn("", duckdb::LogicalType::BOOLEAN));
  for (column_t id = kFirstHidden; const Field& field : HiddenFields(table)) {
    columns.emplace(id++, duckdb::TableColumn(field.name, DuckType(field.type)));
  }
  return columns;
}

bool IsPruningOn(ClientContext& context) {
  duckdb::Value setting;
  return !context.TryGetCurrentSetting("tarn_pruning", setting) || setting.IsNull() ||
         setting.GetValue<bool>();
}

}  // namespace tarn
