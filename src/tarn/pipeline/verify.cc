#include "tarn/pipeline/verify.h"

#include "tarn/base/clock.h"
#include "tarn/kafka/fetcher.h"
#include "tarn/pipeline/dead_letters.h"

namespace tarn::pipeline {

namespace {

// Kafka's records in the ranges, which each have a partition, in their order.
class RangeReader {
 public:
  RangeReader(const Site& site, kafka::Fetcher& fetcher, std::span<const Range> ranges)
      : site_(site), fetcher_(fetcher), ranges_(ranges) {}

  // Null at the end. It is good until the next call.
  const kafka::Record* Next() {
    for (const Stopwatch watch; !ranges_.empty();) {
      ThrowIfStopped(site_.stop);
      const Range& range = ranges_[0];
      if (!std::exchange(is_reading_, true))
        fetcher_.Start({{site_.topic, {{*range.partition, range.first_offset}}}});
      const kafka::Fetched* fetched = fetcher_.Poll(100);
      if (fetched == nullptr && watch.Seconds() > 60)
        throw Error(ErrorKind::kUnavailable, "Kafka sends no records of {}", site_.topic);
      if (fetched == nullptr || fetched->record.partition != range.partition) continue;
      if (fetched->kind > kafka::Fetched::kEnd)
        throw Error(ErrorKind::kUnavailable, "cannot read {}: {}", site_.topic, fetched->error);
      if (fetched->kind == kafka::Fetched::kRecord && fetched->record.offset <= range.last_offset) {
        if (range.Has(fetched->record)) return &fetched->record;
        continue;
      }
      fetcher_.Stop({{site_.topic, {{*range.partition, 0}}}});
      is_reading_ = false;
      ranges_ = ranges_.subspan(1);
    }
    return nullptr;
  }

 private:
  const Site& site_;
  kafka::Fetcher& fetcher_;
  std::span<const Range> ranges_;
  bool is_reading_ = false;
};

Place PlaceOf(const kafka::Record& record) { return {record.partition, record.offset}; }

void NoteFault(VerifyReport& report, const char* kind, const std::string& topic, Place place) {
  auto& faults = report.faults;
  if (!faults.empty() && faults.back().kind == kind && faults.back().topic == topic &&
      faults.back().partition == place.first && faults.back().last_offset + 1 >= place.second) {
    faults.back().last_offset = place.second;
  } else if (faults.size() < 100) {
    faults.push_back({kind, topic, place.first, place.second, place.second});
  }
}

}  // namespace

void Verify(const Site& site, const kafka::Settings& cluster, const Range& range,
            std::optional<int64_t> sample, VerifyReport& report) {
  if (site.spec->mode != Spec::kAppend)
    throw Invalid(
        "the table of {} keeps only the last record of each key, so it cannot be verified",
        site.spec->name);
  kafka::Fetcher fetcher(cluster);
  const kafka::TopicInfo info = fetcher.Describe(site.topic);
  const TablePtr table = site.catalog.LoadTable(site.table_name());
  const Bookmark bookmark = site.RequireBookmark(*table, info);
  // Loaded after the table, since a letter is committed before its batch.
  std::set<Place> dead;
  DeadLetters(site, info.id)
      .ForEach({}, [&](const kafka::Record& record, const FileTask&, int64_t) {
        dead.insert(PlaceOf(record));
      });

  auto starts = fetcher.OffsetsAt(
      {{site.topic, info}}, range.first_ms > 0 ? range.first_ms : kafka::kEarliest)[site.topic];
  std::vector<Range> ranges;
  for (const auto& [partition, end] : bookmark.offsets) {
    Range part = range;
    part.partition = partition;
    part.first_offset =
        std::max({range.first_offset, starts[partition],
                  bookmark.starts.contains(partition) ? bookmark.starts.at(partition) : 0});
    part.last_offset = std::min(range.last_offset, end - 1);
    if (const int64_t count = part.last_offset - part.first_offset + 1; sample && count > *sample) {
      part.first_offset += RandomPositive() % (count - *sample + 1);
      part.last_offset = part.first_offset + *sample - 1;
    }
    if (range.partition.value_or(partition) == partition && part.first_offset <= part.last_offset)
      ranges.push_back(part);
  }

  RangeReader kafka(site, fetcher, ranges);
  const kafka::Record* original = kafka.Next();
  const auto pass_until = [&](Place place) {
    for (; original != nullptr && PlaceOf(*original) < place; original = kafka.Next()) {
      ++report.checked;
      const bool is_dead = dead.contains(PlaceOf(*original));
      ++(is_dead ? report.dead_letters : report.gaps);
      if (!is_dead) NoteFault(report, "gap", site.topic, PlaceOf(*original));
    }
  };
  Place previous = {-1, -1};
  ReadArchive(site, *table, ranges, [&](const kafka::Record& row) {
    const Place place = PlaceOf(row);
    if (std::exchange(previous, place) == place) {
      ++report.duplicates;
      return NoteFault(report, "duplicate", site.topic, place);
    }
    pass_until(place);
    if (original == nullptr || PlaceOf(*original) != place) {
      ++report.only_in_table;
      return;
    }
    ++report.checked;
    if (row.timestamp_ms != original->timestamp_ms ||
        (!site.spec->is_flat && (row.key != original->key || row.value != original->value ||
                                 row.headers != original->headers))) {
      ++report.changed;
      NoteFault(report, "changed", site.topic, place);
    }
    original = kafka.Next();
  });
  pass_until({INT32_MAX, INT64_MAX});
}

}  // namespace tarn::pipeline
