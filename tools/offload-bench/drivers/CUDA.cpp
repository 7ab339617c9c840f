// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The best plain code for the CUDA driver: a context that stays current,
// spinning waits, non-blocking streams and reused untimed events.

#include "drivers/Drivers.h"

#include <cstring>
#include <cuda.h>
#include <vector>

#define CALL(...) DRIVER_CALL("libcuda.so.1", __VA_ARGS__)

namespace bench {
namespace {

CUstream native(Contender::Queue Line) {
  return reinterpret_cast<CUstream>(Line);
}
CUevent native(Contender::Event Mark) {
  return reinterpret_cast<CUevent>(Mark);
}
CUdeviceptr native(const void *Address) {
  return reinterpret_cast<CUdeviceptr>(Address);
}

class CUDADriver final : public Driver {
public:
  CUDADriver() {
    CALL(cuInit, 0);
    CALL(cuDeviceGet, &Device, 0);
    CALL(cuDevicePrimaryCtxRetain, &Context, Device);
    CALL(cuCtxSetCurrent, Context);
  }

  ~CUDADriver() override {
    // The peer's shutdown leaves its last GPU's context current.
    CALL(cuCtxSetCurrent, Context);
    for (CUevent Each : SpareEvents)
      CALL(cuEventDestroy, Each);
    CALL(cuModuleUnload, Module);
    CALL(cuCtxSetCurrent, nullptr);
    CALL(cuDevicePrimaryCtxRelease, Device);
  }

  /// Upstream takes no PTX.
  std::string forPeer(std::string_view PTX) override {
    if (PTX.starts_with("\177ELF"))
      return std::string(PTX);
    std::string Text(PTX);
    CUlinkState Linker = nullptr;
    void *Cubin = nullptr;
    size_t Size = 0;
    CALL(cuLinkCreate, 0, nullptr, nullptr, &Linker);
    CALL(cuLinkAddData, Linker, CU_JIT_INPUT_PTX, Text.data(), Text.size() + 1,
         "kernels", 0, nullptr, nullptr);
    CALL(cuLinkComplete, Linker, &Cubin, &Size);
    std::string Assembled(static_cast<char *>(Cubin), Size);
    CALL(cuLinkDestroy, Linker);
    return Assembled;
  }

  void load(std::string_view Image) override {
    CALL(cuModuleLoadDataEx, &Module, std::string(Image).c_str(), 0, nullptr,
         nullptr);
  }

  void *kernel(const char *Name) override {
    CUfunction Function = nullptr;
    CALL(cuModuleGetFunction, &Function, Module, Name);
    return Function;
  }

  void enterThread() override { CALL(cuCtxSetCurrent, Context); }

  Queue createQueue() override {
    CUstream Stream = nullptr;
    CALL(cuStreamCreate, &Stream, CU_STREAM_NON_BLOCKING);
    return reinterpret_cast<Queue>(Stream);
  }

  void destroy(Queue Line) override { CALL(cuStreamDestroy, native(Line)); }
  void sync(Queue Line) override { CALL(cuStreamSynchronize, native(Line)); }

  void launch(Queue Line, const Launch &Work) override {
    CALL(cuLaunchKernel, static_cast<CUfunction>(Work.Kernel), Work.Groups, 1,
         1, Launch::GroupSize, 1, 1, 0, native(Line), Work.Args, nullptr);
  }

  void callHost(Queue Line, void (*Function)(void *), void *Data) override {
    CALL(cuLaunchHostFunc, native(Line), Function, Data);
  }

  Event record(Queue Line) override {
    if (SpareEvents.empty())
      CALL(cuEventCreate, &SpareEvents.emplace_back(), CU_EVENT_DISABLE_TIMING);
    CUevent Mark = SpareEvents.back();
    SpareEvents.pop_back();
    CALL(cuEventRecord, Mark, native(Line));
    return reinterpret_cast<Event>(Mark);
  }

  void wait(Queue Line, Event Awaited) override {
    CALL(cuStreamWaitEvent, native(Line), native(Awaited), 0);
  }
  void sync(Event Awaited) override {
    CALL(cuEventSynchronize, native(Awaited));
  }
  void destroy(Event Done) override { SpareEvents.push_back(native(Done)); }

