// What the simulated table should hold, and the steps that change it. It knows nothing of files.
#pragma once

#include <array>
#include <functional>
#include <set>

#include "simulation/process.h"
#include "tarn/pipeline/spec.h"

namespace tarn::simulation {

// The columns `id` and `v`.
using Row = std::pair<int64_t, int64_t>;
using State = std::multiset<Row>;

// A condition in SQL, and the same for the model.
struct Filter {
  std::string sql = "true";
  std::function<bool(const Row&)> holds = [](const Row&) { return true; };
};

struct Message {
  enum Kind { kRow, kTombstone, kGarbage };

  Kind kind = kRow;
  Row row;
};
// By partition and offset.
using Topic = std::array<std::vector<Message>, 2>;

// How one run's table is set up.
struct Setup {
  bool is_delta = false;
  bool has_row_ids = false;
  bool is_partitioned = false;
  bool is_bulky = false;  // Some files are large enough to be spliced, and to change tier.
  bool has_view = false;
  std::optional<pipeline::Spec::Mode> pipeline;
  pipeline::Spec::WriteMode write_mode = pipeline::Spec::kAsTheTableSays;
  Properties properties;
};

struct Step {
  // What it may do to the table, apart from taking records of the topic.
  enum Kind {
    kWrites,     // One commit at most, which does `apply`.
    kErases,     // Any commits, which remove only rows that meet `filter`, and any snapshots.
    kMovesRefs,  // To snapshots that exist.
    kMaintains,  // Any commits, which change no row and no row id.
    kExpires,    // The same, and it removes snapshots that are past retention.
    kReads,      // It gives the rows that meet `filter`, as of some moment while it ran.
    kLooks,      // It changes nothing and opens no data file.
  };

  std::string name;
  std::string detail;
  Kind kind = kMaintains;
  std::function<test::Rows(Process&)> run;
  std::function<void(State&)> apply;
  Filter filter;
  std::string branch{kMainBranch};
  bool may_be_refused = false;  // Even without a fault or a rival.
  bool must_succeed = false;
};

}  // namespace tarn::simulation
