// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Thirty-two threads that run in step wherever their paths agree.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_WARP_H
#define OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_WARP_H

#include "ptx/Memory.h"

#include <deque>
#include <optional>

namespace fakecuda::ptx {

constexpr unsigned NumBarriers = 16;

/// What a turn was spent on, from the least.
enum class Activity : uint8_t { None, Slept, Worked };

struct Tally {
  uint32_t For = 0, Against = 0;
};

/// A whole warp has come to a barrier.
struct Arrival {
  uint32_t Number, Expected;
  Tally Votes;
};

class Warp {
public:
  Warp(Launch &Work, GlobalMemory &Global, SharedMemory &Shared, unsigned Index)
      : Work(Work), Global(Global), Shared(Shared), Index(Index) {}
  Warp(const Warp &) = delete;

  void start(const Shape &Block);
  bool hasFinished() const { return Live == 0; }
  /// Runs for a while.
  Activity advance();

  /// Gives each arrival once.
  std::optional<Arrival> takeArrival();
  void leaveBarrier(unsigned Number, Tally Votes);
  [[noreturn]] void faultOnDeadlock() const;

private:
  /// A call of a function, which the lanes that came the same way share.
  struct Frame {
    const Function *Called = nullptr;
    Frame *Caller = nullptr;
    /// The lanes that have not returned, and those of them in a further call.
    LaneMask Lanes = 0, Calling = 0;
    /// Where each lane goes on, unless it is active. One that is calling or
    /// waiting stays at that instruction.
    std::array<const Instruction *, WarpSize> Next = {};
    std::array<Frame *, WarpSize> Callees = {};
    /// How large a lane's stack may get, with what does not count in it.
    int64_t StackRoom = 0;
    std::vector<Register> Registers;
  };

  /// Where an access lands.
  struct Place {
    uint8_t *Bytes;
    Space In;
  };

  // Warp.cpp
  uint64_t &reg(uint32_t Number, unsigned Lane) {
    return Current->Registers[Number].Lanes[Lane];
  }
  uint64_t read(const Operand &Value, unsigned Lane) const {
    return Value.read(Current->Registers.data(), Lane);
  }
  [[noreturn]] void fault(Fault::KindTy Kind, const Instruction &I,
                          const std::string &What) const;
  Shape threadId(unsigned Lane) const;
  uint64_t readSpecial(Special Asked, unsigned Lane);
  LaneMask passingGuard(const Instruction &I) const;
  void execute(const Instruction &I, LaneMask Lanes);
  /// Runs the active lanes until others must be chosen.
  void runActive();

  // Convergence.cpp
  LaneMask ready() const { return Live & ~AtBarrier & ~AtExchange; }
  void moveTo(LaneMask Lanes, const Instruction *Next);
  bool selectLanes();
  /// These give false if the active lanes must be chosen anew.
  bool transfer(const Instruction &I, LaneMask Lanes);
  bool branch(const Instruction &I, LaneMask Lanes);
  bool repeat(const Instruction &I);
  bool waitsForStragglers(const Instruction &I);
  void noteProgress();

  // Calls.cpp
  Frame &newFrame(const Function &Called, Frame *Caller);
  void resizeStack(const Instruction &I, const Frame &Of, unsigned Lane,
                   uint64_t Size);
  void enter(const Instruction &I, Frame &Entered, unsigned Lane);
  void leave(Frame &Left, unsigned Lane);
  uint8_t *slot(const Frame &Of, unsigned Lane, FrameSlot Variable);
  const Function &calleeOf(const Instruction &I, unsigned Lane) const;
  void call(const Instruction &I, LaneMask Lanes);
  void returnFromCall(LaneMask Lanes);
  void exit(LaneMask Lanes);
  void changeStack(const Instruction &I, unsigned Lane);

  // SystemCalls.cpp
  std::string readString(const Instruction &I, unsigned Lane, uint64_t Address,
                         size_t MaxLength = SIZE_MAX);
  uint64_t print(const Instruction &I, unsigned Lane, uint64_t Format,
                 uint64_t Values);
  void reportAssertion(const Instruction &I, unsigned Lane,
                       const uint64_t *Arguments);
  void callSystem(const Instruction &I, SystemCall Service, unsigned Lane);

  // MemoryAccess.cpp
  Place locate(const Instruction &I, unsigned Lane, uint64_t Address,
               unsigned Size);
  [[noreturn]] void faultOnAccess(const Instruction &I, uint64_t Address,
                                  unsigned Size, bool IsInside) const;
  uint64_t loadGeneric(const Instruction &Call, unsigned Lane, uint64_t Address,
                       unsigned Size);
  bool isInSpace(Space In, uint64_t Address) const;
  template <typename T> void load(const Instruction &I, LaneMask Lanes);
  template <typename T> void store(const Instruction &I, LaneMask Lanes);
  template <typename T> void update(const Instruction &I, LaneMask Lanes);
  void exchangeWide(const Instruction &I, LaneMask Lanes);
  Place locateAtomic(const Instruction &I, unsigned Lane);
  void access(const Instruction &I, LaneMask Lanes);

  // Meetings.cpp
  const Instruction &awaited(unsigned Lane) const {
    return *Innermost[Lane]->Next[Lane];
  }
  uint64_t awaitedInput(unsigned Lane, size_t Input) const {
    return awaited(Lane).Inputs[Input].read(Innermost[Lane]->Registers.data(),
                                            Lane);
  }
  LaneMask awaitedLanes(unsigned Lane) const;
  void resume(unsigned Lane, uint64_t Value, bool Predicate = false);
  void exchange(LaneMask Members);
  void completeExchanges();

  Launch &Work;
  GlobalMemory &Global;
  SharedMemory &Shared;
  const unsigned Index;
  Shape BlockId = {};

  std::deque<Frame> Frames;
  std::vector<Frame *> SpareFrames;
  Frame *Outermost = nullptr;
  std::array<Frame *, WarpSize> Innermost = {};
  std::array<std::vector<uint8_t>, WarpSize> Stacks;

  LaneMask Live = 0, AtBarrier = 0, AtExchange = 0;
  /// The barrier that has counted this warp and not yet let it go.
  std::optional<uint32_t> CountedAt;
  /// The Active lanes are at Position in Current, and others wait at Junction.
  LaneMask Active = 0;
  Frame *Current = nullptr;
  const Instruction *Position = nullptr, *Junction = nullptr;
  int StepsLeft = 0;

  /// The lanes that have stood back for the others.
  LaneMask Yielded = 0;
  /// How often some lanes have spun while others could have run.
  unsigned Spins = 0;
  /// Since a loop last went round: whether the warp has looked at what others
  /// may change, and whether one of its atomics has changed anything.
  bool HasPolled = false, HasUpdated = false;
  bool HasSlept = false;
};

} // namespace fakecuda::ptx

#endif // OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_WARP_H
