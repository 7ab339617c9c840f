// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// How a list runs its commands, on a thread of its own.

#include "Driver.h"

#include <algorithm>

namespace fakeze {

void Driver::wakeLists() {
  for (List *Each : Lists)
    if (!Each->Commands.empty())
      Each->Wake.notify_one();
}

void Driver::lose(Gpu &Device) {
  Device.Lost = true;
  for (List *Each : Lists)
    if (Each->Device == &Device)
      Each->dropWaiting();
  Progress.notify_all();
}

bool Driver::anyCommand(
    const std::function<bool(const List &, const Command &)> &Matches) const {
  for (const List *On : Lists)
    for (const Command &Each : On->Commands)
      if (Matches(*On, Each))
        return true;
  return false;
}

void List::append(Command Next, ze_event_handle_t Signal, uint32_t NumWaits,
                  const ze_event_handle_t *Waits) {
  Device->checkAlive();
  if (!IsImmediate) {
    require(!IsClosed, "a closed list takes no command");
    if (Signal || NumWaits != 0)
      throw Refusal{ZE_RESULT_ERROR_UNSUPPORTED_FEATURE};
    Recorded.push_back(std::move(Next));
    return;
  }
  const auto Usable = [&](ze_event_handle_t Handle) {
    Event &Found = driver().find<Event>(Handle);
    require(Found.pool().Parent == Parent && Found.pool().Gpus.contains(Device),
            "a command's events must be of its context, and its device's too");
    return &Found;
  };
  for (uint32_t I = 0; I < NumWaits; ++I)
    Next.Waits.push_back(Usable(Waits[I]));
  if (Signal) {
    Next.Signal = Usable(Signal);
    require(!Next.Signal->Signalled && Next.Signal->NumSignals == 0,
            "an event must be reset before it is signalled again");
    Next.Signal->RemembersList = weak_from_this();
    Next.Signal->IsCounter |= InOrder && !Next.Signal->pool().IsShared;
    ++Next.Signal->NumSignals;
    ++Next.Signal->NumUses;
  }
  for (Event *Each : Next.Waits)
    ++Each->NumUses;
  Next.Serial = driver().NextSerial++;
  Commands.push_back(std::move(Next));
  if (!Worker.joinable())
    Worker = std::thread([this] { work(); });
  Wake.notify_one();
}

/// The latest command that may run, so that a missing dependency shows.
std::list<Command>::iterator List::pickNext() {
  constexpr size_t Window = 64;
  auto Latest = Commands.end();
  if (Device->Paused || driver().Exiting)
    return Latest;
  size_t Position = 0;
  for (auto Each = Commands.begin(); Each != Commands.end(); ++Each) {
    if ((Position == 0 || !Each->FollowsAll) &&
        std::ranges::all_of(Each->Waits, &Event::Signalled))
      Latest = Each;
    if (InOrder || Each->PrecedesAll || ++Position == Window)
      break;
  }
  return Latest;
}

void List::retire(std::list<Command>::iterator Done) {
  for (Event *Each : Done->Waits)
    --Each->NumUses;
  if (Event *Signal = Done->Signal) {
    --Signal->NumSignals;
    --Signal->NumUses;
    Signal->Signalled |= !Device->Lost;
    driver().wakeLists();
  }
  IsStuck |= Device->Lost;
  Commands.erase(Done);
  driver().Progress.notify_all();
}

void List::dropWaiting() {
  for (auto Each = Commands.begin(); Each != Commands.end();)
    if (auto This = Each++; !This->IsRunning)
      retire(This);
}

void List::work() {
  Driver &D = driver();
  for (Lock Held(D.Mutex); !Stopping;) {
    const auto Next = pickNext();
    if (Next == Commands.end()) {
      Wake.wait(Held);
      continue;
    }
    if (Next->Faults) {
      D.lose(*Device);
      continue;
    }
    if (Next->Run) {
      Next->IsRunning = true;
      ++D.NumRunning;
      Held.unlock();
      Next->Run();
      Held.lock();
      --D.NumRunning;
    }
    retire(Next);
  }
}

void List::stop(Lock &Held) {
  Stopping = true;
  Wake.notify_one();
  Held.unlock();
  if (Worker.joinable())
    Worker.join();
  Held.lock();
}

} // namespace fakeze
