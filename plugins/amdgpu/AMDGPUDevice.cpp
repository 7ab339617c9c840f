// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "amdgpu/AMDGPUDevice.h"

#include "llvm/ADT/StringExtras.h"

#include <sys/mman.h>

namespace offload::amdgpu {
namespace {

struct BuiltinImage {
  StringRef Target;
  ArrayRef<uint8_t> Bytes;
};

// Defines BuiltinImages.
#include "Builtins.inc"

} // namespace

Expected<void *> AMDGPUDeviceTy::allocateMovable(size_t Size) {
  void *Address = mmap(nullptr, Size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (Address == MAP_FAILED)
    return makeError(OL_ERRC_OUT_OF_RESOURCES, "mmap: {0}",
                     describeErrno(errno));
  llvm::SmallVector<hsa_amd_svm_attribute_pair_t> Users;
  for (const Agent *User : Machine.Agents.GPUs)
    Users.push_back({HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE, User->Handle.handle});
  if (Error Err = ROCR_CALL(hsa_amd_svm_attributes_set, Address, Size,
                            Users.data(), Users.size())) {
    munmap(Address, Size);
    return Err;
  }
  Machine.Agents.Opened.add(Address, Size, ForeignMemoryTy::Managed);
  return Address;
}

Expected<void *> AMDGPUDeviceTy::allocate(GenericContextTy &,
                                          ol_alloc_type_t Kind, size_t Size) {
  if (Error Err = Machine.check(Hardware))
    return Err;
  if (Kind == OL_ALLOC_TYPE_MANAGED && Machine.Agents.MovesPages)
    return allocateMovable(Size);
  return Hardware.allocate(Kind == OL_ALLOC_TYPE_DEVICE ? Hardware.DevicePool
                                                        : Hardware.HostPool,
                           Size);
}

Error AMDGPUDeviceTy::release(GenericContextTy &, ol_alloc_type_t Kind,
                              void *Address, size_t Size) {
  if (Kind != OL_ALLOC_TYPE_MANAGED || !Machine.Agents.MovesPages)
    return ROCR_CALL(hsa_amd_memory_pool_free, Address);
  Machine.Agents.Opened.remove(Address);
  if (munmap(Address, Size) != 0)
    return makeError(OL_ERRC_UNKNOWN, "munmap: {0}", describeErrno(errno));
  return Error::success();
}

Expected<void *> AMDGPUDeviceTy::pin(void *Address, size_t Size) {
  // To the pool, since a plain lock is not coherent while a kernel runs.
  void *Mapped = nullptr;
  std::vector<hsa_agent_t> &Users = Hardware.HostPool.Users;
  hsa_status_t Status =
      Api.hsa_amd_memory_lock_to_pool(Address, Size, Users.data(), Users.size(),
                                      Hardware.HostPool.Native, 0, &Mapped);
  if (Error Err = Api.check(Status, "hsa_amd_memory_lock_to_pool"))
    return Err;
  if (Mapped == Address)
    Machine.Agents.Opened.add(Address, Size, ForeignMemoryTy::Pinned);
  return Mapped;
}

Error AMDGPUDeviceTy::unpin(void *Address) {
  if (Error Err = ROCR_CALL(hsa_amd_memory_unlock, Address))
    return Err;
  Machine.Agents.Opened.remove(Address);
  return Error::success();
}

Expected<ForeignMemoryTy> AMDGPUDeviceTy::locate(const void *Address,
                                                 size_t Size) {
  return Hardware.locate(Address, Size);
}

bool AMDGPUDeviceTy::canReach(GenericDeviceTy &Peer) {
  return Hardware.canReach(static_cast<AMDGPUDeviceTy &>(Peer).Hardware);
}

Expected<std::optional<uint64_t>> AMDGPUDeviceTy::freeMemory() {
  uint64_t Free = 0;
  if (Api.askAgent(Hardware.Handle, AgentFreeMemory, &Free) !=
      HSA_STATUS_SUCCESS)
    return std::nullopt;
  return std::min(Free, Info.MemorySize);
}

ArrayRef<uint8_t> AMDGPUDeviceTy::builtinImage() const {
  auto RankOf = [&](const BuiltinImage &Built) {
    return CodeObject::rankOf({Built.Target.str()}, Info.Target);
  };
  const BuiltinImage *Best =
      std::ranges::max_element(BuiltinImages, {}, RankOf);
  return RankOf(*Best) == 0 ? ArrayRef<uint8_t>() : Best->Bytes;
}

Error AMDGPUDeviceTy::loadBuiltins() {
  const ArrayRef<uint8_t> Bytes = builtinImage();
  if (Bytes.empty())
    return Error::success();
  auto Read = CodeObject::readAll(llvm::toStringRef(Bytes));
  if (!Read)
    return Read.takeError();
  BuiltinKernels Loaded = {
      std::make_unique<CodeObject>(std::move(Read->front()))};
  if (Error Err = loadCodeObject(Hardware, *this, *Loaded.Code)
                      .moveInto(Loaded.Program))
    return Err;
  const std::pair<StringRef, std::unique_ptr<GenericKernelTy> &> Kernels[] = {
      {"copy", Loaded.Copy},
      {"copyStrided", Loaded.CopyStrided},
      {"fill", Loaded.Fill},
      {"repeat", Loaded.Repeat}};
  for (const auto &[Name, Kernel] : Kernels)
    if (Error Err = Loaded.Program->findKernel(Name).moveInto(Kernel))
      return Err;
  Builtins = std::move(Loaded);
  return Error::success();
}

Error AMDGPUDeviceTy::start() {
  if (Error Err = Machine.check(Hardware))
    return Err;
  std::lock_guard Guard(StartLock);
  if (Hardware.IsUsed)
    return Error::success();
  // Now, since loading may wait for running work, which a fill must not.
  if (Error Err = loadBuiltins())
    return withContext(std::move(Err), "loading the library's own kernels");
  Hardware.IsUsed = true;
  return Error::success();
}

Expected<std::unique_ptr<GenericProgramTy>>
AMDGPUDeviceTy::loadProgram(GenericContextTy &, const Image &Code) {
  if (Error Err = Machine.check(Hardware))
    return Err;
  return loadCodeObject(Hardware, *this, static_cast<const CodeObject &>(Code));
}

} // namespace offload::amdgpu
