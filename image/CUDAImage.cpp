// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "image/CUDAImage.h"

#include "image/ELFImage.h"
#include "image/ParamRecords.h"

namespace offload {
namespace {

bool isCubin(StringRef Bytes) {
  return ELFImage::machineOf(Bytes) == llvm::ELF::EM_CUDA;
}

/// Takes the number from a name such as sm_90a, and leaves its suffix.
std::optional<unsigned> takeCapability(StringRef &Processor) {
  unsigned Number = 0;
  if (!Processor.consume_front("sm_") || Processor.consumeInteger(10, Number))
    return std::nullopt;
  return Number;
}

unsigned capabilityOf(const ImageTarget &Target) {
  StringRef Processor = Target.Processor;
  return takeCapability(Processor).value_or(1);
}

/// What clang adds for constructors and destructors is the plugin's to use.
bool isCompilersOwn(StringRef Name) {
  return Name.starts_with("nvptx$device$") ||
         Name.starts_with("__init_array_") || Name.starts_with("__fini_array_");
}

Error listSymbols(CUDAImage &Read) {
  if (auto Found = Read.VariablesByName.extract(ParamRecordsVariable.str());
      Found && Found.mapped().InitialValue)
    if (Error Err = readParamRecords(
            {static_cast<const char *>(Found.mapped().InitialValue),
             Found.mapped().Size.value_or(0)},
            Read.KernelsByName))
      return Err;
  for (const auto &[Name, Kernel] : Read.KernelsByName)
    if (isCompilersOwn(Name))
      Read.HasLifeStages = true;
    else if (Kernel.IsExported)
      Read.Kernels.emplace_back(Name, Kernel.Info);
  for (const auto &[Name, Variable] : Read.VariablesByName)
    if (Variable.IsExported && !isCompilersOwn(Name))
      Read.Variables.push_back(Name);
  Read.Prints =
      Read.Code.contains("vprintf") || Read.Code.contains("__assertfail");
  return Error::success();
}

Expected<std::vector<CUDAImage>> readAny(StringRef Bytes, unsigned Capability,
                                         size_t Most) {
  std::vector<CUDAImage> Images(1);
  if (Error Err =
          isFatbin(Bytes) ? readFatbin(Bytes, Capability, Most).moveInto(Images)
          : isCubin(Bytes) ? readCubin(Bytes, Capability, Images.front())
                           : readPTX(Bytes, Capability, Images.front()))
    return Err;
  for (CUDAImage &Read : Images)
    if (Error Err = listSymbols(Read))
      return Err;
  return Images;
}

} // namespace

bool CUDAImage::recognizes(StringRef Bytes) {
  return isCubin(Bytes) || isFatbin(Bytes) || isPTX(Bytes);
}

Expected<std::vector<CUDAImage>>
CUDAImage::readSuitable(StringRef Bytes, const ImageTarget &Target,
                        size_t Most) {
  return readAny(Bytes, capabilityOf(Target), Most);
}

Expected<std::vector<CUDAImage>> CUDAImage::readAll(StringRef Bytes) {
  return readAny(Bytes, AnyGPU, SIZE_MAX);
}

unsigned CUDAImage::rankBitcode(StringRef Processor,
                                const ImageTarget &Target) {
  const unsigned Capability = capabilityOf(Target);
  const std::optional<unsigned> Number = takeCapability(Processor);
  if (!Number)
    return 1;
  // A suffix, as in sm_90a, ties it to that very GPU.
  return *Number == Capability || (*Number < Capability && Processor.empty())
             ? *Number
             : 0;
}

} // namespace offload
