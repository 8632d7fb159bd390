// Holds the table against the model. It hears of each commit at the moment that it lands, so it
// knows their order, and expects the result of running the steps one by one in that order.
#pragma once

#include <list>

#include "simulation/model.h"

namespace tarn::simulation {

inline constexpr const char* kSource = "cluster/topic";
inline constexpr const char* kForeignProperty = "another.engine.setting";
inline constexpr int64_t kRetentionMs = 2 * kDayMs;

class Judge {
 public:
  // Creates the table db.t. Keeps the references.
  Judge(World& world, Engine& engine, const Setup& setup, const Topic& topic);

  // A life whose commits and deletions it hears of.
  Life NewLife(const std::string& name);
  // Runs the step, and checks its outcome and then the table.
  void Try(Process& process, const Step& step);
  // The checks that are too slow for each step.
  void Conclude();

  const std::map<std::string, Ref>& refs() const { return refs_; }
  std::vector<SnapshotId> snapshots() const;
  const State& StateOf(SnapshotId snapshot) const { return known_.at(snapshot).state; }

 private:
  struct Known {
    State state;
    test::Rows rows;  // As they were first read, with their ids.
    int64_t timestamp_ms = 0;
  };
  struct Running {
    const Step* step;
    std::string process;
    int64_t commits = 0;
    bool had_company = false;
    std::vector<State> seen;  // Each state that its branch has had meanwhile.
  };

  // Turns what `check` throws into a violation.
  void Examine(std::string_view when, const std::function<void()>& check);
  test::Rows Read(SnapshotId snapshot);
  const Known& Head(const std::string& branch) const;

  void HearCommit(const std::string& process);
  void JudgeCommit(Running& by, const Table& table);
  void JudgeBranch(const Running& by, const std::string& branch, const Known& now,
                   const Offsets& offsets);
  void JudgeLosses(const Step& by, const Table& table);
  void TakeMessages(State& state, const Offsets& to) const;
  void JudgeOutcome(const Running& running, const test::Rows& result, const Error* failure,
                    bool had_fault);
  void ReviewSnapshots();
  void ReviewDeadLetters();

  World& world_;
  const Setup& setup_;
  const Topic& topic_;
  std::set<std::string> needed_;  // What it has read since the last review.
  bool has_lost_file_ = false;
  Process own_;
  std::string location_;

  std::map<SnapshotId, Known> known_;  // The retained ones.
  std::map<std::string, Ref> refs_;
  Offsets offsets_;
  std::string edition_;  // Tells a commit to this table from one to another.
  std::list<Running> running_;
};

}  // namespace tarn::simulation
