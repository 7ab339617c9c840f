// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Between the module and its worker, which is run as
//   compiler-worker VERSION PRODUCT PROCESSOR MATHS-LIBRARY < bitcode > reply

#ifndef OFFLOAD_COMPILER_MODULE_WORKERPROTOCOL_H
#define OFFLOAD_COMPILER_MODULE_WORKERPROTOCOL_H

#include "OffloadAPI.h"

namespace offload::compiler {

/// It lies beside the module.
constexpr char WorkerName[] = "compiler-worker";
/// An upgrade may replace the worker while a process has the module open.
constexpr char WorkerVersion[] = "1";

/// Starts the reply, since the exit status may be lost. The image follows it,
/// or the sentence of a failure, or until it is final, what to add to that.
struct ReplyHeader {
  /// While the worker runs, what its death would mean.
  ol_errc_t Code;
  uint32_t IsFinal;
};

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_MODULE_WORKERPROTOCOL_H
