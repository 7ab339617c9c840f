// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Native markers, pooled and shared.

#ifndef OFFLOAD_CORE_MARKER_H
#define OFFLOAD_CORE_MARKER_H

#include "common/PluginInterface.h"
#include "core/Locks.h"
#include "core/Ref.h"

namespace offload {

class MarkerPool;

/// Goes back to its pool with the last reference. Whoever holds one must keep
/// the pool's context alive.
class Marker {
public:
  Marker(MarkerPool &Home, std::unique_ptr<GenericMarkerTy> Native)
      : Native(std::move(Native)), Home(Home) {}

  // NOLINTBEGIN(readability-identifier-naming): IntrusiveRefCntPtr's names.
  void Retain() {
    if (References.load(std::memory_order_relaxed) == 0)
      References.store(1, std::memory_order_relaxed);
    else
      References.fetch_add(1, std::memory_order_relaxed);
  }
  void Release();
  // NOLINTEND(readability-identifier-naming)

  const std::unique_ptr<GenericMarkerTy> Native;

private:
  MarkerPool &Home;
  std::atomic<unsigned> References = 0;
};

class MarkerPool {
public:
  MarkerPool(GenericDeviceTy &Device, GenericContextTy &Context, bool Timed)
      : Device(Device), Context(Context), Timed(Timed) {}

  Expected<Ref<Marker>> take();

private:
  friend class Marker;
  void giveBack(std::unique_ptr<Marker> Unused);

  GenericDeviceTy &Device;
  GenericContextTy &Context;
  const bool Timed;
  SpinLock Lock;
  std::vector<std::unique_ptr<Marker>> Spare;
};

} // namespace offload

#endif // OFFLOAD_CORE_MARKER_H
