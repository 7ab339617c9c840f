// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// For tests that repeat something many times, and watch the process grow.

#ifndef OFFLOAD_UNITTESTS_SUPPORT_SCALE_H
#define OFFLOAD_UNITTESTS_SUPPORT_SCALE_H

#include <cstdint>

namespace offload::test {

bool isSanitized();
/// Whether neither a sanitizer nor a simulator slows the test down.
bool runsAtFullSpeed();

inline uint32_t scaled(uint32_t Full, uint32_t Reduced) {
  return runsAtFullSpeed() ? Full : Reduced;
}

/// What the process has taken from its heap and not given back.
int64_t heapBytes();

} // namespace offload::test

#endif // OFFLOAD_UNITTESTS_SUPPORT_SCALE_H
