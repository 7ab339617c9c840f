// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Kernels that print, assert and allocate. Other.c is part of the same image.

#include "Kernel.h"

#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <cstring>

extern "C" int Factor;
extern "C" int scaled(int Value);

/// Other.c has one of this name too.
static int offset() { return 1000; }

KERNEL useOtherFile(int *Out) { *Out = scaled(Factor) + offset(); }

KERNEL printEachKind(const char *Text) {
  const char Endless[3] = {'a', 'b', 'c'};
  printf("%d %5u|%-4hhx|%lld %zu %.2f %e %c %s %.3s|%*d %.*s %%\n", -7, 8U,
         0x1FF, -(1LL << 40), sizeof(double), 1.5F, 1e100, 'z', Text, Endless,
         4, 9, 2, Endless);
  puts("the end");
}

KERNEL printIds() { printf("item %u\n", globalId()); }

KERNEL checkBelow(uint32_t Limit, uint32_t *Out) {
  if (globalId() == Limit)
    printf("about to fail\n");
  assert(globalId() != Limit);
  Out[globalId()] = 1;
}

/// Each work-item fills a block of its own, for the next kernel.
KERNEL allocateBlocks(uint32_t **Blocks) {
  const uint32_t Id = globalId(), Count = 1 + Id % 40;
  Blocks[Id] = Id % 2 == 0 ? new uint32_t[Count]
                           : static_cast<uint32_t *>(malloc(4 * Count));
  for (uint32_t Index = 0; Index < Count; ++Index)
    Blocks[Id][Index] = Id;
}

KERNEL sumAndFreeBlocks(uint32_t **Blocks, uint32_t *Sums) {
  const uint32_t Id = globalId();
  Sums[Id] = uintptr_t(Blocks[Id]) % 16;
  for (uint32_t Index = 0; Index <= Id % 40; ++Index)
    Sums[Id] += Blocks[Id][Index];
  if (Id % 2 == 0)
    delete[] Blocks[Id];
  else
    free(Blocks[Id]);
}

/// Counts the rounds in which it got a block.
KERNEL allocateAgain(uint64_t Size, uint32_t Rounds, uint32_t *Count) {
  for (uint32_t Round = 0; Round < Rounds; ++Round)
    if (auto *Block = static_cast<volatile char *>(malloc(Size))) {
      Block[Size - 1] = 1;
      *Count += Block[Size - 1];
      free(const_cast<char *>(Block));
    }
}

KERNEL joinTexts(char *Out, const char *Second) {
  char Joined[32];
  strcat(strcpy(Joined, "a kernel "), Second);
  strncpy(Out, strstr(Joined, "nel"), 16);
  Out[16] = char(strrchr(Joined, 'e') - Joined);
}
