// What the simulated processes share: storage, the catalog's database, time, and who runs next.
// Each process has a thread, but only one runs at a time, so a seed fixes the order of everything.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <set>

#include "simulation/dice.h"
#include "support/memory_store.h"
#include "tarn/catalog/database.h"

namespace tarn::simulation {

inline constexpr const char* kWarehouse = "s3://lake/warehouse";

enum class Fault {
  kNone,
  kFailure,     // The call has no effect, and says so.
  kShortWrite,  // Part of the bytes arrive, and that shows only when the object is closed.
  kLostReply,   // The call has its effect, and says that it failed.
  kCrash,       // The process dies before the call.
  kLateCrash,   // It dies after the call has had its effect.
};

// One in so many calls has each of these. Zero is never.
struct Odds {
  int64_t switches = 0;
  int64_t faults = 0;
  int64_t full_disks = 0;
  int64_t clock_jumps = 0;
};

class TrueClock final : public Clock {
 public:
  int64_t NowMs() const override { return now_ms_; }
  void Sleep(std::chrono::milliseconds time) override { now_ms_ += time.count(); }

 private:
  std::atomic<int64_t> now_ms_ = 1'750'000'000'000;
};

class World {
 public:
  World(uint64_t seed, bool prints_trace);

  // Runs them to their ends. They give way to each other in MaybeSwitch.
  void Together(const std::vector<std::function<void()>>& lives);
  void MaybeSwitch();

  // What befalls the next call.
  Fault Draw(bool writes);
  // From now on only the call with this number, from 0, has a fault.
  void Aim(int64_t call, Fault fault);
  bool has_hit() const { return aimed_call_ < 0; }

  // Adds a line to the trace.
  void Note(std::string_view line);
  uint64_t digest() const { return digest_; }

  // Keeps the first. It throws nothing, since Tarn's own code may be on the stack.
  void Violate(std::string violation);
  const std::string& violation() const { return violation_; }

  Dice dice;
  Odds odds;
  const std::shared_ptr<TrueClock> clock = std::make_shared<TrueClock>();
  const std::shared_ptr<test::MemoryStore> store = std::make_shared<test::MemoryStore>(clock);
  const std::unique_ptr<Database> database = Database::Open(":memory:");
  // How often each thing has happened, to show that a run has tested it.
  std::map<std::string, int64_t> tally;

 private:
  void AwaitTurn(size_t life);
  void PassTurn();

  bool prints_trace_;
  uint64_t digest_ = 0;
  std::string violation_;
  int64_t aimed_call_ = -1;
  Fault aimed_fault_ = Fault::kNone;
  int64_t calls_with_full_disk_ = 0;

  std::mutex mutex_;
  std::condition_variable turn_passed_;
  std::set<size_t> living_;
  size_t turn_ = 0;
};

}  // namespace tarn::simulation
