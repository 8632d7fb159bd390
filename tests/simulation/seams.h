// The world's storage, database and time, as one life of a process sees them.
#pragma once

#include "simulation/process.h"

namespace tarn::simulation {

StorePtr StoreOf(std::shared_ptr<Life> life);
std::unique_ptr<Database> DatabaseOf(std::shared_ptr<Life> life);
std::shared_ptr<Clock> ClockOf(std::shared_ptr<Life> life);

}  // namespace tarn::simulation
