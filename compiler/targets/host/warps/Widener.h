// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes each instruction of a work-item for the active lanes of a warp.

#ifndef OFFLOAD_COMPILER_TARGETS_HOST_WARPS_WIDENER_H
#define OFFLOAD_COMPILER_TARGETS_HOST_WARPS_WIDENER_H

#include "targets/host/warps/LaneValues.h"
#include "targets/host/warps/Warps.h"

namespace offload::compiler::host {

class Widener {
public:
  /// The builder is at the start of the warp's function.
  Widener(llvm::Function &Item, LaneValues &Values);

  /// All but its phis and its terminator.
  void widen(llvm::BasicBlock &Block);

  /// The lanes in which it holds. It may name some that are not active.
  llvm::Value *lanesWhere(llvm::Value *Condition);

  /// Ends the warp, and with it the launch, if the condition holds.
  void failIf(llvm::Value *Condition, host_runtime::Step Reason);

  /// Neighbouring lanes use memory that is not neighbouring.
  bool Scatters = false;
  /// The lanes that an operation has waited for in vain. Null if none can be.
  llvm::AllocaInst *Missed = nullptr;

private:
  // Widener.cpp
  void widen(llvm::Instruction &I);
  void widenForWholeWarps(llvm::ArrayRef<llvm::Instruction *> Range);
  llvm::Value *inEachLane(llvm::Instruction &I);
  llvm::Value *widenDivision(llvm::Instruction &I);
  llvm::Value *widenComputation(llvm::Instruction &I);

  // Conditions.cpp
  llvm::Value *compareByEnds(llvm::ICmpInst &Comparison);

  // Accesses.cpp
  bool hasRegularAddress(const llvm::Instruction &I) const;
  llvm::Value *either(llvm::Value *Condition,
                      llvm::function_ref<llvm::Value *()> Usual,
                      llvm::function_ref<llvm::Value *()> Rare);
  llvm::Value *accessConsecutive(llvm::Instruction &I);
  llvm::Value *loadWithGaps(llvm::LoadInst &Load, unsigned Distance);
  llvm::Value *accessUnrolled(llvm::Instruction &I, int64_t Step);
  llvm::Value *widenAccess(llvm::Instruction &I);

  // LaneOperations.cpp
  bool mayMissLanes(const llvm::CallInst &Call) const;
  void checkMeeting(llvm::CallInst &Call, Op Which);
  llvm::Value *permute(llvm::Value *Vector, llvm::Value *Indices);
  llvm::Value *widenShuffle(llvm::CallInst &Call, bool GivesZero);
  llvm::Value *widenOperation(llvm::CallInst &Call, Op Which);

  LaneValues &Values;
  llvm::IRBuilder<> &B;
  const Divergence &Lanes;
  /// The addresses whose strides are known to hold here.
  llvm::SmallPtrSet<const llvm::Value *, 8> Checked;
  /// How many more accesses may be written out for each lane.
  unsigned UnrollingsLeft = 8;
};

} // namespace offload::compiler::host

#endif // OFFLOAD_COMPILER_TARGETS_HOST_WARPS_WIDENER_H
