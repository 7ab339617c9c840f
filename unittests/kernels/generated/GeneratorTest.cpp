// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The generator, the reference and the runner themselves, without a device.

#include "kernels/generated/generator/Generate.h"
#include "kernels/generated/runner/ImageFolder.h"
#include "kernels/generated/runner/Layout.h"
#include "kernels/generated/runner/Reducer.h"
#include "kernels/generated/tree/Build.h"
#include "kernels/generated/tree/Printer.h"

#include <gmock/gmock.h>

#include <csignal>

namespace offload::test::generated {
namespace {

using testing::HasSubstr;

/// Of each device's seeds in ctest, the fewest.
constexpr uint64_t SeedCount = 96;

/// One group of two warps, with a buffer that has a word for each work-item.
class SmallKernel {
public:
  SmallKernel() {
    Tree.GroupSize = {64, 1, 1};
    Tree.Observed = {
        std::make_shared<VariableInfo>(VariableInfo{.Name = "Cells",
                                                    .Ty = arrayType(U32, 64),
                                                    .Where = Space::Global,
                                                    .Contents = Bytes(256)})};
  }

  Expr cell(const Expr &Index) const {
    return element(nameOf(Tree.Observed[0]), Index);
  }
  Stmt store(const Expr &Value) const {
    return {Stmt::Evaluate, assign(cell(Id), convert(U32, Value))};
  }
  std::string faultOf(const Block &Body) try {
    Tree.Functions = {{.Result = Nothing, .Body = Body}};
    runReference(Tree, 32);
    return "";
  } catch (const InvalidKernel &Error) {
    return Error.what();
  }

  const Expr Id = node(Op::ItemId, U32, "Id");

private:
  Kernel Tree;
};

TEST(Generator, GivesTheSameKernelsEverywhere) {
  std::string All;
  for (uint64_t Seed = 1; Seed <= SeedCount; ++Seed) {
    const Kernel Made = generateKernel(Seed);
    const Bytes Data = Layout(Made).before();
    All.append(sourceOf(Made)).append(Data.begin(), Data.end());
  }
  // Any change to the generator changes this. Another compiler must not.
  EXPECT_EQ(checksumOf(All), 1233914394512219048U);
}

TEST(Generator, UsesEachFeatureInTheSeedsOfEachDevice) {
  for (const uint64_t First : {OFFLOAD_FIRST_SEEDS}) {
    Features Used;
    for (uint64_t Seed = First; Seed < First + SeedCount; ++Seed)
      generateKernel(Seed, {}, &Used);
    EXPECT_EQ(namesOf(~Used), "") << "from seed " << First;
  }
}

TEST(Generator, LeavesOutWhatItIsToldTo) {
  const Features Without = featuresNamed("Barriers,LaneMask,SizedArrays");
  for (uint64_t Seed = 1; Seed <= SeedCount; ++Seed)
    for (const char *Word : {"sync_threads", "lane_mask", "alloca"})
      EXPECT_THAT(sourceOf(generateKernel(Seed, Without)),
                  testing::Not(HasSubstr(Word)));
  EXPECT_THROW(featuresNamed("Barrier"), std::runtime_error);
}

TEST(Generator, MakesKernelsWithOneResult) {
  for (uint64_t Seed = 1; Seed <= SeedCount; ++Seed) {
    const Kernel Made = generateKernel(Seed);
    for (const uint32_t Lanes : {32, 64})
      EXPECT_TRUE(runReference(Made, Lanes) ==
                  runReference(Made, Lanes, Order::Backwards))
          << "seed " << Seed;
  }
}

TEST(Reference, RefusesRaces) {
  SmallKernel Small;
  const Expr &Id = Small.Id;
  const Stmt Write = Small.store(Id), Barrier = {Stmt::Barrier};
  const Stmt ReadNear = {Stmt::Evaluate, Small.cell(Id ^ 1)};
  const Stmt ReadFar = {Stmt::Evaluate, Small.cell(Id ^ 32)};
  const Stmt Sync = {Stmt::Evaluate,
                     node(Op::SyncLanes, Nothing, "", {constant(U64, -1)})};
  EXPECT_EQ(Small.faultOf({Write, Barrier, ReadFar}), "");
  EXPECT_EQ(Small.faultOf({Write, Sync, ReadNear}), "");
  EXPECT_EQ(Small.faultOf({Write, ReadNear}), "a data race");
  EXPECT_EQ(Small.faultOf({ReadNear, Write}), "a data race");
  EXPECT_EQ(Small.faultOf({Write, Sync, ReadFar}), "a data race");
}

TEST(Reference, RefusesUndefinedBehaviour) {
  SmallKernel Small;
  const Expr &Id = Small.Id;
  const auto FaultOf = [&](const Expr &Value) {
    return Small.faultOf({Small.store(Value)});
  };
  EXPECT_EQ(FaultOf(Id / Id), "division by zero");
  EXPECT_EQ(FaultOf(Id << Id), "a shift is out of range");
  EXPECT_EQ(FaultOf(convert(I32, Id) * (1 << 30)), "signed overflow");
  EXPECT_EQ(FaultOf(floatConstant(F32, -1)), "a conversion is out of range");
  EXPECT_EQ(FaultOf(Small.cell(Id + 1)), "an index is out of range");
  const Stmt Vote =
      Small.store(node(Op::Ballot, U64, "", {constant(U64, -1), Id}));
  EXPECT_EQ(Small.faultOf({{Stmt::If, Id & 1, {Vote}, {Vote}}}),
            "a mask names a missing lane");
}

TEST(Runner, NoticesAnyWrongByte) {
  const Kernel Made = generateKernel(1);
  const Layout Places(Made);
  const Outcome Expected = runReference(Made, 32);
  const Bytes Right = Places.holding(Expected);
  const auto Corrupted = [&](size_t Offset) {
    Bytes Found = Right;
    Found[Offset] ^= 1;
    return Places.differences(Found, Expected);
  };
  EXPECT_EQ(Places.differences(Right, Expected), "");
  EXPECT_NE(Places.differences(Places.before(), Expected), "");
  const size_t Hashes = Places.offsetOf(Made.Observed[0]);
  EXPECT_THAT(Corrupted(Hashes + 3), HasSubstr("Hashes[0] is wrong"));
  EXPECT_THAT(Corrupted(Hashes - 1), HasSubstr("guard"));
  for (size_t Offset = 0; Offset < Right.size(); Offset += 61)
    EXPECT_NE(Corrupted(Offset), "") << Offset;
}

TEST(Runner, SurvivesACrashAndAHang) {
  const auto Raise = [](int Signal) {
    return runInChild([&] {
      finishStep();
      std::raise(Signal);
    });
  };
  EXPECT_EQ(Raise(SIGKILL).StepsFinished, 1U);
  EXPECT_EQ(Raise(SIGKILL).Ending.Kind, Failure::Crashed);
  EXPECT_EQ(Raise(SIGALRM).Ending.Kind, Failure::Hung);
}

TEST(Runner, ReducesAKernelToWhatMatters) {
  const auto Shuffles = [](const Kernel &Tree) {
    return sourceOf(Tree).find("shuffle") != std::string::npos;
  };
  uint64_t Seed = 1;
  while (!Shuffles(generateKernel(Seed)))
    ++Seed;
  const Kernel Large = generateKernel(Seed),
               Small = reduce(Large, 32, Shuffles);
  EXPECT_TRUE(Shuffles(Small));
  EXPECT_LT(sourceOf(Small).size(), sourceOf(Large).size() / 2);
}

} // namespace

} // namespace offload::test::generated
