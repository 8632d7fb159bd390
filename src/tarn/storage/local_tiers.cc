#include "tarn/storage/local_tiers.h"

#include <array>
#include <cstdio>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tarn/base/ids.h"
#include "tarn/base/scope_exit.h"
#include "tarn/base/units.h"
#include "tarn/storage/local_file.h"
#include "tarn/storage/local_store.h"
#include "tarn/storage/location.h"

namespace tarn {
namespace {

constexpr size_t kTargetSuffix = 37;  // A dot and a UUID.

void CopyVerified(const LocalFile& source, const LocalFile& copy) {
  const struct stat status = source.Status();
  std::string bytes;
  const auto for_each_block = [&](const auto& use) {
    for (int64_t offset = 0; offset < status.st_size; offset += kMiB) {
      bytes.resize(std::min(kMiB, status.st_size - offset));
      source.ReadAt(offset, std::ssize(bytes), bytes.data());
      use(offset);
    }
  };
  for_each_block([&](int64_t) { copy.Write(bytes); });
  copy.Sync();
  // Compare what the disk has, not what the cache has.
  posix_fadvise(copy.descriptor(), 0, 0, POSIX_FADV_DONTNEED);
  std::string stored;
  for_each_block([&](int64_t offset) {
    stored.resize(bytes.size());
    copy.ReadAt(offset, std::ssize(stored), stored.data());
    if (stored != bytes) throw Corrupt("the copy {} differs from its source", copy.path());
  });

  // Only root can give a file away, and the mode still says who may read it.
  std::ignore = fchown(copy.descriptor(), status.st_uid, status.st_gid);
  const std::array times = {status.st_atim, status.st_mtim};
  if (fchmod(copy.descriptor(), status.st_mode) != 0 ||
      futimens(copy.descriptor(), times.data()) != 0)
    throw SystemError("write", copy.path());
  copy.Sync();
  SyncParent(copy.path());
}

// An exchange fails if the file was deleted meanwhile, where a rename would bring it back.
void PutInPlace(const std::string& staged, const std::string& path) {
  if (renameat2(AT_FDCWD, staged.c_str(), AT_FDCWD, path.c_str(), RENAME_EXCHANGE) == 0) return;
  if ((errno != EINVAL && errno != ENOSYS) || access(path.c_str(), F_OK) != 0 ||
      rename(staged.c_str(), path.c_str()) != 0)
    throw SystemError("replace", path);
}

}  // namespace

bool IsTierTarget(const std::string& target, const std::string& path) {
  return target.size() > path.size() + kTargetSuffix &&
         target[target.size() - kTargetSuffix] == '.' &&
         std::string_view(target).substr(0, target.size() - kTargetSuffix).ends_with(path);
}

void MoveLocalFile(const std::string& path, const std::string& folder) {
  const std::string old_target = LinkTarget(path);
  const LocalFile source(path, O_RDONLY | O_NOATIME);
  const std::string unique = path + "." + NewUuid();
  const std::string staged = unique + kMovingExtension;
  const std::string copy_path = folder.empty() ? staged : folder + unique;
  MakeFolder(ParentOf(copy_path));
  const LocalFile copy(copy_path, O_RDWR | O_CREAT | O_EXCL);
  bool is_in_place = false;
  const ScopeExit clean_up([&] {
    unlink(staged.c_str());
    if (!is_in_place) unlink(copy_path.c_str());
  });
  // The lock keeps a sweep away until the link exists.
  if (flock(copy.descriptor(), LOCK_EX) != 0) throw SystemError("lock", copy_path);
  if (copy.Status().st_nlink == 0) throw SystemError("write", copy_path, ENOENT);

  CopyVerified(source, copy);
  if (!folder.empty() && symlink(copy_path.c_str(), staged.c_str()) != 0)
    throw SystemError("create", staged);
  PutInPlace(staged, path);
  is_in_place = true;
  SyncParent(path);
  if (IsTierTarget(old_target, path)) DeleteTierTarget(old_target);
}

void DeleteTierTarget(const std::string& target) {
  if (unlink(target.c_str()) != 0 && errno != ENOENT) throw SystemError("delete", target);
  // Their names hold partition values.
  std::string folder = ParentOf(target);
  while (BaseName(folder).contains('=') && rmdir(folder.c_str()) == 0) folder = ParentOf(folder);
}

std::vector<ObjectInfo> SweepTierFolder(const std::string& folder, const std::string& location,
                                        const std::function<bool(const std::string&)>& is_needed,
                                        bool dry_run) {
  std::vector<ObjectInfo> swept;
  for (ObjectInfo& target : MakeLocalStore()->List(folder + location)) {
    std::string path = target.location.substr(folder.size());
    path.resize(path.size() - std::min(path.size(), kTargetSuffix));
    if (!IsTierTarget(target.location, path)) continue;
    try {
      const LocalFile file(target.location, O_RDWR);
      if (flock(file.descriptor(), LOCK_EX | LOCK_NB) != 0) continue;
      const struct stat own = file.Status();
      struct stat linked{};
      const bool stays = stat(path.c_str(), &linked) == 0
                             ? linked.st_dev == own.st_dev && linked.st_ino == own.st_ino
                             : errno != ENOENT || is_needed(path);
      if (stays) continue;
      if (!dry_run) DeleteTierTarget(target.location);
      swept.push_back(std::move(target));
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kNotFound) throw;
    }
  }
  return swept;
}

}  // namespace tarn
