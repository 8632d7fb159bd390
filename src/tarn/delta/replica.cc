// Copies a Delta table. Its log names files by relative paths, so the bytes stay as they are.
#include "tarn/base/text.h"
#include "tarn/delta/delta_table.h"
#include "tarn/storage/location.h"
#include "tarn/storage/mirror.h"

namespace tarn::delta {
namespace {

// In the copy's folder: the last version that may have been copied. A later one is someone else's.
constexpr const char* kCopiedVersionFile = "/_tarn_replicated";

void RequireRelativePaths(const DeltaTable& table) {
  const auto require = [&](std::span<const FileActionPtr> files) {
    for (const FileActionPtr& file : files) {
      if (IsWithin(LocationOf(file->path, "/table"), "/table") &&
          (!file->vector || file->vector->storage != "p"))
        continue;
      throw Unsupported("cannot replicate {}: its log names {} by an absolute path",
                        table.name().ToString(), file->path)
          .Hint("copy its current rows with `tarn migrate rewrite`");
    }
  };
  constexpr int64_t kAtOnce = 512;
  const int64_t first = table.past().FirstRetained();
  const int64_t last = table.state().version;
  require(table.At(first)->files);
  for (int64_t version = first + 1; version <= last; version += kAtOnce) {
    for (const Actions& commit : table.log().Read(version, std::min(last, version + kAtOnce - 1))) {
      require(commit.adds);
      require(commit.changes);
    }
  }
}

// Sidecars come before the checkpoints that name them, and these before the commits that follow.
std::vector<ObjectInfo> LogFilesToCopy(const DeltaTable& table) {
  const int64_t last = table.state().version;
  std::vector<ObjectInfo> files = table.log().store().List(table.log().folder());
  std::erase_if(files, [&](const ObjectInfo& file) {
    const std::string_view name = BaseName(file.location);
    if (name == "_last_checkpoint") return table.log().LastCheckpoint() > last;
    return name.starts_with('.') || VersionOfFile(name) > last;
  });
  std::ranges::sort(files, {}, [](const ObjectInfo& file) {
    const std::string_view name = BaseName(file.location);
    return std::tuple(!file.location.contains("/_sidecars/"), !name.contains(".checkpoint."), name);
  });
  return files;
}

}  // namespace

std::string DeltaTable::CopyTo(Mirror& mirror) const {
  const std::string marker = mirror.folder() + kCopiedVersionFile;
  const std::string folder = mirror.folder() + std::string(kLogFolder);
  const int64_t copied =
      mirror.Keep(marker) ? ParseNumber<int64_t>(mirror.Get(marker)).value_or(-1) : -1;
  const int64_t reached = LogFiles(mirror.List(folder)).latest();
  if (reached > std::min(copied, state().version)) throw mirror.Diverged();
  RequireRelativePaths(*this);

  std::map<std::string, int64_t> data;
  files()->Visit(IdsOf(versions()), {.content = [&](const FilePtr& file, bool is_live) {
                   if (is_live) data[Locate(file->path)] = file->size;
                 }});
  mirror.Copy(data);
  if (copied != state().version) mirror.Overwrite(marker, std::to_string(state().version));
  for (const ObjectInfo& file : LogFilesToCopy(*this)) {
    // An erasure writes commits again, and `_last_checkpoint` moves.
    const std::string place = mirror.PlaceOf(file.location);
    const bool is_there = mirror.Keep(place) && mirror.files().at(place).size == file.size;
    if (is_there && BaseName(place) != "_last_checkpoint") continue;
    if (const std::string bytes = log().store().Get(file.location);
        !is_there || mirror.Get(place) != bytes)
      mirror.Overwrite(place, bytes);
  }
  return folder;
}

}  // namespace tarn::delta
