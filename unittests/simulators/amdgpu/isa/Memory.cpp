// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Loads, stores and atomics, in each address space.

#include "isa/Wave.h"

#include <algorithm>
#include <atomic>
#include <bit>

namespace fake_kfd {
namespace {

char *within(Wave &W, std::span<char> Memory, uint32_t Offset, unsigned Size) {
  if (uint64_t{Offset} + Size <= Memory.size())
    return &Memory[Offset];
  W.State = Wave::Status::OutOfRange;
  return nullptr;
}

char *inGlobalMemory(Wave &W, uint64_t Address, unsigned Size) {
  char *Found = W.Memory->find(Address, Size);
  if (!Found) {
    W.State = Wave::Status::Faulted;
    W.FaultAddress = Address;
  }
  return Found;
}

/// Null, with the wave stopped, if nothing is there.
[[gnu::always_inline]] inline char *locate(Wave &W, const Instruction &I,
                                           unsigned Lane, unsigned Element) {
  const Access &How = I.Memory;
  Access::Space In = How.In;
  // A buffer's scalar offset counts the bytes of all lanes.
  const uint64_t Base = W.read(I.Sources[1]);
  const uint64_t Address = W.read(I.Sources[0], Lane) + How.Offsets[Element] +
                           (In == Access::Private ? Base / WaveSize : Base);
  if (In == Access::Flat && Address >> 32 == GroupAperture >> 32)
    In = Access::Group;
  if (In == Access::Flat && Address >> 32 == PrivateAperture >> 32)
    In = Access::Private;
  if (In == Access::Group)
    return within(W, W.GroupMemory, Address, How.Size);
  if (In != Access::Private)
    return inGlobalMemory(W, Address, How.Size);
  const size_t Each = W.PrivateMemory.size() / WaveSize;
  return within(W, std::span(W.PrivateMemory).subspan(Lane * Each, Each),
                Address, How.Size);
}

uint32_t loadPart(const char *From, const Access &How, uint32_t Old) {
  uint32_t Value = static_cast<uint8_t>(From[0]);
  if (How.Size == 2)
    Value |= static_cast<uint8_t>(From[1]) << 8;
  if (const unsigned Spare = 32 - How.Size * 8; How.IsSigned)
    Value = static_cast<int32_t>(Value << Spare) >> Spare;
  if (How.Half < 0)
    return Value;
  return How.Half == 0 ? (Old & 0xFFFF0000) | (Value & 0xFFFF)
                       : (Old & 0xFFFF) | Value << 16;
}

template <typename T>
uint64_t update(char *At, Access::UpdateFn Update, uint64_t Data,
                uint64_t Expected) {
  const std::atomic_ref Cell(*reinterpret_cast<T *>(At));
  T Old = Cell.load();
  while (!Cell.compare_exchange_weak(Old, Update(Old, Data, Expected))) {
  }
  return Old;
}

#define UPDATE(...)                                                            \
  [](uint64_t OldBits, uint64_t DataBits, uint64_t Expected) -> uint64_t {     \
    [[maybe_unused]] const T Old = OldBits, Data = DataBits, If = Expected;    \
    return T(__VA_ARGS__);                                                     \
  }

template <typename T, typename Float>
Access::UpdateFn findUpdateOf(std::string_view Name) {
  using Signed = std::make_signed_t<T>;
  constexpr auto AsFloat = std::bit_cast<Float, T>;
  const std::pair<std::string_view, Access::UpdateFn> Updates[] = {
      {"swap", UPDATE(Data)},
      {"cmpswap", UPDATE(Old == If ? Data : Old)},
      {"add", UPDATE(Old + Data)},
      {"sub", UPDATE(Old - Data)},
      {"and", UPDATE(Old & Data)},
      {"or", UPDATE(Old | Data)},
      {"xor", UPDATE(Old ^ Data)},
      {"umin", UPDATE(std::min(Old, Data))},
      {"umax", UPDATE(std::max(Old, Data))},
      {"smin", UPDATE(std::min<Signed>(Old, Data))},
      {"smax", UPDATE(std::max<Signed>(Old, Data))},
      {"inc", UPDATE(Old >= Data ? 0 : Old + 1)},
      {"dec", UPDATE(Old == 0 || Old > Data ? Data : Old - 1)},
      {"fadd", UPDATE(std::bit_cast<T>(AsFloat(Old) + AsFloat(Data)))},
      {"fmin", UPDATE(AsFloat(Data) < AsFloat(Old) ? Data : Old)},
      {"fmax", UPDATE(AsFloat(Data) > AsFloat(Old) ? Data : Old)}};
  for (auto [Known, Update] : Updates)
    if (Known == Name)
      return Update;
  return nullptr;
}

#undef UPDATE

} // namespace

Access::UpdateFn findUpdate(std::string_view Name, unsigned Size) {
  return Size == 4 ? findUpdateOf<uint32_t, float>(Name)
                   : findUpdateOf<uint64_t, double>(Name);
}

void runScalarLoad(Wave &W, const Instruction &I) {
  const uint64_t Address =
      W.read(I.Sources[0]) + W.read(I.Sources[1]) + I.Memory.Offsets[0];
  if (const char *From = inGlobalMemory(W, Address & ~3, I.Result.Words * 4))
    for (unsigned Word = 0; Word < I.Result.Words; ++Word)
      std::memcpy(&W.Scalars[I.Result.Index + Word], From + Word * 4, 4);
}

void runLoad(Wave &W, const Instruction &I) {
  const Access &How = I.Memory;
  for (uint64_t Left = W.exec(); Left != 0; Left &= Left - 1) {
    const unsigned Lane = std::countr_zero(Left);
    // Both first, since the result may replace the address.
    const char *First = locate(W, I, Lane, 0);
    const char *Second = How.IsPair ? locate(W, I, Lane, 1) : First;
    if (!First || !Second)
      return;
    auto *Register = &W.Vectors[I.Result.Index];
    if (How.Size < 4)
      (*Register)[Lane] = loadPart(First, How, (*Register)[Lane]);
    else
      for (unsigned Element = 0; Element <= How.IsPair; ++Element)
        for (unsigned Byte = 0; Byte < How.Size; Byte += 4)
          std::memcpy(&(*Register++)[Lane], (Element ? Second : First) + Byte,
                      4);
  }
}

void runStore(Wave &W, const Instruction &I) {
  const Access &How = I.Memory;
  for (uint64_t Left = W.exec(); Left != 0; Left &= Left - 1)
    for (unsigned Element = 0; Element <= How.IsPair; ++Element) {
      const unsigned Lane = std::countr_zero(Left);
      char *To = locate(W, I, Lane, Element);
      if (!To)
        return;
      const auto *Register = &W.Vectors[I.Sources[2 + Element].Index];
      if (How.Size < 4) {
        const uint32_t Value = (*Register)[Lane] >> (How.Half == 1 ? 16 : 0);
        To[0] = static_cast<char>(Value);
        To[How.Size - 1] = static_cast<char>(Value >> (How.Size - 1) * 8);
      } else {
        for (unsigned Byte = 0; Byte < How.Size; Byte += 4)
          std::memcpy(To + Byte, &(*Register++)[Lane], 4);
      }
    }
}

void runAtomic(Wave &W, const Instruction &I) {
  const Access &How = I.Memory;
  for (uint64_t Left = W.exec(); Left != 0; Left &= Left - 1) {
    const unsigned Lane = std::countr_zero(Left);
    char *At = locate(W, I, Lane, 0);
    if (At && reinterpret_cast<uintptr_t>(At) % How.Size != 0)
      W.State = Wave::Status::OutOfRange;
    if (W.State != Wave::Status::Running)
      return;
    const uint64_t Old =
        (How.Size == 4 ? update<uint32_t>
                       : update<uint64_t>)(At, How.Update,
                                           W.read(I.Sources[2], Lane),
                                           W.read(I.Sources[3], Lane));
    if (I.Result.Where == Operand::Vector)
      for (unsigned Word = 0; Word < I.Result.Words; ++Word)
        W.Vectors[I.Result.Index + Word][Lane] = Old >> Word * 32;
  }
}

} // namespace fake_kfd
