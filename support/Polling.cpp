// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Polling.h"

#include <algorithm>
#include <sched.h>
#include <thread>

using namespace std::chrono_literals;

namespace offload {
namespace {

/// About what it costs to sleep and be woken.
constexpr auto SpinTime = 50us;
/// A poller oversleeps by some 60 us, so it spins until that is small beside
/// the time that it has waited anyway.
constexpr auto PollingSpinTime = 2ms;
constexpr auto LongestPollingSleep = 1ms;

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

} // namespace

bool spinUntil(llvm::function_ref<bool()> Done) {
  auto SpinOnce = [&] {
    for (int Round = 0; Round < 64; ++Round, relax())
      if (Done())
        return true;
    return false;
  };
  if (SpinOnce())
    return true;
  for (auto End = Clock::now() + SpinTime; Clock::now() < End;) {
    // The thread that we wait for may need this core.
    sched_yield();
    if (SpinOnce())
      return true;
  }
  return false;
}

Clock::duration PollingPace::waited() {
  Clock::time_point Now = Clock::now();
  if (Start == Clock::time_point())
    Start = Now;
  return Now - Start;
}

void PollingPace::pause() {
  if (Sleeping)
    return sleep();
  if (++Polls % 32 != 0)
    return;
  Clock::duration Waited = waited();
  Sleeping = Waited > PollingSpinTime;
  if (Waited > SpinTime)
    sched_yield();
}

void PollingPace::sleep() { std::this_thread::sleep_for(sleepTime()); }

Clock::duration PollingPace::sleepTime() {
  return std::clamp<Clock::duration>(waited() / 128, 1us, LongestPollingSleep);
}

llvm::Expected<bool>
pollFor(Clock::duration Limit,
        llvm::function_ref<llvm::Expected<bool>()> IsDone) {
  Clock::time_point Start = Clock::now();
  for (PollingPace Pace;; Pace.pause()) {
    // In this order, so that work that ended in time is never missed.
    bool Late = Clock::now() - Start >= Limit;
    llvm::Expected<bool> Done = IsDone();
    if (!Done || *Done || Late)
      return Done;
  }
}

} // namespace offload
