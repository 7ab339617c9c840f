// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Accesses.h"

#include "BuiltIns.h"

#include <cstring>

namespace fakeze::spirv {
namespace {

using namespace spv;

template <typename Word>
char *locateWord(const Step &S, Subgroup &Lanes, unsigned Lane) {
  const uint64_t Address = Lanes.row(S.In[0])[Lane];
  char *Found =
      Lanes.locate(S, Lane, S.Where, Address + S.Literal, sizeof(Word));
  Lanes.checkAlignment(S, Lane, Address, S.Alignment);
  return Found;
}

template <typename Word> void loadWord(const Step &S, Subgroup &Lanes) {
  Lanes.produce(S, [&](unsigned Lane) {
    Word Loaded;
    std::memcpy(&Loaded, locateWord<Word>(S, Lanes, Lane), sizeof(Word));
    return Loaded;
  });
}

template <typename Word> void storeWord(const Step &S, Subgroup &Lanes) {
  Lanes.forLanes([&](unsigned Lane) {
    const Word Stored = Lanes.row(S.In[1])[Lane];
    std::memcpy(locateWord<Word>(S, Lanes, Lane), &Stored, sizeof(Word));
  });
}

void fillBytes(const Step &S, Subgroup &Lanes) {
  Lanes.forLanes([&](unsigned Lane) {
    std::memset(
        Lanes.locate(S, Lane, S.Where, Lanes.row(S.In[0])[Lane], S.Literal),
        int(S.Variant), S.Literal);
  });
}

/// The variant and the literal are the source's space and alignment.
void copyBytes(const Step &S, Subgroup &Lanes) {
  Lanes.forLanes([&](unsigned Lane) {
    const uint64_t To = Lanes.row(S.In[0])[Lane];
    const uint64_t From = Lanes.row(S.In[1])[Lane];
    const uint64_t Size = Lanes.row(S.In[2])[Lane];
    if (Size == 0)
      return;
    char *Target = Lanes.locate(S, Lane, S.Where, To, Size);
    const char *Source = Lanes.locate(S, Lane, Space(S.Variant), From, Size);
    Lanes.checkAlignment(S, Lane, To, S.Alignment);
    Lanes.checkAlignment(S, Lane, From, S.Literal);
    if (Target == Source)
      return;
    if (Target < Source + Size && Source < Target + Size)
      Lanes.fail(S, Lane, "the source and the target of a copy overlap");
    std::memcpy(Target, Source, Size);
  });
}

/// The memory operands of an instruction, one set after the other.
class MemoryOperands {
public:
  MemoryOperands(const Instruction &I, size_t First)
      : Rest(I.withoutFirst(First)) {}

  /// The last set serves again if there is no further one.
  uint64_t takeAlignment(const Pointer &For) {
    if (!Rest.Operands.empty()) {
      const uint32_t Mask = Rest[0];
      Aligned = (Mask & MemoryAccessAlignedMask) != 0 ? Rest[1] : 0;
      const uint32_t WithoutOperand = MemoryAccessVolatileMask |
                                      MemoryAccessNontemporalMask |
                                      MemoryAccessNonPrivatePointerMask;
      Rest = Rest.withoutFirst(1 + std::popcount(Mask & ~WithoutOperand));
    }
    return Aligned != 0 ? Aligned : For.Pointee->Alignment;
  }

private:
  Instruction Rest;
  uint32_t Aligned = 0;
};

void translateLoad(Translator &T, const Instruction &I) {
  if (T.Source.decorations(I[0]).BuiltIn)
    return T.define(I.Result, builtInValue(T, I[0]));
  const Pointer From = T.pointerOf(I[0]);
  const uint64_t Alignment = MemoryOperands(I, 1).takeAlignment(From);
  Value Loaded;
  for (const auto [Offset, Bits] : T.resultType(I).fields())
    Loaded.push_back(emitLoad(T, From, Bits, Alignment, Offset));
  T.define(I.Result, Loaded);
}

void translateStore(Translator &T, const Instruction &I) {
  const Pointer To = T.pointerOf(I[0]);
  emitStore(T, To, T.valueOf(I[1]), *To.Pointee,
            MemoryOperands(I, 2).takeAlignment(To));
}

void translateCopy(Translator &T, const Instruction &I) {
  const bool IsSized = I.Opcode == OpCopyMemorySized;
  const Pointer To = T.pointerOf(I[0]), From = T.pointerOf(I[1]);
  MemoryOperands Operands(I, IsSized ? 3 : 2);
  const uint64_t ToAlignment = Operands.takeAlignment(To);
  emitCopy(T, To, ToAlignment, From, Operands.takeAlignment(From),
           IsSized ? T.scalarOf(I[2]) : T.constant(To.Pointee->Size));
}

/// The contents are undefined on both sides of a lifetime's start or end.
void translateLifetime(Translator &T, const Instruction &I) {
  const Pointer Object = T.pointerOf(I[0]);
  emitFill(T, Object, I[1] != 0 ? I[1] : Object.Pointee->Size, JunkByte);
}

constexpr Rule AccessRules[] = {
    {OpLoad, translateLoad},
    {OpStore, translateStore},
    {OpCopyMemory, translateCopy},
    {OpCopyMemorySized, translateCopy},
    {OpLifetimeStart, translateLifetime},
    {OpLifetimeStop, translateLifetime},
};

} // namespace

std::span<const Rule> accessRules() { return AccessRules; }

Scalar emitLoad(Translator &T, Pointer From, unsigned Bits, uint64_t Alignment,
                uint64_t Offset) {
  constexpr Handler BySize[] = {loadWord<uint8_t>, loadWord<uint16_t>,
                                loadWord<uint32_t>, loadWord<uint64_t>};
  return T.emit(Bits, {.Run = BySize[std::countr_zero(bytesFor(Bits))],
                       .In = {From.Address},
                       .Literal = Offset,
                       .Where = From.Where,
                       .Alignment = uint32_t(Alignment)});
}

void emitStore(Translator &T, Pointer To, Scalar What, uint64_t Alignment,
               uint64_t Offset) {
  constexpr Handler BySize[] = {storeWord<uint8_t>, storeWord<uint16_t>,
                                storeWord<uint32_t>, storeWord<uint64_t>};
  T.emit({.Run = BySize[std::countr_zero(bytesFor(What.Bits))],
          .In = {To.Address, What},
          .Literal = Offset,
          .Where = To.Where,
          .Alignment = uint32_t(Alignment)});
}

void emitStore(Translator &T, Pointer To, const Value &What, const Type &Of,
               uint64_t Alignment, uint64_t Offset) {
  size_t Index = 0;
  for (const Type::Field &Each : Of.fields())
    emitStore(T, To, What.at(Index++), Alignment, Offset + Each.Offset);
}

void emitFill(Translator &T, Pointer To, uint64_t Size, uint8_t Byte) {
  if (Size != 0)
    T.emit({.Run = fillBytes,
            .In = {To.Address},
            .Literal = Size,
            .Variant = Byte,
            .Where = To.Where});
}

void emitCopy(Translator &T, Pointer To, uint64_t ToAlignment, Pointer From,
              uint64_t FromAlignment, Scalar Size) {
  T.emit({.Run = copyBytes,
          .In = {To.Address, From.Address, Size},
          .Literal = FromAlignment,
          .Variant = uint32_t(From.Where),
          .Where = To.Where,
          .Alignment = uint32_t(ToAlignment)});
}

} // namespace fakeze::spirv
