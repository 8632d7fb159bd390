// SQL for conversions that lose nothing.
#pragma once

#include <span>
#include <string>

#include "tarn/table/schema.h"

namespace tarn {

// As DuckDB spells it.
std::string SqlType(const Type& type);

// The condition that `value` would not survive the change of type.
std::string IsLossy(const std::string& value, const Type& from, const Type& to);

// A select list that gives `wanted` from the `stored` columns of the same names, or else their
// defaults. A lossy value fails the query, with the SQL text `place` in front of the message.
std::string ExactColumns(std::span<const Field> stored, std::span<const Field> wanted,
                         std::string_view place = "''");

}  // namespace tarn
