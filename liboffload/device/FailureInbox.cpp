// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "device/FailureInbox.h"

#include "llvm/Support/SaveAndRestore.h"

namespace offload {
namespace {

/// Without a handler, nobody may ever come for them.
constexpr size_t MaxUnseenFailures = 1024;
constexpr std::chrono::milliseconds WatchPeriod(10);

constinit std::atomic<uint64_t> NumInboxes = 0;

/// A handler may deliver the errors of another context.
struct Delivery {
  FailureInbox *Inbox;
  const Delivery *Outer;
};
thread_local const Delivery *InnermostDelivery = nullptr;

} // namespace

FailureInbox::FailureInbox(FailureSource &Source, BackgroundWork &Background,
                           Mutex<Rank::WaitGraph> &WaitGraphLock)
    : Source(Source), Background(Background), Number(++NumInboxes),
      WaitGraphLock(WaitGraphLock) {}

void FailureInbox::forgetSeen() {
  llvm::erase_if(Pending,
                 [](const Entry &Noted) { return Noted.Cause->isReported(); });
}

void FailureInbox::note(const Ref<Failure> &Cause, ol_queue_handle_t Failed) {
  std::lock_guard Guard(Lock);
  if (!Cause->isNewTo(Number))
    return;
  if (!Handler) {
    forgetSeen();
    if (Pending.size() >= MaxUnseenFailures)
      return;
  }
  Pending.push_back({Cause, Failed});
  Changed.notifyAll();
  // Without a worker, the next delivery has it.
  llvm::consumeError(startWatching());
}

void FailureInbox::noteUnreturned(Error Err) {
  if (Ref<Failure> Known = extractFailure(Err))
    note(Known);
  else if (Err)
    note(new Failure(takeDetails(std::move(Err))));
}

void FailureInbox::noteBusyQueue() {
  if (!HasHandler)
    return;
  std::lock_guard Guard(Lock);
  llvm::consumeError(startWatching());
}

bool FailureInbox::awaitTurn() {
  // The handler that has the turn may be waiting for this thread's callback.
  if (!InnermostDelivery && !CallbackScope::isIn(CallbackScope::HostFunction))
    Changed.wait(Lock, [&] { return !IsTurnTaken; });
  return !IsTurnTaken;
}

Error FailureInbox::setHandler(olx_error_handler_cb_t Callback,
                               void *UserData) {
  std::lock_guard Guard(Lock);
  awaitTurn();
  if (!Handler)
    forgetSeen();
  olx_error_handler_cb_t Earlier = std::exchange(Handler, Callback);
  Error Err = startWatching();
  if (Err)
    Handler = Earlier;
  else
    HandlerData = UserData;
  HasHandler = Handler != nullptr;
  Changed.notifyAll();
  return Err;
}

void FailureInbox::dropHandler() {
  std::lock_guard Guard(Lock);
  Handler = nullptr;
  HasHandler = false;
  Changed.notifyAll();
}

Error FailureInbox::noteAwaited(const FailureInbox *Target) {
  std::lock_guard Guard(WaitGraphLock);
  for (const FailureInbox *Next = Target; Next; Next = Next->Awaited)
    if (Next->isDelivering())
      return makeError(OL_ERRC_INVALID_ARGUMENT,
                       "an error handler would wait for itself: the handler of "
                       "that context is destroying the caller's");
  for (const Delivery *Call = InnermostDelivery; Call; Call = Call->Outer)
    Call->Inbox->Awaited = Target;
  return Error::success();
}

Error FailureInbox::retireHandler(llvm::function_ref<Error()> Withdraw) {
  if (Error Err = noteAwaited(this))
    return Err;
  Error Refusal = Withdraw();
  if (!Refusal) {
    std::lock_guard Guard(Lock);
    Changed.wait(Lock, [&] { return !IsTurnTaken; });
    IsTurnTaken = true;
  }
  llvm::cantFail(noteAwaited(nullptr));
  if (Refusal)
    return Refusal;
  deliverInTurn();
  dropHandler();
  std::lock_guard Guard(Lock);
  IsTurnTaken = false;
  Changed.notifyAll();
  return Error::success();
}

bool FailureInbox::isDelivering() const {
  for (const Delivery *Call = InnermostDelivery; Call; Call = Call->Outer)
    if (Call->Inbox == this)
      return true;
  return false;
}

void FailureInbox::deliver() {
  std::unique_lock Guard(Lock);
  if (!awaitTurn())
    return;
  IsTurnTaken = true;
  Guard.unlock();
  deliverInTurn();
  Guard.lock();
  IsTurnTaken = false;
  Changed.notifyAll();
}

void FailureInbox::deliverInTurn() {
  Delivery This = {this, InnermostDelivery};
  llvm::SaveAndRestore<const Delivery *> Inside(InnermostDelivery, &This);
  CallbackScope Scope(CallbackScope::Other);
  std::unique_lock Guard(Lock);
  while (Handler && !Pending.empty() && !Background.isExiting()) {
    Entry Next = std::move(Pending.front());
    Pending.pop_front();
    olx_error_handler_cb_t Callback = Handler;
    void *UserData = HandlerData;
    Guard.unlock();
    ol_result_t Result = Next.Cause->report();
    Background.callApplication(
        [&] { Callback(Result, Next.Failed, UserData); });
    Guard.lock();
  }
}

Error FailureInbox::unseen() {
  std::lock_guard Guard(Lock);
  if (Handler)
    return Error::success();
  forgetSeen();
  return Pending.empty() ? Error::success() : Pending.front().Cause->raise();
}

Error FailureInbox::startWatching() {
  if (IsWatching || !Handler)
    return Error::success();
  Error Err = Background.post(
      [this, Alive = Ref<FailureSource>(&Source)] { runWatcher(); },
      WorkerPool::Span::Watching);
  IsWatching = !Err;
  return Err;
}

void FailureInbox::runWatcher() {
  while (true) {
    // As the application's code, since exit need not wait for a sleeper.
    Background.callApplication([&] {
      std::lock_guard Guard(Lock);
      Changed.waitFor(Lock, WatchPeriod,
                      [&] { return !Handler || !Pending.empty(); });
    });
    if (Background.isExiting())
      return;
    if (HasHandler) {
      Source.lookForFailures();
      deliver();
    }
    std::lock_guard Guard(Lock);
    if (!Handler || (Pending.empty() && !Source.mayBeBusy())) {
      IsWatching = false;
      return;
    }
  }
}

} // namespace offload
