// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "amdgpu/AMDGPUQueue.h"

#include "amdgpu/WorkList.h"
#include "common/PluginHelpers.h"
#include "common/TransferPlans.h"

#include <cstring>

namespace offload::amdgpu {
namespace {

/// Up to this size, a copy takes less time than handing over to an engine.
constexpr size_t MaxSmallCopy = size_t(16) << 10;
constexpr size_t BounceSize = size_t(4) << 20;

class AMDGPUQueueTy final : public GenericQueueTy {
public:
  AMDGPUQueueTy(AMDGPUDeviceTy &Device, olx_priority_t Priority,
                std::unique_ptr<Ring> Wrapped)
      : Device(Device), Hardware(Device.Hardware),
        List(Device.Machine, Hardware, Priority, std::move(Wrapped)) {}

  Error submit(ArrayRef<DeviceCommand> Commands) override {
    if (LLVM_LIKELY(Commands.size() == 1))
      return issueEach(*this, Commands);
    return issueInRuns(*this, Commands, [&](ArrayRef<DeviceCommand> Launches) {
      return issueLaunches(Launches);
    });
  }
  Expected<bool> hasPendingWork() override { return List.hasPendingWork(); }

  Expected<void *> nativeHandle() override {
    Error Err = List.expose();
    if (Err && !List.exposedRing())
      return Err;
    // A failure of the queue stays with it, for the next call to return.
    llvm::consumeError(std::move(Err));
    return List.exposedRing();
  }

  Error runNative(llvm::function_ref<void(void *)> Enqueue) override {
    if (Error Err = List.expose())
      return Err;
    Enqueue(List.exposedRing());
    return List.coverForeignPackets();
  }

  Error issue(const LaunchTy &Launch) {
    return List.submit(
        [&](Slot &Work) { return List.sendKernel(Work, Launch); });
  }

  Error issue(const MarkTy &Mark) {
    return List.mark(*static_cast<AMDGPUMarkerTy *>(Mark.Marker));
  }

  Error issue(const WaitTy &Wait) {
    Slot *Awaited = static_cast<AMDGPUMarkerTy *>(Wait.Marker)->work();
    if (!Awaited || Awaited->isDone())
      return Device.Machine.check(Hardware);
    return List.submitBarrier(Awaited);
  }

  Error issue(const CopyTy &Copy);
  Error issue(const FillTy &Fill);
  Error issue(const PrefetchTy &Prefetch);

private:
  Error issueLaunches(ArrayRef<DeviceCommand> Launches) {
    while (!Launches.empty())
      if (Error Err = List.submit(
              [&](Slot &Work) { return List.sendKernels(Work, Launches); }))
        return Err;
    return Error::success();
  }
  auto launcherOf(const std::unique_ptr<GenericKernelTy> &Builtin) {
    return [&](LaunchTy &Launch) {
      Launch.Kernel = Builtin.get();
      return issue(Launch);
    };
  }
  Expected<bool> sendCopy(Slot &Work, const CopyTy &Copy,
                          bool HasOtherWay = false);
  Error copyRow(const CopyTy &Copy);
  Error copyPageable(const CopyTy &Copy);
  Error copyByEngine(const CopyTy &Copy);
  Error fillFirstRow(const FillTy &Fill);

