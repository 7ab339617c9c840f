// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Reads cubins: ELF, with a kernel's attributes in its section .nv.info.NAME.

#include "image/ByteRange.h"
#include "image/CUDAImage.h"
#include "image/ELFImage.h"

#include "llvm/ADT/StringMap.h"

using namespace llvm::ELF;

namespace offload {
namespace {

/// In a symbol's st_other.
constexpr uint8_t IsKernel = 0x10;

struct AttributeHeader {
  static constexpr uint8_t HasPayload = 4;

  uint8_t Format;
  uint8_t Tag;
  /// The payload's size, or else the value itself.
  uint16_t Size;
};

enum AttributeTag : uint8_t {
  MaxThreads = 0x05,
  /// In .nv.compat.
  OneGPU = 0x09,
  RequiredThreads = 0x10,
  Parameter = 0x17,
  /// In .nv.info: a symbol's index, and its count.
  RegisterCount = 0x2f,
  /// In kernels with more than 4 KiB of parameters.
  LargeParameter = 0x45,
};

struct ParameterAttribute {
  uint32_t Index;
  uint16_t Ordinal;
  uint16_t Offset;
  uint32_t SizeAndFlags;
};

/// Set for a parameter that the PTX marked with .ptr and a state space.
constexpr uint32_t ParameterSpaceBits = 0xf00;
/// What sm_90 and later keep for themselves at the start of a kernel's section.
constexpr uint64_t ReservedSharedMemory = 1024;

/// \p Visit gets each tag with its payload or value. Gives false if the
/// attributes are damaged, or \p Visit does.
bool forEachAttribute(StringRef Bytes,
                      llvm::function_ref<bool(uint8_t, StringRef)> Visit) {
  while (!Bytes.empty()) {
    auto Header = readAt<AttributeHeader>(Bytes, 0);
    if (!Header)
      return false;
    size_t Size =
        Header->Format == AttributeHeader::HasPayload ? Header->Size : 0;
    std::optional<StringRef> Payload = sliceAt(Bytes, sizeof(*Header), Size);
    if (!Payload ||
        !Visit(Header->Tag, Header->Format == AttributeHeader::HasPayload
                                ? *Payload
                                : Bytes.substr(offsetof(AttributeHeader, Size),
                                               sizeof(Header->Size))))
      return false;
    Bytes = Bytes.drop_front(sizeof(*Header) + Size);
  }
  return true;
}

/// Whether it was built for a target such as sm_90a. CUDA 13 says so only in
/// .nv.compat.
bool isForOneGPU(const ELFImage &File, bool HasOldFlags) {
  bool Found =
      (File.Header.e_flags &
       (HasOldFlags ? EF_CUDA_ACCELERATORS_V1 : EF_CUDA_ACCELERATORS)) != 0;
  if (const ELFImage::Section *Section = File.findSection(".nv.compat"))
    forEachAttribute(Section->Bytes, [&](uint8_t Tag, StringRef Value) {
      Found |= Tag == OneGPU && readAt<uint8_t>(Value, 0).value_or(0) != 0;
      return true;
    });
  return Found;
}

/// Gives the cubin's target, and stores its name and rank, if it runs on the
/// GPU.
Expected<unsigned> checkTarget(const ELFImage &File, unsigned Capability,
                               CUDAImage &Into) {
  // CUDA 13, and 12.8 for its newest GPUs, moved the fields of e_flags.
  const bool HasOldFlags =
      File.Header.e_ident[EI_ABIVERSION] <= ELFABIVERSION_CUDA_V1;
  const unsigned Target = (File.Header.e_flags >> (HasOldFlags ? 0 : 8)) & 0xff;
  const bool OneGPUOnly = isForOneGPU(File, HasOldFlags);
  Into.Target = llvm::formatv("sm_{0}{1}", Target, OneGPUOnly ? "a" : "");
  Into.Rank = rankOf(true, Target, OneGPUOnly);
  if (Capability == CUDAImage::AnyGPU ||
      (OneGPUOnly ? Target == Capability : runsOn(true, Target, Capability)))
    return Target;
  return badImage("the cubin is for {0}, but the GPU is sm_{1}", Into.Target,
                  Capability);
}

/// By the index of the kernel's symbol.
std::map<uint32_t, uint32_t> readRegisterCounts(const ELFImage &File) {
  std::map<uint32_t, uint32_t> Counts;
  if (const ELFImage::Section *Section = File.findSection(".nv.info"))
    forEachAttribute(Section->Bytes, [&](uint8_t Tag, StringRef Payload) {
      if (auto Pair = readAt<std::array<uint32_t, 2>>(Payload, 0);
          Pair && Tag == RegisterCount)
        Counts[Pair->front()] = Pair->back();
      return true;
    });
  return Counts;
}

/// Gives false if the attributes are damaged.
bool readAttributes(StringRef Bytes, KernelInfoTy &Info) {
  std::map<uint16_t, KernelParamTy> Params;
  auto Read = [&](uint8_t Tag, StringRef Payload) {
    if (Tag == RequiredThreads || Tag == MaxThreads) {
      auto Shape = readAt<ol_dimensions_t>(Payload, 0);
      if (Shape)
        Info.MaxGroupSize = Shape->x * Shape->y * Shape->z;
      if (Tag == RequiredThreads)
        Info.RequiredGroupShape = Shape;
    } else if (Tag == Parameter || Tag == LargeParameter) {
      auto Param = readAt<ParameterAttribute>(Payload, 0);
      if (!Param)
        return false;
      uint32_t Bits = Param->SizeAndFlags;
      uint32_t Size = Tag == Parameter ? Bits >> 18 : Bits & 0xffff;
      Params[Param->Ordinal] = {
          Param->Offset, Size,
          paramKindOf(Tag == Parameter && (Bits & ParameterSpaceBits) != 0,
                      Size)};
    }
    return true;
  };
  if (!forEachAttribute(Bytes, Read))
    return false;
  if (!Params.empty() && Params.rbegin()->first != Params.size() - 1)
    return false;
  auto InOrder = llvm::make_second_range(Params);
  Info.Params.emplace(InOrder.begin(), InOrder.end());
  auto Overlap = [](const KernelParamTy &First, const KernelParamTy &Next) {
    return Next.Offset < First.Offset + First.Size;
  };
  return llvm::adjacent_find(*Info.Params, Overlap) == Info.Params->end();
}

} // namespace

Error readCubin(StringRef Bytes, unsigned Capability, CUDAImage &Into) {
  Expected<ELFImage> File = ELFImage::read(Bytes);
  if (!File)
    return File.takeError();
  if (File->Header.e_machine != EM_CUDA)
    return badImage("the ELF image is not a cubin");
  Expected<unsigned> Target = checkTarget(*File, Capability, Into);
  if (!Target)
    return Target.takeError();
  Into.Code = Bytes;

  llvm::StringMap<StringRef> Attributes;
  llvm::StringMap<uint64_t> SharedSizes;
  for (const ELFImage::Section &Section : File->Sections)
    if (StringRef Name = Section.Name; Name.consume_front(".nv.info."))
      Attributes[Name] = Section.Bytes;
    else if (Name.consume_front(".nv.shared."))
      SharedSizes[Name] = Section.Size;
  bool CountsReserve = SharedSizes.contains("reserved.0");
  std::map<uint32_t, uint32_t> Registers = readRegisterCounts(*File);

  for (const ELFImage::Symbol &Symbol : File->Symbols) {
    if (!Symbol.IsFunction && !Symbol.Name.contains(".nv.") &&
        !Symbol.Name.starts_with("__nv_reserved"))
      Into.VariablesByName[Symbol.Name.str()] = Symbol.asVariable();
    if (!Symbol.IsFunction || (Symbol.Other & IsKernel) == 0)
      continue;
    CUDAImage::Kernel &Kernel = Into.KernelsByName[Symbol.Name.str()];
    Kernel.IsExported = Symbol.IsExported;
    if (auto Count = Registers.find(Symbol.Index); Count != Registers.end())
      Kernel.Info.Registers = Count->second;
    uint64_t Shared = SharedSizes.lookup(Symbol.Name);
    Kernel.Info.StaticGroupMemory =
        Shared - (CountsReserve ? std::min(Shared, ReservedSharedMemory) : 0);
    Kernel.Info.KnowsStaticGroupMemory =
        Shared == 0 || CountsReserve || *Target < 90;
    if (!readAttributes(Attributes.lookup(Symbol.Name), Kernel.Info))
      return badImage("the cubin's description of kernel '{0}' is damaged",
                      Symbol.Name);
  }
  return Error::success();
}

} // namespace offload
