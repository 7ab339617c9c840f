// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "core/Marker.h"

namespace offload {

MarkerPool::~MarkerPool() {
  while (Spare)
    destroy(std::exchange(Spare, Spare->NextSpare));
}

Error MarkerPool::make(Ref<Marker> &Made) {
  auto Native = Device.createMarker(Context, Timed);
  if (Native)
    Made = new Marker(*this, std::move(*Native));
  return Native.takeError();
}

void MarkerPool::destroy(Marker *Unused) { delete Unused; }

} // namespace offload
