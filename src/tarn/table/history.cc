#include "tarn/table/history.h"

#include <algorithm>

namespace tarn {
namespace {

// Without a column mapping, Delta knows a field by its name alone.
const Field* Counterpart(std::span<const Field> fields, const Field& of) {
  const auto found = std::ranges::find_if(fields, [&](const Field& field) {
    return field.stored.has_id && of.stored.has_id ? field.id == of.id
                                                   : field.stored_name() == of.stored_name();
  });
  return found == fields.end() ? nullptr : &*found;
}

void DiffFields(std::span<const Field> from, std::span<const Field> to, const std::string& prefix,
                std::vector<ColumnChange>& changes) {
  for (const Field& old : from) {
    if (Counterpart(to, old) == nullptr)
      changes.push_back({"dropped", prefix + old.name, ToString(old.type), ""});
  }
  for (const Field& field : to) {
    const std::string name = prefix + field.name;
    const Field* old = Counterpart(from, field);
    if (old == nullptr) {
      changes.push_back({"added", name, "", ToString(field.type)});
      continue;
    }
    if (old->name != field.name) changes.push_back({"renamed", name, old->name, field.name});
    if (old->required != field.required)
      changes.push_back({field.required ? "required" : "optional", name});
    if (old->type.is_nested() && old->type.id == field.type.id)
      DiffFields(old->type.fields, field.type.fields, name + ".", changes);
    else if (old->type != field.type)
      changes.push_back({"retyped", name, ToString(old->type), ToString(field.type)});
  }
}

}  // namespace

std::vector<Version> MainVersions(const Table& table) {
  std::map<SnapshotId, Version> others;
  for (Version& version : table.versions()) others.emplace(version.id, std::move(version));
  std::vector<Version> line;
  for (auto id = table.Head().snapshot; id && others.contains(*id); id = line.back().parent)
    line.push_back(std::move(others.extract(*id).mapped()));
  std::ranges::reverse(line);
  return line;
}

std::vector<SchemaVersion> SchemaVersions(const Table& table) {
  std::vector<SchemaVersion> found;
  const auto is_new = [&](const Schema& schema) {
    return found.empty() || found.back().schema->fields != schema.fields;
  };
  const std::vector<Version> versions = MainVersions(table);
  const size_t stride = std::max<size_t>(versions.size() / 100, 1);
  for (size_t first = 0; first < versions.size(); first += stride) {
    const size_t last = std::min(first + stride, versions.size()) - 1;
    if (stride > 1 && !is_new(*table.Resolve(versions[last].id).schema)) continue;
    for (size_t i = first; i <= last; ++i) {
      auto schema = table.Resolve(versions[i].id).schema;
      if (is_new(*schema)) found.push_back({std::move(schema), versions[i]});
    }
  }
  if (is_new(table.schema())) found.push_back({table.Head().schema});
  return found;
}

std::vector<ColumnChange> Diff(const Schema& from, const Schema& to) {
  std::vector<ColumnChange> changes;
  DiffFields(from.fields, to.fields, "", changes);
  return changes;
}

}  // namespace tarn
