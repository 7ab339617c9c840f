// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "kernels/generated/tree/Build.h"

#include <map>

namespace offload::test::generated {
namespace {

std::string digitsOf(Bits Value) {
  if (Value < 10000)
    return std::to_string(unsigned(Value));
  std::string Digits;
  for (; Value != 0; Value >>= 4)
    Digits.insert(Digits.begin(), "0123456789abcdef"[Value & 15]);
  return "0x" + Digits;
}

Space spaceOf(const Expr &Place) {
  if (Place->Kind == Op::Variable) {
    const Space Where = Place->Named->Where;
    return qualifierOf(Where).empty() ? Space::Generic : Where;
  }
  const Expr &Base = Place->Operands[0];
  return Base->Ty->Kind == TypeInfo::Pointer ? Base->Ty->PointsInto
                                             : spaceOf(Base);
}

const std::map<Op, const char *> Operators = {
    {Op::Add, "$0 + $1"},        {Op::Subtract, "$0 - $1"},
    {Op::Multiply, "$0 * $1"},   {Op::Divide, "$0 / $1"},
    {Op::Remainder, "$0 % $1"},  {Op::Negate, "(-$0)"},
    {Op::And, "$0 & $1"},        {Op::Or, "$0 | $1"},
    {Op::Xor, "$0 ^ $1"},        {Op::Complement, "~$0"},
    {Op::ShiftLeft, "$0 << $1"}, {Op::ShiftRight, "$0 >> $1"}};

const std::map<Op, const char *> Conditions = {
    {Op::Equal, "$0 == $1"},   {Op::Unequal, "$0 != $1"},
    {Op::Less, "$0 < $1"},     {Op::LessOrEqual, "$0 <= $1"},
    {Op::AndThen, "$0 && $1"}, {Op::OrElse, "$0 || $1"}};

std::string floatBuiltin(Op Kind, const Type &Ty) {
  struct Names {
    std::string InLibrary, ForAnyType;
  };
  static const std::map<Op, Names> All = {
      {Op::Absolute, {"fabs", "abs"}},
      {Op::Minimum, {"fmin", "minnum"}},
      {Op::Maximum, {"fmax", "maxnum"}},
      {Op::SquareRoot, {"sqrt", "sqrt"}},
      {Op::MultiplyAdd, {"fma", "fma"}},
      {Op::Floor, {"floor", "floor"}},
      {Op::Ceiling, {"ceil", "ceil"}},
      {Op::Truncate, {"trunc", "trunc"}},
      {Op::RoundToEven, {"rint", "rint"}},
      {Op::RoundAway, {"round", "round"}},
      {Op::CopySign, {"copysign", "copysign"}}};
  if (Ty->Kind == TypeInfo::Vector || Ty->Width == 16)
    return "__builtin_elementwise_" + All.at(Kind).ForAnyType;
  return "__builtin_" + All.at(Kind).InLibrary + (Ty->Width == 32 ? "f" : "");
}

Expr integerBuiltin(Op Kind, std::vector<Expr> Operands) {
  static const std::map<Op, std::string> ForAnyType = {
      {Op::Absolute, "abs"},
      {Op::Minimum, "min"},
      {Op::Maximum, "max"},
      {Op::AddSaturating, "add_sat"},
      {Op::SubtractSaturating, "sub_sat"},
      {Op::CountOnes, "popcount"},
      {Op::ReverseBits, "bitreverse"}};
  static const std::map<Op, std::string> ForEachWidth = {
      {Op::RotateLeft, "rotateleft"},
      {Op::RotateRight, "rotateright"},
      {Op::SwapBytes, "bswap"}};
  const Type Ty = Operands[0]->Ty;
  const std::string Width = std::to_string(Ty->Width);
  if (ForAnyType.contains(Kind))
    return builtin(Kind, Ty, "__builtin_elementwise_" + ForAnyType.at(Kind),
                   std::move(Operands));
  if (ForEachWidth.contains(Kind))
    return builtin(Kind, Ty, "__builtin_" + ForEachWidth.at(Kind) + Width,
                   std::move(Operands));
  const std::string Name =
      Kind == Op::CountLeadingZeros ? "__builtin_clzg" : "__builtin_ctzg";
  return convert(
      Ty, node(Kind, I32, Name + "(#0, " + Width + ")", std::move(Operands)));
}

} // namespace

Expr node(Op Kind, Type Ty, std::string Spelling, std::vector<Expr> Operands,
          Bits Detail) {
  return std::make_shared<const Node>(Node{
      Kind, std::move(Ty), std::move(Spelling), std::move(Operands), Detail});
}

Expr respelled(const Expr &Original, std::string Spelling) {
  Node Copy = *Original;
  Copy.Spelling = std::move(Spelling);
  return std::make_shared<const Node>(std::move(Copy));
}

std::string operandList(size_t Count, size_t First) {
  std::string List;
  for (size_t I = First; I < Count; ++I)
    List.append(I == First ? "#" : ", #").append(std::to_string(I));
  return List;
}

Expr builtin(Op Kind, Type Ty, const std::string &Name,
             std::vector<Expr> Operands, Bits Detail) {
  std::string Spelling = Name + "(" + operandList(Operands.size()) + ")";
  return node(Kind, std::move(Ty), std::move(Spelling), std::move(Operands),
              Detail);
}

Expr constant(const Type &Ty, Bits Value) {
  if (Ty->Kind == TypeInfo::Vector)
    return convert(Ty, constant(Ty->Element, Value));
  Value &= lowBits(Ty->Width);
  std::string Spelling = digitsOf(Value) + (Value >> 64 != 0 ? "uwb" : "");
  if (isSame(Ty, U32))
    Spelling += "u";
  else if (Ty->Name == "size_t")
    Spelling += "ul";
  else if (!isSame(Ty, I32) || Value >> 31 != 0)
    Spelling = "(" + Ty->Name + ")" + Spelling;
  return node(Op::Constant, Ty, Spelling, {}, Value);
}

Expr floatConstant(const Type &Ty, int64_t Significand, int Exponent) {
  // The reference scales the integer by the detail.
  std::string Spelling = Significand < 0 ? "-" : "";
  Spelling += std::to_string(std::abs(Significand)) + ".0";
  if (Exponent != 0)
    Spelling = "(" + Spelling + " * 0x1p" + std::to_string(Exponent) + ")";
  const Type Scalar = scalarOf(Ty);
  return convert(Ty,
                 node(Op::Convert, Scalar, "(" + Scalar->Name + ")" + Spelling,
                      {constant(I64, Significand)}, Exponent));
}

Expr nullPointer(const Type &Ty) {
  return node(Op::Constant, Ty, "(" + Ty->Name + ")0");
}

Expr aggregate(const Type &Ty, std::vector<Expr> Parts) {
  std::string Spelling = "{" + operandList(Parts.size()) + "}";
  if (Ty->Kind != TypeInfo::Array)
    Spelling = "(" + Ty->Name + ")" + Spelling;
  return node(Op::Aggregate, Ty, Spelling, std::move(Parts));
}

Expr nameOf(const Variable &Named) {
  return std::make_shared<const Node>(
      Node{Op::Variable, Named->Ty, Named->Name, {}, 0, Named});
}

Expr element(const Expr &Base, const Expr &Index) {
  return node(Op::Element, Base->Ty->Element, "@0[#1]", {Base, Index});
}

Expr element(const Expr &Base, unsigned Index) {
  return element(Base, constant(I32, Index));
}

Expr pointee(const Expr &Pointer) {
  return respelled(element(Pointer, 0), "(*$0)");
}

Expr member(const Expr &Record, size_t Index) {
  const Field &Chosen = Record->Ty->Fields[Index];
  return node(Op::Member, Chosen.Ty, "$0." + Chosen.Name, {Record}, Index);
}

Expr addressOf(const Expr &Place) {
  return node(Op::AddressOf, pointerType(Place->Ty, spaceOf(Place)), "&$0",
              {Place});
}

bool isAddressable(const Expr &Place) {
  if (Place->Kind == Op::Variable)
    return true;
  const Expr &Base = Place->Operands[0];
  // Through a pointer, the member of a union would break the rules of aliasing.
  return Base->Ty->Kind == TypeInfo::Pointer ||
         (Base->Ty->Kind != TypeInfo::Vector && !Base->Ty->IsPacked &&
          !Base->Ty->IsUnion && !Place->Ty->isBitField() &&
          isAddressable(Base));
}

Expr convert(const Type &To, const Expr &Value) {
  if (isSame(To, Value->Ty))
    return Value;
  if (Value->Kind == Op::Constant && To->Kind == TypeInfo::Integer &&
      Value->Detail >> (Value->Ty->Width - 1) == 0)
    return constant(To, Value->Detail);
  return node(Op::Convert, To,
              Value->Ty->Kind == TypeInfo::Vector
                  ? "__builtin_convertvector(#0, " + To->Name + ")"
                  : "(" + To->Name + ")$0",
              {Value});
}

Expr reinterpret(const Type &To, const Expr &Value) {
  return node(Op::Reinterpret, To, "__builtin_bit_cast(" + To->Name + ", #0)",
              {Value});
}

Expr apply(Op Kind, std::vector<Expr> Operands) {
  const Type Ty = Operands[0]->Ty, Scalar = scalarOf(Ty);
  if (Conditions.contains(Kind))
    return node(Kind,
                Ty->Kind == TypeInfo::Vector
                    ? shapedLike(Ty, integerType(Scalar->Width, true))
                    : I32,
                Conditions.at(Kind), std::move(Operands));
  if (!Operators.contains(Kind)) {
    if (Scalar->Kind == TypeInfo::Integer)
      return integerBuiltin(Kind, std::move(Operands));
    return builtin(Kind, Ty, floatBuiltin(Kind, Ty), std::move(Operands));
  }
  // As C promotes them, but without a change of sign.
  if (Ty->isPlainInteger() && Ty->Width < 32) {
    for (Expr &Operand : Operands)
      Operand = convert(Ty->IsSigned ? I32 : U32, Operand);
    return convert(Ty, apply(Kind, std::move(Operands)));
  }
  std::string Spelling = Operators.at(Kind);
  // Only a cast makes C drop the excess precision.
  if (Scalar->Kind == TypeInfo::Float && Scalar->Width == 16)
    Spelling = "(" + Ty->Name + ")(" + Spelling + ")";
  return node(Kind, Ty, Spelling, std::move(Operands));
}

Expr select(const Expr &Condition, const Expr &Then, const Expr &Else) {
  const Type &Ty = Then->Ty;
  const bool IsPromoted = Ty->isScalar() && Ty->Width < 32;
  return node(Op::Select, Ty,
              IsPromoted ? "(" + Ty->Name + ")($0 ? $1 : $2)" : "$0 ? $1 : $2",
              {Condition, Then, Else});
}

Expr isZero(const Expr &Value) {
  return node(Op::Equal, I32, "!$0",
              {Value, node(Op::Constant, Value->Ty, "0")});
}

Expr assign(const Expr &Place, const Expr &Value) {
  return node(Op::Assign, Nothing, "#0 = #1", {Place, Value});
}

Expr advance(const Expr &Place, const Expr &Distance) {
  const Expr Sum = Place->Ty->Kind == TypeInfo::Pointer
                       ? addressOf(element(Place, Distance))
                       : Place + Distance;
  return node(Op::Assign, Nothing, "#0 += #2", {Place, Sum, Distance});
}

Expr increment(const Expr &Place) {
  const Type &Ty = Place->Ty->Kind == TypeInfo::Pointer ? I32 : Place->Ty;
  return respelled(advance(Place, constant(Ty, 1)), "++$0");
}

} // namespace offload::test::generated
