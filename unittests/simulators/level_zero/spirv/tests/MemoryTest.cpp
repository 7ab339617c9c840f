// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Variables, parameters, pointers and atomics.

#include "Assembly.h"

#include <atomic>
#include <thread>

namespace fakeze::spirv::test {
namespace {

TEST(Variables, StartAsJunkInEveryGroup) {
  Trial Run({R"(%Own = OpVariable %Function_u32 Function
                %A = OpLoad %u32 %Own; OpStore %Own u32:0
                %B = OpLoad %u32 %Shared; OpStore %Shared u32:0
                %Both = OpCompositeConstruct %v2u32 %A %B; put %v2u32 %Both)",
             "%Shared = OpVariable %Workgroup_u32 Workgroup"},
            {1, 1, 1}, {3, 1, 1});
  EXPECT_EQ(Run.result(), Words(3, uint64_t(Junk32) << 32 | Junk32));
}

TEST(Variables, AreJunkOutsideTheirLifetime) {
  for (const std::string Edge : {"OpLifetimeStart", "OpLifetimeStop"})
    EXPECT_EQ(Trial({"%Own = OpVariable %Function_u32 Function u32:1;" + Edge +
                     " %Own 0; %Read = OpLoad %u32 %Own; put %u32 %Read"})
                  .result(),
              Words{Junk32});
  Trial Dangling({R"(%Stale = OpFunctionCall %Function_u32 %Leak
                     %Read = OpLoad %u32 %Stale; put %u32 %Read)",
                  R"(%Leaking = OpTypeFunction %Function_u32
                     %Leak = OpFunction %Function_u32 None %Leaking
                     %Start = OpLabel
                     %Own = OpVariable %Function_u32 Function u32:1
                     OpReturnValue %Own; OpFunctionEnd)"});
  EXPECT_EQ(Dangling.result(), Words{Junk32});
}

TEST(Variables, TakeTheirInitialValueOnceForEachOwner) {
  const auto AddOne = [](const std::string &Class) {
    const std::string Variable =
        "%Count = OpVariable %" + Class + "_u32 " + Class + " u32:10;";
    const bool IsOwn = Class == "Function";
    return Trial({(IsOwn ? Variable : "") + R"(%Old = OpLoad %u32 %Count
                      %New = OpIAdd %u32 %Old u32:1; OpStore %Count %New
                      put %u32 %New)",
                  IsOwn ? "" : Variable},
                 {33, 1, 1}, {2, 1, 1})
        .result();
  };
  EXPECT_EQ(AddOne("Function"), Words(66, 11));
  EXPECT_EQ(std::ranges::max(AddOne("Workgroup")), 12U);
  EXPECT_EQ(std::ranges::max(AddOne("CrossWorkgroup")), 14U);
}

TEST(Variables, MayStartWithAddressesThatConstantsCompute) {
  Trial Run({R"(%Whole = OpLoad %Link %Head
                %Next = OpCompositeExtract %Generic_u16 %Whole 1
                %Read = OpLoad %u16 %Next; put %u16 %Read)",
             R"(%Numbers = OpConstantComposite %a3u16 u16:5 u16:6 u16:7
                %Table = OpVariable %CrossWorkgroup_a3u16 CrossWorkgroup %Numbers
                %One = OpSpecConstant %u32 1
                %Two = OpSpecConstantOp %u32 IAdd %One %One
                %Last = OpSpecConstantOp %CrossWorkgroup_u16 AccessChain %Table %Two
                %Any = OpSpecConstantOp %Generic_u16 PtrCastToGeneric %Last
                %Link = OpTypeStruct %u8 %Generic_u16
                %First = OpSpecConstantComposite %Link u8:1 %Any
                %Head = OpVariable %UniformConstant_Link UniformConstant %First)"});
  EXPECT_EQ(Run.result(), Words{7});
}

