#include "tarn/pipeline/delivery.h"

#include "tarn/engine/constraints.h"
#include "tarn/engine/table_writer.h"

namespace tarn::pipeline {

namespace {

void AppendRows(TableWriter& writer, std::vector<Batch>& batches, std::span<const int64_t> wanted) {
  int64_t first = 0;
  for (Batch& batch : batches) {
    const int64_t end = first + CountRows(batch);
    std::vector<int32_t> rows;
    for (; !wanted.empty() && wanted[0] < end; wanted = wanted.subspan(1))
      rows.push_back(static_cast<int32_t>(wanted[0] - first));
    if (!rows.empty()) writer.Append(TakeRows(batch, rows));
    batch.reset();
    first = end;
  }
}

}  // namespace

Delivery::Delivery(const Site& site, TablePtr table, std::span<const kafka::Record> records,
                   bool stops_at_bad_records)
    : site_(site),
      table_(std::move(table)),
      files_(std::make_shared<PendingFiles>(table_->store())) {
  if (records.empty()) return;
  Intake intake(site, table_, records);
  table_ = site.WithPartitioning(intake.table());
  halt_ = intake.halt();
  Decode(intake, records.first(intake.examined().size()), stops_at_bad_records);
  if (!written_.empty() && site.LacksPartitioning(*table_))
    throw site.BrokenContract(*table_, Invalid("they lack a field of partitionBy")
                                           .Hint("correct it, or add the column with ALTER TABLE"));
  files_->Settle();
  UnderContract([&] { CheckNewRows(site.engine, table_, written_, *files_, site.stop); });
}

void Delivery::UnderContract(const std::function<void()>& work) const {
  try {
    work();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInvalidInput && error.kind() != ErrorKind::kDenied) throw;
    throw site_.BrokenContract(*table_, error);
  }
}

void Delivery::Decode(Intake& intake, std::span<const kafka::Record> records,
                      bool stops_at_bad_records) {
  if (records.empty()) return;
  RowBuilder rows(site_, intake, records);
  if (site_.spec->mode != Spec::kAppend) upsert_.emplace(rows.keys());
  TableWriter writer(*table_, table_->schema().fields, *files_, kWriterResources);
  std::vector<Batch> held;  // Until it is known which rows win.
  int64_t held_bytes = 0;
  const auto flush = [&] {
    ThrowIfStopped(site_.stop);
    if (!upsert_) return writer.Append(rows.Finish());
    held_bytes += CountBytes(held.emplace_back(rows.Finish()));
  };
  for (int64_t count = 0; taken_ < records.size(); ++taken_) {
    const kafka::Record& record = records[taken_];
    // Sparse records of a wide table grow a great deal.
    if (held_bytes > std::max(2 * site_.spec->commit_bytes, 16 * kMiB)) {
      halt_.reset();
      break;
    }
    try {
      if (const std::string* fault = intake.FaultOf(taken_)) throw Invalid("{}", *fault);
      Effect effect = rows.Add(record, intake.examined()[taken_]);
      if (upsert_) upsert_->Add(std::move(effect), count++);
    } catch (const Error& error) {
      if (!payload::IsBadRecord(error)) throw;
      if (stops_at_bad_records) {
        halt_ = Halt(
            "record",
            error
                .In(fmt::format("offset {} of partition {} of {}", record.offset, record.partition,
                                site_.topic))
                .Hint("`tarn pipeline resume {}` tries it again, and {} skips it", site_.spec->name,
                      site_.ResumeFrom(fmt::format("{}:{}", record.partition, record.offset + 1))));
        break;
      }
      rejected_.push_back({&record, error.what()});
    }
    if (rows.IsFull()) flush();
  }
  flush();
  if (upsert_) AppendRows(writer, held, upsert_->WinningRows());
  written_ = writer.Finish();
}

void Delivery::Commit(const Advance& advance, const TablePtr& together,
                      const std::optional<Advance>& fence) {
  constexpr int kAttempts = 20;
  TablePtr table = table_;
  for (int attempt = 1;; ++attempt) {
    // The data files outlast an attempt, and what supersedes older rows does not.
    const auto deletes = std::make_shared<PendingFiles>(table->store());
    Change change{.added = written_, .advance = advance};
    if (upsert_) upsert_->Supersede(site_, *table, *deletes, change);
    std::array<TablePtr, 2> staged = {nullptr, together};
    UnderContract([&] { staged[0] = table->Stage(std::move(change), deletes); });
    if (fence) staged[0] = staged[0]->Stage({.advance = fence}, nullptr);
    try {
      site_.catalog.Commit(std::span(staged).first(together ? 2 : 1), site_.stop);
      return files_->Keep();
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kCommitUnknown) files_->Keep();
      if (error.kind() != ErrorKind::kConflict || together || attempt == kAttempts) throw;
      table = site_.Reload(table->id());
      if (table->schema().id != table_->schema().id ||
          table->rules().constraints != table_->rules().constraints ||
          (table->spec().id != table_->spec().id && table_->rules().commits_alone))
        throw;
    } catch (...) {
      files_->Keep();
      throw;
    }
  }
}

}  // namespace tarn::pipeline
