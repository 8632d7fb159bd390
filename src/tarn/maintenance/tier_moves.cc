#include "tarn/maintenance/tier_moves.h"

#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/maintenance/needed_files.h"
#include "tarn/storage/location.h"

namespace tarn {
namespace {

// The folder of the coldest tier, up to `tier`, that has one.
std::optional<TierFolder> FolderFor(Tier tier, std::span<const TierFolder> folders) {
  std::optional<TierFolder> best;
  for (const TierFolder& folder : folders) {
    if (folder.is_current && folder.tier <= tier && (!best || folder.tier > best->tier))
      best = folder;
  }
  return best;
}

}  // namespace

bool HasTierMoves(const Catalog& catalog, const Table& table) {
  const TierPolicy::Mode mode = TierPolicy::Of(table.properties()).mode;
  return mode == TierPolicy::kManaged || (mode == TierPolicy::kOff && !IsRemote(table.location()) &&
                                          catalog.files().WatchedSince(table.location()));
}

std::vector<TierMove> PlanTierMoves(const Job& job) {
  const TablePtr table = job.table();
  std::vector<TierMove> moves;
  if (!HasTierMoves(job.catalog(), *table)) return moves;
  const bool is_on_s3 = IsRemote(table->location());
  RequireTieringAcknowledged(table->properties(), is_on_s3);
  const std::vector<TierFolder> folders = job.catalog().files().TierFolders();
  const std::vector<FilePtr> files = DataFilesOf(*table, IdsOf(table->versions()));
  const TierView tiers = SurveyTiers(job.catalog(), *table, files);
  for (const FilePtr& file : files) {
    const auto found = tiers.find(file->path);
    if (found == tiers.end() || !found->second.is_movable) continue;
    TierMove move{file, found->second,
                  std::string(kStorageClasses[std::to_underlying(found->second.tier)])};
    if (!is_on_s3) {
      if (folders.empty() && move.state.tier != Tier::kFrequent) {
        throw Invalid("{} has cold files, but there is no folder to move them to",
                      table->name().ToString())
            .Hint(
                "give --tier-folder infrequent=FOLDER, and perhaps --tier-folder "
                "archive-instant=FOLDER");
      }
      const TierFolder folder =
          FolderFor(move.state.tier, folders).value_or(TierFolder{"", Tier::kFrequent});
      move.state.tier = folder.tier;
      move.place = folder.folder;
    }
    if (move.state.tier != move.state.placed) moves.push_back(std::move(move));
  }
  std::ranges::stable_sort(moves, {}, [](const TierMove& move) { return move.state.tier; });
  return moves;
}

void MoveTiers(Job& job, OptimizerRun& run) {
  const TablePtr table = job.table();
  table->RequireWritable();
  const FileRecords records = job.catalog().files();
  const std::vector<TierMove> moves = PlanTierMoves(job);
  std::vector<std::string> reasons;
  for (const Tier tier : kTiers) {
    if (const auto count =
            std::ranges::count(moves, tier, [](const TierMove& move) { return move.state.tier; }))
      reasons.push_back(fmt::format("{} due in {}", Counted(count, "file"), NameOf(tier)));
  }
  run.reason = Join(reasons, ", ");
  for (const auto& [file, state, place] : moves) {
    job.RequireGoAhead();
    const std::array location = {table->Locate(file->path)};
    // On S3 a move resets the object's time.
    if (IsRemote(location[0]))
      records.NoteReads(table->location(), location, state.last_used_ms, 0);
    try {
      table->store()->Move(location[0], place);
    } catch (const Error& error) {
      // An expiry may have deleted it meanwhile.
      if (error.kind() != ErrorKind::kNotFound || table->store()->Stat(location[0])) throw;
      continue;
    }
    run.files_out = ++run.files_in;
    run.bytes_out = run.bytes_in += file->size;
  }
  if (TierPolicy::Of(job.Reload()->properties()).mode == TierPolicy::kOff &&
      TierPolicy::Of(table->properties()).mode == TierPolicy::kOff)
    records.SetWatchedSince(table->location(), std::nullopt);
  if (IsCollectable(*table)) SweepTierFolders(job, /*dry_run=*/false);
}

}  // namespace tarn
