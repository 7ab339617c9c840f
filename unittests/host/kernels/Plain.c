// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A shared object of plain kernels, built by the ordinary C compiler.

#include <stdint.h>

uint32_t Calls;

__attribute__((constructor)) static void construct(void) { Calls = 100; }

// Takes a char, 64 bytes aligned to 64, and where to put what it saw.
void inspect(void **Args) {
  uint32_t *Out = *(uint32_t **)Args[2];
  Out[0] = *(unsigned char *)Args[0];
  Out[1] = ((unsigned char *)Args[1])[63];
  Out[2] = (uintptr_t)Args[1] % 64;
  Out[3] = ++Calls;
}

// Takes a function and its argument.
void call(void **Args) { (*(void (**)(void *))Args[0])(*(void **)Args[1]); }

// Takes a word and where to put it, as one block.
void unpack(void **Args) {
  const struct {
    uint32_t Value, *Out;
  } *Block = Args[0];
  *Block->Out = Block->Value;
}
