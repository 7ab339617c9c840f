// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A hardware queue, and the AQL packets that go into it.

#ifndef OFFLOAD_PLUGINS_AMDGPU_RING_H
#define OFFLOAD_PLUGINS_AMDGPU_RING_H

#include "amdgpu/Agent.h"

namespace offload::amdgpu {

union Packet {
  /// Ends when \p First and \p Second, which may be null handles, are at 0.
  static Packet barrier(hsa_signal_t First = {}, hsa_signal_t Second = {});

  /// The barrier bit makes it wait for all that is before it in its ring. A
  /// fence needs system scope where the host, a copy engine or a peer may be on
  /// its other side, which also empties the GPU's second cache.
  static constexpr uint16_t
  header(hsa_packet_type_t Type,
         hsa_fence_scope_t Acquire = HSA_FENCE_SCOPE_SYSTEM,
         hsa_fence_scope_t Release = HSA_FENCE_SCOPE_SYSTEM) {
    return Type << HSA_PACKET_HEADER_TYPE | BarrierBit |
           Acquire << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
           Release << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE;
  }
  static constexpr uint16_t BarrierBit = 1 << HSA_PACKET_HEADER_BARRIER;

  bool isBarrier() const {
    return (Kernel.header & 0xFF) == HSA_PACKET_TYPE_BARRIER_AND;
  }

  /// Both have the header and the completion signal in the same place.
  hsa_kernel_dispatch_packet_t Kernel;
  hsa_barrier_and_packet_t Barrier;
};

/// Orders the host's writes to a GPU's memory, and reads of it. That is
/// write-combined, which the fences of C++ do not order on x86.
inline void fenceCombinedWrites() {
#ifdef __x86_64__
  __builtin_ia32_mfence();
#else
  std::atomic_thread_fence(std::memory_order_seq_cst);
#endif
}

/// One of our threads uses it at a time, though others' code may write to it.
class Ring {
public:
  static Expected<std::unique_ptr<Ring>> create(Agent &GPU,
                                                olx_priority_t Priority);
  /// Leaves the handle its caller's.
  static Expected<std::unique_ptr<Ring>> wrap(const HSA &Api,
                                              hsa_queue_t *Native);
  ~Ring() { close(); }

  /// Publishes all of the packets and rings the doorbell once, or gives false
  /// if there is no room.
  bool tryPush(ArrayRef<Packet> Packets);
  /// The place of the next packet.
  uint64_t writeIndex() const {
    return Api.hsa_queue_load_write_index_relaxed(Native);
  }
  /// Whether others have written to it since our last packet.
  bool hasForeignPackets() const { return writeIndex() != EndOfOurs; }
  /// Whether ROCr has stopped a wrapped ring that has work, as after a trap. It
  /// goes by earlier calls, which must be far apart.
  bool looksStopped();
  bool isWrapped() const { return !MadeOn; }
  /// Stops what runs on it, and leaves the handle valid. Neither this nor close
  /// touches a wrapped ring.
  void halt();
  /// Gives it up, and stops it too unless it is idle and its GPU is sound.
  /// Nothing may be pushed afterwards.
  void close();
  /// For one that has packets that will never end.
  void markStuck() { IsStuck = true; }

  hsa_queue_t *const Native;

private:
  Ring(const HSA &Api, hsa_queue_t *Native, const Agent *MadeOn)
      : Native(Native), Api(Api), MadeOn(MadeOn) {}

  const HSA &Api;
  /// Null if it is wrapped or closed.
  const Agent *MadeOn;
  /// A past value, since the GPU keeps writing to the line that holds it.
  uint64_t ReadIndex = 0;
  uint64_t EndOfOurs = 0;
  bool IsStuck = false;
  /// What looksStopped last saw.
  std::optional<uint64_t> StalledAt;
  bool WasSuspended = false;
};

} // namespace offload::amdgpu

#endif // OFFLOAD_PLUGINS_AMDGPU_RING_H
