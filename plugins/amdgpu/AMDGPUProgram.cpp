// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "amdgpu/AMDGPUProgram.h"

#include "amdgpu/AMDGPUKernel.h"
#include "common/PluginHelpers.h"

namespace offload::amdgpu {
namespace {

class AMDGPUProgramTy final : public GenericProgramTy {
public:
  AMDGPUProgramTy(const Agent &GPU, const DeviceInfoTy &Device,
                  const CodeObject &Code)
      : GPU(GPU), Api(GPU.Api), Device(Device), Code(Code) {}

  ~AMDGPUProgramTy() override {
    // In this order, says hsa.h.
    if (Executable.handle != 0)
      Api.hsa_executable_destroy(Executable);
    if (Reader.handle != 0)
      Api.hsa_code_object_reader_destroy(Reader);
  }

  Error load() {
    // ROCr 5, which does not tell its version, crashes on it.
    if (uint16_t Version = 0;
        Code.IsStripped &&
        Api.askSystem(SystemMinorVersion, &Version) != HSA_STATUS_SUCCESS)
      return makeError(OL_ERRC_INVALID_BINARY,
                       "it is stripped of the symbol table that ROCr reads");
    hsa_profile_t Profile = {};
    if (Error Err = ROCR_CALL(hsa_agent_get_info, GPU.Handle,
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
                              GPU.Handle, Reader, nullptr, nullptr))
      return Err;
    return ROCR_CALL(hsa_executable_freeze, Executable, nullptr);
  }

  Expected<std::unique_ptr<GenericKernelTy>>
  findKernel(StringRef Name) override {
    auto Record = findSymbol(Code.KernelsByName, "kernel", Name);
    auto Symbol = Record ? findLoaded(Record->Symbol) : Record.takeError();
    if (!Symbol)
      return Symbol.takeError();
    auto Kernel = AMDGPUKernelTy::create(GPU, Device, *Record, *Symbol);
    if (!Kernel)
      return withContext(Kernel.takeError(), "kernel '{0}'", Name);
    return Kernel;
  }

  Expected<GlobalTy> findGlobal(StringRef Name) override {
    auto Variable = findSymbol(Code.VariablesByName, "variable", Name);
    auto Symbol = Variable ? findLoaded(Name.str()) : Variable.takeError();
    if (!Symbol)
      return Symbol.takeError();
    uint64_t Address = 0;
    if (Error Err =
            ROCR_CALL(hsa_executable_symbol_get_info, *Symbol,
                      HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS, &Address))
      return Err;
    return GlobalTy{reinterpret_cast<void *>(Address), *Variable->Size,
                    Variable->InitialValue};
  }

  Error run(LifeStage Stage, GenericQueueTy &Queue) override {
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
                              Name.c_str(), &GPU.Handle, &Symbol))
      return withContext(std::move(Err), "finding '{0}'", Name);
    return Symbol;
  }

  const Agent &GPU;
  const HSA &Api;
  const DeviceInfoTy &Device;
  const CodeObject &Code;
  hsa_code_object_reader_t Reader = {};
  hsa_executable_t Executable = {};
};

} // namespace

Expected<std::unique_ptr<GenericProgramTy>>
loadCodeObject(const Agent &GPU, const DeviceInfoTy &Device,
               const CodeObject &Code) {
  auto Program = std::make_unique<AMDGPUProgramTy>(GPU, Device, Code);
  if (Error Err = Program->load())
    return withContext(std::move(Err), "a code object of version {0} for {1}",
                       Code.Version, Code.Target);
  return Program;
}

} // namespace offload::amdgpu
