// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "memory/QueueOrderedFrees.h"

namespace offload {

void QueueOrderedFrees::Shelf::emptyInto(BlockList &Taken) {
  for (const BlockList &OfClass : llvm::make_second_range(ByClass))
    llvm::append_range(Taken, OfClass);
  ByClass.clear();
  Bytes = 0;
}

void *QueueOrderedFrees::reuse(Timeline &Q, BlockPool &Pool,
                               const BlockRequest &Request) {
  const size_t BlockSize = Pool.blockSizeFor(Request.Size, Request.Alignment);
  std::lock_guard Guard(Lock);
  auto Kept = Shelves.find(&Q);
  if (Kept == Shelves.end())
    return nullptr;
  auto Class = Kept->second.ByClass.find({&Pool, BlockSize});
  if (Class == Kept->second.ByClass.end() || Class->second.empty())
    return nullptr;
  const Block Reused = Class->second.back();
  Class->second.pop_back();
  Kept->second.Bytes -= BlockSize;
  // Held work of its earlier life may still use it.
  return Reused.Slab->handOut(Reused.Index,
                              {Request.Size, Request.Alignment,
                               Reused.Slab->Slots[Reused.Index].Birth});
}

QueueOrderedFrees::BlockList QueueOrderedFrees::keep(Timeline &Q,
                                                     const Block &Freed) {
  const size_t BlockSize = Freed.Slab->BlockSize;
  BlockList Displaced;
  std::lock_guard Guard(Lock);
  Shelf &Kept = Shelves[&Q];
  if (Kept.Bytes + BlockSize > Freed.Pool->CacheLimit)
    Kept.emptyInto(Displaced);
  Kept.ByClass[{Freed.Pool, BlockSize}].push_back(Freed);
  Kept.Bytes += BlockSize;
  Kept.LastFree = Q.Counts.submitted();
  NumShelves.store(Shelves.size(), std::memory_order_release);
  return Displaced;
}

QueueOrderedFrees::BlockList QueueOrderedFrees::takeFrom(Timeline &Q) {
  BlockList Taken;
  if (NumShelves == 0)
    return Taken;
  std::lock_guard Guard(Lock);
  if (auto Kept = Shelves.find(&Q); Kept != Shelves.end()) {
    Kept->second.emptyInto(Taken);
    Shelves.erase(Kept);
  }
  NumShelves = Shelves.size();
  return Taken;
}

QueueOrderedFrees::BlockList QueueOrderedFrees::take(bool OnlyFinished) {
  BlockList Taken;
  std::lock_guard Guard(Lock);
  for (auto &[Q, Kept] : llvm::make_early_inc_range(Shelves))
    if (!OnlyFinished || Q->Counts.hasCompleted(Kept.LastFree)) {
      Kept.emptyInto(Taken);
      Shelves.erase(Q);
    }
  NumShelves = Shelves.size();
  return Taken;
}

} // namespace offload
