// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The steps of a random program that order its work, and check that order.
//
// A step that changes what a queue follows has the queue alone. Others share
// it, so threads submit to one queue at once and the model still knows which
// gates a wait would depend on.

#include "hardening/model/RandomProgram.h"

#include "support/Workspace.h"

namespace offload::test {

void RandomProgram::expectDone(const Calls &Wanted, const char *When) {
  std::unique_lock Held(Lock);
  const size_t NumMissing = (Wanted & ~Done).count();
  Held.unlock();
  if (NumMissing != 0)
    complain(std::to_string(NumMissing) + " host functions had not run " +
             When);
}

void RandomProgram::onHost(Lane &On, const char *Action,
                           std::vector<Resource *> Used,
                           std::function<void()> Body) {
  const size_t Call = HostFunctions.size();
  auto &Function = HostFunctions.emplace_back(
      [this, Call, Earlier = On.Follows, Body = std::move(Body)] {
        expectDone(Earlier, "before a later one");
        Body();
        const std::lock_guard Held(Lock);
        if (Done[Call])
          Complaints.emplace_back("a host function ran twice");
        Done.set(Call);
      });
  On.At->Follows |= On.Follows.set(Call);
  Used.push_back(&On);
  add(Action, {Used}, [&] {
    must(olLaunchHostFunction(
        On.Queue,
        [](void *Data) { (*static_cast<std::function<void()> *>(Data))(); },
        &Function));
  });
}

void RandomProgram::shut(Lane &On) {
  Barrier &Made = make(Gates, "gate");
  Made.Call = HostFunctions.size();
  ShutGates.push_back(&Made);
  onHost(On, "shut", {&Made}, [&] { Made.IsOpen.wait(false); });
}

void RandomProgram::openGatesIn(const Calls &Awaited) {
  for (Barrier *Each : std::exchange(ShutGates, {}))
    if (Awaited[Each->Call])
      add("open", {{Each}}, [Each] {
        Each->IsOpen = true;
        Each->IsOpen.notify_all();
      });
    else
      ShutGates.push_back(Each);
}

void RandomProgram::probe(Lane &Asked) {
  std::vector<Resource *> Used = {&Asked};
  for (Barrier *Each : ShutGates)
    if (Asked.Follows[Each->Call])
      Used.push_back(Each);
  add("query queue and event", {{}, Used},
      [this, &Asked, Earlier = Asked.Follows] {
        ol_event_handle_t Event = Workspace::newEvent(Asked.Queue);
        if (isComplete(Event))
          expectDone(Earlier, "when an event was complete");
        if (isIdle(Asked.Queue))
          expectDone(Earlier, "when a queue was idle");
        must(olDestroyEvent(Event));
      });
}

RandomProgram::Mark &RandomProgram::record(Lane &On,
                                           std::vector<Resource *> Covered) {
  Mark &Made = make(Marks, "event");
  Made.Follows = On.Follows;
  const ol_event_flags_t Flags =
      oneIn(8) ? OL_EVENT_FLAGS_ENABLE_PROFILING : OL_EVENT_FLAGS_NONE;
  Schedule::Uses Used = {{&Made}, {&On}};
  // With nothing named, it covers all that was written before it.
  if (Covered.empty())
    Used = {{&Made, &On}};
  Used.Alone.insert(Used.Alone.end(), Covered.begin(), Covered.end());
  add("create event", Used,
      [&, Flags] { Made.Event = Workspace::newEvent(On.Queue, Flags); });
  return Made;
}

void RandomProgram::markLastUse(Buffer &Used) {
  if (Used.LastMark)
    return;
  // Sometimes the queue's other buffers share the event.
  const bool IsShared = oneIn(2);
  std::vector<Buffer *> Covered = LiveBuffers;
  std::erase_if(Covered, [&](Buffer *Each) {
    return Each != &Used &&
           (!IsShared || Each->LastLane != Used.LastLane || Each->LastMark);
  });
  Mark &Made = record(*Used.LastLane, {Covered.begin(), Covered.end()});
  Made.NumBuffers = Covered.size();
  for (Buffer *Each : Covered)
    Each->LastMark = &Made;
}

void RandomProgram::forgetLastUse(Buffer &Used) {
  Used.LastLane = nullptr;
  Mark *Old = std::exchange(Used.LastMark, nullptr);
  if (Old && --Old->NumBuffers == 0)
    add("destroy event", {{Old}}, [Old] { must(olDestroyEvent(Old->Event)); });
}

void RandomProgram::sync(Lane &Awaited, std::vector<Resource *> Used) {
  openGatesIn(Awaited.Follows);
  add("sync queue", {std::move(Used), {&Awaited}},
      [this, &Awaited, Earlier = Awaited.Follows, Polls = oneIn(6)] {
        if (Polls)
          pollUntil([&] { return isIdle(Awaited.Queue); });
        else
          must(olSyncQueue(Awaited.Queue));
        expectDone(Earlier, "after a queue's sync");
      });
}

void RandomProgram::waitOnHost(Buffer &Used) {
  if (!Used.LastLane)
    return;
  if (!Used.LastMark && oneIn(2)) {
    sync(*Used.LastLane, {&Used});
  } else {
    markLastUse(Used);
    Mark &Awaited = *Used.LastMark;
    openGatesIn(Awaited.Follows);
    add("sync event", {{&Used}, {&Awaited}},
        [this, &Awaited, Polls = oneIn(6)] {
          if (Polls)
            pollUntil([&] { return isComplete(Awaited.Event); });
          else
            must(olSyncEvent(Awaited.Event));
          expectDone(Awaited.Follows, "after an event's sync");
        });
  }
  forgetLastUse(Used);
}

void RandomProgram::acquire(Buffer &Used, Lane &On) {
  if (!Used.LastLane || Used.LastLane == &On)
    return;
  if (oneIn(8))
    return waitOnHost(Used);
  markLastUse(Used);
  Mark &Awaited = *Used.LastMark;
  On.At->Follows |= On.Follows |= Awaited.Follows;
  add("wait", {{&On, &Used}, {&Awaited}},
      [&] { must(olWaitEvents(On.Queue, &Awaited.Event, 1)); });
  noteUse(Used, On);
}

void RandomProgram::noteUse(Buffer &Used, Lane &On) {
  forgetLastUse(Used);
  Used.LastLane = &On;
}

void RandomProgram::submit(Lane &On, const char *Action,
                           const std::vector<Buffer *> &Used,
                           std::function<void()> Body) {
  for (Buffer *Each : Used)
    acquire(*Each, On);
  add(Action, {{Used.begin(), Used.end()}, {&On}}, std::move(Body));
  for (Buffer *Each : Used)
    noteUse(*Each, On);
  // An early event must not cover the gates that come after it.
  if (oneIn(4))
    markLastUse(*Used.front());
}

} // namespace offload::test
