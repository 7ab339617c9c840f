// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "targets/ptx/Workarounds.h"

#include "neutral/BFloat.h"
#include "neutral/Exits.h"
#include "neutral/InitialValues.h"
#include "neutral/Program.h"
#include "neutral/legalize/Legalize.h"
#include "targets/ptx/Text.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;

namespace offload::compiler::ptx {
namespace {

constexpr unsigned FirstWithBFloat = 80, FirstWithBFloatConversions = 90;
constexpr unsigned ShortestMoveInALoop = 128;

bool isWrittenRight(const Type *T) {
  return T->isAggregateType() ? all_of(T->subtypes(), isWrittenRight)
                              : isLegal(*T) && !T->isHalfTy();
}

/// LLVM leaves out the padding of a vector, and writes a half as a double.
void spellOutInitialValue(GlobalVariable &Variable) {
  if (!Variable.hasInitializer() || isWrittenRight(Variable.getValueType()))
    return;
  Constant &Initial = *Variable.getInitializer();
  if (isa<UndefValue>(Initial) || Initial.isNullValue())
    return;
  const DataLayout &Layout = Variable.getDataLayout();
  Variable.setAlignment(Layout.getPreferredAlign(&Variable));
  Variable.replaceInitializer(
      InitialValue(Initial, Layout).plain(Variable.getContext()));
}

/// LLVM would declare a type such as .u37.
void widenOddParameters(Function &Kernel) {
  const auto Types = map_to_vector(Kernel.args(), [&](Argument &Param) {
    Type *T = Param.getType();
    return T->isIntegerTy() && !isLegal(*T)
               ? Type::getIntNTy(
                     T->getContext(),
                     Kernel.getDataLayout().getTypeAllocSizeInBits(T))
               : T;
  });
  if (equal(Types, Kernel.getFunctionType()->params()))
    return;
  Function &New =
      moveBody(Kernel, FunctionType::get(Kernel.getReturnType(), Types, false));
  IRBuilder<> B(New.getContext());
  B.SetInsertPointPastAllocas(&New);
  for (auto [From, To] : zip_equal(Kernel.args(), New.args())) {
    if (From.getType() != To.getType())
      New.setAttributes(New.getAttributes().removeParamAttributes(
          B.getContext(), To.getArgNo()));
    From.replaceAllUsesWith(B.CreateTrunc(&To, From.getType()));
  }
  Kernel.replaceAllUsesWith(&New);
  Kernel.eraseFromParent();
}

bool isIntrinsic(const Instruction &I, Intrinsic::ID Id) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  return Call && Call->getIntrinsicID() == Id;
}

/// What keeps two loops apart leaves no instruction, so LLVM would merge them.
void markLoops(Function &F) {
  for (Instruction *I : allOf(F))
    if (isIntrinsic(*I, Intrinsic::sideeffect))
      replace(*I,
              IRBuilder<>(I).CreateIntrinsic(Intrinsic::nvvm_activemask, {}));
}

void copyParameters(Function &F) {
  IRBuilder<> B(&F.getEntryBlock(), F.getEntryBlock().begin());
  for (Argument &Param : F.args()) {
    if (!Param.hasByValAttr())
      continue;
    Type *T = Param.getParamByValType();
    AllocaInst *Copy = addVariable(B, T, Param.getParamAlign());
    Param.replaceAllUsesWith(Copy);
    B.CreateMemCpy(Copy, Copy->getAlign(), &Param, Align(1),
                   F.getDataLayout().getTypeAllocSize(T));
    F.setAttributes(F.getAttributes().removeParamAttributes(B.getContext(),
                                                            Param.getArgNo()));
    F.removeFnAttr(Attribute::Memory);
  }
}

} // namespace

bool allocatesAtRunTime(Function &F) {
  return !all_of(allOf<AllocaInst>(F),
                 std::mem_fn(&AllocaInst::isStaticAlloca));
}

void passStructsByAddress(Module &M) {
  // Inlining, also that of ptxas, may bring the two into one function.
  if (none_of(
          M, [](Function &F) { return !isKernel(F) && allocatesAtRunTime(F); }))
    return;
  for (Function &F : M) {
    if (!F.isDeclaration() && !isKernel(F))
      copyParameters(F);
    for (CallInst *Call : allOf<CallInst>(F)) {
      Call->setTailCall(false);
      for (unsigned Index : seq(Call->arg_size()))
        if (Call->getAttributes().hasParamAttr(Index, Attribute::ByVal))
          Call->setAttributes(
              Call->getAttributes()
                  .removeParamAttributes(M.getContext(), Index)
                  .removeFnAttribute(M.getContext(), Attribute::Memory));
    }
  }
}

void exitOnlyFromKernels(Module &M) {
  if (!all_of(functionsCalling(M, Op::Exit),
              [](const Function *F) { return isKernel(*F); }))
    lowerExitsToReturns(M);
}

Expected<std::string> emitText(Module &M, const Backend &Target,
                               unsigned Architecture) {
  for (GlobalVariable &Variable : M.globals())
    spellOutInitialValue(Variable);
  for (Function *Kernel : kernelsOf(M))
    widenOddParameters(*Kernel);
  for (Function &F : M) {
    roundBFloatOnce(F, {Architecture >= FirstWithBFloat,
                        Architecture >= FirstWithBFloatConversions});
    // LLVM would call a library for conversions of __int128.
    expandWideArithmetic(F);
    // It crashes on one of these that a loop applies to private memory.
    expandIntrinsics(F, [](const Instruction &I) {
      return isIntrinsic(I, Intrinsic::ptrmask);
    });
    for (MemMoveInst *Move : allOf<MemMoveInst>(F))
      if (const std::optional<APInt> Size = Move->getLengthInBytes();
          !Size || Size->uge(ShortestMoveInALoop))
        expandMove(*Move);
    markLoops(F);
  }
  Expected<std::string> Text = Target.emit(M, CodeGenFileType::AssemblyFile);
  if (!Text)
    return Text.takeError();
  return mendText(*Text);
}

} // namespace offload::compiler::ptx
