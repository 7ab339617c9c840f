// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "common/StridedCopyPlan.h"

#include "llvm/Support/MathExtras.h"

namespace offload {
namespace {

constexpr uint64_t WidestUnit = 16;
constexpr uint32_t GroupSize = 256;
/// Every GPU takes this many along each axis. The kernel loops over the rest.
constexpr uint64_t MaxGroups = 65535;

} // namespace

size_t StridedCopyPlan::unitOf(const StridedEndTy &To, const StridedEndTy &From,
                               const ExtentTy &Extent) {
  size_t Bits = WidestUnit | Extent.Width;
  for (const StridedEndTy &End : {To, From})
    Bits |= uintptr_t(End.Address) | End.Pitches.Row | End.Pitches.Slice;
  return Bits & -Bits;
}

StridedCopyPlan::StridedCopyPlan(const StridedEndTy &To,
                                 const StridedEndTy &From,
                                 const ExtentTy &Extent)
    : To(To.Address), From(From.Address) {
  uint32_t Shift = llvm::countr_zero(unitOf(To, From, Extent));
  Layout = {To.Pitches.Row,        To.Pitches.Slice,
            From.Pitches.Row,      From.Pitches.Slice,
            Extent.Width >> Shift, Extent.Height,
            Extent.Depth,          Shift};
  uint32_t Along = llvm::bit_ceil(std::min<uint64_t>(Layout.Width, GroupSize));
  uint32_t Across = GroupSize / Along;
  auto Groups = [](uint64_t Items, uint64_t PerGroup) {
    return uint32_t(std::min(llvm::divideCeil(Items, PerGroup), MaxGroups));
  };
  Launch = {.GroupCounts = {Groups(Extent.Height, Across),
                            Groups(Layout.Width, Along),
                            Groups(Extent.Depth, 1)},
            .GroupShape = {Along, Across, 1},
            .NumArgs = std::size(Args),
            .Args = Args,
            .ArgSizes = ArgSizes};
}

Error repeatRowFromOneSource(GenericQueueTy &Queue, const StridedEndTy &To,
                             const ExtentTy &Extent) {
  StridedEndTy Row = {To, PitchesTy()};
  auto [Width, Height, Depth] = Extent;
  if (Error Err =
          Queue.copyExtent(To.at({.Y = 1}), Row, {Width, Height - 1, 1});
      Err || Depth == 1)
    return Err;
  return Queue.copyExtent(To.at({.Z = 1}), Row, {Width, Height, Depth - 1});
}

} // namespace offload
