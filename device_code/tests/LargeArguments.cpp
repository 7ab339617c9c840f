// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Kernels whose parameters take more room than some devices have.

#include "Kernel.h"

template <unsigned Size>
[[gnu::always_inline]] static void copyBlock(const ByteBlock<Size> &Block,
                                             uint8_t *Out) {
  for (uint32_t I = localId(); I < Size; I += groupSize())
    Out[I] = Block.Bytes[I];
}

// NOLINTBEGIN(performance-unnecessary-value-param): that is what they test.
KERNEL copy4000(ByteBlock<4000> Block, uint8_t *Out) { copyBlock(Block, Out); }
KERNEL copy4100(ByteBlock<4100> Block, uint8_t *Out) { copyBlock(Block, Out); }
KERNEL copy32000(ByteBlock<32000> Block, uint8_t *Out) {
  copyBlock(Block, Out);
}
// NOLINTEND(performance-unnecessary-value-param)
