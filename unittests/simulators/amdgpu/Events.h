// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The kernel driver's events, through which a GPU wakes a thread.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_EVENTS_H
#define OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_EVENTS_H

#include <condition_variable>
#include <cstdint>
#include <linux/kfd_ioctl.h>
#include <map>
#include <mutex>

namespace fake_kfd {

/// Its functions give 0 or an errno value.
class Events {
public:
  int create(kfd_ioctl_create_event_args &Args);
  int destroy(uint32_t Id);
  int set(uint32_t Id, bool Signalled = true);
  int wait(kfd_ioctl_wait_events_args &Args);
  /// Sets each event of a type that only the driver sets; false if there is
  /// none.
  bool announce(uint32_t Type, const kfd_event_data &Details);
  /// For an interrupt that does not say which signal it is about.
  void setAllSignals();
  size_t count();

private:
  struct Event {
    uint32_t Type;
    bool ResetsItself;
    bool Signalled = false;
    unsigned Waiters = 0;
    uint64_t TimesSet = 0;
    kfd_event_data Details = {};
  };

  void raise(Event &Raised);

  std::mutex Lock;
  std::condition_variable Raised;
  std::map<uint32_t, Event> All;
};

} // namespace fake_kfd

#endif // OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_EVENTS_H
