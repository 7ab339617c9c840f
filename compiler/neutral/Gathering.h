// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Turns a kernel into a loop. In each round a work-item runs on to its next
// stop, and notes which that is. All then meet in one block.

#ifndef OFFLOAD_COMPILER_NEUTRAL_GATHERING_H
#define OFFLOAD_COMPILER_NEUTRAL_GATHERING_H

#include "base/Interruptions.h"

namespace offload::compiler {

class Gathering {
public:
  /// Where a work-item is. Stops count from FirstStop, in the order in which
  /// lanes come to them.
  enum Stage : uint32_t {
    Running,
    FirstStop,
    /// While this bit is set, it stays at its stop.
    Held = 1U << 29,
    /// This bit is set for the rest of the round in which it comes to its stop.
    Arrived = 1U << 30,
    Ended = 1U << 31
  };

  struct Stop {
    /// It is still there, at the end of the way to the meeting.
    llvm::Instruction *At;
    /// Where the work-item goes on.
    llvm::BasicBlock *After;
  };

  /// The kernel's loops must be normalized.
  Gathering(llvm::Function &Kernel,
            llvm::function_ref<bool(const llvm::Instruction &)> IsStop);

  /// For what a work-item brings to the meeting, or takes from it.
  llvm::AllocaInst *addVariable(llvm::Type *T);
  /// Once the stops are replaced and the meeting is written. Leaves the loops
  /// normalized.
  void finish();

  llvm::SmallVector<Stop> Stops;
  /// The work-item's Stage.
  llvm::AllocaInst *Where = nullptr;
  /// It is empty. From there, work-items return or go to NextRound.
  llvm::BasicBlock *Meeting = nullptr;
  llvm::BasicBlock *NextRound = nullptr;

private:
  llvm::BasicBlock *addBlock();
  llvm::BasicBlock *addGuards(const llvm::Loop *Within, size_t First,
                              size_t End, llvm::BasicBlock *Behind);
  void enter(llvm::BasicBlock &Header, llvm::BasicBlock *Guards);

  llvm::Function &Kernel;
  llvm::IRBuilder<> B;
  std::optional<Interruptions> Cuts;
  llvm::SmallVector<llvm::AllocaInst *> Variables;
};

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_NEUTRAL_GATHERING_H
