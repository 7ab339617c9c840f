// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Tells whether an allocation has been freed, even if its address is in use
// again.

#ifndef OFFLOAD_MEMORY_FREEWATCHES_H
#define OFFLOAD_MEMORY_FREEWATCHES_H

#include "memory/AddressMap.h"

namespace offload {

class Context;

/// A bit in the block's state brings its free here, so others pay nothing.
class FreeWatches {
public:
  struct Watch {
    void *const Start;
    const Context *const Owner;
    std::atomic<bool> Freed = false;
  };

  /// Gives null if the block is free.
  std::shared_ptr<const Watch> watch(const Block &Watched);
  /// Before the block can be used again.
  [[gnu::cold, gnu::noinline]] void noteFree(void *Start);
  void noteClosing(const Context &Closing);

  /// Rises after any watched block is freed.
  uint64_t numFrees() const { return NumFrees; }

private:
  std::mutex Lock;
  llvm::DenseMap<void *, std::shared_ptr<Watch>> Live;
  std::atomic<uint64_t> NumFrees = 0;
};

} // namespace offload

#endif // OFFLOAD_MEMORY_FREEWATCHES_H
