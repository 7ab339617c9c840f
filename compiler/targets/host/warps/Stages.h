// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The stages that make the code for a warp, in their order. All their functions
// have the parameters of host_runtime::WarpParam.

#ifndef OFFLOAD_COMPILER_TARGETS_HOST_WARPS_STAGES_H
#define OFFLOAD_COMPILER_TARGETS_HOST_WARPS_STAGES_H

#include "base/Backend.h"
#include "neutral/Divergence.h"
#include "targets/host/Kernels.h"

namespace offload::compiler::host {

using host_runtime::Layout;

/// That of a cache line, and of the widest vectors.
constexpr uint64_t FrameAlignment = 64;

// ItemFunction.cpp
/// A copy of the kernel for one work-item, with all that it calls inlined.
llvm::Function &makeItemFunction(const Kernel &Run, const Backend &Target);

/// Whether it uses its own x and its group's only for its position in the grid.
bool seesOnlyGridX(llvm::Function &Item, uint32_t RequiredWidth);

/// Spells its ids with the lane and the parameters, and leaves it legal, with
/// branches alone, and with barriers that its warp reaches together.
llvm::Error specialize(llvm::Function &Item, const Kernel &Run, Layout Kind,
                       unsigned Width, const Backend &Target);

// Obstacles.cpp
/// Fails on what lanes that run in step cannot do.
llvm::Error checkForWarps(llvm::Function &Item);

// PrivateMemory.cpp
/// Moves its variables into the warp's frame, behind \p Size, which grows.
void placePrivateVariables(llvm::Function &Item, unsigned Width,
                           uint64_t &Size);

// Linearize.cpp
struct WarpCode {
  llvm::Function *Code;
  /// Neighbouring lanes use memory that is not neighbouring.
  bool Scatters;
};

/// Makes a function in which each block runs for the lanes that have come to
/// it. It still calls Op::Barrier. The two share their debug information.
WarpCode vectorize(llvm::Function &Item, Layout Kind, unsigned Width,
                   VectorUnit Unit);

// Comparisons.cpp
/// Leaves no comparison or difference of vectors of pointers.
void compareAddressesAsIntegers(llvm::Function &Warp);

// Resumption.cpp
/// Makes it return at each barrier, and go on from StepParam. What it needs
/// afterwards goes into its frame, behind \p Size, which grows.
void returnAtBarriers(llvm::Function &Warp, uint64_t &Size);

/// LLVM's time grows faster than the size of a function, or of a loop.
constexpr unsigned MaxBarriersInPiece = 32;

/// Has that code call pieces for a few barriers each. Gives them, or the code
/// itself if it stays whole.
llvm::SmallVector<llvm::Function *> splitBySteps(llvm::Function &Warp);

} // namespace offload::compiler::host

#endif // OFFLOAD_COMPILER_TARGETS_HOST_WARPS_STAGES_H
