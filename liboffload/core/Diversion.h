// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The slow way into a queue: while it records a graph, and under
// OFFLOAD_TIMELINE or OFFLOAD_FORCE_BLOCKING. The usual way pays one test for
// all three.

#ifndef OFFLOAD_CORE_DIVERSION_H
#define OFFLOAD_CORE_DIVERSION_H

#include "core/Operation.h"
#include "core/Ref.h"

#include <mutex>

namespace offload {

struct Event;
class Graph;
struct Track;

/// Each function takes the queue that the object is part of.
class Diversion {
public:
  Diversion();
  ~Diversion();

  bool isActive() const { return Reasons.load(std::memory_order_relaxed) != 0; }
  bool isRecording() const {
    return (Reasons.load(std::memory_order_relaxed) & Recording) != 0;
  }
  /// For a call that a graph cannot hold. \p What completes "it cannot".
  Error checkNotRecording(const char *What) const {
    return LLVM_UNLIKELY(isRecording()) ? refuseToRecord(What)
                                        : Error::success();
  }

  void applySettings(Queue &Line);
  /// Gives false if the queue is recording already.
  bool startRecording(Graph &Into);
  void stopRecording();

  /// Passes a failure to make the operation on.
  Error submit(Queue &Line, Expected<Operation> Work);
  /// For work that no graph can hold.
  Error submitUnrecorded(Queue &Line, const char *What,
                         llvm::function_ref<Error()> Submit);
  Error submitNativeWork(Queue &Line, olx_native_cb_t Callback, void *UserData);
  Error submitWait(Queue &Line, const Event &Awaited);
  Error recordEvent(Queue &Line, bool Timed, Event &Made);

  /// Calls \p Submit, as a span of the timeline if there is one.
  Error observe(Queue &Line, const WorkLabel &Label,
                llvm::function_ref<Error()> Submit,
                const Event *Awaited = nullptr);
  Error observeWait(Queue &Line, const Event &Awaited);

  /// Null without a timeline.
  std::unique_ptr<Track> Spans;

private:
  enum Reason : uint8_t { Blocking = 1, Timing = 2, Recording = 4 };

  [[gnu::cold, gnu::noinline]] static Error refuseToRecord(const char *What);
  Error route(Queue &Line, llvm::function_ref<Error(Graph &)> Record,
              llvm::function_ref<Error()> Submit);
  Error blockIfForced(Queue &Line) const;

  std::atomic<uint8_t> Reasons = 0;
  /// Keeps a span's markers next to its work.
  std::mutex Lock;
  Ref<Graph> Recorder;
};

} // namespace offload

#endif // OFFLOAD_CORE_DIVERSION_H
