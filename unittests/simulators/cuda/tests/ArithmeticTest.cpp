// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Instructions against values worked out from the PTX manual.

#include "FakeTest.h"

namespace {

class Arithmetic : public FakeTest {
protected:
  /// Each piece of code leaves its result in `%r0`, `%h0`, `%wide` or `%p`.
  using Cases = std::initializer_list<std::pair<std::string, uint64_t>>;

  void expectIn(const std::string &Store, Cases All) {
    for (const auto &[Code, Wanted] : All) {
      auto *Result = reinterpret_cast<uint64_t *>(Pinned);
      std::fill_n(Result, 4, 0);
      ASSERT_CU(run(Code + Store)) << Code;
      EXPECT_EQ(*Result, Wanted) << Code << " gave " << std::hex << *Result;
    }
  }
  void expectShorts(Cases All) { expectIn("st.b16 [%out], %h0;", All); }
  void expectWords(Cases All) { expectIn("st.b32 [%out], %r0;", All); }
  void expectWide(Cases All) { expectIn("st.b64 [%out], %wide;", All); }
  void expectPredicates(Cases All) { expectIn("@%p st.b32 [%out], 1;", All); }
};

std::string shorts(const std::string &Values) {
  return "mov.b64 {%h0, %h1, %h2, %h3}, " + Values + ";";
}

std::string words(const std::string &First, const std::string &Second) {
  return "mov.b32 %r1, " + First + "; mov.b32 %r2, " + Second + ";";
}

// clang-format off
TEST_F(Arithmetic, Integers) {
  expectWords({
      {"add.cc.u32 %r1, -1, 1; addc.u32 %r0, 5, 0;", 6},
      {"sub.cc.u32 %r1, 0, 1; subc.cc.u32 %r1, 0, 0; subc.u32 %r0, 5, 0;", 4},
      {"add.cc.s64 %wide, -1, -1; addc.u32 %r0, 0, 0;", 1},
      {"mad.lo.cc.u32 %r1, -1, 2, 2; madc.hi.u32 %r0, -1, 2, 10;", 12},
      {"add.sat.s32 %r0, 0x7FFFFFFF, 1;", 0x7FFFFFFF},
      {"div.s64 %wide, 0x8000000000000000, -1; mov.b64 {_, %r0}, %wide;", 0x80000000},
      {"mul24.lo.s32 %r0, 0x1FFFFFF, 3;", 0xFFFFFFFD},
      {"mul24.hi.u32 %r0, 0x800000, 0x400;", 0x20000},
      {"sad.s32 %r0, -3, 4, 100;", 107},
      {words("0x01FF0203", "0x04050607") + "dp4a.s32.u32 %r0, %r1, %r2, 1000;", 1032},
      {words("0xFFFF0002", "0x03040000") + "dp2a.hi.s32.s32 %r0, %r1, %r2, 0;", 5},
      {words("0x0001FFFF", "0x00020001") + "add.s16x2 %r0, %r1, %r2;", 0x00030000},
      {words("0x0001FFFF", "0x00020001") + "min.s16x2 %r0, %r1, %r2;", 0x0001FFFF},
      {"min.relu.s32 %r0, -4, 9;", 0},
      {"bfind.s32 %r0, -256;", 7},
      {"bfind.shiftamt.u32 %r0, 256;", 23},
      {"bfind.u32 %r0, 0;", 0xFFFFFFFF},
      {"fns.b32 %r0, 0xAAAAAAAA, 3, -2;", 1},
      {"bmsk.clamp.b32 %r0, 28, 40;", 0xF0000000},
      {"szext.wrap.s32 %r0, 0x18, 36;", 0xFFFFFFF8},
      {"lop3.b32 %r0, 0xF0, 0xCC, 0xAA, 0x96;", 0x96},
      {"prmt.b32.f4e %r0, 0x33221100, 0x77665544, 1;", 0x44332211},
      {"prmt.b32.b4e %r0, 0x33221100, 0x77665544, 1;", 0x66770011},
      {"cvt.sat.u8.s32 %r0, 300;", 255},
      {"set.lt.u32.s32 %r0, -1, 0;", 0xFFFFFFFF},
      {"slct.u32.s32 %r0, 1, 2, -1;", 2},
      {"setp.eq.u32 %p|%q, 1, 2; setp.eq.and.u32 %p, 1, 1, !%q; selp.u32 %r0, 1, 2, %p;", 2},
  });
  expectShorts({{"shl.b16 %h0, 1, 0x10000;", 0}});
}

TEST_F(Arithmetic, RoundingFlushingAndSaturation) {
  expectWords({
      {"add.rn.f32 %r0, 0f3F800000, 0f33800000;", 0x3F800000},
      {"add.rp.f32 %r0, 0f3F800000, 0f00000001;", 0x3F800001},
      {"sub.rz.f32 %r0, 0f3F800000, 0f00000001;", 0x3F7FFFFF},
      {"sub.rm.f32 %r0, 1.0, 1.0;", 0x80000000},
      {"mul.rz.f32 %r0, 0f7F7FFFFF, 2.0;", 0x7F7FFFFF},
      {"div.rm.f32 %r0, 1.0, 3.0;", 0x3EAAAAAA},
      {"sqrt.rp.f32 %r0, 2.0;", 0x3FB504F4},
      // The product lies halfway, and the addend is too small for a double.
      {"fma.rn.f32 %r0, 0f3F800800, 0f3F800800, 0f00000001;", 0x3F801001},
      {"mul.f32 %r0, 0f00800000, 0.5;", 0x00400000},
      {"mul.ftz.f32 %r0, 0f80800000, 0.5;", 0x80000000},
      {"mul.ftz.f32 %r0, 0f00400000, 4.0;", 0},
      {"add.sat.f32 %r0, 0.75, 0.5;", 0x3F800000},
      {"cvt.sat.f32.f32 %r0, 0f7FC00000;", 0},
      {"add.f32 %r0, 0f7F800000, 0fFF800000;", 0x7FFFFFFF},
      {"min.f32 %r0, 0f00000000, 0f80000000;", 0x80000000},
      {"max.f32 %r0, 0f7FC00000, 1.0;", 0x3F800000},
      {"max.NaN.f32 %r0, 0f7FC00000, 1.0;", 0x7FFFFFFF},
      {"min.xorsign.abs.f32 %r0, -2.0, 1.0;", 0xBF800000},
      {"div.approx.f32 %r0, 0f7F000000, 0f7F000000;", 0},
      {"cvt.rz.f32.u32 %r0, 0xFFFFFFFF;", 0x4F7FFFFF},
      {"cvt.rn.f32.u64 %r0, 0x8000008000000001;", 0x5F000001},
      {"cvt.rmi.s32.f32 %r0, -0.5;", 0xFFFFFFFF},
      {"cvt.rpi.ftz.s32.f32 %r0, 0f00000001;", 0},
      {"cvt.rzi.s32.f64 %r0, 0d7FF8000000000000;", 0x80000000},
      {"cvt.rzi.s32.f32 %r0, 0f7FC00000;", 0},
      {"set.gt.f32.f32 %r0, 2.0, 1.0;", 0x3F800000},
  });
  expectWide({
      {"add.rp.f64 %wide, 1.0, 0d0000000000000001;", 0x3FF0000000000001},
      {"fma.rm.f64 %wide, 1.0, 1.0, 0d8000000000000001;", 0x3FEFFFFFFFFFFFFF},
      {"rcp.approx.ftz.f64 %wide, 3.0;", 0x3FD5555500000000},
      {"cvt.rp.f64.s64 %wide, 0x20000000000001;", 0x4340000000000001},
      {"cvt.rzi.u64.f32 %wide, 0f7F000000;", UINT64_MAX},
  });
  expectPredicates({
      {"testp.subnormal.f32 %p, 0f00000001;", 1},
      {"testp.normal.f64 %p, 0d7FF0000000000000;", 0},
      {"setp.eq.ftz.f32 %p, 0f00000001, 0f80000000;", 1},
  });
}

TEST_F(Arithmetic, Halves) {
  expectShorts({
      {shorts("0x3C003C00") + "add.f16 %h0, %h0, %h1;", 0x4000},
      {shorts("0x7BFF7BFF") + "add.f16 %h0, %h0, %h1;", 0x7C00},
      {shorts("0x38000003") + "mul.f16 %h0, %h0, %h1;", 0x0002},
      {shorts("0x38000003") + "mul.ftz.f16 %h0, %h0, %h1;", 0},
      {shorts("0x3C004000C000") + "fma.rn.relu.f16 %h0, %h0, %h1, %h2;", 0},
      {shorts("0x3F803F80") + "add.bf16 %h0, %h0, %h1;", 0x4000},
      {shorts("0x00013F883F88") + "fma.rn.bf16 %h0, %h0, %h1, %h2;", 0x3F91},
      {shorts("0x3C00") + "ex2.approx.f16 %h0, %h0;", 0x4000},
      {"cvt.rn.f16.f32 %h0, 65519.0;", 0x7BFF},
      {"cvt.rn.f16.f32 %h0, 65520.0;", 0x7C00},
      {"cvt.rz.f16.f32 %h0, 1000000.0;", 0x7BFF},
      {"cvt.rn.satfinite.f16.f32 %h0, 0fFF800000;", 0xFBFF},
      {"cvt.rm.f16.f32 %h0, 0f80000001;", 0x8001},
      {"cvt.rn.f16.f64 %h0, 0d3FF0020000000001;", 0x3C01},
      {"cvt.rn.bf16.f32 %h0, 0f3F818000;", 0x3F82},
      {"cvt.rn.bf16.f32 %h0, 0fFFC00001;", 0x7FFF},
      {"cvt.rn.bf16.u64 %h0, 0x8080000000000001;", 0x5F01},
      {"cvt.rn.f16.s32 %h0, -2049;", 0xE800},
  });
  expectWords({
      {words("0x40003C00", "0x3C00BC00") + "add.f16x2 %r0, %r1, %r2;", 0x42000000},
      {words("0x40003F80", "0xC0004040") + "mul.bf16x2 %r0, %r1, %r2;", 0xC0804040},
      {words("0x7E003C00", "0x3C004000") + "min.f16x2 %r0, %r1, %r2;", 0x3C003C00},
      {words("0xC0003C00", "0") + "neg.f16x2 %r0, %r1;", 0x4000BC00},
      {words("0x40003C00", "0x3C004000") + "set.lt.f16x2.f16x2 %r0, %r1, %r2;", 0x00003C00},
      {words("0x40003C00", "0x3C004000") + "set.gt.u32.f16x2 %r0, %r1, %r2;", 0xFFFF0000},
      {words("0x40003F80", "0x3F804000") + "setp.gt.bf16x2 %p|%q, %r1, %r2; selp.u32 %r0, 1, 0, %p; @%q add.u32 %r0, %r0, 2;", 2},
      {"cvt.rn.f16x2.f32 %r0, 1.0, 2.0;", 0x3C004000},
      {"cvt.rn.bf16x2.f32 %r0, 1.0, 2.0;", 0x3F804000},
      {shorts("0x8001") + "cvt.f32.f16 %r0, %h0;", 0xB3800000},
      {shorts("0xC100") + "cvt.rni.s32.f16 %r0, %h0;", 0xFFFFFFFE},
  });
}

TEST_F(Arithmetic, Atomics) {
  expectIn("", {
      {shorts("0x3C00") + "red.add.noftz.f16 [%out+2], %h0; atom.add.noftz.f16 %h1, [%out+2], %h0;", 0x40000000},
      {words("0x40003F80", "0") + "red.add.noftz.bf16x2 [%out], %r1; red.add.noftz.bf16x2 [%out], %r1;", 0x40804000},
      {"atom.cas.b16 %h0, [%out+2], 0, 7; atom.cas.b16 %h0, [%out+2], 0, 9;", 0x70000},
      {"atom.min.s64 %wide, [%out], -2;", UINT64_MAX - 1},
      {"atom.dec.u32 %r0, [%out], 5;", 5},
      {"atom.add.f32 %r0, [%out], 0f00000001;", 0},
      {".shared .b32 a; st.shared.b32 [a], 0; red.shared.add.f32 [a], 0f00000001; ld.shared.b32 %r0, [a]; st.b32 [%out], %r0;", 1},
      {words("0x3F800000", "0x40000000") + "red.global.add.v2.f32 [%out], {%r1, %r2};", 0x400000003F800000},
      {".reg .b128 a, b, c; .reg .b64 x, y; mov.b64 x, 5; mov.b64 y, 6; mov.b128 a, {x, y}; mov.b128 b, {y, x};"
       "atom.exch.b128 c, [%out], a; atom.cas.b128 c, [%out], b, c; atom.cas.b128 c, [%out], a, b;", 6},
  });
}
// clang-format on

} // namespace
