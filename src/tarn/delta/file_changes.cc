#include "tarn/delta/file_changes.h"

#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/delta/deletion_vectors.h"
#include "tarn/delta/files.h"

namespace tarn::delta {
namespace {

CommitInfo InfoOf(const Change& change) {
  if (change.kind == Change::kRewrite) return {"OPTIMIZE"};
  if (change.kind == Change::kAppend) return {"WRITE", {{"mode", "Append"}}};
  return change.verb.empty() ? CommitInfo{"WRITE", {{"mode", "Overwrite"}}}
                             : CommitInfo{Upper(change.verb)};
}

// Whether the files of `old` mean the same under `now`, and keep its rules.
bool Fits(const Definition& old, const Definition& now) {
  const auto physical = [](const Definition& of) {
    return of.spec.fields | std::views::transform([&](const PartitionField& field) {
             return PhysicalPath(*of.schema, field.source);
           }) |
           std::ranges::to<std::vector>();
  };
  bool fits =
      physical(old) == physical(now) && std::ranges::includes(old.Constraints(), now.Constraints());
  bool shares = false;
  ForEachField(now.schema->fields, [&](const Field& field) {
    const Field* was = FindPhysical(*old.schema, PhysicalPath(*now.schema, field.id));
    shares |= was != nullptr;
    if (was == nullptr) {
      fits &= !field.required || now.schema->Ancestry(field.id).size() > 1;
    } else {
      fits &= (was->required || !field.required) &&
              (field.type.is_nested() ? was->type.id == field.type.id
                                      : was->type == field.type ||
                                            (CanPromote(was->type, field.type) &&
                                             IsOn(now.configuration(), setting::kTypeWidening)));
    }
  });
  return fits && shares;
}

// The earlier columns, partitioning and constraints, with the other settings as they are now.
Metadata Reverted(const Definition& now, const Definition& old) {
  if (old.mapping != now.mapping)
    throw Unsupported(
        "cannot restore that version: its rows do not fit the columns, and it had another column "
        "mapping")
        .Hint("use CREATE OR REPLACE TABLE ... AS SELECT with VERSION AS OF");
  Metadata metadata = now.metadata;
  metadata.schema = old.metadata.schema;
  metadata.partition_columns = old.metadata.partition_columns;
  const auto is_constraint = [](const auto& entry) {
    return entry.first.starts_with(setting::kConstraintPrefix);
  };
  std::erase_if(metadata.configuration, is_constraint);
  for (const auto& entry : old.configuration() | std::views::filter(is_constraint))
    metadata.configuration.insert(entry);
  return metadata;
}

}  // namespace

Actions ActionsOf(const Change& change, const Snapshot& snapshot, const std::string& location,
                  int64_t now_ms) {
  const Definition& definition = *snapshot.definition;
  const bool changes_data = change.kind != Change::kRewrite;
  const std::vector<FieldId> clustering = snapshot.clustering();
  // The files that go, with the vectors that they come back with, if they do.
  std::unordered_map<std::string, const DataFile*> touched;
  for (const FilePtr& file : change.removed) {
    if (file->content == Content::kData) touched[file->path] = nullptr;
  }
  for (const FilePtr& file : change.added) {
    if (file->content == Content::kPositionDeletes)
      touched[file->referenced_file.value()] = file.get();
  }

  Actions actions{InfoOf(change)};
  int64_t rows = 0;
  for (const FilePtr& file : change.added) {
    if (file->content != Content::kData && file->content != Content::kChanges) continue;
    FileAction action = NewFileAction(*file, definition, location, now_ms);
    action.changes_data = changes_data && file->content == Content::kData;
    if (file->content == Content::kChanges) {
      actions.changes.push_back(std::make_shared<const FileAction>(std::move(action)));
      continue;
    }
    rows += file->rows;
    action.stats = StatisticsJson(*file, definition, clustering);
    if (file->is_clustered) action.clustering_provider = kClusteringProvider;
    if (!changes_data) action.tags = {{kRewrittenTag, std::to_string(snapshot.version + 1)}};
    if (const auto late = touched.extract(file->path)) {
      action.stats = WithWideBounds(std::move(action.stats), file->rows);
      action.vector = AsDescriptor(*late.mapped());
    }
    actions.adds.push_back(std::make_shared<const FileAction>(std::move(action)));
  }
  for (auto live = snapshot.files.begin(); !touched.empty() && live != snapshot.files.end();
       ++live) {
    const auto entry = touched.extract(LocationOf((*live)->path, location));
    if (!entry) continue;
    actions.removes.push_back(RemovalOf(**live, changes_data, now_ms));
    if (entry.mapped() == nullptr) continue;
    FileAction add = **live;
    add.changes_data = changes_data;
    add.stats = WithWideBounds(std::move(add.stats), entry.mapped()->target_rows);
    add.vector = AsDescriptor(*entry.mapped());
    actions.adds.push_back(std::make_shared<const FileAction>(std::move(add)));
  }
  if (!touched.empty()) throw Conflict("{} is no longer part of the table", touched.begin()->first);
  actions.info->metrics["numOutputRows"] = std::to_string(rows);
  return actions;
}

Actions Restoring(const Snapshot& snapshot, const Snapshot& earlier, int64_t now_ms) {
  const auto keys = [](const Snapshot& of) {
    return of.files | std::views::transform(&FileAction::Key) |
           std::ranges::to<std::unordered_set>();
  };
  Actions actions{CommitInfo{"RESTORE", {{"version", std::to_string(earlier.version)}}}};
  if (!earlier.files.empty() && !Fits(*earlier.definition, *snapshot.definition)) {
    actions.metadata = Reverted(*snapshot.definition, *earlier.definition);
    if (snapshot.domains.contains(kClusteringDomain))
      actions.domains[kClusteringDomain] = earlier.domains.contains(kClusteringDomain)
                                               ? earlier.domains.at(kClusteringDomain)
                                               : Domain{R"({"clusteringColumns":[]})"};
  }
  for (const auto wanted = keys(earlier); const FileActionPtr& file : snapshot.files) {
    if (!wanted.contains(file->Key())) actions.removes.push_back(RemovalOf(*file, true, now_ms));
  }
  for (const auto present = keys(snapshot); const FileActionPtr& file : earlier.files) {
    if (present.contains(file->Key())) continue;
    auto add = std::make_shared<FileAction>(*file);
    add->changes_data = true;
    actions.adds.push_back(std::move(add));
  }
  return actions;
}

}  // namespace tarn::delta
