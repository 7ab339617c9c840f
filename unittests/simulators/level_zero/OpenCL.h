// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Runs SPIR-V on PoCL.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_OPENCL_H
#define OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_OPENCL_H

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace fakeze {

struct Argument {
  enum { Unset, Value, Pointer, GroupLocal } Kind = Unset;
  size_t Size = 0;
  std::string Bytes;
};

using Shape = std::array<size_t, 3>;

/// One copy of a module's code and variables.
class Program {
public:
  struct Variable {
    uint32_t Id;
    size_t Size;
    void *Address = nullptr;
    std::string Initial;
  };

  /// Gives null and a log if the SPIR-V is invalid. Building is slow, so a
  /// program that is let go serves the next module of the same bytes.
  static std::shared_ptr<Program> build(std::string_view Code,
                                        std::vector<Variable> Variables,
                                        std::string &Log);

  virtual ~Program() = default;
  /// Returns when the kernel has ended.
  virtual void run(const std::string &Kernel,
                   const std::vector<Argument> &Arguments, Shape Groups,
                   Shape Group) = 0;

  std::vector<Variable> Variables;
};

} // namespace fakeze

#endif // OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_OPENCL_H
