// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "amdgpu/Ring.h"

#include "amdgpu/Faults.h"
#include "amdgpu/SpareRings.h"

#include <cstring>

namespace offload::amdgpu {
namespace {

hsa_amd_queue_priority_t nativePriority(olx_priority_t Priority) {
  return Priority == OLX_PRIORITY_HIGH  ? HSA_AMD_QUEUE_PRIORITY_HIGH
         : Priority == OLX_PRIORITY_LOW ? HSA_AMD_QUEUE_PRIORITY_LOW
                                        : HSA_AMD_QUEUE_PRIORITY_NORMAL;
}

} // namespace

Packet Packet::barrier(hsa_signal_t First, hsa_signal_t Second) {
  return {.Barrier = {.header = header(HSA_PACKET_TYPE_BARRIER_AND),
                      .dep_signal = {First, Second}}};
}

Expected<std::unique_ptr<Ring>> Ring::create(Agent &GPU,
                                             olx_priority_t Priority) {
  const HSA &Api = GPU.Api;
  hsa_queue_t *Native = takeSpareRing(GPU);
  const bool IsNew = !Native;
  if (IsNew) {
    std::lock_guard Guard(GPU.RingCreationLock);
    if (Error Err = ROCR_CALL(
            hsa_queue_create, GPU.Handle, GPU.RingSize, HSA_QUEUE_TYPE_MULTI,
            onRingError, GPU.nativeHandle(), UINT32_MAX, UINT32_MAX, &Native))
      return Err;
  }
  std::unique_ptr<Ring> Created(new Ring(Api, Native, &GPU));
  Created->ReadIndex = Created->EndOfOurs = Created->writeIndex();
  // For timed events. The hardware reads this when it first takes up the ring.
  if (Error Err = ROCR_CALL(hsa_amd_profiling_set_profiler_enabled, Native, 1))
    return Err;
  // Whoever had its handle may have confined it to some compute units. ROCr
  // answers with a remark if the user has confined all rings.
  if (!IsNew)
    Api.hsa_amd_queue_cu_set_mask(Native, 0, nullptr);
  if (!IsNew || Priority != OLX_PRIORITY_NORMAL)
    if (Error Err = ROCR_CALL(hsa_amd_queue_set_priority, Native,
                              nativePriority(Priority)))
      return Err;
  return Created;
}

Expected<std::unique_ptr<Ring>> Ring::wrap(const HSA &Api,
                                           hsa_queue_t *Native) {
  if (Error Err = ROCR_CALL(hsa_amd_profiling_set_profiler_enabled, Native, 1))
    return Err;
  return std::unique_ptr<Ring>(new Ring(Api, Native, nullptr));
}

/// ROCr tells of a trap only to the callback that the ring was made with. But
/// it suspends the ring, and then refuses to set its priority. ROCr 7 also
/// suspends rings briefly, hence the second look.
bool Ring::looksStopped() {
  const uint64_t Now = Api.hsa_queue_load_read_index_scacquire(Native);
  const bool IsSuspended =
      std::exchange(StalledAt, Now) == Now &&
      Api.hsa_amd_queue_set_priority(Native, HSA_AMD_QUEUE_PRIORITY_NORMAL) ==
          HSA_STATUS_ERROR_INVALID_QUEUE;
  return std::exchange(WasSuspended, IsSuspended) && IsSuspended;
}

void Ring::halt() {
  // ROCr may still be handling the fault of an evicted one.
  if (MadeOn && !MadeOn->IsEvicted)
    Api.hsa_queue_inactivate(Native);
}

void Ring::close() {
  if (!MadeOn)
    return;
  const bool IsUsable = !IsStuck && !MadeOn->fault() && !hasForeignPackets();
  if (!IsUsable)
    halt();
  keepSpareRing(*MadeOn, Native, IsUsable);
  MadeOn = nullptr;
}

bool Ring::tryPush(ArrayRef<Packet> Packets) {
  uint64_t First = writeIndex();
  for (;;) {
    // One place stays free: the read index passes a kernel when it starts, and
    // the kernel may go on reading its packet.
    uint64_t End = First + Packets.size();
    if (End - ReadIndex >= Native->size) {
      ReadIndex = Api.hsa_queue_load_read_index_scacquire(Native);
      if (int64_t(End - ReadIndex) >= Native->size)
        return false;
    }
    uint64_t Found = Api.hsa_queue_cas_write_index_relaxed(Native, First, End);
    if (LLVM_LIKELY(Found == First))
      break;
    First = Found;
  }

  auto PlaceOf = [&](size_t Index) {
    return static_cast<uint32_t *>(Native->base_address) +
           ((First + Index) & (Native->size - 1)) * (sizeof(Packet) / 4);
  };
  for (const auto &[Index, Next] : llvm::enumerate(Packets))
    std::memcpy(PlaceOf(Index) + 1, reinterpret_cast<const char *>(&Next) + 4,
                sizeof(Packet) - 4);
#ifdef __x86_64__
  // ROCr can be set to put rings in the GPU's memory.
  __builtin_ia32_sfence();
#endif
  // The processor may take a packet as soon as its first word is there.
  for (const auto &[Index, Next] : llvm::enumerate(Packets)) {
    uint32_t FirstWord = 0;
    std::memcpy(&FirstWord, &Next, 4);
    __atomic_store_n(PlaceOf(Index), FirstWord, __ATOMIC_RELEASE);
  }
  EndOfOurs = First + Packets.size();
  Api.hsa_signal_store_screlease(Native->doorbell_signal, EndOfOurs - 1);
  return true;
}

} // namespace offload::amdgpu
