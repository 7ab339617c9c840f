// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "amdgpu/AMDGPUProgram.h"

#include "amdgpu/AMDGPUKernel.h"
#include "common/PluginHelpers.h"

namespace offload::amdgpu {
namespace {

class AMDGPUProgramTy final : public GenericProgramTy {
public:
  AMDGPUProgramTy(GPU &Hardware, GenericDeviceTy &Device,
                  const CodeObject &Code)
      : Hardware(Hardware), Api(Hardware.Api), Device(Device), Code(Code) {}

  ~AMDGPUProgramTy() override {
    // In this order, says hsa.h.
    if (Executable.handle != 0)
      Api.hsa_executable_destroy(Executable);
    if (Reader.handle != 0)
      Api.hsa_code_object_reader_destroy(Reader);
    for (const auto &[Name, Address] : Managed)
      Api.hsa_amd_memory_pool_free(Address);
  }

  Error load() {
    // ROCr 5, which does not tell its version, crashes on it.
    if (uint16_t Version = 0;
        Code.IsStripped &&
        Api.askSystem(SystemMinorVersion, &Version) != HSA_STATUS_SUCCESS)
      return makeError(OL_ERRC_INVALID_BINARY,
                       "it is stripped of the symbol table that ROCr reads");
    if (Code.BuffersItsPrintf)
      return makeError(OL_ERRC_UNSUPPORTED,
                       "its printf writes to a buffer, as in OpenCL; compile "
                       "HIP with -mprintf-kind=hostcall");
    if (Code.CallsHost)
      if (Error Err = Hardware.Services.open().moveInto(Services))
        return Err;
    hsa_profile_t Profile = {};
    if (Error Err = ROCR_CALL(hsa_agent_get_info, Hardware.Handle,
                              HSA_AGENT_INFO_PROFILE, &Profile))
      return Err;
    if (Error Err =
            ROCR_CALL(hsa_code_object_reader_create_from_memory,
                      Code.Code.bytes_begin(), Code.Code.size(), &Reader))
      return Err;
    if (Error Err = ROCR_CALL(hsa_executable_create_alt, Profile,
                              HSA_DEFAULT_FLOAT_ROUNDING_MODE_NEAR, nullptr,
                              &Executable))
      return Err;
    if (Error Err = ROCR_CALL(hsa_executable_load_agent_code_object, Executable,
                              Hardware.Handle, Reader, nullptr, nullptr))
      return Err;
    return ROCR_CALL(hsa_executable_freeze, Executable, nullptr);
  }

  Expected<std::unique_ptr<GenericKernelTy>>
  findKernel(StringRef Name) override {
    auto Record = findSymbol(Code.KernelsByName, "kernel", Name);
    auto Symbol = Record ? findLoaded(Record->Symbol) : Record.takeError();
    if (!Symbol)
      return Symbol.takeError();
    auto Kernel = AMDGPUKernelTy::create(Hardware, Device.Info, *Record,
                                         *Symbol, Services);
    if (!Kernel)
      return withContext(Kernel.takeError(), "kernel '{0}'", Name);
    return Kernel;
  }

  Expected<GlobalTy> findGlobal(StringRef Name) override {
    auto Variable = findSymbol(Code.VariablesByName, "variable", Name);
    if (!Variable)
      return Variable.takeError();
    const auto Moved = Managed.find(std::string_view(Name));
    Expected<void *> Address =
        Moved != Managed.end() ? Moved->second : addressOf(Name.str());
    if (!Address)
      return Address.takeError();
    return GlobalTy{*Address, *Variable->Size, Variable->InitialValue};
  }

  Error run(LifeStage Stage, GenericQueueTy &Queue) override {
    if (Stage == LifeStage::Constructors)
      for (const std::string &Name : Code.ManagedVariables)
        if (Error Err = moveToHost(Name, Queue))
          return withContext(std::move(Err), "managed variable '{0}'", Name);
    const StringRef Name = Stage == LifeStage::Constructors
                               ? CodeObject::Constructors
                               : CodeObject::Destructors;
    if (!Code.KernelsByName.contains(std::string_view(Name)))
      return Error::success();
    return runAlone(Queue, Name, findKernel(Name));
  }

private:
  Expected<hsa_executable_symbol_t> findLoaded(const std::string &Name) {
    hsa_executable_symbol_t Symbol = {};
    if (Error Err = ROCR_CALL(hsa_executable_get_symbol_by_name, Executable,
                              Name.c_str(), &Hardware.Handle, &Symbol))
      return withContext(std::move(Err), "finding '{0}'", Name);
    return Symbol;
  }

  Expected<void *> addressOf(const std::string &Name) {
    Expected<hsa_executable_symbol_t> Symbol = findLoaded(Name);
    if (!Symbol)
      return Symbol.takeError();
    void *Address = nullptr;
    if (Error Err = ROCR_CALL(hsa_executable_symbol_get_info, *Symbol,
                              HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS,
                              static_cast<void *>(&Address)))
      return Err;
    return Address;
  }

  /// From the loaded value, in which ROCr has filled in any address.
  Error moveToHost(const std::string &Name, GenericQueueTy &Queue) {
    const size_t Size = *Code.VariablesByName.at(Name).Size;
    void *Pointer = nullptr, *Value = nullptr, *Place = nullptr;
    if (Error Err = addressOf(Name).moveInto(Pointer))
      return Err;
    if (Error Err =
            addressOf(Name + CodeObject::ManagedSuffix.str()).moveInto(Value))
      return Err;
    if (Error Err = Hardware.allocate(Hardware.HostPool, Size).moveInto(Place))
      return Err;
    Managed[Name] = Place;
    Error Err =
        Queue.submit({CopyTy{{Place, nullptr}, {Value, &Device}, {Size}},
                      FillTy{{Pointer, &Device},
                             {sizeof(Place)},
                             reinterpret_cast<const uint8_t *>(&Place),
                             sizeof(Place)}});
    keepFirst(Err, Queue.finish());
    return Err;
  }

  GPU &Hardware;
  const HSA &Api;
  GenericDeviceTy &Device;
  const CodeObject &Code;
  hsa_code_object_reader_t Reader = {};
  hsa_executable_t Executable = {};
  HostCalls::Addresses Services;
  NameMap<void *> Managed;
};

} // namespace

Expected<std::unique_ptr<GenericProgramTy>>
loadCodeObject(GPU &Hardware, GenericDeviceTy &Device, const CodeObject &Code) {
  auto Program = std::make_unique<AMDGPUProgramTy>(Hardware, Device, Code);
  if (Error Err = Program->load())
    return withContext(std::move(Err), "a code object of version {0} for {1}",
                       Code.Version, Code.Target);
  return Program;
}

} // namespace offload::amdgpu
