#include "tarn/uniform/iceberg_view.h"

#include <ranges>
#include <unordered_set>

#include "tarn/base/error.h"
#include "tarn/base/problems.h"
#include "tarn/base/text.h"
#include "tarn/iceberg/iceberg_table.h"
#include "tarn/iceberg/metadata_file.h"
#include "tarn/iceberg/schema_json.h"
#include "tarn/iceberg/snapshot_writer.h"
#include "tarn/storage/location.h"
#include "tarn/storage/pending_files.h"
#include "tarn/table/value_codec.h"

namespace tarn::uniform {
namespace {

using delta::DeltaTable;
namespace update = iceberg::update;

constexpr const char* kDeltaVersion = "delta-version";
// The first version that the snapshot before does not stand for. It is earlier than a snapshot's
// own if the view has missed some.
constexpr const char* kFirstChange = "delta-first-changed-version";
constexpr int64_t kMostSnapshots = 100;

std::string ViewFolder(const DeltaTable& table) { return table.location() + "/metadata"; }
std::string HintFile(const DeltaTable& table) { return ViewFolder(table) + "/version-hint.text"; }
std::string ViewFile(const DeltaTable& table, int64_t version) {
  return fmt::format("{}/v{}.metadata.json", ViewFolder(table), version);
}

// What is missing or damaged is written anew.
template <typename Read>
auto IfWhole(const Read& read) -> std::optional<decltype(read())> {
  try {
    return read();
  } catch (const Error& error) {
    if (!IsDamage(error)) throw;
    return std::nullopt;
  }
}

// Takes off what only Delta has, and returns the names by which files without ids have the fields.
NameMapping Translate(std::vector<Field>& fields) {
  NameMapping mapping;
  for (Field& field : fields) {
    mapping.push_back({field.id, {field.stored_name()}, Translate(field.type.fields)});
    field.stored = {};
    if (field.type.id == TypeId::kInt) field.type.width = 0;
  }
  return mapping;
}

bool SamePartitioning(const PartitionSpec& a, const PartitionSpec& b) {
  return std::ranges::equal(a.fields, b.fields,
                            [](const PartitionField& x, const PartitionField& y) {
                              return x.source == y.source && x.name == y.name;
                            });
}

class ViewWriter {
 public:
  // `old` is null for a view that starts afresh.
  ViewWriter(const DeltaTable& table, const iceberg::TableMetadata* old)
      : table_(table),
        draft_(old),
        now_ms_(table.home()->clock->NowMs()),
        manifests_(table.store()),
        files_(table.store()) {
    if (old == nullptr) {
      const std::string& id = table.definition().metadata.id;
      Apply(update::AssignUuid{FromText({TypeId::kUuid}, id) ? id : NewUuid()});
      Apply(update::SetLocation{table.location()});
    }
    auto schema = std::make_shared<Schema>(Schema{-1, table.schema().fields});
    const NameMapping mapping = Translate(schema->fields);
    Apply(update::AddSchema{schema});
    Apply(update::SetCurrentSchema{iceberg::kLastAdded});
    if (old == nullptr) {
      Apply(update::AddSpec{PartitionSpec{-1, table.spec().fields}});
      Apply(update::SetDefaultSpec{iceberg::kLastAdded});
      Apply(update::AddSortOrder{});
      Apply(update::SetDefaultSortOrder{iceberg::kLastAdded});
    }
    // An engine that took the view for its own table must not delete Delta's files.
    Apply(update::SetProperties{
        {{kDeltaVersion, std::to_string(table.state().version)},
         {std::string(property::kNameMapping), iceberg::ToJson(mapping).dump()},
         {std::string(property::kGcEnabled), "false"}}});
  }

