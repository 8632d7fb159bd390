#include "tarn/catalog/views.h"

#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/catalog/attachments.h"
#include "tarn/catalog/locations.h"
#include "tarn/catalog/names.h"
#include "tarn/iceberg/metadata_file.h"
#include "tarn/iceberg/view_file.h"

namespace tarn {

std::optional<StoredView> Views::Find(const TableName& name) const {
  const auto pointer = Names(actor_).Find(name);
  if (!pointer || !pointer->is_view) return std::nullopt;
  return {
      {iceberg::ReadView(*actor_.backend->store, pointer->metadata_file), pointer->metadata_file}};
}

StoredView Views::Store(PointerSwap swap, const iceberg::ViewMetadata& old,
                        std::span<const iceberg::ViewUpdate> updates) const {
  iceberg::ViewMetadata view = iceberg::Apply(old, updates, actor_.NowMs());
  if (view.location != old.location) actor_.caller.RequireAdministrator("choose a view's location");
  CheckFolders(actor_.caller, old.location, old.properties, view.properties);
  swap.is_view = true;
  swap.to = iceberg::MetadataFolder(view.properties, view.location) + "/" +
            iceberg::NextMetadataName(swap.from);
  if (swap.from.empty() || FolderOf(swap.from) != FolderOf(swap.to))
    swap.location = FolderOf(swap.to);
  swap.audit = actor_.Entry(swap.from.empty() ? "create-view" : "commit-view", swap.name,
                            fmt::format("version {}", view.current_version));
  ObjectStore& store = *actor_.backend->store;
  store.Put(swap.to, iceberg::ToJsonText(view));
  try {
    actor_.pointers().Swap({&swap, 1});
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kCommitUnknown) store.TryDelete(swap.to);
    throw;
  }
  return {std::move(view), swap.to};
}

StoredView Views::Create(const TableName& name,
                         std::span<const iceberg::ViewUpdate> updates) const {
  actor_.caller.Require(Privilege::kModify, Securable::Namespace(name.space));
  CheckNewName(name);
  Attachments(actor_).RequireOwn(name.space, "create a view");
  const TableName stored{actor_.pointers().RequireNamespace(name.space), name.name};
  const std::string uuid = NewUuid();
  return Store({.name = stored},
               {.uuid = uuid, .location = DefaultLocation(*actor_.backend, stored, uuid)}, updates);
}

StoredView Views::Change(const TableName& name, std::span<const iceberg::ViewUpdate> updates,
                         const std::string& uuid) const {
  actor_.caller.Require(Privilege::kModify, name);
  const auto pointer = actor_.pointers().Find(name);
  if (!pointer || !pointer->is_view) throw NotFound("view {} does not exist", name.ToString());
  const iceberg::ViewMetadata old =
      iceberg::ReadView(*actor_.backend->store, pointer->metadata_file);
  if (!uuid.empty() && !EqualsIgnoreCase(uuid, old.uuid))
    throw Conflict("Requirement failed: view UUID does not match since {} was read",
                   name.ToString());
  return Store({.name = pointer->name, .from = pointer->metadata_file}, old, updates);
}

void Views::Save(const TableName& name, const View& view, bool replace) const {
  const auto old = Names(actor_).Find(name);
  const auto updates = iceberg::UpdatesFor(view, actor_.NowMs());
  const bool replaces = replace && old && old->is_view;
  replaces ? Change(name, updates) : Create(name, updates);
}

StoredView Views::Register(const TableName& name, const std::string& file) const {
  actor_.caller.RequireAdministrator("register a view");
  CheckNewName(name);
  StoredView view{iceberg::ReadView(*actor_.backend->store, file), file};
  const TableName stored{actor_.pointers().RequireNamespace(name.space), name.name};
  const PointerSwap swap{.name = stored,
                         .to = file,
                         .is_view = true,
                         .location = FolderOf(file),
                         .audit = actor_.Entry("register-view", stored, file)};
  actor_.pointers().Swap({&swap, 1});
  return view;
}

}  // namespace tarn
