// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A hardware queue: a thread that works through a ring in the program's memory.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_ENGINE_H
#define OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_ENGINE_H

#include "AddressSpace.h"

#include <condition_variable>
#include <hsa/amd_hsa_signal.h>
#include <thread>

namespace fake_kfd {

class Driver;

class Engine {
public:
  Engine(Driver &Owner, const kfd_ioctl_create_queue_args &Args,
         uint64_t &Doorbell);
  virtual ~Engine() = default;

  void start();
  /// Abandons what is running. Must come before the destructor.
  void halt();
  void wake();
  /// Does all that it can now, in place of a thread of its own.
  void catchUp() {
    while (!Suspended && step(true) == Progress::Made) {
    }
  }
  /// Wakes it if it waits for a signal.
  void noteSignalChange() {
    if (AwaitsSignal)
      wake();
  }

  const kfd_ioctl_create_queue_args Args;
  const unsigned Gpu;
  /// A write to a doorbell wakes nothing, so a queue polls unless Tool.cpp sees
  /// its doorbell rung.
  std::atomic<bool> IsWoken = false;
  std::atomic<int64_t> HighestRung = -1;
  std::atomic<bool> Suspended = false;

protected:
  enum class Progress : uint8_t { Made, Idle, Blocked, Sleeping };

  /// Does a little work. Unless \p MayStart is set, only what has begun.
  virtual Progress step(bool MayStart) = 0;

  uint64_t doorbell() const { return std::atomic_ref(Doorbell).load(); }
  std::atomic_ref<uint64_t> readPointer() const {
    return std::atomic_ref(
        *reinterpret_cast<uint64_t *>(Args.read_pointer_address));
  }
  /// Null, with the fault raised, if the GPU cannot reach it.
  template <typename T> T *reach(uint64_t Address, uint64_t Size = sizeof(T)) {
    char *Found = Memory.find(Address, Size);
    if (!Found)
      faultAt(Address);
    return reinterpret_cast<T *>(Found);
  }
  void faultAt(uint64_t Address);

  Driver &Owner;
  MemoryView Memory;

private:
  void serve();

  uint64_t &Doorbell;
  std::mutex Lock;
  std::condition_variable Woken;
  std::atomic<bool> HasNews = false, AwaitsSignal = false, Halting = false;
  std::thread Thread;
};

std::unique_ptr<Engine>
makeComputeEngine(Driver &Owner, const kfd_ioctl_create_queue_args &Args,
                  uint64_t &Doorbell);
std::unique_ptr<Engine> makeCopyEngine(Driver &Owner,
                                       const kfd_ioctl_create_queue_args &Args,
                                       uint64_t &Doorbell);

inline std::atomic_ref<int64_t> valueOf(amd_signal_t &Signal) {
  return std::atomic_ref(const_cast<int64_t &>(Signal.value));
}

/// The GPUs' clock, which is also the system's.
uint64_t nanoseconds();

} // namespace fake_kfd

#endif // OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_ENGINE_H
