// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cuda/CUDADevice.h"

#include "common/PluginHelpers.h"

#include "llvm/ADT/STLExtras.h"

namespace offload {
namespace {

constexpr char FillPTX[] = {
#include "Fill.ptx.inc"
    '\0'};
constexpr char SmallPTX[] = {
#include "Small.ptx.inc"
    '\0'};
constexpr char StridedCopyPTX[] = {
#include "StridedCopy.ptx.inc"
    '\0'};

} // namespace

CUDADeviceTy::~CUDADeviceTy() {
  if (!Primary)
    return;
  const RelaxedCapture Relaxed(Driver);
  for (CUmodule Module : Builtins)
    releaseInContext([&] { Driver.cuModuleUnload(Module); });
  if (Flags)
    releaseInContext([&] { Driver.cuMemFreeHost(Flags); });
  if (IdleStream)
    releaseInContext([&] { Driver.cuStreamDestroy(IdleStream); });
  Driver.cuDevicePrimaryCtxRelease(Native);
}

CUresult CUDADeviceTy::callIn(CUcontext Wanted,
                              llvm::function_ref<CUresult()> Call) {
  CUcontext Callers = nullptr;
  CUresult Result = Driver.cuCtxGetCurrent(&Callers);
  if (Result == CUDA_SUCCESS && Callers != Wanted)
    Result = Driver.cuCtxSetCurrent(Wanted);
  if (Result != CUDA_SUCCESS)
    return Result;
  Result = Call();
  if (Callers != Wanted)
    Driver.cuCtxSetCurrent(Callers);
  return Result;
}

Expected<CUcontext> CUDADeviceTy::start() {
  std::lock_guard Guard(Lock);
  CUcontext Context = Primary;
  if (Context)
    return Context;
  const RelaxedCapture Relaxed(Driver);
  if (Error Err = CUDA_CALL(cuDevicePrimaryCtxRetain, &Context, Native))
    return Err;
  if (Error Err = inContext(Context, [&] { return prepareContext(); })) {
    Driver.cuDevicePrimaryCtxRelease(Native);
    return Err;
  }
  Primary = Context;
  return Context;
}

Error CUDADeviceTy::prepareContext() {
  if (auto Size = Config.DeviceStackSize)
    if (Error Err = CUDA_CALL(cuCtxSetLimit, CU_LIMIT_STACK_SIZE, *Size))
      return withContext(std::move(Err), "applying LIBOMPTARGET_STACK_SIZE");
  if (auto Size = Config.DeviceHeapSize)
    if (Error Err = CUDA_CALL(cuCtxSetLimit, CU_LIMIT_MALLOC_HEAP_SIZE, *Size))
      return withContext(std::move(Err), "applying LIBOMPTARGET_HEAP_SIZE");
  if (auto Size = Config.PrintfSize)
    if (Error Err = CUDA_CALL(cuCtxSetLimit, CU_LIMIT_PRINTF_FIFO_SIZE, *Size))
      return withContext(std::move(Err), "applying OFFLOAD_PRINTF_SIZE");

  // Now, since loading waits for running kernels, which a fill must not. If
  // the driver compiles no PTX, copies do the kernels' work.
  auto Find = [&](CUmodule Module, const char *Name) {
    CUfunction Found = nullptr;
    return Module && Driver.cuModuleGetFunction(&Found, Module, Name) ==
                         CUDA_SUCCESS
               ? Found
               : nullptr;
  };
  CUmodule Fills = loadBuiltins(FillPTX);
  FillKernel = Find(Fills, "fill");
  RepeatKernel = Find(Fills, "repeat");
  StridedCopyKernel = Find(loadBuiltins(StridedCopyPTX), "copyStrided");
  if (Config.Batching == BatchingMode::Off)
    return Error::success();
  CUmodule Small = loadBuiltins(SmallPTX);
  SmallKernels = {Find(Small, "fillWords"), Find(Small, "storeWords"),
                  Find(Small, "copyWords")};
  if (void *Page = nullptr;
      CanPrefetch &&
      Driver.cuMemHostAlloc(&Page, sizeof(*Flags), CU_MEMHOSTALLOC_DEVICEMAP) ==
          CUDA_SUCCESS)
    Flags = static_cast<decltype(Flags)>(Page);
  return Error::success();
}

CUmodule CUDADeviceTy::loadBuiltins(const char *PTX) {
  std::optional<CUmodule> Module = llvm::expectedToStdOptional(loadModule(PTX));
  return Module ? Builtins.emplace_back(*Module) : nullptr;
}

Expected<CUmodule> CUDADeviceTy::loadModule(const char *Image) {
  std::string Log(size_t(16) << 10, '\0');
  CUjit_option Options[] = {CU_JIT_ERROR_LOG_BUFFER,
                            CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *Values[] = {Log.data(), reinterpret_cast<void *>(Log.size())};
  CUmodule Module = nullptr;
  if (Error Err = CUDA_CALL(cuModuleLoadDataEx, &Module, Image,
                            std::size(Options), Options, Values))
    return withCompilerLog(std::move(Err), StringRef(Log.c_str()).trim());
  return Module;
}

Error CUDADeviceTy::prepareToPrint() {
  std::lock_guard Guard(Lock);
  CUstream Stream = IdleStream;
  Error Err = Stream
                  ? Error::success()
                  : CUDA_CALL(cuStreamCreate, &Stream, CU_STREAM_NON_BLOCKING);
  if (!Err)
    IdleStream = Stream;
  return Err;
}

Error CUDADeviceTy::connectTo(const CopyTy &Copy) {
  for (GenericDeviceTy *End : {Copy.To.Device, Copy.From.Device}) {
    auto *Peer = static_cast<CUDADeviceTy *>(End);
    if (!Peer || Peer == this || !Peer->Primary)
      continue;
    std::lock_guard Guard(Lock);
    if (llvm::is_contained(Peers, Peer))
      continue;
    Peers.push_back(Peer);
    if (Error Err = inContext(Primary, [&]() -> Error {
          // If this fails, the driver copies through the host.
          int Possible = 0;
          Driver.cuDeviceCanAccessPeer(&Possible, Native, Peer->Native);
          if (Possible != 0)
            Driver.cuCtxEnablePeerAccess(Peer->Primary, 0);
          return Error::success();
        }))
      return Err;
  }
  return Error::success();
}

Expected<void *> CUDADeviceTy::allocate(GenericContextTy &,
                                        ol_alloc_type_t Kind, size_t Size) {
  void *Host = nullptr;
  CUdeviceptr Address = 0;
  if (Error Err = inContext([&] {
        if (Kind == OL_ALLOC_TYPE_HOST)
          return CUDA_CALL(cuMemHostAlloc, &Host, Size,
                           CU_MEMHOSTALLOC_PORTABLE |
                               CU_MEMHOSTALLOC_DEVICEMAP);
        if (Kind == OL_ALLOC_TYPE_MANAGED)
          return CUDA_CALL(cuMemAllocManaged, &Address, Size,
                           CU_MEM_ATTACH_GLOBAL);
        return CUDA_CALL(cuMemAlloc, &Address, Size);
      }))
    return Err;
  return Host ? Host : reinterpret_cast<void *>(Address);
}

Error CUDADeviceTy::release(GenericContextTy &, ol_alloc_type_t Kind,
                            void *Address, size_t) {
  return inContext([&] {
    return Kind == OL_ALLOC_TYPE_HOST
               ? CUDA_CALL(cuMemFreeHost, Address)
               : CUDA_CALL(cuMemFree, toDevicePointer(Address));
  });
}

Expected<void *> CUDADeviceTy::pin(void *Address, size_t Size) {
  return inContext([&]() -> Expected<void *> {
    if (Error Err = CUDA_CALL(cuMemHostRegister, Address, Size,
                              CU_MEMHOSTREGISTER_PORTABLE |
                                  CU_MEMHOSTREGISTER_DEVICEMAP))
      return Err;
    CUdeviceptr Mapped = 0;
    if (Error Err = CUDA_CALL(cuMemHostGetDevicePointer, &Mapped, Address, 0)) {
      Driver.cuMemHostUnregister(Address);
      return Err;
    }
    return reinterpret_cast<void *>(Mapped);
  });
}

Error CUDADeviceTy::unpin(void *Address) {
  return inContext([&] { return CUDA_CALL(cuMemHostUnregister, Address); });
}

Expected<ForeignMemoryTy> CUDADeviceTy::locate(const void *Address,
                                               size_t Size) {
  unsigned Type = 0;
  unsigned Managed = 0;
  CUdeviceptr Start = 0;
  size_t Length = 0;
  int Ordinal = 0;
  CUpointer_attribute Questions[] = {
      CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
      CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
      CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  void *Answers[] = {&Type, &Managed, &Start, &Length, &Ordinal};
  if (Error Err = inContext([&] {
        return CUDA_CALL(cuPointerGetAttributes, std::size(Questions),
                         Questions, Answers, toDevicePointer(Address));
      }))
    return Err;
  const size_t Offset = toDevicePointer(Address) - Start;
  const bool IsWhole = Offset < Length && Size <= Length - Offset;
  if (Managed != 0)
    return ForeignMemoryTy{ForeignMemoryTy::Managed, nullptr, IsWhole};
  if (Type == CU_MEMORYTYPE_DEVICE)
    return ForeignMemoryTy{ForeignMemoryTy::Device, nullptr,
                           IsWhole && Ordinal == Native};
  return ForeignMemoryTy{Type == CU_MEMORYTYPE_HOST && IsWhole
                             ? ForeignMemoryTy::Pinned
                             : ForeignMemoryTy::Pageable};
}

Expected<std::optional<uint64_t>> CUDADeviceTy::freeMemory() {
  size_t Free = 0;
  size_t Total = 0;
  if (Error Err =
          inContext([&] { return CUDA_CALL(cuMemGetInfo, &Free, &Total); }))
    return Err;
  return Free;
}

} // namespace offload