  AMDGPUDeviceTy &Device;
  GPU &Hardware;
  /// For pageable memory, which only an exposed queue is given. It outlives the
  /// list's work.
  std::unique_ptr<void, hsa_status_t (*)(void *)> Bounce{
      nullptr, Device.Api.hsa_amd_memory_pool_free};
  WorkList List;
};

Expected<bool> AMDGPUQueueTy::sendCopy(Slot &Work, const CopyTy &Copy,
                                       bool HasOtherWay) {
  // The source's agent does the copy if it is a GPU, and else the target's.
  // Both reach both ends, so they are named such that this GPU always does.
  GenericDeviceTy *To = Copy.To.Device, *From = Copy.From.Device;
  hsa_agent_t ToAgent = Hardware.Handle, FromAgent = Hardware.Handle;
  if (!From)
    FromAgent = Hardware.Host;
  else if (!To)
    ToAgent = Hardware.Host;
  else
    ToAgent = static_cast<AMDGPUDeviceTy *>(To != &Device ? To : From)
                  ->Hardware.Handle;
  return List.sendCopy(
      Work, {Copy, ToAgent, FromAgent, nullptr, nullptr, HasOtherWay});
}

Error AMDGPUQueueTy::copyRow(const CopyTy &Copy) {
  GenericKernelTy *Kernel = Device.Builtins.Copy.get();
  return planCopy(Device.Info, Copy, [&](LaunchTy &Launch) {
    Launch.Kernel = Kernel;
    // Within one GPU, ROCr would use a kernel too, but in a ring that all
    // share. On an APU either end may be pageable.
    if (Kernel &&
        (Copy.Extent.Width <= MaxSmallCopy || Device.Info.HasHostsMemory ||
         (Copy.To.Device == &Device && Copy.From.Device == &Device)))
      return issue(Launch);
    return List.submitCopy([&](Slot &Work) -> Expected<bool> {
      Expected<bool> IsTaken = sendCopy(Work, Copy, Kernel != nullptr);
      if (!IsTaken || *IsTaken || !Kernel)
        return IsTaken;
      Work.Previous = nullptr;
      return List.sendKernel(Work, Launch);
    });
  });
}

/// It blocks, as CUDA's do: the caller's native work must not overtake it.
Error AMDGPUQueueTy::copyPageable(const CopyTy &Copy) {
  if (!Bounce) {
    Expected<void *> Memory = Hardware.allocate(Hardware.HostPool, BounceSize);
    if (!Memory)
      return Memory.takeError();
    Bounce.reset(*Memory);
  }
  for (size_t Done = 0; Done < Copy.Extent.Width; Done += BounceSize) {
    const size_t Size = std::min(BounceSize, Copy.Extent.Width - Done);
    CopyTy Part = {Copy.To.at({.X = Done}), Copy.From.at({.X = Done}), {Size}};
    void *Pageable = std::exchange(
        (Part.To.Device ? Part.From : Part.To).Address, Bounce.get());
    if (Part.To.Device) {
      if (Error Err = finish())
        return Err;
      std::memcpy(Bounce.get(), Pageable, Size);
    }
    if (Error Err = copyRow(Part))
      return Err;
    if (!Part.To.Device) {
      if (Error Err = finish())
        return Err;
      std::memcpy(Pageable, Bounce.get(), Size);
    }
  }
  return Error::success();
}

Error AMDGPUQueueTy::copyByEngine(const CopyTy &Copy) {
  const auto &[To, From, Extent, IsInline] = Copy;
  if (Extent.isOneRow())
    return copyRow(Copy);
  auto Axis = CopyEngines::axisToSplit(Copy, Hardware.Target.generation());
  if (!Axis) {
    if (!llvm::errorToBool(
            List.submitCopy([&](Slot &Work) { return sendCopy(Work, Copy); })))
      return Error::success();
    // ROCr has no boxes on gfx8, or where it uses no DMA engine. Any other
    // cause fails the first row too.
    Pieces Rows(Extent, Extent.Width);
    for (size_t I = 0; I < Rows.size(); ++I)
      if (Error Err =
              copyRow({To.at(Rows[I]), From.at(Rows[I]), {Extent.Width}}))
        return Err;
    return Error::success();
  }

  // The even steps along it and then the odd ones, which have twice the pitch.
  // So any pitch is a multiple of 4 after two rounds.
  auto Pitch = Axis == &ExtentTy::Height ? &PitchesTy::Row : &PitchesTy::Slice;
  for (size_t Odd : {0, 1}) {
    CopyTy Half = Copy;
    for (MemoryEndTy *End : {&Half.To, &Half.From}) {
      *End = End->at({.X = Odd * End->Pitches.*Pitch});
      End->Pitches.*Pitch *= 2;
    }
    Half.Extent.*Axis = (Extent.*Axis + 1 - Odd) / 2;
    if (Error Err = copyByEngine(simplified(Half)))
      return Err;
  }
  return Error::success();
}

Error AMDGPUQueueTy::issue(const CopyTy &Copy) {
  const auto &[To, From, Extent, IsInline] = Copy;
  // Our own allocations are open to every peer, but variables of programs and
  // others' allocations are not.
  for (const MemoryEndTy *End : {&To, &From})
    if (LLVM_UNLIKELY(End->Device && End->Device != &Device))
      if (Error Err = Hardware.locate(End->Address, Extent.span(End->Pitches))
                          .takeError())
        return Err;
  // By a kernel, since the engines take only pitches that are multiples of 4.
  if (!Extent.isOneRow())
    return Device.Builtins.CopyStrided
               ? planStridedCopy(Copy, launcherOf(Device.Builtins.CopyStrided))
               : copyByEngine(Copy);
  if (LLVM_UNLIKELY(List.exposedRing()) && !To.Device != !From.Device &&
      !Device.Info.HasHostsMemory) {
    Expected<ForeignMemoryTy> OnHost =
        Hardware.locate((To.Device ? From : To).Address, Extent.Width);
    if (!OnHost)
      return OnHost.takeError();
    if (OnHost->Kind == ForeignMemoryTy::Pageable)
      return copyPageable(Copy);
  }
  return copyRow(Copy);
}

Error AMDGPUQueueTy::fillFirstRow(const FillTy &Fill) {
  if (const auto &Kernel =
          Fill.Pattern ? Device.Builtins.Fill : Device.Builtins.Repeat)
    return planFill(Device.Info, Fill, launcherOf(Kernel));
  // hsa_amd_memory_fill blocks, and keeps no order with anything.
  size_t Seed = Fill.PatternSize;
  if (Fill.Pattern) {
    Seed = std::min(Fill.Extent.Width, Slot::BlockSize / Seed * Seed);
    if (Error Err = List.submitCopy([&](Slot &Work) {
          for (size_t I = 0; I < Seed; ++I)
            Work.Block[I] = Fill.Pattern[I % Fill.PatternSize];
          return sendCopy(Work, {Fill.To, {Work.Block, nullptr}, {Seed}});
        }))
      return Err;
  }
  return repeatByDoubling(Fill, Seed,
                          [&](const CopyTy &Copy) { return issue(Copy); });
}

Error AMDGPUQueueTy::issue(const FillTy &Fill) {
  if (Error Err = fillFirstRow(Fill))
    return Err;
  return repeatFirstRow(Fill, Device.Builtins.CopyStrided != nullptr,
                        [&](const CopyTy &Copy) { return issue(Copy); });
}

/// ROCr can start one only at once, as it does not wait for our kind of signal.
/// Pages move without harm to work that uses them, but those that a pending
/// kernel needs should not leave.
Error AMDGPUQueueTy::issue(const PrefetchTy &Prefetch) {
  if (Hardware.Peers.Opened.kindOf(Prefetch.Address, Prefetch.Size) !=
      ForeignMemoryTy::Managed)
    return Error::success();
  if (Prefetch.ToHost)
    if (Expected<bool> IsBusy = hasPendingWork(); !IsBusy || *IsBusy)
      return IsBusy.takeError();
  const HSA &Api = Device.Api;
  return List.submitAside([&](hsa_signal_t Done) {
    return ROCR_CALL(hsa_amd_svm_prefetch_async,
                     const_cast<void *>(Prefetch.Address), Prefetch.Size,
                     Prefetch.ToHost ? Hardware.Host : Hardware.Handle, 0,
                     nullptr, Done);
  });
}

} // namespace

Expected<std::unique_ptr<GenericQueueTy>>
createAMDGPUQueue(AMDGPUDeviceTy &Device, const QueueOptionsTy &Options) {
  if (Options.Borrowed == nullptr)
    return makeError(OL_ERRC_INVALID_NULL_POINTER,
                     "HSA has no default queue; give an hsa_queue_t *");
  if (Error Err = Device.start())
    return Err;
  std::unique_ptr<Ring> Wrapped;
  if (Options.Borrowed)
    if (Error Err = Ring::wrap(Device.Api,
                               static_cast<hsa_queue_t *>(*Options.Borrowed))
                        .moveInto(Wrapped))
      return Err;
  return std::make_unique<AMDGPUQueueTy>(Device, Options.Priority,
                                         std::move(Wrapped));
}

} // namespace offload::amdgpu
