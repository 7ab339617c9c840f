// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// OFFLOAD_TIMELINE: when each submission ran.

#ifndef OFFLOAD_CORE_TIMELINE_H
#define OFFLOAD_CORE_TIMELINE_H

#include "core/Queue.h"
#include "core/TraceFile.h"

#include "llvm/ADT/DenseSet.h"

namespace offload {

/// A queue's part of the timeline, under the timeline's lock.
struct Track {
  struct Span {
    WorkLabel Label;
    int64_t Submitted = 0;
    Event Start = Event();
    Event End = Event();
    /// Without its marker.
    Event Awaited = Event();
  };
  struct WrittenSpan {
    uint64_t Position;
    int64_t End;
  };

  explicit Track(uint64_t Number) : Number(Number) {}

  const uint64_t Number;
  bool IsNamed = false;
  uint64_t NumLeftOut = 0;
  std::deque<Span> Pending;
  /// Where arrows may start.
  std::deque<WrittenSpan> Recent;
};

/// Puts a timed marker on each side of a submission, and writes the span once a
/// later submission finds it complete. Nothing waits for a device.
class Timeline {
public:
  static Expected<std::unique_ptr<Timeline>> open(StringRef Pattern);

  static uint64_t takeTrackNumber();
  /// Others submit to \p Line meanwhile only if the work is a native callback.
  Error observe(Queue &Line, const WorkLabel &Label,
                llvm::function_ref<Error()> Submit, const Event *Awaited);
  /// For a call without a queue, which is timed on the host.
  Error observeBlocking(const WorkLabel &Label,
                        llvm::function_ref<Error()> Run);

  /// Writes out what is complete.
  void flush();
  /// The context's queues have finished.
  void finish(Context &Closing);

private:
  /// Markers tell only the time between them, as a float. So each is measured
  /// from the last, and the result is moved on when it is impossibly early.
  struct DeviceClock {
    Event Last;
    int64_t Time = 0;
  };

  explicit Timeline(std::unique_ptr<TraceFile> File) : File(std::move(File)) {}

  bool hasRoom(Queue &Line);
  void collect(Queue &Line);
  void collectAll();
  void writeOldest(Queue &Line, bool Failed);
  std::optional<int64_t> timeOf(const Event &Marked, int64_t Earliest);

  std::mutex Lock;
  const std::unique_ptr<TraceFile> File;
  /// Queues that may have pending spans, the next to poll first.
  std::deque<Ref<Queue>> Active;
  llvm::DenseSet<Queue *> IsActive;
  size_t NumPending = 0;
  llvm::DenseMap<const DeviceResources *, DeviceClock> Clocks;
};

} // namespace offload

#endif // OFFLOAD_CORE_TIMELINE_H
