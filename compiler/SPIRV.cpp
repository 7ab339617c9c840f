// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "SPIRV.h"

#include "Maths.h"
#include "SPIRVStages.h"
#include "WholeProgram.h"

#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Verifier.h"

using namespace llvm;

namespace offload::compiler {
namespace {

/// Every Level Zero driver of the last years takes this version.
constexpr StringRef VersionedTriple = "spirv64v1.4-unknown-unknown";

/// The driver optimises. LLVM's full pipeline would make integers and vectors
/// of sizes that SPIR-V lacks.
constexpr StringRef Tidying =
    "function(sroa,infer-address-spaces,sroa,early-cse,instsimplify,"
    "simplifycfg,adce),globaldce";

std::string nameInC(StringRef Name, bool IsFloat) {
  return Name == "powi" ? "" : (Name + (IsFloat ? "f" : "")).str();
}

bool isProvidedBySPIRV(const GlobalValue &Symbol) {
  return Symbol.getName().starts_with("llvm.") ||
         (isa<Function>(Symbol) && Symbol.getName().contains("__spirv_"));
}

/// The source's triple keeps code in an address space that needs an extension.
void moveDeclarations(Module &M) {
  for (Function *Old : to_vector(make_pointer_range(M))) {
    if (Old->getAddressSpace() == 0)
      continue;
    std::string Name = Old->getName().str();
    Old->setName("");
    Function *New = Function::Create(Old->getFunctionType(), Old->getLinkage(),
                                     0, Name, &M);
    New->copyAttributesFrom(Old);
    for (CallInst *Call : callsOf(Old))
      Call->setCalledFunction(New);
    Old->eraseFromParent();
  }
}

} // namespace

Expected<std::string> compileToSPIRV(Module &M) {
  Expected<Backend> Target = Backend::create(VersionedTriple, "", "", 0);
  if (!Target)
    return Target.takeError();
  StripDebugInfo(M);

  spv::redirectAtExit(M);
  supplyCxxRuntime(M);
  spv::addLifetimeKernels(M);
  spv::markExits(M);
  hideFunctions(M);
  Target->run(M, "globaldce");
  lowerMaths(M, *Target, nameInC);
  spv::defineMaths(M);
  if (Error Err = spv::inlineEverything(M, *Target))
    return Err;
  spv::relocateInConstructor(M);
  spv::finishKernels(M);
  if (Error Err = checkDefinitions(M, isProvidedBySPIRV))
    return Err;

  std::vector<std::string> Records = spv::takeParamRecords(M);
  Target->adopt(M);
  Target->run(M, Tidying);
  if (Error Err = spv::lowerSynchronization(M))
    return Err;
  if (Error Err = spv::simplifyMemory(M))
    return Err;
  Target->run(M, "function(dce),globaldce");
  moveDeclarations(M);

  std::string Problems;
  raw_string_ostream Stream(Problems);
  if (verifyModule(M, &Stream))
    return createStringError("the module is malformed: " + Problems);
  Expected<std::string> Binary = Target->emit(M, CodeGenFileType::ObjectFile);
  if (Binary)
    spv::addStrings(*Binary, Records);
  return Binary;
}

} // namespace offload::compiler
