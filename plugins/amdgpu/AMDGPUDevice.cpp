// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "amdgpu/AMDGPUDevice.h"

#include "amdgpu/AMDGPUMarker.h"
#include "amdgpu/AMDGPUQueue.h"

#include "llvm/ADT/StringExtras.h"

namespace offload::amdgpu {
namespace {

struct OwnImage {
  StringRef Target;
  ArrayRef<uint8_t> Bytes;
};

// Defines OwnImages.
#include "OwnKernels.inc"

} // namespace

Error AMDGPUDeviceTy::check() {
  const Fault *Cause = Home.fault();
  if (LLVM_LIKELY(!Cause))
    return Error::success();
  Home.Machine.poll();
  return llvm::make_error<OffloadError>(Cause->Code, Cause->Text,
                                        ErrorScope::Device);
}

Expected<void *> AMDGPUDeviceTy::allocate(GenericContextTy &,
                                          ol_alloc_type_t Kind, size_t Size) {
  if (Error Err = check())
    return Err;
  return Home.allocate(
      Kind == OL_ALLOC_TYPE_DEVICE ? Home.DevicePool : Home.HostPool, Size);
}

Error AMDGPUDeviceTy::release(GenericContextTy &, ol_alloc_type_t,
                              void *Address, size_t) {
  return ROCR_CALL(hsa_amd_memory_pool_free, Address);
}

Expected<void *> AMDGPUDeviceTy::pin(void *Address, size_t Size) {
  // To the pool, since a plain lock is not coherent while a kernel runs.
  void *Mapped = nullptr;
  std::vector<hsa_agent_t> &Users = Home.HostPool.Users;
  hsa_status_t Status =
      Api.hsa_amd_memory_lock_to_pool(Address, Size, Users.data(), Users.size(),
                                      Home.HostPool.Native, 0, &Mapped);
  if (Error Err = Api.check(Status, "hsa_amd_memory_lock_to_pool"))
    return Err;
  return Mapped;
}

Error AMDGPUDeviceTy::unpin(void *Address) {
  return ROCR_CALL(hsa_amd_memory_unlock, Address);
}

Expected<ForeignMemory> AMDGPUDeviceTy::classify(const void *Address,
                                                 size_t Size) {
  return Home.classify(Address, Size);
}

bool AMDGPUDeviceTy::canReach(GenericDeviceTy &Peer) {
  return Home.canReach(static_cast<AMDGPUDeviceTy &>(Peer).Home);
}

Expected<std::optional<uint64_t>> AMDGPUDeviceTy::freeMemory() {
  uint64_t Free = 0;
  if (Api.askAgent(Home.Agent, AgentFreeMemory, &Free) != HSA_STATUS_SUCCESS)
    return std::nullopt;
  return std::min(Free, Info.MemorySize);
}

Error AMDGPUDeviceTy::loadOwnKernels() {
  const OwnImage *Best = llvm::max_element(
      OwnImages, [&](const OwnImage &Left, const OwnImage &Right) {
        return rankOf({Left.Target.str()}) < rankOf({Right.Target.str()});
      });
  if (rankOf({Best->Target.str()}) == 0)
    return Error::success();
  Expected<CodeObject> Code = choose(llvm::toStringRef(Best->Bytes));
  if (!Code)
    return Code.takeError();
  OwnKernels Loaded;
  if (Error Err = AMDGPUProgramTy::load(*this, std::move(*Code))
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
  Own = std::move(Loaded);
  return Error::success();
}

Error AMDGPUDeviceTy::start() {
  if (Error Err = check())
    return Err;
  std::lock_guard Guard(StartLock);
  if (Home.IsUsed)
    return Error::success();
  // Now, since loading may wait for running work, which a fill must not.
  if (Error Err = loadOwnKernels())
    return withContext(std::move(Err), "loading the library's own kernels");
  Home.IsUsed = true;
  return Error::success();
}

Expected<std::unique_ptr<GenericQueueTy>>
AMDGPUDeviceTy::createQueue(GenericContextTy &Context) {
  return createQueueWithPriority(Context, OLX_PRIORITY_NORMAL);
}

Expected<std::unique_ptr<GenericQueueTy>>
AMDGPUDeviceTy::createQueueWithPriority(GenericContextTy &,
                                        olx_priority_t Priority) {
  if (Error Err = start())
    return Err;
  return std::make_unique<AMDGPUQueueTy>(*this, Priority, nullptr);
}

Expected<std::unique_ptr<GenericQueueTy>>
AMDGPUDeviceTy::wrapQueue(GenericContextTy &, void *NativeHandle) {
  if (!NativeHandle)
    return makeError(OL_ERRC_INVALID_NULL_POINTER,
                     "HSA has no default queue; give an hsa_queue_t *");
  if (Error Err = start())
    return Err;
  auto Wrapped = Ring::wrap(Api, static_cast<hsa_queue_t *>(NativeHandle));
  if (!Wrapped)
    return Wrapped.takeError();
  return std::make_unique<AMDGPUQueueTy>(*this, OLX_PRIORITY_NORMAL,
                                         std::move(*Wrapped));
}

Expected<std::unique_ptr<GenericMarkerTy>>
AMDGPUDeviceTy::createMarker(GenericContextTy &, bool Timed) {
  return std::make_unique<AMDGPUMarkerTy>(*this, Timed);
}

unsigned AMDGPUDeviceTy::rankOf(const TargetId &Code) const {
  return Code.isGeneric() && !TakesGenericCode ? 0 : Code.rankOn(Target);
}

Expected<CodeObject> AMDGPUDeviceTy::choose(StringRef Image) const {
  Expected<std::vector<CodeObject>> All = CodeObject::readAll(Image);
  if (!All)
    return All.takeError();
  auto Best = llvm::max_element(
      *All, [&](const CodeObject &Left, const CodeObject &Right) {
        return rankOf(Left.Target) < rankOf(Right.Target);
      });
  if (rankOf(Best->Target) != 0)
    return std::move(*Best);
  std::vector<std::string> Names;
  for (const CodeObject &Each : *All) {
    if (Each.Target.rankOn(Target) != 0)
      return makeError(OL_ERRC_INVALID_BINARY,
                       "it is for {0}, which this ROCr is too old to load",
                       Each.Target.name());
    Names.push_back(Each.Target.name());
  }
  return makeError(OL_ERRC_INVALID_BINARY, "it is for {0}, but the GPU is {1}",
                   llvm::join(Names, ", "), Target.name());
}

Expected<unsigned> AMDGPUDeviceTy::rankImage(StringRef Image) {
  Expected<CodeObject> Code = choose(Image);
  if (!Code)
    return Code.takeError();
  return rankOf(Code->Target);
}

unsigned AMDGPUDeviceTy::rankBitcode(StringRef Processor) {
  if (!Processor.starts_with("gfx"))
    return 1;
  return 2 * TargetId::parse(Processor).rankOn(Target);
}

Expected<std::unique_ptr<GenericProgramTy>>
AMDGPUDeviceTy::loadProgram(GenericContextTy &, const ImageTy &Image) {
  if (Error Err = check())
    return Err;
  Expected<CodeObject> Code = choose(Image.Bytes);
  if (!Code)
    return Code.takeError();
  return AMDGPUProgramTy::load(*this, std::move(*Code));
}

} // namespace offload::amdgpu
