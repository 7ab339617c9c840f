// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "core/Marker.h"

#include <mutex>

namespace offload {

constexpr size_t MaxSpareMarkers = 16384;

void Marker::Release() {
  // Most markers have one owner, who needs no atomic operation.
  if (References.load(std::memory_order_acquire) != 1 &&
      References.fetch_sub(1, std::memory_order_acq_rel) != 1)
    return;
  References.store(0, std::memory_order_relaxed);
  Home.giveBack(std::unique_ptr<Marker>(this));
}

Expected<Ref<Marker>> MarkerPool::take() {
  {
    std::lock_guard Guard(Lock);
    if (!Spare.empty()) {
      Ref<Marker> Taken(Spare.back().release());
      Spare.pop_back();
      return Taken;
    }
  }
  auto Native = Device.createMarker(Context, Timed);
  if (!Native)
    return Native.takeError();
  return Ref<Marker>(new Marker(*this, std::move(*Native)));
}

void MarkerPool::giveBack(std::unique_ptr<Marker> Unused) {
  std::lock_guard Guard(Lock);
  if (Spare.size() < MaxSpareMarkers)
    Spare.push_back(std::move(Unused));
}

} // namespace offload
