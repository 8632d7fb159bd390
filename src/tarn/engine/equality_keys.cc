#include "tarn/engine/equality_keys.h"

#include <ranges>
#include <utility>

#include <duckdb/function/create_sort_key.hpp>

#include "tarn/base/error.h"

namespace tarn {

std::vector<Field> KeyColumns(const Table& table, const DataFile& deletes) {
  if (deletes.equality_ids.empty()) throw Corrupt("{} names no equality fields", deletes.path);
  std::vector<Field> columns;
  for (const FieldId id : deletes.equality_ids) {
    const auto schema = table.SchemaWith(id);
    if (!schema || !schema->IsScalar(id))
      throw Corrupt("{} deletes by field {}, which is no column of the table", deletes.path, id);
    Field column;
    for (const Field* step : schema->Ancestry(id) | std::views::reverse) {
      Field inner = std::exchange(column, *step);
      if (step->id == id) continue;
      column.type.fields = {std::move(inner)};
      if (!column.initial_default.is_null()) column.initial_default = Values();
    }
    columns.push_back(std::move(column));
  }
  return columns;
}

void ForEachKey(duckdb::DataChunk& columns, size_t count,
                const std::function<void(size_t, std::string_view)>& visit) {
  duckdb::DataChunk leaves;
  for (duckdb::Vector& column : columns.data | std::views::take(count)) {
    duckdb::Vector* leaf = &column;
    for (; leaf->GetType().id() == duckdb::LogicalTypeId::STRUCT;
         leaf = duckdb::StructVector::GetEntries(*leaf)[0].get()) {
      leaf->Flatten(columns.size());
    }
    leaves.data.emplace_back(*leaf);
  }
  leaves.SetCardinality(columns.size());
  duckdb::Vector keys(duckdb::LogicalType::BLOB);
  const duckdb::OrderModifiers order(duckdb::OrderType::ASCENDING,
                                     duckdb::OrderByNullType::NULLS_FIRST);
  duckdb::CreateSortKeyHelpers::CreateSortKey(
      leaves, duckdb::vector<duckdb::OrderModifiers>(count, order), keys);
  keys.Flatten(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    const duckdb::string_t& key = duckdb::FlatVector::GetData<duckdb::string_t>(keys)[i];
    visit(i, {key.GetData(), key.GetSize()});
  }
}

std::shared_ptr<const EqualityKeys::Keys> EqualityKeys::Get(const std::string& path,
                                                            const std::function<Keys()>& read) {
  const std::scoped_lock lock(mutex_);
  auto& keys = files_[path];
  if (!keys) keys = std::make_shared<Keys>(read());
  return keys;
}

}  // namespace tarn
