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

StridedCopyPlan::StridedCopyPlan(const StridedEndTy &To,
                                 const StridedEndTy &From,
                                 const ExtentTy &Extent)
    : To(To.Address), From(From.Address) {
  uint32_t Shift = llvm::countr_zero(
      WidestUnit | Extent.Width | uintptr_t(To.Address) | To.Pitches.Row |
      To.Pitches.Slice | uintptr_t(From.Address) | From.Pitches.Row |
      From.Pitches.Slice);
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
  auto CopyTo = [&](size_t Offset, const ExtentTy &Part) {
    StridedEndTy Target = To;
    Target.Address = static_cast<char *>(To.Address) + Offset;
    return Queue.copyStrided(Target, {To, PitchesTy()}, Part);
  };
  if (Error Err = CopyTo(To.Pitches.Row, {Extent.Width, Extent.Height - 1, 1}))
    return Err;
  if (Extent.Depth == 1)
    return Error::success();
  return CopyTo(To.Pitches.Slice,
                {Extent.Width, Extent.Height, Extent.Depth - 1});
}

} // namespace offload
