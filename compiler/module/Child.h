// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Runs a program without a shell, a temporary folder or any change to the
// state of this process.

#ifndef OFFLOAD_COMPILER_MODULE_CHILD_H
#define OFFLOAD_COMPILER_MODULE_CHILD_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/ErrorOr.h"

#include <optional>
#include <string>

namespace offload::compiler {

struct EndedChild {
  /// The start of its log, or else how it ended.
  std::string explain() const;

  /// As from waitpid. Absent if the application ignores SIGCHLD, or has reaped
  /// the child itself.
  std::optional<int> Status;
  std::string Output;
  std::string Log;
};

/// The child's standard streams are files that it can seek in.
llvm::ErrorOr<EndedChild> runChild(llvm::ArrayRef<std::string> Command,
                                   llvm::StringRef Input);

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_MODULE_CHILD_H
