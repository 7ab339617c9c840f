// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "amdgpu/AMDGPUProgram.h"

#include "amdgpu/AMDGPUDevice.h"

namespace offload::amdgpu {

AMDGPUProgramTy::AMDGPUProgramTy(AMDGPUDeviceTy &Device, CodeObject Code)
    : Device(Device), Api(Device.Api), Code(std::move(Code)) {}

AMDGPUProgramTy::~AMDGPUProgramTy() {
  // In this order, says hsa.h.
  if (Executable.handle != 0)
    Api.hsa_executable_destroy(Executable);
  if (Reader.handle != 0)
    Api.hsa_code_object_reader_destroy(Reader);
}

Expected<std::unique_ptr<AMDGPUProgramTy>>
AMDGPUProgramTy::load(AMDGPUDeviceTy &Device, CodeObject Code) {
  std::unique_ptr<AMDGPUProgramTy> Made(
      new AMDGPUProgramTy(Device, std::move(Code)));
  if (Error Err = Made->loadExecutable())
    return withContext(std::move(Err), "a code object of version {0} for {1}",
                       Made->Code.Version, Made->Code.Target.name());
  return Made;
}

Error AMDGPUProgramTy::loadExecutable() {
  // ROCr 5, which does not tell its version, crashes on it.
  if (uint16_t Version = 0;
      Code.IsStripped &&
      Api.askSystem(SystemMinorVersion, &Version) != HSA_STATUS_SUCCESS)
    return makeError(OL_ERRC_INVALID_BINARY,
                     "it is stripped of the symbol table that ROCr reads");
  hsa_agent_t Agent = Device.Home.Agent;
  hsa_profile_t Profile = {};
  if (Error Err = ROCR_CALL(hsa_agent_get_info, Agent, HSA_AGENT_INFO_PROFILE,
                            &Profile))
    return Err;
  if (Error Err =
          ROCR_CALL(hsa_code_object_reader_create_from_memory,
                    Code.Bytes.bytes_begin(), Code.Bytes.size(), &Reader))
    return Err;
  if (Error Err =
          ROCR_CALL(hsa_executable_create_alt, Profile,
                    HSA_DEFAULT_FLOAT_ROUNDING_MODE_NEAR, nullptr, &Executable))
    return Err;
  if (Error Err = ROCR_CALL(hsa_executable_load_agent_code_object, Executable,
                            Agent, Reader, nullptr, nullptr))
    return Err;
  return ROCR_CALL(hsa_executable_freeze, Executable, nullptr);
}

std::vector<std::string> AMDGPUProgramTy::listSymbols(ol_symbol_kind_t Kind) {
  std::vector<std::string> Names;
  if (Kind != OL_SYMBOL_KIND_KERNEL)
    llvm::append_range(Names, llvm::make_first_range(Code.Variables));
  else
    llvm::copy_if(llvm::make_first_range(Code.Kernels), back_inserter(Names),
                  std::not_fn(CodeObject::isCompilersOwn));
  return Names;
}

Expected<hsa_executable_symbol_t>
AMDGPUProgramTy::findSymbol(const std::string &Name) {
  hsa_executable_symbol_t Symbol = {};
  if (Error Err = ROCR_CALL(hsa_executable_get_symbol_by_name, Executable,
                            Name.c_str(), &Device.Home.Agent, &Symbol))
    return withContext(std::move(Err), "finding '{0}'", Name);
  return Symbol;
}

Expected<std::unique_ptr<GenericKernelTy>>
AMDGPUProgramTy::findKernel(StringRef Name) {
  auto Found = Code.Kernels.find(std::string_view(Name));
  if (Found == Code.Kernels.end())
    return makeError(OL_ERRC_NOT_FOUND, "the program has no kernel '{0}'",
                     Name);
  Expected<hsa_executable_symbol_t> Symbol = findSymbol(Found->second.Symbol);
  if (!Symbol)
    return Symbol.takeError();
  auto Kernel = AMDGPUKernelTy::create(Device, Found->second, *Symbol);
  if (!Kernel)
    return withContext(Kernel.takeError(), "kernel '{0}'", Name);
  return Kernel;
}

Expected<GlobalTy> AMDGPUProgramTy::findGlobal(StringRef Name) {
  auto Found = Code.Variables.find(std::string_view(Name));
  if (Found == Code.Variables.end())
    return makeError(OL_ERRC_NOT_FOUND, "the program has no variable '{0}'",
                     Name);
  Expected<hsa_executable_symbol_t> Symbol = findSymbol(Found->first);
  if (!Symbol)
    return Symbol.takeError();
  uint64_t Address = 0;
  if (Error Err =
          ROCR_CALL(hsa_executable_symbol_get_info, *Symbol,
                    HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS, &Address))
    return Err;
  return GlobalTy{reinterpret_cast<void *>(Address), Found->second.Size,
                  Found->second.InitialValue};
}

Error AMDGPUProgramTy::runIfPresent(GenericQueueTy &Queue, StringRef Name) {
  if (!Code.Kernels.contains(std::string_view(Name)))
    return Error::success();
  auto Kernel = findKernel(Name);
  if (!Kernel)
    return Kernel.takeError();
  if (!(*Kernel)->Info.Params->empty())
    return makeError(OL_ERRC_INVALID_BINARY, "kernel '{0}' has parameters",
                     Name);
  Error Err = Queue.launch(**Kernel, {{1, 1, 1}, {1, 1, 1}});
  keepFirst(Err, Queue.finish());
  return withContext(std::move(Err), "kernel '{0}'", Name);
}

Error AMDGPUProgramTy::runConstructors(GenericQueueTy &Queue) {
  return runIfPresent(Queue, CodeObject::Constructors);
}

Error AMDGPUProgramTy::runDestructors(GenericQueueTy &Queue) {
  return runIfPresent(Queue, CodeObject::Destructors);
}

} // namespace offload::amdgpu