TEST(Layouts, AreThoseOfOpenCL) {
  const auto OffsetOf = [](const std::string &Indices, bool IsPacked) {
    return Trial(
               {"%Part = OpPtrAccessChain %CrossWorkgroup_u16 %Null " +
                    Indices +
                    "; %Offset = OpConvertPtrToU %u64 %Part; put %u64 %Offset",
                std::string(IsPacked ? "OpDecorate %Mixed CPacked;" : "") +
                    R"(%Mixed = OpTypeStruct %u8 %a2v3u16 %u16
                         %Null = OpConstantNull %CrossWorkgroup_Mixed)"})
        .result()[0];
  };
  EXPECT_EQ(OffsetOf("u32:0 u32:1 u32:1 u32:2", false), 20U);
  EXPECT_EQ(OffsetOf("u32:1 u32:2", false), 56U);
  EXPECT_EQ(OffsetOf("u32:1 u32:2", true), 36U);
  EXPECT_EQ(OffsetOf("u8:-1 u32:2", false), uint64_t(-8));
}

TEST(Parameters, ByValueAreEachWorkItemsAndEachCallsOwn) {
  Trial Run({R"(%Field = OpAccessChain %Function_u32 %Passed u32:1 u32:1
                %Old = OpLoad %u32 %Field
                %New = OpIAdd %u32 %Old %Id; OpStore %Field %New
                %Nothing = OpFunctionCall %void %Clear %Passed
                %Kept = OpLoad %u32 %Field
                %Direct = OpCompositeExtract %u32 %Plain 1 0
                %Sum = OpIAdd %u32 %Kept %Direct; put %u32 %Sum)",
             R"(OpDecorate %ByValue FuncParamAttr ByVal
                %ByValue = OpDecorationGroup
                OpGroupDecorate %ByValue %Passed %Copy
                %Record = OpTypeStruct %u8 %a2u32
                %Zeros = OpConstantNull %Record
                %Clearing = OpTypeFunction %void %Function_Record
                %Clear = OpFunction %void None %Clearing
                %Copy = OpFunctionParameter %Function_Record
                %Start = OpLabel; OpStore %Copy %Zeros; OpReturn; OpFunctionEnd)",
             {"%Passed %Function_Record", "%Plain %Record"}},
            {2, 1, 1}, {2, 1, 1});
  for (const char *Record : {"u32:0,0,10", "u32:0,100,0"})
    Run.Given.Arguments.push_back(
        {Argument::Value, 12, parseConstant(Record).second});
  EXPECT_EQ(Run.result(), (Words{110, 111, 110, 111}));
}

/// Has a variable of each class, and a generic pointer to each.
Trial withEachClass(const std::string &Body) {
  return Trial({R"(%Own = OpVariable %Function_u64 Function u64:1
                   OpStore %Shared u64:2
                   %ToOwn = OpPtrCastToGeneric %Generic_u64 %Own
                   %ToShared = OpPtrCastToGeneric %Generic_u64 %Shared
                   %ToOut = OpPtrCastToGeneric %Generic_u64 %Out;)" +
                    Body,
                R"(%Shared = OpVariable %Workgroup_u64 Workgroup
                   %NoOwn = OpConstantNull %Function_u64
                   %NoShared = OpConstantNull %Workgroup_u64
                   %Nowhere = OpConstantNull %Generic_u64)"});
}

uint64_t bitsOfPointer(const std::string &Instruction) {
  return withEachClass("%P = " + Instruction +
                       "; %Bits = OpConvertPtrToU %u64 %P; put %u64 %Bits")
      .result()[0];
}

TEST(Pointers, ToLocalAndPrivateMemoryAreSmallOffsets) {
  for (const char *Pointer : {"OpCopyObject %Function_u64 %Own",
                              "OpCopyObject %Workgroup_u64 %Shared"})
    EXPECT_THAT(bitsOfPointer(Pointer),
                testing::AllOf(testing::Gt(0U), testing::Lt(1U << 20)));
}

TEST(Pointers, ThatAreGenericKeepTheirClassAsIntegers) {
  for (const auto &[Pointer, Held] :
       {std::pair("%ToOwn", 1U), {"%ToShared", 2U}})
    EXPECT_EQ(withEachClass(std::string("%Bits = OpConvertPtrToU %u64 ") +
                            Pointer +
                            R"(; %Again = OpConvertUToPtr %Generic_u64 %Bits
                               %Read = OpLoad %u64 %Again; put %u64 %Read)")
                  .result(),
              Words{Held});
}

TEST(Pointers, AreNullAfterACheckedCastToAnotherClass) {
  const std::pair<std::string, std::string> Classes[] = {
      {"Function", "%ToOwn"},
      {"Workgroup", "%ToShared"},
      {"CrossWorkgroup", "%ToOut"}};
  for (const auto &To : Classes)
    for (const auto &From : Classes) {
      std::ostringstream Cast;
      Cast << "OpGenericCastToPtrExplicit %" << To.first << "_u64 "
           << From.second << " " << To.first;
      EXPECT_EQ(bitsOfPointer(Cast.str()) != 0, To == From) << Cast.str();
    }
}

TEST(Pointers, StayNullInEveryClass) {
  for (const char *Cast : {"OpPtrCastToGeneric %Generic_u64 %NoOwn",
                           "OpPtrCastToGeneric %Generic_u64 %NoShared",
                           "OpGenericCastToPtr %Function_u64 %Nowhere",
                           "OpGenericCastToPtr %Workgroup_u64 %Nowhere"})
    EXPECT_EQ(bitsOfPointer(Cast), 0U) << Cast;
}

