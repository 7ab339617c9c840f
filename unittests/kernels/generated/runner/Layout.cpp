// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "kernels/generated/runner/Layout.h"

#include <algorithm>
#include <cstring>
#include <sstream>

namespace offload::test::generated {
namespace {

constexpr size_t GuardSize = 256;
constexpr uint8_t GuardByte = 0xA5;

uint32_t wordAt(const Bytes &All, size_t Offset) {
  uint32_t Word = 0;
  std::memcpy(&Word, &All[Offset], sizeof(Word));
  return Word;
}

} // namespace

Layout::Layout(const Kernel &Of) : Of(Of), Size(GuardSize) {
  for (const Variable &Each : Of.Observed) {
    // Every other one has no more alignment than its type promises.
    Offsets.push_back(Size +
                      (Offsets.size() + Of.Seed) % 2 * Each->Ty->Alignment);
    Size = (Offsets.back() + Each->Ty->Size) / GuardSize * GuardSize +
           2 * GuardSize;
  }
}

size_t Layout::offsetOf(const Variable &Observed) const {
  return Offsets.at(std::ranges::find(Of.Observed, Observed) -
                    Of.Observed.begin());
}

Bytes Layout::before() const {
  Outcome Contents;
  for (const Variable &Each : Of.Observed)
    Contents.push_back(Each->Contents);
  return holding(Contents);
}

Bytes Layout::holding(const Outcome &Values) const {
  Bytes All(Size, GuardByte);
  for (size_t I = 0; I < Values.size(); ++I)
    std::ranges::copy(Values[I], &All[Offsets[I]]);
  return All;
}

std::string Layout::differences(const Bytes &Found,
                                const Outcome &Expected) const {
  const Bytes Wanted = holding(Expected);
  std::ostringstream Text;
  for (size_t I = 0; I < Offsets.size(); ++I) {
    // Each variable answers for the nearer half of the guards beside it.
    const ptrdiff_t Start = Offsets[I];
    const size_t First = I == 0 ? 0 : Start - GuardSize / 2;
    const size_t End =
        I + 1 == Offsets.size() ? Size : Offsets[I + 1] - GuardSize / 2;
    std::vector<ptrdiff_t> Wrong;
    for (size_t Byte = First; Byte < End; ++Byte)
      if (Found[Byte] != Wanted[Byte])
        Wrong.push_back(ptrdiff_t(Byte) - Start);
    if (Wrong.empty())
      continue;
    const VariableInfo &Named = *Of.Observed[I];
    const Type &Cell = Named.Ty->Element ? Named.Ty->Element : Named.Ty;
    if (size_t(Wrong[0]) >= Named.Ty->Size)
      Text << "a guard is overwritten at byte " << Wrong[0] << " of "
           << Named.Name;
    else
      Text << Named.Name << "[" << Wrong[0] / Cell->Size << "] is wrong";
    const size_t Word =
        std::clamp<ptrdiff_t>(Start + (Wrong[0] & ~3), 0, Size - 4);
    Text << ": the word is 0x" << std::hex << wordAt(Found, Word) << ", not 0x"
         << wordAt(Wanted, Word) << std::dec << " (" << Wrong.size()
         << " bytes differ)\n";
  }
  return Text.str();
}

std::vector<Bytes> Layout::arguments(const uint8_t *Base) const {
  std::vector<Bytes> All;
  for (const Expr &Each : Of.Arguments)
    writeArgument(Each, Base, All.emplace_back(Each->Ty->Size).data());
  return All;
}

void Layout::writeArgument(const Expr &Value, const uint8_t *Base,
                           uint8_t *To) const {
  const TypeInfo &Ty = *Value->Ty;
  if (Value->Kind == Op::Aggregate) {
    for (size_t I = 0; I < Value->Operands.size(); ++I)
      writeArgument(Value->Operands[I], Base, To + Ty.offsetOfPart(I));
    return;
  }
  Bits Encoded = Value->Detail;
  if (Value->Kind == Op::AddressOf) {
    const Variable &Buffer = Value->Operands[0]->Operands[0]->Named;
    Encoded = reinterpret_cast<uintptr_t>(Base + offsetOf(Buffer));
  } else if (Value->Kind == Op::Convert) {
    const Node &Significand = *Value->Operands[0];
    Encoded = converted(Ty, {Significand.Ty.get(), Significand.Detail},
                        int(Value->Detail));
  }
  std::memcpy(To, &Encoded, Ty.Size);
}

} // namespace offload::test::generated
