// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Marks for the code that every launch, event and allocation runs. Beside a
// driver's call, a few hundred instructions are several percent.

#ifndef OFFLOAD_SUPPORT_HOT_H
#define OFFLOAD_SUPPORT_HOT_H

/// Makes a function part of its callers, which are in the same unit when the
/// core is compiled as one. GCC allows that for inline functions only.
#ifdef __clang__
#define OFFLOAD_HOT __attribute__((always_inline))
#else
#define OFFLOAD_HOT
#endif

/// With this model, reaching the variable takes one instruction, not a call.
#define OFFLOAD_HOT_THREAD_LOCAL                                               \
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local

#endif // OFFLOAD_SUPPORT_HOT_H
