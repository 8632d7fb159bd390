#include "tarn/base/chance.h"

#include <random>

namespace tarn {

[[gnu::weak]] uint64_t RandomBits() {
  thread_local std::random_device device;
  return uint64_t{device()} << 32 | device();
}

[[gnu::weak]] bool SpreadsWork() { return true; }

}  // namespace tarn
