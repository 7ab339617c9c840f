// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A PTX module, decoded for the interpreter.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_PROGRAM_H
#define OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_PROGRAM_H

#include "ptx/Instruction.h"

#include <array>
#include <functional>
#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>

namespace fakecuda::ptx {

/// Each small state space has addresses of its own, so that using one in
/// another space faults. They lie below 4 GiB, as compilers expect.
enum Window : uint64_t {
  ParameterWindow = 0x1000'0000,
  FunctionWindow = 0x2000'0000,
  LocalWindow = 0x3000'0000,
  SharedWindow = 0x4000'0000,
  EndOfWindows = 0x1'0000'0000,
};
/// Makes such an address generic. No mapping of the process lies there.
constexpr uint64_t GenericOffset = uint64_t{1} << 47;
/// Shared variables lie this far apart, so that each has its own bounds. The
/// first is the dynamic array.
constexpr uint64_t SharedStride = 256 << 10;
/// C++ keeps a flag in the lowest bit of a member function's address.
constexpr uint64_t FunctionStride = 16;
/// The least that a call takes of the stack, and the stack's alignment.
constexpr uint32_t StackUnit = 16;

constexpr uint64_t alignUp(uint64_t Value, uint64_t Step) {
  return (Value + Step - 1) / Step * Step;
}

/// The functions that the driver links in.
enum class SystemCall : uint8_t { None, Print, FailAssertion, Allocate, Free };

struct Function {
  std::string Name;
  bool IsKernel = false, IsAddressTaken = false, CallsIndirectly = false;
  SystemCall Service = SystemCall::None;
  std::vector<Instruction> Code;
  /// A kernel's parameters are offsets in the argument block instead.
  std::vector<FrameSlot> Parameters, Results;
  uint32_t NumRegisters = NumReservedRegisters;
  /// A frame also holds what calls pass, which a GPU keeps in registers. So
  /// only LocalSize counts against the limit of the stack.
  uint32_t FrameSize = 0, FrameAlignment = StackUnit, LocalSize = 0;
  std::set<uint32_t> Callees;
  /// For a kernel these cover whatever it may call, but for recursion.
  std::set<uint32_t> SharedVariables;
  uint32_t StaticSharedSize = 0, StaticStackSize = 0;
  uint32_t MaxThreads = 1024;
  /// All zero if any shape will do.
  std::array<uint32_t, 3> RequiredShape = {};

  bool isDefined() const {
    return !Code.empty() || Service != SystemCall::None;
  }
  uint32_t stackCost() const { return LocalSize + (IsKernel ? 0 : StackUnit); }
  uint32_t argumentBlockSize() const {
    return Parameters.empty()
               ? 0
               : Parameters.back().Offset + Parameters.back().Size;
  }
};

/// A range of memory and where the simulator keeps its bytes.
struct Region {
  uint64_t Address = 0, Size = 0;
  uint8_t *Bytes = nullptr;

  bool holds(uint64_t Byte) const { return Byte - Address < Size; }
};

struct Program {
  unsigned Version = 0, Architecture = 0;
  std::vector<Function> Functions;
  std::map<std::string, Region, std::less<>> Variables;
  std::vector<Region> Constants;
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
