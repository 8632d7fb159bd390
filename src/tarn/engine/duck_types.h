// Tarn's types and values as DuckDB's, and back.
#pragma once

#include <duckdb.hpp>

#include "tarn/table/schema.h"

namespace tarn {

// DuckDB has no nanosecond timestamp with a zone, so that is TIMESTAMP_NS in UTC.
duckdb::LogicalType DuckType(const Type& type);

// The nearest type that holds every value. Nested fields have no ids yet. Throws if there is none.
Type TypeFromDuck(const duckdb::LogicalType& type);

// The columns of a query's result. Throws naming the column that has no such type.
std::vector<Field> FieldsFromDuck(std::span<const std::string> names,
                                  std::span<const duckdb::LogicalType> types);

// Struct fields that `value` leaves out take their initial defaults.
duckdb::Value DuckValue(const Type& type, const Value& value);

// `value` is of DuckType(type).
Value ValueFromDuck(const Type& type, const duckdb::Value& value);

Int128 ToInt128(duckdb::hugeint_t number);
std::string UuidBytes(duckdb::hugeint_t uuid);

// Like SetValue with DuckValue on a flat vector, and much faster for lists and maps.
void PutValue(duckdb::Vector& out, size_t row, const Type& type, const Value& value);

}  // namespace tarn
