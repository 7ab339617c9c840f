// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "targets/host/warps/Stages.h"

#include "neutral/Waiting.h"

using namespace llvm;

namespace offload::compiler::host {
namespace {

/// Each lane has a copy, in the frame of its warp.
constexpr uint64_t MaxVariablesSize = 16 << 10;

} // namespace

Error checkForWarps(Function &Item) {
  uint64_t VariablesSize = 0;
  for (const Instruction &I : instructions(Item)) {
    if (const auto *Variable = dyn_cast<AllocaInst>(&I)) {
      if (!Variable->isStaticAlloca())
        return refuse(I, "it has a variable whose size is not a constant");
      VariablesSize += *Variable->getAllocationSize(Item.getDataLayout());
      if (VariablesSize > MaxVariablesSize ||
          Variable->getAlign() > FrameAlignment)
        return refuse(I, "its variables take more than " +
                             Twine(MaxVariablesSize) +
                             " bytes, or are aligned to more than " +
                             Twine(FrameAlignment));
    }
    const auto *Call = dyn_cast<CallInst>(&I);
    if (Call && (!Call->getCalledFunction() ||
                 !Call->getCalledFunction()->isDeclaration()))
      return refuse(I, "it makes a call that cannot be inlined");
    if (operationOf(I) == Op::Yield)
      return refuse(I, "it waits for other work-items in a loop");
  }
  const BlockOrder Order(Item);
  for (const Loop *L : Order.Loops.getLoopsInPreorder())
    if (const Instruction *Read = findAwaitedRead(*L, Order))
      return refuse(*Read, "it may wait for other work-items in a loop");
  if (const auto Split = findSplitLaneOperations(Item); !Split.empty())
    return refuse(*Split.front(), "lanes may meet from two arms of a branch");
  return Error::success();
}

} // namespace offload::compiler::host
