// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What the transformation and the runtime inside each host image agree on.

#ifndef OFFLOAD_COMPILER_HOST_RUNTIME_PROTOCOL_H
#define OFFLOAD_COMPILER_HOST_RUNTIME_PROTOCOL_H

#include <stdint.h>

// Declared by the runtime; the transformation replaces their calls.
#define OFFLOAD_CURRENT_ITEM "offload.current_item"
#define OFFLOAD_STOP "offload.stop"
#define OFFLOAD_SUSPEND "offload.suspend"
#define OFFLOAD_CONVERGE "offload.converge"

// Defined by the runtime; the transformation adds their calls.
#define OFFLOAD_RUN_IN_LOOPS "offload.run_in_loops"
#define OFFLOAD_RUN_IN_TURNS "offload.run_in_turns"
#define OFFLOAD_ARGUMENTS "offload.arguments"
#define OFFLOAD_STATIC_MEMORY "offload.static_memory"
#define OFFLOAD_DYNAMIC_MEMORY "offload.dynamic_memory"
/// Before the name of the LLVM intrinsic that a function stands in for.
#define OFFLOAD_STAND_IN "offload."

namespace offload::host_runtime {

/// What a kernel's body returns. From FirstResumePoint on, the work-item is
/// suspended, and goes on when the body is called with that value.
enum Step : uint32_t {
  Start,
  Returned,
  Trapped,
  FirstResumePoint,
};

} // namespace offload::host_runtime

#endif // OFFLOAD_COMPILER_HOST_RUNTIME_PROTOCOL_H
