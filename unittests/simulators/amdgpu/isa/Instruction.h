// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A decoded gfx90a instruction.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_ISA_INSTRUCTION_H
#define OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_ISA_INSTRUCTION_H

#include <array>
#include <cstdint>
#include <cstring>
#include <string>

namespace fake_kfd {

class Wave;

constexpr unsigned WaveSize = 64;
// Scalar registers that have names.
constexpr unsigned Vcc = 106, M0 = 124, Exec = 126;
/// The condition code, kept in a place that no register has.
constexpr unsigned Scc = 125;
/// The accumulation registers follow the ordinary vector registers.
constexpr unsigned FirstAccumulator = 256, NumVectors = 512;
/// Where generic addresses reach group and private memory.
constexpr uint64_t GroupAperture = uint64_t{1} << 48,
                   PrivateAperture = uint64_t{2} << 48;

/// How an operation takes an operand. A flag is the lane's bit of a mask, or in
/// a scalar operation SCC.
enum class Type : uint8_t { None, Flag, B16, B32, B64, F16x2, F16, F32, F64 };

constexpr bool isFloat(Type Of) { return Of >= Type::F16; }

constexpr unsigned bitsOf(Type Of) {
  if (Of == Type::B16 || Of == Type::F16)
    return 16;
  return Of == Type::B32 || Of == Type::F16x2 || Of == Type::F32 ? 32 : 64;
}

template <typename T> T fromBits(uint64_t Bits) {
  T Value;
  std::memcpy(&Value, &Bits, sizeof(T));
  return Value;
}

template <typename T> uint64_t toBits(T Value) {
  uint64_t Bits = 0;
  std::memcpy(&Bits, &Value, sizeof(T));
  return Bits;
}

struct Operand {
  enum Place : uint8_t { Absent, Constant, Scalar, Vector };

  Place Where = Absent;
  uint8_t Words = 1;
  uint16_t Index = 0;
  uint64_t Value = 0;
  /// A part of the register, if Width is not 0.
  uint8_t Shift = 0, Width = 0;
  bool ExtendsSign = false, Negated = false, Absolute = false;
  /// It has half precision, where the operation takes single.
  bool IsMixed = false;
};

/// The operands and results of an operation, for each lane.
struct Lanes {
  uint64_t In[4][WaveSize];
  uint64_t Out[WaveSize];
  uint64_t Flags;
};

/// A function of up to four values, with a value, a flag or both as its result.
struct Operation {
  enum Trait : uint8_t {
    Plain = 0,
    /// The destination is also the last source.
    Accumulates = 1,
    /// A 16-bit result leaves the register's other half alone.
    KeepsHigh = 2,
    /// These say what becomes of subnormals, whatever the wave's mode.
    Flushes = 4,
    NeverFlushes = 8,
  };

  void (*Apply)(Lanes &Values, unsigned Count);
  Type Result;
  bool GivesFlag;
  std::array<Type, 4> Sources;
  uint8_t Traits = Plain;

  bool has(Trait Wanted) const { return (Traits & Wanted) != 0; }
};

/// The operation of a mnemonic without its encoding's suffix, or null.
const Operation *findOperation(const std::string &Name);

/// What a memory instruction does with each element.
struct Access {
  enum Space : uint8_t { Global, Flat, Private, Buffer, Group };
  using UpdateFn = uint64_t (*)(uint64_t Old, uint64_t Data, uint64_t Second);

  Space In = Global;
  uint8_t Size = 4;
  bool IsSigned = false;
  /// Of a d16 access: which half of the register, else -1.
  int8_t Half = -1;
  /// Two elements lie at these offsets if IsPair is set, else one at the first.
  bool IsPair = false;
  int32_t Offsets[2] = {};
  /// It passes the caches, as a load does that waits for another wave's store.
  bool IsCoherent = false;
  UpdateFn Update = nullptr;
};

/// Data-parallel primitives: each lane takes its first source from another.
struct LaneShift {
  /// Beyond the wave where there is none.
  std::array<uint8_t, WaveSize> From;
  uint64_t Enabled;
  /// Otherwise a lane without an active source does nothing.
  bool ReadsZero;
};

struct Instruction {
  void (*Run)(Wave &, const Instruction &) = nullptr;
  uint64_t Address = 0;
  uint32_t Size = 0;
  /// What ran after it last: on falling through, and on a jump.
  mutable const Instruction *Successors[2] = {};

  const Operation *Computes = nullptr;
  Operand Result, FlagResult;
  std::array<Operand, 4> Sources;
  bool Clamps = false, PreservesRest = false, WritesExec = false;
  float Scale = 1;
  /// Of a packed operation: for each half of the result, a bit for each source.
  uint8_t TakesHigh[2] = {0, 7}, Negates[2] = {};
  Access Memory;
  LaneShift Shifts = {};
};

} // namespace fake_kfd

#endif // OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_ISA_INSTRUCTION_H
