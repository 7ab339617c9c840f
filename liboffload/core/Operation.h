// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A submission as an object, for the queues that record or time their work.

#ifndef OFFLOAD_CORE_OPERATION_H
#define OFFLOAD_CORE_OPERATION_H

#include "common/PluginInterface.h"

#include "llvm/ADT/FunctionExtras.h"

namespace offload {

class Queue;
class StoredLaunch;

/// Shared, since a failure may name a kernel whose program is gone.
using KernelName = std::shared_ptr<const std::string>;

/// How a submission is called in a timeline and in messages.
struct WorkLabel {
  /// Such as "copy".
  const char *Kind;
  KernelName Kernel = nullptr;
  uint64_t Bytes = 0;
};

/// It has been checked, and owns all that it needs.
struct Operation {
  WorkLabel Label;
  llvm::unique_function<Error(Queue &)> Submit;
  /// The same without the core. Null if it needs host code, or memory whose
  /// kind may change.
  llvm::unique_function<Error(GenericQueueTy &)> Issue = nullptr;
  /// An address in each range that it names.
  llvm::SmallVector<const void *, 2> Addresses = {};
  std::shared_ptr<StoredLaunch> Launch = nullptr;
};

} // namespace offload

#endif // OFFLOAD_CORE_OPERATION_H
