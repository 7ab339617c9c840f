// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Checks the packets that a program publishes, and what it does to their
// signals and arguments while they are pending.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_PACKETRULES_H
#define OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_PACKETRULES_H

#include <cstdint>
#include <hsa/hsa.h>
#include <map>
#include <mutex>
#include <string>
#include <unordered_map>

namespace fake_kfd {

class Driver;

union Packet {
  hsa_kernel_dispatch_packet_t Kernel;
  hsa_barrier_and_packet_t Barrier;
};

constexpr unsigned typeOf(uint16_t Header) { return Header & 0xFF; }
constexpr bool hasBarrierBit(uint16_t Header) {
  return (Header >> HSA_PACKET_HEADER_BARRIER & 1) != 0;
}

class PacketRules {
public:
  explicit PacketRules(Driver &Owner) : Owner(Owner) {}

  /// Comes before the write to the doorbell.
  void noteDoorbell(const hsa_queue_t *Ring, unsigned Gpu, uint64_t Id);
  /// Comes before the packet's signal changes.
  void notePacketDone(const hsa_queue_t *Ring, uint64_t Id);
  void forgetRing(const hsa_queue_t *Ring);
  void noteCopy(hsa_signal_t Completion, const hsa_signal_t *Awaited,
                uint32_t NumAwaited);
  void forgetCopy(hsa_signal_t Completion);
  void forgetCopies();
  /// The program is about to reset or destroy the signal.
  void checkUnused(hsa_signal_t Signal, const char *Deed);

private:
  struct Pending {
    Packet Copy;
    std::string Arguments;
  };
  struct RingState {
    uint64_t NextId = 0;
    std::map<uint64_t, Pending> Packets;
  };

  std::string checkKernel(const hsa_kernel_dispatch_packet_t &Launch,
                          unsigned Gpu);
  void checkFences(const Packet &Of, bool FollowsHost);
  void countUses(const Packet &Of, int Change);

  Driver &Owner;
  std::mutex Lock;
  std::map<const hsa_queue_t *, RingState> Rings;
  std::unordered_map<uint64_t, int> SignalUses;
  /// From a copy's completion signal to each that it names.
  std::multimap<uint64_t, uint64_t> Copies;
};

} // namespace fake_kfd

#endif // OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_PACKETRULES_H
