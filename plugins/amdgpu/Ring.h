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

  /// The host, a copy engine or a peer may be on either side of any packet, so
  /// both fences have system scope. The barrier bit makes it wait for all that
  /// is before it in its ring.
  static constexpr uint16_t header(hsa_packet_type_t Type) {
    return Type << HSA_PACKET_HEADER_TYPE | BarrierBit |
           HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
           HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE;
  }
  static constexpr uint16_t BarrierBit = 1 << HSA_PACKET_HEADER_BARRIER;

  bool isBarrier() const {
    return (Kernel.header & 0xFF) == HSA_PACKET_TYPE_BARRIER_AND;
  }

  /// Both have the header and the completion signal in the same place.
  hsa_kernel_dispatch_packet_t Kernel;
  hsa_barrier_and_packet_t Barrier;
};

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
  /// Stops it too. Nothing may be pushed afterwards.
  void close();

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
  /// What looksStopped last saw.
  std::optional<uint64_t> StalledAt;
  bool WasSuspended = false;
};

} // namespace offload::amdgpu

#endif // OFFLOAD_PLUGINS_AMDGPU_RING_H
