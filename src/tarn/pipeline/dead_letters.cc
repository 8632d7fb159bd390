#include "tarn/pipeline/dead_letters.h"

#include <arrow/api.h>

#include "tarn/base/text.h"
#include "tarn/engine/row_reader.h"
#include "tarn/engine/table_writer.h"

namespace tarn::pipeline {

namespace {

std::vector<Field> LetterColumns() {
  std::vector<Field> columns = ArchiveColumns();
  columns.insert(columns.begin(), {.name = "reason", .type = {TypeId::kString}});
  columns.push_back({.name = "topic_id", .type = {TypeId::kString}});
  columns.push_back({.name = "target", .type = {TypeId::kString}});
  return columns;
}

// So that an erasure can name it.
void NoteOnMain(const Site& site, const TablePtr& main, const std::string& name) {
  const std::string known = GetText(main->properties(), property::kDeadLetterTables, "");
  if (std::ranges::contains(Split(known, ','), name)) return;
  site.catalog.Commit(
      main->Stage(alter::SetProperties{
          {{std::string(property::kDeadLetterTables), known.empty() ? name : known + "," + name}}}),
      site.stop);
}

// An owner who was granted the table gets its dead letters too.
void ShareWithOwner(const Site& site, const Table& main, const Table& letters) {
  const AccessStore access = site.catalog.access();
  for (const Role& role : access.Roles()) {
    for (const auto& [privilege, on] : role.grants) {
      if (role.name == site.spec->owner && privilege == Privilege::kManage && !on.name.empty() &&
          on.Covers(main.name()))
        access.SetGrants(role.name, {&privilege, 1}, letters.name(), /*is_granted=*/true);
    }
  }
}

}  // namespace

DeadLetters::DeadLetters(const Site& site, std::string topic_id)
    : site_(site),
      topic_id_(std::move(topic_id)),
      table_(site.catalog.FindTable(site.spec->DeadLettersFor(site.topic))),
      bookmark_(table_ ? table_->BookmarkOf(Source()) : std::nullopt) {}

void DeadLetters::ForEach(
    const Predicate& filter,
    const std::function<void(const kafka::Record&, const FileTask&, int64_t)>& visit) const {
  if (!table_) return;
  std::vector<Field> columns = RecordColumns(*table_);
  const auto topic_id = table_->schema().Ancestry(table_->schema().Get(FieldPath{"topic_id"}).id);
  const auto target = table_->schema().Ancestry(table_->schema().Get(FieldPath{"target"}).id);
  columns.insert(columns.end(),
                 {*topic_id[0], *target[0], {hidden::kPosition, "_pos", {TypeId::kLong}}});
  const RowReader reader(site_.engine, *table_, columns);
  const Value wanted = Target();
  for (const ScanPlan plan = table_->Plan(table_->Head(), filter);
       const FileTask& task : plan.tasks) {
    reader.Read(task, [&](const Batch& batch) {
      ThrowIfStopped(site_.stop);
      const auto ids = ScalarColumn(batch, topic_id);
      const auto names = ScalarColumn(batch, target);
      ForEachRecord(
          batch, site_.spec->cluster, site_.topic, [&](int32_t row, const kafka::Record& record) {
            if (ValueAt(*ids, {TypeId::kString}, row) == topic_id_ &&
                ValueAt(*names, {TypeId::kString}, row) == wanted)
              visit(record, task, batch->column_data().back()->GetValues<int64_t>(1)[row]);
          });
    });
  }
}

std::set<Place> DeadLetters::From(const Offsets& offsets) const {
  std::set<Place> places;

  if (!bookmark_) return places;
  const auto start = [&](int32_t partition) {
    return offsets.contains(partition) ? offsets.at(partition) : 0;
  };
  int64_t least = INT64_MAX;
  for (const auto& [partition, end] : bookmark_->offsets) {
    if (end > start(partition)) least = std::min(least, start(partition));
  }
  if (least == INT64_MAX) return places;
  ForEach(Predicate::Of(Predicate::kGreaterOrEqual,
                        table_->schema().Get(FieldPath{"kafka", "offset"}), {least}),
          [&](const kafka::Record& record, const FileTask&, int64_t) {
            if (record.offset >= start(record.partition))
              places.emplace(record.partition, record.offset);
          });
  return places;
}

TablePtr DeadLetters::Create(const Table& main) const {
  TableDefinition definition{LetterColumns()};
  for (const std::string_view key : {property::kOwner, property::kSensitivity}) {
    if (main.properties().contains(key)) definition.properties.insert(*main.properties().find(key));
  }
  definition.properties.emplace(std::string(property::kMetricsPrefix) + "value_bytes", "counts");
  return site_.NewTable(site_.spec->DeadLettersFor(site_.topic), definition);
}

void DeadLetters::Add(std::span<const Rejected> letters, const Offsets& to,
                      const std::string& main_table_id) {
  if (letters.empty()) return;
  const TablePtr main = site_.Reload(main_table_id);

  const bool is_new = !table_;
  const TablePtr table = is_new ? Create(*main) : site_.WithColumns(table_, {LetterColumns()});
  NoteOnMain(site_, main, table->name().ToString());

  const auto files = std::make_shared<PendingFiles>(table->store());
  TableWriter writer(*table, table->schema().fields, *files, kWriterResources);
  payload::Column rows = payload::Column::Struct(table->schema().fields);
  EnvelopeWriter envelope(rows, *site_.spec, site_.topic, site_.catalog.clock().NowMs());
  Advance advance{
      Source(), topic_id_, bookmark_ ? bookmark_->offsets : Offsets(), {}, std::ssize(letters)};
  advance.is_reset =
      bookmark_ && (bookmark_->is_rolled_back || bookmark_->incarnation != topic_id_);
  if (advance.is_reset && bookmark_->incarnation == topic_id_) advance.to = advance.from;
  const auto flush = [&] {
    writer.Append(payload::BatchOf(table->schema().fields, std::array{rows.Finish()}));
  };
  for (const auto& [record, reason] : letters) {
    envelope.Add(*record, nullptr);
    rows.Find("reason")->AddText(payload::IsUtf8(reason) ? reason : PercentEncode(reason));
    rows.Find("topic_id")->AddText(topic_id_);
    rows.Find("target")->AddText(Target());
    rows.End();
    if (rows.size() % 1024 == 0) flush();
    const auto old = advance.from.find(record->partition);
    advance.to[record->partition] =
        std::max(to.at(record->partition), old != advance.from.end() ? old->second : 0);
  }
  flush();
  try {
    table_ = site_.catalog.Commit(
        table->Stage({.added = writer.Finish(), .advance = advance}, files), site_.stop);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kAlreadyExists && site_.catalog.FindTable(table->name()))
      throw Conflict("{}", error.what());
    throw;
  }
  if (!bookmark_ || advance.is_reset) bookmark_ = {topic_id_};
  for (const auto& [partition, offset] : advance.to) bookmark_->offsets[partition] = offset;
  if (is_new) ShareWithOwner(site_, *main, *table_);
}

}  // namespace tarn::pipeline
