// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Which lanes of a warp run next. Those that are furthest behind go first, so
// that paths meet again as early as they can. Lanes that spin stand back after
// a while, since they may wait for the others.

#include "ptx/Warp.h"

#include <utility>

namespace fakecuda::ptx {
namespace {

/// The instructions in one turn, so that a busy warp lets others run.
constexpr int TurnLength = 4096;
/// After so many spins, lanes that are ahead go on as far as nobody can tell:
/// up to an `activemask` or the end of a loop's body.
constexpr unsigned SpinsBeforeYielding = 64;
/// After so many they go on past those too, and may not be caught up with.
constexpr unsigned SpinsBeforeParting = 4096;

} // namespace

Activity Warp::advance() {
  if (ready() == 0)
    return Activity::None;
  Current = Outermost;
  HasSlept = false;
  for (StepsLeft = TurnLength; selectLanes();) {
    runActive();
    if (StepsLeft <= 0 && (ready() & ~Yielded) != 0)
      return Activity::Worked;
  }
  Yielded = 0;
  const bool HoldsLanesUp = Spins != 0 && Spins < SpinsBeforeParting;
  return HasSlept && !HoldsLanesUp ? Activity::Slept : Activity::Worked;
}

void Warp::moveTo(LaneMask Lanes, const Instruction *Next) {
  forEachLane(Lanes, [&](unsigned Lane) { Current->Next[Lane] = Next; });
}

/// The search starts at Current, which must be reset when lanes become ready.
bool Warp::selectLanes() {
  const LaneMask Candidates = ready() & ~Yielded;
  if (Candidates == 0)
    return false;
  while ((Current->Lanes & Candidates) == 0)
    Current = Current->Caller;
  for (;;) {
    const std::vector<Instruction> &Code = Current->Called->Code;
    Position = Junction = Code.data() + Code.size();
    LaneMask Last = 0;
    forEachLane(Current->Lanes & Candidates, [&](unsigned Lane) {
      const Instruction *Next = Current->Next[Lane];
      if (Next < Position) {
        Junction = std::exchange(Position, Next);
        Last = 0;
      }
      if (Next == Position)
        Last |= 1U << Lane;
      else
        Junction = std::min(Junction, Next);
    });
    Active = Last & ~Current->Calling;
    if (Active != 0)
      return true;
    Current = Current->Callees[std::countr_zero(Last)];
  }
}

void Warp::noteProgress() {
  if (Active == Live)
    Spins = 0;
}

bool Warp::waitsForStragglers(const Instruction &I) {
  if (Yielded == 0 || Spins >= SpinsBeforeParting)
    return false;
  moveTo(Active, &I);
  Yielded |= Active;
  return true;
}

bool Warp::repeat(const Instruction &I) {
  if (waitsForStragglers(I))
    return false;
  Position = &Current->Called->Code[I.Targets[0]];
  // A loop whose atomics change something may still be a spin, if it goes on.
  const bool IsSpin = HasPolled && (!HasUpdated || StepsLeft <= 0);
  HasPolled = HasUpdated = false;
  if (IsSpin) {
    Spins += Active != ready() && Spins < SpinsBeforeParting;
    Yielded |= Spins < SpinsBeforeYielding ? ready() : Active;
  } else {
    noteProgress();
    if (StepsLeft > 0)
      return true;
  }
  moveTo(Active, Position);
  return false;
}

bool Warp::branch(const Instruction &I, LaneMask Lanes) {
  const Instruction *Target = &Current->Called->Code[I.Targets[0]];
  if (Lanes == Active) {
    Position = Target;
    return true;
  }
  moveTo(Lanes, Target);
  moveTo(Active & ~Lanes, Position);
  return false;
}

bool Warp::transfer(const Instruction &I, LaneMask Lanes) {
  if (I.Code == Opcode::Branch)
    return branch(I, Lanes);
  if (I.Code == Opcode::Repeat)
    return repeat(I);
  if (I.Code == Opcode::ActiveMask) {
    if (waitsForStragglers(I))
      return false;
    noteProgress();
    forEachLane(Lanes, [&](unsigned Lane) { reg(I.Outputs[0], Lane) = Lanes; });
    return true;
  }

  moveTo(Lanes, &I);
  moveTo(Active & ~Lanes, Position);
  switch (I.Code) {
  case Opcode::BranchByIndex:
    forEachLane(Lanes, [&](unsigned Lane) {
      const uint64_t Chosen = read(I.Inputs[0], Lane);
      if (Chosen >= I.Targets.size())
        fault(Fault::IllegalInstruction, I, "the index is past the targets");
      Current->Next[Lane] = &Current->Called->Code[I.Targets[Chosen]];
    });
    break;
  case Opcode::Call:
    call(I, Lanes);
    break;
  case Opcode::Return:
    returnFromCall(Lanes);
    break;
  case Opcode::Exit:
    exit(Lanes);
    break;
  case Opcode::Barrier:
    noteProgress();
    AtBarrier |= Lanes;
    break;
  case Opcode::WarpExchange:
    AtExchange |= Lanes;
    completeExchanges();
    break;
  default:
    fault(Fault::Trap, I, "trap");
  }
  return false;
}

} // namespace fakecuda::ptx
