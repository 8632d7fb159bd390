#include "tarn/sql/results.h"

#include <cmath>
#include <ranges>

#include <fmt/format.h>

#include "tarn/base/text.h"
#include "tarn/engine/duck_types.h"

namespace tarn::sql {
namespace {

using duckdb::LogicalTypeId;

std::string JsonString(std::string_view text) {
  std::string json = "\"";
  for (const char c : text) {
    if (static_cast<uint8_t>(c) < 0x20) {
      json += fmt::format("\\u{:04x}", int{c});
    } else {
      json.append(c == '"' || c == '\\' ? 1 : 0, '\\') += c;
    }
  }
  return json + '"';
}

// A primitive, from its text.
std::string JsonScalar(const duckdb::LogicalType& type, std::string text) {
  if (type.id() == LogicalTypeId::BOOLEAN) return text;
  if (!type.IsNumeric()) return JsonString(text);
  if (text.ends_with("nan")) return "\"NaN\"";
  if (text.ends_with("inf")) return text[0] == '-' ? "\"-Infinity\"" : "\"Infinity\"";
  // A decimal without whole digits starts at its point.
  if (const size_t start = text[0] == '-' ? 1 : 0; text[start] == '.') text.insert(start, "0");
  return text;
}

std::string Json(const duckdb::Value& value) {
  if (value.IsNull()) return "null";
  const duckdb::LogicalType& type = value.type();
  std::vector<std::string> parts;
  if (type.id() == LogicalTypeId::STRUCT) {
    for (const auto& [field, child] : std::views::zip(duckdb::StructType::GetChildTypes(type),
                                                      duckdb::StructValue::GetChildren(value))) {
      parts.push_back(
          JsonString(field.first.empty() ? std::to_string(parts.size() + 1) : field.first) + ":" +
          Json(child));
    }
  } else if (type.id() == LogicalTypeId::MAP) {
    for (const auto& entry : duckdb::MapValue::GetChildren(value)) {
      const auto& pair = duckdb::StructValue::GetChildren(entry);
      parts.push_back(JsonString(pair[0].ToString()) + ":" + Json(pair[1]));
    }
  } else if (const bool is_list = type.id() == LogicalTypeId::LIST;
             is_list || type.id() == LogicalTypeId::ARRAY) {
    for (const auto& child :
         is_list ? duckdb::ListValue::GetChildren(value) : duckdb::ArrayValue::GetChildren(value))
      parts.push_back(Json(child));
    return "[" + Join(parts, ",") + "]";
  } else {
    return JsonScalar(type, value.ToString());
  }
  return "{" + Join(parts, ",") + "}";
}

}  // namespace

void SendColumns(const duckdb::QueryResult& result, ResultSink& sink) {
  std::vector<ResultColumn> columns;
  for (const auto& [name, type] : std::views::zip(result.names, result.types))
    columns.push_back({name, type.IsNumeric(), type.ToString()});
  sink.Begin(columns);
}

void SendRows(duckdb::ClientContext& context, duckdb::DataChunk& rows, ResultSink& sink) {
  std::vector<std::vector<Cell>> cells(rows.size(), std::vector<Cell>(rows.ColumnCount()));
  for (size_t column = 0; column < rows.ColumnCount(); ++column) {
    duckdb::Vector& values = rows.data[column];
    if (sink.wants_json() && values.GetType().IsNested()) {
      for (size_t row = 0; row < rows.size(); ++row)
        cells[row][column] = Json(values.GetValue(row));
      continue;
    }
    duckdb::Vector texts(duckdb::LogicalType::VARCHAR);
    duckdb::VectorOperations::Cast(context, values, texts, rows.size());
    texts.Flatten(rows.size());
    for (size_t row = 0; row < rows.size(); ++row) {
      if (duckdb::FlatVector::IsNull(texts, row)) continue;
      std::string text = duckdb::FlatVector::GetData<duckdb::string_t>(texts)[row].GetString();
      cells[row][column] =
          sink.wants_json() ? JsonScalar(values.GetType(), std::move(text)) : std::move(text);
    }
  }
  for (const auto& row : cells) sink.Row(row);
}

void SendListing(const Listing& listing, ResultSink& sink) {
  std::vector<ResultColumn> columns;
  columns.reserve(listing.columns.size());
  for (const Field& field : listing.columns) {
    const duckdb::LogicalType type = DuckType(field.type);
    columns.push_back({field.name, type.IsNumeric(), type.ToString()});
  }
  sink.Begin(columns);
  for (const Values& row : listing.rows) {
    std::vector<Cell> cells(row.size());
    for (size_t i = 0; i < row.size(); ++i) {
      const duckdb::Value value = DuckValue(listing.columns[i].type, row[i]);
      if (!value.IsNull()) cells[i] = sink.wants_json() ? Json(value) : value.ToString();
    }
    sink.Row(cells);
  }
  sink.End();
}

Listing TextListing(std::initializer_list<const char*> columns) {
  Listing listing;
  for (const char* name : columns)
    listing.columns.push_back({.name = name, .type = {TypeId::kString}});
  return listing;
}

Listing CountListing(const std::vector<std::pair<std::string, int64_t>>& counts) {
  Listing listing{.rows = {{}}};
  for (const auto& [name, count] : counts) {
    listing.columns.push_back({.name = name, .type = {TypeId::kLong}});
    listing.rows[0].emplace_back(count);
  }
  return listing;
}

}  // namespace tarn::sql
