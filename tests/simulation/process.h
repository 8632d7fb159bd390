// One simulated Tarn process: a catalog and a SQL session, whose every call to storage or to the
// database passes through the world.
#pragma once

#include "simulation/world.h"
#include "support/collector.h"

namespace tarn::simulation {

// No process's clock is further than this from the store's.
inline constexpr int64_t kMostSkewMs = 5 * kHourMs;

// From a start of a process to its crash. After that, none of its calls has any effect.
struct Life {
  // Lets others run, and gives what befalls the call. Throws if that is a failure or a crash.
  Fault Enter(std::string_view call, std::string_view object, bool writes);
  // After the call's effect. Throws if its reply is lost.
  void Leave(Fault fault, ErrorKind kind = ErrorKind::kUnavailable);

  World& world;
  std::string name;
  bool is_immune = false;  // It has no fault, never gives way, and leaves no trace.
  // Called as soon as one of its calls may have committed to a table.
  std::function<void()> on_commit = [] {};
  std::function<void(const std::string&)> on_read = [](const std::string&) {};
  std::function<void(const std::string&)> on_destroy = [](const std::string&) {};

  bool is_over = false;
  int64_t skew_ms = 0;
  int transactions = 0;  // That it is inside. Others cannot run then.
  int64_t faults = 0;
  int64_t changes = 0;  // To storage.
  int64_t data_reads = 0;
};

class Process {
 public:
  // Keeps the reference.
  Process(Engine& engine, Life first);

  // As after a crash, with nothing cached.
  void Restart();

  Life& life() { return *life_; }
  Engine& engine() { return engine_; }
  Catalog& catalog() { return *catalog_; }
  bool in_transaction() const { return session_->in_transaction(); }
  test::Rows Sql(const std::string& script) { return test::Collect(*session_, script); }

 private:
  Engine& engine_;
  const Life first_;
  std::shared_ptr<Life> life_;
  std::unique_ptr<Catalog> catalog_;
  std::unique_ptr<sql::Session> session_;
};

}  // namespace tarn::simulation
