// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Native markers, pooled and shared.

#ifndef OFFLOAD_DEVICE_MARKER_H
#define OFFLOAD_DEVICE_MARKER_H

#include "common/PluginInterface.h"
#include "support/Hot.h"
#include "support/Mutex.h"
#include "support/Ref.h"

namespace offload {

class MarkerPool;

/// Goes back to its pool with the last reference. Whoever holds one must keep
/// the pool's context alive.
class Marker {
public:
  Marker(MarkerPool &Pool, std::unique_ptr<GenericMarkerTy> Native)
      : Native(std::move(Native)), Pool(Pool) {}

  // NOLINTBEGIN(readability-identifier-naming): IntrusiveRefCntPtr's names.
  void Retain() {
    if (References.load(std::memory_order_relaxed) == 0)
      References.store(1, std::memory_order_relaxed);
    else
      References.fetch_add(1, std::memory_order_relaxed);
  }
  inline void Release();
  // NOLINTEND(readability-identifier-naming)

  bool isShared() const {
    return References.load(std::memory_order_acquire) != 1;
  }

  const std::unique_ptr<GenericMarkerTy> Native;

private:
  friend class MarkerPool;

  MarkerPool &Pool;
  Marker *NextFree = nullptr;
  std::atomic<unsigned> References = 0;
};

class MarkerPool {
public:
  MarkerPool(GenericDeviceTy &Device, GenericContextTy &Context, bool Timed)
      : Device(Device), Context(Context), Timed(Timed) {}

  ~MarkerPool();

  /// \p Taken is null.
  OFFLOAD_HOT Error take(Ref<Marker> &Taken) {
    Lock.lock();
    Marker *Reused = FreeMarkers;
    if (LLVM_UNLIKELY(!Reused)) {
      Lock.unlock();
      return make(Taken);
    }
    FreeMarkers = Reused->NextFree;
    --NumFree;
    Lock.unlock();
    Taken = Reused;
    return Error::success();
  }

private:
  friend class Marker;
  static constexpr size_t MaxFree = 16384;

  [[gnu::noinline]] Error make(Ref<Marker> &Taken);
  [[gnu::noinline]] static void destroy(Marker *Unused);

  OFFLOAD_HOT void giveBack(Marker *Unused) {
    std::unique_lock Guard(Lock);
    if (LLVM_UNLIKELY(NumFree == MaxFree)) {
      Guard.unlock();
      return destroy(Unused);
    }
    Unused->NextFree = std::exchange(FreeMarkers, Unused);
    ++NumFree;
  }

  GenericDeviceTy &Device;
  GenericContextTy &Context;
  const bool Timed;
  Mutex<Rank::Table, SpinLock> Lock;
  Marker *FreeMarkers = nullptr;
  size_t NumFree = 0;
};

OFFLOAD_HOT void Marker::Release() {
  // Most markers have one owner, who needs no atomic operation.
  if (LLVM_UNLIKELY(isShared()) &&
      References.fetch_sub(1, std::memory_order_acq_rel) != 1)
    return;
  References.store(0, std::memory_order_relaxed);
  Pool.giveBack(this);
}

} // namespace offload

#endif // OFFLOAD_DEVICE_MARKER_H
