// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "neutral/Maths.h"

#include "base/Backend.h"
#include "base/IR.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

namespace offload::compiler {
namespace {

constexpr StringRef MathsNames[] = {
    "acos",   "acosh",     "asin",   "asinh",    "atan",      "atan2",
    "atanh",  "cbrt",      "ceil",   "copysign", "cos",       "cosh",
    "erf",    "erfc",      "exp",    "exp10",    "exp2",      "expm1",
    "fabs",   "fdim",      "floor",  "fma",      "fmax",      "fmin",
    "fmod",   "frexp",     "hypot",  "ilogb",    "ldexp",     "lgamma",
    "llrint", "llround",   "log",    "log10",    "log1p",     "log2",
    "logb",   "lrint",     "lround", "modf",     "nearbyint", "nextafter",
    "pow",    "remainder", "remquo", "rint",     "round",     "scalbln",
    "scalbn", "sin",       "sincos", "sinh",     "sqrt",      "tan",
    "tanh",   "tgamma",    "trunc"};

/// The name in C of what an instruction stands for, if it may need a library.
StringRef libraryFunctionFor(const Instruction &I) {
  if (I.getOpcode() == Instruction::FRem)
    return "fmod";
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  if (!Call || Call->getIntrinsicID() == Intrinsic::not_intrinsic)
    return "";
  StringRef Name = Intrinsic::getBaseName(Call->getIntrinsicID());
  Name.consume_front("llvm.");
  static constexpr StringRef Names[] = {
      "acos", "asin",  "atan", "atan2", "cos", "cosh",
      "exp",  "exp10", "exp2", "ldexp", "log", "log10",
      "log2", "pow",   "sin",  "sinh",  "tan", "tanh"};
  return is_contained(Names, Name) ? Name : "";
}

/// Calls it for each element, and for a narrow type in float.
Value *callLibrary(IRBuilder<> &B, StringRef Name, ArrayRef<Value *> Args) {
  Type *T = Args.front()->getType();
  if (auto *Vector = dyn_cast<FixedVectorType>(T)) {
    Value *All = PoisonValue::get(T);
    for (unsigned Index = 0; Index < Vector->getNumElements(); ++Index) {
      const auto Elements = map_to_vector(
          Args, [&](Value *Arg) { return B.CreateExtractElement(Arg, Index); });
      All = B.CreateInsertElement(All, callLibrary(B, Name, Elements), Index);
    }
    return All;
  }
  Type *Real = T->isDoubleTy() ? T : B.getFloatTy();
  const auto Widened = map_to_vector(Args, [&](Value *Arg) {
    return Arg->getType() == T ? B.CreateFPExt(Arg, Real) : Arg;
  });
  std::string Symbol = (Name + (T->isDoubleTy() ? "" : "f")).str();
  // The source may have a function of that name, written on the built-in.
  GlobalValue *Own = B.GetInsertBlock()->getModule()->getNamedValue(Symbol);
  if (Own && Own->hasLocalLinkage())
    Own->setName(Symbol + "_of_the_source");
  else if (Own && !Own->isDeclaration())
    Symbol.insert(0, MathsPrefix);
  return B.CreateFPTrunc(callNamed(B, Symbol, Real, Widened), T);
}

Value *pairOf(IRBuilder<> &B, Type *T, Value *First, Value *Second) {
  return B.CreateInsertValue(B.CreateInsertValue(PoisonValue::get(T), First, 0),
                             Second, 1);
}

/// Spells a maths intrinsic with simpler ones, or gives null.
Value *expandMaths(IRBuilder<> &B, IntrinsicInst &Call) {
  Value *X = Call.arg_empty() ? nullptr : Call.getArgOperand(0);
  const auto Apply = [&](Intrinsic::ID Id) {
    return B.CreateUnaryIntrinsic(Id, X);
  };
  switch (Call.getIntrinsicID()) {
  case Intrinsic::lround:
  case Intrinsic::llround:
    return B.CreateFPToSI(Apply(Intrinsic::round), Call.getType());
  case Intrinsic::lrint:
  case Intrinsic::llrint:
    return B.CreateFPToSI(Apply(Intrinsic::rint), Call.getType());
  case Intrinsic::nearbyint:
  case Intrinsic::roundeven:
    return Apply(Intrinsic::rint);
  case Intrinsic::round: {
    // On the host it would be a call for each lane.
    Value *Whole = Apply(Intrinsic::trunc);
    Value *Rest =
        B.CreateUnaryIntrinsic(Intrinsic::fabs, B.CreateFSub(X, Whole));
    Value *Step = B.CreateUIToFP(
        B.CreateFCmpOGE(Rest, ConstantFP::get(X->getType(), 0.5)),
        X->getType());
    return B.CreateFAdd(Whole, B.CreateCopySign(Step, X));
  }
  case Intrinsic::powi: {
    // float cannot hold every exponent, and an odd one decides the sign.
    Type *Wide = X->getType()->getWithNewType(B.getDoubleTy());
    Value *Exponent = B.CreateSIToFP(Call.getArgOperand(1), B.getDoubleTy());
    if (isa<Constant>(Exponent) || Wide->isVectorTy())
      return nullptr;
    return B.CreateFPTrunc(
        callLibrary(B, "pow", {B.CreateFPExt(X, Wide), Exponent}),
        X->getType());
  }
  case Intrinsic::sincos: {
    Value *Sine = callLibrary(B, "sin", X);
    return pairOf(B, Call.getType(), Sine, callLibrary(B, "cos", X));
  }
  case Intrinsic::frexp: {
    if (X->getType()->isVectorTy())
      return nullptr;
    AllocaInst *Exponent = addVariable(B, B.getInt32Ty());
    Value *Fraction = callLibrary(
        B, "frexp", {X, B.CreateAddrSpaceCast(Exponent, B.getPtrTy(Flat))});
    return pairOf(B, Call.getType(), Fraction,
                  B.CreateLoad(B.getInt32Ty(), Exponent));
  }
  case Intrinsic::modf: {
    Value *Whole = Apply(Intrinsic::trunc);
    Value *Rest = B.CreateFSub(X, Whole);
    // Also for infinities, whose difference is no number.
    Rest = B.CreateSelect(B.CreateFCmpOEQ(X, Whole),
                          ConstantFP::getZero(X->getType()), Rest);
    return pairOf(B, Call.getType(), B.CreateCopySign(Rest, X), Whole);
  }
  default:
    return nullptr;
  }
}

/// Spells a function that some libraries lack with others, or gives null.
Value *expandCall(IRBuilder<> &B, CallInst &Call, StringRef Name) {
  Value *X = Call.getArgOperand(0);
  for (auto [Known, Id] : {std::pair("lround", Intrinsic::lround),
                           {"llround", Intrinsic::llround},
                           {"lrint", Intrinsic::lrint},
                           {"llrint", Intrinsic::llrint},
                           {"round", Intrinsic::round},
                           {"nearbyint", Intrinsic::rint}})
    if (Name == Known)
      return B.CreateIntrinsic(Call.getType(), Id, X);
  if (Name == "scalbn")
    return callLibrary(B, "ldexp", {X, Call.getArgOperand(1)});
  if (Name == "scalbln") {
    Value *Exponent = Call.getArgOperand(1);
    for (auto [Id, Bound] : {std::pair(Intrinsic::smin, INT16_MAX),
                             std::pair(Intrinsic::smax, INT16_MIN)})
      Exponent = B.CreateBinaryIntrinsic(
          Id, Exponent, ConstantInt::getSigned(Exponent->getType(), Bound));
    return callLibrary(B, "ldexp",
                       {X, B.CreateTrunc(Exponent, B.getInt32Ty())});
  }
  if (Name != "sincos" || Call.arg_size() != 3)
    return nullptr;
  B.CreateStore(callLibrary(B, "sin", X), Call.getArgOperand(1));
  return B.CreateStore(callLibrary(B, "cos", X), Call.getArgOperand(2));
}

bool isNative(const Instruction &I, IsNativeFn IsNative) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  const StringRef Name = Call && Call->getIntrinsicID() == Intrinsic::frexp
                             ? "frexp"
                             : libraryFunctionFor(I);
  if (!IsNative || Name.empty())
    return false;
  Type *T = I.getOperand(0)->getType()->getScalarType();
  return !T->isBFloatTy() && IsNative({Name, !T->isDoubleTy()});
}

void simplifyOperation(Instruction &I) {
  Instruction *Before = I.getPrevNode();
  BasicBlock *Block = I.getParent();
  IRBuilder<> B(&I);
  auto *Call = dyn_cast<CallInst>(&I);
  Value *Simpler = nullptr;
  if (const StringRef Name = libraryFunctionFor(I); !Name.empty())
    Simpler = callLibrary(
        B, Name, SmallVector<Value *>(Call ? Call->args() : I.operands()));
  else if (auto *Special = dyn_cast<IntrinsicInst>(&I))
    Simpler = expandMaths(B, *Special);
  else if (Call && Call->getCalledFunction())
    if (auto Maths = mathsFunctionOf(*Call->getCalledFunction()))
      Simpler = expandCall(B, *Call, Maths->Name);
  if (!Simpler)
    return;
  const auto Added = to_vector(make_pointer_range(
      make_range(Before ? std::next(Before->getIterator()) : Block->begin(),
                 I.getIterator())));
  replace(I, Simpler);
  for (Instruction *Each : Added)
    simplifyOperation(*Each);
}

/// long double is double, and CUDA's headers use libdevice's names.
void unifyNames(Module &M) {
  for (Function &F : M) {
    StringRef Name = F.getName();
    if (!F.isDeclaration() || mathsFunctionOf(F))
      continue;
    const bool IsOfLibdevice = Name.consume_front("__nv_");
    const bool IsKnown =
        IsOfLibdevice
            ? is_contained(MathsNames, Name) ||
                  (Name.ends_with("f") &&
                   is_contained(MathsNames, Name.drop_back()))
            : Name.consume_back("l") && is_contained(MathsNames, Name);
    if (IsKnown &&
        (!M.getNamedValue(Name) || M.getNamedValue(Name)->isDeclaration()))
      F.replaceAllUsesWith(
          M.getOrInsertFunction(Name, F.getFunctionType()).getCallee());
  }
}

} // namespace

