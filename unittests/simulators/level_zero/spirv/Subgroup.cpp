// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Subgroup.h"

#include <algorithm>
#include <sstream>

namespace fakeze::spirv {
namespace {

constexpr int IterationsInTurn = 1024;
constexpr int PollsInTurn = 4;

std::string hex(uint64_t Number) {
  std::ostringstream Text;
  Text << "0x" << std::hex << Number;
  return Text.str();
}

LaneMask lanesOf(const Launch &Owner, uint32_t Index) {
  const uint64_t Size = Owner.Code.SubgroupSize;
  return lowBits(std::min(Size, Owner.numItemsInGroup() - Index * Size));
}

} // namespace

Subgroup::Subgroup(Group &Parent, uint32_t Index)
    : Parent(Parent), Code(Parent.Owner.Code), Index(Index),
      Present(lanesOf(Parent.Owner, Index)), FrameSize(Code.Private.size()),
      Registers(Code.NumRows * sizeof(uint64_t) * MaxLanes,
                alignof(std::max_align_t)),
      PrivateMemory(FrameSize * std::popcount(Present),
                    Code.Private.alignment()) {
  runSteps(Code.Setup, Present);
}

void Subgroup::restart() {
  Waiting.push_back({0, Present});
  Fuel = IterationsInTurn;
}

void Subgroup::advance() {
  while (!Barrier && !Waiting.empty()) {
    const uint32_t At = Waiting.back().At;
    const LaneMask Lanes = Waiting.back().Lanes;
    Waiting.pop_back();
    const Block &Own = Code.Blocks[At];
    runSteps(Own.Steps, Lanes);
    switch (Own.End) {
    case Block::Branch:
      branch(Own);
      break;
    case Block::Repeat:
      wait(Own.Next, Lanes);
      if (--Fuel <= 0) {
        Fuel = IterationsInTurn;
        return;
      }
      break;
    case Block::Call:
      Waiting.push_back({At + 1, Lanes, true});
      wait(Own.Next, Lanes);
      break;
    case Block::Return:
      break;
    case Block::Meet:
      arrive(At);
      break;
    }
  }
}

void Subgroup::wait(uint32_t At, LaneMask Lanes) {
  auto Above = Waiting.end();
  for (; Above != Waiting.begin(); --Above) {
    Party &Below = *std::prev(Above);
    if (Below.IsCaller || Below.At > At)
      break;
    if (Below.At == At) {
      Below.Lanes |= Lanes;
      return;
    }
  }
  Waiting.insert(Above, {At, Lanes});
}

void Subgroup::branch(const Block &From) {
  if (From.Cases.empty())
    return wait(From.Next, Active);
  const uint64_t *Selector = row(From.Selector);
  while (Active != 0) {
    const uint64_t Value = Selector[std::countr_zero(Active)];
    LaneMask Alike = 0;
    forLanes([&](unsigned Lane) {
      Alike |= LaneMask(Selector[Lane] == Value) << Lane;
    });
    const auto Found =
        std::ranges::lower_bound(From.Cases, Value, {}, &Block::Case::Value);
    const bool HasCase = Found != From.Cases.end() && Found->Value == Value;
    wait(HasCase ? Found->Target : From.Next, Alike);
    Active &= ~Alike;
  }
}

void Subgroup::arrive(uint32_t At) {
  Barrier = &Code.Blocks[At];
  if (Active == Present)
    return wait(At + 1, Active);
  fail(Barrier->Meeting, std::countr_zero(Present & ~Active),
       "a work-item returns, or is on another path or iteration, when others "
       "of its sub-group reach a barrier or group operation");
}

bool Subgroup::waitsWith(const Subgroup &Other) const {
  return std::ranges::equal(Waiting, Other.Waiting, {}, &Party::At, &Party::At);
}

void Subgroup::noteAtomic(bool HasChangedMemory) {
  uint64_t &NumIdlePolls = Parent.Owner.NumIdlePolls;
  NumIdlePolls = HasChangedMemory ? 0 : NumIdlePolls + 1;
  if (!HasChangedMemory && Fuel > 0)
    Fuel -= IterationsInTurn / PollsInTurn;
}

void Subgroup::moveWindow(const Step &S, unsigned Lane, Space Where,
                          uint64_t Address, uint64_t Size) {
  const Space Meant = Where == Space::Generic ? spaceOfGeneric(Address) : Where;
  const uint64_t Tag = Where == Space::Generic ? tagOf(Meant) : 0;
  Window &Moved = Windows[size_t(Where)];
  const char *Bounds = "the memory that the GPU has";
  if (Meant == Space::Private) {
    Bounds = "the work-item's private variables";
    Moved = {Code.Private.variableAt(Address - Tag - frameOf(Lane)), FrameSize,
             uintptr_t(PrivateMemory.get()) - Tag - frameOf(0)};
    Moved.ForFirstLane.Start += Tag + frameOf(0);
  } else if (Meant == Space::Local) {
    Bounds = "the group's local memory";
    Moved = {Parent.Owner.Local.variableAt(Address - Tag), 0,
             uintptr_t(Parent.LocalMemory.get()) - Tag};
    Moved.ForFirstLane.Start += Tag;
  } else {
    Moved = {Parent.Owner.globalMemoryAt(Address, Size)};
  }
  if (Moved.ForFirstLane.holds(Address - Lane * Moved.LaneStride, Size))
    return;
  if (isMiscast(Address))
    fail(S, Lane,
         "a generic pointer was cast to the wrong storage class, and is used");
  fail(S, Lane,
       "an access of " + std::to_string(Size) + " bytes at " + hex(Address) +
           " is outside " + Bounds);
}

void Subgroup::failAlignment(const Step &S, unsigned Lane, uint64_t Address,
                             uint64_t Alignment) const {
  fail(S, Lane,
       "an access at " + hex(Address) + " is not aligned to " +
           std::to_string(Alignment) + " bytes");
}

void Subgroup::fail(const Step &S, unsigned Lane, std::string_view What) const {
  std::ostringstream Text;
  Text << What << " (instruction at " << hex(S.Origin) << ", work-item "
       << itemOf(Lane) << " of group " << Parent.Id[0] << "," << Parent.Id[1]
       << "," << Parent.Id[2] << ")";
  throw Violation{Text.str()};
}

} // namespace fakeze::spirv
