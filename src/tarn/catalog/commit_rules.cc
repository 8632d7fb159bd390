#include "tarn/catalog/commit_rules.h"

#include <algorithm>
#include <set>

#include "tarn/base/error.h"
#include "tarn/base/overloaded.h"
#include "tarn/base/problems.h"
#include "tarn/base/text.h"
#include "tarn/base/units.h"
#include "tarn/catalog/attachments.h"
#include "tarn/catalog/locations.h"
#include "tarn/catalog/upload_store.h"
#include "tarn/delta/settings.h"
#include "tarn/iceberg/snapshot_effect.h"
#include "tarn/storage/location.h"

namespace tarn {
namespace {

using iceberg::Snapshot;
using iceberg::SnapshotRef;
using iceberg::TableMetadata;
namespace update = iceberg::update;

Properties RetentionOf(Properties properties) {
  std::erase_if(properties, [](const auto& entry) {
    const std::string& key = entry.first;
    return !key.starts_with("history.expire.") && !key.starts_with("tarn.tiering") &&
           key != property::kGcEnabled && key != property::kPreviousVersions &&
           key != property::kDeleteAfterCommit && !key.ends_with("RetentionDuration") &&
           key != delta::setting::kLogCleanup && key != delta::setting::kAppendOnly;
  });
  return properties;
}

// Whether history could be lost: now, or by a later expiry.
bool EndangersHistory(const TableMetadata& before, const TableMetadata& after) {
  std::set<SnapshotId> kept;
  for (const auto& snapshot : after.snapshots) kept.insert(snapshot->id);
  if (!std::ranges::all_of(before.snapshots,
                           [&](const auto& snapshot) { return kept.contains(snapshot->id); }))
    return true;
  for (const auto& [name, old] : before.refs) {
    if (!after.refs.contains(name)) return true;
    SnapshotRef ref = after.refs.at(name);
    if (ref.is_branch && ref.snapshot != old.snapshot) {
      // It may move forward, or on to a wholly new history, as when an engine replaces the table.
      const auto line = after.Ancestors(ref.snapshot);
      if (std::ranges::contains(line, old.snapshot, &Snapshot::id) ||
          before.FindSnapshot(line.back()->id) == nullptr)
        ref.snapshot = old.snapshot;
    }
    if (ref != old) return true;
  }
  return ChangesRetention(before.properties, after.properties);
}

// Whether all that it does is put new snapshots, labelled as appends, on top of branches.
bool ClaimsToAppend(const iceberg::TableCommit& commit, const TableMetadata& before,
                    const TableMetadata& after) {
  std::set<SnapshotId> added;
  for (const iceberg::Update& each : commit.updates) {
    if (const auto* add = std::get_if<update::AddSnapshot>(&each);
        add != nullptr && add->snapshot->operation() == "append") {
      added.insert(add->snapshot->id);
    } else if (!std::holds_alternative<update::SetSnapshotRef>(each)) {
      return false;
    }
  }
  for (const auto& [name, ref] : after.refs) {
    if (!before.refs.contains(name) && (name != kMainBranch || ref != SnapshotRef{ref.snapshot}))
      return false;
    for (std::optional id = ref.snapshot; id != before.Head(name);
         id = after.FindSnapshot(id)->parent) {
      if (!id || added.erase(*id) == 0) return false;
    }
  }
  return added.empty();
}

// Requires every path to lie in the table's own folders. Returns whether rows were only added.
bool InspectFiles(const StorePtr& store, const iceberg::TableCommit& commit,
                  const TableMetadata& table) {
  const std::vector<std::string> folders = OwnFolders(table.location, table.properties);
  iceberg::ManifestReader reader(Confined(store, folders));
  bool only_adds_rows = true;
  for (const iceberg::Update& each : commit.updates) {
    if (const auto* listed = std::get_if<update::ChangeListed>(&each);
        listed != nullptr && listed->file)
      RequireWithin(*listed->file, folders);
    const auto* add = std::get_if<update::AddSnapshot>(&each);
    if (add == nullptr) continue;
    try {
      const iceberg::SnapshotEffect effect = EffectOf(*add->snapshot, table, reader);
      for (const std::string& file : effect.new_files) RequireWithin(file, folders);
      only_adds_rows &= effect.only_adds_rows;
    } catch (const Error& error) {
      if (!IsDamage(error)) throw;
      throw Invalid("snapshot {} cannot be read: {}", add->snapshot->id, error.what());
    }
  }
  return only_adds_rows;
}

}  // namespace

bool ChangesRetention(const Properties& before, const Properties& after) {
  return RetentionOf(before) != RetentionOf(after);
}

void Authorize(const Actor& actor, Author author, const iceberg::TableCommit& commit,
               const FoundTable* before, const TableMetadata& after) {
  const Caller& caller = actor.caller;
  const TableName& name = commit.name;
  if (before == nullptr) {
    caller.Require(Privilege::kModify, Securable::Namespace(name.space));
    // An attached catalog has chosen the location, and only Tarn's own commits create tables there.
    if (!Attachments(actor).Of(name.space))
      CheckNewLocation(actor, name, after.location,
                       {.with_dropped = author == Author::kEngine && caller.is_administrator()});
    CheckFolders(caller, after.location, {}, after.properties);
  } else {
    const TableMetadata& old = *before->stored.metadata;
    if (!caller.Has(Privilege::kManage, name)) {
      caller.Require(EndangersHistory(old, after)         ? Privilege::kManage
                     : ClaimsToAppend(commit, old, after) ? Privilege::kInsert
                                                          : Privilege::kModify,
                     name);
    }
    if (after.location != old.location) {
      caller.RequireAdministrator("move a table");
      RequireNoWaitingUploads(
          actor, iceberg::TableId(old, before->location(), before->pointer.registration));
      CheckNewLocation(actor, name, after.location,
                       {.with = before->pointer.name, .with_dropped = true});
    }
    CheckFolders(caller, old.location, old.properties, after.properties);
  }
  if (author == Author::kEngine && !caller.is_administrator() &&
      !InspectFiles(StoreWith(actor, before != nullptr ? before->s3 : nullptr), commit, after))
    caller.Require(Privilege::kModify, name);
}

void Afterwards(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception&) {
    return;
  }
}

