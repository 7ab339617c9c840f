// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What the test and the references share.

#ifndef OFFLOAD_UNITTESTS_KERNELS_PLAIN_ITEM_H
#define OFFLOAD_UNITTESTS_KERNELS_PLAIN_ITEM_H

#include <stdint.h>

/// Each work-item has so many words of input, and of output that start as 0.
constexpr uint32_t ItemWords = 16;

using ItemFunction = void(uint64_t *Out, const uint64_t *In);

struct PlainKernel {
  const char *Image;
  const char *Name;
  ItemFunction *Reference;
  /// If not 0, the output is doubles that may be off by this part.
  double Tolerance;
};

struct Reference {
  explicit Reference(const PlainKernel &Added);
};

#endif // OFFLOAD_UNITTESTS_KERNELS_PLAIN_ITEM_H
