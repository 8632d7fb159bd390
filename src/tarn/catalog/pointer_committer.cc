#include "tarn/catalog/pointer_committer.h"

#include <algorithm>

#include "tarn/base/error.h"
#include "tarn/iceberg/metadata_file.h"
#include "tarn/storage/location.h"
#include "tarn/storage/pending_files.h"

namespace tarn {

std::optional<std::pair<Pointer, iceberg::StoredMetadata>> PointerCommitter::Find(
    const TableName& name) {
  for (std::string missing;;) {
    const auto pointer = pointers_.Find(name);
    if (!pointer || pointer->is_view) return std::nullopt;
    {
      const std::scoped_lock lock(mutex_);
      const auto known = latest_.find(pointer->name);
      if (known != latest_.end() && known->second.file == pointer->metadata_file)
        return {{*pointer, known->second}};
    }
    try {
      const auto stored = iceberg::ReadMetadata(*store_, pointer->metadata_file);
      Remember(pointer->name, stored);
      return {{*pointer, stored}};
    } catch (const Error& error) {
      // Later commits may have deleted the file since the pointer was read.
      if (error.kind() != ErrorKind::kNotFound) throw;
      if (missing == pointer->metadata_file) throw Corrupt("{}", error.what());
      missing = pointer->metadata_file;
    }
  }
}

void PointerCommitter::Remember(const TableName& name, const iceberg::StoredMetadata& stored) {
  const std::scoped_lock lock(mutex_);
  if (latest_.size() >= 256) latest_.clear();
  latest_[name] = stored;
}

iceberg::StoredMetadata PointerCommitter::Load(const TableName& name) {
  auto found = Find(name);
  if (!found)
    throw NotFound("table {} does not exist any more: it was dropped or renamed", name.ToString());
  return std::move(found->second);
}

PointerCommitter::Prepared PointerCommitter::Prepare(const iceberg::TableCommit& commit,
                                                     ObjectStore& files) {
  const auto found = Find(commit.name);
  const iceberg::StoredMetadata current = found ? found->second : iceberg::StoredMetadata();
  iceberg::CheckRequirements(commit, current.metadata.get());
  iceberg::Draft draft(current.metadata.get());
  const int64_t now = clock_->NowMs();
  for (const iceberg::Update& update : commit.updates) draft.Apply(update, now);

  auto next = std::make_shared<iceberg::TableMetadata>(draft.metadata());
  next->last_updated_ms = std::max(next->last_updated_ms, now);
  const bool is_moved = found && !found->first.registration.recorded_location.empty();
  const std::string location = is_moved ? FolderOf(current.file) : next->location;
  Prepared prepared;
  if (found) next->metadata_log.push_back({current.metadata->last_updated_ms, current.file});
  const int64_t kept =
      std::max<int64_t>(1, GetNumber(next->properties, property::kPreviousVersions, 100));
  const auto dropped = std::span(next->metadata_log)
                           .first(std::max<int64_t>(0, std::ssize(next->metadata_log) - kept));
  if (GetFlag(next->properties, property::kDeleteAfterCommit, false) &&
      GetFlag(next->properties, property::kGcEnabled, true)) {
    for (const auto& entry : dropped) {
      if (IsWithin(entry.file, location)) prepared.obsolete.push_back(entry.file);
    }
  }
  next->metadata_log.erase(next->metadata_log.begin(),
                           next->metadata_log.begin() + std::ssize(dropped));

  const std::string file =
      iceberg::MetadataFolder(*next, location) + "/" + iceberg::NextMetadataName(current.file);
  files.Put(file, iceberg::ToJsonText(*next));
  prepared.swap = {.name = found ? found->first.name : commit.name,
                   .from = current.file,
                   .to = file,
                   .location = location};
  prepared.next = {std::move(next), file};
  return prepared;
}

bool PointerCommitter::HasLanded(const PointerSwap& swap) {
  try {
    const iceberg::StoredMetadata current = Load(swap.name);
    return current.file == swap.to || std::ranges::contains(current.metadata->metadata_log, swap.to,
                                                            &iceberg::MetadataLogEntry::file);
  } catch (const std::exception&) {
    return false;
  }
}

std::vector<iceberg::StoredMetadata> PointerCommitter::Commit(
    std::span<const iceberg::TableCommit> commits) {
  PendingFiles files(store_);
  std::vector<Prepared> prepared;
  std::vector<PointerSwap> swaps;
  for (const iceberg::TableCommit& commit : commits)
    swaps.push_back(prepared.emplace_back(Prepare(commit, files)).swap);
  files.Settle();
  try {
    pointers_.Swap(swaps);
  } catch (const std::exception& failure) {
    const auto* error = dynamic_cast<const Error*>(&failure);
    if (error != nullptr && error->kind() != ErrorKind::kCommitUnknown) throw;
    files.Keep();
    // The pointers move together, so one that has moved proves it for all.
    if (!HasLanded(swaps[0])) {
      throw Error(ErrorKind::kCommitUnknown,
                  "it is not known whether the commit to {} happened: {}", swaps[0].name.ToString(),
                  failure.what())
          .Hint("its files were kept; look at the table's snapshots before you run it again");
    }
  }
  files.Keep();
  std::vector<iceberg::StoredMetadata> stored;
  for (const Prepared& table : prepared) {
    for (const std::string& file : table.obsolete) store_->TryDelete(file);
    Remember(table.swap.name, table.next);
    stored.push_back(table.next);
  }
  return stored;
}

}  // namespace tarn
