// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "memory/DeferredFrees.h"

namespace offload {
namespace {

/// The limit holds this many batches, and this many blocks of any size, so that
/// the device still has work when the oldest has passed.
constexpr size_t BatchesInFlight = 4;

bool havePassed(const FenceList &Fences) {
  return llvm::all_of(Fences, std::mem_fn(&Fence::hasPassed));
}

/// Whether the work is issued, or never will be.
bool isNoLongerHeld(const Point &End, bool Wait) {
  const Progress &Counts = End.Source->Counts;
  if (Wait && !Counts.awaitsHostCode())
    llvm::consumeError(End.Source->awaitIssued(End.Position));
  return Counts.hasIssued(End.Position) || !Counts.isHolding();
}

} // namespace

bool DeferredFrees::deferForHeldWork(const Block &Freed) {
  const uint64_t Birth = Freed.Slab->Slots[Freed.Index].Birth;
  // Or small blocks, which seldom empty their pool, would pile up with their
  // queues.
  lookAtHeldBlocks(/*Wait=*/false);
  std::lock_guard Guard(Lock);
  const uint64_t Death = Busy.numHeld();
  if (Held.empty() || Held.back().Birth != Birth ||
      Held.back().Death != Death) {
    std::vector<Point> Awaited = Busy.heldSince(Birth);
    if (Awaited.empty())
      return false;
    Held.push_back({Birth, Death, std::move(Awaited)});
  }
  Held.back().Blocks.push_back(Freed);
  HeldBytes += Freed.Slab->BlockSize;
  return true;
}

void DeferredFrees::lookAtHeldBlocks(bool Wait) {
  if (HeldBytes == 0)
    return;
  std::unique_lock Guard(Lock);
  const bool IsDue = HeldLooks.isDue(Held.size());
  Guard.unlock();
  if (IsDue)
    passHeldBlocksOn(Wait);
}

void DeferredFrees::passHeldBlocksOn(bool Wait) {
  std::unique_lock Guard(Lock);
  std::list<HeldBlocks> Examined = std::exchange(Held, {});
  Guard.unlock();
  Examined.remove_if([&](HeldBlocks &Group) {
    for (; !Group.Awaited.empty(); Group.Awaited.pop_back())
      if (!isNoLongerHeld(Group.Awaited.back(), Wait))
        return false;
    for (const Block &Freed : Group.Blocks) {
      HeldBytes -= Freed.Slab->BlockSize;
      releaseAfterIssuedWork(Freed);
    }
    return true;
  });
  Guard.lock();
  Held.splice(Held.begin(), Examined);
}

void DeferredFrees::addToBatch(const Block &Freed) {
  FenceList Fences, Lasting;
  // Taken under the lock, so that they cover the ones that they replace.
  std::lock_guard Guard(Lock);
  Busy.fenceNewWork(Fences, Lasting);
  for (Fence &Last : Lasting)
    Batches.emplace_back().Fences.push_back(std::move(Last));
  reclaimPassed();
  if (Fences.empty() && Batches.empty())
    return Freed.Pool->giveBack(*Freed.Slab, Freed.Index);

  if (numBatches() == std::max(NumReclaimed, NumSealed) ||
      Batches.back().Blocks.empty() ||
      (!Fences.empty() && havePassed(Batches.back().Fences)))
    Batches.emplace_back();
  Batch &Open = Batches.back();
  Open.Blocks.push_back(Freed);
  Open.Bytes += Freed.Slab->BlockSize;
  Open.Fences.swap(Fences);
  BatchedBytes += Freed.Slab->BlockSize;
  if (Open.Bytes >= Limit / BatchesInFlight)
    ShouldSeal = true;
}

/// Seals a batch, or the oldest if that one has passed, and calls \p Update on
/// its fences with no lock held, so that frees go on meanwhile. Says whether
/// there was a batch, and its fences have passed.
bool DeferredFrees::updateBatch(uint64_t Number,
                                llvm::function_ref<void(FenceList &)> Update) {
  std::unique_lock Guard(Lock);
  Number = std::max(Number, NumReclaimed);
  if (Number >= numBatches())
    return false;
  NumSealed = std::max(NumSealed, Number + 1);
  FenceList Fences = Batches[Number - NumReclaimed].Fences;
  Guard.unlock();
  Update(Fences);
  const bool HasPassed = havePassed(Fences);
  Guard.lock();
  if (Number >= NumReclaimed)
    Batches[Number - NumReclaimed].Fences.swap(Fences);
  reclaimPassed();
  return HasPassed;
}

void DeferredFrees::seal() {
  ShouldSeal = false;
  std::unique_lock Guard(Lock);
  uint64_t Number = std::max(NumSealed, NumReclaimed), End = numBatches();
  Guard.unlock();
  for (; Number < End; ++Number)
    updateBatch(Number, [](FenceList &Fences) {
      llvm::for_each(Fences, std::mem_fn(&Fence::arm));
    });
}

/// Under the lock, so that whoever finds no batch finds its blocks.
void DeferredFrees::reclaimPassed() {
  for (; !Batches.empty() && havePassed(Batches.front().Fences);
       Batches.pop_front()) {
    const Batch &Passed = Batches.front();
    for (const Block &Freed : Passed.Blocks)
      Freed.Pool->giveBack(*Freed.Slab, Freed.Index);
    if (Passed.Blocks.empty())
      Busy.forgetIfIdle(*Passed.Fences.front().Source);
    BatchedBytes -= Passed.Bytes;
    ++NumReclaimed;
  }
}

bool DeferredFrees::reclaimOldest(bool Wait) {
  return updateBatch(0, [&](FenceList &Fences) {
    for (Fence &Next : Fences)
      if (Wait)
        Next.wait();
      else if (!Next.poll())
        return;
  });
}

void DeferredFrees::reclaimUntil(size_t Size,
                                 llvm::function_ref<bool()> Suffices) {
  const size_t MostPending = std::max(Limit, BatchesInFlight * Size);
  lookAtHeldBlocks(HeldBytes >= MostPending);
  for (bool HasPassed = true; !Suffices() && HasPassed && BatchedBytes != 0;) {
    seal();
    HasPassed = reclaimOldest(BatchedBytes >= MostPending);
  }
}

void DeferredFrees::reclaimAll(bool Wait) {
  passHeldBlocksOn(Wait);
  if (Wait)
    seal();
  while (Wait && reclaimOldest(true)) {
  }
  std::lock_guard Guard(Lock);
  reclaimPassed();
}

void DeferredFrees::clear() {
  std::lock_guard Guard(Lock);
  NumReclaimed += Batches.size();
  Batches.clear();
  Held.clear();
  BatchedBytes = HeldBytes = 0;
}

} // namespace offload
