// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Copies and fills, which wait wherever "API synchronization behavior" in the
// driver's manual lets them.

#include "api/Work.h"

#include <cstring>

using namespace fakecuda;

namespace {

enum class Side { Any, Host, Device };

struct End {
  uint64_t Address;
  Side Claimed;
};
End host(const void *Pointer) {
  return {reinterpret_cast<uint64_t>(Pointer), Side::Host};
}
End device(CUdeviceptr Address) { return {Address, Side::Device}; }
End either(CUdeviceptr Address) { return {Address, Side::Any}; }

struct Span {
  /// Null for pageable memory.
  AllocationRef Memory;
  uint8_t *Bytes;

  bool isOnHost() const { return !Memory || Memory->isOnHost(); }
};

Span resolve(Call &C, End Given, size_t Size) {
  auto *Pointer = reinterpret_cast<void *>(Given.Address);
  AllocationRef Memory = C.State.Memory.find(Given.Address, Size);
  if (!Memory) {
    C.requireValue(Pointer && Given.Claimed != Side::Device, Pointer,
                   " is not memory that a device can reach");
    return {nullptr, static_cast<uint8_t *>(Pointer)};
  }
  C.requireValue(Memory->covers(Given.Address, Size), "the ", Size,
                 " bytes at ", Pointer,
                 " are only partly in an allocation or registration");
  C.requireValue(Given.Claimed != Side::Host || !Memory->isOnGpu(), Pointer,
                 " is not host memory");
  return {Memory, Memory->Bytes + (Given.Address - Memory->Address)};
}

void copy(Call &C, End To, End From, size_t Size, CUstream Handle,
          bool Synchronous) {
  const auto Line = C.stream(Handle);
  if (Size == 0)
    return;
  const Span Target = resolve(C, To, Size);
  Span Source = resolve(C, From, Size);
  C.requireValue(To.Address - From.Address >= Size &&
                     From.Address - To.Address >= Size,
                 "the ranges overlap");

  const bool OnHost = Target.isOnHost() && Source.isOnHost();
  const bool Staged = !Source.Memory && !OnHost;
  // A staged upload returns once its source is read, before the data arrives.
  std::shared_ptr<uint8_t[]> Staging;
  if (Staged) {
    if (Synchronous || Size > limits::BufferedUploadSize)
      C.wait(C.submit(*Line, {}));
    Staging.reset(new uint8_t[Size]);
    C.Held.unlock();
    std::memcpy(Staging.get(), Source.Bytes, Size);
    C.Held.lock();
    Source.Bytes = Staging.get();
  }
  const Point Done = C.submit(*Line, {[Target, Source, Staging, Size] {
    std::memcpy(Target.Bytes, Source.Bytes, Size);
    return CUDA_SUCCESS;
  }});
  const bool InvolvesHost = Target.isOnHost() || Source.isOnHost();
  if (OnHost || !Target.Memory || (Synchronous && InvolvesHost && !Staged))
    C.wait(Done);
}

CUresult copyAsync(const char *Symbol, End To, End From, size_t Size,
                   CUstream Handle) {
  return workCall(Symbol,
                  [&](Call &C) { copy(C, To, From, Size, Handle, false); });
}

CUresult copyNow(const char *Symbol, End To, End From, size_t Size) {
  return workCall(Symbol,
                  [&](Call &C) { copy(C, To, From, Size, nullptr, true); });
}

template <typename T>
CUresult fill(const char *Symbol, CUdeviceptr Address, size_t Pitch, T Value,
              size_t Width, size_t Height, CUstream Handle) {
  return workCall(Symbol, [&](Call &C) {
    const auto Line = C.stream(Handle);
    if (Width != 0 && Height != 0)
      C.submit(*Line, {prepareFill(
                          C, Line->Owner,
                          {Address, Pitch, Value, sizeof(T), Width, Height})});
  });
}

} // namespace

Runner fakecuda::prepareFill(Call &C, Gpu &Owner,
                             const CUDA_MEMSET_NODE_PARAMS &Fill) {
  const size_t Element = Fill.elementSize, RowSize = Fill.width * Element;
  C.requireValue(Element == 1 || Element == 2 || Element == 4,
                 "an element cannot have ", Element, " bytes");
  C.requireValue((Fill.dst | Fill.pitch) % Element == 0,
                 "the address or the pitch is misaligned");
  C.requireValue(Fill.height == 1 || Fill.pitch >= RowSize, "the rows overlap");
  const Span Target =
      resolve(C, device(Fill.dst), (Fill.height - 1) * Fill.pitch + RowSize);
  C.requireValue(Owner.canReach(*Target.Memory),
                 "the memory is another device's");
  return [=] {
    for (size_t Row = 0; Row < Fill.height; ++Row) {
      uint8_t *Bytes = Target.Bytes + Row * Fill.pitch;
      std::memcpy(Bytes, &Fill.value, Element);
      for (size_t Done = Element; Done < RowSize; Done *= 2)
        std::memcpy(Bytes + Done, Bytes, std::min(Done, RowSize - Done));
    }
    return CUDA_SUCCESS;
  };
}

