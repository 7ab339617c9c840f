// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Kernels whose parameters are awkward to lay out.

#include "Kernel.h"

KERNEL oneByte(uint8_t) {}

KERNEL smallAroundPointer(char First, int32_t *Out, short Last) {
  Out[localId()] = First + Last + localId();
}

KERNEL structAfterByte(uint8_t Byte, WordPair Pair, uint32_t *Out) {
  Out[localId()] = Byte + Pair.First + Pair.Second + localId();
}

KERNEL pointerInStruct(WrappedPointer Wrapped) {
  Wrapped.Out[localId()] = localId();
}

KERNEL callFunctionObject(ScaleAndAdd Body) { Body(globalId()); }

KERNEL storeLength(uint32_t *Begin, uint32_t *End) { *Begin = End - Begin; }

KERNEL endsInShort(uint32_t *Out, short Value) { *Out = Value; }

KERNEL oddAlignments(char Char, double Double, short Short, ByteBlock<3> Bytes,
                     ThreeWords Words, AlignedPair Pair, uint64_t *Out) {
  *Out++ = Char;
  *Out++ = static_cast<uint64_t>(Double);
  *Out++ = Short;
  for (uint8_t Byte : Bytes.Bytes)
    *Out++ = Byte;
  for (uint32_t Word : Words.Words)
    *Out++ = Word;
  *Out++ = Pair.First;
  *Out = Pair.Second;
}
