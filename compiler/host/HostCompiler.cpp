// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Backend.h"
#include "Compiler.h"
#include "KernelMetadata.h"
#include "host/Entries.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/SubtargetFeature.h"

using namespace llvm;

namespace offload::compiler {
namespace {

/// One that every machine of the architecture can stand in for.
StringRef baselineProcessor() {
  return Triple(hostTriple()).isX86() ? "x86-64" : "generic";
}

Expected<Backend> backendFor(const HostOptions &Options) {
  if (!Options.ForThisProcessor)
    return Backend::create(hostTriple(), baselineProcessor(), "",
                           Options.OptLevel);
  SubtargetFeatures Features;
  for (const auto &[Name, IsPresent] : sys::getHostCPUFeatures())
    Features.AddFeature(Name, IsPresent);
  return Backend::create(hostTriple(), sys::getHostCPUName(),
                         Features.getString(), Options.OptLevel);
}

SmallVector<HostVariant> variantsFor(const HostOptions &Options) {
  if (!Triple(hostTriple()).isX86())
    return {{"", "", false}};
  if (Options.ForThisProcessor)
    return {{"", "", sys::getHostCPUFeatures().lookup("avx2")}};
  return {{"", "", false},
          {host_abi::AVX2Suffix, "x86-64-v3", true},
          {host_abi::AVX512Suffix, "x86-64-v4", true}};
}

Expected<Function *> addUnsplitEntry(HostKernel &Kernel, const Twine &Name) {
  publishItem(*Kernel.Code);
  if (Error Err = splitAtSuspensions(Kernel))
    return Err;
  Kernel.Record.MemoryPerItem =
      std::max(Kernel.Record.MemoryPerItem, Kernel.FrameSize);
  return &addEntryOfBody(Kernel, Name);
}

Error addEntries(HostKernel &Kernel, const Backend &Target,
                 const HostOptions &Options) {
  Kernel.EntryName = Kernel.Name + ".groups";
  // A debugger follows a work-item best if its code stays in one piece.
  if (Options.OptLevel == 0 ||
      Kernel.Record.Role != host_abi::KernelRole::Ordinary)
    return addUnsplitEntry(Kernel, Kernel.EntryName).takeError();
  const SplitKernel Split = splitKernel(Kernel, Target, Options.OptLevel > 1);
  if (Split.Regions.empty()) {
    if (Options.Note)
      Options.Note("on the host, the kernel '" + demangle(Kernel.Name) +
                   "' takes a slower path, since " + Split.Plan.Obstacle);
    return addUnsplitEntry(Kernel, Kernel.EntryName).takeError();
  }

  Kernel.Record.MemoryPerItem = Split.Plan.MemoryPerItem;
  const uint32_t *Shape = Kernel.Record.RequiredGroupShape;
  const uint32_t Size = Shape[0] * Shape[1] * Shape[2];
  Function *ForPartialWarps = nullptr;
  if (Split.Plan.NeedsWholeWarps &&
      (Size == 0 || Size % host_abi::Lanes != 0)) {
    if (Error Err = addUnsplitEntry(Kernel, Kernel.Name + ".turns")
                        .moveInto(ForPartialWarps))
      return Err;
    ForPartialWarps->setVisibility(GlobalValue::DefaultVisibility);
    ForPartialWarps->setLinkage(GlobalValue::InternalLinkage);
    ForPartialWarps->addFnAttr(Attribute::NoInline);
  }
  Kernel.Record.HasSmallStack = Split.HasSmallStack && !ForPartialWarps;
  for (const HostVariant &Variant : variantsFor(Options))
    addEntryOfRegions(Kernel, Split, Variant, ForPartialWarps);
  return Error::success();
}

Error transform(Module &M, const Backend &Target, const HostOptions &Options) {
  carryMetadataIntoNVPTX(M);
  supplyCxxRuntime(M);
  std::vector<HostKernel> Kernels = collectKernels(M);
  hideFunctions(M);
  Target.adopt(M);
  if (Error Err = lowerOperations(M))
    return Err;
  Target.adopt(M);

  // No pass may change the control flow yet, or move an access to memory: which
  // lanes meet at an operation depends on the branches of the source.
  constexpr StringRef Tidy = "globaldce,function(sroa<preserve-cfg>)";
  Target.run(M, Tidy);
  if (Error Err = inlineItemFunctions(M))
    return Err;
  Target.run(M, Tidy);

  if (Error Err = createBodies(M, Kernels))
    return Err;
  if (Error Err = placeGroupVariables(M, Kernels))
    return Err;
  passItems(M, Kernels);
  hideFunctions(M);
  for (HostKernel &Kernel : Kernels)
    if (Error Err = addEntries(Kernel, Target, Options))
      return Err;
  addDescriptor(M, Kernels);
  return Error::success();
}

void setHostAttributes(Module &M) {
  for (Function &F : M) {
    if (F.isDeclaration()) {
      F.setDSOLocal(!F.hasDefaultVisibility());
      continue;
    }
    F.setUWTableKind(UWTableKind::Async);
    // Runaway recursion then meets the guard page, instead of leaping over it.
    F.addFnAttr("probe-stack", "inline-asm");
    F.setNotConvergent();
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallInst>(&I))
        Call->removeFnAttr(Attribute::Convergent);
  }
  for (GlobalVariable &Variable : M.globals()) {
    if (Variable.hasLocalLinkage() || Variable.isDeclaration() ||
        Variable.getName().starts_with("llvm."))
      continue;
    // A copy may write to any variable that it can name.
    Variable.setConstant(false);
    if (Variable.hasDefaultVisibility())
      Variable.setVisibility(GlobalValue::ProtectedVisibility);
  }
}

bool isProvidedByHost(const GlobalValue &Symbol) {
  StringRef Name = Symbol.getName();
  if (const auto *F = dyn_cast<Function>(&Symbol); F && F->isIntrinsic())
    return !Name.starts_with("llvm.nvvm.") && !Name.starts_with("llvm.va_");
  return isMathsFunction(Name) ||
         is_contained({"memcpy", "memmove", "memset", "memcmp", "bcmp",
                       "memchr", "strlen"},
                      Name);
}

Error checkStack(const Function &F) {
  uint64_t Size = 0;
  for (const Instruction &I : instructions(F))
    if (const auto *Variable = dyn_cast<AllocaInst>(&I))
      Size += Variable->getAllocationSize(F.getDataLayout())
                  .value_or(TypeSize::getZero());
  if (Size <= host_abi::MaxPrivateMemory)
    return Error::success();
  return createStringError("the variables of " + describe(F) + " take " +
                           Twine(Size) + " bytes, but the limit is " +
                           Twine(host_abi::MaxPrivateMemory));
}

Error checkAssembly(const Function &F) {
  for (const Instruction &I : instructions(F))
    if (const auto *Call = dyn_cast<CallBase>(&I); Call && Call->isInlineAsm())
      if (StringRef Text =
              cast<InlineAsm>(Call->getCalledOperand())->getAsmString();
          !Text.trim().empty())
        return createStringError("the inline assembly '" + Text +
                                 "' is not supported");
  return Error::success();
}

} // namespace

std::string hostTriple() { return sys::getProcessTriple(); }

Expected<std::string> compileForHost(Module &M, const HostOptions &Options) {
  Expected<Backend> Target = backendFor(Options);
  if (!Target)
    return Target.takeError();
  if (!M.getModuleInlineAsm().empty())
    return createStringError("assembly outside functions is not supported");
  if (Error Err = transform(M, *Target, Options))
    return Err;
  setHostAttributes(M);
  if (Error Err = Target->optimize(M))
    return Err;

  // Only now, so that dead code may hold anything.
  if (Error Err = checkDefinitions(M, isProvidedByHost))
    return Err;
  for (const Function &F : M)
    if (Error Err = joinErrors(checkStack(F), checkAssembly(F)))
      return Err;
  return Target->emit(M, CodeGenFileType::ObjectFile);
}

} // namespace offload::compiler
