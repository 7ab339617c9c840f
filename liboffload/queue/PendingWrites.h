// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The caller's own memory that queued copies and fills have yet to write.

#ifndef OFFLOAD_QUEUE_PENDINGWRITES_H
#define OFFLOAD_QUEUE_PENDINGWRITES_H

#include "timeline/Timeline.h"

namespace offload {

class PendingWrites {
public:
  /// For the next submission of \p Q, whose lock is held.
  void add(const void *Start, size_t Size, Timeline &Q);
  bool overlap(const void *Start, size_t Size);
  /// Forgets the writes that are done, and those of \p Closing.
  void prune(const ContextBase *Closing);

private:
  struct Write {
    size_t Size = 0;
    Point Writer;
  };

  Mutex<Rank::Table> Lock;
  /// By their start; for each timeline only the last.
  std::map<std::pair<uintptr_t, Timeline *>, Write> Writes;
  size_t Longest = 0;
  size_t NextPruning = 0;
};

} // namespace offload

#endif // OFFLOAD_QUEUE_PENDINGWRITES_H