Runner fakecuda::prepareBoxCopy(Call &C, const CUDA_MEMCPY3D *Given) {
  C.requireValue(Given != nullptr, "the description is null");
  const CUDA_MEMCPY3D Box = *Given;
  C.requireValue(Box.WidthInBytes != 0 && Box.Height != 0 && Box.Depth != 0,
                 "the box is empty");
  C.requireValue((Box.srcXInBytes | Box.srcY | Box.srcZ | Box.dstXInBytes |
                  Box.dstY | Box.dstZ) == 0,
                 "the simulator takes no offsets");
  const auto Resolve = [&](CUmemorytype Type, const void *Host,
                           CUdeviceptr Address, size_t Pitch, size_t Height) {
    C.requireValue(Pitch >= Box.WidthInBytes && Height >= Box.Height &&
                       (Box.Height == 1 || Pitch <= INT32_MAX),
                   "a pitch or a height is out of range");
    return resolve(C, Type == CU_MEMORYTYPE_HOST ? host(Host) : device(Address),
                   ((Box.Depth - 1) * Height + Box.Height - 1) * Pitch +
                       Box.WidthInBytes);
  };
  const Span Source = Resolve(Box.srcMemoryType, Box.srcHost, Box.srcDevice,
                              Box.srcPitch, Box.srcHeight);
  const Span Target = Resolve(Box.dstMemoryType, Box.dstHost, Box.dstDevice,
                              Box.dstPitch, Box.dstHeight);
  return [=] {
    for (size_t Z = 0; Z < Box.Depth; ++Z)
      for (size_t Y = 0; Y < Box.Height; ++Y)
        std::memcpy(Target.Bytes + (Z * Box.dstHeight + Y) * Box.dstPitch,
                    Source.Bytes + (Z * Box.srcHeight + Y) * Box.srcPitch,
                    Box.WidthInBytes);
    return CUDA_SUCCESS;
  };
}

CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D *Box, CUstream Handle) {
  return workCall(__func__, [&](Call &C) {
    C.submit(*C.stream(Handle), {prepareBoxCopy(C, Box)});
  });
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *Rows, CUstream Handle) {
  return workCall(__func__, [&](Call &C) {
    C.requireValue(Rows != nullptr, "the description is null");
    const CUDA_MEMCPY3D Box = {.srcXInBytes = Rows->srcXInBytes,
                               .srcY = Rows->srcY,
                               .srcMemoryType = Rows->srcMemoryType,
                               .srcHost = Rows->srcHost,
                               .srcDevice = Rows->srcDevice,
                               .srcPitch = Rows->srcPitch,
                               .srcHeight = Rows->Height,
                               .dstXInBytes = Rows->dstXInBytes,
                               .dstY = Rows->dstY,
                               .dstMemoryType = Rows->dstMemoryType,
                               .dstHost = Rows->dstHost,
                               .dstDevice = Rows->dstDevice,
                               .dstPitch = Rows->dstPitch,
                               .dstHeight = Rows->Height,
                               .WidthInBytes = Rows->WidthInBytes,
                               .Height = Rows->Height,
                               .Depth = 1};
    const Point Done = C.submit(*C.stream(Handle), {prepareBoxCopy(C, &Box)});
    if (Box.srcMemoryType == CU_MEMORYTYPE_HOST ||
        Box.dstMemoryType == CU_MEMORYTYPE_HOST)
      C.wait(Done);
  });
}

CUresult cuMemcpy(CUdeviceptr To, CUdeviceptr From, size_t Size) {
  return copyNow(__func__, either(To), either(From), Size);
}

CUresult cuMemcpyHtoD(CUdeviceptr To, const void *From, size_t Size) {
  return copyNow(__func__, device(To), host(From), Size);
}

CUresult cuMemcpyDtoH(void *To, CUdeviceptr From, size_t Size) {
  return copyNow(__func__, host(To), device(From), Size);
}

CUresult cuMemcpyDtoD(CUdeviceptr To, CUdeviceptr From, size_t Size) {
  return copyNow(__func__, device(To), device(From), Size);
}

CUresult cuMemcpyAsync(CUdeviceptr To, CUdeviceptr From, size_t Size,
                       CUstream Handle) {
  return copyAsync(__func__, either(To), either(From), Size, Handle);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr To, const void *From, size_t Size,
                           CUstream Handle) {
  return copyAsync(__func__, device(To), host(From), Size, Handle);
}

CUresult cuMemcpyDtoHAsync(void *To, CUdeviceptr From, size_t Size,
                           CUstream Handle) {
  return copyAsync(__func__, host(To), device(From), Size, Handle);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr To, CUdeviceptr From, size_t Size,
                           CUstream Handle) {
  return copyAsync(__func__, device(To), device(From), Size, Handle);
}

CUresult cuMemcpyPeerAsync(CUdeviceptr To, CUcontext ToContext,
                           CUdeviceptr From, CUcontext FromContext, size_t Size,
                           CUstream Handle) {
  return workCall(__func__, [&](Call &C) {
    for (auto [Address, Context] :
         {std::pair(To, ToContext), {From, FromContext}}) {
      const Gpu &Owner = C.context(Context);
      AllocationRef Memory = C.State.Memory.find(Address);
      C.requireValue(!Memory || !Memory->isOnGpu() || &Memory->Owner == &Owner,
                     "the memory is not of the context given for it");
    }
    copy(C, device(To), device(From), Size, Handle, false);
  });
}

#define DEFINE_FILLS(Bits, Type)                                               \
  CUresult cuMemsetD##Bits##Async(CUdeviceptr To, Type Value, size_t Count,    \
                                  CUstream Handle) {                           \
    return fill(__func__, To, 0, Value, Count, 1, Handle);                     \
  }                                                                            \
  CUresult cuMemsetD2D##Bits##Async(CUdeviceptr To, size_t Pitch, Type Value,  \
                                    size_t Width, size_t Height,               \
                                    CUstream Handle) {                         \
    return fill(__func__, To, Pitch, Value, Width, Height, Handle);            \
  }

DEFINE_FILLS(8, unsigned char)
DEFINE_FILLS(16, unsigned short)
DEFINE_FILLS(32, unsigned)
