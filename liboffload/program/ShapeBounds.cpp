// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "program/ShapeBounds.h"

#include <algorithm>
#include <array>

namespace offload {

ShapeBounds::ShapeBounds(const KernelInfoTy &Kernel, const DeviceInfoTy &Device)
    : MaxGroupSize(Kernel.MaxGroupSize) {
  using Triple = std::array<uint64_t, 3>;
  auto AsTriple = [](ol_dimensions_t Shape) {
    return Triple{Shape.x, Shape.y, Shape.z};
  };
  auto Allow = [&](size_t Word, uint64_t From, uint64_t To) {
    Least[Word / 4][Word % 4] = From;
    Span[Word / 4][Word % 4] = std::min<uint64_t>(To, UINT32_MAX) - From;
    if (From > To)
      MaxGroupSize = 0;
  };

  for (size_t Axis = 0; Axis < 3; ++Axis) {
    uint64_t MinItems = 1;
    uint64_t MaxItems = AsTriple(Device.MaxGroupShape)[Axis];
    if (Kernel.RequiredGroupShape) {
      uint64_t Required = AsTriple(*Kernel.RequiredGroupShape)[Axis];
      MinItems = std::max(MinItems, Required);
      MaxItems = std::min(MaxItems, Required);
    }
    // As many as fit with the largest group.
    uint64_t MaxGroups = AsTriple(Device.MaxGroupCounts)[Axis];
    if (Device.MaxItemsPerAxis != 0)
      MaxGroups = std::min(MaxGroups, Device.MaxItemsPerAxis /
                                          std::max(MinItems, MaxItems));
    Allow(Axis, 1, MaxGroups);
    Allow(3 + Axis, MinItems, MaxItems);
  }
  if (Kernel.StaticGroupMemory > Device.GroupMemorySize)
    MaxGroupSize = 0;
  Allow(6, 0, Device.GroupMemorySize - Kernel.StaticGroupMemory);
}

} // namespace offload
