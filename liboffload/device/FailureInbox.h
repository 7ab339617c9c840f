// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Keeps a context's failures until somebody has seen them.

#ifndef OFFLOAD_DEVICE_FAILUREINBOX_H
#define OFFLOAD_DEVICE_FAILUREINBOX_H

#include "device/Failure.h"
#include "support/BackgroundWork.h"

#include <deque>

namespace offload {

/// The queues that an inbox hears from.
class FailureSource : public RefCounted<FailureSource> {
public:
  virtual ~FailureSource() = default;
  /// Asks the drivers, without waiting for their work.
  virtual void lookForFailures() = 0;
  virtual bool mayBeBusy() const = 0;
};

/// Drivers tell of a failure only when asked. So while there is a handler and a
/// queue is busy, a worker asks now and then, and submissions need not.
class FailureInbox {
public:
  FailureInbox(FailureSource &Source, BackgroundWork &Background,
               Mutex<Rank::WaitGraph> &WaitGraphLock);

  /// Takes each failure once, however many queues it reaches.
  void note(const Ref<Failure> &Cause, ol_queue_handle_t Failed = nullptr);
  /// The same for an error that no call is there to return.
  void noteUnreturned(Error Err);
  void noteBusyQueue();

  Error setHandler(olx_error_handler_cb_t Callback, void *UserData);
  /// Unlike setHandler, it does not wait for a handler that is running.
  void dropHandler();
  /// Calls \p Withdraw, delivers what is left, and drops the handler. It waits
  /// for that even in a callback, and so does nothing but fail if the running
  /// handler is waiting to retire the caller's.
  Error retireHandler(llvm::function_ref<Error()> Withdraw);
  /// Whether this thread is in the handler.
  bool isDelivering() const;

  /// Returns once the handler, if there is one, has had all that was noted. In
  /// a callback, it leaves that to a thread that is delivering already.
  void deliver();
  /// Without a handler, the oldest failure that nobody has seen.
  Error unseen();

private:
  struct Entry {
    Ref<Failure> Cause;
    ol_queue_handle_t Failed;
  };

  /// Notes that this thread's handlers wait for \p Target's turn, or for none.
  Error noteAwaited(const FailureInbox *Target);
  void deliverInTurn();
  void runWatcher();

  // These need the lock.
  /// Gives false if the turn is taken, and waiting for it could be for ever.
  bool awaitTurn();
  Error startWatching();
  void forgetSeen();

  FailureSource &Source;
  BackgroundWork &Background;
  const uint64_t Number;

  Mutex<Rank::WaitGraph> &WaitGraphLock;
  /// Whose turn the running handler waits for.
  const FailureInbox *Awaited = nullptr;

  Mutex<Rank::Inbox> Lock;
  Condition Changed;
  std::deque<Entry> Pending;
  olx_error_handler_cb_t Handler = nullptr;
  void *HandlerData = nullptr;
  std::atomic<bool> HasHandler = false;
  /// One thread at a time calls the handler.
  bool IsTurnTaken = false;
  bool IsWatching = false;
};

} // namespace offload

#endif // OFFLOAD_DEVICE_FAILUREINBOX_H
