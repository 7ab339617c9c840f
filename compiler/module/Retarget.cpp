// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "module/Retarget.h"

#include "image/CompilerABI.h"
#include "neutral/KernelMetadata.h"
#include "neutral/Program.h"
#include "targets/amdgpu/AMDGPU.h"
#include "targets/host/Host.h"
#include "targets/ptx/PTX.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DebugInfo.h"

using namespace llvm;

namespace offload::compiler {
namespace {

constexpr unsigned RunTimeOptLevel = 2;
/// For bitcode that names no GPU, when there is no device either.
constexpr StringRef AnyNvidiaGPU = "sm_70", AnyAMDGPU = "gfx900";
/// Every driver that the CUDA plugin accepts has it.
constexpr unsigned CommonPTXVersion = 80;

StringRef kernelAttribute(const Module &M, StringRef Name) {
  auto Kernel = find_if(M, isKernel);
  return Kernel == M.end() ? ""
                           : Kernel->getFnAttribute(Name).getValueAsString();
}

/// The number in a feature such as +ptx80, or 0.
unsigned numberedFeature(const Module &M, StringRef Prefix) {
  for (StringRef Feature : split(kernelAttribute(M, "target-features"), ','))
    if (unsigned Number = 0;
        Feature.consume_front(Prefix) && to_integer(Feature, Number, 10))
      return Number;
  return 0;
}

/// clang's -O0 forbids what every target here depends on.
void allowOptimization(Module &M) {
  for (Function &F : M)
    if (F.hasOptNone()) {
      F.removeFnAttr(Attribute::OptimizeNone);
      F.removeFnAttr(Attribute::NoInline);
    }
}

/// 90 and "a" for sm_90a.
std::pair<unsigned, StringRef> splitArchitecture(StringRef Name) {
  unsigned Number = 0;
  if (!Name.consume_front("sm_") || Name.consumeInteger(10, Number))
    return {0, ""};
  return {Number, Name};
}

Expected<std::string> retargetToPTX(Module &M, StringRef Processor,
                                    const std::string &MathsLibrary) {
  const StringRef Own = kernelAttribute(M, "target-cpu");
  auto [Device, Suffix] = splitArchitecture(!Processor.empty() ? Processor
                                            : !Own.empty()     ? Own
                                                               : AnyNvidiaGPU);
  // sm_90a has instructions of that GPU alone, and sm_100f of its family.
  if (auto [Number, OwnSuffix] = splitArchitecture(Own);
      Number == Device ||
      (OwnSuffix == "f" && Number < Device && Number / 10 == Device / 10))
    std::tie(Device, Suffix) = std::pair(Number, OwnSuffix);
  // clang asks for the version of its toolkit, which the driver may lack.
  unsigned Asked = numberedFeature(M, "+ptx");
  if (Suffix.empty())
    Asked = std::min(Asked, CommonPTXVersion);
  // The driver takes no full debug information with optimised code.
  StripDebugInfo(M);

  // The GPU may be newer than LLVM.
  for (; Device > 0; --Device) {
    const std::string Architecture = ("sm_" + Twine(Device) + Suffix).str();
    if (auto Oldest = expectedToOptional(oldestPTXVersion(Architecture)))
      return compileToPTX(M, {Architecture, std::max(*Oldest, Asked),
                              RunTimeOptLevel, MathsLibrary});
  }
  return createStringError("LLVM knows no processor " + Own);
}

/// Versions 5 and 6 differ only in what the file can name, and older runtimes
/// lack 6.
void useOldestCodeObject(Module &M, StringRef TargetId) {
  constexpr StringRef Flag = "amdhsa_code_object_version";
  auto *Asked = mdconst::extract_or_null<ConstantInt>(M.getModuleFlag(Flag));
  if (!Asked || Asked->equalsInt(500) || Asked->equalsInt(600))
    M.setModuleFlag(Module::Error, Flag, codeObjectVersion(TargetId) * 100);
}

Expected<std::string> retargetToAMDGPU(Module &M, StringRef TargetId,
                                       const std::string &MathsLibrary) {
  const StringRef Own = kernelAttribute(M, "target-cpu");
  if (TargetId.empty())
    TargetId = isAMDGPUTarget(Own) ? Own : AnyAMDGPU;
  const StringRef Processor = TargetId.split(':').first;
  // Its code may have that number built in.
  unsigned Lanes = numberedFeature(M, "+wavefrontsize");
  if (Lanes == 0 && isAMDGPUTarget(Own))
    Lanes = waveSizeOf(Own);
  if (Lanes != 0 && Lanes != waveSizeOf(Processor))
    return createStringError("the bitcode is for waves of " + Twine(Lanes) +
                             " lanes, but those of " + Processor + " have " +
                             Twine(waveSizeOf(Processor)));
  forgetProcessors(M);
  useOldestCodeObject(M, TargetId);
  return compileForAMDGPU(M, {TargetId.str(), RunTimeOptLevel, MathsLibrary});
}

} // namespace

Expected<std::string> compileBitcode(Module &M, StringRef Product,
                                     StringRef Processor,
                                     const std::string &MathsLibrary) {
  // offload-compile has done this. Elsewhere, -g gives the parameters' names.
  if (!M.getNamedMetadata("opencl.kernels"))
    if (Error Err = attachKernelMetadata(M, M))
      return Err;
  allowOptimization(M);
  if (Product == compiler_abi::HostImage)
    return compileForHost(
        M, {.OptLevel = RunTimeOptLevel,
            .ForThisProcessor = Processor == compiler_abi::ThisProcessor});
  if (Product == compiler_abi::PTX)
    return retargetToPTX(M, Processor, MathsLibrary);
  if (Product == compiler_abi::CodeObject)
    return retargetToAMDGPU(M, Processor, MathsLibrary);
  return createStringError("this compiler module cannot make " + Product);
}

} // namespace offload::compiler
