// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A decoded PTX instruction.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_INSTRUCTION_H
#define OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_INSTRUCTION_H

#include <bit>
#include <cfenv>
#include <cstdint>
#include <vector>

namespace fakecuda::ptx {

constexpr unsigned WarpSize = 32;
using LaneMask = uint32_t;

template <typename Fn>
[[gnu::always_inline]] inline void forEachLane(LaneMask Lanes, Fn Visit) {
  for (; Lanes; Lanes &= Lanes - 1)
    Visit(static_cast<unsigned>(std::countr_zero(Lanes)));
}

constexpr uint64_t lowBits(uint64_t Count) {
  return Count >= 64 ? ~uint64_t{0} : (uint64_t{1} << Count) - 1;
}

struct ScalarType {
  enum KindTy : uint8_t { Unsigned, Signed, Float, BrainFloat };

  /// Of each element.
  uint8_t Bits = 0;
  KindTy Kind = Unsigned;
  /// Two elements share a register.
  bool IsPacked = false;

  bool isSigned() const { return Kind == Signed; }
  bool isFloat() const { return Kind >= Float; }
  bool isSingle() const { return Kind == Float && Bits == 32; }
  unsigned width() const { return Bits << IsPacked; }
  unsigned bytes() const { return width() / 8; }
  uint64_t signBit() const { return uint64_t{1} << (Bits - 1); }
  /// Widens the element in the low bits of \p Value.
  uint64_t extend(uint64_t Value) const {
    const uint64_t Sign = isSigned() ? signBit() : 0;
    return ((Value & lowBits(Bits)) ^ Sign) - Sign;
  }
};

/// A register's value in each lane.
struct Register {
  uint64_t Lanes[WarpSize];
};

/// The registers that each call has before those that its function declares.
enum ReservedRegister : uint32_t {
  AlwaysZero,
  Discarded,
  Carry,
  FrameAddress,
  /// Where the caller put the argument for a parameter without a size.
  VariadicAddress,
  CallersStackSize,
  NumReservedRegisters
};

/// A register plus a constant. That covers numbers, the addresses of variables,
/// and negated predicates, of which only the lowest bit counts.
struct Operand {
  uint32_t Number = AlwaysZero;
  uint64_t Addend = 0;
  uint64_t Mask = ~uint64_t{0}, Sign = 0;

  uint64_t read(const Register *Registers, unsigned Lane) const {
    return (((Registers[Number].Lanes[Lane] + Addend) & Mask) ^ Sign) - Sign;
  }
  void readAs(ScalarType Type) {
    Mask = lowBits(Type.width());
    Sign = Type.isSigned() && !Type.IsPacked ? Type.signBit() : 0;
  }
};

enum class Space : uint8_t {
  Generic,
  Global,
  Constant,
  Parameter,
  Local,
  Shared
};

/// Those of vectors are x, y and z.
enum class Special : uint8_t {
  ThreadId = 0,
  BlockShape = 3,
  BlockId = 6,
  GridShape = 9,
  LaneId = 12,
  WarpId,
  LanesBelow,
  LanesUpTo,
  OwnLane,
  LanesFrom,
  LanesAbove,
  Multiprocessor,
  DynamicSharedSize,
  TotalSharedSize,
  Clock,
  ClockHigh,
};

enum Outcome : uint8_t { Less = 1, Equal = 2, Greater = 4, Unordered = 8 };

struct Qualifiers;
/// Computes one lane's result from inputs that are extended to 64 bits.
using ComputeFn = uint64_t (*)(const Qualifiers &, const uint64_t *Inputs);

/// What says how an operation computes.
struct Qualifiers {
  /// The first and the last type in the mnemonic. Most have only one.
  ScalarType Type, InputType;
  bool Flushes = false, Saturates = false, ZeroesNegatives = false;
  bool StaysFinite = false, KeepsNaN = false, IsApproximate = false;
  bool ToIntegral = false;
  /// The Outcomes that make a comparison true.
  uint8_t Accepted = 0;
  /// The truth table that joins a comparison with a predicate.
  uint8_t Junction = 0b1000;
  int Rounding = FE_TONEAREST;
  /// For packed types, what computes each element.
  ComputeFn ComputeElement = nullptr;
};

enum class Opcode : uint8_t {
  Compute,
  ComputeRounded,
  Unpack,
  MoveWide,
  ReadSpecial,
  IsInSpace,
  Load,
  Store,
  Atomic,
  Fence,
  Allocate,
  SaveStack,
  RestoreStack,
  Sleep,
  // The rest may change which lanes run next.
  ActiveMask,
  Branch,
  BranchByIndex,
  /// Ends a loop's body, and is the only way back to its start.
  Repeat,
  Call,
  Return,
  Exit,
  Trap,
  Barrier,
  WarpExchange,
};

/// What the threads that meet in a Barrier or a WarpExchange do.
enum class Meeting : uint8_t {
  Wait,
  Arrive,
  Count,
  All,
  Any,
  Uniform,
  Ballot,
  ShuffleIndex,
  ShuffleUp,
  ShuffleDown,
  ShuffleButterfly,
  MatchAny,
  MatchAll,
  Reduce,
  Elect,
};

/// A variable in a function's frame.
struct FrameSlot {
  uint32_t Offset, Size;
};

struct Instruction {
  using RunFn = void (*)(const Instruction &, Register *, LaneMask);

  Opcode Code = Opcode::Compute;
  Meeting Collective = Meeting::Wait;
  Space In = Space::Generic;
  Special Asked = Special::ThreadId;
  /// Of an access: other threads may race with it.
  bool IsOrdered = false;
  /// Of an access: its two words are one value of 128 bits.
  bool IsWide = false;
  /// Of a barrier: a warp's lanes must all come to this very instruction.
  bool IsAligned = false;
  Operand Guard = {AlwaysZero, 1};
  Qualifiers How;
  ComputeFn Compute = nullptr;
  /// Computes for all lanes.
  RunFn Run = nullptr;
  /// An address is the first input; a lane mask is the last. A barrier has its
  /// number, its count of threads or zero, and a predicate.
  std::vector<Operand> Inputs;
  std::vector<uint32_t> Outputs;
  /// Indices in the function's code.
  std::vector<uint32_t> Targets;
  std::vector<FrameSlot> Arguments, Results;
  unsigned Line = 0;

  bool isGuarded() const { return Guard.Number != AlwaysZero; }
};

} // namespace fakecuda::ptx

#endif // OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_INSTRUCTION_H
