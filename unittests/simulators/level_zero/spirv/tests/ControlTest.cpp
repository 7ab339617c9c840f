// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Where lanes part and meet, calls, and who gets to run.

#include "Assembly.h"

#include <atomic>
#include <random>
#include <sstream>
#include <thread>

namespace fakeze::spirv::test {
namespace {

/// Stores the lanes that run it together.
const std::string PutLanes =
    "%Votes = OpGroupNonUniformBallot %v4u32 u32:3 bool:1;"
    "%Lanes = OpCompositeExtract %u32 %Votes 0; put %u32 %Lanes;";

TEST(Lanes, ThatSkipAnEarlyReturnAreTogetherAfterIt) {
  // No block but the end post-dominates the first branch.
  Trial Run({R"(
      %IsLow = OpULessThan %bool %Id u32:16
      OpBranchConditional %IsLow %Low %After
      %Low = OpLabel
      %Leaves = OpULessThan %bool %Id u32:4
      OpBranchConditional %Leaves %Leave %After
      %Leave = OpLabel; OpReturn
      %After = OpLabel;)" +
             PutLanes},
            {32, 1, 1});
  EXPECT_EQ(Run.result(),
            each(32, [](uint32_t Id) { return Id < 4 ? 0 : ~0xFU; }));
}

TEST(Lanes, MeetAtAJoinThatComesFirstInTheModule) {
  Trial Run({R"(
      OpSwitch %Id %Rest 1 %One 2 %Two
      %Join = OpLabel;)" +
             PutLanes + R"(OpBranch %End
      %One = OpLabel; OpBranch %Two
      %Two = OpLabel; OpBranch %Join
      %Rest = OpLabel; OpBranch %Join
      %End = OpLabel)"},
            {40, 1, 1});
  EXPECT_EQ(Run.result(),
            each(40, [](uint32_t Id) { return Id < 32 ? ~0U : 0xFF; }));
}

TEST(Lanes, ThatLeaveALoopWaitForTheLastAndKeepTheirValues) {
  Trial Run({R"(
      OpBranch %Loop
      %Loop = OpLabel
      %Round = OpPhi %u32 u32:0 %Entry %Next %Again
      %IsDone = OpIEqual %bool %Round %Id
      OpBranchConditional %IsDone %After %Again
      %After = OpLabel
      %Sum = OpGroupNonUniformIAdd %u32 u32:3 InclusiveScan %Round
      put %u32 %Sum; OpBranch %End
      %Again = OpLabel
      %Next = OpIAdd %u32 %Round u32:1; OpBranch %Loop
      %End = OpLabel)"},
            {32, 1, 1});
  EXPECT_EQ(Run.result(),
            each(32, [](uint32_t Id) { return Id * (Id + 1) / 2; }));
}

TEST(Lanes, ThatTakeABackEdgeWaitForTheRestOfTheIteration) {
  // Lane N skips the end of iteration N. The others see who is missing.
  Trial Run({R"(
      OpBranch %Loop
      %Loop = OpLabel
      %Round = OpPhi %u32 u32:0 %Entry %Next %Loop %Next %Tail
      %Seen = OpPhi %u32 u32:0 %Entry %Seen %Loop %More %Tail
      %Next = OpIAdd %u32 %Round u32:1
      %Skips = OpIEqual %bool %Round %Id
      OpBranchConditional %Skips %Loop %Tail
      %Tail = OpLabel
      %Votes = OpGroupNonUniformBallot %v4u32 u32:3 bool:1
      %Lanes = OpCompositeExtract %u32 %Votes 0
      %Shifted = OpShiftLeftLogical %u32 %Seen u32:4
      %More = OpBitwiseOr %u32 %Shifted %Lanes
      %GoesOn = OpULessThan %bool %Round u32:3
      OpBranchConditional %GoesOn %Loop %After
      %After = OpLabel; put %u32 %More)"},
            {3, 1, 1});
  EXPECT_EQ(Run.result(), (Words{0x537, 0x637, 0x657}));
}

