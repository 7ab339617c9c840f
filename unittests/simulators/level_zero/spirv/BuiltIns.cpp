// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "BuiltIns.h"

namespace fakeze::spirv {
namespace {

using namespace spv;

/// One component of a built-in variable, as one work-item sees it.
struct Question {
  const Launch &launch() const { return Lanes.Parent.Owner; }
  uint64_t groupSize(size_t Of) const { return launch().Given.GroupSize[Of]; }
  uint64_t numGroups(size_t Of) const { return launch().Given.NumGroups[Of]; }
  uint64_t globalSize(size_t Of) const { return numGroups(Of) * groupSize(Of); }

  uint64_t localId(size_t Of) const {
    uint32_t Rest = Lanes.itemOf(Lane);
    for (size_t Before = 0; Before < Of; ++Before)
      Rest /= uint32_t(groupSize(Before));
    return Rest % uint32_t(groupSize(Of));
  }
  uint64_t globalId(size_t Of) const {
    return Lanes.Parent.Id[Of] * groupSize(Of) + localId(Of);
  }
  /// Only the first word of a mask has lanes.
  uint64_t mask(uint64_t Wanted) const {
    return Axis == 0 ? Wanted & Lanes.Present : 0;
  }

  const Subgroup &Lanes;
  unsigned Lane;
  size_t Axis;
};

struct BuiltInRule {
  BuiltIn Which;
  size_t NumComponents;
  Handler Run;
  Translator::Section When = Translator::Setup;
};

template <typename Fn> constexpr Handler answer(Fn) {
  return [](const Step &S, Subgroup &Lanes) {
    Lanes.produce(S, [&](unsigned Lane) -> uint64_t {
      return Fn()(Question{Lanes, Lane, S.Variant});
    });
  };
}

constexpr Handler GroupSize =
    answer([](Question Q) { return Q.groupSize(Q.Axis); });
constexpr Handler NumSubgroups =
    answer([](Question Q) { return Q.launch().numSubgroups(); });
/// A launch has no number of dimensions but those that its sizes show.
constexpr Handler NumDimensions = answer([](Question Q) {
  return Q.globalSize(2) > 1 ? 3 : Q.globalSize(1) > 1 ? 2 : 1;
});
constexpr Handler GlobalLinearId = answer([](Question Q) {
  return (Q.globalId(2) * Q.globalSize(1) + Q.globalId(1)) * Q.globalSize(0) +
         Q.globalId(0);
});

// clang-format off
constexpr BuiltInRule BuiltInRules[] = {
    {BuiltInWorkDim, 1, NumDimensions},
    {BuiltInNumWorkgroups, 3, answer([](Question Q) { return Q.numGroups(Q.Axis); })},
    {BuiltInWorkgroupSize, 3, GroupSize},
    {BuiltInEnqueuedWorkgroupSize, 3, GroupSize},
    {BuiltInGlobalSize, 3, answer([](Question Q) { return Q.globalSize(Q.Axis); })},
    {BuiltInGlobalOffset, 3, answer([](Question) { return 0; })},
    {BuiltInLocalInvocationId, 3, answer([](Question Q) { return Q.localId(Q.Axis); })},
    {BuiltInLocalInvocationIndex, 1, answer([](Question Q) { return Q.Lanes.itemOf(Q.Lane); })},
    {BuiltInWorkgroupId, 3, answer([](Question Q) { return Q.Lanes.Parent.Id[Q.Axis]; }), Translator::Prologue},
    {BuiltInGlobalInvocationId, 3, answer([](Question Q) { return Q.globalId(Q.Axis); }), Translator::Prologue},
    {BuiltInGlobalLinearId, 1, GlobalLinearId, Translator::Prologue},
    {BuiltInSubgroupSize, 1, answer([](Question Q) { return std::popcount(Q.Lanes.Present); })},
    {BuiltInSubgroupMaxSize, 1, answer([](Question Q) { return Q.Lanes.Code.SubgroupSize; })},
    {BuiltInNumSubgroups, 1, NumSubgroups},
    {BuiltInNumEnqueuedSubgroups, 1, NumSubgroups},
    {BuiltInSubgroupId, 1, answer([](Question Q) { return Q.Lanes.Index; })},
    {BuiltInSubgroupLocalInvocationId, 1, answer([](Question Q) { return Q.Lane; })},
    {BuiltInSubgroupEqMask, 4, answer([](Question Q) { return Q.mask(uint64_t(1) << Q.Lane); })},
    {BuiltInSubgroupGeMask, 4, answer([](Question Q) { return Q.mask(~lowBits(Q.Lane)); })},
    {BuiltInSubgroupGtMask, 4, answer([](Question Q) { return Q.mask(~lowBits(Q.Lane + 1)); })},
    {BuiltInSubgroupLeMask, 4, answer([](Question Q) { return Q.mask(lowBits(Q.Lane + 1)); })},
    {BuiltInSubgroupLtMask, 4, answer([](Question Q) { return Q.mask(lowBits(Q.Lane)); })},
};
// clang-format on

const BuiltInRule &ruleFor(BuiltIn Which) {
  for (const BuiltInRule &Each : BuiltInRules)
    if (Each.Which == Which)
      return Each;
  lack("the built-in variable " + std::to_string(Which));
}

Scalar emitComponent(Translator &T, const BuiltInRule &Of, unsigned Bits,
                     uint32_t Axis) {
  Scalar Made;
  T.within(Of.When,
           [&] { Made = T.emit(Bits, {.Run = Of.Run, .Variant = Axis}); });
  return Made;
}

} // namespace

const Value &builtInValue(Translator &T, Id Variable) {
  Value &Known = T.BuiltIns[Variable];
  if (!Known.empty())
    return Known;
  const BuiltInRule &Own = ruleFor(*T.Source.decorations(Variable).BuiltIn);
  const Type &Held = *T.Source.typeOf(Variable).Element;
  if (Held.NumScalars != Own.NumComponents)
    throw BuildFailure{"the built-in variable %" + std::to_string(Variable) +
                       " has the wrong number of components"};
  for (const Type::Field &Each : Held.fields())
    Known.push_back(emitComponent(T, Own, Each.Bits, Known.size()));
  return Known;
}

Scalar builtInScalar(Translator &T, BuiltIn Which, uint32_t Axis) {
  return emitComponent(T, ruleFor(Which), 64, Axis);
}

} // namespace fakeze::spirv
