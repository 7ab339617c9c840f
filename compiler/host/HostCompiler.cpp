// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Backend.h"
#include "Compiler.h"
#include "KernelMetadata.h"
#include "host/Stages.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;

namespace offload::compiler {
namespace {

/// One that every machine of the architecture can stand in for.
StringRef baselineProcessor() {
  return Triple(hostTriple()).isX86() ? "x86-64" : "generic";
}

Error transform(Module &M, const Backend &Target) {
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
  for (HostKernel &Kernel : Kernels)
    if (Error Err = splitAtSuspensions(Kernel))
      return Err;
  if (Error Err = placeGroupVariables(M, Kernels))
    return Err;
  passItems(M, Kernels);
  hideFunctions(M);
  for (HostKernel &Kernel : Kernels)
    addEntry(Kernel);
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

Expected<std::string> compileForHost(Module &M, unsigned OptLevel) {
  Expected<Backend> Target =
      Backend::create(hostTriple(), baselineProcessor(), "", OptLevel);
  if (!Target)
    return Target.takeError();
  if (!M.getModuleInlineAsm().empty())
    return createStringError("assembly outside functions is not supported");
  if (Error Err = transform(M, *Target))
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
