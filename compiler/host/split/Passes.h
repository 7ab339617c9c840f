// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The passes of the work-group transformation, in their order.
//
// They work on an item function, which runs one work-item and gives a Step.
// Once split, it runs one region: from the start or a barrier to the next
// barrier or the end. Once widened, it runs that region for several neighbours
// along x.

#ifndef OFFLOAD_COMPILER_HOST_SPLIT_PASSES_H
#define OFFLOAD_COMPILER_HOST_SPLIT_PASSES_H

#include "host/runtime/Protocol.h"

#include "llvm/IR/Function.h"
#include "llvm/IR/PassManager.h"

namespace offload::compiler {

/// The parameters of an item function.
enum class ItemArg {
  Group,
  Arguments,
  Earlier, ///< What the whole group kept across the last barrier,
  Later,   ///< and where it keeps that for the next.
  X,
  Y,
  Z,
  Region,
};

inline llvm::Argument *argOf(const llvm::Function &F, ItemArg Which) {
  return F.getArg(unsigned(Which));
}

/// Does not return. Until the split it stands for returning Trapped, which
/// ends the launch and so does not make the work-items differ.
constexpr llvm::StringLiteral TrapFunction = "offload.trap_item";

/// Marks a store that keeps a value across a barrier, and what makes a bit of a
/// byte that was kept.
constexpr llvm::StringLiteral KeepMetadata = "offload.keep";

/// What the passes find out about a kernel.
struct SplitPlan {
  /// Why it cannot be split, for its author; empty if it can.
  std::string Obstacle;
  /// Its lane operations hold only for a multiple of 32 work-items.
  bool NeedsWholeWarps = false;
  /// For each region from FirstResumePoint on, the exchange to finish before.
  std::vector<host_runtime::WaitKind> Barriers;
  uint32_t UniformsSize = 0;
  llvm::Align UniformsAlignment;
  uint64_t MemoryPerItem = 0;
};

/// Answers the lane operations whose result is known because the whole group
/// makes them. That may reveal more of them once the function is simplified.
struct FoldLaneOperationsPass : llvm::PassInfoMixin<FoldLaneOperationsPass> {
  explicit FoldLaneOperationsPass(SplitPlan &Plan) : Plan(Plan) {}
  llvm::PreservedAnalyses run(llvm::Function &F,
                              llvm::FunctionAnalysisManager &Analyses);
  SplitPlan &Plan;
};

/// Turns each exchange into a barrier with stores before it and loads after.
struct LowerExchangesPass : llvm::PassInfoMixin<LowerExchangesPass> {
  explicit LowerExchangesPass(SplitPlan &Plan) : Plan(Plan) {}
  llvm::PreservedAnalyses run(llvm::Function &F,
                              llvm::FunctionAnalysisManager &Analyses);
  SplitPlan &Plan;
};

/// Makes the function return at each barrier, and start where ItemArg::Region
/// says. A value that lives across one is kept once if the group shares it, is
/// computed again if that is cheap, and is otherwise kept for each work-item.
struct SplitAtBarriersPass : llvm::PassInfoMixin<SplitAtBarriersPass> {
  explicit SplitAtBarriersPass(SplitPlan &Plan) : Plan(Plan) {}
  llvm::PreservedAnalyses run(llvm::Function &F,
                              llvm::FunctionAnalysisManager &Analyses);
  SplitPlan &Plan;
};

/// Flattens small branches on data, at which neighbours would seldom agree.
/// Their loads and stores choose between their address and a dummy.
struct PredicatePass : llvm::PassInfoMixin<PredicatePass> {
  llvm::PreservedAnalyses run(llvm::Function &F,
                              llvm::FunctionAnalysisManager &Analyses);
};

/// Makes a region run Count work-items in vectors, for as long as they agree on
/// each branch. So those that lie wholly inside a guard run without it. Where
/// they differ, they go on one by one; or if nothing has been done yet, the
/// function gives Start.
struct WidenPass : llvm::PassInfoMixin<WidenPass> {
  struct Result {
    /// If not, it was impossible or would not pay, and nothing has changed.
    bool IsWide = false;
    /// Neighbours use memory that is not neighbouring.
    bool Scatters = false;
  };

  WidenPass(unsigned Count, Result &Outcome) : Count(Count), Outcome(Outcome) {}
  llvm::PreservedAnalyses run(llvm::Function &F,
                              llvm::FunctionAnalysisManager &Analyses);
  unsigned Count;
  Result &Outcome;
};

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_HOST_SPLIT_PASSES_H
