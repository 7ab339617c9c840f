// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The work that a plugin's queue takes. It is plain data, and what it points to
// lasts only for the call, unless it is the memory to work on.

#ifndef OFFLOAD_PLUGINS_COMMON_DEVICECOMMAND_H
#define OFFLOAD_PLUGINS_COMMON_DEVICECOMMAND_H

#include "support/Error.h"
#include "support/Strides.h"

#include "llvm/Support/MathExtras.h"

#include <variant>

namespace offload {

class GenericBatchTy;
class GenericDeviceTy;
class GenericKernelTy;
class GenericMarkerTy;

inline uint64_t volumeOf(ol_dimensions_t Shape) {
  return llvm::SaturatingMultiply<uint64_t>(uint64_t(Shape.x) * Shape.y,
                                            Shape.z);
}

struct LaunchTy {
  GenericKernelTy *Kernel;
  ol_dimensions_t GroupCounts;
  ol_dimensions_t GroupShape;
  uint32_t DynamicGroupMemory;
  bool Cooperative;
  /// The values may be unaligned. A null one asks for group-local memory of its
  /// size.
  size_t NumArgs;
  void *const *Args;
  const size_t *ArgSizes;
};

/// One end of a copy or a fill, at any alignment.
struct MemoryEndTy {
  /// Where \p Part starts.
  MemoryEndTy at(const Pieces::Piece &Part) const {
    return {static_cast<char *>(Address) + Part.offset(Pitches), Device,
            Pitches};
  }

  void *Address;
  /// Whose device or managed memory it is: a device of the queue's plugin, or
  /// null for host memory. That is pinned, unless the device shares the host's
  /// memory or has it, CopyTy says otherwise, or the queue's native handle was
  /// handed out and the extent is one row.
  GenericDeviceTy *Device;
  PitchesTy Pitches = {};
};

/// No byte is in both ends, and the extent is simplified. A plugin must not
/// make a driver call for each row.
struct CopyTy {
  MemoryEndTy To;
  MemoryEndTy From;
  ExtentTy Extent;
  /// The source is one row, may be pageable, and has DeviceInfoTy::
  /// MaxInlineUpload bytes at most. It is read before submit returns, which
  /// does not wait for the queue.
  bool IsInline = false;
};

/// Each row of the simplified extent starts with the pattern.
struct FillTy {
  static constexpr size_t MaxPattern = 256;

  MemoryEndTy To;
  ExtentTy Extent;
  /// Null if it is longer than MaxPattern. It then lies at To already.
  const uint8_t *Pattern;
  size_t PatternSize;
};

/// A hint about managed memory, which a plugin may ignore.
struct PrefetchTy {
  const void *Address;
  size_t Size;
  bool ToHost;
};

/// The marker is of the queue's own device and context.
struct MarkTy {
  GenericMarkerTy *Marker;
  /// The core wants it for itself. While the application captures the native
  /// queue's work, it is refused with UNSUPPORTED and spoils nothing.
  bool IsOwn = false;
};

/// The marker is recorded, by the same driver, and in the same context if those
/// are isolated. If its work fails, this queue must not hang, and should fail.
struct WaitTy {
  GenericMarkerTy *Marker;
};

struct BatchNodeTy;

/// The batch is of the queue's device and context.
struct RunBatchTy {
  GenericBatchTy *Batch;
  /// What it does now, unless batches are BatchKind::Kept.
  ArrayRef<BatchNodeTy> Nodes = {};
  /// A hint that the queue is about to be drained.
  bool IsAwaited = false;
};

using DeviceCommand = std::variant<LaunchTy, CopyTy, FillTy, PrefetchTy, MarkTy,
                                   WaitTy, RunBatchTy>;

} // namespace offload

#endif // OFFLOAD_PLUGINS_COMMON_DEVICECOMMAND_H
