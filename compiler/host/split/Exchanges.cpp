// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Barriers and lane operations, for a kernel that is to be split.

#include "host/Calls.h"
#include "host/split/Passes.h"
#include "host/split/Uniformity.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace offload::compiler {
namespace {

using host_runtime::WaitKind;

enum ExchangeArg { KindArg, ValueArg, MaskArg, SourceLaneArg };

bool namesEveryLane(const CallInst &Exchange) {
  const auto *Mask = dyn_cast<ConstantInt>(Exchange.getArgOperand(MaskArg));
  return Mask && Mask->isMinusOne();
}

/// The result of an exchange among whole warps, if it needs no others' values.
Value *knownResult(CallInst &Exchange, const GroupUniformity &Group) {
  IRBuilder<> B(&Exchange);
  Value *Offered = Exchange.getArgOperand(ValueArg);
  Value *Everyone = B.getInt64(UINT32_MAX);
  if (kindOf(Exchange) == WaitKind::Convergence)
    return Everyone;
  if (kindOf(Exchange) < WaitKind::Shuffle || !namesEveryLane(Exchange) ||
      !Group.isUniform(*Offered) || Exchange.use_empty())
    return nullptr;
  if (kindOf(Exchange) == WaitKind::Ballot)
    return B.CreateSelect(B.CreateIsNull(Offered), Offered, Everyone);
  return kindOf(Exchange) == WaitKind::Shuffle ? Offered : Everyone;
}

StringRef obstacleAt(const CallInst &Exchange, const GroupUniformity &Group) {
  const WaitKind Kind = kindOf(Exchange);
  if (Kind == WaitKind::Yield)
    return "it calls __gpu_thread_suspend";
  if (!Group.isRunByAll(*Exchange.getParent()))
    return Kind == WaitKind::Barrier
               ? "some work-items may not reach one of its barriers"
               : "some work-items may not reach one of its lane operations";
  if (Kind != WaitKind::Barrier && !namesEveryLane(Exchange))
    return "the mask of one of its lane operations may leave lanes out";
  return "";
}

} // namespace

PreservedAnalyses FoldLaneOperationsPass::run(Function &F,
                                              FunctionAnalysisManager &) {
  const GroupUniformity Group(F);
  SmallVector<std::pair<CallInst *, WeakTrackingVH>> Answered;
  for (CallInst *Exchange : callsIn(F, OFFLOAD_EXCHANGE))
    if (Group.isRunByAll(*Exchange->getParent()))
      if (Value *Result = knownResult(*Exchange, Group))
        Answered.emplace_back(Exchange, Result);
  for (auto &[Exchange, Result] : Answered) {
    Exchange->replaceAllUsesWith(
        IRBuilder<>(Exchange).CreateOr(Result, uint64_t(UINT32_MAX) << 32));
    // __gpu_sync_lane is a ballot too, and orders the lanes' use of memory.
    if (kindOf(*Exchange) != WaitKind::Ballot)
      Exchange->eraseFromParent();
    Plan.NeedsWholeWarps = true;
  }
  return Answered.empty() ? PreservedAnalyses::all()
                          : PreservedAnalyses::none();
}

PreservedAnalyses LowerExchangesPass::run(Function &F,
                                          FunctionAnalysisManager &) {
  const SmallVector<CallInst *> Exchanges = callsIn(F, OFFLOAD_EXCHANGE);
  const GroupUniformity Group(F);
  for (CallInst *Exchange : Exchanges)
    if (Plan.Obstacle = obstacleAt(*Exchange, Group); !Plan.Obstacle.empty())
      return PreservedAnalyses::all();

  Module &M = *F.getParent();
  for (CallInst *Exchange : Exchanges) {
    IRBuilder<> B(Exchange);
    Plan.NeedsWholeWarps |= kindOf(*Exchange) != WaitKind::Barrier;
    if (Exchange->use_empty()) {
      B.CreateCall(M.getFunction(OFFLOAD_BARRIER),
                   B.getInt32(uint32_t(WaitKind::Nothing)));
      Exchange->eraseFromParent();
      continue;
    }
    Plan.MemoryPerItem = host_runtime::ExchangeMemory;
    replaceByInlined(*Exchange, *M.getFunction(OFFLOAD_EXCHANGE_AT_BARRIER),
                     {argOf(F, ItemArg::Group), argOf(F, ItemArg::X),
                      argOf(F, ItemArg::Y), argOf(F, ItemArg::Z),
                      Exchange->getArgOperand(KindArg),
                      Exchange->getArgOperand(ValueArg),
                      Exchange->getArgOperand(SourceLaneArg)});
  }
  return PreservedAnalyses::none();
}

} // namespace offload::compiler
