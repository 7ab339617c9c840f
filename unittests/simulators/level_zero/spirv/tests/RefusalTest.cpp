// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Violations, and modules that are not built.

#include "Assembly.h"

namespace fakeze::spirv::test {
namespace {

using testing::HasSubstr;

constexpr const char *Barrier = "OpControlBarrier u32:2 u32:2 u32:0;";

/// In a group of 64, of which the first \p Count take one path.
std::string violationOfPaths(unsigned Count, const std::string &First,
                             const std::string &Others,
                             const std::string &Rest = "") {
  return Trial(
             {"%IsFirst = OpULessThan %bool %Id u32:" + std::to_string(Count) +
                  "; OpBranchConditional %IsFirst %First %Others;" +
                  "%First = OpLabel;" + First + "; OpReturn;" +
                  "%Others = OpLabel;" + Others,
              Rest},
             {64, 1, 1})
      .violation();
}

TEST(Violations, OfABarrierOrGroupOperationThatSomeSkip) {
  for (const char *Meeting : {Barrier, "%R = OpGroupAny %bool u32:2 bool:1",
                              "%R = OpGroupIAdd %u32 u32:2 Reduce %Id",
                              "%R = OpGroupBroadcast %u32 u32:2 %Id u32:0"}) {
    EXPECT_EQ(violationOfPaths(64, Meeting, ""), "");
    EXPECT_THAT(violationOfPaths(32, Meeting, ""), HasSubstr("has returned"));
    EXPECT_THAT(violationOfPaths(32, "", Meeting), HasSubstr("has returned"));
    EXPECT_THAT(violationOfPaths(63, Meeting, ""), HasSubstr("work-item 63 "));
    EXPECT_THAT(violationOfPaths(1, "", Meeting), HasSubstr("work-item 0 "));
  }
}

TEST(Violations, OfDifferentBarriers) {
  EXPECT_THAT(violationOfPaths(32, Barrier, Barrier), HasSubstr("different"));
  EXPECT_THAT(violationOfPaths(40, Barrier, Barrier),
              HasSubstr("another path"));
}

TEST(Violations, OfOneBarrierThroughDifferentCalls) {
  const std::string Sync = std::string(R"(%Plain = OpTypeFunction %void
      %Sync = OpFunction %void None %Plain; %Start = OpLabel;)") +
                           Barrier + "OpReturn; OpFunctionEnd";
  const auto Violation = [&](unsigned Count) {
    return violationOfPaths(Count, "%A = OpFunctionCall %void %Sync",
                            "%B = OpFunctionCall %void %Sync", Sync);
  };
  EXPECT_EQ(Violation(64), "");
  EXPECT_THAT(Violation(32), HasSubstr("different"));
}

TEST(Violations, OfASubgroupsBarrierOrUniformOperationThatSomeLanesSkip) {
  for (const char *Meeting : {"OpControlBarrier u32:3 u32:3 u32:0",
                              "%R = OpGroupAll %bool u32:3 bool:1"}) {
    EXPECT_EQ(violationOfPaths(32, Meeting, ""), "");
    EXPECT_THAT(violationOfPaths(33, Meeting, ""), HasSubstr("its sub-group"));
  }
}

TEST(Violations, OfWhatMustNotHappen) {
  const std::string Unreachable = "OpUnreachable; %Dead = OpLabel";
  EXPECT_EQ(violationOfPaths(64, "", Unreachable), "");
  EXPECT_THAT(violationOfPaths(63, "", Unreachable),
              HasSubstr("OpUnreachable"));
  EXPECT_THAT(violationOfPaths(63, "", "OpAssumeTrueKHR %IsFirst"),
              HasSubstr("assumption"));
}

/// %Own, %Shared and the argument %Dynamic each have four words of 32 bits.
std::string violationOfAccess(const std::string &Body) {
  Trial Run({R"(%Own = OpVariable %Function_a4u32 Function
                %Neighbour = OpVariable %Function_a4u32 Function
                %OwnWords = OpBitcast %Function_u32 %Own
                %SharedWords = OpBitcast %Workgroup_u32 %Shared
                %OutWords = OpBitcast %CrossWorkgroup_u32 %Out
                %ToOwn = OpPtrCastToGeneric %Generic_u32 %OwnWords
                %ToShared = OpPtrCastToGeneric %Generic_u32 %SharedWords
                %ToOut = OpPtrCastToGeneric %Generic_u32 %OutWords;)" +
                 Body,
             "%Shared = OpVariable %Workgroup_a4u32 Workgroup",
             {"%Dynamic %Workgroup_u32"}},
            {2, 1, 1});
  Run.Given.Arguments.push_back({Argument::GroupLocal, 16});
  return Run.violation();
}

TEST(Violations, OfAccessesOutsideAVariable) {
  for (const auto &[Base, End, Bounds] :
       {std::tuple("%Function_u32 %OwnWords", 4, "private variables"),
        {"%Generic_u32 %ToOwn", 4, "private variables"},
        {"%Workgroup_u32 %SharedWords", 4, "local memory"},
        {"%Workgroup_u32 %Dynamic", 4, "local memory"},
        {"%Generic_u32 %ToShared", 4, "local memory"},
        {"%CrossWorkgroup_u32 %OutWords", 4096, "that the GPU has"}})
    for (const char *Access : {"OpStore %P u32:0", "%R = OpLoad %u32 %P",
                               "OpCopyMemorySized %Neighbour %P u32:4"}) {
      const auto At = [&, From = Base](int Index) {
        std::ostringstream Body;
        Body << "%P = OpPtrAccessChain " << From << " u32:" << Index << ";"
             << Access;
        return violationOfAccess(Body.str());
      };
      EXPECT_EQ(At(End - 1), "");
      EXPECT_THAT(At(End), HasSubstr(Bounds));
      EXPECT_THAT(At(-1), HasSubstr(Bounds));
    }
  EXPECT_THAT(violationOfAccess("OpCopyMemorySized %Out %Own u32:17 Aligned 4"),
              HasSubstr("private variables"));
}

TEST(Violations, OfAnotherWorkItemsPrivateVariable) {
  EXPECT_THAT(violationOfAccess(R"(
      %Bits = OpConvertPtrToU %u64 %ToOwn
      %Firsts = OpGroupNonUniformBroadcastFirst %u64 u32:3 %Bits
      %P = OpConvertUToPtr %Generic_u32 %Firsts; OpStore %P u32:0)"),
              testing::AllOf(HasSubstr("private variables"),
                             HasSubstr("work-item 1 ")));
}

TEST(Violations, OfAlignment) {
  const auto AtByte = [](int Offset, const std::string &Access) {
    return violationOfAccess(
        "%Bytes = OpBitcast %CrossWorkgroup_u8 %Out;"
        "%Byte = OpPtrAccessChain %CrossWorkgroup_u8 %Bytes u32:" +
        std::to_string(Offset) + "; %P = OpBitcast %CrossWorkgroup_u32 %Byte;" +
        "%V = OpBitcast %CrossWorkgroup_v3u32 %Byte;" + Access);
  };
  for (const auto &[Access, Needed] :
       {std::pair("OpStore %P u32:0", 4),
        {"OpStore %P u32:0 Volatile|Aligned 2", 2},
        {"%R = OpLoad %u32 %P Aligned 16", 16},
        {"%R = OpLoad %v3u32 %V", 16},
        {"%R = OpAtomicLoad %u32 %P u32:1 u32:0", 4},
        {"OpCopyMemory %P %OwnWords", 4},
        {"OpCopyMemorySized %Own %P u32:8 Aligned 4 Aligned 8", 8}}) {
    EXPECT_EQ(AtByte(Needed, Access), "");
    EXPECT_THAT(AtByte(Needed / 2, Access), HasSubstr("not aligned")) << Access;
  }
  // Variables have no more alignment than they ask for.
  for (const char *Access : {"OpStore %OwnWords u32:0 Aligned 8",
                             "OpStore %SharedWords u32:0 Aligned 8"})
    EXPECT_THAT(violationOfAccess(Access), HasSubstr("not aligned"));
}

TEST(Violations, OfAnAtomicOnFunctionStorage) {
  const std::string Atomic = "%R = OpAtomicIIncrement %u32 ";
  EXPECT_EQ(violationOfAccess(Atomic + "%ToShared u32:2 u32:0"), "");
  for (const char *Rest : {"%OwnWords u32:2 u32:0", "%ToOwn u32:2 u32:0"})
    EXPECT_THAT(violationOfAccess(Atomic + Rest),
                HasSubstr("Function storage"));
}

TEST(Violations, OfAPointerThatWasCastToTheWrongClass) {
  for (const std::string Cast :
       {"%Function_u32 %ToShared", "%Function_u32 %ToOut",
        "%Workgroup_u32 %ToOwn", "%Workgroup_u32 %ToOut",
        "%CrossWorkgroup_u32 %ToOwn", "%CrossWorkgroup_u32 %ToShared"})
    for (const char *Use :
         {"; OpStore %P u32:0",
          "; %Back = OpPtrCastToGeneric %Generic_u32 %P; OpStore %Back u32:0"})
      EXPECT_THAT(violationOfAccess("%P = OpGenericCastToPtr " + Cast + Use),
                  HasSubstr("wrong storage class"));
}

TEST(Violations, OfAnIntegerThatBecomesAPointerOfAnotherClass) {
  for (const auto &[From, To] : {std::pair("%SharedWords", "%Generic_u32"),
                                 {"%OwnWords", "%Generic_u32"},
                                 {"%OwnWords", "%Workgroup_u32"},
                                 {"%ToShared", "%Workgroup_u32"},
                                 {"%ToShared", "%CrossWorkgroup_u32"},
                                 {"%ToOwn", "%Function_u32"}}) {
    std::ostringstream Body;
    Body << "%Bits = OpConvertPtrToU %u64 " << From << "; %P = OpConvertUToPtr "
         << To << " %Bits; OpStore %P u32:0";
    EXPECT_THAT(violationOfAccess(Body.str()), HasSubstr("outside"));
  }
}

TEST(Violations, OfACopyThatOverlaps) {
  EXPECT_THAT(violationOfAccess(R"(
      %Next = OpPtrAccessChain %Generic_u32 %ToOwn u32:1
      OpCopyMemorySized %Next %OwnWords u32:8)"),
              HasSubstr("overlap"));
}

std::string logOfRefusal(const Source &Text) {
  std::string Log;
  EXPECT_FALSE(build(Text, Log));
  return Log;
}

TEST(Builds, NameTheInstructionThatTheInterpreterLacks) {
  for (const auto &[Text, Name] :
       {std::pair(Source{"%R = OpQuantizeToF16 %f32 f32:1"}, "OpQuantizeToF16"),
        {{"", "%Event = OpTypeEvent"}, "OpTypeEvent"},
        {{"%R = OpExtInst %u32 %cl printf %Format",
          "%Format = OpVariable %UniformConstant_u8 UniformConstant u8:0"},
         "OpExtInst printf"}}) {
    const std::string Line =
        std::string("the interpreter lacks the instruction '") + Name + "'";
    testing::internal::CaptureStderr();
    EXPECT_EQ(logOfRefusal(Text), Line);
    EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr(Line + "\n"));
  }
}

