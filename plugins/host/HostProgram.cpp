// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/HostProgram.h"

#include "common/PluginHelpers.h"
#include "host/SharedObject.h"

namespace offload::host {
namespace {

using host_abi::KernelRole;

class HostProgramTy final : public GenericProgramTy {
public:
  HostProgramTy(const HostImage &Code, const DeviceInfoTy &Device, HostISA ISA)
      : Code(Code), Device(Device), ISA(ISA) {}

  Error load() { return Object.load(Code.Code); }

  Expected<std::unique_ptr<GenericKernelTy>>
  findKernel(StringRef Name) override {
    auto Kernel = findSymbol(Code.KernelsByName, "kernel", Name);
    return Kernel ? prepare(*Kernel) : Kernel.takeError();
  }

  Expected<GlobalTy> findGlobal(StringRef Name) override {
    auto Variable = findSymbol(Code.VariablesByName, "variable", Name);
    Expected<void *> Address =
        Variable ? Object.find(Name) : Variable.takeError();
    if (!Address)
      return Address.takeError();
    return GlobalTy{*Address, *Variable->Size, Variable->InitialValue};
  }

  Error run(LifeStage Stage, GenericQueueTy &Queue) override {
    for (const HostImage::Kernel &Kernel : Code.LifeKernels)
      if ((Kernel.Role == KernelRole::Constructors) ==
          (Stage == LifeStage::Constructors))
        if (Error Err = runAlone(Queue, Kernel.Name, prepare(Kernel)))
          return Err;
    return Error::success();
  }

private:
  Expected<void *> findWidestEntry(StringRef Symbol) const {
    for (auto [Needed, Suffix] : {std::pair<HostISA, StringRef>(
                                      HostISA::AVX512, host_abi::AVX512Suffix),
                                  {HostISA::AVX2, host_abi::AVX2Suffix}})
      if (Code.HasDescriptor && Needed <= ISA)
        if (std::optional<void *> Entry =
                llvm::expectedToOptional(Object.find((Symbol + Suffix).str())))
          return *Entry;
    return Object.find(Symbol);
  }

  Expected<std::unique_ptr<GenericKernelTy>>
  prepare(const HostImage::Kernel &Kernel) {
    Expected<void *> Entry = findWidestEntry(Kernel.Symbol);
    if (!Entry)
      return Entry.takeError();
    return std::make_unique<HostKernelTy>(Kernel, *Entry, Device);
  }

  const HostImage &Code;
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
loadHostProgram(const HostImage &Code, const DeviceInfoTy &Device,
                HostISA ISA) {
  auto Program = std::make_unique<HostProgramTy>(Code, Device, ISA);
  if (Error Err = Program->load())
    return Err;
  return Program;
}

} // namespace offload::host
