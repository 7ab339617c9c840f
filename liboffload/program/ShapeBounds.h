// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A kernel's and its device's limits on a launch, merged for one quick test.

#ifndef OFFLOAD_PROGRAM_SHAPEBOUNDS_H
#define OFFLOAD_PROGRAM_SHAPEBOUNDS_H

#include "common/DeviceInfo.h"

#include <cstring>

namespace offload {

class ShapeBounds {
public:
  ShapeBounds() = default;
  ShapeBounds(const KernelInfoTy &Kernel, const DeviceInfoTy &Device);

  /// True only for a valid shape. False asks for the full checks.
  bool admit(const ol_kernel_launch_size_args_t &Shape) const {
    Words Given[2];
    static_assert(sizeof(Given) ==
                  sizeof(Shape) -
                      offsetof(ol_kernel_launch_size_args_t, NumGroups));
    std::memcpy(Given,
                reinterpret_cast<const char *>(&Shape) + sizeof(Shape) -
                    sizeof(Given),
                sizeof(Given));
    auto Outside = Halves((Given[0] - Least[0] > Span[0]) |
                          (Given[1] - Least[1] > Span[1]));
    const ol_dimensions_t &Group = Shape.GroupSize;
    return (Outside[0] | Outside[1]) == 0 &&
           uint64_t(Group.x) * Group.y * Group.z - 1 < MaxGroupSize;
  }

private:
  using Words = uint32_t __attribute__((vector_size(16)));
  using Halves = uint64_t __attribute__((vector_size(16)));

  /// For the group counts, the group size, and both halves of the dynamic
  /// memory's size, as they lie in the caller's struct.
  Words Least[2] = {};
  Words Span[2] = {};
  uint32_t MaxGroupSize = 0;
};

} // namespace offload

#endif // OFFLOAD_PROGRAM_SHAPEBOUNDS_H
