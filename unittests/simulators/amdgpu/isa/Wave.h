// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The state of a wavefront, and the instructions that change it.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_ISA_WAVE_H
#define OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_ISA_WAVE_H

#include "AddressSpace.h"
#include "isa/Instruction.h"

#include <cstring>
#include <span>
#include <vector>

namespace fake_kfd {

class Wave {
public:
  enum class Status : uint8_t {
    Running,
    Sleeping,
    AtBarrier,
    Ended,
    Trapped,
    Faulted,    ///< On FaultAddress.
    OutOfRange, ///< Of its group or private memory.
  };

  uint64_t pair(unsigned Index) const {
    return Scalars[Index] | uint64_t{Scalars[Index + 1]} << 32;
  }
  void setPair(unsigned Index, uint64_t Value) {
    Scalars[Index] = Value;
    Scalars[Index + 1] = Value >> 32;
  }
  uint64_t exec() const { return pair(Exec); }
  /// The whole of an operand, in one lane. An absent one is 0.
  uint64_t read(const Operand &From, unsigned Lane = 0) const {
    if (From.Where == Operand::Scalar)
      return From.Words == 1 ? Scalars[From.Index] : pair(From.Index);
    if (From.Where != Operand::Vector)
      return From.Value;
    const uint64_t Low = Vectors[From.Index][Lane];
    return From.Words == 1
               ? Low
               : Low | uint64_t{Vectors[From.Index + 1][Lane]} << 32;
  }

  Status State;
  bool Scc;
  /// Which operands of vector instructions have IndexOffset added to them.
  uint8_t IndexedOperands, IndexOffset;
  uint64_t Pc;
  uint64_t FaultAddress;
  /// The instruction that ran last, if any has.
  const Instruction *Last;
  MemoryView *Memory;
  std::span<char> GroupMemory;
  /// That of each lane in turn.
  std::vector<char> PrivateMemory;
  uint32_t Scalars[128];
  /// The accumulation registers follow the ordinary ones.
  uint32_t Vectors[512][WaveSize];
};

using RunFn = void (*)(Wave &, const Instruction &);

// Arithmetic.cpp
void runScalar(Wave &W, const Instruction &I);
void runSaveExec(Wave &W, const Instruction &I);
void runVector(Wave &W, const Instruction &I);
void runPacked(Wave &W, const Instruction &I);

// Control.cpp
/// Branches, barriers and what crosses lanes. They take their operands as
/// Sources, in the order in which they are written.
RunFn findControl(std::string_view Name);

// Memory.cpp. Sources has two parts of an address, and then two of data.
void runScalarLoad(Wave &W, const Instruction &I);
void runLoad(Wave &W, const Instruction &I);
void runStore(Wave &W, const Instruction &I);
void runAtomic(Wave &W, const Instruction &I);
/// Takes a name such as add or umax, and a width of 4 or 8 bytes.
Access::UpdateFn findUpdate(std::string_view Name, unsigned Size);

} // namespace fake_kfd

#endif // OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_ISA_WAVE_H
