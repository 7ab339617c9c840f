// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Loads, stores and atomics, each checked for its space, bounds and alignment.

#include "Concat.h"
#include "ptx/Warp.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <mutex>

namespace fakecuda::ptx {
namespace {

/// Not every host has atomics of 128 bits, so they are atomic among kernels.
std::mutex WideAtomics;

std::unique_lock<std::mutex> lockIf(bool Needed) {
  return Needed ? std::unique_lock(WideAtomics)
                : std::unique_lock<std::mutex>();
}

Space spaceOfGeneric(uint64_t Address) {
  const uint64_t Small = Address - GenericOffset;
  if (Small >= EndOfWindows)
    return Space::Global;
  if (Small >= SharedWindow)
    return Space::Shared;
  return Small >= LocalWindow ? Space::Local : Space::Parameter;
}

} // namespace

bool Warp::isInSpace(Space In, uint64_t Address) const {
  Space Found = spaceOfGeneric(Address);
  if (std::ranges::any_of(Work.Module->Constants, [&](const Region &Each) {
        return Each.holds(Address);
      }))
    Found = Space::Constant;
  // The window of a kernel's parameters lies within global memory.
  return Found == In || (In == Space::Global && Found == Space::Parameter);
}

void Warp::faultOnAccess(const Instruction &I, uint64_t Address, unsigned Size,
                         bool IsInside) const {
  fault(IsInside ? Fault::MisalignedAddress : Fault::IllegalAddress, I,
        concat("the ", Size, " bytes at ", reinterpret_cast<void *>(Address),
               IsInside ? " are misaligned" : " are out of reach"));
}

[[gnu::always_inline]] inline Warp::Place Warp::locate(const Instruction &I,
                                                       unsigned Lane,
                                                       uint64_t Address,
                                                       unsigned Size) {
  Space In = I.In;
  if (In == Space::Generic) {
    In = spaceOfGeneric(Address);
    Address -= In == Space::Global ? 0 : GenericOffset;
  } else if (In == Space::Parameter && Address >= LocalWindow) {
    In = Space::Local; // Those of a function lie in its frame.
  }
  Region Found;
  if (In == Space::Local)
    Found = {LocalWindow, Stacks[Lane].size(), Stacks[Lane].data()};
  else if (In == Space::Shared)
    Found = Shared.regionOf(Address);
  else if (In != Space::Parameter)
    Found = Global.regionOf(Address);
  else if (I.Code != Opcode::Store)
    Found = {ParameterWindow, Work.Arguments.size(), Work.Arguments.data()};
  const uint64_t Offset = Address - Found.Address;
  // An atomic operation on the last bytes takes their whole word, as libcu++'s
  // do. A GPU's memory comes in whole words.
  const bool MayOverhang =
      Size == 4 &&
      (I.Code == Opcode::Atomic ||
       (I.Code == Opcode::Load && I.IsOrdered && In != Space::Local));
  const bool IsInside =
      Offset < Found.Size && (MayOverhang || Size <= Found.Size - Offset);
  if (!IsInside || (Address & (Size - 1)) != 0)
    faultOnAccess(I, Address, Size, IsInside);
  return {Found.Bytes + Offset, In};
}

uint64_t Warp::loadGeneric(const Instruction &Call, unsigned Lane,
                           uint64_t Address, unsigned Size) {
  uint64_t Value = 0;
  std::memcpy(&Value, locate(Call, Lane, Address, Size).Bytes, Size);
  return Value;
}

template <typename T> void Warp::load(const Instruction &I, LaneMask Lanes) {
  const size_t Length = I.Outputs.size();
  const uint64_t Sign = I.How.Type.isSigned() ? I.How.Type.signBit() : 0;
  forEachLane(Lanes, [&](unsigned Lane) {
    const auto [Bytes, In] =
        locate(I, Lane, read(I.Inputs[0], Lane), sizeof(T) * Length);
    T *Words = reinterpret_cast<T *>(Bytes);
    if (I.IsOrdered && In != Space::Local)
      HasPolled = true;
    for (size_t Each = 0; Each < Length; ++Each) {
      const uint64_t Value =
          I.IsOrdered ? std::atomic_ref(Words[Each]).load() : Words[Each];
      reg(I.Outputs[Each], Lane) = (Value ^ Sign) - Sign;
    }
  });
}

template <typename T> void Warp::store(const Instruction &I, LaneMask Lanes) {
  const size_t Length = I.Inputs.size() - 1;
  forEachLane(Lanes, [&](unsigned Lane) {
    T *Words = reinterpret_cast<T *>(
        locate(I, Lane, read(I.Inputs[0], Lane), sizeof(T) * Length).Bytes);
    for (size_t Each = 0; Each < Length; ++Each) {
      const T Value = read(I.Inputs[1 + Each], Lane);
      if (I.IsOrdered)
        std::atomic_ref(Words[Each]).store(Value);
      else
        Words[Each] = Value;
    }
  });
}

Warp::Place Warp::locateAtomic(const Instruction &I, unsigned Lane) {
  const Place Found = locate(I, Lane, read(I.Inputs[0], Lane),
                             I.How.Type.bytes() * I.Outputs.size());
  if (Found.In != Space::Global && Found.In != Space::Shared)
    fault(Fault::WrongSpace, I, "atomics need global or shared memory");
  HasPolled = true;
  return Found;
}

template <typename T> void Warp::update(const Instruction &I, LaneMask Lanes) {
  Qualifiers How = I.How;
  forEachLane(Lanes, [&](unsigned Lane) {
    const auto [Bytes, In] = locateAtomic(I, Lane);
    How.Flushes = How.Type.isSingle() && In == Space::Global;
    for (size_t Each = 0; Each < I.Outputs.size(); ++Each) {
      const std::atomic_ref Cell(reinterpret_cast<T *>(Bytes)[Each]);
      uint64_t Inputs[] = {0, read(I.Inputs[1 + Each], Lane),
                           read(I.Inputs.back(), Lane)};
      T Old = Cell.load(), New = 0;
      do {
        Inputs[0] = How.Type.IsPacked ? Old : How.Type.extend(Old);
        New = I.Compute(How, Inputs);
      } while (!Cell.compare_exchange_weak(Old, New));
      HasUpdated |= New != Old;
      reg(I.Outputs[Each], Lane) = Inputs[0];
    }
  });
}

void Warp::exchangeWide(const Instruction &I, LaneMask Lanes) {
  using Wide = std::array<uint64_t, 2>;
  forEachLane(Lanes, [&](unsigned Lane) {
    const auto InputAt = [&](size_t First) {
      return Wide{read(I.Inputs[First], Lane), read(I.Inputs[First + 1], Lane)};
    };
    Wide &Cell = *reinterpret_cast<Wide *>(locateAtomic(I, Lane).Bytes);
    const Wide Old = Cell;
    const bool Compares = I.Inputs.size() == 5;
    if (!Compares || Old == InputAt(1))
      Cell = InputAt(Compares ? 3 : 1);
    HasUpdated |= Cell != Old;
    reg(I.Outputs[0], Lane) = Old[0];
    reg(I.Outputs[1], Lane) = Old[1];
  });
}

void Warp::access(const Instruction &I, LaneMask Lanes) {
  const auto Held =
      lockIf(I.IsWide && (I.IsOrdered || I.Code == Opcode::Atomic));
  const auto AccessAs = [&]<typename T>(T) {
    if (I.Code == Opcode::Load)
      load<T>(I, Lanes);
    else if (I.Code == Opcode::Store)
      store<T>(I, Lanes);
    else if (I.IsWide)
      exchangeWide(I, Lanes);
    else
      update<T>(I, Lanes);
  };
  switch (I.How.Type.bytes()) {
  case 1:
    return AccessAs(uint8_t{});
  case 2:
    return AccessAs(uint16_t{});
  case 4:
    return AccessAs(uint32_t{});
  default:
    return AccessAs(uint64_t{});
  }
}

} // namespace fakecuda::ptx
