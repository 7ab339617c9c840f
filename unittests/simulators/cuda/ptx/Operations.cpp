// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ptx/Operations.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace fakecuda::ptx {
namespace {

using Table = std::map<std::string_view, OperationInfo>;
__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

enum Outcome : unsigned { Less = 1, Equal = 2, Greater = 4, Unordered = 8 };
enum Rounding : unsigned { Nearest, Zero, Down, Up, ToIntegral = 4 };

template <typename T> T fromBits(uint64_t Bits) {
  if constexpr (sizeof(T) == 4)
    return std::bit_cast<T>(static_cast<uint32_t>(Bits));
  else
    return std::bit_cast<T>(Bits);
}
uint64_t toBits(float Value) { return std::bit_cast<uint32_t>(Value); }
uint64_t toBits(double Value) { return std::bit_cast<uint64_t>(Value); }

Wide widen(ScalarType Type, uint64_t Bits) {
  return Type.Signed ? Wide{static_cast<int64_t>(Bits)} : Wide{Bits};
}

/// A long double holds every value of every type exactly.
long double valueOf(ScalarType Type, uint64_t Bits) {
  if (Type.Float)
    return Type.Bits == 32 ? fromBits<float>(Bits) : fromBits<double>(Bits);
  return Type.Signed ? static_cast<long double>(static_cast<int64_t>(Bits))
                     : static_cast<long double>(Bits);
}

template <typename T> Outcome outcomeOf(T Left, T Right) {
  if (Left == Right)
    return Equal;
  return Left < Right ? Less : Left > Right ? Greater : Unordered;
}

Outcome compare(ScalarType Type, uint64_t Left, uint64_t Right) {
  return Type.Float ? outcomeOf(valueOf(Type, Left), valueOf(Type, Right))
                    : outcomeOf(widen(Type, Left), widen(Type, Right));
}

long double roundToIntegral(long double Value, unsigned Mode) {
  switch (Mode & ~ToIntegral) {
  case Zero:
    return std::trunc(Value);
  case Down:
    return std::floor(Value);
  case Up:
    return std::ceil(Value);
  default:
    return std::nearbyint(Value);
  }
}

uint64_t convert(const Instruction &I, const uint64_t *In) {
  if (!I.Type.Float && !I.InputType.Float)
    return I.Type.extend(In[0]);
  long double Value = valueOf(I.InputType, In[0]);
  if (I.Mode & ToIntegral)
    Value = roundToIntegral(Value, I.Mode);
  if (I.Type.Float)
    return I.Type.Bits == 32 ? toBits(static_cast<float>(Value))
                             : toBits(static_cast<double>(Value));
  if (std::isnan(Value))
    return 0;
  const long double Limit = std::ldexp(1.0L, I.Type.Bits - I.Type.Signed);
  Value = std::clamp(Value, I.Type.Signed ? -Limit : 0, Limit - 1);
  return I.Type.Signed ? static_cast<int64_t>(Value)
                       : static_cast<uint64_t>(Value);
}

uint64_t highProduct(ScalarType Type, const uint64_t *In) {
  return static_cast<UnsignedWide>(widen(Type, In[0])) * widen(Type, In[1]) >>
         Type.Bits;
}

uint64_t lowBits(uint64_t Count) {
  return Count >= 64 ? ~uint64_t{0} : (uint64_t{1} << Count) - 1;
}

uint64_t shiftLeft(uint64_t Value, uint32_t Count) {
  return Count < 64 ? Value << Count : 0;
}

uint64_t shiftRight(ScalarType Type, uint64_t Value, uint32_t Count) {
  return widen(Type, Value) >> std::min(Count, 64U);
}

uint64_t extractField(const Instruction &I, const uint64_t *In) {
  const uint8_t Length = std::min<uint8_t>(In[2], 64);
  const ScalarType Field = {Length, I.Type.Signed};
  return Length ? Field.extend(shiftRight(I.Type, In[0], In[1] & 255)) : 0;
}

uint64_t insertField(const Instruction &, const uint64_t *In) {
  const uint64_t Mask = shiftLeft(lowBits(In[3] & 255), In[2] & 255);
  return (In[1] & ~Mask) | (shiftLeft(In[0], In[2] & 255) & Mask);
}

uint64_t reverseBits(const Instruction &I, const uint64_t *In) {
  uint64_t Reversed = 0;
  for (unsigned Bit = 0; Bit < I.Type.Bits; ++Bit)
    Reversed = Reversed << 1 | (In[0] >> Bit & 1);
  return Reversed;
}

uint64_t permuteBytes(const Instruction &, const uint64_t *In) {
  const uint64_t Bytes = In[1] << 32 | In[0];
  uint64_t Result = 0;
  for (unsigned Position = 0; Position < 4; ++Position) {
    const unsigned Selector = In[2] >> 4 * Position;
    uint64_t Byte = Bytes >> 8 * (Selector & 7) & 255;
    if (Selector & 8)
      Byte = Byte & 128 ? 255 : 0;
    Result |= Byte << 8 * Position;
  }
  return Result;
}

uint64_t pack(const Instruction &I, const uint64_t *In) {
  const unsigned Width = I.Type.Bits / I.Inputs.size();
  uint64_t Packed = 0;
  for (size_t Part = 0; Part < I.Inputs.size(); ++Part)
    Packed |= (In[Part] & lowBits(Width)) << Part * Width;
  return Packed;
}

#define OPERATION(Name, NumInputs, Result)                                     \
  {                                                                            \
    Name, {                                                                    \
      NumInputs,                                                               \
          []([[maybe_unused]] const Instruction &I,                            \
             const uint64_t *In) -> uint64_t { return Result; }                \
    }                                                                          \
  }

const Table AnyTypeOperations = {
    OPERATION("mov", 1, In[0]),
    OPERATION("cvta", 1, In[0]),
    OPERATION("selp", 3, In[2] & 1 ? In[0] : In[1]),
    OPERATION("setp", 2, (compare(I.Type, In[0], In[1]) & I.Mode) != 0),
    OPERATION("exch", 2, In[1]),
    OPERATION("cas", 3, In[0] == In[1] ? In[2] : In[0]),
    {"cvt", {1, convert}},
    {"pack2", {2, pack}},
    {"pack4", {4, pack}},
};

const Table IntegerOperations = {
    OPERATION("add", 2, In[0] + In[1]),
    OPERATION("sub", 2, In[0] - In[1]),
    OPERATION("mul.lo", 2, In[0] * In[1]),
    OPERATION("mul.wide", 2, In[0] * In[1]),
    OPERATION("mul.hi", 2, highProduct(I.Type, In)),
    OPERATION("mad.lo", 3, In[0] * In[1] + In[2]),
    OPERATION("mad.wide", 3, In[0] * In[1] + In[2]),
    OPERATION("mad.hi", 3, highProduct(I.Type, In) + In[2]),
    OPERATION("div", 2,
              In[1] ? widen(I.Type, In[0]) / widen(I.Type, In[1]) : -1),
    OPERATION("rem", 2,
              In[1] ? widen(I.Type, In[0]) % widen(I.Type, In[1]) : -1),
    OPERATION("neg", 1, -In[0]),
    OPERATION("abs", 1, widen(I.Type, In[0]) < 0 ? -In[0] : In[0]),
    OPERATION("min", 2, std::min(widen(I.Type, In[0]), widen(I.Type, In[1]))),
    OPERATION("max", 2, std::max(widen(I.Type, In[0]), widen(I.Type, In[1]))),
    OPERATION("inc", 2, In[0] >= In[1] ? 0 : In[0] + 1),
    OPERATION("dec", 2, In[0] == 0 || In[0] > In[1] ? In[1] : In[0] - 1),
    OPERATION("and", 2, In[0] & In[1]),
    OPERATION("or", 2, In[0] | In[1]),
    OPERATION("xor", 2, In[0] ^ In[1]),
    OPERATION("not", 1, ~In[0]),
    OPERATION("shl", 2, shiftLeft(In[0], In[1])),
    OPERATION("shr", 2, shiftRight(I.Type, In[0], In[1])),
    OPERATION("shf.l.wrap", 3, (In[1] << 32 | In[0]) << In[2] % 32 >> 32),
    OPERATION("shf.r.wrap", 3, (In[1] << 32 | In[0]) >> In[2] % 32),
    OPERATION("shf.l.clamp", 3,
              (In[1] << 32 | In[0]) << std::min<uint64_t>(In[2], 32) >> 32),
    OPERATION("shf.r.clamp", 3,
              (In[1] << 32 | In[0]) >> std::min<uint64_t>(In[2], 32)),
    OPERATION("popc", 1, std::popcount(In[0])),
    OPERATION("clz", 1, I.Type.Bits - std::bit_width(In[0])),
    {"bfe", {3, extractField}},
    {"bfi", {4, insertField}},
    {"brev", {1, reverseBits}},
    {"prmt", {3, permuteBytes}},
};

#define REAL(Index) fromBits<T>(In[Index])

template <typename T> const Table &floatOperations() {
  static const Table Operations = {
      OPERATION("add", 2, toBits(REAL(0) + REAL(1))),
      OPERATION("sub", 2, toBits(REAL(0) - REAL(1))),
      OPERATION("mul", 2, toBits(REAL(0) * REAL(1))),
      OPERATION("div", 2, toBits(REAL(0) / REAL(1))),
      OPERATION("fma", 3, toBits(std::fma(REAL(0), REAL(1), REAL(2)))),
      OPERATION("mad", 3, toBits(std::fma(REAL(0), REAL(1), REAL(2)))),
      OPERATION("neg", 1, toBits(-REAL(0))),
      OPERATION("abs", 1, toBits(std::fabs(REAL(0)))),
      OPERATION("min", 2, toBits(std::fmin(REAL(0), REAL(1)))),
      OPERATION("max", 2, toBits(std::fmax(REAL(0), REAL(1)))),
      OPERATION("copysign", 2, toBits(std::copysign(REAL(1), REAL(0)))),
      OPERATION("rcp", 1, toBits(1 / REAL(0))),
      OPERATION("sqrt", 1, toBits(std::sqrt(REAL(0)))),
      OPERATION("rsqrt", 1, toBits(1 / std::sqrt(REAL(0)))),
      OPERATION("sin", 1, toBits(std::sin(REAL(0)))),
      OPERATION("cos", 1, toBits(std::cos(REAL(0)))),
      OPERATION("ex2", 1, toBits(std::exp2(REAL(0)))),
      OPERATION("lg2", 1, toBits(std::log2(REAL(0)))),
  };
  return Operations;
}

template <typename T>
std::optional<T> lookUp(const std::map<std::string_view, T> &Entries,
                        std::string_view Name) {
  auto Found = Entries.find(Name);
  return Found == Entries.end() ? std::nullopt : std::optional(Found->second);
}

} // namespace

