// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The slow way into a queue: while it records a graph, and under
// OFFLOAD_TIMELINE or OFFLOAD_FORCE_BLOCKING. The usual way pays one test for
// all three.

#ifndef OFFLOAD_QUEUE_INTERCEPTION_H
#define OFFLOAD_QUEUE_INTERCEPTION_H

#include "command/Command.h"

namespace offload {

/// Gets a queue's commands before the queue does.
class Interceptor : public RefCounted<Interceptor> {
public:
  virtual ~Interceptor() = default;
  virtual Error take(Timeline &Q, const Command &Work) = 0;
};

class Interception {
public:
  Interception(Ref<Interceptor> Tracer, bool Blocks)
      : Tracer(std::move(Tracer)), Blocks(Blocks),
        IsActive(this->Tracer || Blocks) {}

  bool isActive() const { return IsActive.load(std::memory_order_relaxed); }
  /// For a call that a graph cannot hold. \p What completes "it cannot".
  Error checkNotRecording(const char *What) const {
    return LLVM_UNLIKELY(IsRecording.load(std::memory_order_relaxed))
               ? refuseToRecord(What)
               : Error::success();
  }
  [[gnu::cold, gnu::noinline]] static Error refuseToRecord(const char *What) {
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "the queue is recording a graph, so it cannot {0} before "
                     "olxEndGraph",
                     What);
  }

  /// Null ends the recording. Gives false if another is under way.
  bool setRecorder(Ref<Interceptor> Next) {
    std::lock_guard Guard(Lock);
    if (Recorder && Next)
      return false;
    IsRecording = Next != nullptr;
    IsActive = Next || Tracer || Blocks;
    Recorder.swap(Next);
    return true;
  }

  /// Calls one of the two. If \p Submit runs none of the application's code, a
  /// traced queue takes nothing else meanwhile, so that spans do not mix.
  Error route(llvm::function_ref<Error(Interceptor &)> Record,
              llvm::function_ref<Error()> Submit, bool RunsApplication) {
    std::unique_lock Guard(Lock);
    if (Recorder)
      return Record(*Recorder);
    if (!Tracer || RunsApplication)
      Guard.unlock();
    return Submit();
  }

  const Ref<Interceptor> Tracer;
  /// Each submission is followed by a sync.
  const bool Blocks;

private:
  std::atomic<bool> IsActive;
  std::atomic<bool> IsRecording = false;
  Mutex<Rank::Recorder> Lock;
  Ref<Interceptor> Recorder;
};

} // namespace offload

#endif // OFFLOAD_QUEUE_INTERCEPTION_H
