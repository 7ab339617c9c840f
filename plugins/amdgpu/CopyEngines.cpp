// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "amdgpu/CopyEngines.h"

#include "amdgpu/Faults.h"
#include "support/Waiting.h"

namespace offload::amdgpu {
namespace {

/// Half of the smallest ring that ROCr gives an engine. When that is full, ROCr
/// spins in the call, and would never return if the work ahead failed.
constexpr size_t MaxCommandBytes = size_t(512) << 10;
/// No less than ROCr writes around a copy, and for each of its commands.
constexpr size_t BytesPerCopy = 256, BytesPerCommand = 64;
constexpr size_t MaxCommandsOfABox = 1024;

/// By the least that any engine moves in one.
size_t commandsFor(const ExtentTy &Extent) {
  if (Extent.isOneRow())
    return llvm::divideCeil(Extent.Width, size_t(4) << 20);
  return llvm::divideCeil(Extent.Width, 1U << 14) *
         llvm::divideCeil(Extent.Height, 1U << 14) *
         llvm::divideCeil(Extent.Depth, 1U << 11);
}

/// A box starts at an offset from an address that is a multiple of 4.
uint32_t offsetOf(const MemoryEndTy &End) { return uintptr_t(End.Address) % 4; }

} // namespace

size_t ExtentTy::*CopyEngines::axisToSplit(const CopyTy &Copy,
                                           unsigned Generation) {
  const auto &[To, From, Extent, IsInline] = Copy;
  // An engine counts in the widest elements that all of these allow.
  size_t Bits = 16 | Extent.Width;
  for (const MemoryEndTy &End : {To, From})
    Bits |= offsetOf(End) | End.Pitches.Row |
            (Extent.Depth > 1 ? End.Pitches.Slice : 0);
  size_t Element = Bits & -Bits;
  auto RowsFit = [&](const MemoryEndTy &End) {
    size_t Pitch = End.Pitches.Row;
    return Pitch % 4 == 0 && offsetOf(End) + Extent.Width <= Pitch &&
           Pitch <= Element << (Generation >= 12 ? 16 : 19);
  };
  auto SlicesFit = [&](const MemoryEndTy &End) {
    size_t Pitch = End.Pitches.Slice;
    return Pitch % 4 == 0 && Extent.Height <= Pitch / End.Pitches.Row &&
           Pitch <= Element << 28;
  };
  if (!RowsFit(To) || !RowsFit(From) ||
      commandsFor({Extent.Width, Extent.Height}) > MaxCommandsOfABox)
    return &ExtentTy::Height;
  if (Extent.Depth > 1 && (!SlicesFit(To) || !SlicesFit(From) ||
                           commandsFor(Extent) > MaxCommandsOfABox))
    return &ExtentTy::Depth;
  return nullptr;
}

Error CopyEngines::start(const Request &Copy, Slot &Work) {
  uint32_t NumAwaited = Work.Previous ? 1 : 0;
  const hsa_signal_t *Awaited =
      Work.Previous ? &Work.Previous->Signal : nullptr;
  auto [Width, Height, Depth] = Copy.Extent;
  if (Copy.Extent.isOneRow())
    return ROCR_CALL(hsa_amd_memory_async_copy, Copy.To.Address, Copy.ToAgent,
                     Copy.From.Address, Copy.FromAgent, Width, NumAwaited,
                     Awaited, Work.Signal);
  auto BaseOf = [&](const MemoryEndTy &End) -> hsa_pitched_ptr_t {
    return {static_cast<char *>(End.Address) - offsetOf(End), End.Pitches.Row,
            Copy.Extent.Depth > 1 ? End.Pitches.Slice : 0};
  };
  hsa_pitched_ptr_t To = BaseOf(Copy.To), From = BaseOf(Copy.From);
  hsa_dim3_t ToOffset = {offsetOf(Copy.To)}, FromOffset = {offsetOf(Copy.From)};
  hsa_dim3_t Range = {uint32_t(Width), uint32_t(Height), uint32_t(Depth)};
  hsa_amd_copy_direction_t Direction = !Copy.From.Device ? hsaHostToDevice
                                       : !Copy.To.Device ? hsaDeviceToHost
                                                         : hsaDeviceToDevice;
  return ROCR_CALL(hsa_amd_memory_async_copy_rect, &To, &ToOffset, &From,
                   &FromOffset, &Range, GPU.Handle, Direction, NumAwaited,
                   Awaited, Work.Signal);
}

Expected<bool> CopyEngines::submit(const Request &Copy, Slot &Work) {
  Engine &Chosen = Engines[Copy.FromAgent.handle == GPU.Handle.handle];
  // Also keeps the order of Pending that of the engine.
  std::lock_guard Guard(Lock);
  retireLocked();
  if (Chosen.Gate && Chosen.Gate->isDone())
    Chosen.Gate = nullptr;
  bool IsStuck =
      HasStuckEngine || (Chosen.Gate && Chosen.Gate->doom()) ||
      (GPU.Peers.NumFailures != 0 &&
       llvm::any_of(Chosen.Pending, std::mem_fn(&Started::isDoomed)));
  if (Copy.HasOtherWay &&
      (IsStuck || (Chosen.Gate && Chosen.GatedQueue != Copy.Queue)))
    return false;
  if (IsStuck)
    return makeError(OL_ERRC_BACKEND_FAILURE,
                     "the DMA engine waits for a GPU that has failed");
  size_t Bytes = BytesPerCopy + BytesPerCommand * commandsFor(Copy.Extent);
  if (!Chosen.Pending.empty() && Chosen.CommandBytes + Bytes > MaxCommandBytes)
    return false;
  if (Error Err = start(Copy, Work))
    return Err;
  Chosen.Pending.push_back({&Work, Work.Previous, Bytes});
  Chosen.CommandBytes += Bytes;
  ++NumPending;
  if (Copy.Gate && !Copy.Gate->isDone()) {
    Chosen.Gate = Copy.Gate;
    Chosen.GatedQueue = Copy.Queue;
  }
  return true;
}

void CopyEngines::retireLocked() {
  for (Engine &Unit : Engines)
    while (!Unit.Pending.empty()) {
      hsa_signal_value_t State = Unit.Pending.front().Work->state();
      if (State > 0)
        break;
      if (State < 0)
        GPU.fail(OL_ERRC_UNKNOWN, "a copy by the DMA engine failed");
      Unit.CommandBytes -= Unit.Pending.front().CommandBytes;
      Unit.Pending.pop_front();
      --NumPending;
    }
}

void CopyEngines::retire() {
  // Whoever holds it does the same.
  if (std::unique_lock Guard(Lock, std::try_to_lock); Guard)
    retireLocked();
}

void CopyEngines::failIfBlocked() {
  std::lock_guard Guard(Lock);
  for (const Engine &Unit : Engines)
    if (!std::ranges::is_sorted(Unit.Pending, {}, &Started::isDoomed))
      GPU.fail(OL_ERRC_UNKNOWN,
               "its DMA engine waits for a GPU that has failed");
}

void CopyEngines::letFinish() {
  auto IsRunning = [](const Engine &Unit) {
    return !Unit.Pending.empty() && (!Unit.Pending.front().Previous ||
                                     Unit.Pending.front().Previous->isDone());
  };
  std::lock_guard Guard(Lock);
  Clock::time_point End = Clock::now() + std::chrono::seconds(1);
  for (PollingPace Pace; llvm::any_of(Engines, IsRunning) && Clock::now() < End;
       Pace.pause())
    retireLocked();
}

} // namespace offload::amdgpu
