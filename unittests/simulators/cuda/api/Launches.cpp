// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Launching kernels, and how many blocks of them fit.

#include "api/Work.h"

#include <algorithm>
#include <cstring>
#include <span>

using namespace fakecuda;

namespace {

class KernelEnvironment : public ptx::Environment {
public:
  explicit KernelEnvironment(Gpu &Device) : Device(Device) {}

  ptx::Region resolve(uint64_t Address) override {
    const Lock Held(driver().Mutex);
    if (auto [Start, Block] = Device.KernelHeap.find(Address); Block) {
      HeapInUse[Start] = Block;
      return {Start, Block->size(), Block->data()};
    }
    AllocationRef Memory = driver().Memory.find(Address);
    if (!Memory || !Device.canReach(*Memory))
      return {};
    return *InUse.emplace_back(Memory);
  }
  uint64_t allocate(uint64_t Size) override {
    const Lock Held(driver().Mutex);
    return Device.KernelHeap.allocate(Size,
                                      Device.limit(CU_LIMIT_MALLOC_HEAP_SIZE));
  }
  bool release(uint64_t Address) override {
    const Lock Held(driver().Mutex);
    HeapInUse.erase(Address);
    return Device.KernelHeap.release(Address);
  }
  bool isCancelled() override { return Device.Failure != CUDA_SUCCESS; }

private:
  Gpu &Device;
  std::vector<AllocationRef> InUse;
  std::map<uint64_t, Heap::Bytes> HeapInUse;
};

CUresult resultOf(ptx::Fault::KindTy Kind) {
  switch (Kind) {
  case ptx::Fault::Trap:
    return CUDA_ERROR_LAUNCH_FAILED;
  case ptx::Fault::FailedAssertion:
    return CUDA_ERROR_ASSERT;
  case ptx::Fault::IllegalAddress:
    return CUDA_ERROR_ILLEGAL_ADDRESS;
  case ptx::Fault::MisalignedAddress:
    return CUDA_ERROR_MISALIGNED_ADDRESS;
  case ptx::Fault::WrongSpace:
    return CUDA_ERROR_INVALID_ADDRESS_SPACE;
  default:
    return CUDA_ERROR_ILLEGAL_INSTRUCTION;
  }
}

CUresult runKernel(Gpu &Device, ptx::Launch &Work) {
  KernelEnvironment Environment(Device);
  try {
    ptx::run(Work, Environment);
    return CUDA_SUCCESS;
  } catch (const ptx::Fault &Fault) {
    if (Fault.Kind == ptx::Fault::DivergentBarrier) {
      const Lock Held(driver().Mutex);
      driver().reportViolation("a kernel", Fault.what());
    } else {
      note(concat("fault in ", Fault.what()));
    }
    return resultOf(Fault.Kind);
  }
}

int blocksPerMultiprocessor(const Kernel &Launched, size_t Threads,
                            size_t DynamicShared) {
  if (Threads > Launched.Code.MaxThreads ||
      DynamicShared > static_cast<size_t>(Launched.MaxDynamicShared))
    return 0;
  const size_t Warps = (Threads + ptx::WarpSize - 1) / ptx::WarpSize;
  const size_t Shared = DynamicShared + Launched.Code.StaticSharedSize +
                        limits::SharedReservedPerBlock;
  return std::min<size_t>(
      {limits::BlocksPerMultiprocessor,
       limits::ThreadsPerMultiprocessor / ptx::WarpSize / Warps,
       limits::SharedPerMultiprocessor / Shared});
}

void checkShape(Call &C, const Kernel &Launched, const ptx::Launch &Work) {
  const ptx::Function &Code = Launched.Code;
  for (unsigned Axis = 0; Axis < 3; ++Axis)
    C.requireValue(Work.Grid[Axis] - 1 < limits::Grid[Axis] &&
                       Work.Block[Axis] - 1 < limits::Block[Axis],
                   "the grid or the block is empty or too large along axis ",
                   Axis);
  const uint64_t Threads = ptx::volume(Work.Block);
  C.requireValue(Threads <= Code.MaxThreads, Code.Name, " cannot have ",
                 Threads, " threads in a block");
  C.requireValue(Code.RequiredShape[0] == 0 || Code.RequiredShape == Work.Block,
                 Code.Name, " requires another shape of block");
  C.requireValue(Work.DynamicSharedSize <=
                     static_cast<uint32_t>(Launched.MaxDynamicShared),
                 Code.Name, " has not opted in to ", Work.DynamicSharedSize,
                 " bytes of dynamic shared memory");
  const uint64_t Resident =
      limits::Multiprocessors *
      blocksPerMultiprocessor(Launched, Threads, Work.DynamicSharedSize);
  C.require(!Work.Cooperative || ptx::volume(Work.Grid) <= Resident,
            CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE, "only ", Resident,
            " blocks of ", Code.Name, " fit at once");
}

std::vector<uint8_t> readArgumentBuffer(Call &C, const ptx::Function &Code,
                                        void **Extra) {
  const uint8_t *Buffer = nullptr;
  size_t Size = 0;
  for (; *Extra != CU_LAUNCH_PARAM_END; Extra += 2) {
    if (*Extra == CU_LAUNCH_PARAM_BUFFER_POINTER) {
      Buffer = static_cast<const uint8_t *>(Extra[1]);
      continue;
    }
    C.requireValue(*Extra == CU_LAUNCH_PARAM_BUFFER_SIZE, "unknown extra key");
    Size = *static_cast<const size_t *>(Extra[1]);
  }
  C.require(Size == Code.argumentBlockSize() && (Buffer || Size == 0),
            Size > Code.argumentBlockSize() ? CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES
                                            : CUDA_ERROR_INVALID_VALUE,
            Code.Name, " takes ", Code.argumentBlockSize(),
            " bytes of arguments, not ", Size);
  return {Buffer, Buffer + Size};
}

std::vector<uint8_t> readArguments(Call &C, const ptx::Function &Code,
                                   void **Values, void **Extra) {
  C.requireValue(!Values || !Extra, "arguments are given in both ways");
  if (Extra)
    return readArgumentBuffer(C, Code, Extra);
  std::vector<uint8_t> Block(Code.argumentBlockSize());
  for (auto [Offset, Size] : Code.Parameters) {
    C.requireValue(Values && *Values, "an argument of ", Code.Name,
                   " is missing");
    std::memcpy(&Block[Offset], *Values++, Size);
  }
  return Block;
}

void launch(Call &C, CUfunction Function, ptx::Launch Work, CUstream Handle,
            void **Values, void **Extra) {
  const auto Line = C.stream(Handle);
  prepareLaunch(C, Line->Owner, Function, Work, Values, Extra);
  C.submit(*Line, {runnerOf(C, Function, std::move(Work))});
}

} // namespace

