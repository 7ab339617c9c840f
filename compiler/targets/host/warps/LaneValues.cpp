// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "targets/host/warps/LaneValues.h"

#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace offload::compiler::host {
namespace {

/// Memory has no single bits.
Type *storedTypeOf(Type *T) {
  return T->isIntOrIntVectorTy(1) ? T->getWithNewBitWidth(8) : T;
}

bool isSigned(const Instruction &I) {
  const auto *Choice = dyn_cast<MinMaxIntrinsic>(&I);
  return Choice
             ? Choice->isSigned()
             : isa<SExtInst>(I) || I.isArithmeticShift() || isSignedDivision(I);
}

} // namespace

BasicBlock *LaneValues::addBlock() const {
  BasicBlock *Current = B.GetInsertBlock();
  return BasicBlock::Create(B.getContext(), "", Current->getParent(),
                            Current->getNextNode());
}

Value *LaneValues::firstOf(Value *V) const {
  return isa<Instruction, Argument>(V) ? Firsts.at(V) : V;
}

Value *LaneValues::holds(Value *V) const {
  return Holding.lookup_or(V, B.getTrue());
}

Value *LaneValues::stepped(Value *First, int64_t Step, Value *Lane) {
  Type *T = First->getType()->isPointerTy() ? B.getInt64Ty() : First->getType();
  T = Lane->getType()->getWithNewType(T);
  Value *Offset = B.CreateMul(B.CreateZExtOrTrunc(Lane, T),
                              ConstantInt::getSigned(T, Step));
  if (First->getType()->isPointerTy())
    return B.CreatePtrAdd(First, Offset);
  return B.CreateAdd(
      T->isVectorTy() ? B.CreateVectorSplat(Width, First) : First, Offset);
}

Value *LaneValues::vectorOf(Value *V) {
  const std::optional<Stride> Own = Steps.of(*V);
  if (!Own || !Own->IsCertain)
    return Vectors.at(V);
  if (Own->Step == 0)
    return B.CreateVectorSplat(Width, firstOf(V));
  return stepped(firstOf(V), Own->Step,
                 B.CreateStepVector(vectorTypeOf(B.getInt32Ty())));
}

Instruction *LaneValues::copy(Instruction &I,
                              function_ref<Value *(Value *)> Replace) {
  Instruction *Copy = I.clone();
  for (Use &Operand : Copy->operands())
    Operand = Replace(Operand);
  // What holds among one work-item's accesses need not hold among the lanes'.
  Copy->dropUnknownNonDebugMetadata(LLVMContext::MD_tbaa);
  return B.Insert(Copy);
}

Value *LaneValues::lastOf(Value *V) {
  return stepped(firstOf(V), Steps.of(*V)->Step, B.getInt32(Width - 1));
}

Value *LaneValues::isMonotonic(Value *V, bool IsSigned) {
  const bool Rises = Steps.of(*V)->Step > 0;
  return B.CreateICmp(IsSigned
                          ? (Rises ? ICmpInst::ICMP_SLE : ICmpInst::ICMP_SGE)
                          : (Rises ? ICmpInst::ICMP_ULE : ICmpInst::ICMP_UGE),
                      firstOf(V), lastOf(V));
}

Value *LaneValues::check(Instruction &I, unsigned Index) {
  Value *DoesNotWrap = isMonotonic(I.getOperand(Index), isSigned(I));
  if (isa<CastInst>(I))
    return DoesNotWrap;
  Value *Last = lastOf(I.getOperand(Index));
  Instruction *AtLast = copy(I, [&](Value *V) { return firstOf(V); });
  AtLast->dropPoisonGeneratingAnnotations();
  AtLast->setOperand(Index, Last);
  return B.CreateAnd(DoesNotWrap, B.CreateICmpEQ(AtLast, lastOf(&I)));
}

void LaneValues::defineStrided(Instruction &I) {
  using namespace PatternMatch;
  if (operationOf(I) == Op::LaneId) {
    Firsts[&I] = B.getInt32(0);
    return;
  }
  // What the source promises holds only for the active lanes.
  Value *First = nullptr;
  if (match(&I, m_DisjointOr(m_Value(), m_Value()))) {
    First = B.CreateAdd(firstOf(I.getOperand(0)), firstOf(I.getOperand(1)));
  } else {
    Instruction *Copy = copy(I, [&](Value *V) { return firstOf(V); });
    Copy->dropPoisonGeneratingAnnotations();
    Copy->dropUBImplyingAttrsAndMetadata();
    First = Copy;
    if (Value *Simpler = simplifyInstruction(Copy, I.getDataLayout());
        Simpler && isa<Constant>(Simpler))
      replace(*Copy, First = Simpler);
  }
  Firsts[&I] = First;
  if (Steps.of(I)->IsCertain)
    return;
  const std::optional<unsigned> Checked = Steps.checkedOperandOf(I);
  Value *All = Checked ? check(I, *Checked) : B.getTrue();
  for (Value *Operand : I.operands())
    if (Value *Own = Holding.lookup(Operand))
      All = All == B.getTrue() ? Own : B.CreateAnd(All, Own);
  Holding[&I] = All;
}

