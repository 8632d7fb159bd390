// The simulation's only source of chance. It gives the same numbers with every compiler.
#pragma once

#include <cstdint>
#include <iterator>
#include <random>

namespace tarn::simulation {

class Dice {
 public:
  explicit Dice(uint64_t seed) : bits_(seed) {}

  uint64_t Bits() { return bits_(); }
  int64_t Below(int64_t end) { return static_cast<int64_t>(bits_() % static_cast<uint64_t>(end)); }
  bool OneIn(int64_t count) { return count > 0 && Below(count) == 0; }

  template <typename Choices>
  auto Pick(const Choices& choices) {
    return *std::next(std::begin(choices), Below(std::ssize(choices)));
  }
  template <typename T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[Below(std::ssize(choices))];
  }

 private:
  std::mt19937_64 bits_;
};

}  // namespace tarn::simulation
