// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Loads, stores and atomics, in each address space.

#include "Complaints.h"
#include "isa/Decoder.h"
#include "isa/Floats.h"
#include "isa/Wave.h"

#include <algorithm>
#include <atomic>
#include <bit>

namespace fake_kfd {
namespace {

[[gnu::cold]] char *refuse(Wave &W, const Instruction &I, uint32_t Offset,
                           const char *Why) {
  note("fault in '" + disassemble(I, *W.Memory) + "': " + hex(Offset) + Why);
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
                           (In == Access::Buffer ? Base / WaveSize : Base);
  if (In == Access::Flat && Address >> 32 == GroupAperture >> 32)
    In = Access::Group;
  if (In == Access::Flat && Address >> 32 == PrivateAperture >> 32)
    In = Access::Private;
  if (In == Access::Global || In == Access::Flat)
    return inGlobalMemory(W, Address, How.Size);
  const uint32_t Offset = Address;
  const uint64_t End = uint64_t{Offset} + How.Size;
  if (In == Access::Group)
    return End <= W.GroupMemory.size()
               ? &W.GroupMemory[Offset]
               : refuse(W, I, Offset, " is beyond the group's memory");
  if (How.Update)
    return refuse(W, I, Offset, " is in private memory, which has no atomics");
  const size_t Each = W.PrivateMemory.size() / WaveSize;
  return End <= Each ? &W.PrivateMemory[Lane * Each + Offset]
                     : refuse(W, I, Offset, " is beyond the private memory");
}

void prepare(Wave &W, const Instruction &I) {
  W.HasPolled |= I.Memory.IsCoherent;
  if (I.Memory.In == Access::Buffer &&
      W.read(I.Sources[3]) != PrivateBufferFormat)
    stop("the interpreter lacks the buffer of '" + disassemble(I, *W.Memory) +
         "', which is not private memory");
}

/// Moves 2, 4 or 8 bytes at once, since other threads may race with that.
void copyElement(void *To, const void *From, unsigned Size) {
  switch (Size) {
  case 1:
    return void(std::memcpy(To, From, 1));
  case 2:
    return void(std::memcpy(To, From, 2));
  case 4:
    return void(std::memcpy(To, From, 4));
  case 8:
    return void(std::memcpy(To, From, 8));
  default:
    std::memcpy(To, From, Size);
  }
}

uint32_t placePart(uint32_t Value, const Access &How, uint32_t Old) {
  if (const unsigned Spare = 32 - How.Size * 8; How.IsSigned)
    Value = static_cast<int32_t>(Value << Spare) >> Spare;
  if (How.Half < 0)
    return Value;
  return How.Half == 0 ? (Old & 0xFFFF0000) | (Value & 0xFFFF)
                       : (Old & 0xFFFF) | Value << 16;
}

template <typename T>
uint64_t update(Wave &W, char *At, Access::UpdateFn Update, uint64_t Data,
                uint64_t Second) {
  const std::atomic_ref Cell(*reinterpret_cast<T *>(At));
  T Old = Cell.load(), New = 0;
  do
    New = Update(Old, Data, Second);
  while (!Cell.compare_exchange_weak(Old, New));
  W.HasUpdated |= New != Old;
  return Old;
}

uint64_t addHalves(uint64_t Left, uint64_t Right) {
  const auto A = fromBits<F16x2>(Left), B = fromBits<F16x2>(Right);
  return toBits(F16x2{F16(A.Low + B.Low), F16(A.High + B.High)});
}

#define UPDATE(...)                                                            \
  [](uint64_t OldBits, uint64_t DataBits, uint64_t SecondBits) -> uint64_t {   \
    [[maybe_unused]] const T Old = OldBits, Data = DataBits,                   \
                             Second = SecondBits;                              \
    return T(__VA_ARGS__);                                                     \
  }

template <typename T, typename Float>
Access::UpdateFn findUpdateOf(std::string_view Name) {
  using Signed = std::make_signed_t<T>;
  constexpr auto AsFloat = fromBits<Float>;
  const std::pair<std::string_view, Access::UpdateFn> Updates[] = {
      {"swap", UPDATE(Data)},
      {"cmpswap", UPDATE(Old == Second ? Data : Old)},
      {"cmpst", UPDATE(Old == Data ? Second : Old)},
      {"fcmpst", UPDATE(AsFloat(Old) == AsFloat(Data) ? Second : Old)},
      {"mskor", UPDATE((Old & ~Data) | Second)},
      {"wrap", UPDATE(Old >= Data ? Old - Data : Old + Second)},
      {"rsub", UPDATE(Data - Old)},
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
      {"fadd", UPDATE(toBits(AsFloat(Old) + AsFloat(Data)))},
      {"fmin", UPDATE(toBits(least(AsFloat(Old), AsFloat(Data))))},
      {"fmax", UPDATE(toBits(greatest(AsFloat(Old), AsFloat(Data))))},
      {"add_f32",
       UPDATE(toBits(flushed(flushed(AsFloat(Old)) + flushed(AsFloat(Data)))))},
      {"pk_add_f16", UPDATE(addHalves(Old, Data))}};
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
  prepare(W, I);
  for (uint64_t Left = W.exec(); Left != 0; Left &= Left - 1) {
    const unsigned Lane = std::countr_zero(Left);
    // All first, since the result may replace the address.
    uint32_t Words[4] = {};
    for (unsigned Element = 0; Element <= How.IsPair; ++Element) {
      const char *From = locate(W, I, Lane, Element);
      if (!From)
        return;
      copyElement(&Words[Element * How.Size / 4], From, How.Size);
    }
    auto *Registers = &W.Vectors[I.Result.Index];
    if (How.Size < 4)
      Words[0] = placePart(Words[0], How, Registers[0][Lane]);
    for (unsigned Word = 0; Word < I.Result.Words; ++Word)
      Registers[Word][Lane] = Words[Word];
  }
}

void runStore(Wave &W, const Instruction &I) {
  const Access &How = I.Memory;
  prepare(W, I);
  for (uint64_t Left = W.exec(); Left != 0; Left &= Left - 1)
    for (unsigned Element = 0; Element <= How.IsPair; ++Element) {
      const unsigned Lane = std::countr_zero(Left);
      char *To = locate(W, I, Lane, Element);
      if (!To)
        return;
      const Operand &Data = I.Sources[2 + Element];
      uint32_t Words[4] = {};
      for (unsigned Word = 0; Word < Data.Words; ++Word)
        Words[Word] = W.Vectors[Data.Index + Word][Lane];
      if (How.Half == 1)
        Words[0] >>= 16;
      copyElement(To, Words, How.Size);
    }
}

void runAtomic(Wave &W, const Instruction &I) {
  const Access &How = I.Memory;
  W.HasPolled = true;
  for (uint64_t Left = W.exec(); Left != 0; Left &= Left - 1) {
    const unsigned Lane = std::countr_zero(Left);
    uint32_t Words[4] = {};
    for (unsigned Element = 0; Element <= How.IsPair; ++Element) {
      char *At = locate(W, I, Lane, Element);
      if (At && reinterpret_cast<uintptr_t>(At) % How.Size != 0)
        At = refuse(W, I, W.read(I.Sources[0], Lane), " is misaligned");
      if (!At)
        return;
      const auto Update = How.Size == 4 ? update<uint32_t> : update<uint64_t>;
      const uint64_t Old =
          Update(W, At, How.Update, W.read(I.Sources[2 + Element], Lane),
                 W.read(I.Sources[3], Lane));
      copyElement(&Words[Element * How.Size / 4], &Old, How.Size);
    }
    if (I.Result.Where == Operand::Vector)
      for (unsigned Word = 0; Word < I.Result.Words; ++Word)
        W.Vectors[I.Result.Index + Word][Lane] = Words[Word];
  }
}

} // namespace fake_kfd
