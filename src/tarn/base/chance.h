// What differs from one run to the next, apart from time and storage. The definitions are weak, so
// that the simulation can link its own, with which a run repeats. Thread-safe.
#pragma once

#include <cstdint>

namespace tarn {

uint64_t RandomBits();

// Whether ParallelFor may use threads.
bool SpreadsWork();

}  // namespace tarn
