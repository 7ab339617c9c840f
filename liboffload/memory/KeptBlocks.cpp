// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "memory/KeptBlocks.h"

namespace offload {

void KeptBlocks::Shelf::emptyInto(BlockList &Taken) {
  for (const BlockList &Each : llvm::make_second_range(ByClass))
    llvm::append_range(Taken, Each);
  ByClass.clear();
  Bytes = 0;
}

void *KeptBlocks::reuse(Queue &Line, BlockPool &Pool, size_t Size) {
  size_t BlockSize = Pool.blockSizeFor(Size, 1);
  std::lock_guard Guard(Lock);
  auto Own = Shelves.find(&Line);
  if (Own == Shelves.end())
    return nullptr;
  auto Class = Own->second.ByClass.find({&Pool, BlockSize});
  if (Class == Own->second.ByClass.end() || Class->second.empty())
    return nullptr;
  Block Reused = Class->second.back();
  Class->second.pop_back();
  Own->second.Bytes -= BlockSize;
  Reused.Home->States[Reused.Index] = Region::stateOf(Size, 1);
  return reinterpret_cast<void *>(Reused.Home->Base + Reused.Index * BlockSize);
}

KeptBlocks::BlockList KeptBlocks::keep(Queue &Line, const Block &Freed) {
  size_t BlockSize = Freed.Home->BlockSize;
  BlockList Displaced;
  std::lock_guard Guard(Lock);
  Shelf &Own = Shelves[&Line];
  if (Own.Bytes + BlockSize > Freed.Pool->CacheLimit)
    Own.emptyInto(Displaced);
  Own.ByClass[{Freed.Pool, BlockSize}].push_back(Freed);
  Own.Bytes += BlockSize;
  Own.LastFree = Line.submitted();
  MostShelves.store(Shelves.size(), std::memory_order_release);
  return Displaced;
}

KeptBlocks::BlockList KeptBlocks::takeFrom(Queue &Line) {
  BlockList Taken;
  if (MostShelves == 0)
    return Taken;
  std::lock_guard Guard(Lock);
  if (auto Own = Shelves.find(&Line); Own != Shelves.end()) {
    Own->second.emptyInto(Taken);
    Shelves.erase(Own);
  }
  return Taken;
}

KeptBlocks::BlockList
KeptBlocks::takeIf(llvm::function_ref<bool(Queue &, Shelf &)> Wanted) {
  BlockList Taken;
  if (MostShelves == 0)
    return Taken;
  std::lock_guard Guard(Lock);
  for (auto &[Line, Each] : llvm::make_early_inc_range(Shelves))
    if (Wanted(*Line, Each)) {
      Each.emptyInto(Taken);
      Shelves.erase(Line);
    }
  MostShelves = Shelves.size();
  return Taken;
}

KeptBlocks::BlockList KeptBlocks::takeFinished() {
  return takeIf([](Queue &Line, Shelf &Each) {
    return Line.hasCompleted(Each.LastFree);
  });
}

KeptBlocks::BlockList KeptBlocks::takeFinishedNowAndThen() {
  constexpr size_t ShelvesPerCall = 16;
  if (++CallsSinceLook * ShelvesPerCall < MostShelves)
    return {};
  CallsSinceLook = 0;
  return takeFinished();
}

KeptBlocks::BlockList KeptBlocks::takeAll() {
  return takeIf([](Queue &, Shelf &) { return true; });
}

} // namespace offload
