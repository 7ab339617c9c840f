// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds the allocation that holds an address, without a lock.

#ifndef OFFLOAD_MEMORY_ADDRESSMAP_H
#define OFFLOAD_MEMORY_ADDRESSMAP_H

#include "support/Mutex.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/bit.h"
#include "llvm/ADT/ilist_node.h"

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

namespace offload {

class BlockPool;
struct SizeClass;

struct HasFreeBlocks;
struct IsUnused;

struct BlockRequest {
  size_t Size;
  size_t Alignment;
  /// BusySet::numHeld. Work that was held before cannot know the block.
  uint64_t Birth;
};

/// One allocation of the driver's, cut into equal blocks. Lookups may read a
/// region that has been given back, so the object is only ever reused.
struct Region : llvm::ilist_node<Region, llvm::ilist_tag<HasFreeBlocks>>,
                llvm::ilist_node<Region, llvm::ilist_tag<IsUnused>> {
  /// A block's state is 0 if it is free, and otherwise the size and the
  /// logarithm of the alignment that were asked for, and a bit of BlockWatches.
  static constexpr unsigned AlignmentShift = 58;
  static constexpr uint64_t Watched = uint64_t(1) << (AlignmentShift - 1);
  static constexpr uint64_t MaxSize = Watched - 1;

  struct Slot {
    std::atomic<uint64_t> State;
    uint64_t Birth;
  };

  explicit Region(uint32_t NumBlocks)
      : NumBlocks(NumBlocks), Slots(new Slot[NumBlocks]()) {}

  size_t size() const { return BlockSize * NumBlocks; }
  /// Makes a block live, and gives its address.
  void *handOut(uint32_t Index, const BlockRequest &Request) {
    Slots[Index].Birth = Request.Birth;
    Slots[Index].State.store(uint64_t(llvm::countr_zero(Request.Alignment))
                                     << AlignmentShift |
                                 Request.Size,
                             std::memory_order_release);
    return reinterpret_cast<void *>(
        llvm::alignToPowerOf2(Base + Index * BlockSize, Request.Alignment));
  }

  const uint32_t NumBlocks;
  const std::unique_ptr<Slot[]> Slots;
  /// Odd while the three below change.
  std::atomic<uint32_t> Version = 0;
  std::atomic<uintptr_t> Base = 0;
  std::atomic<size_t> BlockSize = 0;
  std::atomic<BlockPool *> Pool = nullptr;

  // Under the pool's lock.
  SizeClass *Class = nullptr;
  uint32_t NumUsed = 0;
  /// Those that were used and freed. The blocks past all these are free too.
  std::vector<uint32_t> FreedBlocks;
};

/// A block of a pool, as it was when it was looked up.
struct Block {
  bool isLive() const { return Size != 0; }
  /// Whether the range lies within what the caller was given.
  bool holds(const void *Address, size_t Length) const {
    size_t Offset = uintptr_t(Address) - uintptr_t(Start);
    return Offset < Size && Length <= Size - Offset;
  }

  BlockPool *Pool;
  Region *Slab;
  uint32_t Index;
  char *Start;
  size_t Size;
};

/// A radix tree over granules of the address space. No region is smaller than a
/// granule, so at most two touch one.
class AddressMap {
  static constexpr unsigned GranuleBits = 18;

public:
  static constexpr size_t MinRegionSize = size_t(1) << GranuleBits;

  AddressMap();
  ~AddressMap();

  /// Gives null if the host is out of memory.
  Region *add(BlockPool &Pool, void *Base, size_t BlockSize,
              uint32_t NumBlocks);
  void remove(Region &Removed);

  std::optional<Block> find(const void *Address) const;

private:
  static constexpr unsigned LevelBits = 15;
  static constexpr size_t LevelSize = size_t(1) << LevelBits;

  struct Granule {
    /// Began in an earlier granule.
    std::atomic<Region *> Entering;
    std::atomic<Region *> Beginning;
  };
  using Leaf = Granule[LevelSize];
  using Middle = std::atomic<Leaf *>[LevelSize];
  using Root = std::atomic<Middle *>[2 * LevelSize];

  template <typename Node> Node *makeNode(std::atomic<Node *> &Link);
  Granule *findGranule(uintptr_t Number) const;
  Granule *makeGranule(uintptr_t Number);
  void link(Region &Linked, Region *Value);

  std::atomic<Root *> Top = nullptr;
  Mutex<Rank::Table> Lock;
  std::vector<std::pair<void *, size_t>> Nodes;
  std::vector<std::unique_ptr<Region>> Regions;
  /// By their number of blocks.
  llvm::DenseMap<uint32_t, std::vector<Region *>> FreeRegions;
};

} // namespace offload

#endif // OFFLOAD_MEMORY_ADDRESSMAP_H
