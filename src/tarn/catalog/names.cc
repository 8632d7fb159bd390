#include "tarn/catalog/names.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/catalog/attachments.h"
#include "tarn/catalog/optimizer_store.h"

namespace tarn {
namespace {

bool HasControlCharacter(std::string_view name) {
  return std::ranges::any_of(name, [](char c) { return static_cast<uint8_t>(c) < 0x20; });
}

}  // namespace

bool IsReservedNamespace(std::string_view level) {
  constexpr std::string_view kReserved[] = {
      "tarn", "temp", "system", "memory", "information_schema", "pg_catalog"};
  return std::ranges::contains(kReserved, Lower(level));
}

void CheckNewNamespace(const std::string& space) {
  const auto levels = Split(space, '.');
  if (std::ranges::contains(levels, "") || HasControlCharacter(space))
    throw Invalid("\"{}\" is not a namespace name", space);
  if (IsReservedNamespace(levels[0]))
    throw Invalid("the name \"{}\" is reserved", Lower(levels[0])).Hint("choose another namespace");
}

void CheckNewName(const TableName& name) {
  if (name.name.empty() || name.name.find_first_of("$@.") != std::string::npos ||
      HasControlCharacter(name.name)) {
    throw Invalid("\"{}\" cannot name a table or view", name.name)
        .Hint("$ marks metadata tables, @ marks branches, and a dot separates namespaces");
  }
}

std::vector<std::string> Names::Namespaces() const {
  std::vector<std::string> spaces = actor_.pointers().Namespaces();
  for (const auto& [name, spec] : Attachments(actor_).Specs())
    spaces.insert(std::ranges::upper_bound(spaces, name), name);
  std::erase_if(spaces, [&](const std::string& space) {
    return !actor_.caller.Sees(Securable::Namespace(space));
  });
  return spaces;
}

std::vector<std::string> Names::NamespacesBelow(const std::string& parent,
                                                bool at_any_depth) const {
  const AttachedPtr attached = Attachments(actor_).Of(parent);
  std::vector<std::string> spaces =
      attached ? attached->NamespacesBelow(parent, at_any_depth) : Namespaces();
  const std::string prefix = parent.empty() ? "" : parent + ".";
  std::erase_if(spaces, [&](const std::string& space) {
    return !space.starts_with(prefix) || !actor_.caller.Sees(Securable::Namespace(space)) ||
           (!at_any_depth && space.find('.', prefix.size()) != std::string::npos);
  });
  return spaces;
}

std::optional<std::string> Names::FindNamespace(const std::string& space) const {
  if (!actor_.caller.Sees(Securable::Namespace(space))) return std::nullopt;
  if (auto own = actor_.pointers().FindNamespace(space)) return own;
  const AttachedPtr attached = Attachments(actor_).Of(space);
  const auto found = attached ? attached->FindNamespace(space) : std::nullopt;
  return found ? std::optional(found->first) : std::nullopt;
}

std::string Names::RequireNamespace(const std::string& space) const {
  actor_.caller.RequireSight(Securable::Namespace(space));
  if (auto found = FindNamespace(space)) return *std::move(found);
  return actor_.pointers().RequireNamespace(space);
}

Properties Names::PropertiesOf(const std::string& space) const {
  const std::string stored = RequireNamespace(space);
  const AttachedPtr attached = Attachments(actor_).Of(stored);
  if (!attached) return actor_.pointers().PropertiesOf(stored);
  const auto found = attached->FindNamespace(stored);
  return found ? found->second : Properties();
}

bool Names::CreateNamespace(const std::string& space, const Properties& properties) const {
  CheckNewNamespace(space);
  if (const AttachedPtr attached = Attachments(actor_).Of(space)) {
    if (FindNamespace(space)) return false;
    actor_.caller.Require(Privilege::kManage, Securable::Namespace(space));
    attached->CreateNamespace(space, properties);
    actor_.Do(actor_.Entry("create-namespace", Securable::Namespace(space)), [] {});
    return true;
  }
  bool created = false;
  actor_.database().Transact([&] {
    if (FindNamespace(space)) return;
    actor_.caller.Require(Privilege::kManage, Securable::Namespace(space));
    const std::string stored = actor_.pointers().CreateNamespace(space, properties);
    Audit(actor_.database(), actor_.Entry("create-namespace", Securable::Namespace(stored)));
    created = true;
  });
  return created;
}

void Names::AlterNamespace(const std::string& space, const alter::SetProperties& change) const {
  actor_.caller.Require(Privilege::kManage, Securable::Namespace(space));
  Attachments(actor_).RequireOwn(space, "change a namespace");
  std::vector<std::string> keys = change.unset;
  for (const auto& [key, value] : change.set) keys.push_back(key);
  actor_.Do(actor_.Entry("alter-namespace", Securable::Namespace(space),
                         "properties " + Join(keys, ", ")),
            [&] { actor_.pointers().AlterNamespace(RequireNamespace(space), change); });
}

void Names::DropNamespace(const std::string& space) const {
  const Securable on = Securable::Namespace(space);
  actor_.caller.Require(Privilege::kManage, on);
  Attachments(actor_).RequireOwn(space, "drop a namespace");
  actor_.Do(actor_.Entry("drop-namespace", on), [&] {
    actor_.pointers().DropNamespace(space);
    actor_.database().Run("DELETE FROM tarn_optimizers WHERE scope = ?",
                          {Scope::OfNamespace(space).key});
    EndGrants(on);
  });
}

std::vector<Pointer> Names::Visible(std::vector<Pointer> pointers) const {
  std::erase_if(pointers,
                [&](const Pointer& pointer) { return !actor_.caller.HasAny(pointer.name); });
  return pointers;
}

std::vector<Pointer> Names::List(const std::string& space) const {
  const AttachedPtr attached = Attachments(actor_).Of(space);
  return Visible(attached ? attached->List(space) : actor_.pointers().List(space));
}

std::vector<Pointer> Names::Tables() const { return Visible(actor_.pointers().Tables()); }

std::vector<Pointer> Names::AllTables(bool waits_for_listing) const {
  std::vector<Pointer> pointers = actor_.pointers().Tables();
  for (const AttachedPtr& attached : Attachments(actor_).All()) {
    if (actor_.caller.Sees(Securable::Namespace(attached->name())))
      std::ranges::move(attached->AllTables(waits_for_listing).tables,
                        std::back_inserter(pointers));
  }
  return Visible(std::move(pointers));
}

std::optional<Pointer> Names::Find(const TableName& name) const {
  if (!actor_.caller.HasAny(name)) return std::nullopt;
  if (auto own = actor_.pointers().Find(name)) return own;
  const AttachedPtr attached = Attachments(actor_).Of(name.space);
  const auto found = attached ? attached->Find(name) : std::nullopt;
  return found ? std::optional(found->pointer) : std::nullopt;
}

void Names::Rename(const Pointer& pointer, const TableName& to) const {
  const TableName& from = pointer.name;
  actor_.caller.Require(Privilege::kManage, from);
  actor_.caller.Require(Privilege::kModify, Securable::Namespace(to.space));
  CheckNewName(to);
  for (const std::string& space : {from.space, to.space})
    Attachments(actor_).RequireOwn(space, "rename a table");
  const TableName stored{RequireNamespace(to.space), to.name};
  actor_.Do(actor_.Entry("rename", stored, "from " + from.ToString()), [&] {
    actor_.pointers().Rename(pointer, stored);
    EndGrants(stored);
    actor_.database().Run("UPDATE tarn_grants SET namespace = ?3, name = ?4 WHERE " +
                              actor_.database().IsNamed("namespace", "name"),
                          {from.space, from.name, stored.space, stored.name});
  });
}

void Names::Remove(const Pointer& pointer, Removal how) const {
  actor_.caller.Require(Privilege::kManage, pointer.name);
  constexpr std::array kActions = {"drop-table", "purge-table", "unregister-table"};
  const char* action = pointer.is_view ? "drop-view" : kActions[static_cast<size_t>(how)];
  const AttachedPtr attached = Attachments(actor_).Of(pointer.name.space);
  if (attached) attached->Drop(pointer.name);
  actor_.Do(actor_.Entry(action, pointer.name, pointer.metadata_file), [&] {
    if (!attached) actor_.pointers().Drop(pointer, how == Removal::kDrop && !pointer.is_view);
    EndGrants(pointer.name);
  });
}

void Names::Undrop(const TableName& name) const {
  actor_.caller.Require(Privilege::kManage, name);
  Attachments(actor_).RequireOwn(name.space, "bring back a table");
  actor_.Do(actor_.Entry("undrop-table", name), [&] { actor_.pointers().Undrop(name); });
}

void Names::EndGrants(const Securable& on) const {
  actor_.database().Run(
      "DELETE FROM tarn_grants WHERE " + actor_.database().IsNamed("namespace", "name"),
      {on.space, on.name});
}

}  // namespace tarn
