// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Refuses a wait that could only end after the host function that starts it.

#ifndef OFFLOAD_QUEUE_WAITGRAPH_H
#define OFFLOAD_QUEUE_WAITGRAPH_H

#include "timeline/Timeline.h"

namespace offload {

class WaitGraph {
public:
  explicit WaitGraph(Environment &Env) : Env(Env) {}

  /// Calls the application's code as the running step of \p Q.
  void callApplication(Timeline &Q, llvm::function_ref<void()> Code);
  /// Calls \p Waiting, unless this thread is in code that \p Target cannot
  /// issue \p Position without.
  Error whileWaitingFor(Timeline &Target, uint64_t Position,
                        llvm::function_ref<Error()> Waiting);
  /// Fails if waiting for all of its work would be refused.
  Error checkCanWait(Timeline &Target) {
    return whileWaitingFor(Target, Target.Counts.submitted(),
                           [] { return Error::success(); });
  }

private:
  bool dependsOn(const Timeline &Caller, Point Awaited) const;

  Environment &Env;
  /// What each running host function waits for, under Env.WaitGraphLock.
  llvm::DenseMap<const Timeline *, Point> BlockedOn;
};

} // namespace offload

#endif // OFFLOAD_QUEUE_WAITGRAPH_H