TEST(Lanes, MeetInsideALoopWithTwoEntries) {
  Trial Run({R"(
      %IsLow = OpULessThan %bool %Id u32:3
      OpBranchConditional %IsLow %First %Second
      %First = OpLabel; OpBranch %Join
      %Second = OpLabel; OpBranch %Join
      %Join = OpLabel
      OpSwitch u32:0 %After 1 %First 2 %Second
      %After = OpLabel;)" +
             PutLanes},
            {8, 1, 1});
  EXPECT_EQ(Run.result(), Words(8, 0xFF));
}

TEST(Phis, AllReadBeforeAnyIsWritten) {
  Trial Run({R"(
      OpBranch %Loop
      %Loop = OpLabel
      %A = OpPhi %u32 u32:1 %Entry %B %Loop
      %B = OpPhi %u32 u32:2 %Entry %A %Loop
      %Round = OpPhi %u32 u32:0 %Entry %Next %Loop
      %Both = OpCompositeConstruct %v2u32 %A %B
      %Next = OpIAdd %u32 %Round u32:1
      %GoesOn = OpULessThan %bool %Round %Id
      OpBranchConditional %GoesOn %Loop %After
      %After = OpLabel; put %v2u32 %Both)"},
            {3, 1, 1});
  EXPECT_EQ(Run.result(), (Words{0x200000001, 0x100000002, 0x200000001}));
}

TEST(Switches, CompareAllOfAWideSelector) {
  Trial Run({R"(
      %Wide = OpShiftLeftLogical %u64 %WideId u32:32
      OpSwitch %Wide %End 0x200000000 %Two 1 %End 0x100000000 %One
      %One = OpLabel; put %u32 u32:10; OpBranch %End
      %Two = OpLabel; put %u32 u32:20; OpBranch %End
      %End = OpLabel)"},
            {4, 1, 1});
  EXPECT_EQ(Run.result(), (Words{0, 10, 20, 0}));
}

/// Each block mixes its number into a hash, which picks the next block.
class Maze {
public:
  explicit Maze(unsigned Seed) {
    std::mt19937 Random(Seed);
    Exits.resize(2 + Random() % 12);
    // The first exits make the module's order one of dominators.
    for (uint32_t Room = 0; Room < Exits.size(); ++Room) {
      Exits[Room] = {Room + 1};
      for (uint32_t Left = Random() % 3; Left > 0; --Left)
        Exits[Room].push_back(Random() % (Exits.size() + 1));
    }
  }

  uint32_t walk(uint32_t Hash) const {
    for (uint32_t Room = Hash % 2; Room != Exits.size();) {
      Hash = (Hash + Room) * 1664525 + 1013904223;
      Room = Exits[Room][(Hash >> 16) % Exits[Room].size()];
    }
    return Hash;
  }

  /// Ends in a block whose phi is %Hash.
  std::string text() const {
    std::ostringstream Text;
    Text << "%Door = OpUMod %u32 %Id u32:2; OpSwitch %Door %Room0 1 %Room1;";
    for (uint32_t Room = 0; Room < Exits.size(); ++Room) {
      Text << "%Room" << Room << " = OpLabel; %In" << Room << phiOf(Room)
           << "%A" << Room << " = OpIAdd %u32 %In" << Room << " u32:" << Room
           << ";%B" << Room << " = OpIMul %u32 %A" << Room << " u32:1664525;"
           << "%Out" << Room << " = OpIAdd %u32 %B" << Room
           << " u32:1013904223;"
           << "%C" << Room << " = OpShiftRightLogical %u32 %Out" << Room
           << " u32:16; %D" << Room << " = OpUMod %u32 %C" << Room
           << " u32:" << Exits[Room].size() << "; OpSwitch %D" << Room
           << " %Room" << Exits[Room][0];
      for (size_t Exit = 1; Exit < Exits[Room].size(); ++Exit)
        Text << " " << Exit << " %Room" << Exits[Room][Exit];
      Text << ";";
    }
    Text << "%Room" << Exits.size() << " = OpLabel; %Hash"
         << phiOf(Exits.size());
    return Text.str();
  }

private:
  std::string phiOf(uint32_t Room) const {
    std::ostringstream Text;
    Text << " = OpPhi %u32" << (Room < 2 ? " %Id %Entry" : "");
    for (uint32_t From = 0; From < Exits.size(); ++From)
      if (std::ranges::count(Exits[From], Room) != 0)
        Text << " %Out" << From << " %Room" << From;
    return Text.str() + ";";
  }

