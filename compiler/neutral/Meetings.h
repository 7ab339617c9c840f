// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Lets the lanes of a warp that runs in step wait for each other.

#ifndef OFFLOAD_COMPILER_NEUTRAL_MEETINGS_H
#define OFFLOAD_COMPILER_NEUTRAL_MEETINGS_H

#include "base/IR.h"

namespace offload::compiler {

/// Has lanes stop at barriers, at yields, and at lane operations whose mask
/// names one that is elsewhere. Once all have stopped, those go on that can. A
/// warp then comes to its one barrier together. Leaves the loops normalized.
void holdMeetings(llvm::Function &Kernel);

/// Does that, with the lane operations inlined, if lanes of one mask may meet
/// from two arms of a branch. Tells whether they may. Fails if one could be in
/// a recursive function.
llvm::Expected<bool> holdMeetingsIfSplit(llvm::Function &Kernel);

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_NEUTRAL_MEETINGS_H
