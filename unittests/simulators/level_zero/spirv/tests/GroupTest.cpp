// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Built-in variables, barriers, and the operations of groups and sub-groups.

#include "Assembly.h"

namespace fakeze::spirv::test {
namespace {

TEST(BuiltIns, DescribeTheLaunch) {
  // This is work-item 4,2,3 of group 1,0,2: the last, and lane 27 of 28.
  for (const auto &[Name, Type, Wanted] :
       {std::tuple("NumWorkgroups", "v3u64", Words{2, 1, 3}),
        {"WorkgroupSize", "v3u64", {5, 3, 4}},
        {"EnqueuedWorkgroupSize", "v3u64", {5, 3, 4}},
        {"WorkgroupId", "v3u64", {1, 0, 2}},
        {"LocalInvocationId", "v3u64", {4, 2, 3}},
        {"GlobalInvocationId", "v3u64", {9, 2, 11}},
        {"GlobalSize", "v3u64", {10, 3, 12}},
        {"GlobalOffset", "v3u64", {0, 0, 0}},
        {"LocalInvocationIndex", "u64", {59}},
        {"WorkDim", "u32", {3}},
        {"SubgroupSize", "u32", {28}},
        {"SubgroupMaxSize", "u32", {32}},
        {"NumSubgroups", "u32", {2}},
        {"NumEnqueuedSubgroups", "u32", {2}},
        {"SubgroupId", "u32", {1}},
        {"SubgroupLocalInvocationId", "u32", {27}},
        {"SubgroupEqMask", "v4u32", {1 << 27, 0}},
        {"SubgroupGeMask", "v4u32", {1 << 27, 0}},
        {"SubgroupGtMask", "v4u32", {0, 0}},
        {"SubgroupLeMask", "v4u32", {0xFFFFFFF, 0}},
        {"SubgroupLtMask", "v4u32", {0x7FFFFFF, 0}}}) {
    std::ostringstream Body;
    Body << "OpSwitch %GlobalId %End 359 %Last; %Last = OpLabel;"
         << "%Read = OpLoad %" << Type << " %" << Name << ";"
         << "%To = OpBitcast %CrossWorkgroup_" << Type << " %Out;"
         << "OpStore %To %Read; OpBranch %End; %End = OpLabel";
    EXPECT_EQ(Trial({Body.str()}, {5, 3, 4}, {2, 1, 3}).result(Wanted.size()),
              Wanted)
        << Name;
  }
}

TEST(BuiltIns, AreReadThroughPointersToo) {
  Trial Run({R"(%Axis = OpAccessChain %Input_u64 %GlobalInvocationId %Id
                %Read = OpLoad %u64 %Axis; put %u64 %Read)"},
            {2, 1, 1}, {2, 2, 1});
  EXPECT_EQ(Run.result(), (Words{0, 0, 2, 0, 0, 1, 2, 1}));
}

TEST(Subgroups, HaveTheSizeThatAKernelRequires) {
  Trial Run({"%Sum = OpGroupIAdd %u32 u32:3 Reduce u32:1; put %u32 %Sum",
             "OpExecutionMode %Kernel SubgroupSize 8"},
            {11, 1, 1});
  EXPECT_EQ(Run.result(), each(11, [](uint32_t Id) { return Id < 8 ? 8 : 3; }));
}

Words reverseInLocalMemory(const std::string &Between) {
  return Trial({R"(%Own = OpAccessChain %Workgroup_u32 %Shared %Id
                   OpStore %Own %Id;)" +
                    Between + R"(
                   %Mirror = OpISub %u32 u32:69 %Id
                   %Other = OpAccessChain %Workgroup_u32 %Shared %Mirror
                   %Read = OpLoad %u32 %Other; put %u32 %Read)",
                "%Shared = OpVariable %Workgroup_a70u32 Workgroup"},
               {70, 1, 1}, {2, 1, 1})
      .result();
}

