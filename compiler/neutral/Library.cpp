// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "neutral/Library.h"

#include "base/Backend.h"
#include "image/KernelServicesABI.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace offload::compiler {
namespace {

alignas(4) constexpr unsigned char NeutralLibrary[] = {
#include "NeutralLibrary.inc"
};
/// The same sources, for the calling convention of amdgcn bitcode.
alignas(4) constexpr unsigned char AMDGCNLibrary[] = {
#include "AMDGCNLibrary.inc"
};

alignas(4) constexpr unsigned char NeutralServices[] = {
#include "NeutralServices.inc"
};
alignas(4) constexpr unsigned char AMDGCNServices[] = {
#include "AMDGCNServices.inc"
};
alignas(4) constexpr unsigned char NVIDIAServices[] = {
#include "NVIDIAServices.inc"
};
alignas(4) constexpr unsigned char NeutralPrinting[] = {
#include "NeutralPrinting.inc"
};

/// NVIDIA's printf knows only a part of C's formats, and 32 arguments. With
/// others it takes the wrong arguments, and may fault.
bool suitsNVIDIAsPrintf(const Module &M) {
  const Regex Known("^([^%]|%%|%-?[0-9]*[cs]|"
                    "%[-+ #0]*[0-9]*(\\.[0-9]+)?(h|l|ll)?[diouxXpeEfgGaA])*$");
  const auto Suits = [&](const Use &Named) {
    const auto *Call = dyn_cast<CallBase>(Named.getUser());
    StringRef Format;
    return Call && Call->isCallee(&Named) && Call->arg_size() != 0 &&
           getConstantStringInfo(Call->getArgOperand(0), Format) &&
           Format.count('%') <= 32 && Known.match(Format);
  };
  return all_of(std::array{"printf", "vprintf"}, [&](StringRef Name) {
    const Function *F = M.getFunction(Name);
    return !F || !F->isDeclaration() || all_of(F->uses(), Suits);
  });
}

Error linkServices(Module &M, bool HasNVIDIAsDriver, bool DriverPrints) {
  if (!HasNVIDIAsDriver)
    return linkNeeded(M, M.getTargetTriple().isAMDGCN()
                             ? ArrayRef(AMDGCNServices)
                             : ArrayRef(NeutralServices));
  if (Error Err = linkNeeded(M, NVIDIAServices))
    return Err;
  return DriverPrints ? Error::success() : linkNeeded(M, NeutralPrinting);
}

/// Only for a program that has `new`, since a virtual destructor alone names
/// `delete`, and should cost no heap.
void allocateFromHeap(Module &M) {
  const Function *New = M.getFunction("_Znwm"),
                 *NewArray = M.getFunction("_Znam");
  if (New ? !New->isDeclaration() : !NewArray || !NewArray->isDeclaration())
    return;
  IRBuilder<> B(M.getContext());
  const auto Start = [&](StringRef Name, Type *Result, Type *Param) {
    auto *F =
        cast<Function>(M.getOrInsertFunction(Name, Result, Param).getCallee());
    if (F->isDeclaration())
      B.SetInsertPoint(startDefinition(*F));
    return F;
  };
  Value *Size = Start("_Znwm", B.getPtrTy(), B.getInt64Ty())->getArg(0);
  B.CreateRet(callNamed(B, "__offload_new", B.getPtrTy(), Size));
  Function *Delete = Start("_ZdlPv", B.getVoidTy(), B.getPtrTy());
  if (B.GetInsertBlock()->getParent() != Delete)
    return;
  callNamed(B, "free", B.getVoidTy(), Delete->getArg(0));
  B.CreateRetVoid();
}

/// As the C++ library would: the forms for arrays and with a size call the
/// plainer ones.
void forwardAllocationFunctions(Module &M) {
  static constexpr std::pair<StringRef, StringRef> Defaults[] = {
      {"_Znam", "_Znwm"},
      {"_ZdaPv", "_ZdlPv"},
      {"_ZdlPvm", "_ZdlPv"},
      {"_ZdaPvm", "_ZdaPv"},
      {"_ZdaPvm", "_ZdlPv"}};
  for (StringRef Aligned : {"", "St11align_val_t"})
    for (auto [Name, PlainerName] : Defaults) {
      Function *F = M.getFunction((Name + Aligned).str());
      Function *Plainer = M.getFunction((PlainerName + Aligned).str());
      if (!F || !F->isDeclaration() || !Plainer || Plainer->isDeclaration())
        continue;
      IRBuilder<> B(startDefinition(*F));
      SmallVector<Value *> Args = {F->getArg(0)};
      if (!Aligned.empty())
        Args.push_back(F->getArg(F->arg_size() - 1));
      CallInst *Call = B.CreateCall(Plainer, Args);
      if (Call->getType()->isVoidTy())
        B.CreateRetVoid();
      else
        B.CreateRet(Call);
    }
}

/// Tables of virtual functions name these, though no correct call reaches them.
/// And the C++ library throws through functions of its own.
void trapInMissingFunctions(Module &M) {
  for (Function &F : M) {
    const StringRef Name = F.getName();
    if (!F.isDeclaration() ||
        !(Name.starts_with("_ZdlPv") || Name == "__cxa_pure_virtual" ||
          Name == "__cxa_deleted_virtual" || Name == "_ZSt9terminatev" ||
          (Name.starts_with("_ZSt") &&
           (Name.contains("__throw_") ||
            Name.contains("__glibcxx_assert_fail")))))
      continue;
    IRBuilder<> B(startDefinition(F));
    B.CreateIntrinsic(Intrinsic::trap, {});
    B.CreateUnreachable();
  }
}

} // namespace

void defineAllocationFunctions(Module &M) {
  allocateFromHeap(M);
  forwardAllocationFunctions(M);
}

Error linkLibrary(Module &M, ArrayRef<Op> Derived, bool HasNVIDIAsDriver) {
  trapInMissingFunctions(M);
  // Ahead of the library, whose printf would hide the formats.
  const bool DriverPrints = HasNVIDIAsDriver && suitsNVIDIAsPrintf(M);
  for (Op Which : Derived)
    if (Function *F = find(M, Which)) {
      F->setName("__offload_derived_" +
                 F->getName().drop_front(StringRef("__offload_").size()).str());
      F->setAttributes({});
    }
  if (Error Err = linkNeeded(M, M.getTargetTriple().isAMDGCN()
                                    ? ArrayRef(AMDGCNLibrary)
                                    : ArrayRef(NeutralLibrary)))
    return Err;
  if (Error Err = linkServices(M, HasNVIDIAsDriver, DriverPrints))
    return Err;
  for (GlobalVariable &Variable : M.globals())
    if (Variable.getName().starts_with(OFFLOAD_SERVICE_PREFIX))
      Variable.setLinkage(GlobalValue::ExternalLinkage);
  // LLVM inlines no function without built-ins into one that has them.
  for (Function &F : M)
    if (F.getName().starts_with("__offload_derived_") ||
        F.getName() == "__assert_fail")
      F.removeFnAttr("no-builtins");
  return describeOperations(M);
}

} // namespace offload::compiler
