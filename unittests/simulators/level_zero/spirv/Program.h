// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// An interpreter of SPIR-V kernels. docs/level-zero.md describes it.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_PROGRAM_H
#define OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_PROGRAM_H

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fakeze::spirv {

/// The groups of a launch that run at once, and so may wait for each other.
constexpr uint32_t MaxResidentGroups = 4;

struct Argument {
  enum { Unset, Value, Pointer, GroupLocal } Kind = Unset;
  size_t Size = 0;
  std::string Bytes;
};

using Shape = std::array<uint64_t, 3>;

struct Range {
  bool holds(uint64_t Address, uint64_t Bytes) const {
    return Address - Start < Size && Bytes <= Size - (Address - Start);
  }

  uint64_t Start = 0;
  uint64_t Size = 0;
};

struct Dispatch {
  std::vector<Argument> Arguments;
  Shape NumGroups = {1, 1, 1};
  Shape GroupSize = {1, 1, 1};
  /// The global memory around an address; empty if the GPU has none there.
  std::function<Range(uint64_t)> MemoryAt;
  /// Quotients and square roots of floats are as far off as OpenCL allows.
  bool DividesRoughly = false;
};

/// One copy of a module's code and variables.
class Program {
public:
  /// Gives null and a log if the module is invalid or cannot be interpreted.
  static std::unique_ptr<Program> build(std::string_view Binary,
                                        std::string &Log);

  virtual ~Program() = default;

  /// Null unless it is a variable in global or constant memory.
  virtual void *addressOf(uint32_t Variable) const = 0;
  /// Empty unless one of those variables is there.
  virtual Range variableAt(uint64_t Address) const = 0;
  /// Returns when the kernel has ended, or with its first violation.
  virtual std::optional<std::string> run(const std::string &Name,
                                         const Dispatch &Given) const = 0;
};

} // namespace fakeze::spirv

#endif // OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_PROGRAM_H
