// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/split/WideValues.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace offload::compiler {
namespace {

/// An address is cheaper to compute again than to take from a vector.
constexpr unsigned MaxRecomputedDepth = 6;

bool staysScalar(const IntrinsicInst &Call, const Use &Arg) {
  return isVectorIntrinsicWithScalarOpAtArg(Call.getIntrinsicID(),
                                            Arg.getOperandNo(), nullptr);
}

} // namespace

WideValues::Way WideValues::wayOf(Instruction &I) const {
  const auto IsUniform = [&](const Value *V) { return Steps.isUniform(*V); };
  if (isa<AssumeInst, NoAliasScopeDeclInst>(I))
    return Way::Dropped;
  if (Steps.of(I))
    return Way::Once;
  if (isa<LoadInst, StoreInst>(I))
    return Steps.isConsecutive(Access(I)) ? Way::AsVector : Way::OneByOne;
  if (auto *Call = dyn_cast<IntrinsicInst>(&I);
      Call && isTriviallyVectorizable(Call->getIntrinsicID()))
    return all_of(Call->args(),
                  [&](const Use &Arg) {
                    return !staysScalar(*Call, Arg) || IsUniform(Arg);
                  })
               ? Way::AsVector
               : Way::OneByOne;
  const bool HasVectorForm =
      isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst,
          FreezeInst, GetElementPtrInst, PHINode>(I) &&
      none_of(I.operands(),
              [](Value *V) { return V->getType()->isVectorTy(); });
  return HasVectorForm ? Way::AsVector : Way::OneByOne;
}

Type *WideValues::heldTypeOf(const Value &V) const {
  return Steps.of(V) ? V.getType() : FixedVectorType::get(V.getType(), Count);
}

Value *WideValues::stepped(Value *First, int64_t Stride, Value *Lanes) {
  if (Stride == 0)
    return First;
  const bool IsPointer = First->getType()->isPtrOrPtrVectorTy();
  Type *T = Lanes->getType()->getWithNewType(
      IsPointer ? B.getInt64Ty() : First->getType()->getScalarType());
  Value *Distance = B.CreateMul(B.CreateZExtOrTrunc(Lanes, T),
                                ConstantInt::getSigned(T, Stride));
  return IsPointer ? B.CreatePtrAdd(First, Distance)
                   : B.CreateAdd(First, Distance);
}

Value *WideValues::vectorOf(Value &V) {
  const std::optional<int64_t> Stride = Steps.of(V);
  if (!Stride)
    return held(V);
  return stepped(
      B.CreateVectorSplat(Count, held(V)), *Stride,
      B.CreateStepVector(FixedVectorType::get(B.getInt32Ty(), Count)));
}

bool WideValues::comesFromStrides(const Value &V, unsigned Depth) const {
  return Steps.of(V) ||
         (Depth < MaxRecomputedDepth && V.getType()->isIntOrPtrTy() &&
          isa<BinaryOperator, CastInst, GetElementPtrInst>(V) &&
          !cast<Instruction>(V).isIntDivRem() &&
          all_of(
              cast<User>(V).operands(),
              [&](const Value *Operand) {
                return comesFromStrides(*Operand, Depth + 1);
              }));
}

Value *WideValues::laneOf(Value &V, unsigned Lane, unsigned Depth) {
  if (const std::optional<int64_t> Stride = Steps.of(V))
    return stepped(held(V), *Stride, B.getInt32(Lane));
  if (!isa<GetElementPtrInst>(V) && !comesFromStrides(V, Depth))
    return B.CreateExtractElement(held(V), Lane);
  return copy(cast<Instruction>(V),
              [&](Use &Operand) { return laneOf(*Operand, Lane, Depth + 1); });
}

Instruction *WideValues::copy(const Instruction &I,
                              function_ref<Value *(Use &)> OperandOf) {
  Instruction *Copy = I.clone();
  for (Use &Operand : Copy->operands())
    Operand = OperandOf(Operand);
  return B.Insert(Copy);
}

Value *WideValues::emitOnce(Instruction &I) {
  Instruction *Copy = copy(I, [&](Use &Operand) { return held(*Operand); });
  if (all_of(I.operands(), [&](Value *V) { return Steps.isUniform(*V); }))
    return Copy;
  // The others' values follow from the first, even if that one is poison.
  Copy->dropPoisonGeneratingAnnotations();
  if (Copy->getOpcode() != Instruction::Or)
    return Copy;
  Value *Sum = B.CreateAdd(Copy->getOperand(0), Copy->getOperand(1));
  Copy->eraseFromParent();
  return Sum;
}

Value *WideValues::emitAccess(Instruction &I) {
  const Access Made(I);
  const Align Alignment = getLoadStoreAlignment(&I);
  Value *Address = held(*Made.Address);
  Value *Mask = Made.Condition ? vectorOf(*Made.Condition) : nullptr;
  Instruction *Wide = nullptr;
  if (isa<LoadInst>(I) && Mask)
    Wide = B.CreateMaskedLoad(heldTypeOf(I), Address, Alignment, Mask,
                              Constant::getNullValue(heldTypeOf(I)));
  else if (isa<LoadInst>(I))
    Wide = B.CreateAlignedLoad(heldTypeOf(I), Address, Alignment);
  else if (Mask)
    Wide = B.CreateMaskedStore(vectorOf(*I.getOperand(0)), Address, Alignment,
                               Mask);
  else
    Wide = B.CreateAlignedStore(vectorOf(*I.getOperand(0)), Address, Alignment);
  Wide->copyMetadata(I, {LLVMContext::MD_tbaa});
  return Wide;
}

Value *WideValues::emitVector(Instruction &I) {
  if (isa<LoadInst, StoreInst>(I))
    return emitAccess(I);
  if (auto *Call = dyn_cast<IntrinsicInst>(&I)) {
    SmallVector<Value *> Args;
    for (Use &Arg : Call->args())
      Args.push_back(staysScalar(*Call, Arg) ? held(*Arg) : vectorOf(*Arg));
    return B.CreateIntrinsic(heldTypeOf(I), Call->getIntrinsicID(), Args,
                             isa<FPMathOperator>(I) ? &I : nullptr);
  }
  Instruction *Wide = copy(I, [&](Use &Operand) {
    const bool MayBeScalar =
        isa<GetElementPtrInst>(I) ||
        (isa<SelectInst>(I) && Operand.getOperandNo() == 0);
    return MayBeScalar && Steps.isUniform(*Operand) ? held(*Operand)
                                                    : vectorOf(*Operand);
  });
  Wide->mutateType(heldTypeOf(I));
  Wide->dropUnknownNonDebugMetadata();
  return Wide;
}

Value *WideValues::emitOneByOne(Instruction &I) {
  Value *All =
      I.getType()->isVoidTy() ? nullptr : PoisonValue::get(heldTypeOf(I));
  for (unsigned Lane = 0; Lane < Count; ++Lane) {
    Value *One = copy(I, [&](Use &Operand) { return laneOf(*Operand, Lane); });
    if (All)
      All = B.CreateInsertElement(All, One, Lane);
  }
  return All;
}

void WideValues::emit(Instruction &I) {
  switch (wayOf(I)) {
  case Way::Dropped:
    return;
  case Way::Once:
    Held[&I] = emitOnce(I);
    return;
  case Way::AsVector:
    Held[&I] = emitVector(I);
    return;
  case Way::OneByOne:
    Held[&I] = emitOneByOne(I);
    return;
  }
}

} // namespace offload::compiler