Value *LaneValues::bitsOf(Value *Truths) {
  // A lane that is not active may be poisonous.
  return B.CreateZExt(
      B.CreateBitCast(B.CreateFreeze(Truths), B.getIntNTy(Width)),
      B.getInt32Ty());
}

Value *LaneValues::truthsOf(Value *Bits) {
  if (Unit == VectorUnit::AVX512)
    return B.CreateBitCast(B.CreateTrunc(Bits, B.getIntNTy(Width)),
                           vectorTypeOf(B.getInt1Ty()));
  // Without registers for masks, LLVM would insert the bits one by one.
  const auto Own =
      map_to_vector(seq(Width), [](unsigned Lane) { return 1U << Lane; });
  Constant *Selectors = ConstantDataVector::get(B.getContext(), Own);
  return B.CreateIsNotNull(
      B.CreateAnd(B.CreateVectorSplat(Width, Bits), Selectors));
}

bool LaneValues::isWhole() const { return Active == allLanes(); }

void LaneValues::inBothCases(Value *Condition, ArrayRef<Instruction *> Range,
                             function_ref<void(bool)> Write) {
  BasicBlock *After = addBlock(), *No = addBlock(), *Yes = addBlock();
  B.CreateCondBr(Condition, Yes, No,
                 MDBuilder(B.getContext()).createLikelyBranchWeights());
  SmallVector<PHINode *> Merged;
  for (BasicBlock *Case : {Yes, No}) {
    B.SetInsertPoint(Case);
    Write(Case == Yes);
    size_t Next = 0;
    for (Instruction *I : Range)
      for (auto *Forms : {&Firsts, &Holding, &Vectors}) {
        const auto Own = Forms->find(I);
        if (I->use_empty() || Own == Forms->end())
          continue;
        if (Case == Yes)
          Merged.push_back(
              PHINode::Create(Own->second->getType(), 2, "", After));
        Merged[Next]->addIncoming(Own->second, B.GetInsertBlock());
        Own->second = Merged[Next++];
      }
    B.CreateBr(After);
  }
  B.SetInsertPoint(After);
}

Value *LaneValues::scratchFor(Type *Vector, unsigned Number) {
  Value *&Variable = Scratch[{Vector, Number}];
  if (!Variable)
    Variable = addVariable(B, Vector, ScratchAlignment);
  return Variable;
}

Value *LaneValues::forEachLane(function_ref<Value *(LaneFn)> Body) {
  BasicBlock *Before = B.GetInsertBlock(), *Loop = addBlock();
  Instruction *Enter = B.CreateBr(Loop);
  B.SetInsertPoint(Loop);
  PHINode *Left = B.CreatePHI(B.getInt32Ty(), 2);
  Value *Lane = B.CreateBinaryIntrinsic(Intrinsic::cttz, Left, B.getTrue());
  unsigned NumSpilt = 0;
  const auto ElementOf = [&](Type *Vector, Value *Variable) {
    return B.CreateGEP(Vector->getScalarType(), Variable,
                       B.CreateZExt(Lane, B.getInt64Ty()));
  };

  SmallDenseMap<Value *, Value *> Known;
  const auto InLane = [&](const auto &Self, Value *V) -> Value * {
    if (!Lanes.varies(*V))
      return firstOf(V);
    if (Value *Found = Known.lookup(V))
      return Found;
    Value *Own = nullptr;
    if (const std::optional<Stride> Step = Steps.of(*V); !Step) {
      Type *Vector = storedTypeOf(vectorOf(V)->getType());
      Value *Variable = scratchFor(Vector, NumSpilt++);
      IRBuilder<> Ahead(Enter);
      Ahead.CreateAlignedStore(Ahead.CreateZExtOrBitCast(vectorOf(V), Vector),
                               Variable, ScratchAlignment);
      Own = B.CreateTruncOrBitCast(
          B.CreateLoad(Vector->getScalarType(), ElementOf(Vector, Variable)),
          V->getType());
    } else if (Step->IsCertain) {
      Own = stepped(firstOf(V), Step->Step, Lane);
    } else {
      Own = copy(*cast<Instruction>(V),
                 [&](Value *Operand) { return Self(Self, Operand); });
    }
    return Known[V] = Own;
  };
  Value *Result = Body([&](Value *V) { return InLane(InLane, V); });

  Type *Vector =
      Result ? storedTypeOf(vectorTypeOf(Result->getType())) : nullptr;
  Value *Results = Result ? scratchFor(Vector, NumSpilt) : nullptr;
  if (Result)
    B.CreateStore(B.CreateZExtOrBitCast(Result, Vector->getScalarType()),
                  ElementOf(Vector, Results));
  Value *Rest = B.CreateAnd(Left, B.CreateSub(Left, B.getInt32(1)));
  Left->addIncoming(Active, Before);
  Left->addIncoming(Rest, B.GetInsertBlock());
  BasicBlock *After = addBlock();
  B.CreateCondBr(B.CreateIsNull(Rest), After, Loop);
  B.SetInsertPoint(After);
  if (!Result)
    return nullptr;
  return B.CreateTruncOrBitCast(
      B.CreateAlignedLoad(Vector, Results, ScratchAlignment),
      vectorTypeOf(Result->getType()));
}

} // namespace offload::compiler::host
