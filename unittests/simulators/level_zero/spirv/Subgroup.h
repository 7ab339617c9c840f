// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Work-items that run in lockstep, with their registers and private memory.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_SUBGROUP_H
#define OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_SUBGROUP_H

#include "Launch.h"
#include "Numbers.h"

namespace fakeze::spirv {

class Subgroup {
public:
  Subgroup(Group &Parent, uint32_t Index);

  // For its group.

  void restart();
  /// Runs until it ends, waits at a barrier or has had its turn.
  void advance();
  void runSteps(const std::vector<Step> &Steps, LaneMask Lanes) {
    Active = Lanes;
    for (const Step &Each : Steps)
      Each.Run(Each, *this);
  }
  bool hasEnded() const { return Waiting.empty(); }
  /// The block at whose end it waits for the group, or null.
  const Block *barrier() const { return Barrier; }
  /// At the same barrier, reached through the same calls.
  bool waitsWith(const Subgroup &Other) const;
  void passBarrier() { Barrier = nullptr; }

  // For steps.

  uint64_t *row(Scalar Of) const {
    return reinterpret_cast<uint64_t *>(Registers.get()) +
           size_t(Of.Row) * MaxLanes;
  }
  template <typename BodyFn> void forLanes(BodyFn Body) const {
    for (LaneMask Left = Active; Left != 0; Left &= Left - 1)
      Body(unsigned(std::countr_zero(Left)));
  }
  /// Gives each active lane what \p Make gives for it.
  template <typename MakeFn> void produce(const Step &S, MakeFn Make) const {
    uint64_t *Out = row(S.Out);
    const uint64_t Mask = lowBits(S.Out.Bits);
    forLanes([&](unsigned Lane) { Out[Lane] = Make(Lane) & Mask; });
  }

  /// Where the host has the \p Size bytes at \p Address of that space.
  char *locate(const Step &S, unsigned Lane, Space Where, uint64_t Address,
               uint64_t Size) {
    const Window &Last = Windows[size_t(Where)];
    if (!Last.ForFirstLane.holds(Address - Lane * Last.LaneStride, Size))
      moveWindow(S, Lane, Where, Address, Size);
    return reinterpret_cast<char *>(Address + Last.ToHost);
  }
  void checkAlignment(const Step &S, unsigned Lane, uint64_t Address,
                      uint64_t Alignment) const {
    if ((Address & (Alignment - 1)) != 0)
      failAlignment(S, Lane, Address, Alignment);
  }
  /// Of a lane's private variables.
  uint64_t frameOf(unsigned Lane) const {
    return alignUp(PrivateBase, Code.Private.alignment()) +
           itemOf(Lane) * FrameSize;
  }
  /// The linear local id.
  uint64_t itemOf(unsigned Lane) const {
    return uint64_t(Index) * Code.SubgroupSize + Lane;
  }
  /// An atomic that changes nothing may be part of a spin, so others go first.
  void noteAtomic(bool HasChangedMemory);

  [[noreturn]] void fail(const Step &S, unsigned Lane,
                         std::string_view What) const;

  Group &Parent;
  const Kernel &Code;
  const uint32_t Index;
  /// The lanes that have a work-item.
  const LaneMask Present;
  LaneMask Active = 0;

private:
  /// Lanes that wait at the start of a block.
  struct Party {
    uint32_t At;
    LaneMask Lanes;
    /// They are in a call, which the parties above are running.
    bool IsCaller = false;
  };

  /// The variable or allocation that was last accessed in a space.
  struct Window {
    Range ForFirstLane;
    uint64_t LaneStride = 0;
    uint64_t ToHost = 0;
  };

  void wait(uint32_t At, LaneMask Lanes);
  void branch(const Block &From);
  void arrive(uint32_t At);
  void moveWindow(const Step &S, unsigned Lane, Space Where, uint64_t Address,
                  uint64_t Size);
  [[noreturn]] void failAlignment(const Step &S, unsigned Lane,
                                  uint64_t Address, uint64_t Alignment) const;

  const uint64_t FrameSize;
  Storage Registers;
  Storage PrivateMemory;
  /// The last runs next.
  std::vector<Party> Waiting;
  const Block *Barrier = nullptr;
  /// The iterations left of its turn.
  int Fuel = 0;
  std::array<Window, NumSpaces> Windows;
};

} // namespace fakeze::spirv

#endif // OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_SUBGROUP_H