std::string Describe(const iceberg::TableCommit& commit) {
  std::set<SnapshotId> added;
  const Overloaded describe{
      [&](const update::AddSnapshot& u) {
        added.insert(u.snapshot->id);
        return fmt::format("{} of snapshot {}", u.snapshot->operation(), u.snapshot->id);
      },
      [&](const update::SetSnapshotRef& u) {
        return u.name == kMainBranch && added.contains(u.ref.snapshot)
                   ? ""
                   : fmt::format("{} set to snapshot {}", u.name, u.ref.snapshot);
      },
      [](const update::RemoveSnapshotRef& u) { return u.name + " removed"; },
      [](const update::RemoveSnapshots& u) {
        return Counted(std::ssize(u.ids), "snapshot") + " expired";
      },
      [](const update::SetProperties& u) {
        std::vector<std::string> keys;
        for (const auto& [key, value] : u.updates) keys.push_back(key);
        return keys.empty() ? "" : "properties set: " + Join(keys, ", ");
      },
      [](const update::RemoveProperties& u) {
        return u.removals.empty() ? "" : "properties removed: " + Join(u.removals, ", ");
      },
      [](const update::SetCurrentSchema&) -> std::string { return "schema"; },
      [](const update::SetDefaultSpec&) -> std::string { return "partitioning"; },
      [](const update::SetDefaultSortOrder&) -> std::string { return "sort order"; },
      [](const update::UpgradeFormatVersion& u) {
        return fmt::format("format version {}", u.version);
      },
      [](const update::SetLocation& u) { return "location " + u.location; },
      [](const update::ChangeListed& u) { return u.key.list; },
      [](const auto&) { return std::string(); },
  };
  std::vector<std::string> parts;
  parts.reserve(commit.updates.size());
  for (const iceberg::Update& each : commit.updates) parts.push_back(std::visit(describe, each));
  std::erase(parts, "");
  return Join(parts, "; ");
}

}  // namespace tarn