  void AddSnapshot(const delta::Snapshot& before, bool changes_rows, int64_t first_change) {
    const auto only_in = [](const delta::Snapshot& one, const delta::Snapshot& other) {
      const auto paths = other.files | std::views::transform(&delta::FileAction::Key) |
                         std::ranges::to<std::unordered_set>();
      return one.files |
             std::views::filter([&](const auto& file) { return !paths.contains(file->Key()); }) |
             std::ranges::to<std::vector>();
    };
    Change change;
    for (const auto& gone : only_in(before, table_.state()))
      change.removed.push_back(std::make_shared<DataFile>(
          DataFile{.path = delta::LocationOf(gone->path, table_.location())}));
    const delta::FileDecoder decoder =
        table_.DecoderFor(table_.state().definition, table_.definition().schema);
    for (const FileTask& task :
         decoder.Plan(only_in(table_.state(), before), {}, *table_.store())) {
      auto file = std::make_shared<DataFile>(*task.file);
      file->spec_id = metadata().default_spec_id;
      change.added.push_back(std::move(file));
    }
    if (change.empty()) return;
    if (!change.removed.empty()) change.kind = changes_rows ? Change::kModify : Change::kRewrite;
    iceberg::Snapshot snapshot = iceberg::WriteSnapshot(
        {change, RandomPositive(), metadata().last_sequence, now_ms_, ViewFolder(table_)},
        metadata(), manifests_, files_);
    snapshot.summary[kDeltaVersion] = std::to_string(table_.state().version);
    snapshot.summary[kFirstChange] = std::to_string(first_change);
    const SnapshotId id = snapshot.id;
    Apply(update::AddSnapshot{std::make_shared<iceberg::Snapshot>(std::move(snapshot))});
    Apply(update::SetSnapshotRef{std::string(kMainBranch), {id}});
  }

  void Expire(int64_t first_retained) {
    const auto& snapshots = metadata().snapshots;
    std::vector<SnapshotId> expired;
    for (int64_t i = 0; i + 1 < std::ssize(snapshots); ++i) {
      const Properties& next = snapshots[i + 1]->summary;
      if (std::ssize(snapshots) - i > kMostSnapshots ||
          GetNumber(next, kFirstChange, GetNumber(next, kDeltaVersion, 0)) <= first_retained)
        expired.push_back(snapshots[i]->id);
    }
    if (!expired.empty()) Apply(update::RemoveSnapshots{expired});
  }

  iceberg::StoredMetadata Publish() {
    auto view = std::make_shared<iceberg::TableMetadata>(metadata());
    view->last_updated_ms = std::max(view->last_updated_ms, now_ms_);
    const int64_t version = table_.state().version;
    iceberg::StoredMetadata stored{view, ViewFile(table_, version),
                                   std::make_shared<std::string>(iceberg::ToJsonText(*view))};
    files_.Settle();
    files_.Keep();
    // Writers that race for a version write equivalent views, so any may stand.
    table_.store()->Overwrite(stored.file, *stored.json);
    if (IcebergViewVersion(table_) < version || !FindIcebergView(table_))
      table_.store()->Overwrite(HintFile(table_), std::to_string(version));
    return stored;
  }

 private:
  const iceberg::TableMetadata& metadata() const { return draft_.metadata(); }
  void Apply(iceberg::Update change) { draft_.Apply(std::move(change), now_ms_); }

