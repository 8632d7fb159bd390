#include "tarn/sql/query_reader.h"

#include "tarn/base/text.h"
#include "tarn/engine/to_batch.h"
#include "tarn/sql/context.h"
#include "tarn/sql/duck_catalog.h"
#include "tarn/sql/grammar.h"

namespace tarn::sql {

QueryReader::QueryReader(Resources resources, Catalog catalog, std::stop_token stop)
    : engine_(resources),
      catalog_(std::move(catalog)),
      stop_(std::move(stop)),
      transaction_(catalog_),
      connection_(Connect(engine_, catalog_.caller().is_remote)) {}

QueryReader::~QueryReader() = default;

std::string QueryReader::Hold(const TablePtr& table, ReadPoint point, ScanPlan files) {
  const auto source =
      std::make_shared<ScanSource>(engine_, table, std::move(point), std::move(files));
  return ScanCall(held_.emplace_back(source->ScanWith({})));
}

void QueryReader::With(const std::string& query,
                       const std::function<void(Context&, const SqlText&)>& work) {
  const Script script{query, 0};
  const std::vector<Token> tokens = Tokenize(query);
  for (const Token& token : tokens) {
    if (token.Is(";")) throw script.At(token.place(), Invalid("only one query can stand here"));
  }
  Context context(engine_, *connection_, {transaction_, script}, stop_);
  work(context, context.Rewrite(tokens));
}

std::vector<Field> QueryReader::Describe(const std::string& query) {
  std::vector<Field> columns;
  With(query, [&](Context& context, const SqlText& sql) { columns = context.Describe(sql); });
  return columns;
}

std::vector<std::vector<Cell>> QueryReader::Rows(const std::string& query) {
  std::vector<std::vector<Cell>> rows;
  With(query, [&](Context& context, const SqlText& sql) {
    context.Query(sql, [&](duckdb::DataChunk& chunk) {
      for (size_t row = 0; row < chunk.size(); ++row) {
        auto& cells = rows.emplace_back();
        for (const duckdb::Vector& column : chunk.data) {
          const duckdb::Value value = column.GetValue(row);
          cells.push_back(value.IsNull() ? Cell() : value.ToString());
        }
      }
    });
  });
  return rows;
}

void QueryReader::Read(const std::string& query, const std::vector<Field>& columns,
                       const BatchSink& sink) {
  const BatchConverter converter(columns);
  With(query, [&](Context& context, const SqlText& sql) {
    context.Query(sql, [&](duckdb::DataChunk& chunk) { sink(converter.Convert(chunk)); });
  });
}

}  // namespace tarn::sql