TEST(Builds, RefuseWhatNoDriverTakes) {
  EXPECT_THAT(logOfRefusal({"%R = OpIAdd %u32 u32:1 u64:1"}),
              HasSubstr("same bit width"));
  EXPECT_THAT(logOfRefusal({"%R = OpFunctionCall %void %Again",
                            R"(%Plain = OpTypeFunction %void
                  %Again = OpFunction %void None %Plain; %Start = OpLabel
                  %Inner = OpFunctionCall %void %Again; OpReturn; OpFunctionEnd)"}),
              HasSubstr("recursive"));
  EXPECT_THAT(
      logOfRefusal({"%R = OpFunctionCall %void %Absent",
                    R"(OpDecorate %Absent LinkageAttributes "absent" Import
                  %Plain = OpTypeFunction %void
                  %Absent = OpFunction %void None %Plain; OpFunctionEnd)"}),
      HasSubstr("'absent' is not defined"));
  EXPECT_THAT(logOfRefusal({"%Own = OpVariable %Function_u32 Function",
                            "OpDecorate %Own Alignment 24"}),
              HasSubstr("power of two"));
  EXPECT_THAT(logOfRefusal({R"(%P = OpBitcast %CrossWorkgroup_u16 %Out
                               %R = OpAtomicLoad %u16 %P u32:1 u32:0)"}),
              HasSubstr("32 and 64 bits"));
}

} // namespace
} // namespace fakeze::spirv::test
