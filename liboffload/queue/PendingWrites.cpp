// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "queue/PendingWrites.h"

namespace offload {
namespace {

bool isDone(const Point &Writer) {
  const Progress &Counts = Writer.Source->Counts;
  return Counts.hasCompleted(Writer.Position) || Counts.Fault.get();
}

} // namespace

void PendingWrites::add(const Location &To, const ExtentTy &Extent,
                        Timeline &Q) {
  size_t Size = Extent.span(To.Pitches);
  Q.Counts.noteCallersWrite();
  Point Writer = {&Q, nullptr, Q.Counts.submitted() + 1};
  std::unique_lock Guard(Lock);
  Write &Last = Writes[{uintptr_t(To.Address), Writer.Source.get()}];
  if (Last.Writer.Source && !isDone(Last.Writer))
    Size = std::max(Size, Last.Size);
  Last = {Size, Extent.Width, std::move(Writer)};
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

PendingWrites::Coverage PendingWrites::coverageOf(const Location &From,
                                                  const ExtentTy &Extent) {
  const uintptr_t Start = uintptr_t(From.Address),
                  End = Start + Extent.span(From.Pitches);
  Coverage Found = Coverage::None;
  std::lock_guard Guard(Lock);
  for (auto Next =
           Writes.lower_bound({Start - std::min(Start, Longest), nullptr});
       Next != Writes.end() && Next->first.first < End; ++Next) {
    const uintptr_t First = Next->first.first;
    const Write &Pending = Next->second;
    if (First + Pending.Size <= Start || isDone(Pending.Writer))
      continue;
    if (First <= Start && End <= First + Pending.SolidSize)
      return Coverage::All;
    Found = Coverage::MaybeSome;
  }
  return Found;
}

} // namespace offload
