// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// An analysis that is too careful gives right but slow kernels, so no test of
// results would notice.

#include "neutral/Divergence.h"
#include "base/BlockOrder.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ValueSymbolTable.h"
#include "llvm/Support/SourceMgr.h"

#include <gtest/gtest.h>

namespace offload::compiler {
namespace {

class DivergenceTest : public testing::Test {
protected:
  void analyze(const std::string &Body, Together Scope = Together::AsGroup) {
    llvm::SMDiagnostic Problem;
    Result.reset();
    M = llvm::parseAssemblyString(R"(
      declare i32 @__offload_item_id_x()
      declare i32 @__offload_group_id_x()
      declare void @__offload_barrier() convergent
      define ptx_kernel void @kernel(ptr %data, i32 %n) {
      entry:
        %x = call i32 @__offload_item_id_x()
        %group = call i32 @__offload_group_id_x()
      )" + Body + "}",
                                  Problem, Context);
    if (!M)
      llvm::report_fatal_error(Problem.getMessage());
    normalizeLoops(*M->getFunction("kernel"));
    Result = std::make_unique<Divergence>(*M->getFunction("kernel"), Scope);
  }

  bool varies(const char *Name) { return Result->varies(named(Name)); }
  bool isRunByAll(const char *Name) {
    return Result->isRunByAll(llvm::cast<llvm::BasicBlock>(named(Name)));
  }

private:
  llvm::Value &named(const char *Name) {
    return *M->getFunction("kernel")->getValueSymbolTable()->lookup(Name);
  }

  llvm::LLVMContext Context;
  std::unique_ptr<llvm::Module> M;
  std::unique_ptr<Divergence> Result;
};

std::string branchOn(const std::string &Operand) {
  return "%low = icmp ult i32 " + Operand + R"(, 5
      br i1 %low, label %arm, label %join
    arm:
      call void @__offload_barrier()
      br label %join
    join:
      %chosen = phi i32 [1, %arm], [2, %entry]
      call void @__offload_barrier()
      ret void)";
}

std::string loopUpTo(const std::string &Operand) {
  return R"(br label %loop
    loop:
      %i = phi i32 [0, %entry], [%next, %loop]
      call void @__offload_barrier()
      %next = add i32 %i, 1
      %more = icmp ult i32 %next, )" +
         Operand + R"(
      br i1 %more, label %loop, label %after
    after:
      %twice = mul i32 %next, 2
      store i32 %twice, ptr %data
      ret void)";
}

TEST_F(DivergenceTest, FollowsTheItemsPlaceAndAtomicUpdates) {
  analyze(R"(%own = getelementptr i32, ptr %data, i32 %x
      %common = getelementptr i32, ptr %data, i32 %group
      %mine = load i32, ptr %own
      %ours = load i32, ptr %common
      %ticket = atomicrmw add ptr %data, i32 1 monotonic
      ret void)");
  EXPECT_TRUE(varies("mine"));
  EXPECT_FALSE(varies("ours"));
  EXPECT_TRUE(varies("ticket"));
}

TEST_F(DivergenceTest, ABranchThatAllTakeAlikePartsNobody) {
  analyze(branchOn("%group"));
  EXPECT_TRUE(isRunByAll("arm"));
  EXPECT_FALSE(varies("chosen"));
}

TEST_F(DivergenceTest, ItemsMeetAgainWithWhatTheirArmsChose) {
  analyze(branchOn("%x"));
  EXPECT_FALSE(isRunByAll("arm"));
  EXPECT_TRUE(isRunByAll("join"));
  EXPECT_TRUE(varies("chosen"));
}

TEST_F(DivergenceTest, ALoopThatAllLeaveTogetherPartsNobody) {
  analyze(loopUpTo("%n"));
  EXPECT_TRUE(isRunByAll("loop"));
  EXPECT_FALSE(varies("twice"));
}

TEST_F(DivergenceTest, ACounterVariesOnlyBehindALoopThatItemsLeaveInTurn) {
  analyze(loopUpTo("%x"));
  EXPECT_FALSE(isRunByAll("loop"));
  EXPECT_FALSE(varies("i"));
  EXPECT_TRUE(varies("twice"));
}

TEST_F(DivergenceTest, AReturnPartsAGroupButNotAWarp) {
  const std::string Guarded = R"(%outside = icmp uge i32 %x, %n
      br i1 %outside, label %end, label %work
    work:
      call void @__offload_barrier()
      br label %end
    end:
      ret void)";
  analyze(Guarded, Together::AsGroup);
  EXPECT_FALSE(isRunByAll("work"));
  analyze(Guarded, Together::AsWarp);
  EXPECT_TRUE(isRunByAll("work"));
}

} // namespace
} // namespace offload::compiler
