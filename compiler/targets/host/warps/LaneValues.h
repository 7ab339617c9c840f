// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The forms in which the code for a warp holds each value of one work-item: as
// one scalar for all lanes, as the first lane's and a stride, or as a vector.

#ifndef OFFLOAD_COMPILER_TARGETS_HOST_WARPS_LANEVALUES_H
#define OFFLOAD_COMPILER_TARGETS_HOST_WARPS_LANEVALUES_H

#include "neutral/Operations.h"
#include "targets/host/warps/Strides.h"
#include "targets/host/warps/Warps.h"

namespace offload::compiler::host {

class LaneValues {
public:
  static constexpr llvm::Align ScratchAlignment = llvm::Align::Constant<64>();

  LaneValues(llvm::IRBuilder<> &B, const Divergence &Lanes,
             const Strides &Steps, unsigned Width, VectorUnit Unit)
      : B(B), Lanes(Lanes), Steps(Steps), Width(Width), Unit(Unit) {}

  llvm::VectorType *vectorTypeOf(llvm::Type *T) const {
    return llvm::FixedVectorType::get(T, Width);
  }

  /// For one that is the same in all lanes, or has a stride: that of lane 0,
  /// whether that is active or not.
  llvm::Value *firstOf(llvm::Value *V) const;
  /// Whether its stride holds.
  llvm::Value *holds(llvm::Value *V) const;
  /// For one that has a stride.
  llvm::Value *lastOf(llvm::Value *V);
  /// Whether its lanes rise or fall without wrapping around.
  llvm::Value *isMonotonic(llvm::Value *V, bool IsSigned);
  llvm::Value *vectorOf(llvm::Value *V);
  /// The first for one that is the same in all lanes, and else the vector.
  llvm::Value *heldOf(llvm::Value *V) {
    return Lanes.varies(*V) ? vectorOf(V) : firstOf(V);
  }

  void setFirst(llvm::Value &V, llvm::Value *First) { Firsts[&V] = First; }
  void setHeld(llvm::Value &V, llvm::Value *Held) {
    (Lanes.varies(V) ? Vectors : Firsts)[&V] = Held;
  }
  /// Computes the first lane of an instruction with a stride, and if that
  /// holds.
  void defineStrided(llvm::Instruction &I);

  /// Adds a copy of \p I with other operands.
  llvm::Instruction *
  copy(llvm::Instruction &I,
       llvm::function_ref<llvm::Value *(llvm::Value *)> Replace);

  /// A set of lanes is a word, with a bit for each.
  llvm::Value *bitsOf(llvm::Value *Truths);
  llvm::Value *truthsOf(llvm::Value *Bits);
  llvm::Value *allLanes() const {
    return B.getInt32(llvm::maskTrailingOnes<uint32_t>(Width));
  }
  /// Whether all lanes are known to be active.
  bool isWhole() const;

  /// Has the instructions written twice, for where the condition holds, as is
  /// likely, and for where it does not.
  void inBothCases(llvm::Value *Condition,
                   llvm::ArrayRef<llvm::Instruction *> Range,
                   llvm::function_ref<void(bool Holds)> Write);

  /// Gives a value in the lane that runs.
  using LaneFn = llvm::function_ref<llvm::Value *(llvm::Value *)>;
  /// Adds a loop over the active lanes. Gives the vector of what \p Body gives,
  /// if that is not null.
  llvm::Value *forEachLane(llvm::function_ref<llvm::Value *(LaneFn)> Body);
  /// A variable for a vector, which serves until the next loop over the lanes.
  llvm::Value *scratchFor(llvm::Type *Vector, unsigned Number);

  llvm::BasicBlock *addBlock() const;

  llvm::IRBuilder<> &B;
  const Divergence &Lanes;
  const Strides &Steps;
  const unsigned Width;
  const VectorUnit Unit;
  /// The lanes for which the block runs. It is never 0.
  llvm::Value *Active = nullptr;

private:
  /// \p Lane is a number, or a vector of them.
  llvm::Value *stepped(llvm::Value *First, int64_t Step, llvm::Value *Lane);
  llvm::Value *check(llvm::Instruction &I, unsigned Index);

  llvm::DenseMap<llvm::Value *, llvm::Value *> Firsts, Vectors, Holding;
  llvm::DenseMap<std::pair<llvm::Type *, unsigned>, llvm::Value *> Scratch;
};

} // namespace offload::compiler::host

#endif // OFFLOAD_COMPILER_TARGETS_HOST_WARPS_LANEVALUES_H
