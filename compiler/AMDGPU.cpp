// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "AMDGPU.h"

#include "KernelMetadata.h"
#include "Maths.h"
#include "WholeProgram.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "llvm/TargetParser/TargetParser.h"

using namespace llvm;

namespace offload::compiler {
namespace {

constexpr StringRef OCMLPrefix = "__ocml_";

StringRef processorOf(StringRef TargetId) { return TargetId.split(':').first; }

/// As in xnack+.
SmallVector<StringRef> settingsOf(StringRef TargetId) {
  return to_vector(drop_begin(split(TargetId, ':')));
}

unsigned abilitiesOf(StringRef TargetId) {
  return AMDGPU::getArchAttrAMDGCN(
      AMDGPU::parseArchAMDGCN(processorOf(TargetId)));
}

std::string nameInOCML(StringRef Name, bool IsFloat) {
  return (OCMLPrefix + (Name == "powi" ? "pown" : Name) +
          (IsFloat ? "_f32" : "_f64"))
      .str();
}

std::string nameForInstruction(StringRef Name, bool IsFloat) {
  // LLVM expands these to full accuracy.
  if (Name == "fmod" ||
      (IsFloat && (Name.starts_with("exp") || Name.starts_with("log"))))
    return "";
  return nameInOCML(Name, IsFloat);
}

/// Defines a function of <math.h> by OCML's. That gives its second result
/// through a pointer to private memory, and sincos's first as its value.
void defineByOCML(Function &F) {
  StringRef Name = F.getName();
  bool IsFloat = F.arg_size() > 0 && F.getArg(0)->getType()->isFloatTy();
  if (IsFloat)
    Name.consume_back("f");
  IRBuilder<> B(BasicBlock::Create(F.getContext(), "", &F));
  SmallVector<Value *> Args(make_pointer_range(F.args()));
  Type *First = F.getReturnType();
  Value *FirstPlace = nullptr;
  if (Name == "sincos" && Args.size() == 3) {
    First = Args[0]->getType();
    FirstPlace = Args[1];
    Args.erase(Args.begin() + 1);
  }
  Value *SecondPlace = nullptr;
  Type *Second = Name == "frexp" || Name == "remquo" ? B.getInt32Ty() : First;
  if (!Args.empty() && Args.back()->getType()->isPointerTy())
    SecondPlace = std::exchange(Args.back(), B.CreateAlloca(Second));

  SmallVector<Type *> Types;
  for (Value *Arg : Args)
    Types.push_back(Arg->getType());
  Value *Result = B.CreateCall(
      F.getParent()->getOrInsertFunction(
          nameInOCML(Name, IsFloat), FunctionType::get(First, Types, false)),
      Args);
  if (SecondPlace)
    B.CreateStore(B.CreateLoad(Second, Args.back()), SecondPlace);
  if (FirstPlace)
    B.CreateStore(Result, FirstPlace);
  if (F.getReturnType()->isVoidTy())
    B.CreateRetVoid();
  else
    B.CreateRet(Result);
}

/// OCML reads its configuration from constants that the program defines.
void configureOCML(Module &M, StringRef TargetId) {
  AMDGPU::IsaVersion Isa = AMDGPU::getIsaVersion(processorOf(TargetId));
  const std::pair<StringRef, unsigned> Settings[] = {
      {"__oclc_ISA_version", Isa.Major * 1000 + Isa.Minor * 100 + Isa.Stepping},
      {"__oclc_ABI_version", codeObjectVersion(TargetId) * 100},
      {"__oclc_wavefrontsize64",
       (abilitiesOf(TargetId) & AMDGPU::FEATURE_WAVE32) == 0},
      {"__oclc_correctly_rounded_sqrt32", 1},
      {"__oclc_daz_opt", 0},
      {"__oclc_finite_only_opt", 0},
      {"__oclc_unsafe_math_opt", 0}};
  for (auto [Name, Value] : Settings)
    if (GlobalVariable *Variable = M.getNamedGlobal(Name);
        Variable && Variable->isDeclaration()) {
      Variable->setInitializer(
          ConstantInt::get(Variable->getValueType(), Value));
      Variable->setConstant(true);
      Variable->setLinkage(GlobalValue::InternalLinkage);
    }
}

Error linkOCML(Module &M, const AMDGPUOptions &Options) {
  for (Function &F : M)
    if (F.isDeclaration() && isMathsFunction(F.getName()))
      defineByOCML(F);
  auto Needed = find_if(M, [](const Function &F) {
    return F.isDeclaration() && F.getName().starts_with(OCMLPrefix);
  });
  if (Needed == M.end())
    return Error::success();
  if (Options.MathsLibrary.empty())
    return createStringError(
        "the function '" + Needed->getName().drop_front(OCMLPrefix.size()) +
        "' needs ocml.bc from ROCm's device libraries, which was not found; "
        "install rocm-device-libs, or set ROCM_PATH");
  if (Error Err = linkLibrary(M, Options.MathsLibrary))
    return Err;
  configureOCML(M, Options.TargetId);
  return Error::success();
}

/// The code generator copies the metadata to the code object, but takes address
/// spaces from the parameters' types, and a group's limits from an attribute.
void applyMetadata(Function &Kernel) {
  if (auto Shape = requiredGroupOf(Kernel)) {
    std::string Size = std::to_string((*Shape)[0] * (*Shape)[1] * (*Shape)[2]);
    Kernel.addFnAttr("amdgpu-flat-work-group-size", Size + "," + Size);
  }
  withGlobalPointers(Kernel, AMDGPUAS::FLAT_ADDRESS, AMDGPUAS::GLOBAL_ADDRESS,
                     {});
}

bool isProvidedByGPU(const GlobalValue &Symbol) {
  return Symbol.getName().starts_with("llvm.") ||
         Symbol.getAddressSpace() == AMDGPUAS::LOCAL_ADDRESS;
}

} // namespace

bool isAMDGPUTarget(StringRef TargetId) {
  if (!TargetId.starts_with("gfx") ||
      AMDGPU::parseArchAMDGCN(processorOf(TargetId)) == AMDGPU::GK_NONE)
    return false;
  unsigned Unset = abilitiesOf(TargetId);
  for (StringRef Setting : settingsOf(TargetId)) {
    if (!Setting.consume_back("+") && !Setting.consume_back("-"))
      return false;
    unsigned Feature = Setting == "xnack"     ? AMDGPU::FEATURE_XNACK
                       : Setting == "sramecc" ? AMDGPU::FEATURE_SRAMECC
                                              : AMDGPU::FEATURE_NONE;
    if ((Unset & Feature) == 0)
      return false;
    Unset &= ~Feature;
  }
  return true;
}

unsigned codeObjectVersion(StringRef TargetId) {
  return processorOf(TargetId).ends_with("-generic") ? 6 : 5;
}

Expected<std::string> compileForAMDGPU(Module &M,
                                       const AMDGPUOptions &Options) {
  std::vector<std::string> Features;
  for (StringRef Setting : settingsOf(Options.TargetId))
    Features.push_back((Setting.take_back() + Setting.drop_back()).str());
  Expected<Backend> Target =
      Backend::create(AMDGPUTriple, processorOf(Options.TargetId),
                      join(Features, ","), Options.OptLevel);
  if (!Target)
    return Target.takeError();

  for (Function *F : to_vector(make_pointer_range(M)))
    if (isKernel(*F))
      applyMetadata(*F);
  supplyCxxRuntime(M);
  hideFunctions(M);
  Target->run(M, "globaldce");
  lowerMaths(M, *Target, nameForInstruction);
  if (Error Err = linkOCML(M, Options))
    return Err;
  hideFunctions(M);
  if (Error Err = Target->optimize(M))
    return Err;
  if (Error Err = checkDefinitions(M, isProvidedByGPU))
    return Err;
  // As at link time: a kernel then asks only for the hidden arguments and the
  // registers that it uses.
  if (Options.OptLevel > 0)
    Target->run(M, "amdgpu-attributor");
  return Target->emit(M, CodeGenFileType::ObjectFile);
}

} // namespace offload::compiler
