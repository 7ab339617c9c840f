// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Submitted work, as one value. Queues issue it, hold it, record it in graphs
// and trace it.
//
// To add a kind: declare it here, and add it to Command. The compiler then asks
// for its label below, and for either a `lower` or a step in queue/Executor.

#ifndef OFFLOAD_COMMAND_COMMAND_H
#define OFFLOAD_COMMAND_COMMAND_H

#include "command/Location.h"
#include "timeline/Event.h"

namespace offload {

struct Launch {
  Symbol *Kernel;
  LaunchTy Details;
  /// A graph submits it under a lock, so host code must be left to a worker.
  bool IsReplayed = false;
};

struct Copy {
  enum class Path : uint8_t {
    Driver,
    /// The driver's too, with a small source that it reads at once.
    Inline,
    /// These two are staged through pinned buffers.
    Upload,
    Download,
    /// By the host, or by way of it.
    Host,
  };

  Location To;
  Location From;
  ExtentTy Extent;
  Path Way = Path::Driver;
};

struct Fill {
  Location To;
  ExtentTy Extent;
  ArrayRef<uint8_t> Pattern;
};

using Prefetch = PrefetchTy;

/// Makes an event. Submitting fills it in, and reads only whether it is timed.
struct Mark {
  Event *Marked;
};

struct Wait {
  const Event *Awaited;
};

/// It is never held, since the batch may change afterwards.
struct RunBatch {
  /// Null if the driver is to get the nodes, which form a chain.
  GenericBatchTy *Batch;
  ArrayRef<BatchNodeTy> Nodes;
  ArrayRef<KernelName> Kernels;
};

struct HostCall {
  ol_host_function_cb_t Callback;
  void *UserData;
};

struct NativeCall {
  olx_native_cb_t Callback;
  void *UserData;
};

/// Checked, plain data, which borrows from the caller. StoredCommand owns.
using Command = std::variant<Launch, Copy, Fill, Prefetch, Mark, Wait, RunBatch,
                             HostCall, NativeCall>;

// What a plugin gets, for the kinds that a driver can run.
inline LaunchTy lower(const Launch &Work, const Device &) {
  return Work.Details;
}
inline CopyTy lower(const Copy &Work, const Device &Dev) {
  return {Work.To.asEndFor(Dev), Work.From.asEndFor(Dev), Work.Extent,
          Work.Way == Copy::Path::Inline};
}
inline FillTy lower(const Fill &Work, const Device &Dev) {
  const size_t Size = Work.Pattern.size();
  return {Work.To.asEndFor(Dev), Work.Extent,
          Size <= FillTy::MaxPattern ? Work.Pattern.data() : nullptr, Size};
}
inline PrefetchTy lower(const Prefetch &Work, const Device &) { return Work; }
inline MarkTy lower(const Mark &Work, const Device &) {
  return {Work.Marked->Mark->Native.get()};
}
inline WaitTy lower(const Wait &Work, const Device &) {
  return {Work.Awaited->Mark->Native.get()};
}
inline RunBatchTy lower(const RunBatch &Work, const Device &) {
  return {Work.Batch, Work.Nodes};
}

template <typename Kind>
concept DeviceWork =
    requires(const Kind &Work, const Device &Dev) { lower(Work, Dev); };

/// How a submission is called in a trace and in messages.
struct WorkLabel {
  /// Such as "copy".
  const char *Kind;
  KernelName Kernel = nullptr;
  uint64_t Bytes = 0;
};

inline WorkLabel labelOf(const Command &Work) {
  return std::visit(
      llvm::makeVisitor(
          [](const Launch &It) -> WorkLabel {
            return {"kernel", It.Kernel->Name};
          },
          [](const Copy &It) -> WorkLabel {
            return {"copy", nullptr, It.Extent.bytes()};
          },
          [](const Fill &It) -> WorkLabel {
            return {"fill", nullptr, It.Extent.bytes()};
          },
          [](const Prefetch &It) -> WorkLabel {
            return {"prefetch", nullptr, It.Size};
          },
          [](const Mark &) -> WorkLabel { return {"event"}; },
          [](const Wait &) -> WorkLabel { return {"wait"}; },
          [](const RunBatch &) -> WorkLabel { return {"graph"}; },
          [](const HostCall &) -> WorkLabel { return {"host function"}; },
          [](const NativeCall &) -> WorkLabel { return {"native work"}; }),
      Work);
}

} // namespace offload

#endif // OFFLOAD_COMMAND_COMMAND_H
