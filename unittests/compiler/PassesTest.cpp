// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The passes of the work-group transformation, each on a few lines of IR.

#include "host/split/Passes.h"
#include "Backend.h"
#include "Compiler.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/ScopedPrinter.h"
#include "llvm/Support/SourceMgr.h"

#include <gmock/gmock.h>

namespace offload::compiler {
namespace {

using testing::HasSubstr;
using testing::Not;

class PassTest : public testing::Test {
protected:
  /// \p Body is that of an item function with the arguments below.
  void parse(const std::string &Body) {
    llvm::SMDiagnostic Problem;
    M = llvm::parseAssemblyString(R"(
      declare i64 @offload.exchange(i32, i64, i32, i32) convergent
      declare void @offload.barrier(i32) convergent
      declare ptr @offload.item_slot(ptr, i32, i32, i32, i64, i64)
      declare void @offload.trap_item() noreturn
      define i32 @item(ptr %group, ptr %data, ptr %earlier, ptr %later,
                       i32 %x, i32 %y, i32 %z, i32 %region) {
      entry:
        %n = load i32, ptr %group
        %x64 = zext i32 %x to i64
        %own = getelementptr i32, ptr %data, i64 %x64
      )" + Body + "}",
                                  Problem, Context);
    if (!M)
      llvm::report_fatal_error(Problem.getMessage());
    Target.adopt(*M);
    Plan = {};
  }

  /// Gives the function's text afterwards.
  template <typename PassTy> std::string run(PassTy Pass) {
    llvm::Function &F = *M->getFunction("item");
    Target.run(F, std::move(Pass));
    EXPECT_FALSE(llvm::verifyFunction(F, &llvm::errs()));
    return llvm::to_string(F);
  }

  std::string split(const std::string &Body) {
    parse(Body);
    run(LowerExchangesPass(Plan));
    return Plan.Obstacle.empty() ? run(SplitAtBarriersPass(Plan)) : "";
  }

  std::string widen(const std::string &Body) {
    parse(Body);
    run(PredicatePass());
    return run(WidenPass(16, Outcome));
  }

  const Backend Target =
      llvm::cantFail(Backend::create(hostTriple(), "", "", 2));
  llvm::LLVMContext Context;
  std::unique_ptr<llvm::Module> M;
  SplitPlan Plan;
  WidenPass::Result Outcome;
};

const std::string Barrier =
    "call i64 @offload.exchange(i32 3, i64 0, i32 0, i32 0)\n";
static_assert(unsigned(host_runtime::WaitKind::Barrier) == 3 &&
              unsigned(host_runtime::WaitKind::Convergence) == 4 &&
              unsigned(host_runtime::WaitKind::Shuffle) == 5);

using Splitting = PassTest;

TEST_F(Splitting, KeepsForEachItemOnlyWhatCrossesDiffersAndIsNotCheap) {
  split(R"(
    %kept = load i32, ptr %own
    %dead = mul i32 %kept, 3
    store i32 %dead, ptr %own
    %shared = udiv i32 1000, %n
    %cheap = add i32 %x, %shared
  )" + Barrier +
        R"(
    %sum = add i32 %kept, %cheap
    store i32 %sum, ptr %own
    ret i32 1
  )");
  EXPECT_EQ(Plan.Barriers.size(), 1U);
  EXPECT_EQ(Plan.MemoryPerItem, 4U);
  EXPECT_EQ(Plan.UniformsSize, 4U);
}

TEST_F(Splitting, TakesBarriersInLoopsAndBranchesThatTheGroupShares) {
  const std::string Text = split(R"(
    br label %loop
  loop:
    %round = phi i32 [0, %entry], [%next, %latch]
  )" + Barrier + R"(
    %odd = trunc i32 %round to i1
    br i1 %odd, label %extra, label %latch
  extra:
  )" + Barrier + R"(
    br label %latch
  latch:
    %next = add i32 %round, 1
    %more = icmp ult i32 %next, %n
    br i1 %more, label %loop, label %exit
  exit:
    ret i32 1
  )");
  EXPECT_EQ(Plan.Barriers.size(), 2U);
  EXPECT_EQ(Plan.MemoryPerItem, 0U);
  EXPECT_THAT(Text, Not(HasSubstr("@offload.barrier")));
}

TEST_F(Splitting, KeepsForEachItemWhatADivergentBranchChose) {
  split(R"(
    %first = icmp eq i32 %x, 0
    br i1 %first, label %arm, label %join
  arm:
    br label %join
  join:
    %chosen = phi i32 [1, %arm], [2, %entry]
  )" + Barrier +
        "store i32 %chosen, ptr %own\n ret i32 1\n");
  EXPECT_EQ(Plan.MemoryPerItem, 4U);
}

TEST_F(Splitting, IsStoppedByADivergentReturnButNotByATrap) {
  const auto AfterGuard = [](const char *Otherwise) {
    return R"(
      %inside = icmp ult i32 %x, %n
      br i1 %inside, label %work, label %out
    work:
    )" + Barrier +
           "ret i32 1\n out:\n" + Otherwise;
  };
  split(AfterGuard("ret i32 1\n"));
  EXPECT_THAT(Plan.Obstacle, HasSubstr("may not reach one of its barriers"));
  EXPECT_THAT(
      split(AfterGuard("call void @offload.trap_item()\n unreachable\n")),
      HasSubstr("ret i32 2"));
  EXPECT_EQ(Plan.Obstacle, "");
}

