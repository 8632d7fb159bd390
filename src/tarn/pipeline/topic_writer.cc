#include "tarn/pipeline/topic_writer.h"

namespace tarn::pipeline {

TopicWriter::TopicWriter(Site site, Describe describe, const std::string& known_table_id)
    : site_(std::move(site)), describe_(std::move(describe)) {
  const kafka::TopicInfo info = describe_();
  const TablePtr table =
      known_table_id.empty() ? site_.OpenTable(info) : site_.Reload(known_table_id);
  table_id_ = table->id();
  bookmark_ = site_.RequireBookmark(*table, info);
  dead_letters_.emplace(site_, info.id);
  already_dead_ = dead_letters_->From(bookmark_.offsets);
}

void TopicWriter::Check() const {
  site_.RequireBookmark(*site_.Reload(table_id_), {bookmark_.incarnation});
}

void TopicWriter::Write(std::vector<kafka::Record>& records, const Offsets& ends) {
  // Asked after the records were read, this proves that they are of the bookmark's topic.
  const kafka::TopicInfo info = describe_();
  if (!already_dead_.empty())
    std::erase_if(records, [&](const kafka::Record& record) {
      return already_dead_.contains({record.partition, record.offset});
    });
  std::span<const kafka::Record> rest = records;
  do {
    const TablePtr table = site_.Reload(table_id_);
    // The commit decides. This spares a stale writer the work, and the dead letters a second copy.
    RequireUnmoved(site_.RequireBookmark(*table, info).offsets, bookmark_.offsets, ends,
                   site_.source());
    rest = rest.subspan(WritePart(table, rest, ends));
  } while (!rest.empty());
}

size_t TopicWriter::WritePart(const TablePtr& table, std::span<const kafka::Record> records,
                              Offsets ends) {
  Delivery delivery(site_, table, records, site_.spec->stops_at_bad_records);
  if (delivery.taken() < records.size()) {
    ends.clear();
    for (const kafka::Record& record : records.first(delivery.taken()))
      ends[record.partition] = record.offset + 1;
  }
  if (!ends.empty()) {
    // First, so that a crash in between loses none.
    dead_letters_->Add(delivery.rejected(), ends, table_id_);
    delivery.Commit({site_.source(), bookmark_.incarnation, bookmark_.offsets, ends,
                     static_cast<int64_t>(delivery.taken())});
    for (const auto& [partition, end] : ends) bookmark_.offsets[partition] = end;
  }
  if (delivery.halt()) throw Halt(*delivery.halt());
  return delivery.taken();
}

}  // namespace tarn::pipeline
