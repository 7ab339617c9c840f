// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "queue/PendingWrites.h"

namespace offload {
namespace {

bool isDone(const Point &Writer) {
  const Progress &Counts = Writer.Source->Counts;
  return Counts.hasCompleted(Writer.Position) || Counts.Fault.get();
}

} // namespace

void PendingWrites::add(const void *Start, size_t Size, Timeline &Q) {
  Q.Counts.noteCallersWrite();
  Point Writer = {&Q, nullptr, Q.Counts.submitted() + 1};
  std::unique_lock Guard(Lock);
  Write &Last = Writes[{uintptr_t(Start), Writer.Source.get()}];
  if (Last.Writer.Source && !isDone(Last.Writer))
    Size = std::max(Size, Last.Size);
  Last = {Size, std::move(Writer)};
  Longest = std::max(Longest, Size);
  if (Writes.size() < NextPruning)
    return;
  Guard.unlock();
  prune(nullptr);
}

void PendingWrites::prune(const ContextBase *Closing) {
  decltype(Writes) Removed;
  std::lock_guard Guard(Lock);
  Longest = 0;
  for (auto Next = Writes.begin(); Next != Writes.end();)
    if (const Point &Writer = Next->second.Writer;
        isDone(Writer) || Writer.Source->Ctx == Closing)
      Removed.insert(Writes.extract(Next++));
    else
      Longest = std::max(Longest, Next++->second.Size);
  NextPruning = 2 * Writes.size() + 64;
}

bool PendingWrites::overlap(const void *Address, size_t Size) {
  const auto Start = uintptr_t(Address);
  std::lock_guard Guard(Lock);
  for (auto Next =
           Writes.lower_bound({Start - std::min(Start, Longest), nullptr});
       Next != Writes.end() && Next->first.first < Start + Size; ++Next)
    if (Next->first.first + Next->second.Size > Start &&
        !isDone(Next->second.Writer))
      return true;
  return false;
}

} // namespace offload
