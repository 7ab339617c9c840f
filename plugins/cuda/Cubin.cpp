// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Reads cubins: ELF, with a kernel's attributes in its section .nv.info.NAME.

#include "common/ByteRange.h"
#include "common/ELFImage.h"
#include "cuda/CUDAImage.h"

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
  RequiredThreads = 0x10,
  Parameter = 0x17,
  /// In kernels with more than 4 KiB of parameters.
  LargeParameter = 0x45,
};

struct ParameterAttribute {
  uint32_t Index;
  uint16_t Ordinal;
  uint16_t Offset;
  uint32_t SizeAndFlags;
};

/// Gives the cubin's target, if it runs on the GPU.
Expected<unsigned> checkTarget(const Elf64_Ehdr &Header, unsigned Capability) {
  // CUDA 13, and 12.8 for its newest GPUs, moved the fields of e_flags.
  bool OldLayout = Header.e_ident[EI_ABIVERSION] <= ELFABIVERSION_CUDA_V1;
  unsigned Target = (Header.e_flags >> (OldLayout ? 0 : 8)) & 0xff;
  bool OneGPUOnly = (Header.e_flags & (OldLayout ? EF_CUDA_ACCELERATORS_V1
                                                 : EF_CUDA_ACCELERATORS)) != 0;
  if (OneGPUOnly ? Target == Capability : runsOn(true, Target, Capability))
    return Target;
  return makeError(OL_ERRC_INVALID_BINARY,
                   "the cubin is for sm_{0}{1}, but the GPU is sm_{2}", Target,
                   OneGPUOnly ? "a" : "", Capability);
}

/// Gives false if the attributes are damaged.
bool readAttributes(StringRef Bytes, KernelInfoTy &Info) {
  std::map<uint16_t, KernelParamTy> Params;
  while (!Bytes.empty()) {
    auto Header = readAt<AttributeHeader>(Bytes, 0);
    if (!Header)
      return false;
    size_t Size =
        Header->Format == AttributeHeader::HasPayload ? Header->Size : 0;
    std::optional<StringRef> Payload = sliceAt(Bytes, sizeof(*Header), Size);
    if (!Payload)
      return false;
    Bytes = Bytes.drop_front(sizeof(*Header) + Size);

    if (Header->Tag == RequiredThreads) {
      Info.RequiredGroupShape = readAt<ol_dimensions_t>(*Payload, 0);
    } else if (Header->Tag == Parameter || Header->Tag == LargeParameter) {
      auto Param = readAt<ParameterAttribute>(*Payload, 0);
      if (!Param)
        return false;
      Params[Param->Ordinal] = {Param->Offset,
                                Header->Tag == Parameter
                                    ? Param->SizeAndFlags >> 18
                                    : Param->SizeAndFlags & 0xffff};
    }
  }
  if (!Params.empty() && Params.rbegin()->first != Params.size() - 1)
    return false;
  auto InOrder = llvm::make_second_range(Params);
  Info.Params.emplace(InOrder.begin(), InOrder.end());
  return true;
}

} // namespace

Error readCubin(StringRef Bytes, unsigned Capability, CUDAImage &Image) {
  Expected<ELFImage> File = ELFImage::read(Bytes);
  if (!File)
    return File.takeError();
  if (File->Header.e_machine != EM_CUDA)
    return makeError(OL_ERRC_INVALID_BINARY, "the ELF image is not a cubin");
  Expected<unsigned> Target = checkTarget(File->Header, Capability);
  if (!Target)
    return Target.takeError();
  Image.Code = Bytes.begin();
  Image.Prints = mentionsPrinting(Bytes);
  Image.Rank = rankOf(true, *Target);

  llvm::StringMap<StringRef> Attributes;
  for (const ELFImage::Section &Section : File->Sections)
    if (StringRef Name = Section.Name; Name.consume_front(".nv.info."))
      Attributes[Name] = Section.Bytes;

  for (const ELFImage::Symbol &Symbol : File->Symbols) {
    if (!Symbol.IsFunction && !Symbol.Name.contains(".nv.") &&
        !Symbol.Name.starts_with("__nv_reserved"))
      Image.Variables[Symbol.Name.str()] = {
          Symbol.IsExported, Symbol.Size,
          Symbol.Bytes.empty() ? nullptr : Symbol.Bytes.begin()};
    if (!Symbol.IsFunction || (Symbol.Other & IsKernel) == 0)
      continue;
    CUDAImage::Kernel &Kernel = Image.Kernels[Symbol.Name.str()];
    Kernel.IsExported = Symbol.IsExported;
    if (!readAttributes(Attributes.lookup(Symbol.Name), Kernel.Info))
      return makeError(OL_ERRC_INVALID_BINARY,
                       "the cubin's description of kernel '{0}' is damaged",
                       Symbol.Name);
  }
  return Error::success();
}

} // namespace offload
