// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cuda/CUDAWork.h"

#include "common/FillPlan.h"
#include "common/StridedCopyPlan.h"

#include <cstring>

namespace offload {
namespace {

// The copy engines take some nanoseconds for a row, however narrow, but care
// little about alignment. These are where the kernel overtakes them on an H200.
constexpr size_t NarrowRow = 64;
constexpr size_t WideUnit = 8;
constexpr size_t ManyRows = 8192;
/// Over the bus, only rows that lie close together share a transfer.
constexpr size_t CloseRows = 128;
/// CU_DEVICE_ATTRIBUTE_MAX_PITCH, which is the same on every GPU.
constexpr size_t MaxEnginePitch = INT32_MAX;

} // namespace

Error CUDAWorkTy::connectTo(CopyEndTy To, CopyEndTy From) {
  for (GenericDeviceTy *Other : {To.Device, From.Device})
    if (Other && Other != &Device)
      if (Error Err = Device.connectTo(static_cast<CUDADeviceTy &>(*Other)))
        return Err;
  return Error::success();
}

Error CUDAWorkTy::launchFill(CUfunction Kernel, void *To, size_t Size,
                             size_t Period, void *Pattern) {
  return launchOwn(Kernel,
                   FillPlan(Device.Info, To, Size, Period, Pattern).Launch);
}

Error CUDAWorkTy::fillWithCopies(CopyEndTy To, ArrayRef<uint8_t> Pattern,
                                 size_t Size) {
  for (size_t Offset = 0; Offset < Pattern.size(); ++Offset)
    if (Error Err = setElements(toDevicePointer(To.Address) + Offset,
                                Pattern[Offset], 1, 1))
      return Err;
  return GenericQueueTy::repeat(To, Pattern.size(), Size);
}

Error CUDAWorkTy::fill(CopyEndTy To, ArrayRef<uint8_t> Pattern, size_t Size) {
  CUdeviceptr Target = toDevicePointer(To.Address);
  size_t Period = Pattern.size();
  if (Period <= sizeof(uint32_t) && Period != 3 && Target % Period == 0) {
    uint32_t Value = 0;
    std::memcpy(&Value, Pattern.data(), Period);
    return setElements(Target, Value, Period, Size / Period);
  }
  if (!Device.FillKernel)
    return fillWithCopies(To, Pattern, Size);
  uint8_t Padded[MaxFillPattern] = {};
  llvm::copy(Pattern, Padded);
  return launchFill(Device.FillKernel, To.Address, Size, Period, Padded);
}

Error CUDAWorkTy::repeat(CopyEndTy To, size_t Period, size_t Size) {
  if (!Device.RepeatKernel)
    return GenericQueueTy::repeat(To, Period, Size);
  return launchFill(Device.RepeatKernel,
                    static_cast<char *>(To.Address) + Period, Size - Period,
                    Period, nullptr);
}

bool CUDAWorkTy::prefersKernel(const StridedEndTy &To, const StridedEndTy &From,
                               const ExtentTy &Extent) const {
  auto IsPeer = [&](const StridedEndTy &End) {
    return End.Device && End.Device != &Device;
  };
  if (!Device.StridedCopyKernel || IsPeer(To) || IsPeer(From))
    return false;
  auto SuitsEngine = [](PitchesTy Pitches) {
    return Pitches.Row != 0 && Pitches.Row <= MaxEnginePitch &&
           Pitches.Slice % Pitches.Row == 0;
  };
  if (!SuitsEngine(To.Pitches) || !SuitsEngine(From.Pitches))
    return true;
  bool IsNarrow = Extent.Width <= NarrowRow;
  if (To.Device && From.Device)
    return IsNarrow || StridedCopyPlan::unitOf(To, From, Extent) >= WideUnit;
  // Writes share one only if there is no gap between them.
  return IsNarrow && Extent.Height * Extent.Depth >= ManyRows &&
         (To.Device ? From.Pitches.Row <= CloseRows
                    : To.Pitches.Row == Extent.Width);
}

CUDA_MEMCPY3D CUDAWorkTy::boxOf(const StridedEndTy &To,
                                const StridedEndTy &From,
                                const ExtentTy &Extent) {
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): set below.
  CUDA_MEMCPY3D Box = {};
  Box.srcMemoryType = From.Device ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
  Box.dstMemoryType = To.Device ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
  Box.srcHost = From.Address;
  Box.dstHost = To.Address;
  Box.srcDevice = toDevicePointer(From.Address);
  Box.dstDevice = toDevicePointer(To.Address);
  Box.srcPitch = From.Pitches.Row;
  Box.dstPitch = To.Pitches.Row;
  Box.srcHeight = From.Pitches.Slice / From.Pitches.Row;
  Box.dstHeight = To.Pitches.Slice / To.Pitches.Row;
  Box.WidthInBytes = Extent.Width;
  Box.Height = Extent.Height;
  Box.Depth = Extent.Depth;
  return Box;
}

Error CUDAWorkTy::copyByEngine(StridedEndTy To, StridedEndTy From,
                               ExtentTy Extent) {
  simplify(Extent, To.Pitches, From.Pitches);
  if (Extent.isOneRow())
    return copy(To, From, Extent.Width);
  auto Fit = [&](auto Member) {
    return std::max(To.Pitches.*Member, From.Pitches.*Member) <= MaxEnginePitch;
  };
  if (Fit(&PitchesTy::Row) && To.Pitches.Slice % To.Pitches.Row == 0 &&
      From.Pitches.Slice % From.Pitches.Row == 0)
    return copyBox(boxOf(To, From, Extent));

  // A call for each step along the shorter axis. Few rows can be as far apart
  // as the engines refuse.
  bool ByRow = !Fit(&PitchesTy::Row) ||
               (Extent.Height < Extent.Depth && Fit(&PitchesTy::Slice));
  auto Pitch = ByRow ? &PitchesTy::Row : &PitchesTy::Slice;
  for (size_t Left = std::exchange(ByRow ? Extent.Height : Extent.Depth, 1);
       Left > 0; --Left) {
    if (Error Err = copyByEngine(To, From, Extent))
      return Err;
    for (StridedEndTy *End : {&To, &From})
      End->Address = static_cast<char *>(End->Address) + End->Pitches.*Pitch;
  }
  return Error::success();
}

Error CUDAWorkTy::copyStrided(const StridedEndTy &To, const StridedEndTy &From,
                              const ExtentTy &Extent) {
  if (prefersKernel(To, From, Extent))
    return launchOwn(Device.StridedCopyKernel,
                     StridedCopyPlan(To, From, Extent).Launch);
  if (Error Err = connectTo(To, From))
    return Err;
  return copyByEngine(To, From, Extent);
}

Error CUDAWorkTy::repeatRow(const StridedEndTy &To, const ExtentTy &Extent) {
  return prefersKernel(To, {To, PitchesTy()}, Extent)
             ? repeatRowFromOneSource(*this, To, Extent)
             : GenericQueueTy::repeatRow(To, Extent);
}

} // namespace offload
