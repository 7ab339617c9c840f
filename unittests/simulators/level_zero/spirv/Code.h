// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A kernel as it is run: blocks of steps, each of which makes one scalar in
// every active lane.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_CODE_H
#define OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_CODE_H

#include "Addresses.h"

#include <span>

namespace fakeze::spirv {

constexpr unsigned MaxLanes = 32;
using LaneMask = uint32_t;

class Subgroup;
struct Step;

using Handler = void (*)(const Step &, Subgroup &);
/// Runs once for all the sub-groups that take part.
using Collective = void (*)(const Step &, std::span<Subgroup>);
/// The operation of an atomic or a reduction.
using Combiner = uint64_t (*)(unsigned Bits, uint64_t, uint64_t, uint64_t);

/// A row of the registers, which has a place for each lane. Row 0 is for
/// operands that a step does not have.
struct Scalar {
  uint32_t Row = 0;
  uint32_t Bits = 0;
};

struct Step {
  Handler Run = nullptr;
  /// Never the row of an input.
  Scalar Out;
  std::array<Scalar, 4> In = {};
  /// Each handler gives these its own meaning.
  uint64_t Literal = 0;
  uint32_t Variant = 0;
  Combiner Combine = nullptr;
  /// Of an access to memory.
  Space Where = Space::Global;
  uint32_t Alignment = 1;
  /// The offset of its instruction.
  uint32_t Origin = 0;
};

struct Block {
  struct Case {
    uint64_t Value;
    uint32_t Target;
  };

  enum Ending {
    /// To the case of the selector's value, or else to Next.
    Branch,
    /// Back to the start of a loop, which is Next.
    Repeat,
    /// Of the function at Next. It returns to the following block.
    Call,
    Return,
    /// With the whole group, which then goes on at the following block.
    Meet
  };

  std::vector<Step> Steps;
  Ending End = Branch;
  uint32_t Next = 0;
  Scalar Selector;
  /// Sorted by value.
  std::vector<Case> Cases;
  /// What the group does when it has met, if anything.
  Collective Together = nullptr;
  Step Meeting;
};

struct Kernel {
  struct Parameter {
    bool IsLocal = false;
    uint64_t Size = 0;
    /// Of the local memory.
    uint64_t Alignment = 1;
  };

  /// Fills the rows that stay the same from group to group.
  std::vector<Step> Setup;
  /// One work-item runs these before its group starts.
  std::vector<Step> GroupSetup;
  /// It starts at the first. Of a function's blocks with waiting lanes, the
  /// earliest runs next.
  std::vector<Block> Blocks;

  uint32_t NumRows = 1;
  unsigned SubgroupSize = MaxLanes;
  std::vector<Parameter> Parameters;
  /// No function calls itself, so each variable has a place of its own.
  Layout Private;
  Layout Local = Layout(LocalBase);
  /// The bytes that variables start with.
  std::vector<std::string> Images;
};

/// Lets the scalars that live within one block share rows, so that the
/// registers stay in the cache.
void shareRows(Kernel &Code);

} // namespace fakeze::spirv

#endif // OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_CODE_H
