// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes seeded random kernels that have no data race, and whose barriers and
// lane operations the whole group reaches.

#ifndef OFFLOAD_UNITTESTS_COMPILER_RANDOMKERNEL_H
#define OFFLOAD_UNITTESTS_COMPILER_RANDOMKERNEL_H

#include <array>
#include <cstdint>
#include <string>

namespace offload::test {

/// Takes (uint32_t *Out, const uint32_t *In, uint32_t Total, uint32_t Knob),
/// where Total is the number of work-items.
struct RandomKernel {
  /// The words of In; and of Out, for each work-item.
  static constexpr uint32_t InputSize = 16384, OutputsPerItem = 16;
  /// Comes once, before the kernels.
  static const char *const Prelude;

  explicit RandomKernel(uint64_t Seed);

  std::string Name, Source;
  /// Zeros if any will do.
  std::array<uint32_t, 3> RequiredShape = {};
};

/// Odd and even ones, with whole and partial warps.
constexpr std::array<uint32_t, 3> RandomKernelShapes[] = {
    {1, 1, 1},  {7, 3, 2},  {32, 1, 1}, {33, 1, 1}, {17, 2, 1},  {16, 16, 1},
    {24, 4, 1}, {64, 1, 2}, {8, 4, 1},  {3, 32, 1}, {100, 1, 1}, {256, 1, 1}};

} // namespace offload::test

#endif // OFFLOAD_UNITTESTS_COMPILER_RANDOMKERNEL_H
