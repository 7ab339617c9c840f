// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The state of a wavefront, and the instructions that change it.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_ISA_WAVE_H
#define OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_ISA_WAVE_H

#include "AddressSpace.h"
#include "isa/Instruction.h"

#include <span>
#include <vector>

namespace fake_kfd {

/// The last word of the buffer descriptor that a wave gets for private memory.
constexpr uint32_t PrivateBufferFormat = 0x00EA'4FAC;
/// The numbers of hardware registers.
constexpr unsigned ModeRegister = 1, AperturesRegister = 15;

class Wave {
public:
  enum class Status : uint8_t {
    Running,
    Spinning, ///< It has just looked in vain for a change.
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
  /// M0 then says which operands of vector instructions are offset, and how
  /// far.
  bool IsIndexing;
  /// Since it last jumped back: whether it has looked at what others may
  /// change, changed anything with an atomic, and given up its turn.
  bool HasPolled, HasUpdated, HasSlept;
  uint64_t Pc;
  uint64_t FaultAddress;
  /// The instruction that ran last, if any has.
  const Instruction *Last;
  MemoryView *Memory;
  std::span<char> GroupMemory;
  /// That of each lane in turn.
  std::vector<char> PrivateMemory;
  uint32_t Scalars[128];
  uint32_t HardwareRegisters[64];
  uint32_t Vectors[NumVectors][WaveSize];
};

// Driver.cpp
void interruptHost();

using RunFn = void (*)(Wave &, const Instruction &);

// Arithmetic.cpp
void runScalar(Wave &W, const Instruction &I);
void runSaveExec(Wave &W, const Instruction &I);
void runWriteExec(Wave &W, const Instruction &I);
void runVector(Wave &W, const Instruction &I);
void runShifted(Wave &W, const Instruction &I);
void runPacked(Wave &W, const Instruction &I);
void runDotProduct(Wave &W, const Instruction &I);

// Control.cpp
/// Branches, barriers and what crosses lanes. They take their operands as
/// Sources, in the order in which they are written.
RunFn findControl(std::string_view Name);

// Memory.cpp. Sources has two parts of an address, and then two of data. The
// second datum of a buffer's access is the last word of its descriptor.
void runScalarLoad(Wave &W, const Instruction &I);
void runLoad(Wave &W, const Instruction &I);
void runStore(Wave &W, const Instruction &I);
void runAtomic(Wave &W, const Instruction &I);
/// Takes a name such as add or umax, and a width of 4 or 8 bytes.
Access::UpdateFn findUpdate(std::string_view Name, unsigned Size);

} // namespace fake_kfd

#endif // OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_ISA_WAVE_H
