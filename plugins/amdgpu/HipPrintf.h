// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Prints what a HIP kernel has sent for one call of printf.

#ifndef OFFLOAD_PLUGINS_AMDGPU_HIPPRINTF_H
#define OFFLOAD_PLUGINS_AMDGPU_HIPPRINTF_H

#include "support/Error.h"

namespace offload::amdgpu {

/// \p Words has the stream, the format and the arguments. A number takes a
/// word, and a string as many as hold it with its end. None of it is trusted.
/// Gives what printf would.
int64_t printForKernel(ArrayRef<uint64_t> Words);

} // namespace offload::amdgpu

#endif // OFFLOAD_PLUGINS_AMDGPU_HIPPRINTF_H
