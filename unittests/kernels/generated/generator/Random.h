// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The same numbers everywhere, which <random>'s distributions do not promise.

#ifndef OFFLOAD_UNITTESTS_KERNELS_GENERATED_GENERATOR_RANDOM_H
#define OFFLOAD_UNITTESTS_KERNELS_GENERATED_GENERATOR_RANDOM_H

#include <cstdint>
#include <initializer_list>
#include <vector>

namespace offload::test::generated {

/// SplitMix64.
class Random {
public:
  explicit Random(uint64_t Seed) : State(Seed) {}

  uint64_t next() {
    uint64_t Value = State += 0x9e3779b97f4a7c15;
    Value = (Value ^ Value >> 30) * 0xbf58476d1ce4e5b9;
    Value = (Value ^ Value >> 27) * 0x94d049bb133111eb;
    return Value ^ Value >> 31;
  }
  unsigned below(uint64_t Limit) { return next() % Limit; }
  unsigned between(unsigned First, unsigned Last) {
    return First + below(Last - First + 1);
  }
  bool oneIn(unsigned Count) { return below(Count) == 0; }

  template <typename T> T pick(std::initializer_list<T> Choices) {
    return Choices.begin()[below(Choices.size())];
  }
  template <typename T> T pick(const std::vector<T> &Choices) {
    return Choices[below(Choices.size())];
  }

private:
  uint64_t State;
};

} // namespace offload::test::generated

#endif // OFFLOAD_UNITTESTS_KERNELS_GENERATED_GENERATOR_RANDOM_H
