// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/HostQueue.h"

#include "common/PluginHelpers.h"
#include "common/TransferPlans.h"
#include "host/JobQueue.h"

#include <cstring>

namespace offload::host {
namespace {

/// Writing this much costs less than handing it to another thread.
constexpr size_t MaxImmediateSize = 16 << 10;

/// Waits copy its point, and each recording has a timestamp of its own, so it
/// can be recorded again at any time.
class HostMarkerTy final : public GenericMarkerTy {
public:
  explicit HostMarkerTy(bool Timed) : Timed(Timed) {}

  Expected<bool> isComplete() override { return Recorded.isReached(); }
  Expected<bool> wait(KeepWaitingFn KeepWaiting) override {
    return Recorded.wait(KeepWaiting);
  }
  Expected<float> millisecondsSince(GenericMarkerTy &Start) override {
    return std::chrono::duration<float, std::milli>(
               Stamp->Time - static_cast<HostMarkerTy &>(Start).Stamp->Time)
        .count();
  }

  const bool Timed;
  Point Recorded;
  std::shared_ptr<Timestamp> Stamp;
};

class HostQueueTy final : public GenericQueueTy {
public:
  HostQueueTy(Scheduler &Workers, olx_priority_t Priority)
      : Jobs(std::make_shared<JobQueue>(Workers, Priority)) {}

  Error submit(ArrayRef<DeviceCommand> Commands) override {
    return issueEach(*this, Commands);
  }

  Error issue(const LaunchTy &Launch) {
    if (LLVM_UNLIKELY(Launch.Kernel->IsHostCode))
      return runOpenMPRegion(Launch);
    return Jobs->add(makeLaunch(Launch));
  }

  Error issue(const CopyTy &Copy) {
    const bool IsSmall =
        Copy.Extent.isOneRow() && Copy.Extent.Width <= MaxImmediateSize;
    if (!(IsSmall || Copy.IsInline) || !Jobs->isIdle())
      return Jobs->add(makeCopy(Copy));
    std::memcpy(Copy.To.Address, Copy.From.Address, Copy.Extent.Width);
    return Error::success();
  }

  Error issue(const FillTy &Fill) {
    auto Copy = [&](const CopyTy &Part) { return issue(Part); };
    if (Fill.Pattern && Fill.Extent.Width <= MaxImmediateSize && Jobs->isIdle())
      fillMemory(Fill.To.Address, {Fill.Pattern, Fill.PatternSize},
                 Fill.Extent.Width);
    else if (Error Err = Fill.Pattern
                             ? Jobs->add(makeFill(Fill))
                             : repeatByDoubling(Fill, Fill.PatternSize, Copy))
      return Err;
    return repeatFirstRow(Fill, /*TakesZeroPitches=*/true, Copy);
  }

  Error issue(const MarkTy &Mark) {
    auto &Marker = *static_cast<HostMarkerTy *>(Mark.Marker);
    if (Marker.Timed) {
      bool Idle = Jobs->isIdle();
      Marker.Stamp = std::make_shared<Timestamp>();
      if (!Idle)
        if (Error Err = Jobs->add(Marker.Stamp))
          return Err;
    }
    Marker.Recorded = Jobs->end();
    return Error::success();
  }

  Error issue(const WaitTy &Wait) {
    return Jobs->addWait(static_cast<HostMarkerTy *>(Wait.Marker)->Recorded);
  }

  Expected<bool> hasPendingWork() override {
    return Jobs->isIdle() ? false : negated(Jobs->end().isReached());
  }

  Expected<bool> drain(KeepWaitingFn KeepWaiting) override {
    return Jobs->end().wait(KeepWaiting);
  }

private:
  const std::shared_ptr<JobQueue> Jobs;
};

} // namespace

std::unique_ptr<GenericQueueTy> createHostQueue(Scheduler &Workers,
                                                olx_priority_t Priority) {
  return std::make_unique<HostQueueTy>(Workers, Priority);
}

std::unique_ptr<GenericMarkerTy> createHostMarker(bool Timed) {
  return std::make_unique<HostMarkerTy>(Timed);
}

} // namespace offload::host
