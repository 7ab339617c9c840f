// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "image/HostImage.h"

#include "image/ByteRange.h"
#include "image/ParamRecords.h"

#include "llvm/ADT/DenseSet.h"

namespace offload {
namespace {

Error damagedDescriptor(const char *What) {
  return badImage("the host image's kernel descriptor is damaged: {0}", What);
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
    return damagedDescriptor("a kernel's table lies outside it");
  if (Record.Role > host_abi::KernelRole::Destructors ||
      (Record.Role != host_abi::KernelRole::Ordinary && !Params->empty()))
    return damagedDescriptor("a kernel has an impossible role");
  if (Record.MaxGroupSize == 0 ||
      Record.MaxGroupSize > host_abi::MaxGroupSize ||
      Record.StaticGroupMemory > host_abi::MaxGroupMemory ||
      Record.MemoryPerItem > host_abi::MaxPrivateMemory)
    return damagedDescriptor("a kernel exceeds the limits of a group");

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
      return damagedDescriptor("a kernel's parameters overlap");
    End = uint64_t(Param.Offset) + Param.Size;
    Kernel.Info.Params->push_back({Param.Offset, Param.Size});
  }
  if (End != Record.ArgumentsSize)
    return damagedDescriptor("a kernel's parameters do not fit its arguments");
  return Kernel;
}

/// Replaces functions with the kernels that they implement.
Error readDescriptor(StringRef Section,
                     std::vector<HostImage::Kernel> &Kernels) {
  auto Header = readAt<host_abi::Descriptor>(Section, 0);
  if (!Header || Header->Size < sizeof(*Header) || Header->Version == 0)
    return damagedDescriptor("it has no header");
  if (Header->Version > host_abi::Version)
    return badImage("the host image has version {0}, but this library runs "
                    "versions up to {1}",
                    Header->Version, host_abi::Version);
  auto Records = readTable<host_abi::Kernel>(Section, Header->Kernels);
  if (!Records)
    return damagedDescriptor("its kernels lie outside it");

  llvm::DenseSet<StringRef> Functions;
  for (const HostImage::Kernel &Function : Kernels)
    Functions.insert(Function.Symbol);
  Kernels.clear();
  for (const host_abi::Kernel &Record : *Records) {
    Expected<HostImage::Kernel> Kernel = readKernel(Section, Record);
    if (!Kernel)
      return Kernel.takeError();
    if (!Functions.contains(Kernel->Symbol))
      return damagedDescriptor("a kernel has no code");
    Kernels.push_back(std::move(*Kernel));
  }
  return Error::success();
}

} // namespace

Expected<HostImage> HostImage::read(StringRef Bytes, const ImageTarget &) {
  if (!recognizes(Bytes))
    return badImage("the image is not a shared object for {0}", Architecture);
  Expected<ELFImage> File = ELFImage::read(Bytes);
  if (!File)
    return File.takeError();
  if (File->Header.e_type != llvm::ELF::ET_DYN || !File->findSection(".dynsym"))
    return badImage("the ELF image is not a shared object with symbols");

  HostImage Read;
  std::vector<Kernel> Functions;
  StringRef ParamRecords;
  for (const ELFImage::Symbol &Symbol : File->Symbols) {
    if (!Symbol.IsExported || Symbol.Name == "_init" || Symbol.Name == "_fini")
      continue;
    if (Symbol.IsFunction)
      Functions.emplace_back(Kernel{Symbol.Name, Symbol.Name})
          .Info.MaxGroupSize = host_abi::MaxGroupSize;
    else if (Symbol.Name == ParamRecordsVariable)
      ParamRecords = Symbol.Bytes;
    else if (Read.VariablesByName.emplace(Symbol.Name, Symbol.asVariable())
                 .second)
      Read.Variables.emplace_back(Symbol.Name);
  }
  const auto *Descriptor = File->findSection(host_abi::DescriptorSection);
  if (Descriptor)
    if (Error Err = readDescriptor(Descriptor->Bytes, Functions))
      return Err;
  for (Kernel &Function : Functions)
    if (Function.Role != host_abi::KernelRole::Ordinary)
      Read.LifeKernels.push_back(std::move(Function));
    else if (Read.KernelsByName.emplace(Function.Name, Function).second)
      Read.Kernels.emplace_back(Function.Name, KernelInfoTy());
  if (Error Err = readParamRecords(ParamRecords, Read.KernelsByName))
    return Err;
  for (auto &[Name, Info] : Read.Kernels)
    Info = Read.KernelsByName[Name].Info;
  Read.Code = Bytes;
  Read.Target = "host";
  Read.HasDescriptor = Descriptor != nullptr;
  Read.Rank = Read.HasDescriptor;
  Read.HasLifeStages = !Read.LifeKernels.empty();
  return Read;
}

} // namespace offload
