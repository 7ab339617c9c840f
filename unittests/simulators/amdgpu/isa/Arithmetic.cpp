// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Brings operands to an Operation, and its results to the registers.

#include "isa/Wave.h"

#include <algorithm>
#include <bit>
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

template <typename T> void scaleAs(const Instruction &I, uint64_t &Bits) {
  T Value;
  std::memcpy(&Value, &Bits, sizeof(T));
  Value *= T(I.Scale);
  if (I.Clamps)
    Value = Value > 0 ? std::min(Value, T(1)) : T(0);
  std::memcpy(&Bits, &Value, sizeof(T));
}

void compute(const Instruction &I, Lanes &Values, unsigned Count) {
  Values.Flags = 0;
  I.Computes->Apply(Values, Count);
  if (!I.Clamps && I.Scale == 1)
    return;
  for (uint64_t &Bits : std::span(Values.Out, Count))
    if (I.Computes->Result == Type::F64)
      scaleAs<double>(I, Bits);
    else if (I.Computes->Result == Type::F32)
      scaleAs<float>(I, Bits);
    else
      scaleAs<_Float16>(I, Bits);
}

void writeBack(Wave &W, const Instruction &I, uint64_t *Values,
               unsigned Count) {
  const Operand &To = I.Result;
  if (To.Width != 0) {
    const uint32_t Part = ((1U << To.Width) - 1) << To.Shift;
    const uint32_t Kept = I.PreservesRest ? ~Part : 0;
    for (unsigned Lane = 0; Lane < Count; ++Lane)
      Values[Lane] = (Values[Lane] << To.Shift & Part) |
                     (W.Vectors[To.Index][Lane] & Kept);
  }
  const uint64_t Active = W.exec();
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

void runIndexed(Wave &W, Instruction I) {
  const uint8_t Which = std::exchange(W.IndexedOperands, 0);
  Operand &Moved = Which == IndexedResult ? I.Result : I.Sources[0];
  Moved.Index += W.IndexOffset;
  runVector(W, I);
  W.IndexedOperands = Which;
}

} // namespace

void runScalar(Wave &W, const Instruction &I) {
  Lanes Values;
  const Operation &Op = *I.Computes;
  for (unsigned N = 0; N < 4 && Op.Sources[N] != Type::None; ++N)
    Values.In[N][0] =
        Op.Sources[N] == Type::Flag ? W.Scc : W.read(I.Sources[N]);
  Values.Flags = 0;
  Op.Apply(Values, 1);
  if (Op.GivesFlag)
    W.Scc = Values.Flags != 0;
  if (Op.Result == Type::B64)
    W.setPair(I.Result.Index, Values.Out[0]);
  else if (Op.Result != Type::None)
    W.Scalars[I.Result.Index] = Values.Out[0];
}

void runSaveExec(Wave &W, const Instruction &I) {
  Lanes Values;
  Values.In[0][0] = W.read(I.Sources[0]);
  Values.In[1][0] = W.exec();
  compute(I, Values, 1);
  W.setPair(I.Result.Index, W.exec());
  W.setPair(Exec, Values.Out[0]);
  W.Scc = Values.Flags != 0;
}

void runVector(Wave &W, const Instruction &I) {
  if (W.IndexedOperands != 0) [[unlikely]]
    return runIndexed(W, I);
  Lanes Values;
  const Operation &Op = *I.Computes;
  const unsigned Count = std::bit_width(W.exec());
  for (unsigned N = 0; N < 4 && Op.Sources[N] != Type::None; ++N)
    fetch(W, I.Sources[N], Op.Sources[N], Values.In[N], Count);
  compute(I, Values, Count);
  if (Op.Result != Type::None)
    writeBack(W, I, Values.Out, Count);
  if (Op.GivesFlag)
    W.setPair(I.FlagResult.Index, Values.Flags & W.exec());
}

void runPacked(Wave &W, const Instruction &I) {
  Lanes Values;
  uint64_t Both[WaveSize] = {};
  const Operation &Op = *I.Computes;
  const unsigned Count = std::bit_width(W.exec()), Bits = bitsOf(Op.Result);
  for (unsigned Half = 0; Half < 2; ++Half) {
    for (unsigned N = 0; N < 4 && Op.Sources[N] != Type::None; ++N) {
      // A move takes each half from a source of its own.
      const bool IsMove = Op.Sources[1] == Type::None;
      const unsigned From = IsMove ? Half : N;
      Operand Part = I.Sources[From];
      Part.Width = Bits;
      Part.Shift = (I.TakesHigh[IsMove ? 0 : Half] >> From & 1) * Bits;
      Part.Negated = (I.Negates[Half] >> From & 1) != 0;
      fetch(W, Part, Op.Sources[N], Values.In[N], Count);
    }
    compute(I, Values, Count);
    for (unsigned Lane = 0; Lane < Count; ++Lane)
      Both[Lane] |= Values.Out[Lane] << Half * Bits;
  }
  writeBack(W, I, Both, Count);
}

} // namespace fake_kfd
