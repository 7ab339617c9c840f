// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The functions of OpenCL.std on whole vectors: geometry, shuffles, loads and
// stores.

#include "Accesses.h"

#include <algorithm>
#include <spirv/unified1/OpenCL.std.h>

namespace fakeze::spirv {
namespace {

namespace cl = OpenCLLIB;

using Vector4 = std::array<Real, 4>;

Real lengthOf(const Vector4 &V) {
  return std::hypot(std::hypot(V[0], V[1]), std::hypot(V[2], V[3]));
}

constexpr auto Length = [](Real X, Real Y, Real Z, Real W) {
  return lengthOf({X, Y, Z, W});
};

/// The variant is the component to give.
constexpr auto Normalize = [](Real X, Real Y, Real Z, Real W, const Step &S) {
  Vector4 V = {X, Y, Z, W};
  if (std::isunordered(X, Y) || std::isunordered(Z, W))
    return X + Y + Z + W;
  const Real Largest =
      std::max({std::abs(X), std::abs(Y), std::abs(Z), std::abs(W)});
  if (Largest == 0)
    return V[S.Variant];
  for (Real &Each : V)
    Each = std::isinf(Each) ? std::copysign(1, Each) : Each / Largest;
  return V[S.Variant] / lengthOf(V);
};

/// With zeros for the components that it lacks.
Step stepOnVector(Translator &T, Handler Run, const Value &Vector) {
  Step Made = {.Run = Run};
  for (size_t Index = 0; Index < Made.In.size(); ++Index)
    Made.In[Index] = Index < Vector.size() ? Vector[Index]
                                           : T.constant(0, Vector.at(0).Bits);
  return Made;
}

void translateLength(Translator &T, const Instruction &I) {
  T.define(I.Result, T.emit(T.resultBits(I), stepOnVector(T, handlerOf(Length),
                                                          T.valueOf(I[0]))));
}

void translateDistance(Translator &T, const Instruction &I) {
  const Value Between = T.mapComponents(I, T.valueOf(I[0]).size(), 64,
                                        {.Run = handlerOf(ops::FSubtract)});
  T.define(I.Result, T.emit(T.resultBits(I),
                            stepOnVector(T, handlerOf(Length), Between)));
}

void translateNormalize(Translator &T, const Instruction &I) {
  Step Each = stepOnVector(T, handlerOf(Normalize), T.valueOf(I[0]));
  Value Made;
  for (; Each.Variant < T.resultType(I).NumScalars; ++Each.Variant)
    Made.push_back(T.emit(T.resultBits(I), Each));
  T.define(I.Result, Made);
}

void translateCross(Translator &T, const Instruction &I) {
  constexpr auto Determinant = [](Real A, Real B, Real C, Real D) {
    return A * B - C * D;
  };
  const Value &X = T.valueOf(I[0]), &Y = T.valueOf(I[1]);
  Value Made = T.filledWith(0, T.resultType(I));
  for (size_t Axis = 0; Axis < 3; ++Axis) {
    const size_t Next = (Axis + 1) % 3, Last = (Axis + 2) % 3;
    Made.at(Axis) = T.compute(T.resultBits(I), Determinant, X.at(Next),
                              Y.at(Last), X.at(Last), Y.at(Next));
  }
  T.define(I.Result, Made);
}

void translateShuffle(Translator &T, const Instruction &I) {
  Value From;
  for (const Id Source : I.Operands.first(I.Operands.size() - 1))
    for (const Scalar Each : T.valueOf(Source))
      From.push_back(Each);
  Value Made = T.valueOf(I.Operands.back());
  for (Scalar &Each : Made)
    Each = pickComponent(
        T, From, T.compute(64, ops::And, Each, T.constant(From.size() - 1)));
  T.define(I.Result, Made);
}

/// Where the vector with that index is, among those of \p Count elements.
struct VectorPlace {
  VectorPlace(Translator &T, Id Index, Id Base, uint64_t Count, bool IsAligned)
      : Start(T.pointerOf(Base)), ElementSize(Start.Pointee->Size) {
    const uint64_t Stride =
        ElementSize * (IsAligned ? std::bit_ceil(Count) : Count);
    Alignment = IsAligned ? Stride : ElementSize;
    Start.Address = T.compute(
        64,
        [](Unsigned At, Unsigned N, Unsigned Size) { return At + N * Size; },
        Start.Address, T.scalarOf(Index), T.constant(Stride));
  }

  Pointer Start;
  uint64_t ElementSize;
  uint64_t Alignment;
};

/// Halves are converted.
template <bool IsAligned> void loadVector(Translator &T, const Instruction &I) {
  const uint64_t Count = T.resultType(I).NumScalars;
  const VectorPlace From(T, I[0], I[1], Count, IsAligned);
  Value Made;
  for (uint64_t Index = 0; Index < Count; ++Index) {
    const Scalar Stored = emitLoad(T, From.Start, From.Start.Pointee->Bits,
                                   From.Alignment, Index * From.ElementSize);
    Made.push_back(
        Stored.Bits == T.resultBits(I)
            ? Stored
            : T.compute(T.resultBits(I), [](Real X) { return X; }, Stored));
  }
  T.define(I.Result, Made);
}

template <bool IsAligned>
void storeVector(Translator &T, const Instruction &I) {
  constexpr auto Narrow = [](Real X, const Step &S) {
    return roundReal(X, S.Out.Bits, spv::FPRoundingMode(S.Variant));
  };
  const spv::FPRoundingMode Mode = I.Operands.size() > 3
                                       ? spv::FPRoundingMode(I[3])
                                       : spv::FPRoundingModeRTE;
  const Value &Data = T.valueOf(I[0]);
  const VectorPlace To(T, I[1], I[2], Data.size(), IsAligned);
  for (size_t Index = 0; Index < Data.size(); ++Index) {
    Scalar Stored = Data[Index];
    if (const unsigned Bits = To.Start.Pointee->Bits; Stored.Bits != Bits)
      Stored = T.emit(
          Bits, {.Run = handlerOf(Narrow), .In = {Stored}, .Variant = Mode});
    emitStore(T, To.Start, Stored, To.Alignment, Index * To.ElementSize);
  }
}

constexpr Rule VectorRules[] = {
    {cl::Cross, translateCross},
    {cl::Length, translateLength},
    {cl::Fast_length, translateLength},
    {cl::Distance, translateDistance},
    {cl::Fast_distance, translateDistance},
    {cl::Normalize, translateNormalize},
    {cl::Fast_normalize, translateNormalize},
    {cl::Shuffle, translateShuffle},
    {cl::Shuffle2, translateShuffle},
    {cl::Vloadn, loadVector<false>},
    {cl::Vload_half, loadVector<false>},
    {cl::Vload_halfn, loadVector<false>},
    {cl::Vloada_halfn, loadVector<true>},
    {cl::Vstoren, storeVector<false>},
    {cl::Vstore_half, storeVector<false>},
    {cl::Vstore_half_r, storeVector<false>},
    {cl::Vstore_halfn, storeVector<false>},
    {cl::Vstore_halfn_r, storeVector<false>},
    {cl::Vstorea_halfn, storeVector<true>},
    {cl::Vstorea_halfn_r, storeVector<true>},
    {cl::Prefetch, [](Translator &, const Instruction &) {}},
};

} // namespace

std::span<const Rule> openCLVectorRules() { return VectorRules; }

} // namespace fakeze::spirv
