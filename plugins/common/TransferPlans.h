// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Turns a fill or a copy into launches of the kernels in device_code/, or into
// simpler copies.

#ifndef OFFLOAD_PLUGINS_COMMON_TRANSFERPLANS_H
#define OFFLOAD_PLUGINS_COMMON_TRANSFERPLANS_H

#include "common/DeviceCommand.h"
#include "common/DeviceInfo.h"

namespace offload {

/// Gets a launch whose kernel is still to be set.
using LaunchFn = llvm::function_ref<Error(LaunchTy &)>;
using CopyFn = llvm::function_ref<Error(const CopyTy &)>;

inline CopyTy simplified(CopyTy Copy) {
  if (!Copy.Extent.isOneRow())
    simplify(Copy.Extent, Copy.To.Pitches, Copy.From.Pitches);
  return Copy;
}

/// The first row, by `fill` of Fill.c, or without a pattern by its `repeat`.
Error planFill(const DeviceInfoTy &Info, const FillTy &Fill, LaunchFn Launch);
/// One row, by Copy.c.
Error planCopy(const DeviceInfoTy &Info, const CopyTy &Copy, LaunchFn Launch);
/// By StridedCopy.c. The source's pitches may be 0, to repeat a row.
Error planStridedCopy(const CopyTy &Copy, LaunchFn Launch);
/// The widest access, up to 16 bytes, that every row is aligned for.
size_t unitOf(const CopyTy &Copy);

// By Small.c, if a kernel is as quick as the driver's own way. The launch has
// the kernel of DeviceInfoTy::ForBatches.
bool isSmall(const DeviceInfoTy &Info, const FillTy &Fill);
bool isSmall(const DeviceInfoTy &Info, const CopyTy &Copy);
Error planSmall(const DeviceInfoTy &Info, const FillTy &Fill, LaunchFn Launch);
/// An inline copy's source is read now, and becomes the second argument.
Error planSmall(const DeviceInfoTy &Info, const CopyTy &Copy, LaunchFn Launch);

/// Doubles the first \p Period bytes until they cover the first row.
Error repeatByDoubling(const FillTy &Fill, size_t Period, CopyFn Copy);
/// Copies the first row to all the others: with two copies at most if those may
/// have source pitches of 0, and otherwise by doubling.
Error repeatFirstRow(const FillTy &Fill, bool TakesZeroPitches, CopyFn Copy);

} // namespace offload

#endif // OFFLOAD_PLUGINS_COMMON_TRANSFERPLANS_H
