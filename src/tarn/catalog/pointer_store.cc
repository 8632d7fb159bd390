#include "tarn/catalog/pointer_store.h"

#include <algorithm>
#include <set>

#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/catalog/migrations.h"
#include "tarn/delta/log_files.h"
#include "tarn/storage/location.h"
#include "tarn/table/commit_errors.h"

namespace tarn {
namespace {

// A namespace is its properties, so each has this one.
constexpr const char* kExists = "exists";

constexpr std::string_view kIsPointer =
    "catalog_name = 'tarn' AND table_namespace = ?1 AND table_name = ?2 AND metadata_location = ?3";

constexpr std::string_view kPointers =
    "(SELECT table_namespace, table_name, metadata_location, iceberg_type, 0 AS revision "
    "FROM iceberg_tables WHERE catalog_name = 'tarn' AND metadata_location IS NOT NULL UNION ALL "
    "SELECT table_namespace, table_name, metadata_location, 'TABLE', revision FROM "
    "tarn_delta_tables) AS pointers";

const char* TableFor(const Pointer& pointer) {
  return pointer.is_delta() ? "tarn_delta_tables" : "iceberg_tables";
}

const std::string& Text(const Value& value) { return value.as<std::string>(); }

}  // namespace

bool IsDeltaLog(std::string_view metadata_file) {
  return metadata_file.ends_with(delta::kLogFolder);
}

std::string FolderOf(const std::string& metadata_file) {
  const std::string parent = ParentOf(Canonical(metadata_file));
  return BaseName(parent) == "metadata" && !IsDeltaLog(metadata_file) ? ParentOf(parent) : parent;
}

PointerStore::PointerStore(std::unique_ptr<Database> database) : database_(std::move(database)) {
  Migrate(*database_);
}

std::vector<std::string> PointerStore::Namespaces() {
  std::set<std::string> spaces;
  for (const Values& row : database_->Run(
           "SELECT namespace FROM iceberg_namespace_properties WHERE catalog_name = 'tarn' "
           "UNION SELECT table_namespace FROM iceberg_tables WHERE catalog_name = 'tarn' "
           "UNION SELECT table_namespace FROM tarn_delta_tables")) {
    // A namespace implies those above it.
    const std::string& space = Text(row[0]);
    for (size_t end = 0; end != std::string::npos;)
      spaces.insert(space.substr(0, end = space.find('.', end + 1)));
  }
  return {spaces.begin(), spaces.end()};
}

std::optional<std::string> PointerStore::FindNamespace(const std::string& space) {
  std::optional<std::string> found;
  for (const std::string& candidate : Namespaces()) {
    if (candidate == space) return candidate;
    if (EqualsIgnoreCase(candidate, space)) found = candidate;
  }
  return found;
}

std::string PointerStore::RequireNamespace(const std::string& space) {
  if (auto found = FindNamespace(space)) return *std::move(found);
  throw NotFound("namespace {} does not exist", space)
      .Hint("create it with CREATE DATABASE {}", space);
}

Properties PointerStore::PropertiesOf(const std::string& space) {
  Properties properties;
  for (const Values& row :
       database_->Run("SELECT property_key, coalesce(property_value, '') FROM "
                      "iceberg_namespace_properties WHERE catalog_name = 'tarn' AND namespace = ?",
                      {space}))
    properties[Text(row[0])] = Text(row[1]);
  properties.erase(kExists);
  return properties;
}

std::string PointerStore::CreateNamespace(const std::string& space, const Properties& properties) {
  std::string stored;
  database_->Transact([&] {
    if (const std::string root = Split(space, '.')[0];
        !database_
             ->Run(
                 fmt::format("SELECT 1 FROM tarn_catalogs WHERE {} = ?", database_->Folded("name")),
                 {Lower(root)})
             .empty())
      throw Error(ErrorKind::kAlreadyExists, "an attached catalog has the name {}", root);
    for (const std::string& level : Split(space, '.')) {
      stored += (stored.empty() ? "" : ".") + level;
      stored = FindNamespace(stored).value_or(stored);
      AlterNamespace(stored, {stored.size() == space.size() ? properties : Properties()});
    }
  });
  return stored;
}

void PointerStore::AlterNamespace(const std::string& space, const alter::SetProperties& change) {
  Properties set = change.set;
  set[kExists] = "true";
  database_->Transact([&] {
    for (const std::string& key : change.unset) {
      database_->Run(
          "DELETE FROM iceberg_namespace_properties WHERE catalog_name = 'tarn' AND namespace = ? "
          "AND property_key = ?",
          {space, key});
    }
    for (const auto& [key, value] : set)
      database_->Run(
          "INSERT INTO iceberg_namespace_properties VALUES ('tarn', ?1, ?2, ?3) ON CONFLICT "
          "(catalog_name, namespace, property_key) DO UPDATE SET property_value = ?3",
          {space, key, value});
  });
}

void PointerStore::DropNamespace(const std::string& space) {
  database_->Transact([&] {
    const auto is_child = [&](const std::string& other) { return other.starts_with(space + "."); };
    if (!List(space).empty() || std::ranges::any_of(Namespaces(), is_child)) {
      throw Invalid("cannot drop namespace {}: it is not empty", space)
          .Hint("drop what it holds first, or add CASCADE");
    }
    database_->Run(
        "DELETE FROM iceberg_namespace_properties WHERE catalog_name = 'tarn' AND namespace = ?",
        {space});
  });
}

std::vector<Pointer> PointerStore::Select(std::string_view condition, const Values& parameters) {
  std::vector<Pointer> pointers;
  for (const Values& row :
       database_->Run(fmt::format("SELECT * FROM {} WHERE {}", kPointers, condition), parameters)) {
    pointers.push_back({TableName{Text(row[0]), Text(row[1])},
                        Text(row[2]),
                        row[3] == "VIEW",
                        {},
                        row[4].as<int64_t>()});
  }
  return pointers;
}

std::vector<Pointer> PointerStore::List(const std::string& space) {
  return Select("table_namespace = ? ORDER BY table_name", {space});
}

std::vector<Pointer> PointerStore::Tables() {
  return Select("coalesce(iceberg_type, '') <> 'VIEW'", {});
}

std::optional<Pointer> PointerStore::Find(const TableName& name) {
  auto pointers = Select(database_->IsNamed("table_namespace", "table_name") +
                             " ORDER BY table_namespace = ?1 DESC, table_name = ?2 DESC LIMIT 1",
                         {name.space, name.name});
  if (pointers.empty()) return std::nullopt;
  for (const Values& row : database_->Run(
           "SELECT read_only, recorded_location FROM tarn_registrations WHERE folder = ?",
           {FolderOf(pointers[0].metadata_file)})) {
    pointers[0].registration = {row[0] != 0, Text(row[1]), true};
  }
  return std::move(pointers[0]);
}

void PointerStore::RequireFreeLocation(const std::string& location, const Overlap& overlap) {
  for (const Values& row : database_->Run("SELECT folder FROM tarn_tier_folders")) {
    if (IsWithin(location, Text(row[0])) || IsWithin(Text(row[0]), location))
      throw Invalid("the location {} overlaps the tier folder {}", location, Text(row[0]));
  }
  for (const Values& row :
       database_->Run("SELECT table_namespace, table_name, metadata_location, 0 "
                      "FROM iceberg_tables WHERE metadata_location IS NOT NULL "
                      "UNION ALL SELECT table_namespace, table_name, "
                      "metadata_location, 0 FROM tarn_delta_tables "
                      "UNION ALL SELECT table_namespace, table_name, "
                      "metadata_location, 1 FROM tarn_dropped")) {
    const std::string other = FolderOf(Text(row[2]));
    if (!IsWithin(location, other) && !IsWithin(other, location)) continue;
    const TableName name{Text(row[0]), Text(row[1])};
    const bool is_dropped = row[3] != 0;
    if (is_dropped ? overlap.with_dropped : name == overlap.with) continue;
    const Error taken = Invalid("the location {} overlaps that of {}", location, name.ToString());
    if (!is_dropped) throw taken.Hint("each table needs a folder of its own");
    throw taken.Hint("that table is dropped, but its files remain; `tarn undrop {}` brings it back",
                     name.ToString());
  }
}

void PointerStore::RequireFreeName(const TableName& name) {
  RequireNamespace(name.space);
  if (const auto other = Find(name)) {
    throw Error(ErrorKind::kAlreadyExists, "{} {} already exists",
                other->is_view ? "view" : "table", other->name.ToString());
  }
}

void PointerStore::Insert(const TableName& name, const std::string& metadata_file, bool is_view) {
  if (IsDeltaLog(metadata_file)) {
    database_->Run("INSERT INTO tarn_delta_tables VALUES ('tarn', ?, ?, ?, 0)",
                   {name.space, name.name, metadata_file});
    return;
  }
  database_->Run("INSERT INTO iceberg_tables VALUES ('tarn', ?, ?, ?, NULL, ?)",
                 {name.space, name.name, metadata_file, is_view ? "VIEW" : "TABLE"});
}

void PointerStore::Swap(std::span<const PointerSwap> swaps) {
  database_->Transact([&] {
    for (const PointerSwap& swap : swaps) {
      if (swap.from.empty()) RequireFreeName(swap.name);
      if (!swap.location.empty())
        RequireFreeLocation(swap.location, {swap.name, swap.may_overlap_dropped});
      Audit(*database_, swap.audit);
      if (swap.from.empty()) {
        Insert(swap.name, swap.to, swap.is_view);
        database_->Run("DELETE FROM tarn_registrations WHERE folder = ?", {FolderOf(swap.to)});
      } else if (IsDeltaLog(swap.from)) {
        RaiseRevision(swap.name);
      } else if (database_
                     ->Run(fmt::format("UPDATE iceberg_tables SET metadata_location = ?4, "
                                       "previous_metadata_location = ?3 WHERE {} RETURNING 1",
                                       kIsPointer),
                           {swap.name.space, swap.name.name, swap.from, swap.to})
                     .empty()) {
        throw ChangedSinceRead(swap.name);
      }
      if (!swap.from.empty() && !swap.registration && FolderOf(swap.from) != FolderOf(swap.to)) {
        database_->Run("DELETE FROM tarn_registrations WHERE folder = ?", {FolderOf(swap.to)});
        database_->Run("UPDATE tarn_registrations SET folder = ? WHERE folder = ?",
                       {FolderOf(swap.to), FolderOf(swap.from)});
      }
      if (const auto& registration = swap.registration) {
        database_->Run("DELETE FROM tarn_dropped WHERE metadata_location = ?", {swap.to});
        database_->Run(
            "INSERT INTO tarn_registrations VALUES (?1, ?2, ?3) ON CONFLICT (folder) DO UPDATE SET "
            "read_only = ?2, recorded_location = ?3",
            {FolderOf(swap.to), int{registration->read_only}, registration->recorded_location});
      }
    }
  });
}

void PointerStore::RaiseRevision(const TableName& name) {
  database_->Run(
      "UPDATE tarn_delta_tables SET revision = revision + 1 WHERE table_namespace = ? AND "
      "table_name = ?",
      {name.space, name.name});
}

void PointerStore::Rename(const Pointer& pointer, const TableName& to) {
  database_->Transact([&] {
    RequireFreeName(to);
    if (database_
            ->Run(fmt::format(
                      "UPDATE {} SET table_namespace = ?4, table_name = ?5 WHERE {} RETURNING 1",
                      TableFor(pointer), kIsPointer),
                  {pointer.name.space, pointer.name.name, pointer.metadata_file,
                   RequireNamespace(to.space), to.name})
            .empty()) {
      throw ChangedSinceRead(pointer.name);
    }
  });
}

void PointerStore::Drop(const Pointer& pointer, bool remember) {
  const Values key = {pointer.name.space, pointer.name.name, pointer.metadata_file};
  database_->Transact([&] {
    if (database_
            ->Run(fmt::format("DELETE FROM {} WHERE {} RETURNING 1", TableFor(pointer), kIsPointer),
                  key)
            .empty())
      throw ChangedSinceRead(pointer.name);
    if (remember)
      database_->Run(
          "INSERT INTO tarn_dropped (table_namespace, table_name, metadata_location) VALUES (?, ?, "
          "?)",
          key);
  });
}

void PointerStore::Undrop(const TableName& name) {
  database_->Transact([&] {
    const auto rows = database_->Run(
        "SELECT id, table_namespace, table_name, metadata_location FROM tarn_dropped WHERE " +
            database_->IsNamed("table_namespace", "table_name") + " ORDER BY id DESC LIMIT 1",
        {name.space, name.name});
    if (rows.empty()) {
      throw NotFound("there is no dropped table {}", name.ToString())
          .Hint("only a table that was dropped without PURGE can be brought back");
    }
    if (Find(name)) {
      throw Error(ErrorKind::kAlreadyExists, "{} already exists", name.ToString())
          .Hint("rename it first, with ALTER TABLE ... RENAME TO");
    }
    RequireFreeLocation(FolderOf(Text(rows[0][3])), {.with_dropped = true});
    Insert({CreateNamespace(Text(rows[0][1]), {}), Text(rows[0][2])}, Text(rows[0][3]), false);
    database_->Run("DELETE FROM tarn_dropped WHERE id = ?", {rows[0][0]});
  });
}

}  // namespace tarn