TEST(Pointers, AreCheckedOnlyWhenTheyAreUsed) {
  EXPECT_EQ(withEachClass(R"(
                %Unused = OpGenericCastToPtr %Workgroup_u64 %ToOwn
                %Far = OpPtrAccessChain %Workgroup_u64 %Shared u32:-100000
                %Any = OpPtrCastToGeneric %Generic_u64 %Far
                %Local = OpGenericCastToPtr %Workgroup_u64 %Any
                %Back = OpPtrAccessChain %Workgroup_u64 %Local u32:100000
                %Read = OpLoad %u64 %Back; put %u64 %Read)")
                .result(),
            Words{2});
}

TEST(Copies, CrossClasses) {
  EXPECT_EQ(withEachClass(R"(OpStore %Out u64:-1
                             OpCopyMemory %Own %ToShared
                             OpCopyMemorySized %ToOut %Own u32:3 Aligned 8 Aligned 1
                             OpCopyMemorySized %NoOwn %Nowhere %Id)")
                .result(),
            Words{0xFFFFFFFFFF000002});
}

TEST(VectorAccesses, NeedOnlyTheAlignmentOfAnElement) {
  Trial Run({R"(%Halves = OpBitcast %CrossWorkgroup_f16 %Out
      %Stored = OpExtInst %void %cl vstore_halfn_r f32:1,2,2049 u64:1 %Halves RTP
      %Loaded = OpExtInst %v2f32 %cl vload_halfn u64:2 %Halves 2
      %Floats = OpBitcast %CrossWorkgroup_f32 %Out
      %Again = OpExtInst %void %cl vstoren %Loaded u64:2 %Floats)"});
  EXPECT_EQ(Run.result(3),
            (Words{0x3C00ULL << 48, 0x68014000, 0x4500200040000000}));
}

TEST(Atomics, GiveTheOldValueAndLeaveTheNew) {
  for (const auto &[Name, Before, Operands, After] :
       {std::tuple("Exchange", "u32:1", "u32:2", "u32:2"),
        {"CompareExchange", "u64:1", "u32:0 u64:5 u64:1", "u64:5"},
        {"CompareExchange", "u64:1", "u32:0 u64:1 u64:5", "u64:1"},
        {"IIncrement", "u32:-1", "", "u32:0"},
        {"IDecrement", "u64:0", "", "u64:-1"},
        {"IAdd", "u64:0xFFFFFFFF", "u64:1", "u64:0x100000000"},
        {"ISub", "u32:1", "u32:2", "u32:-1"},
        {"SMin", "u32:1", "u32:-1", "u32:-1"},
        {"UMin", "u32:-1", "u32:1", "u32:1"},
        {"SMax", "u64:-1", "u64:1", "u64:1"},
        {"UMax", "u64:1", "u64:-1", "u64:-1"},
        {"And", "u32:6", "u32:3", "u32:2"},
        {"Or", "u32:6", "u32:3", "u32:7"},
        {"Xor", "u32:6", "u32:3", "u32:5"},
        {"FAddEXT", "f64:1.5", "f64:1", "f64:2.5"},
        {"FMinEXT", "f32:-1", "f32:-2", "f32:-2"},
        {"FMaxEXT", "f32:nan", "f32:-2", "f32:-2"}}) {
    const auto [Type, Old] = parseConstant(Before);
    std::ostringstream Body;
    Body << "%Next = OpPtrAccessChain %CrossWorkgroup_u64 %Out u32:1;"
         << "%Cell = OpBitcast %CrossWorkgroup_" << Type << " %Next;"
         << "OpAtomicStore %Cell u32:1 u32:0 " << Before << "; %Old = OpAtomic"
         << Name << " %" << Type << " %Cell u32:1 u32:0 " << Operands
         << "; put %" << Type << " %Old";
    Words Wanted(2);
    Old.copy(reinterpret_cast<char *>(Wanted.data()), 8);
    parseConstant(After).second.copy(reinterpret_cast<char *>(&Wanted[1]), 8);
    EXPECT_EQ(Trial({Body.str()}).result(2), Wanted) << Name;
  }
}

TEST(Atomics, LoseNothingBesideTheHosts) {
  Trial Run({"%Old = OpAtomicIIncrement %u64 %Out u32:0 u32:0"}, {1000, 1, 1},
            {1000, 1, 1});
  const std::atomic_ref Count(Run.Out[0]);
  uint64_t ByHost = 0;
  {
    const std::jthread Host([&](const std::stop_token &Token) {
      for (; !Token.stop_requested(); ++ByHost)
        ++Count;
    });
    while (Count == 0)
      std::this_thread::yield();
    EXPECT_EQ(Run.violation(), "");
  }
  EXPECT_EQ(Count, ByHost + 1'000'000);
}

} // namespace
} // namespace fakeze::spirv::test
