// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "core/FailureInbox.h"

#include "core/Context.h"
#include "core/Lifecycle.h"
#include "core/Runtime.h"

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

FailureInbox::FailureInbox(Context &Owner)
    : Owner(Owner), Number(++NumInboxes) {}

void FailureInbox::forgetSeen() {
  llvm::erase_if(Pending,
                 [](const Entry &Each) { return Each.Cause->isReported(); });
}

void FailureInbox::note(const Ref<Failure> &Cause, ol_queue_handle_t Spoilt) {
  std::lock_guard Guard(Lock);
  if (!Cause->isNewTo(Number))
    return;
  if (!Handler) {
    forgetSeen();
    if (Pending.size() >= MaxUnseenFailures)
      return;
  }
  Pending.push_back({Cause, Spoilt});
  Changed.notify_all();
  // Without a worker, the next delivery has it.
  llvm::consumeError(startWatching());
}

void FailureInbox::noteUnreturned(Error Err) {
  if (Ref<Failure> Known = extractFailure(Err))
    note(Known);
  else if (Err)
    note(new Failure(takeDetails(std::move(Err))));
}

std::unique_lock<std::mutex> FailureInbox::takeTurn() {
  if (isDelivering())
    return {};
  // The handler that has the turn may be waiting for this thread's callback.
  if (InnermostDelivery || Queue::isInHostFunction())
    return {DeliveryLock, std::try_to_lock};
  return std::unique_lock(DeliveryLock);
}

Error FailureInbox::setHandler(olx_error_handler_cb_t Callback,
                               void *UserData) {
  std::unique_lock Turn = takeTurn();
  std::lock_guard Guard(Lock);
  if (!Handler)
    forgetSeen();
  olx_error_handler_cb_t Earlier = std::exchange(Handler, Callback);
  Error Err = startWatching();
  if (Err)
    Handler = Earlier;
  else
    HandlerData = UserData;
  HasHandler = Handler != nullptr;
  Changed.notify_all();
  return Err;
}

void FailureInbox::dropHandler() {
  std::lock_guard Guard(Lock);
  Handler = nullptr;
  HasHandler = false;
  Changed.notify_all();
}

Error FailureInbox::noteAwaited(const FailureInbox *Target) {
  std::lock_guard Guard(Owner.Owner.Owner.WaitGraphLock);
  for (const FailureInbox *Each = Target; Each; Each = Each->Awaited)
    if (Each->isDelivering())
      return makeError(OL_ERRC_INVALID_ARGUMENT,
                       "an error handler would wait for itself: the handler of "
                       "that context is destroying the caller's");
  for (const Delivery *Each = InnermostDelivery; Each; Each = Each->Outer)
    Each->Inbox->Awaited = Target;
  return Error::success();
}

Error FailureInbox::retireHandler(llvm::function_ref<Error()> Withdraw) {
  if (Error Err = noteAwaited(this))
    return Err;
  std::unique_lock Turn(DeliveryLock, std::defer_lock);
  Error Refusal = Withdraw();
  if (!Refusal)
    Turn.lock();
  llvm::cantFail(noteAwaited(nullptr));
  if (Refusal)
    return Refusal;
  deliverInTurn();
  dropHandler();
  return Error::success();
}

bool FailureInbox::isDelivering() const {
  for (const Delivery *Each = InnermostDelivery; Each; Each = Each->Outer)
    if (Each->Inbox == this)
      return true;
  return false;
}

void FailureInbox::pollQueues() {
  FenceList Busy;
  Owner.Queues.fenceBusyQueues(Busy);
  for (Fence &Each : Busy)
    Each.Line->lookForFailure();
}

void FailureInbox::deliver() {
  if (std::unique_lock Turn = takeTurn())
    deliverInTurn();
}

void FailureInbox::deliverInTurn() {
  Delivery This = {this, InnermostDelivery};
  llvm::SaveAndRestore<const Delivery *> Inside(InnermostDelivery, &This);
  CallbackScope Scope;
  BackgroundWork &Background = Owner.Owner.Owner.Background;
  std::unique_lock Guard(Lock);
  while (Handler && !Pending.empty() && !Background.isExiting()) {
    Entry Next = std::move(Pending.front());
    Pending.pop_front();
    olx_error_handler_cb_t Callback = Handler;
    void *UserData = HandlerData;
    Guard.unlock();
    ol_result_t Result = Next.Cause->report();
    Background.callApplication(
        [&] { Callback(Result, Next.Spoilt, UserData); });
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

/// Under the lock.
Error FailureInbox::startWatching() {
  if (Watching || !Handler)
    return Error::success();
  Error Err = Owner.Owner.Owner.Background.post(
      [this, Alive = Ref<Context>(&Owner)] { runWatcher(); });
  Watching = !Err;
  return Err;
}

void FailureInbox::watch() {
  std::lock_guard Guard(Lock);
  llvm::consumeError(startWatching());
}

void FailureInbox::runWatcher() {
  BackgroundWork &Background = Owner.Owner.Owner.Background;
  while (true) {
    // As the application's code, since exit need not wait for a sleeper.
    Background.callApplication([&] {
      std::unique_lock Guard(Lock);
      Changed.wait_for(Guard, WatchPeriod,
                       [&] { return !Handler || !Pending.empty(); });
    });
    if (Background.isExiting())
      return;
    if (HasHandler) {
      pollQueues();
      deliver();
    }
    std::lock_guard Guard(Lock);
    if (!Handler || (Pending.empty() && !Owner.Queues.mayBeBusy())) {
      Watching = false;
      return;
    }
  }
}

} // namespace offload
