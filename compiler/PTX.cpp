// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Compiler.h"
#include "KernelMetadata.h"
#include "Maths.h"
#include "WholeProgram.h"

#include "llvm/Support/NVPTXAddrSpace.h"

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

std::string nameInLibdevice(StringRef Name, bool IsFloat) {
  return (MathsPrefix + Name + (IsFloat ? "f" : "")).str();
}

Error linkMaths(Module &M, StringRef Path) {
  for (Function &F : M)
    if (F.isDeclaration() && isMathsFunction(F.getName()))
      F.replaceAllUsesWith(
          M.getOrInsertFunction((MathsPrefix + F.getName()).str(),
                                F.getFunctionType())
              .getCallee());
  auto Needed = find_if(M, [](const Function &F) {
    return F.isDeclaration() && F.getName().starts_with(MathsPrefix);
  });
  if (Needed == M.end())
    return Error::success();
  if (Path.empty())
    return createStringError(
        "the function '" + Needed->getName().drop_front(MathsPrefix.size()) +
        "' needs libdevice from the CUDA toolkit, which was not found");
  // libdevice then keeps square roots exact, as the GPU's instruction does.
  M.addModuleFlag(Module::Override, "nvvm-reflect-prec-sqrt", 1);
  return linkLibrary(M, Path);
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

  carryMetadataIntoNVPTX(M);
  supplyCxxRuntime(M);
  hideFunctions(M);
  Target->run(M, "globaldce");
  lowerMaths(M, *Target, nameInLibdevice);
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
