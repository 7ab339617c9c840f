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

/// The coordinates of the point that is \p Number along, with x the fastest.
inline Shape pointIn(const Shape &Extent, uint64_t Number) {
  Shape Point;
  for (unsigned Axis = 0; Axis < 3; Number /= Extent[Axis++])
    Point[Axis] = Number % Extent[Axis];
  return Point;
}

struct Launch {
  const Program *Module;
  const Function *Kernel;
  Shape Grid, Block;
  uint32_t DynamicSharedSize;
  /// Keeps all blocks alive at once, instead of running one after another.
  bool Cooperative;
  /// What each thread may take beyond the kernel's StaticStackSize.
  size_t StackLimit;
  std::vector<uint8_t> Arguments;
};

/// The device around a running kernel.
class Environment {
public:
  virtual ~Environment() = default;
  /// The reachable allocation that holds \p Address, or an empty region.
  virtual Region resolve(uint64_t Address) = 0;
  /// Gives zero if the heap is full.
  virtual uint64_t allocate(uint64_t Size) = 0;
  /// Gives false unless the heap has a block that starts there.
  virtual bool release(uint64_t Address) = 0;
  virtual bool isCancelled() = 0;
};

struct Fault : std::runtime_error {
  enum KindTy {
    Trap,
    FailedAssertion,
    IllegalAddress,
    MisalignedAddress,
    WrongSpace,
    IllegalInstruction,
    /// A GPU would not notice this one.
    DivergentBarrier,
  };
  Fault(KindTy Kind, const std::string &Text)
      : std::runtime_error(Text), Kind(Kind) {}
  KindTy Kind;
};

/// Throws Fault.
void run(Launch &Work, Environment &Device);

} // namespace fakecuda::ptx

#endif // OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_INTERPRETER_H
