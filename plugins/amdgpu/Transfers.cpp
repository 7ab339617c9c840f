// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Copies and fills: by a DMA engine, or by a kernel of ours in the queue's
// ring.

#include "amdgpu/AMDGPUQueue.h"
#include "common/FillPlan.h"
#include "common/StridedCopyPlan.h"

#include <cstring>

namespace offload::amdgpu {
namespace {

/// Up to this size, a copy takes less time than handing over to an engine.
constexpr size_t MaxSmallCopy = size_t(16) << 10;
constexpr size_t BounceSize = size_t(4) << 20;

CopyEndTy offsetBy(CopyEndTy End, size_t Offset) {
  return {static_cast<char *>(End.Address) + Offset, End.Device};
}

} // namespace

/// Our own allocations are open to every peer, but variables of programs and
/// others' allocations are not.
Error AMDGPUQueueTy::admit(CopyEndTy End, size_t Size) {
  if (LLVM_LIKELY(!End.Device || End.Device == &Device))
    return Error::success();
  return Home.classify(End.Address, Size).takeError();
}

Expected<bool> AMDGPUQueueTy::sendCopy(Slot &Own, const StridedEndTy &To,
                                       const StridedEndTy &From,
                                       const ExtentTy &Extent,
                                       bool HasOtherWay) {
  // The source's agent does the copy if it is a GPU, and else the target's.
  // Both reach both ends, so they are named such that this GPU always does.
  hsa_agent_t ToAgent = Home.Agent, FromAgent = Home.Agent;
  if (!From.Device)
    FromAgent = Home.Host;
  else if (!To.Device)
    ToAgent = Home.Host;
  else
    ToAgent = static_cast<AMDGPUDeviceTy *>(To.Device != &Device ? To.Device
                                                                 : From.Device)
                  ->Home.Agent;
  if (Last && !Last->isDone())
    Own.Previous = Last;
  return Home.Engines.submit(
      {To, ToAgent, From, FromAgent, Extent, this, LastPacket, HasOtherWay},
      Own);
}

/// Others' packets in an exposed ring are ordered with the copy on both sides.
Error AMDGPUQueueTy::submitCopy(SendFn Send) {
  if (Error Err = coverForeignPackets())
    return Err;
  if (Error Err = submit(Send))
    return Err;
  return IsExposed.load(std::memory_order_relaxed) ? submitBarrier(nullptr)
                                                   : Error::success();
}

Error AMDGPUQueueTy::copyReachable(CopyEndTy To, CopyEndTy From, size_t Size) {
  auto *Kernel = static_cast<AMDGPUKernelTy *>(Device.Own.Copy.get());
  // device_code/Copy.c has the words and groups of a fill.
  uint32_t Groups =
      llvm::divideCeil(std::clamp<size_t>(Size / FillPlan::WordSize, 1,
                                          FillPlan::mostItems(Device.Info)),
                       FillPlan::GroupSize);
  size_t Stride = size_t(Groups) * FillPlan::GroupSize;
  void *Args[] = {static_cast<void *>(&To.Address),
                  static_cast<void *>(&From.Address), &Size, &Stride};
  LaunchTy Launch = {.GroupCounts = {Groups, 1, 1},
                     .GroupShape = {FillPlan::GroupSize, 1, 1},
                     .Args = Args};
  // Within one GPU, ROCr would use a kernel too, but in a ring that all share.
  if (Kernel && (Size <= MaxSmallCopy ||
                 (To.Device == &Device && From.Device == &Device)))
    return launch(*Kernel, Launch);
  return submitCopy([&](Slot &Own) -> Expected<bool> {
    Expected<bool> IsTaken =
        sendCopy(Own, {To, {}}, {From, {}}, {Size}, Kernel != nullptr);
    if (!IsTaken || *IsTaken || !Kernel)
      return IsTaken;
    Own.Previous = nullptr;
    return sendKernel(Own, *Kernel, Launch);
  });
}

/// It blocks, as CUDA's do: the caller's native work must not overtake it.
Error AMDGPUQueueTy::copyPageable(CopyEndTy To, CopyEndTy From, size_t Size) {
  if (!Bounce)
    if (Error Err = Home.allocate(Home.HostPool, BounceSize).moveInto(Bounce))
      return Err;
  auto Finish = [&] { return drain([] { return true; }).takeError(); };
  for (size_t Done = 0; Done < Size; Done += BounceSize) {
    size_t Part = std::min(BounceSize, Size - Done);
    CopyEndTy Target = offsetBy(To, Done), Source = offsetBy(From, Done);
    if (!From.Device) {
      if (Error Err = Finish())
        return Err;
      Source.Address = std::memcpy(Bounce, Source.Address, Part);
    }
    if (Error Err = copyReachable(
            To.Device ? Target : CopyEndTy{Bounce, nullptr}, Source, Part))
      return Err;
    if (!To.Device) {
      if (Error Err = Finish())
        return Err;
      std::memcpy(Target.Address, Bounce, Part);
    }
  }
  return Error::success();
}

Error AMDGPUQueueTy::copy(CopyEndTy To, CopyEndTy From, size_t Size) {
  for (CopyEndTy End : {To, From})
    if (Error Err = admit(End, Size))
      return Err;
  if (LLVM_UNLIKELY(IsExposed.load(std::memory_order_relaxed)) &&
      !To.Device != !From.Device) {
    Expected<ForeignMemory> Kind =
        Home.classify((To.Device ? From : To).Address, Size);
    if (!Kind)
      return Kind.takeError();
    if (*Kind == ForeignMemory::Pageable)
      return copyPageable(To, From, Size);
  }
  return copyReachable(To, From, Size);
}

Error AMDGPUQueueTy::fill(CopyEndTy To, ArrayRef<uint8_t> Pattern,
                          size_t Size) {
  if (Device.Own.Fill) {
    uint8_t Padded[MaxFillPattern] = {};
    llvm::copy(Pattern, Padded);
    return launch(
        *Device.Own.Fill,
        FillPlan(Device.Info, To.Address, Size, Pattern.size(), Padded).Launch);
  }
  // hsa_amd_memory_fill blocks, and keeps no order with anything.
  size_t Seed =
      std::min(Size, Slot::BlockSize / Pattern.size() * Pattern.size());
  if (Error Err = submitCopy([&](Slot &Own) {
        for (size_t I = 0; I < Seed; ++I)
          Own.Block[I] = Pattern[I % Pattern.size()];
        return sendCopy(Own, {To, {}}, {{Own.Block, nullptr}, {}}, {Seed},
                        false);
      }))
    return Err;
  return GenericQueueTy::repeat(To, Seed, Size);
}

Error AMDGPUQueueTy::repeat(CopyEndTy To, size_t Period, size_t Size) {
  if (!Device.Own.Repeat)
    return GenericQueueTy::repeat(To, Period, Size);
  return launch(*Device.Own.Repeat,
                FillPlan(Device.Info, offsetBy(To, Period).Address,
                         Size - Period, Period, nullptr)
                    .Launch);
}

Error AMDGPUQueueTy::copyByEngine(StridedEndTy To, StridedEndTy From,
                                  ExtentTy Extent) {
  simplify(Extent, To.Pitches, From.Pitches);
  if (Extent.isOneRow())
    return copyReachable(To, From, Extent.Width);
  auto Axis =
      CopyEngines::axisToSplit(To, From, Extent, Device.Target.generation());
  if (!Axis) {
    Error Refusal = submitCopy(
        [&](Slot &Own) { return sendCopy(Own, To, From, Extent, false); });
    if (!Refusal)
      return Refusal;
    // ROCr has no boxes on gfx8, or where it uses no DMA engine. Any other
    // cause fails the first row too.
    llvm::consumeError(std::move(Refusal));
    Pieces Rows(Extent, Extent.Width);
    for (size_t I = 0; I < Rows.size(); ++I)
      if (Error Err =
              copyReachable(To.at(Rows[I]), From.at(Rows[I]), Extent.Width))
        return Err;
    return Error::success();
  }

  // The even steps along it and then the odd ones, which have twice the pitch.
  // So any pitch is a multiple of 4 after two rounds.
  auto Pitch = Axis == &ExtentTy::Height ? &PitchesTy::Row : &PitchesTy::Slice;
  for (size_t Odd : {0, 1}) {
    auto HalfOf = [&](StridedEndTy End) {
      End.Address = offsetBy(End, Odd * End.Pitches.*Pitch).Address;
      End.Pitches.*Pitch *= 2;
      return End;
    };
    ExtentTy Half = Extent;
    Half.*Axis = (Extent.*Axis + 1 - Odd) / 2;
    if (Error Err = copyByEngine(HalfOf(To), HalfOf(From), Half))
      return Err;
  }
  return Error::success();
}

/// By a kernel, since the engines take only pitches that are multiples of 4.
Error AMDGPUQueueTy::copyStrided(const StridedEndTy &To,
                                 const StridedEndTy &From,
                                 const ExtentTy &Extent) {
  for (const StridedEndTy &End : {To, From})
    if (Error Err = admit(End, Extent.span(End.Pitches)))
      return Err;
  if (Device.Own.CopyStrided)
    return launch(*Device.Own.CopyStrided,
                  StridedCopyPlan(To, From, Extent).Launch);
  return copyByEngine(To, From, Extent);
}

Error AMDGPUQueueTy::repeatRow(const StridedEndTy &To, const ExtentTy &Extent) {
  return Device.Own.CopyStrided ? repeatRowFromOneSource(*this, To, Extent)
                                : GenericQueueTy::repeatRow(To, Extent);
}

} // namespace offload::amdgpu
