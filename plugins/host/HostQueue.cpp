// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/HostQueue.h"

#include "common/StridedCopyPlan.h"
#include "host/HostProgram.h"
#include "host/OpenMPRegion.h"
#include "host/Timeline.h"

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
      : Line(std::make_shared<Timeline>(Workers, Priority)) {}

  Error launch(GenericKernelTy &Kernel, const LaunchTy &Launch) override {
    auto &Own = static_cast<HostKernelTy &>(Kernel);
    if (isOpenMPRegion(Own))
      return runOpenMPRegion(*this, Own, Launch);
    return Line->add(makeLaunch(Own, Launch));
  }

  Error copy(CopyEndTy To, CopyEndTy From, size_t Size) override {
    if (Size > MaxImmediateSize || !Line->isIdle())
      return Line->add(makeCopy(To.Address, From.Address, Size));
    std::memmove(To.Address, From.Address, Size);
    return Error::success();
  }

  Error fill(CopyEndTy To, ArrayRef<uint8_t> Pattern, size_t Size) override {
    if (Size > MaxImmediateSize || !Line->isIdle())
      return Line->add(makeFill(To.Address, Pattern, Size));
    fillMemory(To.Address, Pattern, Size);
    return Error::success();
  }

  Error copyStrided(const StridedEndTy &To, const StridedEndTy &From,
                    const ExtentTy &Extent) override {
    return Line->add(makeStridedCopy(To, From, Extent));
  }

  Error repeatRow(const StridedEndTy &To, const ExtentTy &Extent) override {
    return repeatRowFromOneSource(*this, To, Extent);
  }

  Error mark(GenericMarkerTy &Generic) override {
    auto &Marker = static_cast<HostMarkerTy &>(Generic);
    if (Marker.Timed) {
      bool Idle = Line->isIdle();
      Marker.Stamp = std::make_shared<Timestamp>();
      if (!Idle)
        if (Error Err = Line->add(Marker.Stamp))
          return Err;
    }
    Marker.Recorded = Line->end();
    return Error::success();
  }

  Error waitFor(GenericMarkerTy &Marker) override {
    return Line->addWait(static_cast<HostMarkerTy &>(Marker).Recorded);
  }

  Expected<bool> hasPendingWork() override {
    if (Line->isIdle())
      return false;
    Expected<bool> Reached = Line->end().isReached();
    if (!Reached)
      return Reached;
    return !*Reached;
  }

  Expected<bool> drain(KeepWaitingFn KeepWaiting) override {
    return Line->end().wait(KeepWaiting);
  }

private:
  const std::shared_ptr<Timeline> Line;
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
