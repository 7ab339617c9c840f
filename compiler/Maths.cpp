// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Maths.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

namespace offload::compiler {
namespace {

/// The double-precision name of the maths function that an instruction stands
/// for, if the GPU has no instruction of full accuracy for it.
StringRef libraryFunctionFor(const Instruction &I) {
  if (I.getOpcode() == Instruction::FRem)
    return "fmod";
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  if (!Call)
    return "";
  StringRef Name = Intrinsic::getBaseName(Call->getIntrinsicID());
  Name.consume_front("llvm.");
  static constexpr StringRef Names[] = {
      "acos", "asin",  "atan", "atan2", "cos",   "cosh",
      "exp",  "exp10", "exp2", "log",   "log10", "log2",
      "pow",  "powi",  "sin",  "sinh",  "tan",   "tanh"};
  return is_contained(Names, Name) ? Name : "";
}

/// Spells a maths intrinsic that GPUs lack with simpler ones, or gives null.
Value *expandMaths(IntrinsicInst &Call) {
  IRBuilder<> B(&Call);
  auto Apply = [&](Intrinsic::ID Id) {
    return B.CreateUnaryIntrinsic(Id, Call.getArgOperand(0));
  };
  auto Pair = [&](Value *First, Value *Second) {
    Value *Half =
        B.CreateInsertValue(PoisonValue::get(Call.getType()), First, 0);
    return B.CreateInsertValue(Half, Second, 1);
  };
  switch (Call.getIntrinsicID()) {
  case Intrinsic::lround:
  case Intrinsic::llround:
    return B.CreateFPToSI(Apply(Intrinsic::round), Call.getType());
  case Intrinsic::lrint:
  case Intrinsic::llrint:
    return B.CreateFPToSI(Apply(Intrinsic::rint), Call.getType());
  case Intrinsic::sincos: {
    Value *Sine = Apply(Intrinsic::sin);
    return Pair(Sine, Apply(Intrinsic::cos));
  }
  case Intrinsic::modf: {
    Value *X = Call.getArgOperand(0);
    Value *Whole = Apply(Intrinsic::trunc);
    Value *Rest = B.CreateFSub(X, Whole);
    // Also for infinities, whose difference is no number.
    Rest = B.CreateSelect(B.CreateFCmpOEQ(X, Whole),
                          ConstantFP::getZero(X->getType()), Rest);
    return Pair(B.CreateCopySign(Rest, X), Whole);
  }
  default:
    return nullptr;
  }
}

/// Leaves only maths that the library or the GPU has.
void simplifyMaths(Module &M, const Backend &Target) {
  for (Function &F : M)
    for (Instruction &I : make_early_inc_range(instructions(F)))
      if (auto *Call = dyn_cast<IntrinsicInst>(&I))
        if (Value *Expansion = expandMaths(*Call)) {
          Call->replaceAllUsesWith(Expansion);
          Call->eraseFromParent();
        }
  auto IsVectorMaths = [](const Instruction &I) {
    return I.getType()->isVectorTy() && !libraryFunctionFor(I).empty();
  };
  if (any_of(M, [&](Function &F) {
        return any_of(instructions(F), IsVectorMaths);
      }))
    Target.run(M, "function(scalarizer)");
}

void redirectMaths(Module &M, MathsNameFn NameOf) {
  for (Function &F : M)
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      Type *T = I.getType();
      StringRef Name = libraryFunctionFor(I);
      if (Name.empty() || (!T->isFloatTy() && !T->isDoubleTy()))
        continue;
      std::string InLibrary = NameOf(Name, T->isFloatTy());
      if (InLibrary.empty())
        continue;
      SmallVector<Value *> Args(isa<CallInst>(I) ? cast<CallInst>(I).args()
                                                 : I.operands());
      SmallVector<Type *> Types;
      for (Value *Arg : Args)
        Types.push_back(Arg->getType());
      FunctionCallee Callee =
          M.getOrInsertFunction(InLibrary, FunctionType::get(T, Types, false));
      I.replaceAllUsesWith(IRBuilder<>(&I).CreateCall(Callee, Args));
      I.eraseFromParent();
    }
}

} // namespace

void lowerMaths(Module &M, const Backend &Target, MathsNameFn NameOf) {
  simplifyMaths(M, Target);
  redirectMaths(M, NameOf);
}

Error linkLibrary(Module &M, StringRef Path) {
  SMDiagnostic Problem;
  std::unique_ptr<Module> Library =
      getLazyIRFileModule(Path, Problem, M.getContext());
  if (!Library)
    return createStringError(Path + ": " + Problem.getMessage());
  return linkInto(M, std::move(Library), /*OnlyNeeded=*/true);
}

} // namespace offload::compiler
