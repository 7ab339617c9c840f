// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "memory/AddressMap.h"

#include "llvm/Support/MathExtras.h"

#include <sys/mman.h>

namespace offload {
namespace {

constexpr auto Acquire = std::memory_order_acquire;

void describe(Region &Changed, BlockPool *Pool, void *Base, size_t BlockSize) {
  ++Changed.Version;
  Changed.Pool = Pool;
  Changed.Base = uintptr_t(Base);
  Changed.BlockSize = BlockSize;
  ++Changed.Version;
}

std::optional<Block> findIn(Region *Candidate, uintptr_t Address) {
  if (!Candidate)
    return std::nullopt;
  uint32_t Version = Candidate->Version.load(Acquire);
  BlockPool *Pool = Candidate->Pool.load(Acquire);
  uintptr_t Base = Candidate->Base.load(Acquire);
  size_t BlockSize = Candidate->BlockSize.load(Acquire);
  if (Address - Base >= BlockSize * Candidate->NumBlocks)
    return std::nullopt;
  uint32_t Index = (Address - Base) / BlockSize;
  uint64_t State = Candidate->Slots[Index].State.load(Acquire);
  // A region that is changing holds no live allocation.
  if (Version % 2 != 0 || Version != Candidate->Version.load(Acquire))
    return std::nullopt;
  uintptr_t Start =
      llvm::alignToPowerOf2(Base + Index * BlockSize,
                            uint64_t(1) << (State >> Region::AlignmentShift));
  return Block{Pool, Candidate, Index, reinterpret_cast<char *>(Start),
               State & Region::MaxSize};
}

} // namespace

AddressMap::AddressMap() = default;

AddressMap::~AddressMap() {
  for (auto [Node, Size] : Nodes)
    munmap(Node, Size);
}

template <typename Node> Node *AddressMap::makeNode(std::atomic<Node *> &Link) {
  if (Node *Existing = Link.load(Acquire))
    return Existing;
  // Mapped, so that the pages that are never touched cost nothing.
  void *Zeros = mmap(nullptr, sizeof(Node), PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (Zeros == MAP_FAILED)
    return nullptr;
  Nodes.emplace_back(Zeros, sizeof(Node));
  Link = static_cast<Node *>(Zeros);
  return Link;
}

AddressMap::Granule *AddressMap::makeGranule(uintptr_t Number) {
  Root *First = makeNode(Top);
  Middle *Second =
      First ? makeNode((*First)[Number >> 2 * LevelBits]) : nullptr;
  Leaf *Third =
      Second ? makeNode((*Second)[(Number >> LevelBits) % LevelSize]) : nullptr;
  return Third ? &(*Third)[Number % LevelSize] : nullptr;
}

AddressMap::Granule *AddressMap::findGranule(uintptr_t Number) const {
  Root *First = Top.load(Acquire);
  Middle *Second =
      First ? (*First)[Number >> 2 * LevelBits].load(Acquire) : nullptr;
  Leaf *Third = Second
                    ? (*Second)[(Number >> LevelBits) % LevelSize].load(Acquire)
                    : nullptr;
  return Third ? &(*Third)[Number % LevelSize] : nullptr;
}

void AddressMap::link(Region &Linked, Region *Value) {
  uintptr_t First = Linked.Base >> GranuleBits;
  uintptr_t Last = (Linked.Base + Linked.size() - 1) >> GranuleBits;
  findGranule(First)->Beginning.store(Value, std::memory_order_release);
  for (uintptr_t Number = First + 1; Number <= Last; ++Number)
    findGranule(Number)->Entering.store(Value, std::memory_order_release);
}

Region *AddressMap::add(BlockPool &Pool, void *Base, size_t BlockSize,
                        uint32_t NumBlocks) {
  std::lock_guard Guard(Lock);
  uintptr_t Last = (uintptr_t(Base) + BlockSize * NumBlocks - 1) >> GranuleBits;
  for (uintptr_t Number = uintptr_t(Base) >> GranuleBits; Number <= Last;
       Number = (Number | (LevelSize - 1)) + 1)
    if (!makeGranule(Number))
      return nullptr;

  std::vector<Region *> &Free = FreeRegions[NumBlocks];
  if (Free.empty())
    Free.push_back(
        Regions.emplace_back(std::make_unique<Region>(NumBlocks)).get());
  Region *Added = Free.back();
  Free.pop_back();
  describe(*Added, &Pool, Base, BlockSize);
  link(*Added, Added);
  return Added;
}

void AddressMap::remove(Region &Removed) {
  std::lock_guard Guard(Lock);
  link(Removed, nullptr);
  describe(Removed, nullptr, nullptr, 0);
  size_t NumTouched = Removed.NumUsed + Removed.FreedBlocks.size();
  for (size_t Index = 0; Index < NumTouched; ++Index)
    Removed.Slots[Index].State.store(0, std::memory_order_relaxed);
  Removed.NumUsed = 0;
  Removed.FreedBlocks.clear();
  FreeRegions[Removed.NumBlocks].push_back(&Removed);
}

OFFLOAD_HOT std::optional<Block> AddressMap::find(const void *Address) const {
  auto Bits = reinterpret_cast<uintptr_t>(Address);
  Granule *Holder = findGranule(Bits >> GranuleBits);
  if (!Holder)
    return std::nullopt;
  if (std::optional<Block> Found = findIn(Holder->Entering.load(Acquire), Bits))
    return Found;
  return findIn(Holder->Beginning.load(Acquire), Bits);
}

} // namespace offload
