#pragma once

// One batch of records on its way into a table. Nothing shows there until it is committed.

#include <functional>

#include "tarn/pipeline/upsert.h"
#include "tarn/storage/pending_files.h"

namespace tarn::pipeline {

struct Rejected {
  const kafka::Record* record = nullptr;
  std::string reason;
};

class Delivery {
 public:
  // Evolves the table, decodes the records, and writes the data files. Keeps the references.
  Delivery(const Site& site, TablePtr table, std::span<const kafka::Record> records,
           bool stops_at_bad_records);

  // It takes the first so many records: up to a halt, or as many as memory holds.
  const std::optional<Halt>& halt() const { return halt_; }
  size_t taken() const { return taken_; }
  // Those among them that cannot be decoded.
  const std::vector<Rejected>& rejected() const { return rejected_; }

  // `together` is staged on another table, and `fence` moves a second bookmark. Throws kConflict
  // if an advance is refused.
  void Commit(const Advance& advance, const TablePtr& together = nullptr,
              const std::optional<Advance>& fence = {});

 private:
  // What the table refuses of the rows will not pass by itself.
  void UnderContract(const std::function<void()>& work) const;
  void Decode(Intake& intake, std::span<const kafka::Record> records, bool stops_at_bad_records);

  const Site& site_;
  TablePtr table_;
  std::shared_ptr<PendingFiles> files_;
  std::vector<FilePtr> written_;
  std::optional<Upsert> upsert_;
  std::optional<Halt> halt_;
  size_t taken_ = 0;
  std::vector<Rejected> rejected_;
};

}  // namespace tarn::pipeline
