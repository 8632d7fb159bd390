#include "simulation/process.h"

#include "simulation/seams.h"

namespace tarn::simulation {

Fault Life::Enter(std::string_view call, std::string_view object, bool writes) {
  if (is_immune) return Fault::kNone;
  if (is_over) throw Error(ErrorKind::kUnavailable, "the process has died");
  if (transactions == 0) world.MaybeSwitch();
  if (world.dice.OneIn(world.odds.clock_jumps)) {
    skew_ms = world.dice.Below(2 * kMostSkewMs) - kMostSkewMs;
    ++world.tally["fault: clock jump"];
  }
  const Fault fault = world.Draw(writes);
  world.Note(fmt::format(
      "    {} {} {}{}", name, call, object,
      fault == Fault::kNone ? "" : fmt::format(" FAULT {}", std::to_underlying(fault))));
  faults += fault != Fault::kNone;
  is_over = fault == Fault::kCrash;
  if (is_over || fault == Fault::kFailure)
    throw Error(ErrorKind::kUnavailable, "cannot {} {}: injected fault", call, object);
  return fault;
}

void Life::Leave(Fault fault, ErrorKind kind) {
  if (fault == Fault::kNone) return;
  is_over = fault == Fault::kLateCrash;
  throw Error(kind, "no reply: injected fault");
}

Process::Process(Engine& engine, Life first) : engine_(engine), first_(std::move(first)) {
  Restart();
}

void Process::Restart() {
  session_.reset();
  life_ = std::make_shared<Life>(first_);
  life_->is_immune = true;
  catalog_ = std::make_unique<Catalog>(std::make_unique<PointerStore>(DatabaseOf(life_)),
                                       kWarehouse, StoreOf(life_), ClockOf(life_));
  session_ =
      std::make_unique<sql::Session>(engine_, [this](bool) -> Catalog& { return *catalog_; });
  life_->is_immune = first_.is_immune;
}

}  // namespace tarn::simulation
