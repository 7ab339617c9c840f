// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What single instructions compute.

#include "Assembly.h"
#include "Numbers.h"

#include <cfenv>
#include <cstring>
#include <random>

namespace fakeze::spirv::test {
namespace {

struct Example {
  /// Without its result and type. One in lower case is of OpenCL.std.
  std::string Instruction;
  std::string Result;
  std::string Decoration = {};
};

void expectResults(const std::vector<Example> &Examples) {
  for (const auto &[Instruction, Result, Decoration] : Examples) {
    const auto [Type, Bytes] = parseConstant(Result);
    const size_t Space = Instruction.find(' ');
    std::ostringstream Body;
    if (Instruction.starts_with("Op"))
      Body << "%R = " << Instruction.substr(0, Space) << " %" << Type
           << Instruction.substr(Space);
    else
      Body << "%R = OpExtInst %" << Type << " %cl " << Instruction;
    Body << "; put %" << Type << " %R";
    Trial Once(
        {Body.str(), Decoration.empty() ? "" : "OpDecorate %R " + Decoration});
    Words Wanted(8);
    std::memcpy(Wanted.data(), Bytes.data(), Bytes.size());
    EXPECT_EQ(Once.result(8), Wanted) << Instruction << " " << Decoration;
  }
}

TEST(Integers, WrapAndCompareAtTheirOwnWidth) {
  expectResults(
      {{"OpIAdd u8:200,1 u8:100,2", "u8:44,3"},
       {"OpISub u16:1 u16:2", "u16:-1"},
       {"OpIMul u64:0x100000001 u64:0x100000001", "u64:0x200000001"},
       {"OpSNegate u8:1", "u8:255"},
       {"OpUDiv u8:-2 u8:2", "u8:127"},
       {"OpSDiv u8:-7 u8:2", "u8:-3"},
       {"OpUMod u32:-1 u32:10", "u32:5"},
       {"OpSRem u16:-7,7 u16:3,-3", "u16:-1,1"},
       {"OpSMod u16:-7,7,6 u16:3,-3,-3", "u16:2,-2,0"},
       {"OpShiftLeftLogical u8:0x81 u64:1", "u8:2"},
       {"OpShiftRightLogical u8:0x80 u8:7", "u8:1"},
       {"OpShiftRightArithmetic u8:0x80 u8:7", "u8:-1"},
       {"OpNot u16:1", "u16:0xFFFE"},
       {"OpBitCount u64:-1", "u32:64"},
       {"OpBitReverse u16:3", "u16:0xC000"},
       {"OpBitFieldInsert u32:-1 u32:0x15 u32:4 u32:4", "u32:0xFFFFFF5F"},
       {"OpBitFieldSExtract u32:0xE0 u32:4 u32:4", "u32:-2"},
       {"OpBitFieldUExtract u32:0xE0 u32:4 u32:4", "u32:14"},
       {"OpULessThan u8:-1,1,1 u8:1,-1,1", "bool:0,1,0"},
       {"OpULessThanEqual u8:-1,1,1 u8:1,-1,1", "bool:0,1,1"},
       {"OpUGreaterThan u8:-1,1,1 u8:1,-1,1", "bool:1,0,0"},
       {"OpUGreaterThanEqual u8:-1,1,1 u8:1,-1,1", "bool:1,0,1"},
       {"OpSLessThan u8:-1,1,1 u8:1,-1,1", "bool:1,0,0"},
       {"OpSLessThanEqual u8:-1,1,1 u8:1,-1,1", "bool:1,0,1"},
       {"OpSGreaterThan u8:-1,1,1 u8:1,-1,1", "bool:0,1,0"},
       {"OpSGreaterThanEqual u8:-1,1,1 u8:1,-1,1", "bool:0,1,1"},
       {"OpLogicalNot bool:0,1", "bool:1,0"},
       {"OpLogicalEqual bool:0,1 bool:0,0", "bool:1,0"},
       {"OpAny bool:0,0,1", "bool:1"},
       {"OpAll bool:1,1,0", "bool:0"}});
}

TEST(Integers, GiveTheirCarriesAndHighHalves) {
  for (const auto &[Instruction, Wanted] :
       {std::pair("OpIAddCarry %Pair u64:-1 u64:2", Words{1, 1}),
        {"OpIAddCarry %Pair u64:-2 u64:1", {~0ULL, 0}},
        {"OpISubBorrow %Pair u64:1 u64:2", {~0ULL, 1}},
        {"OpUMulExtended %Pair u64:-1 u64:3", {~2ULL, 2}},
        {"OpSMulExtended %Pair u64:-1 u64:3", {~2ULL, ~0ULL}}})
    EXPECT_EQ(Trial({std::string("%R = ") + Instruction + "; put %Pair %R",
                     "%Pair = OpTypeStruct %u64 %u64"})
                  .result(2),
              Wanted)
        << Instruction;
}

TEST(Integers, HaveTheFunctionsOfOpenCL) {
  expectResults(
      {{"s_abs u8:-128,-3,3", "u8:128,3,3"},
       {"s_abs_diff u8:-128 u8:127", "u8:255"},
       {"u_abs_diff u64:1 u64:-1", "u64:-2"},
       {"s_add_sat u8:100,-100 u8:100,-100", "u8:127,-128"},
       {"u_add_sat u64:-2 u64:5", "u64:-1"},
       {"s_sub_sat u64:-2 u64:0x7FFFFFFFFFFFFFFF", "u64:0x8000000000000000"},
       {"u_sub_sat u16:1,5 u16:2,2", "u16:0,3"},
       {"s_mad_sat u8:-100 u8:2 u8:1", "u8:-128"},
       {"u_mad_sat u64:-1 u64:-1 u64:-1", "u64:-1"},
       {"s_hadd u8:-1 u8:-2", "u8:-2"},
       {"u_rhadd u64:-1 u64:-2", "u64:-1"},
       {"s_clamp u8:-9,9 u8:-2,-2 u8:3,3", "u8:-2,3"},
       {"s_min u8:-1 u8:1", "u8:-1"},
       {"u_min u8:-1 u8:1", "u8:1"},
       {"s_max u8:-1 u8:1", "u8:1"},
       {"u_max u8:-1 u8:1", "u8:-1"},
       {"s_mul_hi u32:-2 u32:0x7FFFFFFF", "u32:-1"},
       {"u_mad_hi u32:-1 u32:-1 u32:3", "u32:1"},
       {"s_mad24 u32:-2 u32:3 u32:1", "u32:-5"},
       {"clz u16:0,1,-1", "u16:16,15,0"},
       {"ctz u64:0,8", "u64:64,3"},
       {"ctz u8:0", "u8:8"},
       {"popcount u8:0xF1", "u8:5"},
       {"rotate u8:0x81,0x81,1 u8:1,8,-1", "u8:3,0x81,0x80"},
       {"s_upsample u8:-1 u8:2", "u16:0xFF02"},
       {"bitselect u8:0xAA u8:0x55 u8:0x0F", "u8:0xA5"},
       {"select u8:1 u8:2 u8:1", "u8:2"},
       {"select u8:1,1 u8:2,2 u8:1,-1", "u8:1,2"}});
}

TEST(Reals, RoundOnceAndCompareAsIEEESays) {
  expectResults(
      {{"OpFAdd f16:2048,2048 f16:1,3", "f16:2048,2052"},
       {"OpFMul f16:256 f16:256", "f16:inf"},
       {"OpFSub f32:0x1p-126 f32:0x1p-127", "f32:0x1p-127"},
       {"OpFDiv f32:1 f32:3", "f32:0x1.555556p-2"},
       {"OpFRem f64:-7 f64:3", "f64:-1"},
       {"OpFMod f64:-7 f64:3", "f64:2"},
       {"OpFNegate f16:0", "f16:-0"},
       {"OpDot f32:1,2,3 f32:4,5,6", "f32:32"},
       {"OpVectorTimesScalar f32:1,2 f32:3", "f32:3,6"},
       // As doubles, these would round to a tie and then down.
       {"fma f32:0x1.001p0 f32:0x1.001p0 f32:0x1p-80", "f32:0x1.002002p0"},
       {"OpIsNan f16:nan,inf", "bool:1,0"},
       {"OpIsInf f16:nan,-inf", "bool:0,1"},
       {"OpIsFinite f16:nan,inf,1", "bool:0,0,1"},
       {"OpIsNormal f16:0x1p-15,0x1p-14,inf", "bool:0,1,0"},
       {"OpSignBitSet f32:-0,0", "bool:1,0"}});
  for (const auto &[Name, Ordered] : {std::pair("Equal", "0,1,0"),
                                      {"NotEqual", "1,0,1"},
                                      {"LessThan", "1,0,0"},
                                      {"LessThanEqual", "1,1,0"},
                                      {"GreaterThan", "0,0,1"},
                                      {"GreaterThanEqual", "0,1,1"}}) {
    const std::string Rest = std::string(Name) + " f32:nan,1,2,3 f32:2,2,2,2";
    expectResults({{"OpFOrd" + Rest, std::string("bool:0,") + Ordered},
                   {"OpFUnord" + Rest, std::string("bool:1,") + Ordered}});
  }
}

TEST(Reals, HaveTheEdgeCasesOfOpenCL) {
  expectResults({{"fmin f32:nan,1,2 f32:1,nan,3", "f32:1,1,2"},
                 {"fmax f32:nan,1,2 f32:1,nan,3", "f32:1,1,3"},
                 {"maxmag f32:-3,2 f32:2,-2", "f32:-3,2"},
                 {"copysign f16:2 f16:-0", "f16:-2"},
                 {"nextafter f16:1,0,-1 f16:2,-1,0",
                  "f16:0x1.004p0,-0x1p-24,-0x1.ffcp-1"},
                 {"rint f32:2.5,-0.5", "f32:2,-0"},
                 {"round f32:2.5", "f32:3"},
                 {"sign f32:nan,-0,-3", "f32:0,-0,-1"},
                 {"ldexp f32:3 u32:-150", "f32:0x1p-148"},
                 {"ilogb f32:0,inf,nan,0x1p-149",
                  "u32:0x80000000,0x7FFFFFFF,0x7FFFFFFF,-149"},
                 {"pown f32:nan,-2,-0 u32:0,3,-1", "f32:1,-8,-inf"},
                 {"powr f32:-1,0,-0,4 f32:2,0,-1,0.5", "f32:nan,nan,inf,2"},
                 {"rootn f64:-8,-8,0x1p900 u32:3,2,3", "f64:-2,nan,0x1p300"},
                 {"cbrt f64:27", "f64:3"},
                 {"rsqrt f16:4", "f16:0.5"},
                 {"exp10 f32:3", "f32:1000"},
                 {"lgamma f32:2", "f32:0"},
                 {"tgamma f32:5", "f32:24"},
                 {"sinpi f64:1,-2,0.5,1.5", "f64:0,-0,1,-1"},
                 {"cospi f64:0,0.5,-1.5,1", "f64:1,0,0,-1"},
                 {"tanpi f64:2,1,0.5,1.5", "f64:0,-0,inf,-inf"},
                 {"atan2pi f64:inf f64:-inf", "f64:0.75"},
                 {"smoothstep f32:0 f32:2 f32:1", "f32:0.5"},
                 {"length f64:0x3p900,0x4p900", "f64:0x5p900"},
                 {"distance f32:1,1 f32:4,5", "f32:5"},
                 {"normalize f32:-inf,7", "f32:-1,0"},
                 {"cross f32:1,2,3 f32:4,5,6", "f32:-3,6,-3"}});
}

TEST(Reals, StoreSecondResults) {
  for (const auto &[Call, First, Second] :
       {std::tuple("frexp f32:48,inf", "f32:0.75,inf", "u32:6,0"),
        {"modf f32:-2.5,-inf", "f32:-0.5,-0", "f32:-2,-inf"},
        {"fract f32:-0x1p-60,2.25", "f32:0x1.fffffep-1,0.25", "f32:-1,2"},
        {"remquo f32:-229,7 f32:1,2", "f32:-0,-1", "u32:-101,4"},
        {"sincos f32:0,-0", "f32:0,-0", "f32:1,1"},
        {"lgamma_r f32:1,-1", "f32:0,inf", "u32:1,0"}}) {
    const auto [Type, Bytes] = parseConstant(Second);
    std::ostringstream Body;
    Body << "%Next = OpPtrAccessChain %CrossWorkgroup_u64 %Out u32:1;"
         << "%To = OpBitcast %CrossWorkgroup_" << Type << " %Next;"
         << "%R = OpExtInst %v2f32 %cl " << Call << " %To; put %v2f32 %R";
    Words Wanted(2);
    (parseConstant(First).second + Bytes)
        .copy(reinterpret_cast<char *>(Wanted.data()), 16);
    EXPECT_EQ(Trial({Body.str()}).result(2), Wanted) << Call;
  }
}

TEST(Conversions, RoundAndSaturateAsTheyAreDecorated) {
  constexpr auto Saturated = "SaturatedConversion";
  expectResults(
      {{"OpUConvert u32:0x1FF", "u8:0xFF"},
       {"OpUConvert u8:-1", "u64:255"},
       {"OpSConvert u8:-1", "u32:-1"},
       {"OpUConvert u32:256", "u8:255", Saturated},
       {"OpSConvert u32:-200,200", "u8:-128,127", Saturated},
       {"OpSatConvertSToU u32:-1,300", "u8:0,255"},
       {"OpSatConvertUToS u64:-1", "u64:0x7FFFFFFFFFFFFFFF"},
       {"OpConvertFToS f32:-2.9,-128.5", "u8:-2,-128"},
       {"OpConvertFToU f64:-0.5,0x1p63", "u64:0,0x8000000000000000"},
       {"OpConvertFToS f32:2.5,3.5", "u8:2,4", "FPRoundingMode RTE"},
       {"OpConvertFToS f32:-2.5,2.5", "u8:-3,2", "FPRoundingMode RTN"},
       {"OpConvertFToS f32:nan,1e9,-inf", "u16:0,32767,-32768", Saturated},
       {"OpConvertFToU f32:nan,1e9,-5", "u16:0,65535,0", Saturated},
       {"OpConvertUToF u64:0x8000008000000001", "f32:0x1.000002p63"},
       {"OpConvertSToF u32:-2049", "f16:-2050", "FPRoundingMode RTN"},
       {"OpConvertUToF u32:70000", "f16:65504", "FPRoundingMode RTZ"},
       // Through a float, this would round to a tie and then down.
       {"OpFConvert f64:0x1.0020000001p0", "f16:0x1.004p0"},
       {"OpFConvert f64:1e-300", "f16:0x1p-24", "FPRoundingMode RTP"},
       {"OpBitcast f16:-2,0x1p-24", "u16:0xC000,1"},
       {"OpBitcast u8:1,2,3,4,5,6,7,8", "u32:0x04030201,0x08070605"},
       {"OpBitcast u64:0x0004000300020001", "u16:1,2,3,4"}});
}

TEST(Conversions, AgreeWithTheHostInEachRoundingMode) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must repeat.
  std::mt19937_64 Random(1);
  for (const auto &[Host, Mode] :
       {std::pair(FE_TONEAREST, spv::FPRoundingModeRTE),
        {FE_TOWARDZERO, spv::FPRoundingModeRTZ},
        {FE_UPWARD, spv::FPRoundingModeRTP},
        {FE_DOWNWARD, spv::FPRoundingModeRTN}})
    for (int Round = 0; Round < 20000; ++Round) {
      // Few bits make ties.
      const auto Whole = int64_t(Random() << Random() % 64) >> Random() % 64;
      const volatile int64_t Integer = Whole;
      const volatile double Exact =
          std::ldexp(double(Whole), int(Random() % 400) - 230);
      std::fesetround(Host);
      const volatile auto Narrowed = float(Exact), Converted = float(Integer);
      const volatile auto Widened = double(Integer);
      std::fesetround(FE_TONEAREST);
      const uint64_t Magnitude = Whole < 0 ? -uint64_t(Whole) : Whole;
      ASSERT_EQ(roundReal(Exact, 32, Mode), encodeReal(Narrowed, 32));
      ASSERT_EQ(roundExact(Whole < 0, Magnitude, 0, 32, Mode),
                encodeReal(Converted, 32));
      ASSERT_EQ(roundExact(Whole < 0, Magnitude, 0, 64, Mode),
                encodeReal(Widened, 64));
    }
}

TEST(Conversions, GiveEachHalfItselfAndTiesToEven) {
  EXPECT_EQ(fromHalf(0x7BFF), 65504);
  for (uint64_t Raw = 0; Raw < infinityOf(16); ++Raw) {
    const double Next = Raw == 0x7BFF ? 65536 : fromHalf(Raw + 1);
    const double Tie = (fromHalf(Raw) + Next) / 2;
    ASSERT_EQ(encodeReal(-fromHalf(Raw), 16), Raw | 0x8000);
    ASSERT_EQ(encodeReal(Tie, 16), Raw + Raw % 2);
    ASSERT_EQ(encodeReal(std::nextafter(Tie, 0), 16), Raw);
    ASSERT_EQ(encodeReal(std::nextafter(Tie, Next), 16), Raw + 1);
  }
}

TEST(Vectors, AreTakenApartAndPutTogether) {
  expectResults({{"OpCompositeConstruct u8:1 u8:2,3 u8:4", "u8:1,2,3,4"},
                 {"OpCompositeInsert u8:9 u8:1,2,3 1", "u8:1,9,3"},
                 {"OpVectorShuffle u8:1,2 u8:3,4,5 4 0", "u8:5,1"},
                 {"OpVectorExtractDynamic u8:1,2,3 u64:2", "u8:3"},
                 {"OpVectorInsertDynamic u8:1,2,3 u8:9 u32:0", "u8:9,2,3"},
                 {"OpSelect bool:1,0 u8:1,2 u8:3,4", "u8:1,4"},
                 {"OpSelect bool:0 u8:1,2 u8:3,4", "u8:3,4"},
                 {"shuffle2 u8:1,2 u8:3,4 u8:7,0", "u8:4,1"}});
}

TEST(UndefinedResults, AreJunk) {
  expectResults(
      {{"OpUndef ", "u64:junk"},
       {"OpUDiv u32:0 u32:0", "u32:junk"},
       {"OpUMod u32:0 u32:0", "u32:junk"},
       {"OpSDiv u64:0x8000000000000000,1 u64:-1,0", "u64:junk,junk"},
       {"OpSRem u32:0x80000000,1 u32:-1,0", "u32:junk,junk"},
       {"OpSMod u8:0x80,1 u8:-1,0", "u8:junk,junk"},
       {"OpShiftLeftLogical u8:0 u8:8", "u8:junk"},
       {"OpShiftRightLogical u64:1 u8:64", "u64:junk"},
       {"OpShiftRightArithmetic u32:1 u32:-1", "u32:junk"},
       {"OpConvertFToS f32:nan,128,-129", "u8:junk,junk,junk"},
       {"OpConvertFToU f32:-1,0x1p64", "u64:junk,junk"},
       {"OpVectorExtractDynamic u8:1,2 u32:2", "u8:junk"},
       {"OpVectorShuffle u8:1,2 u8:3,4 0xFFFFFFFF 0", "u8:junk,1"},
       {"u_mul24 u32:0x1000000 u32:1", "u32:junk"},
       {"OpIAdd u8:127,-1 u8:1,1", "u8:junk,0", "NoSignedWrap"},
       {"OpIAdd u8:127,-1 u8:1,1", "u8:128,junk", "NoUnsignedWrap"},
       {"OpISub u8:-128,0 u8:1,1", "u8:junk,-1", "NoSignedWrap"},
       {"OpIMul u64:-1,-1 u64:2,1", "u64:junk,-1", "NoUnsignedWrap"},
       {"OpShiftLeftLogical u8:64,-64 u8:1,1", "u8:junk,-128", "NoSignedWrap"},
       {"OpFAdd f32:nan,inf f32:1,1", "f32:junk,inf",
        "FPFastMathMode NotNaN"}});
}

} // namespace
} // namespace fakeze::spirv::test
