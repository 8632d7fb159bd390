#pragma once

// The second pass over a batch: decodes its records into the table's columns.

#include <optional>
#include <vector>

#include "tarn/pipeline/envelope.h"
#include "tarn/pipeline/intake.h"

namespace tarn::pipeline {

// What a record does to the rows with certain keys.
struct Effect {
  std::optional<Values> deleted;
  std::optional<Values> written;  // The key of the row that it has added.
};

class RowBuilder {
 public:
  // `records` show which columns are the key, if nothing else says so. Keeps the references.
  RowBuilder(const Site& site, Intake& intake, std::span<const kafka::Record> records);
  RowBuilder(const RowBuilder&) = delete;
  RowBuilder& operator=(const RowBuilder&) = delete;

  // Adds one row, or throws and adds none. With keys, only a row that is `written` means anything.
  Effect Add(const kafka::Record& record, const Examined& examined);
  int64_t rows() const { return own_.size(); }
  bool IsFull() const;
  Batch Finish();

  // Empty for a pipeline that appends.
  const std::vector<Field>& keys() const { return keys_; }

 private:
  Effect AddKeyed(const kafka::Record& record, const Examined& examined);
  Effect AddChangeEvent(const kafka::Record& record, const Examined& examined);
  std::optional<Values> KeyIn(payload::Column& row) const;
  Values RequireKeyIn(payload::Column& row) const;
  Values KeyOf(const kafka::Record& record);

  const Site& site_;
  Intake& intake_;
  payload::Decoder key_decoder_;
  std::vector<Field> keys_;
  bool is_keyed_by_bytes_;
  payload::Column own_;
  payload::Column value_;
  payload::Column key_;
  EnvelopeWriter envelope_;
};

}  // namespace tarn::pipeline
