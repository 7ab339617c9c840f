// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/HostProgram.h"

#include "host/SharedObject.h"

namespace offload::host {
namespace {

using host_abi::KernelRole;

class HostProgramTy final : public GenericProgramTy {
public:
  HostProgramTy(HostImage Image, const DeviceInfoTy &Device, HostISA ISA)
      : Image(std::move(Image)), Device(Device), ISA(ISA) {}

  Error load(StringRef Bytes) { return Object.load(Bytes); }

  std::vector<std::string> listSymbols(ol_symbol_kind_t Kind) override {
    std::vector<std::string> Names;
    if (Kind == OL_SYMBOL_KIND_KERNEL) {
      for (const HostImage::Kernel &Kernel : Image.Kernels)
        if (Kernel.Role == KernelRole::Ordinary)
          Names.emplace_back(Kernel.Name);
    } else {
      for (const ELFImage::Symbol &Variable : Image.Variables)
        Names.emplace_back(Variable.Name);
    }
    return Names;
  }

  Expected<std::unique_ptr<GenericKernelTy>>
  findKernel(StringRef Name) override {
    for (const HostImage::Kernel &Kernel : Image.Kernels)
      if (Kernel.Name == Name && Kernel.Role == KernelRole::Ordinary)
        return prepare(Kernel);
    return makeError(OL_ERRC_NOT_FOUND, "the image has no kernel '{0}'", Name);
  }

  Expected<GlobalTy> findGlobal(StringRef Name) override {
    for (const ELFImage::Symbol &Variable : Image.Variables) {
      if (Variable.Name != Name)
        continue;
      Expected<void *> Address = Object.find(Name);
      if (!Address)
        return Address.takeError();
      return GlobalTy{*Address, Variable.Size,
                      Variable.Bytes.empty() ? nullptr
                                             : Variable.Bytes.bytes_begin()};
    }
    return makeError(OL_ERRC_NOT_FOUND, "the image has no variable '{0}'",
                     Name);
  }

  Error runConstructors(GenericQueueTy &Queue) override {
    return run(KernelRole::Constructors, Queue);
  }
  Error runDestructors(GenericQueueTy &Queue) override {
    return run(KernelRole::Destructors, Queue);
  }

private:
  Expected<void *> findWidestEntry(StringRef Symbol) const {
    for (auto [Needed, Suffix] : {std::pair<HostISA, StringRef>(
                                      HostISA::AVX512, host_abi::AVX512Suffix),
                                  {HostISA::AVX2, host_abi::AVX2Suffix}})
      if (Image.HasDescriptor && Needed <= ISA)
        if (std::optional<void *> Code =
                llvm::expectedToOptional(Object.find((Symbol + Suffix).str())))
          return *Code;
    return Object.find(Symbol);
  }

  Expected<std::unique_ptr<GenericKernelTy>>
  prepare(const HostImage::Kernel &Kernel) {
    Expected<void *> Code = findWidestEntry(Kernel.Symbol);
    if (!Code)
      return Code.takeError();
    return std::make_unique<HostKernelTy>(Kernel, *Code, Device);
  }

  Error run(KernelRole Role, GenericQueueTy &Queue) {
    for (const HostImage::Kernel &Description : Image.Kernels) {
      if (Description.Role != Role)
        continue;
      auto Kernel = prepare(Description);
      if (!Kernel)
        return Kernel.takeError();
      if (Error Err = Queue.launch(**Kernel, {{1, 1, 1}, {1, 1, 1}}))
        return Err;
      if (Error Err = Queue.finish())
        return Err;
    }
    return Error::success();
  }

  const HostImage Image;
  const DeviceInfoTy &Device;
  const HostISA ISA;
  SharedObject Object;
};

} // namespace

Expected<uint32_t> HostKernelTy::suggestGroupSize(uint32_t) {
  if (Info.RequiredGroupShape)
    return Info.MaxGroupSize;
  return std::min(Info.MaxGroupSize, Device.DefaultGroupSize);
}

// A thread holds one group at a time, of whatever size.
Expected<uint32_t> HostKernelTy::maxCooperativeGroups(uint32_t, uint32_t) {
  return Device.ComputeUnits;
}

Expected<std::unique_ptr<GenericProgramTy>>
loadHostProgram(StringRef Bytes, const DeviceInfoTy &Device, HostISA ISA) {
  Expected<HostImage> Image = HostImage::read(Bytes);
  if (!Image)
    return Image.takeError();
  auto Program =
      std::make_unique<HostProgramTy>(std::move(*Image), Device, ISA);
  if (Error Err = Program->load(Bytes))
    return Err;
  return Program;
}

} // namespace offload::host
