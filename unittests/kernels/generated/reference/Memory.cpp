// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "kernels/generated/reference/Memory.h"

#include "kernels/generated/reference/Numbers.h"

#include <algorithm>

namespace offload::test::generated {

Address Memory::allocate(const VariableInfo &For, const uint8_t *Initial) {
  const bool IsPrivate = For.Where == Space::Private;
  const size_t Size = For.Ty->Size, All = IsPrivate ? Size * GroupSize : Size;
  Objects.push_back({For.Where, Size, !IsPrivate && !For.IsReadOnly});
  Object &Made = Objects.back();
  Made.Bytes.resize(All);
  Made.IsWritten.resize(All, Initial != nullptr);
  Made.Histories.resize(Made.CanRace ? Size : 0);
  if (Initial)
    std::copy_n(Initial, Size, Made.Bytes.begin());
  return Address(Objects.size()) << 32;
}

void Memory::release(Address Start) { objectAt(Start) = {}; }

const std::vector<uint8_t> &Memory::bytesOf(Address Start) {
  return objectAt(Start).Bytes;
}

Space Memory::spaceOf(Address Pointer) {
  return Pointer == 0 ? Space::Generic : objectAt(Pointer).Where;
}

Memory::Object &Memory::objectAt(Address At) {
  require(At != 0, "a null pointer is followed");
  return Objects[(At >> 32) - 1];
}

Address Memory::offset(Address Base, SignedBits Distance) {
  require(Bits(uint32_t(Base) + Distance) <= objectAt(Base).Size,
          "a pointer leaves its object");
  return Base + Distance;
}

uint8_t *Memory::reach(Item By, Address At, size_t Size, Access How) {
  Object &Reached = objectAt(At);
  size_t Start = uint32_t(At);
  require(Start + Size <= Reached.Size, "an access leaves its object");
  if (Reached.Where == Space::Private)
    Start += By * Reached.Size;
  else
    require(Reached.CanRace || How == Access::Read, "a constant is written");

  const auto Flags = std::span(Reached.IsWritten).subspan(Start, Size);
  if (How == Access::Write)
    std::ranges::fill(Flags, true);
  else
    require(std::ranges::count(Flags, 0) == 0, "unwritten memory is read");

  for (size_t Byte = Start; Reached.CanRace && Byte < Start + Size; ++Byte) {
    auto &Histories = Reached.Histories[Byte];
    for (const Access Other : {Access::Read, Access::Write, Access::Atomic})
      if (Other != How || How == Access::Write)
        require(follows(By, Histories[size_t(Other)]), "a data race");
    record(By, Histories[size_t(How)]);
  }
  return Reached.Bytes.data() + Start;
}

// This also fails if the kernel orders the two the other way round than the
// reference has run them, as can happen across barriers in divergent code.
bool Memory::follows(Item By, const History &Earlier) const {
  const Clock &Now = Clocks[By];
  if (Earlier.FirstGroup != Group)
    return Earlier.FirstGroup == 0;
  if (Earlier.Barriers != Now.Barriers)
    return Earlier.Barriers < Now.Barriers;
  return std::ranges::all_of(Earlier.Latest, [&](const auto &Entry) {
    const auto [Other, Syncs] = Entry;
    return Other == By || (Other / LaneCount == By / LaneCount &&
                           Syncs < Now.Syncs[Other % LaneCount]);
  });
}

void Memory::record(Item By, History &Into) const {
  const Clock &Now = Clocks[By];
  if (Into.FirstGroup == 0)
    Into.FirstGroup = Group;
  if (Now.Barriers < Into.Barriers)
    return;
  if (Now.Barriers > Into.Barriers ||
      (Into.Latest.size() == 1 && Into.Latest[0].first == By))
    Into.Latest.clear();
  Into.Barriers = Now.Barriers;
  Into.Latest.emplace_back(By, Now.Syncs[By % LaneCount]);
}

void Memory::startGroup() {
  ++Group;
  Clocks.assign(GroupSize, {});
}

void Memory::synchronize(const Items &Lanes) {
  decltype(Clock::Syncs) Known = {};
  for (const Item Each : Lanes) {
    ++Clocks[Each].Syncs[Each % LaneCount];
    for (size_t Lane = 0; Lane < LaneCount; ++Lane)
      Known[Lane] = std::max(Known[Lane], Clocks[Each].Syncs[Lane]);
  }
  for (const Item Each : Lanes)
    Clocks[Each].Syncs = Known;
}

} // namespace offload::test::generated