TEST(Barriers, OrderTheSubgroups) {
  EXPECT_EQ(reverseInLocalMemory("OpControlBarrier u32:2 u32:2 u32:0x108"),
            each(140, [](uint32_t Id) { return 69 - Id % 70; }));
}

TEST(Barriers, AreMissedWhicheverSubgroupWrites) {
  const Words Read = reverseInLocalMemory("OpControlBarrier u32:3 u32:2 u32:0");
  EXPECT_EQ(Read[69], Junk32);
  EXPECT_EQ(Read[70], Junk32);
}

/// The instruction follows "%R = ", and gives an integer of 32 bits or a bool.
Words inGroupOf(uint64_t Size, const std::string &Instruction) {
  const bool IsBool = Instruction.find("%bool") != std::string::npos;
  return Trial({"%IsLate = OpUGreaterThan %bool %Id u32:33; %R = " +
                Instruction + (IsBool ? "; put %bool %R" : "; put %u32 %R")},
               {Size, 1, 1})
      .result();
}

TEST(GroupOperations, SpanTheGroupOrTheSubgroup) {
  EXPECT_EQ(inGroupOf(40, "OpGroupIAdd %u32 u32:2 Reduce %Id"), Words(40, 780));
  EXPECT_EQ(inGroupOf(40, "OpGroupIAdd %u32 u32:2 ExclusiveScan u32:2"),
            each(40, [](uint32_t Id) { return 2 * Id; }));
  EXPECT_EQ(inGroupOf(40, "OpGroupIAdd %u32 u32:3 InclusiveScan u32:1"),
            each(40, [](uint32_t Id) { return Id % 32 + 1; }));
  EXPECT_EQ(inGroupOf(40, "OpGroupAny %bool u32:2 %IsLate"), Words(40, 1));
  EXPECT_EQ(inGroupOf(40, "OpGroupAll %bool u32:2 %IsLate"), Words(40, 0));
  EXPECT_EQ(inGroupOf(40, "OpGroupAny %bool u32:3 %IsLate"),
            each(40, [](uint32_t Id) { return Id >= 32; }));
  EXPECT_EQ(inGroupOf(40, "OpGroupBroadcast %u32 u32:2 %Id u64:37"),
            Words(40, 37));
  EXPECT_EQ(inGroupOf(40, "OpGroupBroadcast %u32 u32:3 %Id u32:2"),
            each(40, [](uint32_t Id) { return Id / 32 * 32 + 2; }));
  EXPECT_EQ(inGroupOf(2, "OpGroupBroadcast %u32 u32:2 u32:1 %Id"),
            Words(2, Junk32));
  EXPECT_EQ(
      Trial({"%R = OpGroupBroadcast %u32 u32:2 %Id u64:1,2,3; put %u32 %R"},
            {5, 3, 4})
          .result(),
      Words(60, 1 + 2 * 5 + 3 * 15));
}

TEST(GroupOperations, StartAScanWithTheirIdentity) {
  for (const auto &[Start, Operand, Identity] :
       {std::tuple("OpGroupUMin %u32", "u32:1", 0xFFFFFFFF),
        {"OpGroupUMax %u32", "u32:1", 0},
        {"OpGroupSMin %u32", "u32:1", 0x7FFFFFFF},
        {"OpGroupSMax %u32", "u32:1", 0x80000000},
        {"OpGroupFAdd %f32", "f32:0x1p-149", 0},
        {"OpGroupFMin %f32", "f32:0x1p-149", 0x7F800000},
        {"OpGroupFMax %f32", "f32:0x1p-149", 0xFF800000}}) {
    std::ostringstream Body;
    Body << "%R = " << Start << " u32:2 ExclusiveScan " << Operand
         << "; %Bits = OpBitcast %v2u16 %R; put %v2u16 %Bits";
    EXPECT_EQ(Trial({Body.str()}, {2, 1, 1}).result(), (Words{Identity, 1}))
        << Start;
  }
}

