// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Keeps a context's failures until somebody has seen them.

#ifndef OFFLOAD_CORE_FAILUREINBOX_H
#define OFFLOAD_CORE_FAILUREINBOX_H

#include "OffloadExt.h"
#include "core/Failure.h"

#include <condition_variable>
#include <deque>

namespace offload {

class Context;

/// Drivers tell of a failure only when asked. So while there is a handler and a
/// queue is busy, a worker asks now and then, and submissions need not.
class FailureInbox {
public:
  explicit FailureInbox(Context &Owner);

  /// Takes each failure once, however many queues it spoils.
  void note(const Ref<Failure> &Cause, ol_queue_handle_t Spoilt = nullptr);
  /// The same for an error that no call is there to return.
  void noteUnreturned(Error Err);
  void noteBusyQueue() {
    if (HasHandler)
      watch();
  }

  Error setHandler(olx_error_handler_cb_t Callback, void *UserData);
  /// Unlike setHandler, it does not wait for a handler that is running.
  void dropHandler();
  /// Calls \p Withdraw, delivers what is left, and drops the handler. It waits
  /// for that even in a callback, and so does nothing but fail if the running
  /// handler is waiting to retire the caller's.
  Error retireHandler(llvm::function_ref<Error()> Withdraw);
  /// Whether this thread is in the handler.
  bool isDelivering() const;
  /// Asks the drivers, without waiting for their work.
  void pollQueues();
  /// Returns once the handler, if there is one, has had all that was noted. In
  /// a callback, it leaves that to a thread that is delivering already.
  void deliver();
  /// Without a handler, the oldest failure that nobody has seen.
  Error unseen();

private:
  struct Entry {
    Ref<Failure> Cause;
    ol_queue_handle_t Spoilt;
  };

  /// Not locked if waiting for it could be for ever.
  std::unique_lock<std::mutex> takeTurn();
  /// Notes that this thread's handlers wait for \p Target's turn, or for none.
  Error noteAwaited(const FailureInbox *Target);
  void deliverInTurn();
  Error startWatching();
  void watch();
  void runWatcher();
  void forgetSeen();

  Context &Owner;
  const uint64_t Number;
  /// Held while the handler runs.
  std::mutex DeliveryLock;
  /// Whose turn the running handler waits for, under Runtime::WaitGraphLock.
  const FailureInbox *Awaited = nullptr;
  std::mutex Lock;
  std::condition_variable Changed;
  std::deque<Entry> Pending;
  olx_error_handler_cb_t Handler = nullptr;
  void *HandlerData = nullptr;
  std::atomic<bool> HasHandler = false;
  bool Watching = false;
};

} // namespace offload

#endif // OFFLOAD_CORE_FAILUREINBOX_H
