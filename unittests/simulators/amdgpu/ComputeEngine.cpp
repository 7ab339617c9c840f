// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A packet processor. It takes the liberties that HSA allows: the read index
// passes a kernel before that ends, and a kernel without the barrier bit runs
// beside those before it, and ahead of them.

#include "Complaints.h"
#include "Driver.h"
#include "isa/Dispatch.h"

#include <list>

namespace fake_kfd {
namespace {

/// What the processor writes to a queue's inactive signal, for ROCr to act on.
enum QueueEvent : int64_t {
  NeedsScratch = 1,
  BadGroupMemory = 4,
  BadPacket = 32,
  ReturnsScratch = 512,
  ApertureViolation = 0x20000000,
  WaveTrapped = 0x80000000,
};

class ComputeEngine final : public Engine {
public:
  using Engine::Engine;
  ~ComputeEngine() override { Owner.Rules.forgetRing(&Queue.hsa_queue); }

private:
  struct Running {
    Dispatch Kernel;
    uint64_t Id, StartTime;
    hsa_signal_t Completion;
    bool ReturnsScratch;
  };

  Progress step(bool MayStart) override {
    Progress Overall = MayStart ? startPacket() : Progress::Idle;
    if (Overall == Progress::Made && Active.size() < 16)
      return Overall;
    for (auto Each = Active.begin(); Each != Active.end();) {
      const Wave::Status Now = Each->Kernel.advance();
      if (Now > Wave::Status::Ended)
        return fail(Now, Each->Kernel);
      if (Overall != Progress::Made)
        Overall =
            Now == Wave::Status::Sleeping ? Progress::Sleeping : Progress::Made;
      if (Now != Wave::Status::Ended) {
        ++Each;
        continue;
      }
      if (Each->ReturnsScratch)
        report(ReturnsScratch);
      complete(Each->Id, Each->Completion, Each->StartTime);
      Each = Active.erase(Each);
    }
    return Overall;
  }

  Progress fail(Wave::Status How, const Dispatch &Kernel) {
    if (How == Wave::Status::Faulted)
      faultAt(Kernel.FaultAddress);
    else
      halt(How == Wave::Status::Trapped ? WaveTrapped : ApertureViolation);
    return Progress::Idle;
  }

  amd_signal_t &inactiveSignal() const {
    return *reinterpret_cast<amd_signal_t *>(
        Queue.queue_inactive_signal.handle);
  }
  void report(QueueEvent Event) {
    valueOf(inactiveSignal()) = Event;
    Owner.Interrupts.set(inactiveSignal().event_id);
  }
  Progress halt(QueueEvent Event) {
    Suspended = true;
    report(Event);
    return Progress::Idle;
  }
  bool has(amd_queue_properties_t Property) const {
    return (std::atomic_ref(Queue.queue_properties) & Property) != 0;
  }

  void complete(uint64_t Id, hsa_signal_t Completion, uint64_t StartTime) {
    if (!Owner.SkipsKernels)
      Owner.Rules.notePacketDone(&Queue.hsa_queue, Id);
    auto *Signal =
        Completion.handle ? reach<amd_signal_t>(Completion.handle) : nullptr;
    if (!Signal)
      return;
    if (has(AMD_QUEUE_PROPERTIES_ENABLE_PROFILING)) {
      Signal->start_ts = StartTime;
      Signal->end_ts = nanoseconds();
    }
    const uint32_t Event = Signal->event_mailbox_ptr ? Signal->event_id : 0;
    --valueOf(*Signal);
    if (Event != 0)
      Owner.Interrupts.set(Event);
    Owner.noteSignalChange();
  }

  /// With several producers, the doorbell's value may go back, and polling then
  /// misses the highest. Tool.cpp sees each value, but not on ROCr's own rings.
  void noteDoorbell() {
    const auto Value = static_cast<int64_t>(doorbell());
    Rung = std::max<int64_t>({Rung, Value, HighestRung});
    if (std::exchange(LastSeen, Value) != Value && !IsWoken)
      Rung =
          std::atomic_ref(const_cast<uint64_t &>(Queue.write_dispatch_id)) - 1;
  }