std::optional<MathsFunction> mathsFunctionOf(const GlobalValue &Symbol) {
  const auto *F = dyn_cast<Function>(&Symbol);
  if (!F || !F->isDeclaration() || F->arg_empty())
    return std::nullopt;
  StringRef Name = F->getName();
  Name.consume_front(MathsPrefix);
  Type *Real = F->getFunctionType()->getParamType(0);
  if (Real->isFloatTy() ? !Name.consume_back("f") : !Real->isDoubleTy())
    return std::nullopt;
  const auto *Known = llvm::find(MathsNames, Name);
  if (Known == std::end(MathsNames))
    return std::nullopt;
  return MathsFunction{*Known, Real->isFloatTy()};
}

void simplifyMaths(Module &M, IsNativeFn IsNative) {
  unifyNames(M);
  for (Function &F : M)
    for (Instruction *I : allOf(F))
      if (!isNative(*I, IsNative))
        simplifyOperation(*I);
  // No device has errno.
  for (Function &F : M) {
    if (!mathsFunctionOf(F))
      continue;
    F.setAttributes({});
    F.setDoesNotThrow();
    F.setWillReturn();
    F.setNoSync();
    F.setMemoryEffects(F.getFunctionType()->params().back()->isPointerTy()
                           ? MemoryEffects::argMemOnly(ModRefInfo::Mod)
                           : MemoryEffects::none());
    for (CallInst *Call : callsOf(&F))
      Call->setAttributes({});
  }
  runPasses(M, "globaldce");
}

Error linkMathsLibrary(Module &M, StringRef Path) {
  SMDiagnostic Problem;
  std::unique_ptr<Module> Library =
      getLazyIRFileModule(Path, Problem, M.getContext());
  if (!Library)
    return createStringError(Path + ": " + Problem.getMessage());
  return linkNeeded(M, std::move(Library));
}

} // namespace offload::compiler