TEST_F(Splitting, IsStoppedByALoopThatItemsLeaveAtDifferentTimes) {
  split(R"(
    br label %loop
  loop:
    %round = phi i32 [0, %entry], [%next, %loop]
  )" + Barrier +
        R"(
    %next = add i32 %round, 1
    %more = icmp ult i32 %next, %x
    br i1 %more, label %loop, label %exit
  exit:
    ret i32 1
  )");
  EXPECT_NE(Plan.Obstacle, "");
}

using Lanes = PassTest;

TEST_F(Lanes, AnswerWhatNeedsNoOtherLane) {
  parse(R"(
    %active = call i64 @offload.exchange(i32 4, i64 0, i32 0, i32 0)
    %n64 = zext i32 %n to i64
    %same = call i64 @offload.exchange(i32 5, i64 %n64, i32 -1, i32 %x)
    %other = call i64 @offload.exchange(i32 5, i64 %x64, i32 -1, i32 0)
    %both = add i64 %active, %same
    %all = add i64 %both, %other
    store i64 %all, ptr %own
    ret i32 1
  )");
  const std::string Text = run(FoldLaneOperationsPass(Plan));
  EXPECT_EQ(llvm::StringRef(Text).count("@offload.exchange"), 1U);
  EXPECT_THAT(Text, HasSubstr("%other = call"));
  EXPECT_TRUE(Plan.NeedsWholeWarps);
}

TEST_F(Lanes, ThatAMaskMayLeaveOutStopTheSplit) {
  split("call i64 @offload.exchange(i32 5, i64 %x64, i32 %n, i32 0)\n ret i32 "
        "1\n");
  EXPECT_THAT(Plan.Obstacle, HasSubstr("mask"));
}

using Widening = PassTest;

TEST_F(Widening, RunsItemsInsideAGuardWithoutIt) {
  const std::string Text = widen(R"(
    %inside = icmp ult i32 %x, %n
    br i1 %inside, label %work, label %out
  work:
    %old = load i32, ptr %own
    %new = mul i32 %old, %n
    store i32 %new, ptr %own
    br label %out
  out:
    ret i32 1
  )");
  EXPECT_TRUE(Outcome.IsWide && !Outcome.Scatters);
  EXPECT_THAT(Text, HasSubstr("store <16 x i32>"));
  EXPECT_THAT(Text, Not(HasSubstr("x i1>")));
  // Items on both sides of the guard have done nothing yet.
  EXPECT_THAT(Text, HasSubstr("ret i32 0"));
  EXPECT_THAT(Text, Not(HasSubstr("store i32")));
}

TEST_F(Widening, GoesOnOneByOneIfItemsPartAfterAStore) {
  const std::string Text = widen(R"(
    store i32 0, ptr %own
    %inside = icmp ult i32 %x, %n
    br i1 %inside, label %work, label %out
  work:
    store i32 7, ptr %own
    br label %out
  out:
    ret i32 1
  )");
  EXPECT_THAT(Text, Not(HasSubstr("ret i32 0")));
  EXPECT_THAT(Text, HasSubstr("store i32 7"));
  EXPECT_THAT(Text, Not(HasSubstr("store i32 0, ptr %own")));
}

TEST_F(Widening, MasksASmallBranchOnData) {
  EXPECT_THAT(widen(R"(
    %old = load i32, ptr %own
    %negative = icmp slt i32 %old, 0
    br i1 %negative, label %clear, label %out
  clear:
    store i32 0, ptr %own
    br label %out
  out:
    ret i32 1
  )"),
              HasSubstr("llvm.masked.store.v16i32"));
}

TEST_F(Widening, KeepsASharedLoopAroundTheVectors) {
  const std::string Text = widen(R"(
    br label %loop
  loop:
    %j = phi i32 [0, %entry], [%next, %loop]
    %sum = phi i32 [%x, %entry], [%more, %loop]
    %place = getelementptr i32, ptr %group, i32 %j
    %factor = load i32, ptr %place
    %more = mul i32 %sum, %factor
    %next = add i32 %j, 1
    %done = icmp eq i32 %next, %n
    br i1 %done, label %out, label %loop
  out:
    store i32 %more, ptr %own
    ret i32 1
  )");
  EXPECT_THAT(Text, HasSubstr("phi <16 x i32>"));
  EXPECT_THAT(Text, HasSubstr("phi i32"));
  EXPECT_THAT(Text, Not(HasSubstr("load <16")));
}

TEST_F(Widening, LeavesAtomicsAndMereScatteringAlone) {
  widen("atomicrmw add ptr %own, i32 1 monotonic\n ret i32 1\n");
  EXPECT_FALSE(Outcome.IsWide);
  widen(R"(
    %far = getelementptr [9 x i32], ptr %data, i64 %x64
    %far2 = getelementptr i32, ptr %far, i64 1
    %found = load i32, ptr %far
    store i32 %found, ptr %far2
    ret i32 1
  )");
  EXPECT_TRUE(Outcome.Scatters && !Outcome.IsWide);
}

} // namespace
} // namespace offload::compiler
