#include "tarn/migration/replicate.h"

#include <fcntl.h>

#include "tarn/base/crypto.h"
#include "tarn/base/text.h"
#include "tarn/storage/local_file.h"
#include "tarn/storage/location.h"

namespace tarn::migration {
namespace {

std::string UuidOf(const Table& table) { return Split(table.id(), ' ')[0]; }

Error ReplicaIsBusy(const std::string& folder) {
  return Conflict("another `tarn replicate` is writing to {}", folder).Hint("wait for it to end");
}

// One run's sweep would take what another is copying. The lock ends with the file, or the process.
void LockReplica(const LocalFile& locks, const std::string& folder) {
  struct flock range{.l_type = F_WRLCK,
                     .l_whence = SEEK_SET,
                     .l_start = std::stoll(Sha256(folder).substr(0, 15), nullptr, 16),
                     .l_len = 1};
  if (fcntl(locks.descriptor(), F_OFD_SETLK, &range) == 0) return;
  if (errno != EAGAIN && errno != EACCES) throw SystemError("lock", locks.path());
  throw ReplicaIsBusy(folder);
}

std::unique_ptr<Lease> LeaseReplica(const Catalog& target, const std::string& folder) {
  if (auto lease = target.TryLease("replica " + folder)) return lease;
  throw ReplicaIsBusy(folder);
}

std::string ReplicaFolder(const Table& table, Warehouse& to, const TableName& as) {
  const Catalog& catalog = to.catalog();
  const auto old = catalog.names().Find(as);
  if (!old) {
    std::string folder = catalog.DefaultLocation(as, UuidOf(table));
    catalog.RequireFreeFolder(folder);
    return folder;
  }
  std::string folder = FolderOf(old->metadata_file);
  if (old->registration.read_only && old->registration.recorded_location.empty() &&
      IsWithin(folder, to.folder()) && folder.ends_with(UuidOf(table)))
    return folder;
  throw Error(ErrorKind::kAlreadyExists, "{} in {} is no replica of this table, or was taken over",
              as.ToString(), to.folder())
      .Hint("nothing was changed; replicate under another name, with --as");
}

}  // namespace

ReplicaReport Replicate(Warehouse& from, const TableName& name, Warehouse& to, const TableName& as,
                        const std::stop_token& stop) {
  const Catalog& source = from.catalog();
  const TablePtr seen = source.LoadTable(name);
  if (to.folder() == from.folder() || to.database_address() == from.database_address() ||
      IsWithin(to.folder(), seen->location()))
    throw Invalid(
        "a replica needs a warehouse and a catalog of its own, outside the table's folder");
  CheckNewNamespace(as.space);
  CheckNewName(as);
  const Catalog& target = to.catalog(/*create=*/true);
  const std::string folder = ReplicaFolder(*seen, to, as);
  if (IsWithin(folder, seen->location()) || IsWithin(seen->location(), folder))
    throw Invalid("{} in {} is the table itself", as.ToString(), to.folder());
  std::optional<LocalFile> locks;
  const auto lease = target.database().is_shared() ? LeaseReplica(target, folder) : nullptr;
  if (!lease)
    LockReplica(locks.emplace(to.database_address() + ".replicas", O_RDWR | O_CREAT), folder);

  // Loaded under the lock, so that the replica never moves back.
  const TablePtr table = source.LoadTable(name);
  if (table->id() != seen->id())
    throw Conflict("{} was dropped and created again", name.ToString());
  Mirror mirror(table->store(), Canonical(table->location()), to.store(), folder,
                4 * from.engine().resources().threads, stop);
  // An erasure has to name even half a copy.
  if (!source.files().Replicas(*table).contains(folder))
    source.files().NoteReplica(*table, folder, ReplicaState::kUnderWay);
  std::string metadata;
  try {
    metadata = table->CopyTo(mirror);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound) throw;
    throw error.Hint(
        "the replica is as it was; if the table has just expired the file, run this again, "
        "and otherwise `tarn check`");
  }
  if (lease) lease->RequireHeld();
  if (const auto old = target.names().Find(as);
      !old || mirror.totals().files_copied > 0 || old->metadata_file != metadata)
    target.Register(as, metadata, {});
  mirror.Sweep();
  if (!source.files().Replicas(*table)[folder]) {
    source.files().NoteReplica(*table, folder, ReplicaState::kCurrent);
    source.records().Add("replicate", table->name(), folder);
  }
  return {as, folder, std::ssize(table->versions()), mirror.totals()};
}

std::vector<std::string> ForgetReplicas(Warehouse& from, const TableName& name,
                                        const Warehouse& to) {
  const TablePtr table = from.catalog().LoadTable(name);
  std::vector<std::string> forgotten;
  for (const auto& [location, is_current] : from.catalog().files().Replicas(*table)) {
    if (!IsWithin(location, to.folder())) continue;
    from.catalog().files().NoteReplica(*table, forgotten.emplace_back(location),
                                       ReplicaState::kGone);
    from.catalog().records().Add("forget-replica", table->name(), location);
  }
  if (forgotten.empty()) throw NotFound("{} has no replica in {}", name.ToString(), to.folder());
  return forgotten;
}

}  // namespace tarn::migration