  Progress startPacket() {
    const uint64_t Id = readPointer();
    noteDoorbell();
    auto &Slot = static_cast<Packet *>(
        Queue.hsa_queue.base_address)[Id % Queue.hsa_queue.size];
    if (static_cast<int64_t>(Id) > Rung)
      return Progress::Idle;
    const uint16_t Header = std::atomic_ref(Slot.Kernel.header);
    if (typeOf(Header) == HSA_PACKET_TYPE_INVALID)
      return Progress::Sleeping;
    if (valueOf(inactiveSignal()) != 0 ||
        (hasBarrierBit(Header) && !Active.empty()))
      return Progress::Blocked;

    const Packet Taken = Slot;
    const bool IsKernel = typeOf(Header) == HSA_PACKET_TYPE_KERNEL_DISPATCH;
    const bool Runs = IsKernel && !Owner.SkipsKernels;
    if (IsKernel) {
      if (const Progress Start = Runs ? startKernel(Slot, Id) : Progress::Made;
          Start != Progress::Made)
        return Start;
    } else if (typeOf(Header) == HSA_PACKET_TYPE_VENDOR_SPECIFIC) {
      // ROCr sends one to empty the instruction cache.
      ++Owner.Gpus[Gpu].CodeVersion;
    } else if (typeOf(Header) == HSA_PACKET_TYPE_AGENT_DISPATCH ||
               typeOf(Header) > HSA_PACKET_TYPE_BARRIER_OR) {
      return halt(BadPacket);
    } else if (!isOpen(Taken.Barrier)) {
      return Progress::Blocked;
    }
    std::atomic_ref(Slot.Kernel.header) = HSA_PACKET_TYPE_INVALID;
    readPointer() = Id + 1;
    if (!Runs)
      complete(Id, Taken.Barrier.completion_signal, nanoseconds());
    return Progress::Made;
  }

  bool isOpen(const hsa_barrier_and_packet_t &Barrier) {
    unsigned NumAwaited = 0, NumMet = 0;
    for (const hsa_signal_t Each : Barrier.dep_signal)
      if (Each.handle != 0) {
        auto *Signal = reach<amd_signal_t>(Each.handle);
        ++NumAwaited;
        NumMet += Signal && valueOf(*Signal) == 0;
      }
    return typeOf(Barrier.header) == HSA_PACKET_TYPE_BARRIER_OR
               ? NumMet > 0
               : NumMet == NumAwaited;
  }

  Progress startKernel(const Packet &Slot, uint64_t Id) {
    const hsa_kernel_dispatch_packet_t &Launch = Slot.Kernel;
    const auto *Kernel = reach<KernelDescriptor>(Launch.kernel_object);
    if (!Kernel)
      return Progress::Idle;
    if (Launch.group_segment_size > GroupMemorySize)
      return halt(BadGroupMemory);
    if (Launch.group_segment_size < Kernel->GroupSize ||
        Launch.private_segment_size < Kernel->PrivateSize)
      violate("a packet asks for less memory than its kernel needs");
    // This field counts KiB for each wave.
    const uint64_t Scratch = (Queue.compute_tmpring_size >> 12 & 0x1FFF) << 10;
    if (Launch.private_segment_size > Scratch / WaveSize) {
      if (Active.empty())
        report(NeedsScratch);
      return Progress::Blocked;
    }
    if (!IsGfx9)
      stop("kernels run only on a simulated GPU of gfx9");
    if (const uint64_t Version = Owner.Gpus[Gpu].CodeVersion;
        std::exchange(CodeVersion, Version) != Version || !Code)
      Code = std::make_shared<CodeCache>();
    const Dispatch::Origin From = {Launch, *Kernel,
                                   reinterpret_cast<uintptr_t>(&Slot),
                                   reinterpret_cast<uintptr_t>(&Queue), Id};
    Active.push_front({Dispatch(From, Code, Memory, Spares), Id, nanoseconds(),
                       Launch.completion_signal,
                       Launch.private_segment_size != 0 &&
                           has(AMD_QUEUE_PROPERTIES_USE_SCRATCH_ONCE)});
    return Progress::Made;
  }

  amd_queue_t &Queue = *reinterpret_cast<amd_queue_t *>(
      Args.read_pointer_address - offsetof(amd_queue_t, read_dispatch_id));
  const bool IsGfx9 = gfxVersion() / 10000 == 9;
  int64_t Rung = -1, LastSeen = -1;
  std::shared_ptr<CodeCache> Code;
  uint64_t CodeVersion = 0;
  SpareWaves Spares;
  /// The latest first.
  std::list<Running> Active;
};

} // namespace

std::unique_ptr<Engine>
makeComputeEngine(Driver &Owner, const kfd_ioctl_create_queue_args &Args,
                  uint64_t &Doorbell) {
  Doorbell = UINT64_MAX;
  return std::make_unique<ComputeEngine>(Owner, Args, Doorbell);
}

} // namespace fake_kfd
