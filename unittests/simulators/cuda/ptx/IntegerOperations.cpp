// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Arithmetic on integers, bits and predicates.

#include "ptx/Operations.h"

namespace fakecuda::ptx {
namespace {

__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

Wide widen(ScalarType Type, uint64_t Bits) {
  return Type.isSigned() ? Wide{static_cast<int64_t>(Bits)} : Wide{Bits};
}

bool isLess(const Qualifiers &How, uint64_t Left, uint64_t Right) {
  return compareIntegers(How.InputType, Left, Right) == Less;
}
uint64_t least(const Qualifiers &How, uint64_t Left, uint64_t Right) {
  return isLess(How, Left, Right) ? Left : Right;
}
uint64_t greatest(const Qualifiers &How, uint64_t Left, uint64_t Right) {
  return isLess(How, Left, Right) ? Right : Left;
}

uint64_t saturate(ScalarType Type, Wide Value) {
  const Wide Limit = Wide{1} << (Type.Bits - Type.isSigned());
  return std::clamp<Wide>(Value, Type.isSigned() ? -Limit : 0, Limit - 1);
}

uint64_t highProduct(ScalarType Type, const uint64_t *In) {
  return static_cast<UnsignedWide>(widen(Type, In[0])) * widen(Type, In[1]) >>
         Type.Bits;
}

uint64_t product24(ScalarType Type, const uint64_t *In) {
  const ScalarType Narrow = {24, Type.Kind};
  return Narrow.extend(In[0]) * Narrow.extend(In[1]);
}

uint64_t divide(ScalarType Type, uint64_t Dividend, uint64_t Divisor) {
  if (Divisor == 0)
    return -1;
  if (!Type.isSigned())
    return Dividend / Divisor;
  // The one quotient that overflows would trap on the host.
  if (static_cast<int64_t>(Divisor) == -1)
    return -Dividend;
  return static_cast<int64_t>(Dividend) / static_cast<int64_t>(Divisor);
}

TwoResults addCarrying(ScalarType Type, uint64_t Left, uint64_t Right,
                       uint64_t CarryIn) {
  const uint64_t Mask = lowBits(Type.Bits);
  const Wide Sum = Wide{Left & Mask} + (Right & Mask) + CarryIn;
  return {static_cast<uint64_t>(Sum), Sum > Mask};
}

TwoResults subtractBorrowing(ScalarType Type, uint64_t Left, uint64_t Right,
                             uint64_t Borrow) {
  const auto [Difference, CarryOut] = addCarrying(Type, Left, ~Right, !Borrow);
  return {Difference, !CarryOut};
}

uint64_t shiftLeft(uint64_t Value, uint64_t Count) {
  return Count < 64 ? Value << Count : 0;
}

uint64_t shiftRight(ScalarType Type, uint64_t Value, uint64_t Count) {
  if (Type.isSigned())
    return static_cast<int64_t>(Value) >> std::min<uint64_t>(Count, 63);
  return Count < 64 ? Value >> Count : 0;
}

uint64_t joined(const uint64_t *In) { return In[1] << 32 | In[0]; }
uint64_t upTo32(uint64_t Count) { return std::min<uint64_t>(Count, 32); }

uint64_t extractField(ScalarType Type, uint64_t Value, uint8_t Position,
                      uint8_t Length) {
  const ScalarType Field = {std::min<uint8_t>(Length, 64), Type.Kind};
  return Length ? Field.extend(shiftRight(Type, Value, Position)) : 0;
}

uint64_t insertField(const uint64_t *In) {
  const uint64_t Mask = shiftLeft(lowBits(In[3] & 255), In[2] & 255);
  return (In[1] & ~Mask) | (shiftLeft(In[0], In[2] & 255) & Mask);
}

uint64_t reverseBits(ScalarType Type, uint64_t Value) {
  uint64_t Reversed = 0;
  for (unsigned Bit = 0; Bit < Type.Bits; ++Bit)
    Reversed = Reversed << 1 | (Value >> Bit & 1);
  return Reversed;
}

/// The highest bit that differs from the sign, or -1.
uint64_t findBit(ScalarType Type, uint64_t Value, bool AsShift) {
  const int Width = std::bit_width(widen(Type, Value) < 0 ? ~Value : Value);
  return AsShift && Width != 0 ? Type.Bits - Width : Width - 1;
}

uint64_t findNthBit(uint64_t Mask, uint64_t Base, int32_t Offset) {
  if (Offset == 0)
    return Base < 32 && (Mask >> Base & 1) ? Base : -1;
  int64_t Left = std::abs(int64_t{Offset});
  for (uint64_t Bit = Base; Bit < 32; Bit += Offset > 0 ? 1 : -1)
    if ((Mask >> Bit & 1) && --Left == 0)
      return Bit;
  return -1;
}

uint64_t lookUpBits(const uint64_t *In) {
  uint64_t Result = 0;
  for (unsigned Row = 0; Row < 8; ++Row)
    if (In[3] >> Row & 1)
      Result |= (Row & 4 ? In[0] : ~In[0]) & (Row & 2 ? In[1] : ~In[1]) &
                (Row & 1 ? In[2] : ~In[2]);
  return Result;
}

uint64_t permuteBytes(uint64_t Bytes, uint64_t Selectors) {
  uint64_t Result = 0;
  for (unsigned Position = 0; Position < 4; ++Position) {
    const unsigned Selector = Selectors >> 4 * Position;
    uint64_t Byte = Bytes >> 8 * (Selector & 7) & 255;
    if (Selector & 8)
      Byte = Byte & 128 ? 255 : 0;
    Result |= Byte << 8 * Position;
  }
  return Result;
}

/// \p Patterns holds four sets of selectors, of which the last input picks one.
uint64_t permuteByPattern(const uint64_t *In, uint64_t Patterns) {
  return permuteBytes(joined(In), Patterns >> In[2] % 4 * 16);
}

/// The elements of \p Right are bytes.
uint64_t dotProduct(const Qualifiers &How, uint8_t Bits, uint64_t Left,
                    uint64_t Right) {
  const ScalarType LeftType = {Bits, How.Type.Kind};
  const ScalarType RightType = {8, How.InputType.Kind};
  uint64_t Sum = 0;
  for (unsigned Shift = 0; Shift < 32; Shift += Bits, Right >>= 8)
    Sum += LeftType.extend(Left >> Shift) * RightType.extend(Right);
  return Sum;
}

TwoResults compare(const Qualifiers &How, const uint64_t *In) {
  return predicatesOf(How, compareIntegers(How.InputType, In[0], In[1]), In[2]);
}

} // namespace

const OperationTable &integerOperations() {
  // clang-format off
  static const auto &Table = *new OperationTable{
      OPERATION("add", "tt", In[0] + In[1]),
      OPERATION("sub", "tt", In[0] - In[1]),
      OPERATION("add.sat", "tt", saturate(How.Type, widen(How.Type, In[0] + In[1]))),
      OPERATION("sub.sat", "tt", saturate(How.Type, widen(How.Type, In[0] - In[1]))),
      OPERATION("mul.lo", "tt", In[0] * In[1]),
      OPERATION("mul.wide", "tt", In[0] * In[1]),
      OPERATION("mul.hi", "tt", highProduct(How.Type, In)),
      OPERATION("mad.lo", "ttt", In[0] * In[1] + In[2]),
      OPERATION("mad.wide", "ttw", In[0] * In[1] + In[2]),
      OPERATION("mad.hi", "ttt", highProduct(How.Type, In) + In[2]),
      OPERATION("mad.hi.sat", "ttt", saturate(How.Type, widen(How.Type, highProduct(How.Type, In) + In[2]))),
      OPERATION("mul24.lo", "tt", product24(How.Type, In)),
      OPERATION("mul24.hi", "tt", product24(How.Type, In) >> 16),
      OPERATION("mad24.lo", "ttt", product24(How.Type, In) + In[2]),
      OPERATION("mad24.hi", "ttt", (product24(How.Type, In) >> 16) + In[2]),
      OPERATION("div", "tt", divide(How.Type, In[0], In[1])),
      OPERATION("rem", "tt", In[1] ? In[0] - divide(How.Type, In[0], In[1]) * In[1] : -1),
      OPERATION("neg", "t", -In[0]),
      OPERATION("abs", "t", isLess(How, In[0], 0) ? -In[0] : In[0]),
      OPERATION("min", "tt", least(How, In[0], In[1])),
      OPERATION("max", "tt", greatest(How, In[0], In[1])),
      OPERATION("min.relu", "tt", greatest(How, least(How, In[0], In[1]), 0)),
      OPERATION("max.relu", "tt", greatest(How, greatest(How, In[0], In[1]), 0)),
      OPERATION("sad", "ttt", greatest(How, In[0], In[1]) - least(How, In[0], In[1]) + In[2]),
      OPERATION("dp4a", "uuu", dotProduct(How, 8, In[0], In[1]) + In[2]),
      OPERATION("dp2a.lo", "uuu", dotProduct(How, 16, In[0], In[1]) + In[2]),
      OPERATION("dp2a.hi", "uuu", dotProduct(How, 16, In[0], In[1] >> 16) + In[2]),
      OPERATION("inc", "tt", In[0] >= In[1] ? 0 : In[0] + 1),
      OPERATION("dec", "tt", In[0] == 0 || In[0] > In[1] ? In[1] : In[0] - 1),

      OPERATION("add.cc", "tt", addCarrying(How.Type, In[0], In[1], 0)),
      OPERATION("addc", "ttc", In[0] + In[1] + In[2]),
      OPERATION("addc.cc", "ttc", addCarrying(How.Type, In[0], In[1], In[2])),
      OPERATION("sub.cc", "tt", subtractBorrowing(How.Type, In[0], In[1], 0)),
      OPERATION("subc", "ttc", In[0] - In[1] - In[2]),
      OPERATION("subc.cc", "ttc", subtractBorrowing(How.Type, In[0], In[1], In[2])),
      OPERATION("mad.lo.cc", "ttt", addCarrying(How.Type, In[0] * In[1], In[2], 0)),
      OPERATION("mad.hi.cc", "ttt", addCarrying(How.Type, highProduct(How.Type, In), In[2], 0)),
      OPERATION("madc.lo", "tttc", In[0] * In[1] + In[2] + In[3]),
      OPERATION("madc.hi", "tttc", highProduct(How.Type, In) + In[2] + In[3]),
      OPERATION("madc.lo.cc", "tttc", addCarrying(How.Type, In[0] * In[1], In[2], In[3])),
      OPERATION("madc.hi.cc", "tttc", addCarrying(How.Type, highProduct(How.Type, In), In[2], In[3])),

      OPERATION("and", "tt", In[0] & In[1]),
      OPERATION("or", "tt", In[0] | In[1]),
      OPERATION("xor", "tt", In[0] ^ In[1]),
      OPERATION("not", "t", ~In[0]),
      OPERATION("cnot", "t", In[0] == 0),
      OPERATION("lop3", "tttu", lookUpBits(In)),
      OPERATION("shl", "tu", shiftLeft(In[0], In[1])),
      OPERATION("shr", "tu", shiftRight(How.Type, In[0], In[1])),
      OPERATION("shf.l.wrap", "uuu", joined(In) << In[2] % 32 >> 32),
      OPERATION("shf.r.wrap", "uuu", joined(In) >> In[2] % 32),
      OPERATION("shf.l.clamp", "uuu", joined(In) << upTo32(In[2]) >> 32),
      OPERATION("shf.r.clamp", "uuu", joined(In) >> upTo32(In[2])),
      OPERATION("popc", "t", std::popcount(In[0])),
      OPERATION("clz", "t", How.Type.Bits - std::bit_width(In[0])),
      OPERATION("bfind", "t", findBit(How.Type, In[0], false)),
      OPERATION("bfind.shiftamt", "t", findBit(How.Type, In[0], true)),
      OPERATION("fns", "uuu", findNthBit(In[0], In[1], In[2])),
      OPERATION("brev", "t", reverseBits(How.Type, In[0])),
      OPERATION("bfe", "tuu", extractField(How.Type, In[0], In[1], In[2])),
      OPERATION("bfi", "ttuu", insertField(In)),
      OPERATION("bmsk.wrap", "uu", lowBits(In[1] % 32) << In[0] % 32),
      OPERATION("bmsk.clamp", "uu", lowBits(upTo32(In[1])) << upTo32(In[0])),
      OPERATION("szext.wrap", "tu", extractField(How.Type, In[0], 0, In[1] % 32)),
      OPERATION("szext.clamp", "tu", extractField(How.Type, In[0], 0, upTo32(In[1]))),
      OPERATION("prmt", "uuu", permuteBytes(joined(In), In[2])),
      OPERATION("prmt.f4e", "uuu", permuteByPattern(In, 0x6543'5432'4321'3210)),
      OPERATION("prmt.b4e", "uuu", permuteByPattern(In, 0x0123'7012'6701'5670)),
      OPERATION("prmt.rc8", "uuu", permuteByPattern(In, 0x3333'2222'1111'0000)),
      OPERATION("prmt.ecl", "uuu", permuteByPattern(In, 0x3333'3222'3211'3210)),
      OPERATION("prmt.ecr", "uuu", permuteByPattern(In, 0x3210'2210'1110'0000)),
      OPERATION("prmt.rc16", "uuu", permuteByPattern(In, 0x3232'1010'3232'1010)),

      OPERATION("setp", "ttp", compare(How, In)),
      OPERATION("set", "ttp", -compare(How, In).First),
      OPERATION("slct", "rrt", isLess(How, In[2], 0) ? In[1] : In[0]),
      OPERATION("cvt", "t", How.Type.extend(In[0])),
      OPERATION("cvt.sat", "t", saturate(How.Type, widen(How.InputType, In[0]))),
  };
  // clang-format on
  return Table;
}

} // namespace fakecuda::ptx
