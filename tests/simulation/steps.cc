#include "simulation/steps.h"

#include <ranges>

#include "tarn/maintenance/erase.h"
#include "tarn/maintenance/health.h"
#include "tarn/maintenance/runs.h"
#include "tarn/pipeline/topic_writer.h"

namespace tarn::simulation {
namespace {

Step Statement(Step::Kind kind, const std::string& sql) {
  return {.detail = sql, .kind = kind, .run = [sql](Process& process) { return process.Sql(sql); }};
}

// A statement that fails leaves its transaction open.
test::Rows AllOrNothing(Process& process, const std::string& script) {
  try {
    return process.Sql(script);
  } catch (const Error&) {
    if (process.in_transaction()) process.Sql("ROLLBACK");
    throw;
  }
}

Step JobStep(Step::Kind kind, std::function<void(Job&)> work) {
  return {.kind = kind, .run = [work = std::move(work)](Process& process) {
            Job job(process.engine(), process.catalog(), {"db", "t"}, Privilege::kManage);
            work(job);
            return test::Rows();
          }};
}

Step OptimizerStep(OptimizerType type) {
  return JobStep(type == OptimizerType::kRetention ? Step::kExpires : Step::kMaintains,
                 [type](Job& job) {
                   if (const OptimizerRun run = RunOptimizer(job, type, "scheduler");
                       run.status != "succeeded")
                     throw Error(ErrorKind::kUnavailable, "{}", run.error);
                 });
}

std::string ValueOf(const Message& message) {
  const auto& [id, v] = message.row;
  return message.kind == Message::kGarbage
             ? "not JSON"
             : fmt::format(R"({{"id": {}, "part": {}, "v": {}}})", id, id % 3, v);
}

pipeline::SpecPtr PipelineFor(const Setup& setup) {
  auto spec = std::make_shared<pipeline::Spec>();
  spec->name = "pipeline";
  spec->cluster = "cluster";
  spec->topic = "topic";
  spec->table = {"db", "t"};
  spec->is_flat = true;
  spec->mode = *setup.pipeline;
  spec->write_mode = setup.write_mode;
  if (spec->mode == pipeline::Spec::kUpsert) spec->keys = {"id"};
  return spec;
}

// As a pipeline does after it starts: it reads on from the table's offsets.
void Consume(Process& process, const Setup& setup, const Topic& topic, int64_t most) {
  payload::SchemaCache schemas({});
  pipeline::TopicWriter writer(
      {process.catalog(), process.engine(), schemas, PipelineFor(setup), "topic"},
      [] { return kafka::TopicInfo{"incarnation", 2}; }, "");
  for (int batch = 0; batch < 2; ++batch) {
    kafka::RecordBuffer buffer;
    Offsets ends;
    for (int32_t partition = 0; partition < std::ssize(topic); ++partition) {
      const Offsets& taken = writer.bookmark().offsets;
      const int64_t first = taken.contains(partition) ? taken.at(partition) : 0;
      for (int64_t at = first; at < std::ssize(topic[partition]) && at - first < most; ++at) {
        const Message& message = topic[partition][at];
        const std::string key = fmt::format(R"({{"id": {}}})", message.row.first);
        const std::string value = ValueOf(message);
        buffer.Add({partition, at, 1, key,
                    message.kind == Message::kTombstone ? kafka::Bytes() : kafka::Bytes(value)});
        ends[partition] = at + 1;
      }
    }
    if (!ends.empty()) writer.Write(buffer.records(), ends);
  }
}

}  // namespace

Setup DrawSetup(Dice& dice, bool is_delta) {
  using pipeline::Spec;
  Setup setup{.is_delta = is_delta, .is_partitioned = dice.OneIn(2), .is_bulky = dice.OneIn(12)};
  const std::string retention = fmt::format("interval {} hours", kRetentionMs / kHourMs);
  Properties& properties = setup.properties;
  properties = {{kForeignProperty, "kept"},
                {"history.expire.max-snapshot-age-ms", std::to_string(kRetentionMs)},
                {"optimize_rewrite_data_file_threshold", "2"}};
  const bool merges_on_read = !dice.OneIn(3);
  if (is_delta) {
    setup.has_view = !merges_on_read && dice.OneIn(2);
    properties.insert(
        {{"delta.enableDeletionVectors", merges_on_read ? "true" : "false"},
         {"delta.enableChangeDataFeed", dice.Pick({"true", "false", "false"})},
         {"delta.enableInCommitTimestamps", dice.Pick({"true", "false"})},
         {"delta.checkpointInterval", dice.Pick({"3", "10"})},
         {"delta.deletedFileRetentionDuration", retention},
         {"delta.logRetentionDuration", dice.Pick({"interval 3 days", "interval 30 days"})}});
    if (setup.has_view) properties["delta.universalFormat.enabledFormats"] = "iceberg";
  } else {
    setup.has_row_ids = dice.OneIn(2);
    properties.insert({{"format-version", setup.has_row_ids ? "3" : "2"},
                       {"write.metadata.previous-versions-max", dice.Pick({"2", "100"})},
                       {"commit.manifest.min-count-to-merge", dice.Pick({"3", "100"})}});
    for (const char* verb : {"delete", "update", "merge"})
      properties[fmt::format("write.{}.mode", verb)] =
          merges_on_read ? "merge-on-read" : "copy-on-write";
  }
  if (setup.is_bulky)
    properties.insert({{"tarn.tiering", "managed"},
                       {"tarn.tiering.infrequent-after", "1d"},
                       {"tarn.tiering.acknowledge-retrieval-charges", "true"}});
  if (!dice.OneIn(3)) setup.pipeline = dice.Pick({Spec::kAppend, Spec::kUpsert});
  if (setup.pipeline == Spec::kUpsert && !is_delta && !setup.is_partitioned && dice.OneIn(2))
    setup.write_mode = Spec::kEqualityDeletes;
  return setup;
}

Steps::Steps(Dice& dice, const Setup& setup, Topic& topic, const Judge& judge)
    : dice_(dice), setup_(setup), topic_(topic), judge_(judge) {
  using enum OptimizerType;
  choices_ = {
      {"insert", 10, [this] { return Write(&Steps::Insert); }},
      {"delete", 5, [this] { return Write(&Steps::Delete); }},
      {"update", 5, [this] { return Write(&Steps::Update); }},
      {"merge", 4, [this] { return Write(&Steps::Merge); }},
      {"transaction", 2, [this] { return Transaction(); }},
      {"alter", 2, [this] { return Alter(); }},
      {"query", 3, [this] { return Query(); }},
      {"look", 1, [this] { return Look(); }},
      {"erase", 1, [this] { return Erase(); }},
      {"optimize", 4, [this] { return Optimize(); }},
      {"compaction", 4, [] { return OptimizerStep(kCompaction); }},
      {"retention", 6, [] { return OptimizerStep(kRetention); }},
      {"orphans", 4, [] { return OptimizerStep(kOrphans); }},
      {"tiering", setup.is_bulky ? 4 : 0, [] { return OptimizerStep(kTiering); }},
      {"ref", setup.is_delta ? 0 : 3, [this] { return MoveRef(); }},
      // A pipeline pauses when its table is rolled back.
      {"restore", setup.pipeline ? 0 : 4, [this] { return Restore(); }},
      {"ingest", setup.pipeline ? 8 : 0, [this] { return Produce(), Ingest(1 + dice_.Below(4)); }},
  };
  std::erase_if(choices_, [](const Choice& choice) { return choice.weight == 0; });
}

std::vector<std::string> Steps::names() const {
  return choices_ | std::views::transform(&Choice::name) | std::ranges::to<std::vector>();
}

Step Steps::Named(const std::string& name) {
  Step step = std::ranges::find(choices_, name, &Choice::name)->make();
  step.name = name;
  return step;
}

Step Steps::For(Process& process) {
  if (process.in_transaction()) return Commit(process);
  if (dice_.OneIn(25)) return Begin(process);
  std::vector<std::string> urn;
  for (const Choice& choice : choices_) urn.insert(urn.end(), choice.weight, choice.name);
  return Named(dice_.Pick(urn));
}

Filter Steps::DrawFilter() {
  const int64_t id = dice_.Below(next_id_ + 1);
  const int64_t last = id + dice_.Below(setup_.is_bulky ? 300 : 6);
  const int64_t small = dice_.Below(3);
  switch (dice_.Below(5)) {
    case 0:
      return {fmt::format("id % 4 = {}", small),
              [=](const Row& row) { return row.first % 4 == small; }};
    case 1:
      return {fmt::format("part = {}", small),
              [=](const Row& row) { return row.first % 3 == small; }};
    case 2:
      return {fmt::format("v > {}", 40 * small),
              [=](const Row& row) { return row.second > 40 * small; }};
    default:
      return {fmt::format("id BETWEEN {} AND {}", id, last),
              [=](const Row& row) { return row.first >= id && row.first <= last; }};
  }
}

Steps::Edit Steps::Insert(const std::string& table) {
  const bool is_large = setup_.is_bulky && next_id_ < 15'000 && dice_.OneIn(2);
  // All rows of a large one are in one partition.
  const int64_t stride = is_large ? 3 : 1;
  const int64_t first = next_id_;
  const int64_t end = next_id_ += stride * (is_large ? 2100 : 1 + dice_.Below(6));
  const int64_t v = dice_.Below(100);
  return {fmt::format(
              "INSERT INTO {} (id, part, v, pad) SELECT range, range % 3, {}, {} FROM range({}, "
              "{}, {})",
              table, v,
              is_large ? "sha256(range::string) || sha256((-range)::string) || md5(range::string)"
                       : "NULL",
              first, end, stride),
          [=](State& state) {
            for (int64_t id = first; id < end; id += stride) state.emplace(id, v);
          }};
}

Steps::Edit Steps::Delete(const std::string& table) {
  const Filter filter = DrawFilter();
  return {fmt::format("DELETE FROM {} WHERE {}", table, filter.sql),
          [=](State& state) { std::erase_if(state, filter.holds); }};
}

Steps::Edit Steps::Update(const std::string& table) {
  const Filter filter = DrawFilter();
  const int64_t more = 1 + dice_.Below(20);
  return {fmt::format("UPDATE {} SET v = v + {} WHERE {}", table, more, filter.sql),
          [=](State& state) {
            for (const Row& row : std::exchange(state, {}))
              state.emplace(row.first, row.second + (filter.holds(row) ? more : 0));
          }};
}

Steps::Edit Steps::Merge(const std::string& table) {
  const int64_t first = dice_.Below(next_id_ + 1);
  const int64_t end = first + 1 + dice_.Below(4);
  next_id_ = std::max(next_id_, end);
  return {fmt::format("MERGE INTO {} t USING (FROM range({}, {})) s ON t.id = s.range "
                      "WHEN MATCHED AND t.v % 5 = 0 THEN DELETE "
                      "WHEN MATCHED THEN UPDATE SET v = t.v + 1 "
                      "WHEN NOT MATCHED THEN INSERT (id, part, v) VALUES (s.range, s.range % 3, 7)",
                      table, first, end),
          [=](State& state) {
            const State before = std::exchange(state, {});
            for (const auto& [id, v] : before) {
              const bool is_matched = id >= first && id < end;
              if (!is_matched || v % 5 != 0) state.emplace(id, v + is_matched);
            }
            for (int64_t id = first; id < end; ++id) {
              if (!std::ranges::contains(before, id, &Row::first)) state.emplace(id, 7);
            }
          }};
}

Steps::Edit Steps::Several() {
  const Edit first = Insert("db.t");
  const Edit second = (this->*dice_.Pick({&Steps::Insert, &Steps::Delete, &Steps::Update}))("db.t");
  return {fmt::format("BEGIN; {}; {}", first.sql, second.sql), [=](State& state) {
            first.apply(state);
            second.apply(state);
          }};
}

Step Steps::Write(Edit (Steps::*edit)(const std::string&)) {
  const bool is_aside = judge_.refs().contains("side") && dice_.OneIn(4);
  const Edit made = (this->*edit)(is_aside ? R"(db."t@side")" : "db.t");
  Step step = Statement(Step::kWrites, made.sql);
  step.apply = made.apply;
  if (is_aside) step.branch = "side";
  return step;
}

Step Steps::Transaction() {
  const Edit made = Several();
  return {.detail = made.sql,
          .kind = Step::kWrites,
          .run = [=](Process& process) { return AllOrNothing(process, made.sql + "; COMMIT"); },
          .apply = made.apply};
}

// It stays open until the process's next step, which may be days later.
Step Steps::Begin(Process& process) {
  const Edit made = Several();
  open_[process.life().name] = made.apply;
  return {.name = "begin",
          .detail = made.sql,
          .kind = Step::kWrites,
          .run = [=](Process& own) { return AllOrNothing(own, made.sql); },
          .apply = [](State&) {}};
}

Step Steps::Commit(Process& process) {
  Step step = Statement(Step::kWrites, "COMMIT");
  step.name = "commit";
  step.apply = open_.at(process.life().name);
  step.may_be_refused = true;
  return step;
}

Step Steps::Restore() {
  if (judge_.snapshots().empty()) return Query();
  const SnapshotId snapshot = dice_.Pick(judge_.snapshots());
  Step step =
      Statement(Step::kWrites, fmt::format("RESTORE TABLE db.t TO VERSION AS OF {}", snapshot));
  step.apply = [old = judge_.StateOf(snapshot)](State& state) { state = old; };
  return step;
}

Step Steps::MoveRef() {
  if (judge_.snapshots().empty()) return Query();
  const std::string name = dice_.Pick({"side", "tag"});
  const char* kind = name == "side" ? "BRANCH" : "TAG";
  return Statement(Step::kMovesRefs,
                   judge_.refs().contains(name)
                       ? fmt::format("ALTER TABLE db.t DROP {} {}", kind, name)
                       : fmt::format("ALTER TABLE db.t CREATE {} {} AS OF VERSION {}", kind, name,
                                     dice_.Pick(judge_.snapshots())));
}

Step Steps::Alter() {
  std::vector<std::string> changes = {fmt::format("ADD COLUMNS (c{} int)", ++next_name_),
                                      fmt::format("SET TBLPROPERTIES ('p' = '{}')", next_name_)};
  if (!setup_.is_delta) changes.emplace_back("WRITE ORDERED BY v");
  if (!setup_.is_delta && setup_.write_mode != pipeline::Spec::kEqualityDeletes)
    changes.push_back(fmt::format("{} PARTITION FIELD bucket(2, id)", dice_.Pick({"ADD", "DROP"})));
  const std::string change = dice_.Pick(changes);
  Step step = Statement(Step::kMaintains, "ALTER TABLE db.t " + change);
  step.may_be_refused = change.contains("PARTITION FIELD");
  return step;
}

Step Steps::Query() {
  const Filter filter = DrawFilter();
  Step step = Statement(Step::kReads, "SELECT id, v FROM db.t WHERE " + filter.sql);
  step.filter = filter;
  return step;
}

Step Steps::Look() {
  return JobStep(Step::kLooks, [](Job& job) {
    Diagnose(job);
    tarn::Optimize(job, {.dry_run = true});
    Vacuum(job, {.dry_run = true});
  });
}

Step Steps::Erase() {
  const Filter filter = DrawFilter();
  Step step = JobStep(Step::kErases, [=](Job& job) { tarn::Erase(job, {filter.sql}); });
  step.detail = filter.sql;
  step.filter = filter;
  return step;
}

Step Steps::Optimize() {
  return Statement(Step::kMaintains,
                   fmt::format("OPTIMIZE db.t {}",
                               dice_.Pick({"", "INCLUDE COLD", "REWRITE DATA USING SORT BY (v)",
                                           "ZORDER BY (id, v) FULL"})));
}

void Steps::Produce() {
  const bool upserts = setup_.pipeline == pipeline::Spec::kUpsert;
  for (int64_t count = 1 + dice_.Below(6); count > 0; --count) {
    const int64_t id = upserts && dice_.OneIn(2) ? dice_.Below(next_id_ + 1) : next_id_++;
    const Message::Kind kind = dice_.OneIn(15)             ? Message::kGarbage
                               : upserts && dice_.OneIn(5) ? Message::kTombstone
                                                           : Message::kRow;
    topic_[id % 2].push_back({kind, Row(id, dice_.Below(100))});
  }
}

Step Steps::Ingest(int64_t most) {
  return {.name = "ingest", .run = [this, most](Process& process) {
            Consume(process, setup_, topic_, most);
            return test::Rows();
          }};
}

Step Steps::Drain() { return Ingest(INT64_MAX); }

}  // namespace tarn::simulation
