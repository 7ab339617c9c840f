// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Each file here is built twice: as kernels, and with REFERENCE as an ordinary
// program without optimisation. PlainTest.cpp compares the two.

#ifndef OFFLOAD_UNITTESTS_KERNELS_PLAIN_PLAIN_H
#define OFFLOAD_UNITTESTS_KERNELS_PLAIN_PLAIN_H

#include "Item.h"

#ifdef REFERENCE
#define EACH_ITEM_WITHIN(Tolerance, Name)                                      \
  static ItemFunction Name;                                                    \
  static const Reference Name##Reference({REFERENCE, #Name, Name, Tolerance}); \
  static void Name(uint64_t *Out, const uint64_t *In)
#else
#include "Kernel.h"
#define EACH_ITEM_WITHIN(Tolerance, Name)                                      \
  static ItemFunction Name##Item;                                              \
  KERNEL Name(uint64_t *Out, const uint64_t *In) {                             \
    Name##Item(Out + globalId() * ItemWords, In + globalId() * ItemWords);     \
  }                                                                            \
  static void Name##Item(uint64_t *Out, const uint64_t *In)
#endif
#define EACH_ITEM(Name) EACH_ITEM_WITHIN(0, Name)

template <typename T, int Count>
using Vector [[clang::ext_vector_type(Count)]] = T;

/// A multiple of 1/256 from -4 to 4.
static inline float smallReal(uint64_t Word) {
  return (static_cast<int>(Word % 2048) - 1024) / 256.0F;
}

/// As a function with a tolerance gives its results.
static inline uint64_t real(double Value) {
  return __builtin_bit_cast(uint64_t, Value);
}

/// A number of any magnitude up to its type's.
template <typename T> T anySize(uint64_t Word) {
  return static_cast<T>(Word >> 8) >> (Word % (8 * sizeof(T)));
}

#endif // OFFLOAD_UNITTESTS_KERNELS_PLAIN_PLAIN_H