/// Only the lanes 1, 2, 4 and 5 run it, and the result is theirs.
Words inSomeLanes(const std::string &Type, const std::string &Name,
                  const std::string &Operands) {
  const Words All = Trial({R"(OpSwitch %Id %Some 0 %End 3 %End; %Some = OpLabel
                %IsLate = OpUGreaterThan %bool %Id u32:1
                %Votes = OpGroupNonUniformBallot %v4u32 u32:3 %IsLate
                %R = OpGroupNonUniform)" +
                           Name + " " + Type + " u32:3 " + Operands + "; put " +
                           Type + " %R; OpBranch %End; %End = OpLabel"},
                          {6, 1, 1})
                        .result();
  return {All[1], All[2], All[4], All[5]};
}

TEST(LaneOperations, SeeOnlyActiveLanes) {
  EXPECT_EQ(inSomeLanes("%bool", "Elect", ""), (Words{1, 0, 0, 0}));
  EXPECT_EQ(inSomeLanes("%bool", "Any", "%IsLate"), Words(4, 1));
  EXPECT_EQ(inSomeLanes("%bool", "All", "%IsLate"), Words(4, 0));
  EXPECT_EQ(inSomeLanes("%bool", "All", "bool:1"), Words(4, 1));
  EXPECT_EQ(inSomeLanes("%bool", "AllEqual", "%Id"), Words(4, 0));
  EXPECT_EQ(inSomeLanes("%bool", "AllEqual", "f32:1,2"), Words(4, 1));
  EXPECT_EQ(inSomeLanes("%u32", "BroadcastFirst", "%Id"), Words(4, 1));
  EXPECT_EQ(inSomeLanes("%u32", "Broadcast", "%Id u32:4"), Words(4, 4));
  EXPECT_EQ(inSomeLanes("%u32", "IMul", "InclusiveScan %Id"),
            (Words{1, 2, 8, 40}));
  EXPECT_EQ(inSomeLanes("%u32", "IAdd", "ClusteredReduce %Id u32:4"),
            (Words{3, 3, 9, 9}));
}

TEST(LaneOperations, ReadBallots) {
  EXPECT_EQ(inSomeLanes("%bool", "InverseBallot", "%Votes"),
            (Words{0, 1, 1, 1}));
  EXPECT_EQ(inSomeLanes("%bool", "BallotBitExtract", "%Votes u32:3"),
            Words(4, 0));
  EXPECT_EQ(inSomeLanes("%u32", "BallotBitCount", "Reduce %Votes"),
            Words(4, 3));
  EXPECT_EQ(inSomeLanes("%u32", "BallotBitCount", "ExclusiveScan %Votes"),
            (Words{0, 0, 1, 2}));
  EXPECT_EQ(inSomeLanes("%u32", "BallotFindLSB", "%Votes"), Words(4, 2));
  EXPECT_EQ(inSomeLanes("%u32", "BallotFindMSB", "%Votes"), Words(4, 5));
}

TEST(LaneOperations, ShuffleJunkFromLanesThatTakeNoPart) {
  EXPECT_EQ(inSomeLanes("%u32", "Shuffle", "%Id u32:5"), Words(4, 5));
  for (const char *Absent : {"%Id u32:3", "%Id u32:6", "%Id u32:33"}) {
    EXPECT_EQ(inSomeLanes("%u32", "Shuffle", Absent), Words(4, Junk32));
    EXPECT_EQ(inSomeLanes("%u32", "Broadcast", Absent), Words(4, Junk32));
  }
  EXPECT_EQ(inSomeLanes("%u32", "ShuffleXor", "%Id u32:1"),
            (Words{Junk32, Junk32, 5, 4}));
  EXPECT_EQ(inSomeLanes("%u32", "ShuffleUp", "%Id u32:3"),
            (Words{Junk32, Junk32, 1, 2}));
  EXPECT_EQ(inSomeLanes("%u32", "ShuffleDown", "%Id u32:1"),
            (Words{2, Junk32, 5, Junk32}));
}

} // namespace
} // namespace fakeze::spirv::test
