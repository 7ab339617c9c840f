// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// __bf16, which only some devices can compute with.

#ifndef OFFLOAD_COMPILER_NEUTRAL_BFLOAT_H
#define OFFLOAD_COMPILER_NEUTRAL_BFLOAT_H

#include "base/IR.h"

namespace offload::compiler {

/// Leaves only its bits, as integers, and computes in wider types.
llvm::Error removeBFloat(llvm::Module &M);

/// What a device has an instruction for.
struct BFloatInstructions {
  bool FusedMultiplyAdd = false;
  bool FromIntegers = false;
};

/// For devices that keep the type. Without the instruction, LLVM would round to
/// float first.
void roundBFloatOnce(llvm::Function &F, BFloatInstructions Has = {});

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_NEUTRAL_BFLOAT_H
