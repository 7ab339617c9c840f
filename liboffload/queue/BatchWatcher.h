// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Sends collected work that no later call comes to send.

#ifndef OFFLOAD_QUEUE_BATCHWATCHER_H
#define OFFLOAD_QUEUE_BATCHWATCHER_H

#include "timeline/Timeline.h"

namespace offload {

/// Waking a thread takes longer than work may wait. So one spins while launches
/// come quickly, and only then does a queue collect any.
class BatchWatcher {
public:
  explicit BatchWatcher(Environment &Env) : Env(Env) {}

  /// Whether the queue, whose submission lock is held, may collect.
  OFFLOAD_HOT bool covers(Timeline &Q) {
    return Q.Driver.Batches.IsWatched || admit(Q);
  }

private:
  struct Watched {
    Ref<Timeline> Q;
    // What it last saw, and since when.
    uint64_t Issued = 0, FirstUnsent = 0;
    Clock::time_point LastWork = {}, LastBatch = {};
  };
  enum class State : uint8_t { Off, Starting, Spinning };

  [[gnu::noinline]] bool admit(Timeline &Q);
  void spin();
  /// Gives false once it has stopped watching the queue.
  bool look(Watched &At, Clock::time_point Now);

  Environment &Env;
  Mutex<Rank::Table> Lock;
  std::atomic<State> Current = State::Off;
  std::vector<Watched> Arrivals;
  std::atomic<size_t> NumWatched = 0;
};

} // namespace offload

#endif // OFFLOAD_QUEUE_BATCHWATCHER_H
