// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/HostImage.h"

#include "common/ByteRange.h"
#include "common/ParamRecords.h"
#include "host/Machine.h"

#include "llvm/ADT/DenseSet.h"

namespace offload::host {
namespace {

Error damaged(const char *What) {
  return makeError(OL_ERRC_INVALID_BINARY,
                   "the host image's kernel descriptor is damaged: {0}", What);
}

/// A newer image's records may be longer than \p T.
template <typename T>
std::optional<std::vector<T>> readTable(StringRef Section,
                                        const host_abi::Table &Table) {
  auto Bytes =
      sliceAt(Section, Table.Offset, uint64_t(Table.Count) * Table.Stride);
  if (!Bytes || Table.Stride < sizeof(T))
    return std::nullopt;
  std::vector<T> Records;
  Records.reserve(Table.Count);
  for (uint64_t I = 0; I < Table.Count; ++I)
    Records.push_back(*readAt<T>(*Bytes, I * Table.Stride));
  return Records;
}

Expected<HostImage::Kernel> readKernel(StringRef Section,
                                       const host_abi::Kernel &Record) {
  auto Name = sliceAt(Section, Record.Name.Offset, Record.Name.Count);
  auto Symbol =
      sliceAt(Section, Record.EntryName.Offset, Record.EntryName.Count);
  auto Params = readTable<host_abi::Param>(Section, Record.Params);
  if (!Name || !Symbol || !Params)
    return damaged("a kernel's table lies outside it");
  if (Record.Role > host_abi::KernelRole::Destructors ||
      (Record.Role != host_abi::KernelRole::Ordinary && !Params->empty()))
    return damaged("a kernel has an impossible role");
  if (Record.MaxGroupSize == 0 ||
      Record.MaxGroupSize > host_abi::MaxGroupSize ||
      Record.StaticGroupMemory > host_abi::MaxGroupMemory ||
      Record.MemoryPerItem > host_abi::MaxPrivateMemory)
    return damaged("a kernel exceeds the limits of a group");

  HostImage::Kernel Kernel = {*Name, *Symbol, Record.Role};
  Kernel.ArgumentsSize = Record.ArgumentsSize;
  Kernel.MemoryPerItem = Record.MemoryPerItem;
  Kernel.HasSmallStack = Record.HasSmallStack != 0;
  Kernel.Info.MaxGroupSize = Record.MaxGroupSize;
  Kernel.Info.StaticGroupMemory = Record.StaticGroupMemory;
  if (const uint32_t *Shape = Record.RequiredGroupShape; Shape[0] != 0)
    Kernel.Info.RequiredGroupShape = {Shape[0], Shape[1], Shape[2]};

  Kernel.Info.Params.emplace();
  uint64_t End = 0;
  for (const host_abi::Param &Param : *Params) {
    if (Param.Offset < End)
      return damaged("a kernel's parameters overlap");
    End = uint64_t(Param.Offset) + Param.Size;
    Kernel.Info.Params->push_back({Param.Offset, Param.Size});
  }
  if (End != Record.ArgumentsSize)
    return damaged("a kernel's parameters do not fit its arguments");
  return Kernel;
}

/// Replaces the image's functions with the kernels that they implement.
Error readDescriptor(StringRef Section, HostImage &Image) {
  auto Header = readAt<host_abi::Descriptor>(Section, 0);
  if (!Header || Header->Size < sizeof(*Header) || Header->Version == 0)
    return damaged("it has no header");
  if (Header->Version > host_abi::Version)
    return makeError(OL_ERRC_INVALID_BINARY,
                     "the host image has version {0}, but this library runs "
                     "versions up to {1}",
                     Header->Version, host_abi::Version);
  auto Records = readTable<host_abi::Kernel>(Section, Header->Kernels);
  if (!Records)
    return damaged("its kernels lie outside it");

  llvm::DenseSet<StringRef> Functions;
  for (const HostImage::Kernel &Function : Image.Kernels)
    Functions.insert(Function.Symbol);
  Image.Kernels.clear();
  for (const host_abi::Kernel &Record : *Records) {
    Expected<HostImage::Kernel> Kernel = readKernel(Section, Record);
    if (!Kernel)
      return Kernel.takeError();
    if (!Functions.contains(Kernel->Symbol))
      return damaged("a kernel has no code");
    Image.Kernels.push_back(std::move(*Kernel));
  }
  Image.HasDescriptor = true;
  return Error::success();
}

} // namespace

Expected<HostImage> HostImage::read(StringRef Bytes) {
  if (ELFImage::machineOf(Bytes) != ELFMachine)
    return makeError(OL_ERRC_INVALID_BINARY,
                     "the image is not a shared object for {0}", Architecture);
  Expected<ELFImage> File = ELFImage::read(Bytes);
  if (!File)
    return File.takeError();
  if (File->Header.e_type != llvm::ELF::ET_DYN || !File->findSection(".dynsym"))
    return makeError(OL_ERRC_INVALID_BINARY,
                     "the ELF image is not a shared object with symbols");

  HostImage Image;
  StringRef ParamRecords;
  for (const ELFImage::Symbol &Symbol : File->Symbols) {
    if (!Symbol.IsExported || Symbol.Name == "_init" || Symbol.Name == "_fini")
      continue;
    if (Symbol.IsFunction)
      Image.Kernels.emplace_back(Kernel{Symbol.Name, Symbol.Name})
          .Info.MaxGroupSize = host_abi::MaxGroupSize;
    else if (Symbol.Name == ParamRecordsVariable)
      ParamRecords = Symbol.Bytes;
    else
      Image.Variables.push_back(Symbol);
  }
  if (const auto *Section = File->findSection(host_abi::DescriptorSection))
    if (Error Err = readDescriptor(Section->Bytes, Image))
      return Err;
  if (ParamRecords.empty())
    return Image;
  llvm::DenseMap<StringRef, KernelInfoTy *> ByName;
  for (Kernel &Each : Image.Kernels)
    ByName[Each.Name] = &Each.Info;
  if (Error Err = readParamRecords(
          ParamRecords, [&](StringRef Name) { return ByName.lookup(Name); }))
    return Err;
  return Image;
}

} // namespace offload::host
