// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The layouts are those of hw_cmds_generated_*.inl in Intel's driver. Batches
// end in the order in which they came, so their waits need no looking at.

#include "Batch.h"

#include "Model.h"

#include <atomic>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace fake_xe {
namespace {

/// The opcodes of the commands whose top three bits are 0.
enum : uint32_t {
  End = 0x0A,
  FirstWithOperands = 0x10,
  StoreData = 0x20,
  StoreRegister = 0x24,
  Flush = 0x26,
  Jump = 0x31,
};
/// The upper halves of the others.
enum : uint32_t {
  SelectPipeline = 0x6904,
  Walker = 0x7208,
  PipeControl = 0x7A00
};
/// What a command writes once it has ended.
enum : uint32_t { WritesValue = 1, WritesTime = 3 };

template <typename T> T &reach(const PageTable &Pages, uint64_t Address) {
  if (char *Found = Pages.find(Address))
    return *reinterpret_cast<T *>(Found);
  std::fprintf(stderr,
               "fake xe: a command uses 0x%" PRIx64 ", which is not mapped\n",
               Address);
  std::abort();
}

template <typename T>
void store(const PageTable &Pages, uint64_t Address, T Value) {
  std::atomic_ref(reach<T>(Pages, Address))
      .store(Value, std::memory_order_release);
}

uint64_t pairAt(const uint32_t *Words) {
  return Words[0] | uint64_t{Words[1]} << 32;
}

/// \p Operands are an address and a value.
void writeAtEnd(const PageTable &Pages, uint32_t What,
                const uint32_t *Operands) {
  if (What == WritesValue || What == WritesTime)
    store(Pages, pairAt(Operands) & ~uint64_t{7},
          What == WritesValue ? pairAt(Operands + 2) : ticks());
}

uint32_t lengthOf(uint32_t First) {
  const uint32_t Opcode = First >> 23;
  if (Opcode < FirstWithOperands || First >> 16 == SelectPipeline)
    return 1;
  return 2 + (First & (Opcode == StoreData ? 0x3FF
                       : Opcode == Flush   ? 0x3F
                                           : 0xFF));
}

void endKernel(const PageTable &Pages, const uint32_t *Command) {
  const uint32_t *Ending = Command + lengthOf(*Command) - 13;
  if ((Ending[0] & 3) != WritesTime)
    return writeAtEnd(Pages, Ending[0] & 3, Ending + 1);
  // Its start and its end on two clocks, in four fields of 32 or 64 bits.
  const auto Now = static_cast<uint32_t>(ticks());
  for (uint64_t Field = 0; Field < 4; ++Field)
    if (lengthOf(*Command) == 40)
      store<uint64_t>(Pages, pairAt(Ending + 1) + 8 * Field, Now);
    else
      store(Pages, pairAt(Ending + 1) + 4 * Field, Now);
}

} // namespace

void storeOnGpu(const PageTable &Pages, uint64_t Address, uint64_t Value) {
  store(Pages, Address, Value);
}

uint64_t runBatch(const PageTable &Pages, uint64_t Address) {
  uint64_t NumKernels = 0;
  std::vector<uint64_t> Callers;
  for (const uint32_t *Next = &reach<uint32_t>(Pages, Address);;) {
    const uint32_t *Command = Next;
    const uint32_t Opcode = *Command >> 23;
    Next += lengthOf(*Command);
    Address += lengthOf(*Command) * sizeof(uint32_t);
    if (Opcode == End) {
      if (Callers.empty())
        return NumKernels;
      Next = &reach<uint32_t>(Pages, Address = Callers.back());
      Callers.pop_back();
    } else if (Opcode == Jump) {
      if ((*Command >> 22 & 1) != 0)
        Callers.push_back(Address);
      Next = &reach<uint32_t>(Pages, Address = pairAt(Command + 1));
    } else if (Opcode == StoreData && (*Command >> 21 & 1) != 0) {
      store(Pages, pairAt(Command + 1) & ~uint64_t{3}, pairAt(Command + 3));
    } else if (Opcode == StoreData) {
      store(Pages, pairAt(Command + 1) & ~uint64_t{3}, Command[3]);
    } else if (Opcode == StoreRegister) {
      store(Pages, pairAt(Command + 2), static_cast<uint32_t>(ticks()));
    } else if (Opcode == Flush) {
      writeAtEnd(Pages, *Command >> 14 & 3, Command + 1);
    } else if (*Command >> 16 == PipeControl) {
      writeAtEnd(Pages, Command[1] >> 14 & 3, Command + 2);
    } else if (*Command >> 16 == Walker) {
      ++NumKernels;
      endKernel(Pages, Command);
    }
  }
}

} // namespace fake_xe