  const DeltaTable& table_;
  iceberg::Draft draft_;
  int64_t now_ms_;
  iceberg::ManifestReader manifests_;
  PendingFiles files_;
};

// Nothing if the view has to start afresh.
std::optional<iceberg::StoredMetadata> Continue(const DeltaTable& table,
                                                const iceberg::TableMetadata& old,
                                                int64_t version) {
  bool changes_rows = false;
  int64_t first_retained = 0;
  int64_t first_change = table.state().version;
  const auto commits = table.log().Read(version + 1, table.state().version);
  for (int64_t at = version; const delta::Actions& commit : commits) {
    if (commit.erases()) return std::nullopt;
    ++at;
    if (!commit.adds.empty() || !commit.removes.empty()) first_change = std::min(first_change, at);
    changes_rows |= commit.changes_data();
    if (commit.info)
      first_retained = std::max(
          first_retained, GetNumber(commit.info->parameters, delta::parameter::kRetainedFrom, 0));
  }
  const delta::SnapshotPtr before = table.At(version);
  if (!SamePartitioning(old.spec(), table.spec()) ||
      before->definition->metadata.id != table.definition().metadata.id)
    return std::nullopt;
  ViewWriter writer(table, &old);
  writer.AddSnapshot(*before, changes_rows, first_change);
  writer.Expire(first_retained);
  return writer.Publish();
}

}  // namespace

std::string IcebergObstacle(const DeltaTable& table, const DeltaTable* before) {
  const delta::Definition& definition = table.definition();
  if (definition.IsActive(delta::setting::kDeletionVectors))
    return "it has deletion vectors turned on";
  if (std::ranges::any_of(table.state().files,
                          [](const auto& file) { return file->vector.has_value(); }))
    return "some of its files have deletion vectors, until OPTIMIZE rewrites them";
  if (!definition.IsActive(delta::setting::kIcebergCompat) ||
      definition.mapping == delta::Mapping::kNone)
    return "it lacks icebergCompatV2 or column mapping";
  std::string obstacle;
  ForEachField(table.schema().fields, [&](const Field& field) {
    const auto column = [&] { return Join(table.schema().PathOf(field.id), "."); };
    if (field.id >= delta::kFirstMadeUpId)
      obstacle = fmt::format("its files have no field id for \"{}\"", column());
    if (field.type.id == TypeId::kUnknown || field.type.id == TypeId::kForeign)
      obstacle = fmt::format("\"{}\" has the type {}", column(), ToString(field.type));
  });
  if (before != nullptr && !before->is_blank() && before->spec().is_partitioned() &&
      before->spec().id != table.spec().id &&
      before->definition().mapping != delta::Mapping::kNone &&
      before->definition().metadata.partition_columns != definition.metadata.partition_columns)
    return "its partition columns would be replaced by others";
  return obstacle;
}

std::optional<int64_t> IcebergViewVersion(const DeltaTable& table) {
  const auto hint = IfWhole([&] { return table.store()->Get(HintFile(table)); });
  return hint ? ParseNumber<int64_t>(Trim(*hint)) : std::nullopt;
}

std::optional<iceberg::StoredMetadata> FindIcebergView(const DeltaTable& table) {
  const auto version = IcebergViewVersion(table);
  if (!version) return std::nullopt;
  auto view =
      IfWhole([&] { return iceberg::ReadMetadata(*table.store(), ViewFile(table, *version)); });
  // That of a copied folder leads to the original's files.
  return view && Canonical(view->metadata->location) == Canonical(table.location()) ? view
                                                                                    : std::nullopt;
}

iceberg::StoredMetadata UpdateIcebergView(const DeltaTable& table) {
  if (const auto old = FindIcebergView(table)) {
    const int64_t version = GetNumber(old->metadata->properties, kDeltaVersion, 0);
    if (version >= table.state().version) return *old;
    if (auto next = IfWhole([&] { return Continue(table, *old->metadata, version); });
        next && *next)
      return **std::move(next);
  }
  ViewWriter writer(table, nullptr);
  writer.AddSnapshot({}, /*changes_rows=*/true, table.state().version);
  return writer.Publish();
}

std::vector<std::string> IcebergViewFiles(const DeltaTable& table) {
  const auto stored = FindIcebergView(table);
  if (!stored) return {};
  const iceberg::IcebergTable view(
      std::make_shared<iceberg::Home>(table.name(), table.location(), table.store(),
                                      table.home()->clock),
      *stored);
  const auto graph = view.files();
  std::vector<std::string> files = graph->Roots();
  const auto add = [&](const std::string& path) { files.push_back(path); };
  graph->Visit(IdsOf(view.versions()), {add, [](const FilePtr&, bool) {}}, /*may_be_missing=*/true);
  if (const auto head = view.Head().snapshot) {
    graph->Visit({&*head, 1},
                 {add,
                  [&](const FilePtr& file, bool is_live) {
                    if (is_live) add(file->path);
                  }},
                 /*may_be_missing=*/true);
  }
  return files;
}

void SweepIcebergView(const DeltaTable& table) {
  std::unordered_set<std::string> kept;
  if (IcebergViewVersion(table) >= table.state().version) {
    for (const std::string& file : IcebergViewFiles(table)) kept.insert(Canonical(file));
  }
  for (const ObjectInfo& file : table.store()->List(ViewFolder(table))) {
    const bool is_metadata =
        file.location.ends_with(".avro") || file.location.ends_with(".metadata.json");
    if (is_metadata && !kept.contains(file.location)) table.store()->Delete(file.location);
  }
}

}  // namespace tarn::uniform
