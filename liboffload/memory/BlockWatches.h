// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// For graphs, which may be launched long after a block that they name is freed.

#ifndef OFFLOAD_MEMORY_BLOCKWATCHES_H
#define OFFLOAD_MEMORY_BLOCKWATCHES_H

#include "memory/BlockPool.h"

namespace offload {

/// A bit in the block's state brings its free here, so others pay nothing.
class BlockWatches {
public:
  /// While one exists, its block is not used again, freed or not.
  struct Keeper {
    Keeper() = default;
    Keeper(const Keeper &) = delete;
    ~Keeper() {
      if (Release)
        Release();
    }

    llvm::unique_function<void()> Release;
  };

  /// Tells that a block has been freed, even if its address is in use again.
  struct Watch {
    void *const Start;
    const ContextBase *const Ctx;
    std::atomic<bool> Freed = false;
    std::weak_ptr<Keeper> KeptBy = {};
  };

  // Both give null if the block is free.
  std::shared_ptr<const Watch> watch(const Block &Watched);
  std::shared_ptr<Keeper> keep(const Block &Kept);

  /// Before the block can be used again. If it has a keeper, gives that.
  [[gnu::cold, gnu::noinline]] std::shared_ptr<Keeper> noteFree(void *Start);
  void noteClosing(const ContextBase &Closing);
  /// Rises after any watched block is freed.
  uint64_t numFrees() const { return NumFrees; }

private:
  /// Needs the lock.
  std::shared_ptr<Watch> add(const Block &Watched);

  Mutex<Rank::Table> Lock;
  llvm::DenseMap<void *, std::shared_ptr<Watch>> Live;
  std::atomic<uint64_t> NumFrees = 0;
};

} // namespace offload

#endif // OFFLOAD_MEMORY_BLOCKWATCHES_H
