// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "device/Marker.h"

namespace offload {

MarkerPool::~MarkerPool() {
  while (FreeMarkers)
    destroy(std::exchange(FreeMarkers, FreeMarkers->NextFree));
}

Error MarkerPool::make(Ref<Marker> &Taken) {
  auto Native = Device.createMarker(Context, Timed);
  if (Native)
    Taken = new Marker(*this, std::move(*Native));
  return Native.takeError();
}

void MarkerPool::destroy(Marker *Unused) { delete Unused; }

} // namespace offload
