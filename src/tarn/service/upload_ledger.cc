#include "tarn/service/upload_ledger.h"

#include <ranges>

namespace tarn {
namespace {

constexpr const char* kUploadsBookmark = "uploads";

std::optional<SnapshotId> SnapshotWith(const Table& table, int64_t token) {
  for (const auto versions = table.history();
       const Version& version : versions | std::views::reverse) {
    if (GetText(version.summary, BookmarkKey(kUploadsBookmark), "").contains(std::to_string(token)))
      return version.id;
  }
  return std::nullopt;
}

}  // namespace

UploadLedger::UploadLedger(const Catalog& catalog, const Table& table)
    : catalog_(catalog), table_(catalog.LoadTable(table.name())) {
  if (table_->id() != table.id())
    throw NotFound("{} was dropped, and another table has its name", table.name().ToString());
  Settle();
}

void UploadLedger::Settle() {
  // In this order, the table is at least as new as each claim's base.
  const std::vector<UploadClaim> claims = store().Claims();
  if (const TablePtr later = catalog_.LoadTable(table_->name()); later->id() == table_->id())
    table_ = later;
  token_ = table_->BookmarkOf(kUploadsBookmark).value_or(Bookmark()).offsets[0];
  // The commit that has moved the token may have made its claims after they were read.
  if (const auto now = store().Claims(); std::ranges::contains(now, token_, &UploadClaim::token)) {
    store().Complete(token_, SnapshotWith(*table_, token_));
    for (const UploadClaim& claim : now) {
      if (claim.token == token_) table_->store()->TryDelete(UploadLocation(*table_, claim.upload));
    }
  }
  for (const UploadClaim& claim : claims) {
    if (claim.base != token_) store().DropClaims(claim.token);
  }
}

void UploadLedger::Commit(Change change, const std::shared_ptr<PendingFiles>& files,
                          std::span<const Upload> uploads, const std::stop_token& stop) {
  const int64_t next = RandomPositive();
  catalog_.Atomically([&] {
    for (const Upload& upload : uploads) {
      const auto stored = store().Find(upload.id);
      if (!stored) throw NotFound("the file {} was deleted meanwhile", upload.name);
      if (stored->is_completed())
        throw Conflict("the file {} was processed meanwhile", upload.name);
      store().AddClaim({next, token_, upload.id, upload.rows.value_or(0)});
    }
  });
  change.advance = {.source = kUploadsBookmark,
                    .from = token_ != 0 ? Offsets{{0, token_}} : Offsets(),
                    .to = {{0, next}},
                    .ignores_rollback = true};
  // Moving the token would take more than the privilege to append.
  catalog_.Unchecked().Commit(table_->Stage(std::move(change), files), stop);
  Settle();
}

bool UploadLedger::Remove(const Upload& upload) {
  for (int attempt = 1;; ++attempt) {
    bool is_completed = false;
    bool is_claimed = false;
    catalog_.Atomically([&] {
      is_completed = store().Find(upload.id).value_or(upload).is_completed();
      is_claimed = std::ranges::contains(store().Claims(), upload.id, &UploadClaim::upload);
      if (!is_completed && !is_claimed) store().Remove(upload);
    });
    if (is_completed || !is_claimed) return !is_completed;
    try {
      Commit({}, nullptr, {}, {});
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kConflict || attempt == 10) throw;
      Settle();
    }
  }
}

}  // namespace tarn
