// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Allocating, registering and describing memory.

#include "api/Call.h"

using namespace fakecuda;

namespace {

uint64_t addressOf(const void *Pointer) {
  return reinterpret_cast<uint64_t>(Pointer);
}

uint64_t allocate(Call &C, MemoryKind Kind, size_t Size) {
  return C.allocate(Kind, C.currentContext(), Size)->Address;
}

AllocationRef findStart(Call &C, uint64_t Address,
                        const std::set<MemoryKind> &Kinds,
                        CUresult Otherwise = CUDA_ERROR_INVALID_VALUE) {
  AllocationRef Memory = C.State.Memory.find(Address);
  C.require(Memory && Memory->Address == Address &&
                Kinds.contains(Memory->Kind),
            Otherwise, reinterpret_cast<void *>(Address),
            " does not start an allocation of this kind");
  return Memory;
}

/// Waits for every GPU that has the memory mapped.
void release(Call &C, const AllocationRef &Memory) {
  for (Gpu &Each : C.State.Gpus)
    if (Each.canReach(*Memory))
      Each.drain(C.Held);
  Call::healthy(Memory->Owner);
  C.State.Memory.remove(Memory->Address);
}

void describe(Call &C, const Allocation *Memory, CUdeviceptr Address,
              CUpointer_attribute Attribute, void *Answer) {
  const auto Give = [&]<typename T>(T Value) {
    C.output(static_cast<T *>(Answer)) = Memory ? Value : T{};
  };
  switch (Attribute) {
  case CU_POINTER_ATTRIBUTE_CONTEXT:
    return Give(Memory ? Memory->Owner.handle() : nullptr);
  case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
    return Give(unsigned{Memory && Memory->isOnHost() ? CU_MEMORYTYPE_HOST
                                                      : CU_MEMORYTYPE_DEVICE});
  case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
    return Give(Address);
  case CU_POINTER_ATTRIBUTE_HOST_POINTER:
    return Give(Memory && !Memory->isOnGpu() ? Address : 0);
  case CU_POINTER_ATTRIBUTE_IS_MANAGED:
    return Give(unsigned{Memory && Memory->Kind == MemoryKind::Managed});
  case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
    return Give(Memory ? C.ordinalOf(Memory->Owner) : 0);
  case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
    return Give(Memory ? Memory->Address : 0);
  case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
    return Give(Memory ? Memory->Size : 0);
  default:
    C.requireValue(false, "the simulator lacks the attribute ", Attribute);
  }
}

void prefetch(Call &C, CUdeviceptr Address, size_t Size, CUstream Handle) {
  AllocationRef Memory = C.State.Memory.find(Address);
  failIf(!Memory || Memory->Kind != MemoryKind::Managed,
         CUDA_ERROR_INVALID_VALUE);
  C.requireValue(Size > 0 && Memory->covers(Address, Size),
                 "the range is empty or runs past its allocation");
  C.submit(*C.stream(Handle), {});
}

} // namespace

CUresult cuMemGetInfo(size_t *Free, size_t *Total) {
  return call(__func__, [&](Call &C) {
    const Gpu &Owner = C.currentContext();
    C.output(Total) = Owner.MemorySize;
    C.output(Free) = *Total - std::min(*Total, C.State.Memory.bytesOn(Owner));
  });
}

CUresult cuMemAlloc(CUdeviceptr *Address, size_t Size) {
  return call(__func__, [&](Call &C) {
    C.output(Address) = allocate(C, MemoryKind::Device, Size);
  });
}

CUresult cuMemAllocManaged(CUdeviceptr *Address, size_t Size, unsigned Flags) {
  return call(__func__, [&](Call &C) {
    C.requireValue(Flags == CU_MEM_ATTACH_GLOBAL || Flags == CU_MEM_ATTACH_HOST,
                   "the flags must attach the memory globally or to the host");
    C.output(Address) = allocate(C, MemoryKind::Managed, Size);
  });
}

CUresult cuMemFree(CUdeviceptr Address) {
  return call(__func__, [&](Call &C) {
    C.currentContext();
    if (Address)
      release(C,
              findStart(C, Address, {MemoryKind::Device, MemoryKind::Managed}));
  });
}

CUresult cuMemAllocAsync(CUdeviceptr *Address, size_t Size, CUstream Handle) {
  return call(__func__, [&](Call &C) {
    C.output(Address) =
        C.allocate(MemoryKind::Device, C.stream(Handle)->Owner, Size)->Address;
  });
}

