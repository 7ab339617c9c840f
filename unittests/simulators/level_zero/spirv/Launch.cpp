// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Launch.h"

#include "Subgroup.h"

#include <algorithm>
#include <cstring>
#include <thread>

namespace fakeze::spirv {
namespace {

/// After so many, the launch is taken to wait for another thread.
constexpr uint64_t MaxIdlePolls = 2048;

/// Gives false after the last.
bool stepToNextGroup(Shape &Id, const Shape &NumGroups) {
  for (size_t Axis = 0; Axis < Id.size(); ++Axis) {
    if (++Id[Axis] < NumGroups[Axis])
      return true;
    Id[Axis] = 0;
  }
  return false;
}

} // namespace

Launch::Launch(const Program &Built, const Kernel &Code, const Dispatch &Given)
    : Code(Code), Given(Given), Local(Code.Local), Built(Built) {
  if (Given.Arguments.size() != Code.Parameters.size())
    throw Violation{"each parameter must have an argument"};
  for (const Kernel::Parameter &Wanted : Code.Parameters) {
    const Argument &Passed = Given.Arguments[Arguments.size()];
    std::string &Bytes = Arguments.emplace_back(Passed.Bytes);
    if (Wanted.IsLocal) {
      const uint64_t Address = Local.add(Passed.Size, Wanted.Alignment);
      Bytes.assign(reinterpret_cast<const char *>(&Address), sizeof(Address));
    }
    if (Bytes.size() != Wanted.Size)
      throw Violation{"an argument must have the size of its parameter"};
  }
}

void Launch::run() {
  std::array<std::optional<Group>, MaxResidentGroups> Resident;
  Shape Next = {};
  bool HasMore = std::ranges::count(Given.NumGroups, 0) == 0;
  for (bool IsBusy = true; IsBusy;) {
    IsBusy = false;
    for (std::optional<Group> &Room : Resident) {
      if (Room && Room->IsRunning)
        Room->advance();
      // Groups that end within their first turn all use the same room.
      while (HasMore && !(Room && Room->IsRunning)) {
        (Room ? *Room : Room.emplace(*this)).start(Next);
        HasMore = stepToNextGroup(Next, Given.NumGroups);
        Room->advance();
      }
      IsBusy |= Room && Room->IsRunning;
    }
    if (NumIdlePolls >= MaxIdlePolls) {
      NumIdlePolls = 0;
      std::this_thread::yield();
    }
  }
}

Range Launch::globalMemoryAt(uint64_t Address, uint64_t Size) {
  if (const Range Own = Built.variableAt(Address); Own.Size != 0)
    return Own;
  for (const Range &Known : KnownMemory)
    if (Known.holds(Address, Size))
      return Known;
  return KnownMemory.emplace_back(Given.MemoryAt(Address));
}

Group::Group(Launch &Owner)
    : Owner(Owner), LocalMemory(Owner.Local.size(), Owner.Local.alignment()) {
  Members.reserve(Owner.numSubgroups());
  for (uint32_t Index = 0; Index < Owner.numSubgroups(); ++Index)
    Members.emplace_back(*this, Index);
}

Group::~Group() = default;

void Group::start(Shape NewId) {
  Id = NewId;
  IsRunning = true;
  RunsBackwards = Id[0] % 2 == 0;
  if (LocalMemory.get())
    std::memset(LocalMemory.get() + LocalBase, JunkByte,
                Owner.Local.size() - LocalBase);
  Members.front().runSteps(Owner.Code.GroupSetup, 1);
  for (Subgroup &Each : Members)
    Each.restart();
}

void Group::advance() {
  do {
    for (size_t Turn = 0; Turn < Members.size(); ++Turn)
      Members[RunsBackwards ? Members.size() - 1 - Turn : Turn].advance();
    // Neither order may hide a missing barrier.
    RunsBackwards = !RunsBackwards;
  } while (meet());
  IsRunning = !std::ranges::all_of(Members, &Subgroup::hasEnded);
}

bool Group::meet() {
  const auto First = std::ranges::find_if(Members, &Subgroup::barrier);
  if (First == Members.end())
    return false;
  const Block &Barrier = *First->barrier();
  for (const Subgroup &Each : Members)
    if (Each.hasEnded())
      Each.fail(Barrier.Meeting, 0,
                "a work-item has returned before a barrier or group operation "
                "that others reach");
    else if (Each.barrier() && !Each.waitsWith(*First))
      Each.fail(Each.barrier()->Meeting, 0,
                "the work-items of a group wait at different barriers or group "
                "operations");
  if (!std::ranges::all_of(Members, &Subgroup::barrier))
    return false;
  if (Barrier.Together)
    Barrier.Together(Barrier.Meeting, Members);
  for (Subgroup &Each : Members)
    Each.passBarrier();
  return true;
}

} // namespace fakeze::spirv
