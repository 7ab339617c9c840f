// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A kernel that is running. Its groups run one after another, except that one
// which waits or takes long lets others in, as many as a GPU would hold.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_ISA_DISPATCH_H
#define OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_ISA_DISPATCH_H

#include "isa/Decoder.h"
#include "isa/Wave.h"

#include <hsa/hsa.h>
#include <memory>

namespace fake_kfd {

/// What the AMDGPU ABI puts at a kernel object.
struct KernelDescriptor {
  uint32_t GroupSize, PrivateSize, ArgumentSize, Reserved0;
  int64_t EntryOffset;
  uint32_t Reserved1[5], Resources3, Resources1, Resources2;
  uint16_t Properties, Preload;
  uint32_t Reserved2;
};

/// Registers are large, so a queue keeps those of ended waves.
using SpareWaves = std::vector<std::unique_ptr<Wave>>;

class Dispatch {
public:
  struct Origin {
    hsa_kernel_dispatch_packet_t Packet;
    KernelDescriptor Kernel;
    uint64_t PacketAddress, QueueAddress, Id;
  };

  Dispatch(const Origin &From, std::shared_ptr<CodeCache> Code,
           MemoryView &Memory, SpareWaves &Spares);

  /// Runs for a while. Gives Running, Sleeping if every wave waits, Ended, or
  /// how a wave failed.
  Wave::Status advance();

  uint64_t FaultAddress = 0;

private:
  struct Group {
    std::vector<std::unique_ptr<Wave>> Waves;
    std::vector<char> Memory;
    unsigned Barriers = 0;
  };

  void start(Group &Started);
  void setScalars(Wave &W, const uint32_t (&GroupId)[3]) const;
  void run(Wave &W);
  Wave::Status run(Group &Running);

  const Origin From;
  const std::shared_ptr<CodeCache> Code;
  MemoryView &Memory;
  SpareWaves &Spares;
  const uint32_t Shape[3], Grid[3];
  uint32_t NextGroup[3] = {};
  bool AllStarted = false;
  size_t MaxResident;
  const Instruction *Entry = nullptr;
  std::vector<Group> Resident;
};

} // namespace fake_kfd

#endif // OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_ISA_DISPATCH_H
