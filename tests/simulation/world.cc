#include "simulation/world.h"

#include <array>
#include <thread>

namespace tarn::simulation {

World::World(uint64_t seed, bool prints_trace) : dice(seed), prints_trace_(prints_trace) {}

void World::AwaitTurn(size_t life) {
  std::unique_lock lock(mutex_);
  turn_passed_.wait(lock, [&] { return turn_ == life; });
}

void World::PassTurn() {
  if (living_.empty()) return;
  const std::scoped_lock lock(mutex_);
  turn_ = dice.Pick(living_);
  turn_passed_.notify_all();
}

void World::Together(const std::vector<std::function<void()>>& lives) {
  for (size_t life = 0; life < lives.size(); ++life) living_.insert(life);
  PassTurn();
  std::vector<std::jthread> threads;
  threads.reserve(lives.size());
  for (size_t life = 0; life < lives.size(); ++life) {
    threads.emplace_back([&, life] {
      AwaitTurn(life);
      lives[life]();
      living_.erase(life);
      PassTurn();
    });
  }
}

void World::MaybeSwitch() {
  if (living_.size() < 2 || !dice.OneIn(odds.switches)) return;
  const size_t own = turn_;
  PassTurn();
  AwaitTurn(own);
}

void World::Aim(int64_t call, Fault fault) {
  odds = {};
  calls_with_full_disk_ = 0;
  aimed_call_ = call;
  aimed_fault_ = fault;
}

Fault World::Draw(bool writes) {
  using enum Fault;
  clock->Sleep(std::chrono::milliseconds(dice.Below(5)));
  if (std::exchange(aimed_call_, aimed_call_ - 1) == 0) return aimed_fault_;
  if (dice.OneIn(odds.full_disks)) calls_with_full_disk_ = 1 + dice.Below(60);
  --calls_with_full_disk_;
  if (calls_with_full_disk_ >= 0 && writes) {
    ++tally["fault: full disk"];
    return dice.Pick({kFailure, kShortWrite});
  }
  // Reads are the great majority of calls, and the least delicate.
  if (!dice.OneIn(writes ? odds.faults : 8 * odds.faults)) return kNone;
  const Fault fault = writes ? dice.Pick({kFailure, kShortWrite, kLostReply, kCrash, kLateCrash})
                             : dice.Pick({kFailure, kFailure, kCrash});
  constexpr std::array kNames = {"", "failure", "short write", "lost reply", "crash", "crash"};
  ++tally[fmt::format("fault: {}", kNames[std::to_underlying(fault)])];
  return fault;
}

void World::Note(std::string_view line) {
  digest_ = digest_ * 1'000'003 + std::hash<std::string_view>()(line);
  if (prints_trace_) fmt::println("{}", line);
}

void World::Violate(std::string violation) {
  Note("VIOLATION: " + violation);
  if (violation_.empty()) violation_ = std::move(violation);
}

}  // namespace tarn::simulation
