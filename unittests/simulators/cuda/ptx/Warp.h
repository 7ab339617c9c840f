// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Thirty-two threads that run in step wherever their paths agree.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_WARP_H
#define OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_WARP_H

#include "ptx/Interpreter.h"

#include <bit>

namespace fakecuda::ptx {

using LaneMask = uint32_t;

template <typename Fn> void forEachLane(LaneMask Lanes, Fn Visit) {
  for (; Lanes; Lanes &= Lanes - 1)
    Visit(static_cast<unsigned>(std::countr_zero(Lanes)));
}

/// The memory that all threads of one block see.
class BlockMemory {
public:
  BlockMemory(Launch &Work, Environment &Device);

  /// The region that may hold \p Address.
  Region regionOf(uint64_t Address);

private:
  Launch &Work;
  Environment &Device;
  std::vector<std::vector<uint8_t>> Shared;
  std::vector<Region> SeenGlobals;
};

class Warp {
public:
  Warp(const Launch &Work, BlockMemory &Memory, unsigned Index);

  void start(const Shape &Block);
  /// Runs for a while. Gives true if the warp asked to sleep.
  bool advance();
  bool hasFinished() const { return Live == 0; }
  /// Whether every lane that is left waits for the block.
  bool isAtBarrier() const { return AtBarrier == Live; }
  void leaveBarrier() { AtBarrier = 0; }

private:
  uint64_t &reg(uint64_t Number, unsigned Lane) {
    return Registers[Number * WarpSize + Lane];
  }
  uint64_t read(const Operand &Value, unsigned Lane) {
    return Value.Kind == Operand::Register ? reg(Value.Value, Lane)
                                           : Value.Value;
  }
  uint8_t *frame(unsigned Lane) {
    return Frames.data() + Lane * Work.Kernel->FrameSize;
  }
  LaneMask ready() const { return Live & ~AtBarrier & ~AtExchange; }
  [[noreturn]] void fault(Fault::KindTy Kind, const Instruction &I,
                          const std::string &What) const;

  void selectLanes();
  LaneMask passingGuard(const Instruction &I);
  void readInputs(const Instruction &I, unsigned Lane, uint64_t *Inputs);
  void execute(const Instruction &I, LaneMask Lanes);
  void transfer(const Instruction &I, LaneMask Lanes);
  void call(const Instruction &I, unsigned Lane);
  void returnFromCall(unsigned Lane);

  // MemoryAccess.cpp
  uint8_t *locate(const Instruction &I, unsigned Lane, unsigned Size);
  void load(const Instruction &I, unsigned Lane);
  void store(const Instruction &I, unsigned Lane);
  void updateAtomically(const Instruction &I, unsigned Lane);

  // WarpExchange.cpp
  const Instruction &awaitedExchange(unsigned Lane) const {
    return Work.Module->Code[Next[Lane] - 1];
  }
  void completeExchanges();

  struct PendingCall {
    uint32_t Site;
    const Function *Callee;
  };

  const Launch &Work;
  BlockMemory &Memory;
  const unsigned Index;
  std::vector<uint64_t> Registers;
  std::vector<uint8_t> Frames;
  std::array<std::vector<PendingCall>, WarpSize> Calls;
  LaneMask Live = 0, AtBarrier = 0, AtExchange = 0;
  /// The Active lanes are at Position; each of the others is at its Next.
  LaneMask Active = 0;
  uint32_t Position = 0;
  std::array<uint32_t, WarpSize> Next = {};
};

} // namespace fakecuda::ptx

#endif // OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_WARP_H
