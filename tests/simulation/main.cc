// Runs the simulation: `tarn_simulation FIRST LAST` for those seeds, or `tarn_simulation --sweep
// SEED` for a crash at each call of each kind of step. With --trace in front it prints every call.
// Even seeds have an Iceberg table, and odd ones a Delta table.
#include <deque>

#include "simulation/steps.h"
#include "tarn/base/chance.h"

namespace tarn::simulation {
namespace {

constexpr size_t kProcesses = 3;

// Names and ids decide the order of files, so they follow from the seed too.
Dice& NameDice() {
  static Dice dice(0);
  return dice;
}

class Run {
 public:
  // The last engine is the judge's.
  Run(uint64_t seed, bool prints_trace, std::deque<Engine>& engines)
      : world_((NameDice() = Dice(~seed), seed), prints_trace),
        setup_(DrawSetup(world_.dice, seed % 2 == 1)),
        judge_(world_, engines.back(), setup_, topic_),
        steps_(world_.dice, setup_, topic_, judge_) {
    for (size_t i = 0; i < kProcesses; ++i)
      processes_.emplace_back(engines[i],
                              judge_.NewLife(std::string(1, static_cast<char>('A' + i))));
  }

  const World& world() const { return world_; }
  std::vector<std::string> kinds() const { return steps_.names(); }

  void Wander() {
    Dice& dice = world_.dice;
    const Odds odds = {.faults = dice.Pick({0, 15, 60, 60}),
                       .full_disks = dice.Pick({0, 0, 400}),
                       .clock_jumps = dice.Pick({0, 100})};
    Do({"insert"});
    for (int round = 0; round < 6 && world_.violation().empty(); ++round) {
      world_.odds = odds;
      world_.odds.switches = dice.Pick({3, 15, 60});
      std::vector<std::function<void()>> lives;
      lives.reserve(kProcesses);
      for (Process& process : processes_) {
        lives.emplace_back([&, count = dice.Below(3)] {
          for (int64_t i = 0; i < count; ++i) judge_.Try(process, steps_.For(process));
        });
      }
      world_.Together(lives);
      Wait(dice.Pick({int64_t{0}, kHourMs, kDayMs, 4 * kDayMs, 4 * kDayMs, 40 * kDayMs}));
    }
    Recover();
  }

  // False if the step has fewer calls.
  bool CrashAt(const std::string& kind, int64_t call) {
    Do({"insert", "insert", "update"});
    Wait(40 * kDayMs);
    Do({"insert"});
    Wait(4 * kDayMs);
    world_.Aim(call, Fault::kCrash);
    Do({kind});
    const bool has_hit = world_.has_hit();
    Recover();
    return has_hit;
  }

 private:
  void Do(const std::vector<std::string>& names) {
    for (const std::string& name : names) judge_.Try(processes_[0], steps_.Named(name));
  }

  // Days pass only between steps, since the orphan window is a promise about how long one takes.
  void Wait(int64_t ms) {
    world_.Note("time passes: " + FormatDuration(ms));
    world_.clock->Sleep(std::chrono::milliseconds(ms));
  }

  // Whatever has happened, all works again once the faults end.
  void Recover() {
    world_.Aim(-1, Fault::kNone);
    for (Process& process : processes_) {
      if (process.in_transaction()) judge_.Try(process, steps_.Commit(process));
    }
    if (setup_.pipeline) judge_.Try(processes_[1], steps_.Drain());
    Do({"insert"});
    Wait(4 * kDayMs);
    for (const char* name : {"orphans", "retention"}) {
      Step step = steps_.Named(name);
      step.must_succeed = true;
      judge_.Try(processes_[2], step);
    }
    judge_.Conclude();
  }

  World world_;
  Setup setup_;
  Topic topic_;
  Judge judge_;
  Steps steps_;
  std::deque<Process> processes_;
};

class Runner {
 public:
  explicit Runner(bool prints_trace) : prints_trace_(prints_trace) {
    // Started now, since that draws an id, which would shift those of the first seed.
    for (size_t i = 0; i <= kProcesses; ++i) engines_.emplace_back(Resources{1, kGiB}).database();
  }

  void Wander(uint64_t seed) {
    Run run(seed, prints_trace_, engines_);
    run.Wander();
    Report(fmt::format("seed {}", seed), run.world());
  }

  void Sweep(uint64_t seed) {
    for (const std::string& kind : Run(seed, false, engines_).kinds()) {
      for (bool has_hit = true; has_hit;) {
        const int64_t call = tally_["crashes in " + kind];
        Run run(seed, prints_trace_, engines_);
        has_hit = run.CrashAt(kind, call);
        tally_["crashes in " + kind] += has_hit;
        Report(fmt::format("call {} of {}", call, kind), run.world());
      }
    }
  }

  int Finish() const {
    for (const auto& [what, count] : tally_) fmt::println("tally {} = {}", what, count);
    return failures_ > 0 ? 1 : 0;
  }

 private:
  void Report(const std::string& name, const World& world) {
    for (const auto& [what, count] : world.tally) tally_[what] += count;
    failures_ += !world.violation().empty();
    fmt::println("{} {}", name,
                 world.violation().empty() ? fmt::format("holds: {:016x}", world.digest())
                                           : "FAILS: " + world.violation());
    std::fflush(stdout);
  }

  bool prints_trace_;
  std::deque<Engine> engines_;
  std::map<std::string, int64_t> tally_;
  int64_t failures_ = 0;
};

int Main(std::span<const std::string> arguments) {
  const bool prints_trace = !arguments.empty() && arguments[0] == "--trace";
  arguments = arguments.subspan(prints_trace ? 1 : 0);
  if (arguments.size() != 2)
    throw Invalid("usage: tarn_simulation [--trace] FIRST LAST | --sweep SEED");
  Runner runner(prints_trace);
  const uint64_t last = std::stoull(arguments[1]);
  if (arguments[0] == "--sweep") {
    runner.Sweep(last);
  } else {
    for (uint64_t seed = std::stoull(arguments[0]); seed <= last; ++seed) runner.Wander(seed);
  }
  return runner.Finish();
}

}  // namespace
}  // namespace tarn::simulation

uint64_t tarn::RandomBits() { return simulation::NameDice().Bits(); }

bool tarn::SpreadsWork() { return false; }

int main(int argc, char** argv) {
  try {
    return tarn::simulation::Main(std::vector<std::string>(argv + 1, argv + argc));
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "error: %s\n", failure.what());
    return 2;
  }
}
