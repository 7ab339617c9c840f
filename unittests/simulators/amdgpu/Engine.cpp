// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Engine.h"

#include "Driver.h"

#include <csignal>

// ThreadSanitizer has these. It sees some of a GPU's accesses, through memcpy,
// but not the signals that order them.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" [[gnu::weak]] void AnnotateIgnoreWritesBegin(const char *, int);
extern "C" [[gnu::weak]] void AnnotateIgnoreWritesEnd(const char *, int);
// NOLINTEND(readability-identifier-naming)

using namespace std::chrono_literals;

namespace fake_kfd {

uint64_t nanoseconds() {
  timespec Now;
  clock_gettime(CLOCK_BOOTTIME, &Now);
  return Now.tv_sec * uint64_t{1'000'000'000} + Now.tv_nsec;
}

Engine::Engine(Driver &Owner, const kfd_ioctl_create_queue_args &Args,
               uint64_t &Doorbell)
    : Args(Args), Gpu(Args.gpu_id - FirstGpuId), Owner(Owner),
      Memory(Owner.Memory, Gpu), Doorbell(Doorbell) {}

void Engine::start() {
  sigset_t All, Before;
  sigfillset(&All);
  sigdelset(&All, SIGSEGV);
  pthread_sigmask(SIG_SETMASK, &All, &Before);
  Thread = std::thread([this] {
    if (AnnotateIgnoreWritesBegin)
      AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
    serve();
    if (AnnotateIgnoreWritesEnd)
      AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
  });
  pthread_sigmask(SIG_SETMASK, &Before, nullptr);
}

void Engine::halt() {
  Halting = true;
  wake();
  if (Thread.joinable())
    Thread.join();
}

void Engine::wake() {
  if (HasNews.exchange(true))
    return;
  {
    const std::lock_guard Held(Lock);
  }
  Woken.notify_one();
}

void Engine::serve() {
  const Driver::GpuState &State = Owner.Gpus[Gpu];
  while (!Halting) {
    HasNews = false;
    const Progress Last =
        Suspended || State.Evicted ? Progress::Idle : step(!State.Paused);
    // Looking again after asking to be woken closes the gap between the two.
    if (Last == Progress::Made ||
        (Last == Progress::Blocked && !AwaitsSignal.exchange(true)))
      continue;
    Memory.forget();
    std::unique_lock Held(Lock);
    Woken.wait_for(Held,
                   Last == Progress::Sleeping          ? 100us
                   : Last == Progress::Idle && IsWoken ? 20ms
                                                       : 1ms,
                   [&] { return HasNews || Halting; });
    AwaitsSignal = false;
  }
}

void Engine::faultAt(uint64_t Address) { Owner.raiseMemoryFault(Gpu, Address); }

} // namespace fake_kfd
