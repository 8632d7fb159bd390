// How changes are staged on a Delta table.
#include <ranges>
#include <unordered_set>

#include "tarn/base/error.h"
#include "tarn/delta/alterations.h"
#include "tarn/delta/conflicts.h"
#include "tarn/delta/deletion_vectors.h"
#include "tarn/delta/delta_table.h"
#include "tarn/delta/file_changes.h"
#include "tarn/storage/pending_files.h"

namespace tarn::delta {
namespace {

// Another engine's vacuum need not have left a trace in the log.
void RequirePresent(const DeltaTable& table, const Actions& restore, const Snapshot& earlier) {
  const FileDecoder decoder = table.DecoderFor(earlier.definition, earlier.definition->schema);
  for (const FileActionPtr& add : restore.adds) {
    FileTask task = decoder.Decode(*add);
    task.deletes.push_back(task.file);
    for (const FilePtr& file : task.deletes) {
      if (!file->is_inline() && !table.store()->Stat(file->path))
        throw NotFound("cannot restore {} to version {}: its file {} is gone",
                       table.name().ToString(), earlier.version, file->path);
    }
  }
}

}  // namespace

std::shared_ptr<const DeltaTable> DeltaTable::New(std::shared_ptr<Home> home,
                                                  const TableDefinition& definition,
                                                  const std::string& uuid) {
  const DeltaTable nothing(std::move(home), std::make_shared<const Snapshot>());
  return nothing.With({Define(definition, nothing.name(), uuid, nothing.home_->clock->NowMs())});
}

void DeltaTable::RequireWritable() const {
  if (home_->is_read_only)
    throw Error(ErrorKind::kDenied,
                "{} is read-only: it is registered, and its other writers may not expect company",
                name().ToString())
        .Hint("if they all commit by put-if-absent, run `tarn register` again with --take-over");
  definition().RequireWritable(name());
}

std::string DeltaTable::NewDataPath(const PartitionSpec& spec, const Values& partition) const {
  std::call_once(lazy_->has_suffix,
                 [&] { lazy_->suffix = home_->views->NameSuffix(*this, Content::kData); });
  return fmt::format("{}/{}{}{}.parquet", location(), PartitionFolder(spec, partition), NewUuid(),
                     lazy_->suffix);
}

std::string DeltaTable::NewChangesPath(const Values& partition) const {
  return fmt::format("{}/{}/{}cdc-{}{}.parquet", location(), kChangesFolder,
                     PartitionFolder(spec(), partition), NewUuid(),
                     home_->views->NameSuffix(*this, Content::kChanges));
}

void DeltaTable::WriteDeletes(std::span<const RowDeletion> deletions, ObjectStore& files,
                              Change& change) const {
  if (deletions.empty()) return;
  // Only a compaction asks regardless, for the rows that others deleted while it ran.
  if (!definition().IsActive(setting::kDeletionVectors))
    throw Conflict("another commit changed rows of {}, which has no deletion vectors",
                   name().ToString());
  std::vector<RowDeletion> merged;
  for (const auto& [task, positions] : deletions) {
    merged.push_back({task, DeletedPositions(task)});
    merged.back().positions.AddAll(positions);
  }
  std::ranges::move(WriteVectors(files, location(), merged), std::back_inserter(change.added));
}

TablePtr DeltaTable::Stage(Change change, std::shared_ptr<PendingFiles> files) const {
  RequireWritable();
  Resolve(change.branch);
  if (files) files->Settle();
  return With({ActionsOf(change, state(), location(), home_->clock->NowMs()), std::move(change),
               std::move(files)});
}

TablePtr DeltaTable::Stage(const Alteration& alteration) const {
  RequireWritable();
  return With(StepOf(alteration));
}

DeltaTable::Step DeltaTable::StepOf(const Alteration& alteration) const {
  const int64_t now_ms = home_->clock->NowMs();
  if (const auto* expire = std::get_if<alter::Expire>(&alteration)) {
    CommitInfo info{"VACUUM",
                    {{std::string(parameter::kRetainedFrom),
                      std::to_string(std::ranges::max(expire->snapshots) + 1)}}};
    if (expire->erases) info.parameters[std::string(parameter::kErases)] = "true";
    return {{info}};
  }
  if (const auto* move = std::get_if<alter::MoveBranch>(&alteration);
      move != nullptr && move->name == kMainBranch && !move->only_forward) {
    const SnapshotPtr earlier = At(move->snapshot);
    Step step{.actions = Restoring(state(), *earlier, now_ms), .reads_all_rows = true};
    RequirePresent(*this, step.actions, *earlier);
    return step;
  }
  Step step{Alter(state(), alteration, name())};
  if (std::holds_alternative<alter::Replace>(alteration)) {
    for (const FileActionPtr& file : state().files)
      step.actions.removes.push_back(RemovalOf(*file, true, now_ms));
  }
  // New rules were held against the rows that the table had, or against its having none.
  if (const auto& metadata = step.actions.metadata) {
    const Definition next(step.actions.protocol.value_or(definition().protocol), *metadata);
    step.reads_all_rows =
        std::holds_alternative<alter::Replace>(alteration) || is_blank() ||
        next.Constraints() != definition().Constraints() ||
        GetText(next.properties, setting::kViews, "") != GetText(properties(), setting::kViews, "");
  }
  return step;
}

std::shared_ptr<DeltaTable> DeltaTable::Copy() const {
  auto copy = std::make_shared<DeltaTable>(*this);
  copy->lazy_ = std::make_shared<Lazy>();
  return copy;
}

std::shared_ptr<const DeltaTable> DeltaTable::With(Step step) const {
  const auto next = Copy();
  next->Perform(std::make_shared<const Step>(std::move(step)));
  home_->views->Check(*this, *next);
  return next;
}

void DeltaTable::Perform(std::shared_ptr<const Step> step) {
  Actions actions = step->actions;
  if (step->change && step->change->advance)
    MoveBookmark(
        state(), *step->change->advance, [this]() -> const History& { return past(); },
        draft_.version(), home_->clock->NowMs(), actions);
  // The log is cumulative, so an erasure keeps no version before its own.
  if (actions.erases())
    actions.info->parameters[std::string(parameter::kRetainedFrom)] =
        std::to_string(draft_.version());
  if (!step->change || step->change->kind != Change::kRead) draft_.Add(actions, name());
  steps_.push_back(std::move(step));
}

std::shared_ptr<const DeltaTable> DeltaTable::Rebase(SnapshotPtr current) const {
  const auto is_caught_up = [&](const Step& step) {
    return step.change && step.change->caught_up_to == current->version;
  };
  Reliance reliance;
  for (const auto& step : steps_) {
    reliance.on_all_metadata |=
        step->actions.metadata || step->actions.protocol || !step->actions.domains.empty();
    if (step->reads_all_rows) reliance.read_filters.emplace_back();
    if (step->change && step->change->read_filter)
      reliance.read_filters.push_back(*step->change->read_filter);
  }
  if (!std::ranges::all_of(steps_, [&](const auto& step) { return is_caught_up(*step); })) {
    std::unordered_set<std::string> read;
    if (!draft_.actions().removes.empty()) {
      for (const FileActionPtr& file : draft_.base()->files) read.insert(file->Key());
    }
    std::ranges::copy_if(draft_.actions().removes, std::back_inserter(reliance.removed),
                         [&](const FileActionPtr& file) { return read.contains(file->Key()); });
  }
  CheckNoConflict(reliance, *draft_.base(), *current, log(), name());

  auto next = std::make_shared<DeltaTable>(home_, current);
  for (const auto& step : steps_) {
    const bool restores = step->actions.info->operation == "RESTORE";
    if (restores &&
        GetNumber(step->actions.info->parameters, "version", 0) < next->past().FirstRetained())
      throw Conflict("cannot commit to {}: a vacuum has taken the version to restore",
                     name().ToString());
    // A compaction names its version, and may take its inputs with the deletes that they have now.
    if (!step->change || step->change->kind != Change::kRewrite) {
      next->Perform(step);
    } else {
      next->Perform(std::make_shared<const Step>(
          ActionsOf(*step->change, next->state(), location(), home_->clock->NowMs()), step->change,
          step->files));
    }
  }
  return next;
}

void DeltaTable::KeepFiles() const {
  for (const auto& step : steps_) {
    if (step->files) step->files->Keep();
  }
}

}  // namespace tarn::delta
