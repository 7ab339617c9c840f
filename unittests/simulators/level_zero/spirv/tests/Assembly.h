// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Kernels from SPIR-V assembly, in which types and constants need no
// declaration.
//
//   %bool %u8 %f32 %v4u32 %a9u64 %Generic_u8    scalars, vectors, arrays,
//   pointers bool:1 u32:-1 f16:0.5 u8:1,2,3 u32:junk     constants; several
//   make a vector %WorkgroupId %SubgroupSize                  built-in
//   variables
//
// A semicolon ends an instruction too. The kernel has %Out, a pointer to words
// of 64 bits; %Id, its linear local id of 32 bits; and %Slot, which points to
// the word of its linear global id. `put TYPE VALUE` stores a value there.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_TESTS_ASSEMBLY_H
#define OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_TESTS_ASSEMBLY_H

#include "Program.h"

#include <gmock/gmock.h>

namespace fakeze::spirv::test {

using Words = std::vector<uint64_t>;

struct Source {
  /// Goes on in the block %Entry. A final OpReturn is added.
  std::string Body;
  /// Decorations, execution modes, types, variables and other functions.
  std::string Rest = {};
  /// After %Out, each as "%Name %Type".
  std::vector<std::string> Parameters = {};
};

/// Gives null and a log as Program::build does.
std::unique_ptr<Program> build(const Source &Text, std::string &Log);

/// The type and the bytes of a constant such as "u32:1,2".
std::pair<std::string, std::string> parseConstant(const std::string &Text);

/// A launch, whose only global memory is Out.
class Trial {
public:
  explicit Trial(const Source &Text, Shape GroupSize = {1, 1, 1},
                 Shape NumGroups = {1, 1, 1});

  /// Empty if it had no violation.
  std::string violation();
  /// Expects no violation, and gives the first words: by default, one for each
  /// work-item.
  Words result(size_t Count = 0);

  /// Zeros at first.
  alignas(128) std::array<uint64_t, 2048> Out = {};
  Dispatch Given;

private:
  std::unique_ptr<Program> Built;
};

/// What \p Wanted gives for each number below \p Count.
template <typename Fn> Words each(uint32_t Count, Fn Wanted) {
  Words All;
  for (uint32_t Index = 0; Index < Count; ++Index)
    All.push_back(Wanted(Index));
  return All;
}

constexpr uint32_t Junk32 = 0xDBDBDBDB;

} // namespace fakeze::spirv::test

#endif // OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_TESTS_ASSEMBLY_H
