// Keeps an upload from being loaded twice, though its record and its table commit apart.
//
// Each commit of uploads moves a token in the table, and is refused if that has moved meanwhile.
// Just before, it notes in the catalog which uploads its token stands for. Whoever opens the ledger
// completes those of the table's token, so a crash between the two leaves nothing in doubt.
#pragma once

#include "tarn/catalog/catalog.h"

namespace tarn {

class UploadLedger {
 public:
  // Loads the table afresh. Keeps the reference.
  UploadLedger(const Catalog& catalog, const Table& table);

  const TablePtr& table() const { return table_; }
  UploadStore store() const { return catalog_.uploads(*table_); }

  // Commits the rows of `uploads`. Throws kConflict if another commit of uploads came first.
  void Commit(Change change, const std::shared_ptr<PendingFiles>& files,
              std::span<const Upload> uploads, const std::stop_token& stop);

  // False if the upload is completed by now. A commit that is about to load it is made to fail.
  bool Remove(const Upload& upload);

 private:
  void Settle();

  const Catalog& catalog_;
  TablePtr table_;
  int64_t token_ = 0;
};

}  // namespace tarn
