// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Ends contexts and programs, with the handles of all that they own.

#ifndef OFFLOAD_RUNTIME_TEARDOWN_H
#define OFFLOAD_RUNTIME_TEARDOWN_H

#include "runtime/Handles.h"

namespace offload {

/// Waits for the context's work and for the calls that are using it. The result
/// is the first failure that nobody has seen.
Error closeContext(SharedParts &Shared, Context &Ctx);

/// Unloads the program, unless held work or a graph still needs it.
Error closeProgram(SharedParts &Shared, ProgramUse Use);

} // namespace offload

#endif // OFFLOAD_RUNTIME_TEARDOWN_H
