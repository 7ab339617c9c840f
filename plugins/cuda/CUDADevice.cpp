// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cuda/CUDADevice.h"

#include "cuda/CUDAGraph.h"
#include "cuda/CUDAProgram.h"
#include "cuda/CUDAQueue.h"

#include "llvm/ADT/STLExtras.h"

namespace offload {
namespace {

constexpr char FillPTX[] = {
#include "Fill.ptx.inc"
    '\0'};
constexpr char StridedCopyPTX[] = {
#include "StridedCopy.ptx.inc"
    '\0'};

} // namespace

CUDADeviceTy::~CUDADeviceTy() {
  if (!Primary)
    return;
  for (CUmodule Each : OwnModules)
    releaseInContext([&] { Driver.cuModuleUnload(Each); });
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
  CUcontext Made = Primary;
  if (Made)
    return Made;
  if (Error Err = CUDA_CALL(cuDevicePrimaryCtxRetain, &Made, Native))
    return Err;
  if (Error Err = inContext(Made, [&] { return prepareContext(); })) {
    Driver.cuDevicePrimaryCtxRelease(Native);
    return Err;
  }
  Primary = Made;
  return Made;
}

Error CUDADeviceTy::prepareContext() {
  if (auto Size = Config.DeviceStackSize)
    if (Error Err = CUDA_CALL(cuCtxSetLimit, CU_LIMIT_STACK_SIZE, *Size))
      return withContext(std::move(Err), "applying LIBOMPTARGET_STACK_SIZE");
  if (auto Size = Config.DeviceHeapSize)
    if (Error Err = CUDA_CALL(cuCtxSetLimit, CU_LIMIT_MALLOC_HEAP_SIZE, *Size))
      return withContext(std::move(Err), "applying LIBOMPTARGET_HEAP_SIZE");

  // Now, since loading waits for running kernels, which a fill must not. If
  // the driver compiles no PTX, copies do the kernels' work.
  auto Find = [&](CUmodule Module, const char *Name) {
    CUfunction Found = nullptr;
    return Module && Driver.cuModuleGetFunction(&Found, Module, Name) ==
                         CUDA_SUCCESS
               ? Found
               : nullptr;
  };
  CUmodule Fills = loadOwnModule(FillPTX);
  FillKernel = Find(Fills, "fill");
  RepeatKernel = Find(Fills, "repeat");
  StridedCopyKernel = Find(loadOwnModule(StridedCopyPTX), "copyStrided");
  return Error::success();
}

CUmodule CUDADeviceTy::loadOwnModule(const char *PTX) {
  std::optional<CUmodule> Module = llvm::expectedToStdOptional(loadModule(PTX));
  return Module ? OwnModules.emplace_back(*Module) : nullptr;
}

Expected<CUmodule> CUDADeviceTy::loadModule(const char *Image) {
  std::string Log(size_t(16) << 10, '\0');
  CUjit_option Options[] = {CU_JIT_ERROR_LOG_BUFFER,
                            CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *Values[] = {Log.data(), reinterpret_cast<void *>(Log.size())};
  CUmodule Module = nullptr;
  Error Err = CUDA_CALL(cuModuleLoadDataEx, &Module, Image, std::size(Options),
                        Options, Values);
  if (!Err)
    return Module;
  OffloadError Details = takeDetails(std::move(Err));
  if (StringRef Said = StringRef(Log.c_str()).trim(); !Said.empty())
    Details.Text += "; the compiler says: " + Said.str();
  return llvm::make_error<OffloadError>(std::move(Details));
}

Error CUDADeviceTy::connectTo(CUDADeviceTy &Peer) {
  CUcontext Theirs = Peer.Primary;
  std::lock_guard Guard(Lock);
  if (!Theirs || llvm::is_contained(Peers, &Peer))
    return Error::success();
  Peers.push_back(&Peer);
  return inContext([&]() -> Error {
    // If this fails, the driver copies through the host.
    int Possible = 0;
    Driver.cuDeviceCanAccessPeer(&Possible, Native, Peer.Native);
    if (Possible != 0)
      Driver.cuCtxEnablePeerAccess(Theirs, 0);
    return Error::success();
  });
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

Expected<ForeignMemory> CUDADeviceTy::classify(const void *Address,
                                               size_t Size) {
  unsigned Type = 0;
  unsigned Managed = 0;
  CUdeviceptr Start = 0;
  size_t Length = 0;
  CUpointer_attribute Questions[] = {
      CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
      CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  void *Answers[] = {&Type, &Managed, &Start, &Length};
  if (Error Err = inContext([&] {
        return CUDA_CALL(cuPointerGetAttributes, std::size(Questions),
                         Questions, Answers, toDevicePointer(Address));
      }))
    return Err;
  if (Type == CU_MEMORYTYPE_DEVICE || Managed != 0)
    return ForeignMemory::Device;
  size_t Offset = toDevicePointer(Address) - Start;
  return Type == CU_MEMORYTYPE_HOST && Offset < Length &&
                 Size <= Length - Offset
             ? ForeignMemory::Pinned
             : ForeignMemory::Pageable;
}

Expected<std::optional<uint64_t>> CUDADeviceTy::freeMemory() {
  size_t Free = 0;
  size_t Total = 0;
  if (Error Err =
          inContext([&] { return CUDA_CALL(cuMemGetInfo, &Free, &Total); }))
    return Err;
  return Free;
}

Expected<std::unique_ptr<GenericQueueTy>>
CUDADeviceTy::createQueue(GenericContextTy &) {
  CUstream Stream = nullptr;
  if (Error Err = inContext([&] {
        return CUDA_CALL(cuStreamCreate, &Stream, CU_STREAM_NON_BLOCKING);
      }))
    return Err;
  return std::make_unique<CUDAQueueTy>(*this, Stream, true);
}

Expected<std::unique_ptr<GenericQueueTy>>
CUDADeviceTy::createQueueWithPriority(GenericContextTy &,
                                      olx_priority_t Priority) {
  CUstream Stream = nullptr;
  if (Error Err = inContext([&] {
        int Least = 0;
        int Greatest = 0;
        if (Error Err =
                CUDA_CALL(cuCtxGetStreamPriorityRange, &Least, &Greatest))
          return Err;
        return CUDA_CALL(cuStreamCreateWithPriority, &Stream,
                         CU_STREAM_NON_BLOCKING,
                         Priority == OLX_PRIORITY_HIGH ? Greatest : Least);
      }))
    return Err;
  return std::make_unique<CUDAQueueTy>(*this, Stream, true);
}

Expected<std::unique_ptr<GenericQueueTy>>
CUDADeviceTy::wrapQueue(GenericContextTy &, void *NativeHandle) {
  auto *Stream = static_cast<CUstream>(NativeHandle);
  if (Stream == CU_STREAM_PER_THREAD)
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "CU_STREAM_PER_THREAD is another stream on each thread, "
                     "and so cannot be a queue");
  CUcontext Theirs = nullptr;
  if (Error Err =
          inContext([&] { return CUDA_CALL(cuStreamGetCtx, Stream, &Theirs); }))
    return Err;
  if (Theirs != Primary)
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "the stream is not of the GPU's primary context");
  return std::make_unique<CUDAQueueTy>(*this, Stream, false);
}

Expected<std::unique_ptr<GenericGraphTy>>
CUDADeviceTy::createGraph(GenericContextTy &) {
  return createCUDAGraph(*this);
}

Expected<std::unique_ptr<GenericMarkerTy>>
CUDADeviceTy::createMarker(GenericContextTy &, bool Timed) {
  CUevent Event = nullptr;
  if (Error Err = inContext([&] {
        return CUDA_CALL(cuEventCreate, &Event,
                         Timed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING);
      }))
    return Err;
  return std::make_unique<CUDAMarkerTy>(*this, Event);
}

Expected<unsigned> CUDADeviceTy::rankImage(StringRef Image) {
  Expected<CUDAImage> Read = CUDAImage::read(Image, Capability);
  if (!Read)
    return Read.takeError();
  return Read->Rank;
}

unsigned CUDADeviceTy::rankBitcode(StringRef Processor) {
  unsigned Target = 0;
  if (!Processor.consume_front("sm_") || Processor.consumeInteger(10, Target))
    return 1;
  // A suffix, as in sm_90a, ties it to that very GPU.
  return Target == Capability || (Target < Capability && Processor.empty())
             ? Target
             : 0;
}

Expected<std::unique_ptr<GenericProgramTy>>
CUDADeviceTy::loadProgram(GenericContextTy &, const ImageTy &Image) {
  Expected<CUDAImage> Read = CUDAImage::read(Image.Bytes, Capability);
  if (!Read)
    return Read.takeError();
  Expected<CUmodule> Module = inContext([&] { return loadModule(Read->Code); });
  if (!Module)
    return Module.takeError();
  return std::make_unique<CUDAProgramTy>(*this, std::move(*Read), *Module);
}

} // namespace offload
