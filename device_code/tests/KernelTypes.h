// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The types that the test kernels share with the tests.

#ifndef OFFLOAD_DEVICE_CODE_TESTS_KERNELTYPES_H
#define OFFLOAD_DEVICE_CODE_TESTS_KERNELTYPES_H

#include <stdint.h>

struct WordPair {
  uint32_t First, Second;
};

struct WrappedPointer {
  uint32_t *Out;
};

/// What a SYCL compiler makes of a lambda: its captures, and its body.
struct ScaleAndAdd {
  void operator()(uint32_t Index) const {
    if (Index < Count)
      Out[Index] += Factor * In[Index];
  }

  uint8_t Factor;
  const uint32_t *In;
  uint32_t *Out;
  uint16_t Count;
};

struct ThreeWords {
  uint32_t Words[3];
};

struct alignas(16) AlignedPair {
  uint64_t First, Second;
};

template <unsigned Size> struct ByteBlock {
  uint8_t Bytes[Size];
};

/// What one work-item of `laneOperations` found.
struct LaneResults {
  uint64_t Ballot, MatchAny, MatchAll, MatchNone, Wide;
  uint32_t Lane, Lanes, First, Next, Sum, Scan, EvenSum;
};

struct AtomicResults {
  uint64_t WideSum;
  uint32_t Count, Maximum, Bits, SwappedCount;
  float FloatSum;
};

constexpr uint32_t DestructorMark = 0xD7;
constexpr uint32_t MixedStaticBytes = 1024;
constexpr uint32_t WordsPerLane = 6;

#endif // OFFLOAD_DEVICE_CODE_TESTS_KERNELTYPES_H
