// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Brings operands to an Operation, and its results to the registers.

#include "isa/Wave.h"

#include <algorithm>
#include <bit>
#include <cfenv>
#include <utility>

namespace fake_kfd {
namespace {

void fetchWhole(const Wave &W, const Operand &From, Type As, uint64_t *To,
                unsigned Count) {
  if (From.Where != Operand::Vector) {
    const uint64_t Value = W.read(From);
    if (As != Type::Flag)
      std::fill_n(To, Count, Value);
    else
      for (unsigned Lane = 0; Lane < Count; ++Lane)
        To[Lane] = Value >> Lane & 1;
    return;
  }
  const uint32_t *Low = W.Vectors[From.Index];
  if (From.Words == 1)
    std::copy_n(Low, Count, To);
  else
    for (unsigned Lane = 0; Lane < Count; ++Lane)
      To[Lane] = Low[Lane] | uint64_t{W.Vectors[From.Index + 1][Lane]} << 32;
}

void fetch(const Wave &W, const Operand &From, Type As, uint64_t *To,
           unsigned Count) {
  fetchWhole(W, From, As, To, Count);
  if (From.Width != 0)
    for (uint64_t &Value : std::span(To, Count)) {
      const uint64_t AtTop = Value << (64 - From.Shift - From.Width);
      Value = From.ExtendsSign ? int64_t(AtTop) >> (64 - From.Width)
                               : AtTop >> (64 - From.Width);
    }
  const uint64_t Sign = uint64_t{1} << (bitsOf(As) - 1);
  if (From.Absolute || From.Negated)
    for (uint64_t &Value : std::span(To, Count))
      Value = (From.Absolute ? Value & ~Sign : Value) ^ From.Negated * Sign;
}

void fetchAll(const Wave &W, const Instruction &I, Lanes &Values,
              unsigned Count) {
  const Operation &Op = *I.Computes;
  for (unsigned N = 0; N < 4 && Op.Sources[N] != Type::None; ++N) {
    const Operand &From = I.Sources[N];
    fetch(W, From, From.IsMixed ? Type::F16 : Op.Sources[N], Values.In[N],
          Count);
    if (From.IsMixed)
      for (uint64_t &Value : std::span(Values.In[N], Count))
        Value = toBits(static_cast<float>(fromBits<_Float16>(Value)));
  }
}

/// The part of a source that one half of a packed operation takes.
Operand partOf(const Instruction &I, unsigned Source, unsigned Half,
               unsigned Bits) {
  Operand Part = I.Sources[Source];
  Part.Width = Bits;
  Part.Shift = (I.TakesHigh[Half] >> Source & 1) * Bits;
  Part.Negated = (I.Negates[Half] >> Source & 1) != 0;
  return Part;
}

template <typename T> void scaleAs(const Instruction &I, uint64_t &Bits) {
  T Value = fromBits<T>(Bits) * T(I.Scale);
  if (I.Clamps)
    Value = Value > 0 ? std::min(Value, T(1)) : T(0);
  Bits = toBits(Value);
}

void flushSubnormals(Type Of, std::span<uint64_t> Values) {
  const uint64_t Exponent = Of == Type::F16   ? 0x7C00
                            : Of == Type::F32 ? 0x7F80'0000
                                              : 0x7FF0'0000'0000'0000;
  for (uint64_t &Bits : Values)
    if ((Bits & Exponent) == 0)
      Bits &= uint64_t{1} << (bitsOf(Of) - 1);
}

/// The mode has two bits for single precision, then two for the other formats:
/// first of the rounding, and then of where subnormals are allowed.
void applyInMode(const Operation &Op, uint32_t Mode, Lanes &Values,
                 unsigned Count) {
  enum { Sources = 1, Results = 2 };
  const auto Field = [&](Type Of) { return Mode >> (Of == Type::F32 ? 0 : 2); };
  const auto Flushes = [&](Type Of, unsigned Where) {
    return isFloat(Of) && !Op.has(Operation::NeverFlushes) &&
           (Op.has(Operation::Flushes) || (Field(Of) >> 4 & Where) == 0);
  };
  for (unsigned N = 0; N < 4; ++N)
    if (Flushes(Op.Sources[N], Sources))
      flushSubnormals(Op.Sources[N], {Values.In[N], Count});
  constexpr int Roundings[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD,
                               FE_TOWARDZERO};
  const unsigned Rounding = isFloat(Op.Result) ? Field(Op.Result) & 3 : 0;
  if (Rounding != 0)
    std::fesetround(Roundings[Rounding]);
  Op.Apply(Values, Count);
  if (Rounding != 0)
    std::fesetround(FE_TONEAREST);
  if (Flushes(Op.Result, Results))
    flushSubnormals(Op.Result, {Values.Out, Count});
}

void compute(const Wave &W, const Instruction &I, Lanes &Values,
             unsigned Count) {
  constexpr uint8_t NearestWithSubnormals = 0xF0;
  const Operation &Op = *I.Computes;
  const uint8_t Mode = W.HardwareRegisters[ModeRegister];
  Values.Flags = 0;
  if (Mode == NearestWithSubnormals && !Op.has(Operation::Flushes))
    Op.Apply(Values, Count);
  else
    applyInMode(Op, Mode, Values, Count);
  if (!I.Clamps && I.Scale == 1)
    return;
  for (uint64_t &Bits : std::span(Values.Out, Count))
    if (Op.Result == Type::F64)
      scaleAs<double>(I, Bits);
    else if (Op.Result == Type::F32)
      scaleAs<float>(I, Bits);
    else
      scaleAs<_Float16>(I, Bits);
}

void placeInPart(const Wave &W, const Instruction &I, uint64_t *Values,
                 unsigned Count) {
  const Operand &To = I.Result;
  const uint32_t Part = ((1U << To.Width) - 1) << To.Shift;
  const uint32_t Kept = I.PreservesRest ? ~Part : 0;
  const uint32_t Sign = To.ExtendsSign ? 1U << (To.Shift + To.Width - 1) : 0;
  for (unsigned Lane = 0; Lane < Count; ++Lane)
    Values[Lane] = (((Values[Lane] << To.Shift & Part) ^ Sign) - Sign) |
                   (W.Vectors[To.Index][Lane] & Kept);
}

void writeBack(Wave &W, const Instruction &I, uint64_t *Values,
               uint64_t Active) {
  const Operand &To = I.Result;
  const unsigned Count = std::bit_width(Active);
  if (To.Width != 0)
    placeInPart(W, I, Values, Count);
  const bool IsDense = (Active & (Active + 1)) == 0;
  for (unsigned Word = 0; Word < To.Words; ++Word) {
    uint32_t *Register = W.Vectors[To.Index + Word];
    if (IsDense)
      for (unsigned Lane = 0; Lane < Count; ++Lane)
        Register[Lane] = Values[Lane] >> Word * 32;
    else
      for (uint64_t Left = Active; Left != 0; Left &= Left - 1)
        Register[std::countr_zero(Left)] =
            Values[std::countr_zero(Left)] >> Word * 32;
  }
}

void finish(Wave &W, const Instruction &I, Lanes &Values, uint64_t Active) {
  compute(W, I, Values, std::bit_width(Active));
  if (I.Computes->Result != Type::None)
    writeBack(W, I, Values.Out, Active);
  if (I.Computes->GivesFlag)
    W.setPair(I.FlagResult.Index, Values.Flags & Active);
  if (I.WritesExec)
    W.setPair(Exec, Values.Flags & Active);
}

void runIndexed(Wave &W, Instruction I) {
  Operand *const Operands[] = {&I.Sources[0], &I.Sources[1], &I.Sources[2],
                               &I.Result};
  for (unsigned N = 0; N < 4; ++N) {
    Operand &Moved = *Operands[N];
    if ((W.Scalars[M0] >> (12 + N) & 1) == 0 || Moved.Where != Operand::Vector)
      continue;
    Moved.Index += W.Scalars[M0] & 0xFF;
    if (Moved.Index + Moved.Words > NumVectors)
      Moved.Index = 0;
  }
  W.IsIndexing = false;
  runVector(W, I);
  W.IsIndexing = true;
}

} // namespace

void runScalar(Wave &W, const Instruction &I) {
  Lanes Values;
  const Operation &Op = *I.Computes;
  for (unsigned N = 0; N < 4 && Op.Sources[N] != Type::None; ++N)
    Values.In[N][0] =
        Op.Sources[N] == Type::Flag ? W.Scalars[Scc] : W.read(I.Sources[N]);
  Values.Flags = 0;
  Op.Apply(Values, 1);
  if (Op.GivesFlag)
    W.Scalars[Scc] = Values.Flags;
  if (Op.Result == Type::B64)
    W.setPair(I.Result.Index, Values.Out[0]);
  else if (Op.Result != Type::None)
    W.Scalars[I.Result.Index] = Values.Out[0];
}

void runSaveExec(Wave &W, const Instruction &I) {
  Lanes Values;
  Values.In[0][0] = W.read(I.Sources[0]);
  Values.In[1][0] = W.exec();
  compute(W, I, Values, 1);
  W.setPair(I.Result.Index, W.exec());
  W.setPair(Exec, Values.Out[0]);
  W.Scalars[Scc] = Values.Flags;
}

void runWriteExec(Wave &W, const Instruction &I) {
  runSaveExec(W, I);
  W.setPair(I.Result.Index, W.exec());
}

void runVector(Wave &W, const Instruction &I) {
  if (W.IsIndexing) [[unlikely]]
    return runIndexed(W, I);
  Lanes Values;
  fetchAll(W, I, Values, std::bit_width(W.exec()));
  finish(W, I, Values, W.exec());
}

void runShifted(Wave &W, const Instruction &I) {
  Lanes Values;
  fetchAll(W, I, Values, WaveSize);
  uint64_t Unshifted[WaveSize];
  std::ranges::copy(Values.In[0], Unshifted);
  uint64_t Active = W.exec() & I.Shifts.Enabled;
  for (unsigned Lane = 0; Lane < WaveSize; ++Lane) {
    const unsigned From = I.Shifts.From[Lane];
    const bool HasSource = From < WaveSize && (W.exec() >> From & 1) != 0;
    Values.In[0][Lane] = HasSource ? Unshifted[From] : 0;
    if (!HasSource && !I.Shifts.ReadsZero)
      Active &= ~(uint64_t{1} << Lane);
  }
  finish(W, I, Values, Active);
}

void runPacked(Wave &W, const Instruction &I) {
  Lanes Values;
  uint64_t Both[WaveSize] = {};
  const Operation &Op = *I.Computes;
  const unsigned Count = std::bit_width(W.exec()), Bits = bitsOf(Op.Result);
  // A move takes each half from a source of its own.
  const bool IsMove = Op.Sources[1] == Type::None;
  for (unsigned Half = 0; Half < 2; ++Half) {
    for (unsigned N = 0; N < 4 && Op.Sources[N] != Type::None; ++N)
      fetch(W, IsMove ? partOf(I, Half, 0, Bits) : partOf(I, N, Half, Bits),
            Op.Sources[N], Values.In[N], Count);
    compute(W, I, Values, Count);
    for (unsigned Lane = 0; Lane < Count; ++Lane)
      Both[Lane] |= Values.Out[Lane] << Half * Bits;
  }
  writeBack(W, I, Both, W.exec());
}

void runDotProduct(Wave &W, const Instruction &I) {
  Lanes Values;
  const unsigned Count = std::bit_width(W.exec());
  for (unsigned N = 0; N < 2; ++N) {
    uint64_t High[WaveSize];
    fetch(W, partOf(I, N, 0, 16), Type::B16, Values.In[N], Count);
    fetch(W, partOf(I, N, 1, 16), Type::B16, High, Count);
    for (unsigned Lane = 0; Lane < Count; ++Lane)
      Values.In[N][Lane] |= High[Lane] << 16;
  }
  Operand Addend = partOf(I, 2, 0, 32);
  Addend.Shift = 0;
  fetch(W, Addend, Type::B32, Values.In[2], Count);
  finish(W, I, Values, W.exec());
}

} // namespace fake_kfd
