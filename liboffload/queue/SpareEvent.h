// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Passes the references of an event that has ended on to its queue's next one.
// That takes one atomic operation; dropping and remaking them takes four.

#ifndef OFFLOAD_QUEUE_SPAREEVENT_H
#define OFFLOAD_QUEUE_SPAREEVENT_H

#include "timeline/Event.h"

#include <sched.h>

namespace offload {

class SpareEvent {
public:
  /// Empties \p Ended, if there is room. Any thread may call this.
  OFFLOAD_HOT void offer(Event &Ended) {
    State Wanted = Empty;
    if (Ended.Timed || Ended.Mark->isShared() ||
        !Now.compare_exchange_strong(Wanted, Filling,
                                     std::memory_order_acquire))
      return;
    swapWith(Ended);
    Now.store(Full, std::memory_order_release);
  }

  // These two need the queue's submission lock, and an empty event.
  OFFLOAD_HOT bool take(Event &Next) {
    if (Now.load(std::memory_order_acquire) != Full)
      return false;
    swapWith(Next);
    Now.store(Empty, std::memory_order_release);
    return true;
  }
  /// Takes no more offers. Until then, the spare keeps its own queue alive.
  void close(Event &Last) {
    for (State Was = Now;
         Was == Filling || !Now.compare_exchange_strong(Was, Closed); Was = Now)
      sched_yield();
    swapWith(Last);
  }

private:
  enum State : uint8_t { Empty, Filling, Full, Closed };

  OFFLOAD_HOT void swapWith(Event &Other) {
    Kept.Source.swap(Other.Source);
    Kept.Mark.swap(Other.Mark);
  }

  std::atomic<State> Now = Empty;
  Event Kept;
};

} // namespace offload

#endif // OFFLOAD_QUEUE_SPAREEVENT_H
