// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The kernel driver's state for this process.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_DRIVER_H
#define OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_DRIVER_H

#include "Engine.h"
#include "Events.h"
#include "FakeKfd.h"
#include "PacketRules.h"

#include <algorithm>
#include <shared_mutex>
#include <utility>

namespace fake_kfd {

class Driver {
public:
  struct GpuState {
    std::atomic<bool> Paused = false, FailsNextCopy = false;
    /// After a memory fault, none of the process's queues runs there again.
    std::atomic<bool> Evicted = false;
    std::atomic<uint64_t> CodeVersion = 0;
  };

  /// Made on first use, and anew in a forked child. Never destroyed.
  static Driver &get();
  /// Null unless \p File is its /dev/kfd.
  static Driver *owning(int File);

  /// Gives 0 or an errno value.
  int control(unsigned long Request, void *Args);

  void raiseMemoryFault(unsigned Gpu, uint64_t Address);
  bool reset(unsigned Gpu);
  void noteSignalChange();
  template <typename Fn> void forEachEngine(Fn Visit) {
    const std::shared_lock Held(EnginesLock);
    for (const auto &[Id, Each] : Engines)
      Visit(*Each);
  }

  /// What /dev/kfd opens. It holds the doorbells.
  const int File = makeSparseFile("fake-kfd");
  const bool SkipsKernels = skipKernels();
  AddressSpace Memory;
  Events Interrupts;
  PacketRules Rules{*this};
  GpuState Gpus[NumGpus];
  std::atomic<int64_t> Counters[FakeKfdNumCounters] = {};

private:
  Driver();

  int createQueue(kfd_ioctl_create_queue_args &Args);
  int updateQueue(const kfd_ioctl_update_queue_args &Args);
  int destroyQueue(uint32_t Id);
  int setAttributes(const kfd_ioctl_svm_args &Args);

  uint64_t *Doorbells[NumGpus];
  std::shared_mutex EnginesLock;
  std::map<uint32_t, std::unique_ptr<Engine>> Engines;
};

} // namespace fake_kfd

#endif // OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_DRIVER_H