CUresult cuMemFreeAsync(CUdeviceptr Address, CUstream Handle) {
  return call(__func__, [&](Call &C) {
    AllocationRef Memory = findStart(C, Address, {MemoryKind::Device});
    C.submit(*C.stream(Handle), {[Memory] {
      const Lock Held(driver().Mutex);
      driver().Memory.remove(Memory->Address);
      return CUDA_SUCCESS;
    }});
  });
}

CUresult cuMemHostAlloc(void **Address, size_t Size, unsigned Flags) {
  return call(__func__, [&](Call &C) {
    C.requireValue(Flags < 2 * CU_MEMHOSTALLOC_WRITECOMBINED, "unknown flags");
    C.output(Address) =
        reinterpret_cast<void *>(allocate(C, MemoryKind::Pinned, Size));
  });
}

CUresult cuMemAllocHost(void **Address, size_t Size) {
  return cuMemHostAlloc(Address, Size, 0);
}

CUresult cuMemFreeHost(void *Address) {
  return call(__func__, [&](Call &C) {
    C.currentContext();
    release(C, findStart(C, addressOf(Address), {MemoryKind::Pinned}));
  });
}

CUresult cuMemHostRegister(void *Address, size_t Size, unsigned Flags) {
  return call(__func__, [&](Call &C) {
    Gpu &Owner = C.currentContext();
    C.requireValue(Address && Size > 0 &&
                       Flags < 2 * CU_MEMHOSTREGISTER_READ_ONLY,
                   "the range is empty or a flag is unknown");
    if (AllocationRef Known = C.State.Memory.find(addressOf(Address), Size))
      throw Refusal{Known->Kind == MemoryKind::Registered
                        ? CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED
                        : CUDA_ERROR_INVALID_VALUE};
    C.State.Memory.add(std::make_shared<Allocation>(
        MemoryKind::Registered, Owner,
        ptx::Region{addressOf(Address), Size,
                    static_cast<uint8_t *>(Address)}));
  });
}

CUresult cuMemHostUnregister(void *Address) {
  return call(__func__, [&](Call &C) {
    C.currentContext();
    release(C, findStart(C, addressOf(Address), {MemoryKind::Registered},
                         CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED));
  });
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *Mapped, void *Address,
                                   unsigned Flags) {
  return call(__func__, [&](Call &C) {
    C.currentContext();
    C.requireValue(Flags == 0, "the flags must be zero");
    AllocationRef Memory = C.State.Memory.find(addressOf(Address));
    failIf(!Memory || !Memory->isOnHost(), CUDA_ERROR_INVALID_VALUE);
    C.output(Mapped) = addressOf(Address);
  });
}

CUresult cuPointerGetAttribute(void *Answer, CUpointer_attribute Attribute,
                               CUdeviceptr Address) {
  return call(__func__, [&](Call &C) {
    AllocationRef Memory = C.State.Memory.find(Address);
    failIf(!Memory, CUDA_ERROR_INVALID_VALUE);
    describe(C, Memory.get(), Address, Attribute, Answer);
  });
}

CUresult cuPointerGetAttributes(unsigned Count, CUpointer_attribute *Attributes,
                                void **Answers, CUdeviceptr Address) {
  return call(__func__, [&](Call &C) {
    AllocationRef Memory = C.State.Memory.find(Address);
    for (unsigned I = 0; I < Count; ++I)
      describe(C, Memory.get(), Address, Attributes[I], Answers[I]);
  });
}

// CUDA 13's header gives the old name to the new function.
#undef cuMemPrefetchAsync

extern "C" CUresult cuMemPrefetchAsync(CUdeviceptr Address, size_t Size,
                                       CUdevice Target, CUstream Handle) {
  return workCall(__func__, [&](Call &C) {
    if (Target != CU_DEVICE_CPU)
      C.gpu(Target);
    prefetch(C, Address, Size, Handle);
  });
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" CUresult cuMemPrefetchAsync_v2(CUdeviceptr Address, size_t Size,
                                          CUmemLocation Target, unsigned Flags,
                                          CUstream Handle) {
  return workCall(__func__, [&](Call &C) {
    C.requireValue(Flags == 0 && Target.type != CU_MEM_LOCATION_TYPE_INVALID,
                   "the flags must be zero, and the location have a type");
    if (Target.type == CU_MEM_LOCATION_TYPE_DEVICE)
      C.gpu(Target.id);
    prefetch(C, Address, Size, Handle);
  });
}
