// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What each arithmetic instruction computes, after NVIDIA's "Parallel Thread
// Execution ISA".

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_OPERATIONS_H
#define OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_OPERATIONS_H

#include "ptx/Instruction.h"

#include <algorithm>
#include <map>
#include <string_view>

namespace fakecuda::ptx {

struct Operation {
  /// A letter for each input: t has the instruction's last type and r its
  /// first, u has 32 bits and w 64, p is a predicate, a is an address, and c is
  /// the carry, which is not written.
  std::string_view Signature;
  unsigned NumOutputs;
  /// Null if there are two outputs.
  ComputeFn Compute;
  Instruction::RunFn Run;
  /// Otherwise it is applied to each element of a packed type.
  bool TakesWholeRegisters = false;

  void bindTo(Instruction &I) const;
};

/// \p Name includes a qualifier that picks the operation, as in `mul.wide`.
const Operation *findOperation(std::string_view Name, const Qualifiers &How);

using OperationTable = std::map<std::string_view, Operation>;
const OperationTable &integerOperations();
const OperationTable &floatOperations();

/// A result with a carry, or two predicates.
struct TwoResults {
  uint64_t First, Second;
};

template <size_t NumInputs, typename Fn>
void runInLanes(const Instruction &I, Register *Registers, LaneMask Lanes) {
  // Copies, since the compiler must assume that writing a register changes I.
  const Qualifiers How = I.How;
  Operand Inputs[NumInputs];
  std::copy_n(I.Inputs.data(), NumInputs, Inputs);
  uint64_t *First = Registers[I.Outputs.front()].Lanes;
  uint64_t *Second = Registers[I.Outputs.back()].Lanes;
  forEachLane(Lanes, [&](unsigned Lane) {
    uint64_t In[NumInputs];
    for (size_t Index = 0; Index < NumInputs; ++Index)
      In[Index] = Inputs[Index].read(Registers, Lane);
    const auto Result = Fn()(How, In);
    if constexpr (std::is_same_v<decltype(Result), const TwoResults>) {
      First[Lane] = Result.First;
      Second[Lane] = Result.Second;
    } else {
      First[Lane] = Result;
    }
  });
}

template <size_t Size, typename Fn>
Operation describe(const char (&Signature)[Size], Fn, bool IsWhole = false) {
  constexpr Instruction::RunFn Run = runInLanes<Size - 1, Fn>;
  if constexpr (std::is_same_v<decltype(Fn()({}, nullptr)), TwoResults>)
    return {Signature, 2, nullptr, Run, true};
  else
    return {Signature, 1,
            [](const Qualifiers &How, const uint64_t *In) -> uint64_t {
              return Fn()(How, In);
            },
            Run, IsWhole};
}

#define PTX_FUNCTION(...)                                                      \
  []([[maybe_unused]] const Qualifiers &How, const uint64_t *In) {             \
    return __VA_ARGS__;                                                        \
  }
/// A line of a table. The result is an expression of How and In.
#define OPERATION(Name, Signature, ...)                                        \
  {Name, describe(Signature, PTX_FUNCTION(__VA_ARGS__))}
#define WHOLE_OPERATION(Name, Signature, ...)                                  \
  {Name, describe(Signature, PTX_FUNCTION(__VA_ARGS__), true)}

/// Joins the outcome of a comparison with a predicate.
inline uint64_t join(const Qualifiers &How, bool Holds, uint64_t Predicate) {
  return How.Junction >> (Holds * 2 + Predicate) & 1;
}

/// What `setp` gives: the comparison, and its opposite.
inline TwoResults predicatesOf(const Qualifiers &How, Outcome Found,
                               uint64_t Predicate) {
  const bool Holds = (Found & How.Accepted) != 0;
  return {join(How, Holds, Predicate), join(How, !Holds, Predicate)};
}

template <typename T> Outcome outcomeOf(T Left, T Right) {
  if (Left == Right)
    return Equal;
  return Left < Right ? Less : Left > Right ? Greater : Unordered;
}

inline Outcome compareIntegers(ScalarType Type, uint64_t Left, uint64_t Right) {
  return Type.isSigned() ? outcomeOf<int64_t>(Left, Right)
                         : outcomeOf(Left, Right);
}

} // namespace fakecuda::ptx

#endif // OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_OPERATIONS_H
