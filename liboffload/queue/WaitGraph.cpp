// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "queue/WaitGraph.h"

#include "llvm/Support/SaveAndRestore.h"

namespace offload {
namespace {

/// The timeline whose step this thread runs, unless that is already waiting.
thread_local Timeline *CallingTimeline = nullptr;

} // namespace

void WaitGraph::callApplication(Timeline &Q, llvm::function_ref<void()> Code) {
  llvm::SaveAndRestore Inside(CallingTimeline, &Q);
  CallbackScope Scope(CallbackScope::HostFunction);
  Env.Background.callApplication(Code);
}

bool WaitGraph::dependsOn(const Timeline &Caller, Point Awaited) const {
  std::vector<Point> Open = {std::move(Awaited)};
  llvm::DenseMap<Timeline *, uint64_t> Visited;
  while (!Open.empty()) {
    const Point Next = std::move(Open.back());
    Open.pop_back();
    uint64_t &Furthest = Visited[Next.Source.get()];
    if (Next.Position <= Furthest ||
        Next.Source->Counts.hasIssued(Next.Position))
      continue;
    if (Next.Source == &Caller)
      return true;
    Furthest = Next.Position;
    if (auto Blocked = BlockedOn.find(Next.Source.get());
        Blocked != BlockedOn.end())
      Open.push_back(Blocked->second);
    Next.Source->listHeldWaits(Next.Position, Open);
  }
  return false;
}

Error WaitGraph::whileWaitingFor(Timeline &Target, uint64_t Position,
                                 llvm::function_ref<Error()> Waiting) {
  Timeline *const Caller = CallingTimeline;
  if (!Caller)
    return Waiting();
  std::unique_lock Guard(Env.WaitGraphLock);
  if (dependsOn(*Caller, {&Target, nullptr, Position}))
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "a host function would wait for itself: the work that "
                     "it waits for cannot finish before it returns");
  BlockedOn[Caller] = {&Target, nullptr, Position};
  Guard.unlock();
  // It may run steps, whose own waits must not replace this one.
  llvm::SaveAndRestore<Timeline *> AlreadyWaiting(CallingTimeline, nullptr);
  Error Err = Waiting();
  Guard.lock();
  BlockedOn.erase(Caller);
  return Err;
}

} // namespace offload