std::optional<OperationInfo> findOperation(std::string_view Name,
                                           ScalarType Type) {
  if (auto Found = lookUp(AnyTypeOperations, Name))
    return Found;
  if (!Type.Float)
    return lookUp(IntegerOperations, Name);
  return lookUp(Type.Bits == 32 ? floatOperations<float>()
                                : floatOperations<double>(),
                Name);
}

std::optional<unsigned> comparisonNamed(std::string_view Name) {
  static const std::map<std::string_view, unsigned> Ordered = {
      {"eq", Equal},      {"ne", Less | Greater},
      {"lt", Less},       {"le", Less | Equal},
      {"gt", Greater},    {"ge", Greater | Equal},
      {"lo", Less},       {"ls", Less | Equal},
      {"hi", Greater},    {"hs", Greater | Equal},
      {"nan", Unordered}, {"num", Less | Equal | Greater}};
  if (!Name.ends_with('u'))
    return lookUp(Ordered, Name);
  auto Outcomes = lookUp(Ordered, Name.substr(0, Name.size() - 1));
  return Outcomes ? std::optional(*Outcomes | Unordered) : std::nullopt;
}

std::optional<unsigned> roundingNamed(std::string_view Name) {
  static const std::map<std::string_view, unsigned> Roundings = {
      {"rni", Nearest | ToIntegral},
      {"rzi", Zero | ToIntegral},
      {"rmi", Down | ToIntegral},
      {"rpi", Up | ToIntegral}};
  return lookUp(Roundings, Name);
}

} // namespace fakecuda::ptx
