// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Runs a kernel's grid on the calling thread.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_INTERPRETER_H
#define OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_INTERPRETER_H

#include "ptx/Program.h"

namespace fakecuda::ptx {

using Shape = std::array<uint32_t, 3>;

inline uint64_t volume(const Shape &Extent) {
  return uint64_t{Extent[0]} * Extent[1] * Extent[2];
}

struct Launch {
  const Program *Module;
  const Function *Kernel;
  Shape Grid, Block;
  uint32_t DynamicSharedSize;
  /// Keeps all blocks alive at once, instead of running one after another.
  bool Cooperative;
  std::vector<uint8_t> Arguments;
};

/// The device around a running kernel.
class Environment {
public:
  virtual ~Environment() = default;
  /// The reachable allocation that holds \p Address, or an empty region.
  virtual Region resolve(uint64_t Address) = 0;
  virtual bool isCancelled() = 0;
};

struct Fault : std::runtime_error {
  enum KindTy { Trap, IllegalAddress, MisalignedAddress, IllegalInstruction };
  Fault(KindTy Kind, const std::string &Text)
      : std::runtime_error(Text), Kind(Kind) {}
  KindTy Kind;
};

/// Throws Fault.
void run(Launch &Work, Environment &Device);

} // namespace fakecuda::ptx

#endif // OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_INTERPRETER_H
