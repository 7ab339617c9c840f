// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The caller's own memory that queued copies and fills have yet to write.

#ifndef OFFLOAD_QUEUE_PENDINGWRITES_H
#define OFFLOAD_QUEUE_PENDINGWRITES_H

#include "command/Location.h"
#include "timeline/Timeline.h"

namespace offload {

class PendingWrites {
public:
  /// For the next submission of \p Q, whose lock is held.
  void add(const Location &To, const ExtentTy &Extent, Timeline &Q);
  enum class Coverage : uint8_t { None, MaybeSome, All };
  /// How many of these bytes are still to be written.
  Coverage coverageOf(const Location &From, const ExtentTy &Extent);
  /// Forgets the writes that are done, and those of \p Closing.
  void prune(const ContextBase *Closing);

private:
  struct Write {
    /// From its start: the bytes that it may write, and those that it surely
    /// does.
    size_t Size = 0, SolidSize = 0;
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
