#include "tarn/pipeline/archive.h"

#include <arrow/api.h>

#include "tarn/engine/row_reader.h"
#include "tarn/engine/sorter.h"
#include "tarn/engine/table_writer.h"
#include "tarn/kafka/producer.h"
#include "tarn/parquet/arrow_io.h"
#include "tarn/pipeline/envelope.h"

namespace tarn::pipeline {

namespace {

Predicate FilterOf(const Site& site, const Field& kafka, std::span<const Range> ranges) {
  const auto member = [&](const char* name) -> const Field& {
    return *FindByName(kafka.type.fields, name);
  };
  std::vector<Predicate> any;
  for (const Range& range : ranges) {
    std::vector<Predicate> all = {
        Predicate::Of(Predicate::kIn, member("topic"), {site.topic}),
        Predicate::Of(Predicate::kGreaterOrEqual, member("offset"), {range.first_offset}),
        Predicate::Of(Predicate::kLessOrEqual, member("offset"), {range.last_offset})};
    if (range.partition)
      all.push_back(Predicate::Of(Predicate::kIn, member("partition"), {*range.partition}));
    if (range.first_ms != INT64_MIN)
      all.push_back(
          Predicate::Of(Predicate::kGreaterOrEqual, member("timestamp"), {range.first_ms * 1000}));
    if (range.last_ms != INT64_MAX)
      all.push_back(
          Predicate::Of(Predicate::kLessOrEqual, member("timestamp"), {range.last_ms * 1000}));
    any.push_back(Predicate::All(std::move(all)));
  }
  return Predicate::Any(std::move(any));
}

}  // namespace

bool Range::Has(const kafka::Record& record) const {
  return partition.value_or(record.partition) == record.partition &&
         record.offset >= first_offset && record.offset <= last_offset &&
         record.timestamp_ms >= first_ms && record.timestamp_ms <= last_ms;
}

void ReadArchive(const Site& site, const Table& table, std::span<const Range> ranges,
                 const std::function<void(const kafka::Record&)>& visit) {
  const std::vector<Field> columns = RecordColumns(table);
  if (ranges.empty()) return;
  const ScanPlan plan = table.Plan(table.Head(), FilterOf(site, columns.back(), ranges));
  RowReader reader(site.engine, table, columns);
  reader.Prepare(plan.tasks, site.stop);
  Sorter sorter(site.engine.resources(), plan.total_bytes);
  payload::Column order({.name = "order", .type = {TypeId::kBinary}});
  int64_t count = 0;  // Makes the keys of duplicates differ.
  for (const FileTask& task : plan.tasks) {
    reader.Read(task, [&](const Batch& batch) {
      ThrowIfStopped(site.stop);
      std::vector<int32_t> rows;
      ForEachRecord(
          batch, site.spec->cluster, site.topic, [&](int32_t row, const kafka::Record& record) {
            if (std::ranges::none_of(ranges, [&](const Range& range) { return range.Has(record); }))
              return;
            rows.push_back(row);
            order.AddText(BigBytes(record.partition) + BigBytes(record.offset) + BigBytes(count++));
          });
      if (!rows.empty())
        sorter.Add(
            Check(TakeRows(batch, rows)->AddColumn(batch->num_columns(), "order", order.Finish())));
    });
  }
  sorter.Drain(
      kRowGroupRows,
      [&](const Batch& slice) {
        return [&, slice] {
          ForEachRecord(slice, site.spec->cluster, site.topic,
                        [&](int32_t, const kafka::Record& record) { visit(record); });
        };
      },
      site.stop);
}

int64_t Republish(const Site& site, const Range& range, const kafka::Settings& cluster,
                  const std::string& topic, bool repartitions) {
  const TablePtr table = site.catalog.LoadTable(site.table_name());
  if (site.spec->is_flat)
    throw Invalid("{} is flat, and so does not have the records' bytes", table->name().ToString());
  kafka::Producer producer(cluster, topic, site.stop);
  const int32_t partitions = producer.Describe(topic).partitions;
  const Offsets offsets = table->BookmarkOf(site.source()).value_or(Bookmark()).offsets;
  if (const int32_t last = range.partition.value_or(offsets.empty() ? 0 : offsets.rbegin()->first);
      !repartitions && last >= partitions)
    throw Invalid("the topic {} has no partition {}", topic, last)
        .Hint("give it more partitions, or add --repartition to choose them by key");
  int64_t count = 0;
  ReadArchive(site, *table, {&range, 1}, [&](kafka::Record record) {
    if (repartitions) record.partition = -1;
    producer.Send(record);
    ++count;
  });
  producer.Flush();
  return count;
}

}  // namespace tarn::pipeline
