// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cuda/CUDATransfers.h"

#include "common/TransferPlans.h"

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

bool prefersKernel(const CUDADeviceTy &Device, const CopyTy &Copy) {
  const auto &[To, From, Extent, IsInline] = Copy;
  auto IsPeer = [&](const MemoryEndTy &End) {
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
    return IsNarrow || unitOf(Copy) >= WideUnit;
  // Writes share one only if there is no gap between them.
  return IsNarrow && Extent.Height * Extent.Depth >= ManyRows &&
         (To.Device ? From.Pitches.Row <= CloseRows
                    : To.Pitches.Row == Extent.Width);
}

Error copyByEngine(CopyTy Copy, DriverWorkFn Issue) {
  auto &[To, From, Extent, IsInline] = Copy;
  if (Extent.isOneRow())
    return Issue(Copy);
  auto Fit = [&](auto Member) {
    return std::max(To.Pitches.*Member, From.Pitches.*Member) <= MaxEnginePitch;
  };
  if (Fit(&PitchesTy::Row) && To.Pitches.Slice % To.Pitches.Row == 0 &&
      From.Pitches.Slice % From.Pitches.Row == 0)
    return Issue(Copy);

  // A call for each step along the shorter axis. Few rows can be as far apart
  // as the engines refuse.
  bool ByRow = !Fit(&PitchesTy::Row) ||
               (Extent.Height < Extent.Depth && Fit(&PitchesTy::Slice));
  auto Pitch = ByRow ? &PitchesTy::Row : &PitchesTy::Slice;
  for (size_t Left = std::exchange(ByRow ? Extent.Height : Extent.Depth, 1);
       Left > 0; --Left) {
    if (Error Err = copyByEngine(simplified(Copy), Issue))
      return Err;
    for (MemoryEndTy *End : {&To, &From})
      End->Address = static_cast<char *>(End->Address) + End->Pitches.*Pitch;
  }
  return Error::success();
}

Error fillFirstRow(CUDADeviceTy &Device, const FillTy &Fill,
                   DriverWorkFn Issue) {
  const CUdeviceptr To = toDevicePointer(Fill.To.Address);
  const size_t Period = Fill.PatternSize;
  if (Period <= sizeof(uint32_t) && Period != 3 && To % Period == 0) {
    uint32_t Value = 0;
    std::memcpy(&Value, Fill.Pattern, Period);
    return Issue(
        Memset{To, Value, unsigned(Period), Fill.Extent.Width / Period});
  }
  if (CUfunction Kernel =
          Fill.Pattern ? Device.FillKernel : Device.RepeatKernel)
    return planFill(Device.Info, Fill, [&](LaunchTy &Launch) {
      return Issue(FunctionLaunch{Kernel, Launch});
    });
  for (size_t Offset = 0; Fill.Pattern && Offset < Period; ++Offset)
    if (Error Err = Issue(Memset{To + Offset, Fill.Pattern[Offset], 1, 1}))
      return Err;
  return repeatByDoubling(Fill, Period, Issue);
}

} // namespace

Error lower(CUDADeviceTy &Device, const CopyTy &Copy, DriverWorkFn Issue) {
  if (!Copy.Extent.isOneRow() && prefersKernel(Device, Copy))
    return planStridedCopy(Copy, [&](LaunchTy &Launch) {
      return Issue(FunctionLaunch{Device.StridedCopyKernel, Launch});
    });
  if (Error Err = Device.connectTo(Copy))
    return Err;
  return copyByEngine(Copy, Issue);
}

Error lower(CUDADeviceTy &Device, const FillTy &Fill, DriverWorkFn Issue) {
  if (Error Err = fillFirstRow(Device, Fill, Issue);
      Err || Fill.Extent.isOneRow())
    return Err;
  return repeatFirstRow(
      Fill,
      prefersKernel(Device,
                    {Fill.To, {Fill.To.Address, Fill.To.Device}, Fill.Extent}),
      [&](const CopyTy &Copy) { return lower(Device, Copy, Issue); });
}

CUDA_MEMCPY3D boxOf(CopyTy Copy) {
  auto &[To, From, Extent, IsInline] = Copy;
  if (Extent.isOneRow())
    To.Pitches = From.Pitches = Extent.tightPitches();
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

} // namespace offload
