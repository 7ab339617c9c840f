// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "targets/host/warps/Strides.h"

#include "neutral/Operations.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace offload::compiler::host {
namespace {

/// A value that would take more to compute for one lane counts as irregular.
constexpr unsigned MaxCost = 32;

/// Zero for what can have no stride.
unsigned bitsOf(const Value &V) {
  if (V.getType()->isPointerTy())
    return 64;
  return V.getType()->isIntegerTy() ? V.getType()->getIntegerBitWidth() : 0;
}

/// Also in the lanes that are not active, so no promise of the source counts.
bool isFarFromWrapping(const Instruction &Extension) {
  return computeKnownBits(Extension.getOperand(0), Extension.getDataLayout(),
                          nullptr, nullptr, nullptr, /*UseInstrInfo=*/false)
             .countMinLeadingZeros() >= 2;
}

} // namespace

Strides::Strides(const Divergence &Lanes, unsigned Width, bool RowsAreLong)
    : Lanes(Lanes), Width(Width), RowsAreLong(RowsAreLong) {
  for (const BasicBlock *Block : Lanes.Order.Blocks)
    for (const Instruction &I : *Block) {
      if (!Lanes.varies(I) || bitsOf(I) <= 1 || isa<PHINode>(I))
        continue;
      if (operationOf(I) == Op::LaneId) {
        Found[&I] = {1};
        continue;
      }
      if (!all_of(I.operands(), [&](const Value *V) { return of(*V); }))
        continue;
      Stride Own;
      for (const Value *Operand : I.operands()) {
        Own.IsCertain &= of(*Operand)->IsCertain;
        Own.Cost += of(*Operand)->Cost;
      }
      if (const std::optional<int64_t> Step = deriveExactly(I)) {
        Own.Step = SignExtend64(*Step, bitsOf(I));
      } else if (const auto Guessed = guess(I)) {
        std::tie(CheckedOperands[&I], Own.Step) = *Guessed;
        Own.IsCertain = false;
      } else {
        continue;
      }
      if (Own.IsCertain || ++Own.Cost <= MaxCost)
        Found[&I] = Own;
    }
}

std::optional<Stride> Strides::of(const Value &V) const {
  if (!Lanes.varies(V))
    return Stride();
  const auto Known = Found.find(&V);
  return Known == Found.end() ? std::nullopt : std::optional(Known->second);
}

std::optional<unsigned> Strides::checkedOperandOf(const Instruction &I) const {
  const auto Known = CheckedOperands.find(&I);
  return Known == CheckedOperands.end() ? std::nullopt
                                        : std::optional(Known->second);
}

/// Wrapping around does no harm here.
std::optional<int64_t> Strides::deriveExactly(const Instruction &I) const {
  const auto Operand = [&](unsigned Index) {
    return uint64_t(of(*I.getOperand(Index))->Step);
  };
  if (!isa<BinaryOperator, CastInst, GetElementPtrInst, SelectInst, FreezeInst,
           MinMaxIntrinsic>(I))
    return std::nullopt;
  if (all_of(seq(I.getNumOperands()),
             [&](unsigned Index) { return Operand(Index) == 0; }) &&
      !I.isIntDivRem())
    return 0;
  const APInt *Factor = nullptr;
  if (match(&I, m_AddLike(m_Value(), m_Value())))
    return Operand(0) + Operand(1);
  if (I.getOpcode() == Instruction::Sub)
    return Operand(0) - Operand(1);
  if (match(&I, m_Xor(m_Value(), m_AllOnes())))
    return -Operand(0);
  if (match(&I, m_Mul(m_Value(), m_APInt(Factor))))
    return Operand(0) * Factor->getZExtValue();
  if (match(&I, m_Shl(m_Value(), m_APInt(Factor))) && Factor->ult(64))
    return Operand(0) << Factor->getZExtValue();
  if (isa<TruncInst, PtrToIntInst, AddrSpaceCastInst, FreezeInst>(I) ||
      (isa<IntToPtrInst>(I) && bitsOf(*I.getOperand(0)) == 64))
    return Operand(0);
  if (isa<ZExtInst, SExtInst>(I) && isFarFromWrapping(I) &&
      isIntN(bitsOf(*I.getOperand(0)) - 6, Operand(0)))
    return Operand(0);
  if (isa<SelectInst>(I) && Operand(1) == Operand(2))
    return Operand(1);
  if (!isa<GetElementPtrInst>(I))
    return std::nullopt;
  uint64_t Bytes = Operand(0);
  for (auto Index = gep_type_begin(I); Index != gep_type_end(I); ++Index) {
    const uint64_t Step = of(*Index.getOperand())->Step;
    if (Step != 0 && bitsOf(*Index.getOperand()) != 64)
      return std::nullopt;
    if (Step != 0)
      Bytes += Step * Index.getSequentialElementStride(I.getDataLayout());
  }
  return Bytes;
}

/// For each of these, if the operand does not wrap around among the lanes and
/// the results of the first and the last lane fit the step, then all do.
std::optional<std::pair<unsigned, int64_t>>
Strides::guess(const Instruction &I) const {
  const bool IsExtension = isa<ZExtInst, SExtInst>(I);
  if (!IsExtension && !isa<BinaryOperator, MinMaxIntrinsic>(I))
    return std::nullopt;
  const unsigned Index =
      isa<MinMaxIntrinsic>(I) && !Lanes.varies(*I.getOperand(0));
  const int64_t Step = of(*I.getOperand(Index))->Step;
  const uint64_t Span = uint64_t(std::abs(Step % (1 << 24))) * Width;
  if (!isInt<24>(Step) || !isUIntN(bitsOf(*I.getOperand(Index)) - 2, Span) ||
      (!IsExtension && of(*I.getOperand(1 - Index))->Step != 0))
    return std::nullopt;
  if (IsExtension || isa<MinMaxIntrinsic>(I))
    return std::pair(Index, Step);

  const APInt *Given = nullptr;
  match(I.getOperand(1), m_APInt(Given));
  // Whether a boundary at every so many values is rare enough.
  const auto IsLong = [&](uint64_t Period) { return Period >= Span; };
  switch (I.getOpcode()) {
  case Instruction::And:
    if (Given && Given->isMask() && IsLong(Given->getZExtValue() + 1))
      return std::pair(0, Step);
    if (Given && Given->isNegatedPowerOf2() && IsLong((-*Given).getZExtValue()))
      return std::pair(0, 0);
    return std::nullopt;
  case Instruction::LShr:
  case Instruction::AShr:
    if (!Given || Given->uge(63))
      return std::nullopt;
    if (const int64_t Unit = int64_t(1) << Given->getZExtValue();
        Step % Unit == 0)
      return std::pair(0, Step / Unit);
    else if (IsLong(Unit))
      return std::pair(0, 0);
    return std::nullopt;
  default:
    if (!I.isIntDivRem() || !RowsAreLong ||
        (Given && !IsLong(Given->getZExtValue())))
      return std::nullopt;
    return std::pair(
        0, is_contained({Instruction::UDiv, Instruction::SDiv}, I.getOpcode())
               ? 0
               : Step);
  }
}

} // namespace offload::compiler::host