  void *allocate(Memory Kind, size_t Size) override {
    void *Host = nullptr;
    CUdeviceptr Address = 0;
    if (Kind == Memory::Pinned)
      CALL(cuMemHostAlloc, &Host, Size, 0);
    else if (Kind == Memory::Managed)
      CALL(cuMemAllocManaged, &Address, Size, CU_MEM_ATTACH_GLOBAL);
    else
      CALL(cuMemAlloc, &Address, Size);
    return Host ? Host : reinterpret_cast<void *>(Address);
  }

  void free(Memory Kind, void *Address) override {
    if (Kind == Memory::Pinned)
      CALL(cuMemFreeHost, Address);
    else
      CALL(cuMemFree, native(Address));
  }

  void *allocateFor(Queue Line, size_t Size) override {
    CUdeviceptr Address = 0;
    CALL(cuMemAllocAsync, &Address, Size, native(Line));
    return reinterpret_cast<void *>(Address);
  }

  void freeFor(Queue Line, void *Address) override {
    CALL(cuMemFreeAsync, native(Address), native(Line));
  }

  bool isDeviceMemory(const void *Address) override {
    unsigned Type = 0;
    CUpointer_attribute Question = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    void *Answer = &Type;
    CALL(cuPointerGetAttributes, 1, &Question, &Answer, native(Address));
    return Type == CU_MEMORYTYPE_DEVICE;
  }

  void copy(Queue Line, Direction Way, void *To, const void *From,
            size_t Size) override {
    if (Way == Direction::Upload)
      CALL(cuMemcpyHtoDAsync, native(To), From, Size, native(Line));
    else if (Way == Direction::Download)
      CALL(cuMemcpyDtoHAsync, To, native(From), Size, native(Line));
    else
      CALL(cuMemcpyDtoDAsync, native(To), native(From), Size, native(Line));
  }

  void fill(Queue Line, void *To, std::span<const uint8_t> Pattern,
            size_t Size) override {
    uint32_t Word = 0;
    std::memcpy(&Word, Pattern.data(), std::min(Pattern.size(), sizeof(Word)));
    CALL(cuMemsetD32Async, native(To), Word, Size / sizeof(Word), native(Line));
  }

  Graph makeChain(Queue, const Launch &Work, size_t Count) override {
    CUgraph Nodes = nullptr;
    CALL(cuGraphCreate, &Nodes, 0);
    CUDA_KERNEL_NODE_PARAMS Params = {static_cast<CUfunction>(Work.Kernel),
                                      Work.Groups,
                                      1,
                                      1,
                                      Launch::GroupSize,
                                      1,
                                      1,
                                      0,
                                      Work.Args};
    for (CUgraphNode Last = nullptr; Count-- > 0;) {
      CUgraphNode Before = Last;
      CALL(cuGraphAddKernelNode, &Last, Nodes, &Before, Before ? 1 : 0,
           &Params);
    }
    CUgraphExec Ready = nullptr;
    CALL(cuGraphInstantiateWithFlags, &Ready, Nodes, 0);
    CALL(cuGraphDestroy, Nodes);
    return reinterpret_cast<Graph>(Ready);
  }

  void launchGraph(Queue Line, Graph Chain) override {
    CALL(cuGraphLaunch, reinterpret_cast<CUgraphExec>(Chain), native(Line));
  }
  void destroyGraph(Graph Chain) override {
    CALL(cuGraphExecDestroy, reinterpret_cast<CUgraphExec>(Chain));
  }

  void copyRows(Queue Line, const StridedCopy &Rows) override {
    auto TypeOf = [&](Direction IfOnHost) {
      return Rows.Way == IfOnHost ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
    };
    CUDA_MEMCPY2D Copy = {.srcMemoryType = TypeOf(Direction::Upload),
                          .srcHost = Rows.From,
                          .srcDevice = native(Rows.From),
                          .srcPitch = Rows.FromPitch,
                          .dstMemoryType = TypeOf(Direction::Download),
                          .dstHost = Rows.To,
                          .dstDevice = native(Rows.To),
                          .dstPitch = Rows.ToPitch,
                          .WidthInBytes = Rows.Width,
                          .Height = Rows.Height};
    CALL(cuMemcpy2DAsync, &Copy, native(Line));
  }

private:
  CUdevice Device = 0;
  CUcontext Context = nullptr;
  CUmodule Module = nullptr;
  std::vector<CUevent> SpareEvents;
};

} // namespace

std::unique_ptr<Driver> openCUDA() { return std::make_unique<CUDADriver>(); }

} // namespace bench
