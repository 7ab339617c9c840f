// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Turns the overflow of a worker's stack into a result.

#ifndef OFFLOAD_PLUGINS_HOST_STACKOVERFLOW_H
#define OFFLOAD_PLUGINS_HOST_STACKOVERFLOW_H

#include "support/Error.h"

namespace offload::host {

/// Where the handler runs, since the thread's own stack is used up by then.
class SignalStack {
public:
  SignalStack();
  SignalStack(const SignalStack &) = delete;
  ~SignalStack();

private:
  char Memory[256 << 10];
  bool IsOurs = false;
};

/// Puts a handler of SIGSEGV before the application's, unless it is there. That
/// gets every signal but the overflows in the next function.
void catchStackOverflows();

/// Runs \p Kernel on this thread, which has a SignalStack, and gives false if
/// it was abandoned for want of stack. Unless \p Object is null, only code of
/// the shared object at that address is abandoned, since others' may hold a
/// lock.
bool runWithinStack(llvm::function_ref<void()> Kernel,
                    const void *Object = nullptr);

} // namespace offload::host

#endif // OFFLOAD_PLUGINS_HOST_STACKOVERFLOW_H
