// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A run of launches and marks, with its own copy of their arguments.

#ifndef OFFLOAD_BATCH_BATCH_H
#define OFFLOAD_BATCH_BATCH_H

#include "device/Marker.h"

namespace offload {

class Batch {
public:
  /// Whether its arguments are plain values, and not too many to copy.
  static bool canHold(const LaunchTy &Launch);
  void add(const LaunchTy &Launch);
  void add(Ref<Marker> Mark) { Nodes.push_back({.Mark = std::move(Mark)}); }
  void clear();

  size_t size() const { return Nodes.size(); }
  size_t numLaunches() const { return NumLaunches; }

  /// Drops the marks that nobody else has. Gives those behind the last launch,
  /// which cost less on their own, and drops them too.
  llvm::SmallVector<Ref<Marker>, 2> seal();

  // For a sealed one.
  /// Not for a copy, whose arguments would be the original's.
  DeviceCommand operator[](size_t Index) const;
  /// Both say where the marks are. The first also says which kernels run.
  uint64_t hashOfKernels() const;
  uint64_t hashOfShape() const;
  bool hasShapeOf(const Batch &Other) const;
  /// \p Other has this one's shape.
  bool differsAt(size_t Index, const Batch &Other) const;
  bool
  launchesAnyOf(llvm::function_ref<bool(const GenericKernelTy *)> Wanted) const;

private:
  struct Node {
    /// Its pointers are set by seal. A mark's has no kernel.
    LaunchTy Launch = {};
    Ref<Marker> Mark;
    size_t FirstByte = 0, NumBytes = 0;
  };

  std::vector<Node> Nodes;
  size_t NumLaunches = 0;
  // Of all arguments in turn.
  std::vector<size_t> Sizes;
  std::vector<void *> Pointers;
  llvm::SmallVector<char, 0> Bytes;
};

} // namespace offload

#endif // OFFLOAD_BATCH_BATCH_H
