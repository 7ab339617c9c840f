// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A PTX module, decoded for the interpreter.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_PROGRAM_H
#define OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_PROGRAM_H

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace fakecuda::ptx {

/// Each state space but global memory is a window of the generic address space.
/// They lie below 4 GiB, since compilers keep such addresses in 32 bits.
enum Window : uint64_t {
  ParameterWindow = 0xA000'0000,
  SharedWindow = 0xB000'0000,
  LocalWindow = 0xC000'0000,
  FunctionWindow = 0xD000'0000,
};
constexpr uint64_t WindowSize = 0x1000'0000;
/// Shared variables lie this far apart, so that each has its own bounds. The
/// first is the dynamic array.
constexpr uint64_t SharedStride = 256 << 10;
constexpr unsigned WarpSize = 32;

/// The first registers of each thread. Those of vectors are x, y and z.
enum SpecialRegister : uint32_t {
  ThreadId = 0,
  BlockShape = 3,
  BlockId = 6,
  GridShape = 9,
  LaneId = 12,
  WarpId,
  DynamicSharedSize,
  Discarded,
  NumSpecialRegisters
};

struct ScalarType {
  uint8_t Bits = 0;
  bool Signed = false;
  bool Float = false;

  unsigned bytes() const { return Bits / 8; }
  /// Widens the low bits of \p Value as this type does.
  uint64_t extend(uint64_t Value) const {
    const unsigned Unused = (64 - Bits) % 64;
    return Signed ? static_cast<int64_t>(Value << Unused) >> Unused
                  : Value << Unused >> Unused;
  }
};

struct Operand {
  /// A FrameOffset becomes an Immediate once frames are laid out.
  enum KindTy : uint8_t { Immediate, Register, FrameOffset } Kind = Immediate;
  uint64_t Value = 0;
};

struct Instruction;
/// Computes one lane's result from inputs that are extended to 64 bits.
using Operation = uint64_t (*)(const Instruction &, const uint64_t *Inputs);

enum class Opcode : uint8_t {
  Compute,
  Unpack,
  Load,
  Store,
  Atomic,
  Clock,
  ActiveMask,
  Fence,
  // The rest change which lanes run next.
  Branch,
  Call,
  Return,
  Exit,
  Trap,
  Sleep,
  BlockBarrier,
  WarpExchange,
};

/// What the lanes that meet in a WarpExchange do.
enum class Exchange : uint8_t {
  Nothing,
  ShuffleIndex,
  ShuffleUp,
  ShuffleDown,
  ShuffleButterfly,
  VoteAll,
  VoteAny,
  VoteUniform,
  Ballot,
  MatchAny,
  MatchAll,
};

/// A variable in a function's frame.
struct FrameSlot {
  uint32_t Offset, Size;
};

struct Instruction {
  Opcode Code = Opcode::Compute;
  Exchange Collective = Exchange::Nothing;
  /// They differ in conversions only.
  ScalarType Type, InputType;
  /// For memory accesses: whether other threads may race with it, and whether
  /// the address is an offset of 32 bits.
  bool Ordered = false, ShortAddress = false;
  /// The third input is twice as wide as the others.
  bool WideAddend = false;
  bool GuardValue = true;
  Operand Guard = {Operand::Immediate, 1};
  Operation Compute = nullptr;
  /// The outcomes that a comparison accepts, or the rounding of a conversion.
  unsigned Mode = 0;
  /// An address is the first input; a lane mask is the last.
  std::vector<Operand> Outputs, Inputs;
  /// The displacement of an address, or the target of a branch.
  int64_t Offset = 0;
  std::vector<FrameSlot> Arguments, Results;
  unsigned Line = 0;
};

struct Function {
  std::string Name;
  bool IsKernel = false, IsDefined = false;
  uint32_t Begin = 0, End = 0;
  /// A kernel's parameters are offsets in the argument block instead.
  std::vector<FrameSlot> Parameters, Results;
  /// Once laid out, a kernel's counts cover whatever it may call.
  uint32_t NumRegisters = 0, FrameSize = 0, StaticSharedSize = 0;
  std::set<uint32_t> SharedVariables, Callees;
  uint32_t MaxThreads = 1024;
  /// All zero if any shape will do.
  std::array<uint32_t, 3> RequiredShape = {};

  uint32_t argumentBlockSize() const {
    return Parameters.empty()
               ? 0
               : Parameters.back().Offset + Parameters.back().Size;
  }
};

/// A range of global memory and where the simulator keeps its bytes.
struct Region {
  uint64_t Address = 0, Size = 0;
  uint8_t *Bytes = nullptr;
};

struct Program {
  unsigned Version = 0, Architecture = 0;
  std::vector<Instruction> Code;
  std::vector<Function> Functions;
  std::map<std::string, Region, std::less<>> Variables;
  std::vector<uint32_t> SharedSizes = {0};
};

struct ParseError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

using AllocateVariableFn = std::function<Region(size_t Size)>;

/// Throws ParseError for broken text and for what the interpreter lacks.
Program parse(std::string_view Text, const AllocateVariableFn &Allocate);

} // namespace fakecuda::ptx

#endif // OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_PROGRAM_H
