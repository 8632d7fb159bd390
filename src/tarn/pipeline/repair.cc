#include "tarn/pipeline/repair.h"

#include <ranges>

#include "tarn/engine/row_deletes.h"
#include "tarn/pipeline/archive.h"
#include "tarn/pipeline/dead_letters.h"

namespace tarn::pipeline {

namespace {

Offsets Chosen(const Site& site, const Origin& origin, Offsets offsets, const Offsets& lows,
               const Offsets& highs) {
  for (const auto& [partition, offset] : origin.offsets) {
    if (partition >= 0 && !lows.contains(partition))
      throw Invalid("the topic {} has no partition {}", site.topic, partition);
    for (const auto& [each, low] : lows) {
      if (partition >= 0 && each != partition) continue;
      if (offset < low || offset > highs.at(each))
        throw Invalid("partition {} of {} has no offset {}", each, site.topic, offset)
            .Hint("it goes from {} to {}", low, highs.at(each));
      offsets[each] = offset;
    }
  }
  return offsets;
}

// Where the rows and the letters cannot commit together, the rows go first. A replay that was cut
// off in between has left letters whose records the table has.
void LeaveOutTaken(const Site& site, const Table& table, std::vector<kafka::Record>& by_offset) {
  std::map<int32_t, Range> ranges;
  for (const kafka::Record& record : by_offset)
    ranges.try_emplace(record.partition, record.partition, record.offset)
        .first->second.last_offset = record.offset;
  std::set<Place> absent;
  for (const kafka::Record& record : by_offset) absent.emplace(record.partition, record.offset);
  ReadArchive(
      site, table, ranges | std::views::values | std::ranges::to<std::vector>(),
      [&](const kafka::Record& record) { absent.erase({record.partition, record.offset}); });
  std::erase_if(by_offset, [&](const kafka::Record& record) {
    return !absent.contains({record.partition, record.offset});
  });
}

// Counts the table's replays, so that of two at once only one commits.
Advance NextReplay(const Site& site, const Table& table) {
  Advance next{site.source() + "#replays", "replays"};
  next.from = table.BookmarkOf(next.source).value_or(Bookmark()).offsets;
  next.to = next.from;
  ++next.to[0];
  return next;
}

}  // namespace

void MoveTo(const Site& site, const kafka::Client& client, const Origin& origin) {
  const kafka::TopicInfo info = client.Describe(site.topic);
  const auto at = [&](int64_t time_ms) {
    return client.OffsetsAt({{site.topic, info}}, time_ms)[site.topic];
  };
  const TablePtr table = site.FindOrDefineTable();
  const Bookmark old = table->BookmarkOf(site.source()).value_or(Bookmark{info.id});
  const bool is_same_topic = old.incarnation == info.id;
  if (!is_same_topic && (origin.kind == Origin::kRows || origin.kind == Origin::kCommitted))
    throw Invalid("the table's offsets are those of an earlier topic {}", site.topic)
        .Hint("give earliest, latest, a time or offsets");
  Advance advance{.source = site.source(), .incarnation = info.id, .is_reset = true};
  switch (origin.kind) {
    case Origin::kEarliest: advance.to = at(kafka::kEarliest); break;
    case Origin::kLatest: advance.to = at(kafka::kLatest); break;
    case Origin::kTime: advance.to = at(origin.time_ms); break;
    case Origin::kCommitted:
      if (old.time_ms == 0)
        throw Invalid("{} has no offsets of {}", table->name().ToString(), site.topic);
      advance.to = old.offsets;
      break;
    case Origin::kOffsets:
      advance.to = Chosen(site, origin, is_same_topic ? old.offsets : Offsets(),
                          at(kafka::kEarliest), at(kafka::kLatest));
      break;
    case Origin::kRows:
      const auto of_rows = table->BookmarkOfRows(site.source());
      if (!of_rows)
        throw NotFound("the snapshot that took the last records of {} has expired", site.topic)
            .Hint("give the offsets after the table's largest kafka.offset in each partition");
      advance.to = old.starts;
      if (of_rows->incarnation != info.id) break;
      for (const auto& [partition, offset] : of_rows->offsets) advance.to[partition] = offset;
  }
  site.catalog.Commit(table->Stage({.advance = advance}, nullptr), site.stop);
}

void Replay(const Site& site, ReplayReport& report) {
  std::set<Place> failed;
  for (;;) {
    const TablePtr table = site.catalog.LoadTable(site.table_name());
    Bookmark bookmark = table->BookmarkOf(site.source()).value_or(Bookmark());
    site.RequireBookmark(*table, {bookmark.incarnation});
    const DeadLetters letters(site, bookmark.incarnation);
    kafka::RecordBuffer batch;
    std::map<std::string, FileTask> tasks;
    std::map<Place, std::vector<std::pair<std::string, int64_t>>> rows;
    letters.ForEach({}, [&](const kafka::Record& record, const FileTask& task, int64_t position) {
      // The pipeline is yet to pass a later one, and would take it a second time.
      const Place place(record.partition, record.offset);
      if (failed.contains(place) || record.offset >= bookmark.offsets[record.partition]) return;
      if (!rows.contains(place) && batch.bytes() >= site.spec->commit_bytes) return;
      if (!rows.contains(place)) batch.Add(record);
      rows[place].emplace_back(task.file->path, position);
      tasks.try_emplace(task.file->path, task);
    });
    if (rows.empty()) return;
    std::ranges::sort(batch.records(), {}, &kafka::Record::offset);
    const bool commits_alone = table->rules().commits_alone;
    if (commits_alone) LeaveOutTaken(site, *table, batch.records());

    Delivery delivery(site, table, batch.records(), /*stops_at_bad_records=*/false);
    if (delivery.halt()) throw Halt(*delivery.halt());
    for (const kafka::Record& later : std::span(batch.records()).subspan(delivery.taken()))
      rows.erase({later.partition, later.offset});
    for (const auto& [record, reason] : delivery.rejected()) {
      rows.erase(*failed.emplace(record->partition, record->offset).first);
      ++report.remaining;
      report.last_reason = reason;
    }
    if (rows.empty()) continue;
    std::map<std::string, RowSet> positions;
    for (const auto& [path, position] : rows | std::views::values | std::views::join)
      positions[path].Add(position);
    std::vector<RowDeletion> deletions;
    deletions.reserve(positions.size());
    for (auto& [path, its] : positions) deletions.push_back({tasks.at(path), std::move(its)});
    const auto files = std::make_shared<PendingFiles>(letters.table()->store());
    Change change{.kind = Change::kModify};
    DeleteRows(site.engine, *letters.table(), std::move(deletions), nullptr, *files, change,
               site.stop);
    // The empty advance makes a rollback over this commit show.
    const Advance advance{site.source(), bookmark.incarnation};
    const TablePtr fewer_letters = letters.table()->Stage(std::move(change), files);
    if (commits_alone) {
      delivery.Commit(advance, nullptr, NextReplay(site, *table));
      site.catalog.Commit(fewer_letters, site.stop);
    } else {
      delivery.Commit(advance, fewer_letters);
    }
    report.replayed += std::ssize(rows);
  }
}

}  // namespace tarn::pipeline
