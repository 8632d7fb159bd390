// Schemas, partition specs, sort orders and name mappings as JSON.
#pragma once

#include <nlohmann/json.hpp>

#include "tarn/table/layout.h"
#include "tarn/table/properties.h"

namespace tarn::iceberg {

using Json = nlohmann::json;

// Nothing where the member is missing or null.
template <typename T>
std::optional<T> Optional(const Json& object, std::string_view key) {
  const auto found = object.find(key);
  return found == object.end() || found->is_null() ? std::nullopt : std::optional(found->get<T>());
}

template <typename T>
void SetIfPresent(Json& object, std::string_view key, const std::optional<T>& value) {
  if (value) object[key] = *value;
}

// The member, or an empty array where it is missing or null.
const Json& Items(const Json& object, std::string_view key);

// Throws kCorrupt on bad syntax, and on nesting so deep that it would exhaust the stack.
Json ParseJson(std::string_view text);

Json ValueJson(const Type& type, const Value& value);

Json ToJson(const Schema& schema);
Schema ParseSchema(const Json& json);

// Only the array of fields.
Json ToJson(const PartitionSpec& spec);
PartitionSpec ParseSpec(int id, const Json& fields);

Json ToJson(const SortOrder& order);
SortOrder ParseSortOrder(const Json& json);

Json ToJson(const NameMapping& mapping);
// Empty for a table that has none.
NameMapping MappingOf(const Properties& properties);

}  // namespace tarn::iceberg
