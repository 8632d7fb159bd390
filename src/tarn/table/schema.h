// Types and schemas. A field is known by its id; its name and position may change.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "tarn/base/ids.h"
#include "tarn/table/value.h"

namespace tarn {

enum class TypeId {
  kBoolean,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kDecimal,
  kDate,
  kTime,
  kTimestamp,
  kTimestampTz,
  kTimestampNs,
  kTimestampTzNs,
  kString,
  kUuid,
  kFixed,
  kBinary,
  kUnknown,  // Always null, and in no data file.
  kStruct,
  kList,
  kMap,
  kForeign,  // A type that Tarn carries through metadata but cannot read, such as variant.
};

inline constexpr int kMaxDecimalPrecision = 38;

struct Field;

struct Type {
  TypeId id = TypeId::kUnknown;
  int width = 0;  // The precision of a decimal, the length of a fixed, the bits of a narrow int.
  int scale = 0;  // Of a decimal.
  std::vector<Field> fields;  // A struct's fields, a list's element, a map's key and value.
  std::string foreign_name;

  static Type Decimal(int precision, int scale);
  static Type Struct(std::vector<Field> fields);
  static Type List(Type element);
  static Type Map(Type key, Type value);

  bool is_nested() const {
    return id == TypeId::kStruct || id == TypeId::kList || id == TypeId::kMap;
  }
  bool is_floating() const { return id == TypeId::kFloat || id == TypeId::kDouble; }
  bool is_timestamp() const { return id >= TypeId::kTimestamp && id <= TypeId::kTimestampTzNs; }
  bool has_nanos() const { return id == TypeId::kTimestampNs || id == TypeId::kTimestampTzNs; }
  bool has_zone() const { return id == TypeId::kTimestampTz || id == TypeId::kTimestampTzNs; }
  // Of a time or timestamp.
  int64_t ticks_per_second() const;

  bool operator==(const Type&) const;
};

// How data files identify a field.
struct StoredAs {
  std::string name;  // Empty for the field's own.
  bool has_id = true;
  bool is_found_by_name = false;

  bool operator==(const StoredAs&) const = default;
};

struct Field {
  FieldId id = 0;
  std::string name;
  Type type;
  bool required = false;
  std::string doc;
  Value initial_default;  // What rows that were written before the field existed hold.
  Value write_default;    // What a write that leaves the field out stores.
  StoredAs stored;

  const std::string& stored_name() const { return stored.name.empty() ? name : stored.name; }
  bool operator==(const Field&) const = default;
};

// A dotted name, such as `address.city`, in parts.
using FieldPath = std::vector<std::string>;

struct Schema {
  int id = 0;
  std::vector<Field> fields;
  std::vector<FieldId> identifier_ids;

  // These look at any depth, and return null if there is no such field.
  const Field* Find(FieldId field) const;
  const Field* Find(std::span<const std::string> path) const;
  // Throws kNotFound, naming the nearest field.
  const Field& Get(std::span<const std::string> path) const;

  // The fields from a top-level column down to `field`; empty if there is none.
  std::vector<const Field*> Ancestry(FieldId field) const;
  FieldPath PathOf(FieldId field) const;
  // Whether the field is a primitive outside lists and maps, so that a row has one value of it.
  bool IsScalar(FieldId field) const;
};

// Prefers the exact name, and otherwise takes it in any letter case.
const Field* FindByName(std::span<const Field> fields, std::string_view name);

// Visits every field at every depth, parents first.
void ForEachField(std::span<const Field> fields, const std::function<void(const Field&)>& visit);

// Numbers `fields` and all below them from `last_id + 1` on, a level at a time.
void AssignFieldIds(std::span<Field> fields, FieldId& last_id);

// Whether every stored value of `from` can be read as `to`.
bool CanPromote(const Type& from, const Type& to);

// The type as SQL spells it, such as `array<bigint>`.
std::string ToString(const Type& type);

// Gives ids to the fields of files that have none.
struct MappedField {
  std::optional<FieldId> id;
  std::vector<std::string> names;
  std::vector<MappedField> fields;
};
using NameMapping = std::vector<MappedField>;

// Fields that every table has without declaring them. The ids are Iceberg's.
namespace hidden {
inline constexpr FieldId kFile = 2147483646;
inline constexpr FieldId kPosition = 2147483645;
inline constexpr FieldId kDeletedPath = 2147483546;
inline constexpr FieldId kDeletedPosition = 2147483545;
inline constexpr FieldId kRowId = 2147483540;
inline constexpr FieldId kLastUpdated = 2147483539;
inline constexpr FieldId kChangeType = 2147483543;

// The last column of a file of changed rows.
Field ChangeType();
// `fields`, then those with the ids kRowId and kLastUpdated.
std::vector<Field> WithLineage(std::vector<Field> fields);
}  // namespace hidden

}  // namespace tarn
