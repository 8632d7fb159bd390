// Schemas as Delta records them.
#pragma once

#include <map>

#include "tarn/delta/action_json.h"
#include "tarn/table/schema.h"

namespace tarn::delta {

enum class Mapping { kNone, kName, kId };

// A field that the table gives no id gets one from here up, which follows from its physical path.
// No file holds these.
inline constexpr FieldId kFirstMadeUpId = 1 << 24;

// The metadata of struct fields that Field has no place for, by physical path.
using Annotations = std::map<FieldPath, Json>;

struct AnnotatedSchema {
  Schema schema;
  Annotations annotations;
};

AnnotatedSchema ParseSchemaString(const std::string& text, Mapping mapping);

// Throws on a type that Delta lacks.
std::string ToSchemaString(const Schema& schema, const Annotations& annotations, Mapping mapping);

// Of a primitive type.
std::string TypeName(const Type& type);

FieldPath PhysicalPath(const Schema& schema, FieldId field);
// Null if there is none.
const Field* FindPhysical(const Schema& schema, std::span<const std::string> path);

}  // namespace tarn::delta
