#include "tarn/iceberg/metadata.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "tarn/base/error.h"

namespace tarn::iceberg {

const PartitionSpec& TableMetadata::Spec(int id) const {
  const auto found = specs.find(id);
  if (found == specs.end()) throw Corrupt("the table has no partition spec {}", id);
  return found->second;
}

const Snapshot* TableMetadata::FindSnapshot(std::optional<SnapshotId> id) const {
  for (const auto& snapshot : snapshots | std::views::reverse) {
    if (snapshot->id == id) return snapshot.get();
  }
  return nullptr;
}

std::optional<SnapshotId> TableMetadata::Head(std::string_view ref) const {
  const auto found = refs.find(ref);
  return found == refs.end() ? std::nullopt : std::optional(found->second.snapshot);
}

std::vector<const Snapshot*> TableMetadata::Ancestors(std::optional<SnapshotId> id) const {
  std::unordered_map<SnapshotId, const Snapshot*> unvisited;
  for (const auto& snapshot : snapshots) unvisited[snapshot->id] = snapshot.get();
  std::vector<const Snapshot*> ancestors;
  while (id && unvisited.contains(*id)) {
    ancestors.push_back(unvisited.extract(*id).mapped());
    id = ancestors.back()->parent;
  }
  return ancestors;
}

std::shared_ptr<const Schema> TableMetadata::SchemaWith(FieldId field) const {
  if (schemas.contains(current_schema_id) && schema().Find(field) != nullptr) {
    return schemas.at(current_schema_id);
  }
  for (const auto& [id, candidate] : schemas | std::views::reverse) {
    if (candidate->Find(field) != nullptr) return candidate;
  }
  return nullptr;
}

void TableMetadata::BindSpecs() {
  for (auto& [id, bound] : specs) {
    for (PartitionField& field : bound.fields) {
      if (const auto owner = SchemaWith(field.source))
        field.source_type = owner->Find(field.source)->type;
    }
  }
}

}  // namespace tarn::iceberg
