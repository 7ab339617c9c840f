// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A pointer into group-local or private memory has 32 bits on some targets, and
// may be 0 without being null. So a pointer keeps the address space of the
// source only where that shows: as an integer, and at the program's borders.
// Each target's optimiser finds the spaces again.

#include "neutral/Steps.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace offload::compiler {
namespace {

bool isQualified(const Type *T) {
  return T->isPointerTy() && is_contained({Global, Local, ReadOnly, Private},
                                          T->getPointerAddressSpace());
}

/// LLVM would load ahead of time through a cast to the wrong memory.
void flattenMemoryCall(MemIntrinsic &Call) {
  IRBuilder<> B(&Call);
  SmallVector<Type *> Overloads;
  for (Use &Arg : Call.args())
    if (Arg->getType()->isPointerTy()) {
      Arg = B.CreateAddrSpaceCast(Arg, B.getPtrTy(Flat));
      Overloads.push_back(Arg->getType());
    }
  Overloads.push_back(Call.getLength()->getType());
  Call.setCalledFunction(Intrinsic::getOrInsertDeclaration(
      Call.getModule(), Call.getIntrinsicID(), Overloads));
}

class Flattener {
public:
  explicit Flattener(Module &M)
      : M(M), FlatType(PointerType::get(M.getContext(), Flat)) {}

  void run() {
    for (Function &F : M)
      for (MemIntrinsic *Call : allOf<MemIntrinsic>(F))
        flattenMemoryCall(*Call);
    for (Function &F : M)
      for (Instruction &I : instructions(F))
        if (isBorder(I))
          for (Use &Operand : I.operands())
            if (isQualified(Operand->getType()))
              Kept.emplace_back(&Operand, Operand->getType());
    for (Function *F : to_vector(make_pointer_range(M)))
      if (!F->isDeclaration() && !isKernel(*F))
        retype(*F, cast<FunctionType>(flat(F->getFunctionType())));
    for (GlobalVariable &Variable : M.globals())
      if (Variable.hasInitializer() && !Variable.getName().starts_with("llvm."))
        Variable.replaceInitializer(flat(Variable.getInitializer()));
    for (Function &F : M)
      if (!F.isDeclaration())
        flattenBody(F);
    for (auto [Operand, T] : Kept)
      Operand->set(IRBuilder<>(cast<Instruction>(Operand->getUser()))
                       .CreateAddrSpaceCast(Operand->get(), T));
  }

private:
  Type *flat(Type *T) {
    Type *&Known = Types[T];
    if (!Known)
      Known = mapScalars(T, [&](Type *Scalar) {
        return isQualified(Scalar) ? FlatType : Scalar;
      });
    return Known;
  }

  Constant *flat(Constant *C) {
    Type *T = flat(C->getType());
    if (isa<GlobalValue>(C))
      return inSpaceOf(C, T);
    if (isa<ConstantData>(C))
      return T == C->getType()    ? C
             : isa<UndefValue>(C) ? UndefValue::get(T)
                                  : Constant::getNullValue(T);
    const auto Parts = map_to_vector(
        C->operands(), [&](Value *Part) { return flat(cast<Constant>(Part)); });
    if (isa<ConstantVector>(C))
      return ConstantVector::get(Parts);
    if (isa<ConstantStruct>(C))
      return ConstantStruct::get(cast<StructType>(T), Parts);
    if (isa<ConstantArray>(C))
      return ConstantArray::get(cast<ArrayType>(T), Parts);
    auto *Expression = cast<ConstantExpr>(C);
    if (isa<AddrSpaceCastOperator>(C))
      return inSpaceOf(Parts[0], T);
    if (Expression->isCast())
      return inSpaceOf(Expression->getWithOperands(
                           inSpaceOf(Parts[0], C->getOperand(0)->getType())),
                       T);
    auto *Step = dyn_cast<GEPOperator>(C);
    return Expression->getWithOperands(
        Parts, T, false, Step ? flat(Step->getSourceElementType()) : nullptr);
  }

  AttributeList flat(AttributeList List, unsigned NumParams) {
    for (unsigned Index = 0; Index < NumParams; ++Index)
      for (Attribute::AttrKind Kind : {Attribute::ByVal, Attribute::StructRet})
        if (const Attribute Given = List.getParamAttr(Index, Kind);
            Given.isValid())
          List = List.replaceAttributeTypeAtIndex(
              M.getContext(), AttributeList::FirstArgIndex + Index, Kind,
              flat(Given.getValueAsType()));
    return List;
  }

  static Constant *inSpaceOf(Constant *C, Type *T) {
    return C->getType() == T ? C : ConstantExpr::getAddrSpaceCast(C, T);
  }

  /// Whether its operands and its result must keep their types.
  static bool isBorder(const Instruction &I) {
    const auto *Call = dyn_cast<CallBase>(&I);
    const auto *Callee =
        Call ? dyn_cast<Function>(Call->getCalledOperand()) : nullptr;
    return isa<PtrToIntInst, IntToPtrInst>(I) ||
           (Call && Call->isInlineAsm()) || (Callee && Callee->isDeclaration());
  }

  void castForUsers(Value &V, BasicBlock::iterator Place) {
    auto *Cast = new AddrSpaceCastInst(PoisonValue::get(V.getType()), FlatType,
                                       "", Place);
    while (!V.use_empty())
      V.use_begin()->set(Cast);
    Cast->setOperand(0, &V);
  }

  void flattenInstruction(Instruction &I) {
    for (Use &Operand : I.operands())
      if (auto *Given = dyn_cast<Constant>(Operand))
        Operand = flat(Given);
    if (isBorder(I)) {
      if (isQualified(I.getType()))
        castForUsers(I, *I.getInsertionPointAfterDef());
      return;
    }
    I.mutateType(flat(I.getType()));
    if (auto *Call = dyn_cast<CallInst>(&I)) {
      Call->mutateFunctionType(
          cast<FunctionType>(flat(Call->getFunctionType())));
      Call->setAttributes(flat(Call->getAttributes(), Call->arg_size()));
    } else if (auto *Variable = dyn_cast<AllocaInst>(&I)) {
      Variable->setAllocatedType(flat(Variable->getAllocatedType()));
    } else if (auto *Step = dyn_cast<GetElementPtrInst>(&I)) {
      Step->setSourceElementType(flat(Step->getSourceElementType()));
      Step->setResultElementType(flat(Step->getResultElementType()));
    }
  }

  void flattenBody(Function &F) {
    const SmallVector<Instruction *> Original = allOf(F);
    F.setAttributes(flat(F.getAttributes(), F.arg_size()));
    for (Argument &Param : F.args())
      if (isQualified(Param.getType()))
        castForUsers(Param, F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    for (Instruction *I : Original)
      flattenInstruction(*I);
    for (Instruction *I : Original)
      if (isa<AddrSpaceCastInst>(I) &&
          I->getType() == I->getOperand(0)->getType())
        replace(*I, I->getOperand(0));
  }

  Module &M;
  Type *const FlatType;
  DenseMap<Type *, Type *> Types;
  /// The operands at borders, with the types that they need.
  SmallVector<std::pair<Use *, Type *>> Kept;
};

} // namespace

void flattenPointers(Module &M) { Flattener(M).run(); }

} // namespace offload::compiler
