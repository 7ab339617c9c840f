// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// OFFLOAD_TIMELINE: when each submission ran.

#ifndef OFFLOAD_TRACE_TRACER_H
#define OFFLOAD_TRACE_TRACER_H

#include "queue/Queue.h"
#include "trace/TraceFile.h"

#include "llvm/ADT/DenseSet.h"

namespace offload {

/// Puts a timed marker on each side of a submission, and writes the span once a
/// later submission finds it complete. Nothing waits for a device.
class Tracer {
public:
  static Expected<std::unique_ptr<Tracer>> open(StringRef Pattern);

  /// For a new queue.
  Ref<Interceptor> addTrack();
  /// For a call without a queue, which is timed on the host.
  Error observeBlocking(const WorkLabel &Label,
                        llvm::function_ref<Error()> Run);

  /// Writes out what is complete.
  void flush();
  /// The context's queues have finished.
  void finish(ContextBase &Closing);

private:
  struct Track;
  /// Markers tell only the time between them, as a float. So each is measured
  /// from the last, and the result is moved on when it is impossibly early.
  struct DeviceClock {
    Event Last;
    int64_t Time = 0;
  };

  explicit Tracer(std::unique_ptr<TraceFile> File) : File(std::move(File)) {}

  static Track &trackOf(Timeline &Q);
  /// Others submit to \p Q meanwhile only if the work is the application's
  /// code.
  Error observe(Queue &Q, const Command &Work);
  bool hasRoom(Queue &Q);
  void collect(Timeline &Q);
  void writeOldest(Timeline &Q, bool Failed);
  std::optional<int64_t> timeOf(const Event &Marked, int64_t Earliest);

  Mutex<Rank::Tracer> Lock;
  const std::unique_ptr<TraceFile> File;
  /// Queues that may have pending spans, the next to poll first.
  std::deque<Ref<Timeline>> Active;
  llvm::DenseSet<Timeline *> IsActive;
  size_t NumPending = 0;
  llvm::DenseMap<const DeviceResources *, DeviceClock> Clocks;
};

} // namespace offload

#endif // OFFLOAD_TRACE_TRACER_H
