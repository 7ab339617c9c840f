// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "amdgpu/SpareRings.h"

namespace offload::amdgpu {
namespace {

struct SpareRing {
  hsa_agent_t On;
  hsa_queue_t *Native;
  bool IsUsable;
};

constinit Mutex<Rank::Table> SparesLock;

/// Never destroyed, since the library may be shut down at exit.
std::vector<SpareRing> &spareRings() {
  static auto *All = new std::vector<SpareRing>;
  return *All;
}

} // namespace

void keepSpareRing(const Agent &GPU, hsa_queue_t *Native, bool IsUsable) {
  std::lock_guard Guard(SparesLock);
  spareRings().push_back({GPU.Handle, Native, IsUsable});
}

hsa_queue_t *takeSpareRing(const Agent &GPU) {
  std::lock_guard Guard(SparesLock);
  const auto Found = llvm::find_if(spareRings(), [&](const SpareRing &Spare) {
    return Spare.IsUsable && Spare.On.handle == GPU.Handle.handle &&
           Spare.Native->size == GPU.RingSize;
  });
  if (Found == spareRings().end())
    return nullptr;
  hsa_queue_t *Native = Found->Native;
  spareRings().erase(Found);
  return Native;
}

void destroySpareRings(const HSA &Api) {
  std::unique_lock Guard(SparesLock);
  const std::vector<SpareRing> All = std::exchange(spareRings(), {});
  Guard.unlock();
  for (const SpareRing &Spare : All)
    Api.hsa_queue_destroy(Spare.Native);
}

} // namespace offload::amdgpu