  std::vector<std::vector<uint32_t>> Exits;
};

TEST(Lanes, EachFindTheirWayThroughAnyGraphAndMeetAfterIt) {
  for (unsigned Seed = 0; Seed < 100; ++Seed) {
    const Maze Rooms(Seed);
    Trial Run({Rooms.text() + "OpControlBarrier u32:2 u32:2 u32:0;" +
               "put %u32 %Hash"},
              {45, 1, 1});
    ASSERT_EQ(Run.result(),
              each(45, [&](uint32_t Id) { return Rooms.walk(Id); }))
        << "seed " << Seed;
  }
}

TEST(Calls, ReturnEachLanesValueAndBringTheLanesTogether) {
  Trial Run({R"(
      %Once = OpFunctionCall %u32 %Halve %Id
      %Twice = OpFunctionCall %u32 %Halve %Once
      %Sum = OpIAdd %u32 %Once %Twice
      OpControlBarrier u32:2 u32:2 u32:0; put %u32 %Sum)",
             R"(
      %Unary = OpTypeFunction %u32 %u32
      %Halve = OpFunction %u32 None %Unary
      %N = OpFunctionParameter %u32
      %Start = OpLabel
      %Rest = OpUMod %u32 %N u32:2; OpSwitch %Rest %Odd 0 %Even
      %Odd = OpLabel; OpReturnValue %N
      %Even = OpLabel; %Half = OpUDiv %u32 %N u32:2; OpReturnValue %Half
      OpFunctionEnd)"},
            {5, 1, 1});
  EXPECT_EQ(Run.result(), (Words{0, 2, 2, 6, 3}));
}

/// Goes on when the first word of Out is \p Wanted.
std::string spinUntil(const std::string &Wanted) {
  return R"(OpBranch %Spin
      %Spin = OpLabel
      %Seen = OpAtomicLoad %u64 %Out u32:1 u32:0
      %IsTime = OpIEqual %bool %Seen )" +
         Wanted + "; OpBranchConditional %IsTime %Go %Spin; %Go = OpLabel;";
}

TEST(Spinning, SubgroupsAndResidentGroupsTakeTurnsInAnyOrder) {
  constexpr uint64_t NumSubgroups = uint64_t(3) * MaxResidentGroups;
  Trial Run({R"(
      %Subgroup = OpUDiv %u64 %GlobalId u64:32
      %Scattered = OpIMul %u64 %Subgroup u64:5
      %Turn = OpUMod %u64 %Scattered u64:12
      %Ticket = OpIMul %u64 %Turn u64:32;)" +
             spinUntil("%Ticket") +
             "%Old = OpAtomicIIncrement %u64 %Out u32:1 u32:0"},
            {96, 1, 1}, {MaxResidentGroups, 1, 1});
  EXPECT_EQ(Run.result(1), Words{32 * NumSubgroups});
}

TEST(Spinning, ThroughBarriersLetsOtherGroupsRun) {
  Trial Run({R"(
      %Old = OpAtomicIIncrement %u64 %Out u32:1 u32:0; OpBranch %Spin
      %Spin = OpLabel
      %Seen = OpLoad %u64 %Out Volatile
      %Misses = OpINotEqual %bool %Seen u64:256
      %GoesOn = OpGroupAny %bool u32:2 %Misses
      OpBranchConditional %GoesOn %Spin %Go
      %Go = OpLabel)"},
            {64, 1, 1}, {2, 2, 1});
  EXPECT_EQ(Run.result(1), Words{256});
}

TEST(Spinning, EndsWhenTheHostWrites) {
  Trial Run({"OpAtomicStore %Out u32:0 u32:0 u64:1;" + spinUntil("u64:2") +
             "OpAtomicStore %Out u32:0 u32:0 u64:3"});
  const std::jthread Host([Word = std::atomic_ref(Run.Out[0])] {
    while (Word.load() != 1)
      std::this_thread::yield();
    Word.store(2);
  });
  EXPECT_EQ(Run.violation(), "");
  EXPECT_EQ(std::atomic_ref(Run.Out[0]).load(), 3U);
}

} // namespace
} // namespace fakeze::spirv::test
