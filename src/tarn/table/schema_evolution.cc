#include "tarn/table/schema_evolution.h"

#include <algorithm>
#include <map>
#include <set>

#include "tarn/base/error.h"
#include "tarn/base/text.h"

namespace tarn {
namespace {

Field& Mutable(Schema& schema, std::span<const std::string> path) {
  return const_cast<Field&>(schema.Get(path));
}

void RefuseMapKey(const Schema& schema, const Field& field, const FieldPath& path) {
  const auto ancestry = schema.Ancestry(field.id);
  for (size_t i = 1; i < ancestry.size(); ++i) {
    if (ancestry[i - 1]->type.id == TypeId::kMap && ancestry[i]->name == "key") {
      throw Invalid("cannot change \"{}\": it is part of the key of a map", Join(path, "."));
    }
  }
}

// The fields of the struct at `path`, or of the table. A list or map stands for its values.
std::vector<Field>& StructAt(Schema& schema, std::span<const std::string> path) {
  if (path.empty()) return schema.fields;
  Field* field = &Mutable(schema, path);
  while (field->type.id == TypeId::kList || field->type.id == TypeId::kMap) {
    field = &field->type.fields.back();
  }
  if (field->type.id != TypeId::kStruct) {
    throw Invalid("column \"{}\" is not a struct", Join(path, "."));
  }
  RefuseMapKey(schema, *field, {path.begin(), path.end()});
  return field->type.fields;
}

// The struct that holds the field at `path`.
std::vector<Field>& Siblings(Schema& schema, const FieldPath& path) {
  const auto parent = std::span(path).first(path.size() - 1);
  if (!parent.empty() && schema.Get(parent).type.id != TypeId::kStruct) {
    throw Invalid("cannot drop, rename or move \"{}\": it is part of a list or map",
                  Join(path, "."));
  }
  return StructAt(schema, parent);
}

// Widens `type` in place, so that nested fields keep their ids.
bool Promote(Type& type, const Type& wanted) {
  if (!type.is_nested()) {
    if (!CanPromote(type, wanted)) return false;
    type = wanted;
    return true;
  }
  if (type.id != wanted.id || type.fields.size() != wanted.fields.size()) return false;
  for (size_t i = 0; i < type.fields.size(); ++i) {
    Field& field = type.fields[i];
    if (!EqualsIgnoreCase(field.name, wanted.fields[i].name) ||
        !Promote(field.type, wanted.fields[i].type)) {
      return false;
    }
  }
  return true;
}

void Move(std::vector<Field>& fields, FieldId id, const alter::Position& position) {
  const auto from = std::ranges::find(fields, id, &Field::id);
  Field moved = std::move(*from);
  fields.erase(from);
  auto to = position.place == alter::Position::kFirst ? fields.begin() : fields.end();
  if (position.place == alter::Position::kAfter) {
    const Field* sibling = FindByName(fields, position.sibling);
    if (sibling == nullptr) {
      throw NotFound("there is no other column \"{}\" to put \"{}\" after", position.sibling,
                     moved.name);
    }
    to = fields.begin() + (sibling - fields.data()) + 1;
  }
  fields.insert(to, std::move(moved));
}

void MergeFields(std::vector<Field>& fields, std::span<const Field> wanted,
                 const std::string& prefix, std::string_view before, FieldId& last_id) {
  std::map<std::string, size_t> by_name;
  for (size_t i = 0; i < fields.size(); ++i) by_name[Lower(fields[i].name)] = i;
  std::vector<Field> added;
  for (const Field& field : wanted) {
    const auto found = by_name.find(Lower(field.name));
    if (found == by_name.end()) {
      added.push_back(field);
      continue;
    }
    Type& type = fields[found->second].type;
    if (type.is_nested() && type.id == field.type.id) {
      MergeFields(type.fields, field.type.fields, prefix + field.name + ".", "", last_id);
    } else if (!CanHold(type, field.type) && !Promote(type, field.type)) {
      throw Invalid("the field \"{}{}\" has changed from {} to {}", prefix, field.name,
                    ToString(type), ToString(field.type));
    }
  }
  AssignFieldIds(added, last_id);
  fields.insert(std::ranges::find(fields, before, &Field::name), added.begin(), added.end());
}

void ValidateStruct(std::span<const Field> fields, std::string_view owner) {
  if (fields.empty()) throw Invalid("{} must keep at least one column", owner);
  std::set<std::string> names;
  for (const Field& field : fields) {
    if (field.name.empty()) throw Invalid("{} has a column without a name", owner);
    if (!names.insert(Lower(field.name)).second) {
      throw Error(ErrorKind::kAlreadyExists, "column \"{}\" already exists", field.name)
          .Hint("column names must differ in more than letter case");
    }
  }
}

}  // namespace

void Evolve(Schema& schema, const alter::AddColumn& change, FieldId& last_id) {
  Field field = change.field;
  if (field.required && field.write_default.is_null()) {
    throw Invalid("cannot add column \"{}\" as NOT NULL: existing rows have no value for it",
                  field.name)
        .Hint("leave out NOT NULL, or give it a DEFAULT in a format version 3 table");
  }
  field.initial_default = field.write_default;
  AssignFieldIds({&field, 1}, last_id);
  StructAt(schema, change.parent).push_back(std::move(field));
}

void Evolve(Schema& schema, const alter::DropColumn& change) {
  const FieldId id = schema.Get(change.column).id;
  std::vector<Field>& siblings = Siblings(schema, change.column);
  if (siblings.size() == 1) {
    throw Invalid("cannot drop \"{}\": it is the only column of its table or struct",
                  Join(change.column, "."))
        .Hint("add its replacement first");
  }
  std::erase_if(siblings, [&](const Field& field) { return field.id == id; });
  if (std::ranges::any_of(schema.identifier_ids, [&](FieldId key) { return !schema.Find(key); })) {
    throw Invalid("cannot drop column \"{}\": it is an identifier field", Join(change.column, "."))
        .Hint("run ALTER TABLE ... DROP IDENTIFIER FIELDS first");
  }
}

void Evolve(Schema& schema, const alter::ChangeColumn& change, const TableName& table) {
  Field& field = Mutable(schema, change.column);
  const std::string name = Join(change.column, ".");
  RefuseMapKey(schema, field, change.column);
  if (const Type before = field.type; change.type && !Promote(field.type, *change.type)) {
    throw Invalid("cannot change column \"{}\" of {} from {} to {}: values could be lost", name,
                  table.ToString(), ToString(before), ToString(*change.type))
        .Hint(
            "a column can widen from int to bigint, from float to double, or to a larger decimal "
            "precision");
  }
  if (change.required == true && !field.required) {
    throw Invalid("cannot make column \"{}\" of {} NOT NULL: stored rows could hold nulls", name,
                  table.ToString())
        .Hint("use CREATE OR REPLACE TABLE to write the rows again under the new rule");
  }
  field.required = change.required.value_or(field.required);
  field.doc = change.doc.value_or(field.doc);
  field.write_default = change.write_default.value_or(field.write_default);
  const bool renames = change.name && *change.name != field.name;
  if (!renames && !change.position) return;
  std::vector<Field>& siblings = Siblings(schema, change.column);
  if (renames) field.name = *change.name;
  if (change.position) Move(siblings, field.id, *change.position);
}

void Evolve(Schema& schema, const alter::MergeColumns& change, FieldId& last_id) {
  MergeFields(schema.fields, change.fields, "", change.before, last_id);
}

bool CanHold(const Type& column, const Type& written) {
  return CanPromote(written, column) ||
         (written.id == TypeId::kInt && column.id == TypeId::kDouble) ||
         (written.id == TypeId::kString && column.id == TypeId::kBinary);
}

void Evolve(Schema& schema, const alter::SetIdentifiers& change) {
  schema.identifier_ids.clear();
  for (const FieldPath& path : change.columns) schema.identifier_ids.push_back(schema.Get(path).id);
}

void Validate(const Schema& schema) {
  ValidateStruct(schema.fields, "a table");
  ForEachField(schema.fields, [](const Field& field) {
    if (field.type.id == TypeId::kStruct) {
      ValidateStruct(field.type.fields, fmt::format("struct \"{}\"", field.name));
    }
  });
  for (const Field& reserved : hidden::WithLineage({{.name = "_file"}, {.name = "_pos"}})) {
    if (FindByName(schema.fields, reserved.name) != nullptr) {
      throw Invalid("\"{}\" is the name of a hidden column", reserved.name)
          .Hint("give the column another name");
    }
  }
  for (const FieldId id : schema.identifier_ids) {
    if (!schema.IsScalar(id) || schema.Find(id)->type.is_floating() ||
        !std::ranges::all_of(schema.Ancestry(id), &Field::required)) {
      throw Invalid("column \"{}\" cannot be an identifier field", Join(schema.PathOf(id), "."))
          .Hint(
              "an identifier field is NOT NULL, and of a primitive type other than float and "
              "double");
    }
  }
}

}  // namespace tarn