void fakecuda::prepareLaunch(Call &C, Gpu &Owner, CUfunction Function,
                             ptx::Launch &Work, void **Values, void **Extra) {
  const auto Launched = C.find(C.State.Kernels, Function);
  C.require(&Launched->Owner == &Owner, CUDA_ERROR_INVALID_HANDLE,
            "the kernel is of another context than the stream or graph");
  checkShape(C, *Launched, Work);
  Work.Module = &Launched->Home->Code;
  Work.Kernel = &Launched->Code;
  Work.StackLimit = Owner.limit(CU_LIMIT_STACK_SIZE);
  Work.Arguments = readArguments(C, Launched->Code, Values, Extra);
}

Runner fakecuda::runnerOf(Call &C, CUfunction Function, ptx::Launch Work) {
  return [Launched = C.find(C.State.Kernels, Function),
          Work = std::move(Work)]() mutable {
    return runKernel(Launched->Owner, Work);
  };
}

CUresult cuLaunchKernel(CUfunction Function, unsigned GridX, unsigned GridY,
                        unsigned GridZ, unsigned BlockX, unsigned BlockY,
                        unsigned BlockZ, unsigned Shared, CUstream Handle,
                        void **Values, void **Extra) {
  return workCall(__func__, [&](Call &C) {
    launch(C, Function,
           {.Grid = {GridX, GridY, GridZ},
            .Block = {BlockX, BlockY, BlockZ},
            .DynamicSharedSize = Shared},
           Handle, Values, Extra);
  });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *Config, CUfunction Function,
                          void **Values, void **Extra) {
  return workCall(__func__, [&](Call &C) {
    C.requireValue(Config != nullptr, "the configuration is null");
    bool Cooperative = false;
    for (const auto &Each : std::span(Config->attrs, Config->numAttrs)) {
      C.requireValue(Each.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
                     "the simulator lacks the attribute ", Each.id);
      Cooperative = Each.value.cooperative != 0;
    }
    launch(C, Function,
           {.Grid = {Config->gridDimX, Config->gridDimY, Config->gridDimZ},
            .Block = {Config->blockDimX, Config->blockDimY, Config->blockDimZ},
            .DynamicSharedSize = Config->sharedMemBytes,
            .Cooperative = Cooperative},
           Config->hStream, Values, Extra);
  });
}

CUresult cuLaunchCooperativeKernel(CUfunction Function, unsigned GridX,
                                   unsigned GridY, unsigned GridZ,
                                   unsigned BlockX, unsigned BlockY,
                                   unsigned BlockZ, unsigned Shared,
                                   CUstream Handle, void **Values) {
  return workCall(__func__, [&](Call &C) {
    launch(C, Function,
           {.Grid = {GridX, GridY, GridZ},
            .Block = {BlockX, BlockY, BlockZ},
            .DynamicSharedSize = Shared,
            .Cooperative = true},
           Handle, Values, nullptr);
  });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *Blocks,
                                                     CUfunction Function,
                                                     int Threads,
                                                     size_t Shared) {
  return call(__func__, [&](Call &C) {
    const auto Asked = C.find(C.State.Kernels, Function);
    C.requireCurrent(Asked->Owner, "the kernel");
    C.requireValue(Threads > 0, "the block is empty");
    C.output(Blocks) = blocksPerMultiprocessor(*Asked, Threads, Shared);
  });
}

CUresult cuOccupancyMaxPotentialBlockSize(int *Blocks, int *Threads,
                                          CUfunction Function,
                                          CUoccupancyB2DSize SharedOfBlock,
                                          size_t Shared, int ThreadLimit) {
  return call(__func__, [&](Call &C) {
    const auto Asked = C.find(C.State.Kernels, Function);
    C.requireCurrent(Asked->Owner, "the kernel");
    int Size = Asked->Code.MaxThreads;
    if (ThreadLimit > 0)
      Size = std::min(Size, ThreadLimit);
    int MostResident = 0;
    C.output(Blocks) = C.output(Threads) = 0;
    for (; Size > 0; Size = (Size - 1) / ptx::WarpSize * ptx::WarpSize) {
      const int Fitting = blocksPerMultiprocessor(
          *Asked, Size, SharedOfBlock ? SharedOfBlock(Size) : Shared);
      if (Fitting * Size <= MostResident)
        continue;
      MostResident = Fitting * Size;
      *Blocks = Fitting * limits::Multiprocessors;
      *Threads = Size;
    }
  });
}
