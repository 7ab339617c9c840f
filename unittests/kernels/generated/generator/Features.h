// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What a generated kernel may contain. Each seed picks some of these.

#ifndef OFFLOAD_UNITTESTS_KERNELS_GENERATED_GENERATOR_FEATURES_H
#define OFFLOAD_UNITTESTS_KERNELS_GENERATED_GENERATOR_FEATURES_H

#include <bitset>
#include <string>

namespace offload::test::generated {

// clang-format off
#define FOR_EACH_KERNEL_FEATURE(X)                                             \
  X(Branches) X(ShortCircuits) X(Switches) X(Loops) X(EmptyLoopHeaders)        \
  X(BreakAndContinue) X(Gotos) X(IrreducibleLoops) X(ComputedGotos)            \
  X(EarlyReturns) X(Exits) X(Barriers) X(DivergentBarriers)                    \
  X(LeavingBarrierLoops) X(Votes) X(Matches) X(Shuffles) X(ShuffleWidths)      \
  X(LaneSums) X(LaneSyncs) X(PartialMasks) X(LaneMask) X(NestedLaneMask)       \
  X(LocalMemory) X(InitializedLocalMemory) X(DynamicLocalMemory) X(Pointers)   \
  X(AddressSpaceTests) X(PrivateArrays) X(SizedArrays) X(StrideLoops)          \
  X(Atomics) X(FloatAtomics) X(Calls) X(IndirectCalls) X(VariadicCalls)        \
  X(Recursion) X(Structs) X(Unions) X(PackedStructs) X(BitFields)              \
  X(ByteCopies) X(Tables) X(GlobalVariables) X(NarrowIntegers) X(LongIntegers) \
  X(BitInts) X(Int128) X(Division) X(IntegerBuiltins) X(Vectors) X(Floats)     \
  X(Halves) X(BFloats) X(Dimensions) X(RaggedGroups) X(RequiredGroupSize)
// clang-format on

#define AS_ENUMERATOR(Name) Name,
enum class Feature { FOR_EACH_KERNEL_FEATURE(AS_ENUMERATOR) Count };
#undef AS_ENUMERATOR

using Features = std::bitset<size_t(Feature::Count)>;

/// Reads names that commas separate. Throws if one is unknown.
Features featuresNamed(const std::string &List);
std::string namesOf(const Features &Listed);

} // namespace offload::test::generated

#endif // OFFLOAD_UNITTESTS_KERNELS_GENERATED_GENERATOR_FEATURES_H
