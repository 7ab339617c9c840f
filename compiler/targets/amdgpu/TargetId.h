// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A target ID is a processor and its settings, as in gfx90a or gfx90a:xnack-.

#ifndef OFFLOAD_COMPILER_TARGETS_AMDGPU_TARGETID_H
#define OFFLOAD_COMPILER_TARGETS_AMDGPU_TARGETID_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace offload::compiler {

/// Whether it names a processor, and only features that it has.
bool isAMDGPUTarget(llvm::StringRef TargetId);

llvm::StringRef processorOf(llvm::StringRef TargetId);

/// As in xnack+.
llvm::SmallVector<llvm::StringRef> settingsOf(llvm::StringRef TargetId);

/// The oldest version that the target can have, so that old runtimes load it.
unsigned codeObjectVersion(llvm::StringRef TargetId);

unsigned waveSizeOf(llvm::StringRef TargetId);

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_TARGETS_AMDGPU_TARGETID_H
