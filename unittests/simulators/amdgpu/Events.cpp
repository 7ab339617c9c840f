// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Events.h"

#include <cerrno>
#include <span>
#include <vector>

namespace fake_kfd {

int Events::create(kfd_ioctl_create_event_args &Args) {
  const std::lock_guard Held(Lock);
  uint32_t Id = 1;
  for (auto Taken = All.begin(); Taken != All.end() && Taken->first == Id;
       ++Taken)
    ++Id;
  if (Id == KFD_SIGNAL_EVENT_LIMIT)
    return ENOSPC;
  All[Id] = {Args.event_type, Args.auto_reset != 0};
  Args.event_id = Args.event_slot_index = Args.event_trigger_data = Id;
  // Any offset but 0 gives the event a mailbox.
  Args.event_page_offset = Args.event_type == KFD_IOC_EVENT_SIGNAL ? 4096 : 0;
  return 0;
}

int Events::destroy(uint32_t Id) {
  const std::lock_guard Held(Lock);
  Raised.notify_all();
  return All.erase(Id) != 0 ? 0 : EINVAL;
}

void Events::raise(Event &Which) {
  Which.Signalled = !Which.ResetsItself || Which.Waiters == 0;
  ++Which.TimesSet;
  if (Which.Waiters != 0)
    Raised.notify_all();
}

int Events::set(uint32_t Id, bool Signalled) {
  const std::lock_guard Held(Lock);
  const auto Found = All.find(Id);
  if (Found == All.end())
    return EINVAL;
  if (Signalled)
    raise(Found->second);
  else
    Found->second.Signalled = false;
  return 0;
}

bool Events::announce(uint32_t Type, const kfd_event_data &Details) {
  const std::lock_guard Held(Lock);
  bool IsHeard = false;
  for (auto &[Id, Each] : All)
    if (Each.Type == Type) {
      Each.Details = Details;
      Each.Details.event_id = Id;
      raise(Each);
      IsHeard = true;
    }
  return IsHeard;
}

void Events::setAllSignals() {
  const std::lock_guard Held(Lock);
  for (auto &[Id, Each] : All)
    if (Each.Type == KFD_IOC_EVENT_SIGNAL)
      raise(Each);
}

size_t Events::count() {
  const std::lock_guard Held(Lock);
  return All.size();
}

int Events::wait(kfd_ioctl_wait_events_args &Args) {
  const std::span Awaited(reinterpret_cast<kfd_event_data *>(Args.events_ptr),
                          Args.num_events);
  std::unique_lock Held(Lock);
  for (const kfd_event_data &Each : Awaited)
    if (!All.contains(Each.event_id))
      return EINVAL;
  // Each counts as set once its TimesSet differs from this.
  std::vector<uint64_t> Before;
  for (const kfd_event_data &Each : Awaited) {
    Event &Found = All[Each.event_id];
    Before.push_back(Found.TimesSet - Found.Signalled);
    Found.Signalled &= !Found.ResetsItself;
    ++Found.Waiters;
  }
  const auto IsOver = [&] {
    size_t NumSet = 0;
    for (size_t I = 0; I < Awaited.size(); ++I) {
      const auto Found = All.find(Awaited[I].event_id);
      NumSet += Found == All.end() || Found->second.TimesSet != Before[I];
    }
    return NumSet >= (Args.wait_for_all != 0 ? Awaited.size() : 1);
  };
  Args.wait_result =
      Raised.wait_for(Held, std::chrono::milliseconds(Args.timeout), IsOver)
          ? KFD_IOC_WAIT_RESULT_COMPLETE
          : KFD_IOC_WAIT_RESULT_TIMEOUT;
  for (kfd_event_data &Each : Awaited)
    if (const auto Found = All.find(Each.event_id); Found != All.end()) {
      Found->second.Waiters -= Found->second.Waiters != 0;
      if (Found->second.Details.event_id != 0)
        Each = Found->second.Details;
    }
  return 0;
}

} // namespace fake_kfd
