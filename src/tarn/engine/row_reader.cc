#include "tarn/engine/row_reader.h"

#include <fmt/format.h>

#include "tarn/base/text.h"
#include "tarn/engine/duck_errors.h"
#include "tarn/engine/duck_types.h"
#include "tarn/engine/equality_join.h"
#include "tarn/engine/exact_casts.h"
#include "tarn/engine/task_reader.h"
#include "tarn/engine/to_batch.h"

namespace tarn {
namespace {

// The file at exactly `path`: nothing in the name is a pattern or a partition.
std::string ParquetCall(const std::string& path) {
  std::string literal;
  for (const char c : path)
    literal += c == '*' || c == '?' || c == '[' ? std::string{'[', c, ']'} : std::string{c};
  return fmt::format("read_parquet({}, hive_partitioning = false)", Quote(literal, '\''));
}

}  // namespace

std::vector<Field> CarriedColumns(const Table& table) {
  return table.has_row_lineage() ? hidden::WithLineage(table.schema().fields)
                                 : table.schema().fields;
}

struct RowReader::State {
  State(Engine& engine, const Table& table, std::vector<Field> columns)
      : connection(engine.database()),
        converter(columns),
        request{engine, *connection.context, table, std::move(columns)} {}

  duckdb::Connection connection;
  BatchConverter converter;
  ReadRequest request;
};

RowReader::RowReader(Engine& engine, const Table& table, std::vector<Field> columns)
    : state_(std::make_unique<State>(engine, table, std::move(columns))) {}

RowReader::~RowReader() = default;

void RowReader::Prepare(std::span<const FileTask> tasks, const std::stop_token& stop) {
  FromDuck([&] { JoinLargeEqualityDeletes(state_->request, tasks, stop); });
}

void RowReader::Read(const FileTask& task, const BatchSink& sink, std::optional<size_t> row_group,
                     const RowSet* also_deleted) const {
  FromDuck([&] {
    TaskReader(state_->request, task, 0, also_deleted)
        .ForEachChunk([&](duckdb::DataChunk& rows) { sink(state_->converter.Convert(rows)); },
                      row_group);
  });
}

std::vector<Field> DescribeParquet(Engine& engine, const std::string& path) {
  duckdb::Connection connection(engine.database());
  const auto query = Checked(connection.Prepare("FROM " + ParquetCall(path)));
  return FieldsFromDuck(query->GetNames(), query->GetTypes());
}

void ReadParquet(Engine& engine, const std::string& path, const std::vector<Field>& columns,
                 const BatchSink& sink) {
  const std::vector<Field> stored = DescribeParquet(engine, path);
  const std::string outputs =
      ExactColumns(stored, columns, "concat('row ', file_row_number + 1, ': ')");
  duckdb::Connection connection(engine.database());
  auto result =
      Checked(connection.SendQuery(fmt::format("SELECT {} FROM {}", outputs, ParquetCall(path))));
  const BatchConverter converter(columns);
  while (const auto chunk = FromDuck([&] { return result->Fetch(); }))
    sink(converter.Convert(*chunk));
  Checked(result.get());
}

}  // namespace tarn
