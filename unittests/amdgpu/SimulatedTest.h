// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What the tests that watch and steer the simulator share.

#ifndef OFFLOAD_UNITTESTS_AMDGPU_SIMULATEDTEST_H
#define OFFLOAD_UNITTESTS_AMDGPU_SIMULATEDTEST_H

#include "simulators/amdgpu/FakeKfd.h"
#include "support/Gate.h"
#include "support/Images.h"
#include "support/LoadedLibrary.h"
#include "support/Process.h"

#include <OffloadExt.h>
#include <atomic>

#define KFD(Function) ::offload::test::simulated(FIND_PRELOADED(Function))
#define ROCR(Function)                                                         \
  reinterpret_cast<decltype(&(Function))>(                                     \
      ::offload::test::findInLoaded("libhsa-runtime64.so.1", #Function))

namespace offload::test {

/// The size of a ring, as the simulator's launcher sets it.
constexpr int64_t SmallRing = 64;
/// Copies above this size go to the DMA engines.
constexpr size_t LargeCopy = 64 * KiB;

template <typename Fn> Fn *simulated(Fn *Function) {
  if (!Function)
    throw std::runtime_error("run this under tools/dev simulate amdgpu");
  return Function;
}

inline int64_t count(FakeKfdCounter Counter) {
  return KFD(fakeKfdCount)(Counter);
}

inline std::vector<ol_device_handle_t> amdGpus() {
  return devicesOf(OL_PLATFORM_BACKEND_AMDGPU);
}

/// Tells how far each counter has moved since it was made.
class Tally {
public:
  Tally() {
    for (int Each = 0; Each < FakeKfdNumCounters; ++Each)
      Before[Each] = count(static_cast<FakeKfdCounter>(Each));
  }
  int64_t operator[](FakeKfdCounter Counter) const {
    return count(Counter) - Before[Counter];
  }

private:
  int64_t Before[FakeKfdNumCounters];
};

class PausedGpu {
public:
  explicit PausedGpu(unsigned Gpu = 0) : Gpu(Gpu) {
    KFD(fakeKfdPause)(Gpu, true);
  }
  PausedGpu(const PausedGpu &) = delete;
  ~PausedGpu() { resume(); }

  void resume() const { FIND_PRELOADED(fakeKfdPause)(Gpu, false); }

private:
  const unsigned Gpu;
};

} // namespace offload::test

#endif // OFFLOAD_UNITTESTS_AMDGPU_SIMULATEDTEST_H
