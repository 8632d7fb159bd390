#include "simulation/judge.h"

#include <algorithm>
#include <ranges>

#include "tarn/maintenance/check.h"

namespace tarn::simulation {
namespace {

template <typename... Args>
void Require(bool holds, fmt::format_string<Args...> format, Args&&... args) {
  if (!holds) throw std::logic_error(fmt::format(format, std::forward<Args>(args)...));
}

State StateOfRows(const test::Rows& rows) {
  State state;
  for (const std::string& row : rows) {
    const std::vector<std::string> cells = Split(row, ',');
    state.emplace(std::stoll(cells[0]), std::stoll(cells[1]));
  }
  return state;
}

State Without(const State& state, const State& others) {
  State rest;
  std::ranges::set_difference(state, others, std::inserter(rest, rest.end()));
  return rest;
}

std::string Listed(const State& state) {
  std::string text;
  for (const auto& [id, v] : state | std::views::take(8)) text += fmt::format(" ({}, {})", id, v);
  return Counted(std::ssize(state), "row") + text;
}

void RequireSame(const State& found, const State& expected, std::string_view what) {
  Require(found == expected, "{} lacks {}, and has {} too many", what,
          Listed(Without(expected, found)), Listed(Without(found, expected)));
}

int64_t OffsetIn(const Offsets& offsets, int32_t partition) {
  return offsets.contains(partition) ? offsets.at(partition) : 0;
}

std::string EditionOf(const Table& table) {
  const auto facts = table.Facts() | std::ranges::to<std::map>();
  return fmt::format("{} {}", facts.at("metadata_location"), table.Head().snapshot.value_or(-1));
}

std::string CreateStatement(const Setup& setup) {
  std::vector<std::string> properties;
  for (const auto& [key, value] : setup.properties)
    properties.push_back(fmt::format("'{}' = '{}'", key, value));
  return fmt::format(
      "CREATE TABLE db.t (id bigint, part int, v bigint, pad string) {} {} TBLPROPERTIES ({})",
      setup.is_delta ? "USING delta" : "", setup.is_partitioned ? "PARTITIONED BY (part)" : "",
      Join(properties, ", "));
}

}  // namespace

Judge::Judge(World& world, Engine& engine, const Setup& setup, const Topic& topic)
    : world_(world),
      setup_(setup),
      topic_(topic),
      own_(engine, {.world = world, .is_immune = true, .on_read = [this](const std::string& file) {
                      needed_.insert(file);
                    }}) {
  world.Note(CreateStatement(setup));
  own_.Sql("CREATE DATABASE db; " + CreateStatement(setup));
  const TablePtr table = own_.catalog().LoadTable({"db", "t"});
  location_ = table->location();
  for (const Version& version : table->versions()) known_[version.id];
  refs_ = table->refs();
  edition_ = EditionOf(*table);
  // Bait for a deletion that goes by a prefix, or starts too high.
  for (const char* folder : {"-next-door/data", "/.."})
    world.store->Put(location_ + folder + "/stray.parquet", "");
}

Life Judge::NewLife(const std::string& name) {
  return {.world = world_,
          .name = name,
          .on_commit = [this, name] { HearCommit(name); },
          .on_destroy =
              [this](const std::string& file) {
                has_lost_file_ |= needed_.contains(file);
                world_.tally["files deleted that a snapshot had held"] += needed_.contains(file);
                if (!IsWithin(file, location_) && !file.contains("/t_dead_letters-"))
                  world_.Violate("a file outside the table was deleted: " + file);
              }};
}

std::vector<SnapshotId> Judge::snapshots() const {
  return known_ | std::views::keys | std::ranges::to<std::vector>();
}

void Judge::Examine(std::string_view when, const std::function<void()>& check) {
  if (!world_.violation().empty()) return;
  try {
    check();
  } catch (const std::exception& failure) {
    world_.Violate(fmt::format("{}: {}", when, failure.what()));
  }
}

test::Rows Judge::Read(SnapshotId snapshot) {
  test::Rows rows = own_.Sql(fmt::format("SELECT id, v{} FROM db.t VERSION AS OF {}",
                                         setup_.has_row_ids ? ", _row_id" : "", snapshot));
  std::ranges::sort(rows);
  return rows;
}

const Judge::Known& Judge::Head(const std::string& branch) const {
  static const Known empty;
  return refs_.contains(branch) ? known_.at(refs_.at(branch).snapshot) : empty;
}

void Judge::HearCommit(const std::string& process) {
  Running& by = *std::ranges::find(running_, process, &Running::process);
  Examine("after a commit of " + by.step->name, [&] {
    const TablePtr table = own_.catalog().LoadTable({"db", "t"});
    if (std::exchange(edition_, EditionOf(*table)) == EditionOf(*table)) return;
    world_.Note(fmt::format("  {} has committed {}", process, edition_));
    ++by.commits;
    ++world_.tally["commits of " + by.step->name];
    JudgeCommit(by, *table);
    for (Running& each : running_) each.seen.push_back(Head(each.step->branch).state);
  });
}

void Judge::JudgeCommit(Running& by, const Table& table) {
  const Step& step = *by.step;
  Require(step.kind != Step::kReads && step.kind != Step::kLooks, "it should only read");
  Require(step.kind != Step::kWrites || by.commits == 1, "it has committed twice");
  Require(table.properties().contains(kForeignProperty), "a property has gone");
  const Offsets offsets = table.BookmarkOf(kSource).value_or(Bookmark()).offsets;
  for (const Version& version : table.versions()) {
    if (known_.contains(version.id)) continue;
    test::Rows rows = Read(version.id);
    State state = StateOfRows(rows);
    known_[version.id] = {std::move(state), std::move(rows), version.timestamp_ms};
  }
  const auto refs = table.refs();
  if (step.kind != Step::kMovesRefs) {
    for (const auto& [name, ref] : refs_) Require(refs.contains(name), "the ref {} has gone", name);
    for (const auto& [name, ref] : refs) JudgeBranch(by, name, known_.at(ref.snapshot), offsets);
  }
  refs_ = refs;
  offsets_ = offsets;
  JudgeLosses(step, table);
}

void Judge::JudgeBranch(const Running& by, const std::string& branch, const Known& now,
                        const Offsets& offsets) {
  const Step& step = *by.step;
  const Known& before = Head(branch);
  State expected = before.state;
  if (branch == kMainBranch) TakeMessages(expected, offsets);
  if (branch == step.branch && step.kind == Step::kWrites) step.apply(expected);
  if (branch == step.branch && step.kind == Step::kErases) {
    for (const Row& gone : Without(before.state, now.state)) {
      if (step.filter.holds(gone)) expected.erase(expected.find(gone));
    }
  }
  RequireSame(now.state, expected, branch);
  const bool keeps_rows = step.kind != Step::kWrites && step.kind != Step::kErases;
  Require(!keeps_rows || offsets != offsets_ || now.rows == before.rows, "row ids have changed");
  std::set<std::string_view> ids;
  for (const std::string_view row : now.rows) ids.insert(row.substr(row.rfind(',')));
  Require(!setup_.has_row_ids || ids.size() == now.rows.size(), "two rows have one row id");
}

void Judge::JudgeLosses(const Step& by, const Table& table) {
  const std::vector<SnapshotId> retained = IdsOf(table.versions());
  std::erase_if(known_, [&](const auto& entry) {
    const auto& [id, known] = entry;
    if (std::ranges::contains(retained, id)) return false;
    const int64_t age_ms = world_.clock->NowMs() - known.timestamp_ms + 2 * kMostSkewMs;
    Require(by.kind == Step::kErases || (by.kind == Step::kExpires && age_ms >= kRetentionMs),
            "snapshot {} has gone before its time", id);
    ++world_.tally["snapshots expired"];
    return true;
  });
}

void Judge::TakeMessages(State& state, const Offsets& to) const {
  for (int32_t partition = 0; partition < std::ssize(topic_); ++partition) {
    const int64_t first = OffsetIn(offsets_, partition);
    Require(first <= OffsetIn(to, partition), "an offset has moved back");
    for (int64_t offset = first; offset < OffsetIn(to, partition); ++offset) {
      const Message& message = topic_[partition].at(offset);
      if (message.kind == Message::kGarbage) continue;
      if (setup_.pipeline == pipeline::Spec::kUpsert)
        std::erase_if(state, [&](const Row& row) { return row.first == message.row.first; });
      if (message.kind == Message::kRow) state.insert(message.row);
    }
  }
}

void Judge::Try(Process& process, const Step& step) {
  Life& life = process.life();
  world_.Note(fmt::format("{} starts {} {}", life.name, step.name, step.detail));
  const auto running = running_.insert(running_.end(), {&step, life.name});
  running->seen.push_back(Head(step.branch).state);
  for (Running& each : running_) each.had_company |= running_.size() > 1;
  life.faults = life.changes = life.data_reads = 0;
  test::Rows result;
  std::optional<Error> failure;
  try {
    result = step.run(process);
  } catch (const Error& error) {
    failure = error;
  } catch (const std::exception& other) {
    world_.Violate(fmt::format("{} has thrown what is no Error: {}", step.name, other.what()));
  }
  world_.Note(
      fmt::format("{} ends {}: {}", life.name, step.name, failure ? failure->what() : "done"));
  ++world_.tally[life.is_over ? "steps that crashed"
                 : failure    ? "steps that failed"
                              : "steps done"];
  Examine("after " + step.name, [&] {
    Require(step.kind != Step::kLooks || life.changes + life.data_reads == 0,
            "it has changed storage or read data");
    // Nobody hears the outcome of a process that has died.
    if (!life.is_over)
      JudgeOutcome(*running, result, failure ? &*failure : nullptr, life.faults > 0);
    if (std::exchange(has_lost_file_, false)) ReviewSnapshots();
  });
  running_.erase(running);
  if (life.is_over) process.Restart();
}

void Judge::JudgeOutcome(const Running& running, const test::Rows& result, const Error* failure,
                         bool had_fault) {
  const Step& step = *running.step;
  if (failure != nullptr) {
    // The file of a commit that crashed stops deletion until the next commit.
    const bool is_in_doubt =
        !step.must_succeed && std::string_view(failure->what()).contains("catalog does not know");
    Require(had_fault || running.had_company || step.may_be_refused || is_in_doubt,
            "it has failed for no reason: {}", failure->what());
    Require(step.kind != Step::kWrites || running.commits == 0 ||
                failure->kind() == ErrorKind::kCommitUnknown,
            "it has committed, and says that it has not: {}", failure->what());
  } else if (step.kind == Step::kWrites && running.commits == 0) {
    const auto is_left_alone = [&](const State& state) {
      State after = state;
      step.apply(after);
      return after == state;
    };
    Require(std::ranges::any_of(running.seen, is_left_alone), "it is done without a commit");
  } else if (step.kind == Step::kReads) {
    const State answer = StateOfRows(result);
    const auto gives_it = [&](const State& state) {
      return std::ranges::equal(state | std::views::filter(step.filter.holds), answer);
    };
    Require(std::ranges::any_of(running.seen, gives_it), "no state gives {}", Listed(answer));
  }
}

// As a process that has just started, so that no cache stands in for a file.
void Judge::ReviewSnapshots() {
  own_.Restart();
  needed_.clear();
  for (const auto& [id, known] : known_) {
    const test::Rows rows = Read(id);
    RequireSame(StateOfRows(rows), known.state, fmt::format("snapshot {}", id));
    Require(rows == known.rows, "the row ids of snapshot {} have changed", id);
  }
}

void Judge::ReviewDeadLetters() {
  test::Rows letters;
  if (own_.catalog().FindTable({"db", "t_dead_letters"}))
    letters = own_.Sql(R"(SELECT kafka.partition, kafka."offset" FROM db.t_dead_letters)");
  State expected;
  for (int32_t partition = 0; partition < std::ssize(topic_); ++partition) {
    Require(OffsetIn(offsets_, partition) == std::ssize(topic_[partition]), "records were left");
    for (int64_t offset = 0; offset < std::ssize(topic_[partition]); ++offset) {
      if (topic_[partition][offset].kind == Message::kGarbage) expected.emplace(partition, offset);
    }
  }
  RequireSame(StateOfRows(letters), expected, "the table of dead letters");
}

void Judge::Conclude() {
  Examine("in the end", [&] {
    ReviewSnapshots();
    ReviewDeadLetters();
    const Catalog& catalog = own_.catalog();
    std::vector<TablePtr> tables = {catalog.LoadTable({"db", "t"})};
    if (setup_.has_view)
      tables.push_back(catalog.AsIceberg(catalog.FindMetadata({"db", "t"}).value()));
    for (const TablePtr& table : tables) {
      const CheckReport report = CheckTable(own_.engine(), *table, /*deep=*/true, {});
      Require(report.faults.empty(), "{}: {}", table->format(), Join(report.faults, "; "));
    }
  });
}

}  // namespace tarn::simulation
