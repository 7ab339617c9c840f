// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Backend.h"
#include "Compiler.h"
#include "WholeProgram.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

namespace offload::compiler {
namespace {

constexpr StringRef TripleName = "nvptx64-nvidia-cuda";
constexpr StringRef MathsPrefix = "__nv_";
/// The first with nanosleep.
constexpr unsigned IntrinsicsVersion = 63;
/// The first that lets a kernel's parameters take more than 4 KiB.
constexpr unsigned LargeParametersVersion = 81;

bool hasLargeParameters(const Function &F) {
  const DataLayout &Layout = F.getDataLayout();
  uint64_t End = 0;
  for (const Argument &Parameter : F.args()) {
    Type *Passed = Parameter.hasByValAttr() ? Parameter.getParamByValType()
                                            : Parameter.getType();
    End = alignTo(End, Layout.getABITypeAlign(Passed)) +
          Layout.getTypeAllocSize(Passed);
  }
  return F.hasKernelCallingConv() && End > 4096;
}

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

/// Spells a maths intrinsic that NVPTX lacks with simpler ones, or gives null.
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

/// Leaves only maths that libdevice or the GPU has.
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

/// Redirects maths to the functions of libdevice.
void redirectMaths(Module &M) {
  for (Function &F : M)
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      Type *T = I.getType();
      StringRef Name = libraryFunctionFor(I);
      if (Name.empty() || (!T->isFloatTy() && !T->isDoubleTy()))
        continue;
      SmallVector<Value *> Args(isa<CallInst>(I) ? cast<CallInst>(I).args()
                                                 : I.operands());
      SmallVector<Type *> Types;
      for (Value *Arg : Args)
        Types.push_back(Arg->getType());
      FunctionCallee Callee = M.getOrInsertFunction(
          (MathsPrefix + Name + (T->isFloatTy() ? "f" : "")).str(),
          FunctionType::get(T, Types, false));
      I.replaceAllUsesWith(IRBuilder<>(&I).CreateCall(Callee, Args));
      I.eraseFromParent();
    }
  for (Function &F : M)
    if (F.isDeclaration() && isMathsFunction(F.getName()))
      F.replaceAllUsesWith(
          M.getOrInsertFunction((MathsPrefix + F.getName()).str(),
                                F.getFunctionType())
              .getCallee());
}

Error linkMaths(Module &M, StringRef Path) {
  redirectMaths(M);
  auto Needed = find_if(M, [](const Function &F) {
    return F.isDeclaration() && F.getName().starts_with(MathsPrefix);
  });
  if (Needed == M.end())
    return Error::success();
  if (Path.empty())
    return createStringError(
        "the function '" + Needed->getName().drop_front(MathsPrefix.size()) +
        "' needs libdevice from the CUDA toolkit, which was not found");
  SMDiagnostic Problem;
  std::unique_ptr<Module> Library =
      getLazyIRFileModule(Path, Problem, M.getContext());
  if (!Library)
    return createStringError(Path + ": " + Problem.getMessage());
  // libdevice then keeps square roots exact, as the GPU's instruction does.
  M.addModuleFlag(Module::Override, "nvvm-reflect-prec-sqrt", 1);
  return linkInto(M, std::move(Library), /*OnlyNeeded=*/true);
}

bool isProvidedByDriver(const GlobalValue &Symbol) {
  StringRef Name = Symbol.getName();
  return Name.starts_with("llvm.") ||
         Symbol.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED ||
         is_contained(
             {"vprintf", "malloc", "free", "__assertfail", "__nvvm_reflect"},
             Name);
}

} // namespace

Expected<unsigned> oldestPTXVersion(StringRef Architecture) {
  Expected<Backend> Target = Backend::create(TripleName, Architecture, "", 0);
  if (!Target)
    return Target.takeError();
  // LLVM tells an architecture's first version only by using it.
  LLVMContext Context;
  Module Empty("", Context);
  Target->adopt(Empty);
  Expected<std::string> Text =
      Target->emit(Empty, CodeGenFileType::AssemblyFile);
  if (!Text)
    return Text.takeError();
  StringRef Rest = StringRef(*Text).split(".version ").second;
  unsigned Major = 0;
  unsigned Minor = 0;
  if (Rest.consumeInteger(10, Major) || !Rest.consume_front(".") ||
      Rest.consumeInteger(10, Minor))
    return createStringError("LLVM gave no PTX version for " + Architecture);
  return std::max(Major * 10 + Minor, IntrinsicsVersion);
}

Expected<std::string> compileToPTX(Module &M, const PTXOptions &Options) {
  unsigned Version = Options.Version;
  if (any_of(M, hasLargeParameters))
    Version = std::max(Version, LargeParametersVersion);
  Expected<Backend> Target =
      Backend::create(TripleName, Options.Architecture,
                      "+ptx" + std::to_string(Version), Options.OptLevel);
  if (!Target)
    return Target.takeError();

  supplyCxxRuntime(M);
  hideFunctions(M);
  Target->run(M, "globaldce");
  simplifyMaths(M, *Target);
  if (Error Err = linkMaths(M, Options.MathsLibrary))
    return Err;
  hideFunctions(M);
  Target->adopt(M);
  if (Error Err = Target->optimize(M))
    return Err;
  if (Error Err = checkDefinitions(M, isProvidedByDriver))
    return Err;
  return Target->emit(M, CodeGenFileType::AssemblyFile);
}

} // namespace offload::compiler
