// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "PacketRules.h"

#include "Complaints.h"
#include "Driver.h"
#include "isa/Dispatch.h"

namespace fake_kfd {
namespace {

unsigned scopeOf(uint16_t Header, unsigned Fence) {
  return Header >> Fence & 3;
}

} // namespace

void PacketRules::countUses(const Packet &Of, int Change) {
  SignalUses[Of.Barrier.completion_signal.handle] += Change;
  if (typeOf(Of.Barrier.header) != HSA_PACKET_TYPE_KERNEL_DISPATCH)
    for (const hsa_signal_t Each : Of.Barrier.dep_signal)
      SignalUses[Each.handle] += Change;
}

/// Gives the arguments.
std::string PacketRules::checkKernel(const hsa_kernel_dispatch_packet_t &Launch,
                                     unsigned Gpu) {
  const uint32_t Group[] = {Launch.workgroup_size_x, Launch.workgroup_size_y,
                            Launch.workgroup_size_z};
  const uint32_t Grid[] = {Launch.grid_size_x, Launch.grid_size_y,
                           Launch.grid_size_z};
  bool IsSound = Launch.setup >= 1 && Launch.setup <= 3 &&
                 Launch.reserved0 == 0 && Launch.reserved2 == 0 &&
                 uint64_t{Group[0]} * Group[1] * Group[2] <= 1024;
  for (unsigned Axis = 0; Axis < 3; ++Axis)
    IsSound &= Group[Axis] > 0 && Grid[Axis] >= Group[Axis] &&
               (Axis < Launch.setup || Grid[Axis] == 1);
  if (!IsSound)
    violate("a packet's shape or reserved fields are not as hsa.h demands");

  MemoryView Memory(Owner.Memory, Gpu);
  const auto *Kernel = reinterpret_cast<KernelDescriptor *>(
      Memory.find(Launch.kernel_object, sizeof(KernelDescriptor)));
  if (!Kernel || Kernel->ArgumentSize == 0)
    return "";
  const auto Address = reinterpret_cast<uintptr_t>(Launch.kernarg_address);
  const char *Arguments = Memory.find(Address, Kernel->ArgumentSize);
  const bool IsOnDevice = Owner.Memory.isDeviceMemory(Address);
  if (!Arguments || Address % 16 != 0 ||
      (Arguments != Launch.kernarg_address && !(IsOnDevice && hasLargeBar()))) {
    violate("the arguments at " + hex(Address) +
            " are misaligned, or not in memory of ROCr's that the host maps");
    return "";
  }
  Owner.Counters[FakeKfdArgumentsOnDevice] += IsOnDevice;
  return {Arguments, Kernel->ArgumentSize};
}

/// The simulator has no caches, so what would go stale in them is a rule here.
void PacketRules::checkFences(const Packet &Of, bool FollowsHost) {
  const uint16_t Header = Of.Kernel.header;
  const unsigned Acquire =
                     scopeOf(Header, HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE),
                 Release =
                     scopeOf(Header, HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE);
  const bool Signals = Of.Kernel.completion_signal.handle != 0;
  Owner.Counters[FakeKfdSignallingPackets] += Signals;
  Owner.Counters[FakeKfdWeakPackets] +=
      std::min(Acquire, Release) < HSA_FENCE_SCOPE_SYSTEM;
  if (typeOf(Header) != HSA_PACKET_TYPE_KERNEL_DISPATCH)
    return;
  Owner.Counters[FakeKfdBlindKernels] +=
      FollowsHost && Acquire < HSA_FENCE_SCOPE_SYSTEM;
  if (Acquire < HSA_FENCE_SCOPE_AGENT)
    violate("a kernel may miss what was written before it");
  if (Release < (Signals ? HSA_FENCE_SCOPE_SYSTEM : HSA_FENCE_SCOPE_AGENT))
    violate("what follows a kernel may miss what it wrote");
}

void PacketRules::noteDoorbell(const hsa_queue_t *Ring, unsigned Gpu,
                               uint64_t Id) {
  const std::lock_guard Held(Lock);
  ++Owner.Counters[FakeKfdDoorbells];
  const auto &Queue = *reinterpret_cast<const amd_queue_t *>(Ring);
  if (Id >= Queue.write_dispatch_id)
    return violate("a doorbell names a packet that was never reserved");
  RingState &State = Rings[Ring];
  bool FollowsHost = true;
  // ROCr's own packets pass unseen.
  for (State.NextId = std::max(State.NextId, +Queue.read_dispatch_id);
       State.NextId <= Id; ++State.NextId) {
    if (State.NextId - Queue.read_dispatch_id >= Ring->size)
      return violate("a packet overwrote one that was still to be read");
    const Packet Copy = static_cast<const Packet *>(
        Ring->base_address)[State.NextId % Ring->size];
    const uint16_t Header = Copy.Kernel.header;
    if (typeOf(Header) == HSA_PACKET_TYPE_INVALID) {
      if (State.NextId == Id)
        return violate("a doorbell rang before its packet was published");
      // Another producer may still be writing it.
      continue;
    }
    const bool IsKernel = typeOf(Header) == HSA_PACKET_TYPE_KERNEL_DISPATCH;
    ++Owner.Counters[FakeKfdPackets];
    Owner.Counters[FakeKfdBarrierPackets] += !IsKernel;
    Owner.Counters[FakeKfdUnorderedPackets] += !hasBarrierBit(Header);
    checkFences(Copy, std::exchange(FollowsHost, false));
    State.Packets[State.NextId] = {
        Copy, IsKernel ? checkKernel(Copy.Kernel, Gpu) : ""};
    countUses(Copy, 1);
  }
}

void PacketRules::notePacketDone(const hsa_queue_t *Ring, uint64_t Id) {
  const std::lock_guard Held(Lock);
  const auto Done = Rings[Ring].Packets.extract(Id);
  if (!Done)
    return;
  const auto &[Copy, Arguments] = Done.mapped();
  if (!Arguments.empty() &&
      std::memcmp(Copy.Kernel.kernarg_address, Arguments.data(),
                  Arguments.size()) != 0)
    violate("a kernel's arguments changed before it ended");
  countUses(Copy, -1);
}

void PacketRules::forgetRing(const hsa_queue_t *Ring) {
  const std::lock_guard Held(Lock);
  for (const auto &[Id, Abandoned] : Rings[Ring].Packets)
    countUses(Abandoned.Copy, -1);
  Rings.erase(Ring);
}

void PacketRules::noteCopy(hsa_signal_t Completion, const hsa_signal_t *Awaited,
                           uint32_t NumAwaited) {
  const std::lock_guard Held(Lock);
  Copies.emplace(Completion.handle, Completion.handle);
  for (const hsa_signal_t Each : std::span(Awaited, NumAwaited))
    Copies.emplace(Completion.handle, Each.handle);
}

void PacketRules::forgetCopy(hsa_signal_t Completion) {
  const std::lock_guard Held(Lock);
  Copies.erase(Completion.handle);
}

void PacketRules::forgetCopies() {
  const std::lock_guard Held(Lock);
  Copies.clear();
}

void PacketRules::checkUnused(hsa_signal_t Signal, const char *Deed) {
  const std::lock_guard Held(Lock);
  bool IsUsed = SignalUses[Signal.handle] != 0;
  std::erase_if(Copies, [&](const auto &Copy) {
    const bool IsDone =
        valueOf(*reinterpret_cast<amd_signal_t *>(Copy.first)) < 1;
    IsUsed |= !IsDone && Copy.second == Signal.handle;
    return IsDone || Copy.first == Signal.handle;
  });
  if (IsUsed)
    violate(std::string("a signal was ") + Deed +
            " while a packet or a copy still named it");
}

} // namespace fake_kfd
