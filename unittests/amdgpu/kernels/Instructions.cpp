// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Ordinary code of many kinds, whose results are the same on any device.

#include "Kernel.h"

namespace {

/// One work-item's inputs, and its list of results.
struct Item {
  Item(uint64_t *Out, const uint64_t *In, uint32_t Index = globalId())
      : A(In[Index]), B(In[Index + 1]), C(In[Index + 2]),
        Next(Out + globalId() * uint64_t{160}) {}

  template <typename T> void put(T Value) {
    uint64_t Bits = 0;
    // NaNs differ in their sign.
    if (Value == Value)
      __builtin_memcpy(&Bits, &Value, sizeof(T));
    *Next++ = Bits;
  }
  template <typename... Ts> void all(Ts... Values) { (put(Values), ...); }

  const uint64_t A, B, C;
  uint64_t *Next;
};

#define EACH(Function, ...) __builtin_elementwise_##Function(__VA_ARGS__)

template <typename U, typename S> void integersOf(Item &I) {
  const U A = I.A, B = I.B, C = I.C;
  const S X = A, Y = B;
  constexpr unsigned Bits = sizeof(U) * 8;
  const unsigned Shift = B % Bits;
  // Wide enough that products of narrow types do not overflow an int.
  using W = decltype(A + 0U);
  I.all(U(A + B), U(A - B), U(W(A) * B), U(W(A) * B + C), U(A + B + C),
        U(A / (B | 1)), U(A % (B | 1)), U(A / 10), S(X / 7), U(A & ~B),
        U((A ^ B) | C), U((A & C) | (B & ~C)), U(W(A) << Shift), U(A >> Shift),
        S(X >> Shift), U(A >> 3 & 31), U(A * W(1000003)));
  if (Y != 0 && Y != -1)
    I.all(S(X / Y), S(X % Y));
  I.all(A < B, X <= Y, A == C, X > 5, A < B ? A : B, X > Y ? X : Y,
        X < 0 ? U(0 - A) : A, EACH(add_sat, A, B), EACH(sub_sat, A, B),
        EACH(add_sat, X, Y), EACH(sub_sat, X, Y), EACH(bitreverse, A),
        __builtin_popcountg(A), __builtin_clzg(A, -1), __builtin_ctzg(A, -1),
        U(W(A) << Shift | A >> (Bits - Shift) % Bits));
  U Sum, Product;
  S Difference;
  I.put(__builtin_add_overflow(A, B, &Sum));
  I.put(__builtin_mul_overflow(A, B, &Product));
  I.put(__builtin_sub_overflow(X, Y, &Difference));
  I.all(Sum, Product, Difference, int64_t(X), uint64_t(A));
}

void wideIntegers(Item &I) {
  integersOf<uint32_t, int32_t>(I);
  integersOf<uint64_t, int64_t>(I);
  const int32_t X = I.A, Y = I.B;
  I.all(__builtin_bswap32(I.A), __builtin_bswap64(I.A), int64_t{X} * Y,
        uint64_t((unsigned __int128)I.A * I.B >> 64),
        uint32_t(I.A & 0xFFFFFF) * uint32_t(I.B & 0xFFF), (X >> 9) * (Y >> 25),
        I.A + 0x80000000, I.A & 0xFFFFFF80, I.A | ~uint64_t{127},
        I.A<0xFFFFFF00, int64_t(I.A)> - 1000,
        I.A > 5 ? int64_t{-1000} : 0xFFFFFC00);
}

template <typename T> void floatsOf(Item &I) {
  const T A = T(int32_t(I.A)) / 4096, B = T(int16_t(I.B)) / 8, C = uint8_t(I.C);
  I.all(A, A + B, A - B, A * B, A / B, 1 / C, -A * EACH(abs, B), A * 2,
        A * T(0.5), A + T(10), A * T(0.1), EACH(fma, A, B, C),
        EACH(fma, -A, C, T(1)), EACH(sqrt, C), EACH(sqrt, A), EACH(floor, A),
        EACH(ceil, A), EACH(trunc, B), EACH(rint, B), EACH(round, B),
        EACH(min, A, C + 1), EACH(max, B, C + 1), EACH(copysign, A, B),
        EACH(min, EACH(max, B + T(0.01), T(0)), T(1)));
  I.all(A < B, A >= C, A != B, !(A / B > C), __builtin_isnan(A / B),
        __builtin_isinf(C / B), __builtin_isnormal(B), int32_t(A), uint32_t(C),
        int64_t(A * B), uint64_t(EACH(abs, A * C)), T(I.A), T(int64_t(I.B)),
        T(uint32_t(I.C)), float(A), double(B), T(__builtin_ldexp(A, I.C % 9)));
}

/// With subnormal and huge operands and quotients, which need scaling.
template <typename T, typename Bits> void divisionsOf(Item &I) {
  const auto Kinds = [](Bits Word) {
    constexpr unsigned Width = sizeof(T) * 8;
    struct {
      T Values[4];
    } All = {{__builtin_bit_cast(T, Word),
              __builtin_bit_cast(T, Bits(Word >> 7)),
              __builtin_bit_cast(T, Bits(Word >> 12)),
              __builtin_bit_cast(T, Bits(Word | Bits{63} << (Width - 7)))}};
    return All;
  };
  for (const T Dividend : Kinds(I.A).Values)
    for (const T Divisor : Kinds(I.B).Values)
      I.put(T(Dividend / Divisor));
}

template <typename T, unsigned N> void vectorsOf(Item &I) {
  using Vector = T __attribute__((ext_vector_type(N)));
  Vector A, B;
  for (unsigned Lane = 0; Lane < N; ++Lane) {
    A[Lane] = T(int8_t(I.A >> Lane * 8));
    B[Lane] = T(int8_t(I.B >> Lane * 8));
  }
  const Vector Results[] = {A + B,           A * B,   A - B.x,
                            A * T(2) + T(3), A.y - B, EACH(max, A, B)};
  for (Vector Each : Results)
    for (unsigned Lane = 0; Lane < N; ++Lane)
      I.put(float(Each[Lane]));
}

template <typename T, typename Pointer> void atomicsOn(Item &I, Pointer Cell) {
  const T A = I.A, B = I.B;
  T Expected = I.C % 2 ? A : B;
  constexpr int Order = __ATOMIC_SEQ_CST;
  __atomic_store_n(Cell, A, Order);
  I.put(__atomic_compare_exchange_n(Cell, &Expected, B, false, Order, Order));
  I.put(Expected);
  I.put(__atomic_fetch_add(Cell, A, Order));
  I.put(__atomic_fetch_sub(Cell, B, Order));
  I.put(__atomic_fetch_min(Cell, A, Order));
  I.put(__atomic_fetch_max(Cell, B, Order));
  I.put(__atomic_fetch_xor(Cell, A, Order));
  I.put(__atomic_fetch_or(Cell, B, Order));
  I.put(__atomic_fetch_and(Cell, A, Order));
  I.put(__atomic_exchange_n(Cell, B, Order));
  I.put(__atomic_load_n(Cell, Order));
}

template <typename T> void atomicsOf(Item &I, T *Global) {
  GROUP_LOCAL T Cells[128];
  atomicsOn<T>(I, Global);
  atomicsOn<T>(I, &Cells[localId()]);
}

template <typename T> void exchangeThroughGroup(Item &I) {
  GROUP_LOCAL T Tile[3][128];
  for (unsigned Row = 0; Row < 3; ++Row)
    Tile[Row][localId()] = T(I.A >> Row);
  __gpu_sync_threads();
  const unsigned Other = (localId() + I.B) % 127;
  I.all(int64_t(Tile[0][Other]), int64_t(Tile[0][Other + 1]),
        int64_t(Tile[1][Other] ^ Tile[2][Other]));
}

template <typename T, unsigned Size> void indexPrivately(Item &I, uint64_t At) {
  T Values[Size];
  for (unsigned Index = 0; Index < Size; ++Index)
    Values[Index] = T(I.A >> Index % 32);
  Values[At % Size] = T(I.B);
  I.all(int64_t(Values[At / 2 % Size]), int64_t(Values[At / 3 % Size]));
}

[[gnu::noinline]] uint32_t sumTo(uint32_t Last) {
  volatile uint32_t Kept = Last;
  const uint32_t Rest = Last == 0 ? 0 : sumTo(Last - 1);
  return Rest + Kept;
}
[[gnu::noinline]] void addThrough(uint64_t *Anywhere, uint64_t Value) {
  *Anywhere += Value;
}

struct Shape {
  virtual uint64_t apply(uint64_t Value) const = 0;
};
struct Doubler : Shape {
  uint64_t apply(uint64_t Value) const override { return Value * 2; }
};
struct Halver : Shape {
  uint64_t apply(uint64_t Value) const override { return Value / 2; }
};

} // namespace

KERNEL integers(uint64_t *Out, const uint64_t *In) {
  Item I(Out, In);
  wideIntegers(I);
}

/// Values that all lanes share go to the scalar unit.
KERNEL uniformIntegers(uint64_t *__restrict Out,
                       const uint64_t *__restrict In) {
  Item I(Out, In, __gpu_block_id_x());
  wideIntegers(I);
}

KERNEL narrowIntegers(uint64_t *Out, const uint64_t *In) {
  Item I(Out, In);
  integersOf<uint8_t, int8_t>(I);
  integersOf<uint16_t, int16_t>(I);
  I.put(__builtin_bswap16(I.A));
}

KERNEL floats(uint64_t *Out, const uint64_t *In) {
  Item I(Out, In);
  floatsOf<float>(I);
  floatsOf<double>(I);
  const _Float16 A = int8_t(I.A), B = uint8_t(I.B);
  I.all(float(A + B), float(A * B), float(A / B), A < B, int32_t(A));
}

KERNEL divisions(uint64_t *Out, const uint64_t *In) {
  Item I(Out, In);
  divisionsOf<_Float16, uint16_t>(I);
  divisionsOf<float, uint32_t>(I);
  divisionsOf<double, uint64_t>(I);
}

KERNEL vectors(uint64_t *Out, const uint64_t *In) {
  Item I(Out, In);
  vectorsOf<float, 4>(I);
  vectorsOf<double, 2>(I);
  vectorsOf<_Float16, 4>(I);
  vectorsOf<int16_t, 4>(I);
  vectorsOf<uint8_t, 8>(I);
}

KERNEL atomics(uint64_t *Out, const uint64_t *In) {
  Item I(Out, In);
  uint64_t *Cells = I.Next + 150;
  atomicsOf(I, reinterpret_cast<uint32_t *>(Cells));
  atomicsOf(I, reinterpret_cast<int32_t *>(Cells + 1));
  atomicsOf(I, Cells + 2);
  atomicsOf(I, reinterpret_cast<int64_t *>(Cells + 3));
  I.put(__atomic_add_fetch(reinterpret_cast<float *>(Cells + 4), 1.5F,
                           __ATOMIC_RELAXED));
  I.put(__atomic_add_fetch(reinterpret_cast<double *>(Cells + 5), 2.5,
                           __ATOMIC_RELAXED));

  GROUP_LOCAL uint32_t Count;
  GROUP_LOCAL float Sum;
  Count = 0;
  Sum = 0;
  __gpu_sync_threads();
  __atomic_fetch_add(&Count, I.A, __ATOMIC_RELAXED);
  __atomic_fetch_add(&Sum, float(I.A % 8), __ATOMIC_RELAXED);
  __gpu_sync_threads();
  I.all(Count, Sum);
}

KERNEL memories(uint64_t *Out, const uint64_t *In) {
  Item I(Out, In);
  exchangeThroughGroup<int8_t>(I);
  exchangeThroughGroup<uint16_t>(I);
  exchangeThroughGroup<int32_t>(I);
  exchangeThroughGroup<uint64_t>(I);
  const uint64_t Places[] = {I.C, In[200 + __gpu_block_id_x()]};
  for (uint64_t At : Places) {
    indexPrivately<uint32_t, 4>(I, At);
    indexPrivately<uint32_t, 16>(I, At);
    indexPrivately<int8_t, 100>(I, At);
    indexPrivately<int16_t, 100>(I, At);
    indexPrivately<uint64_t, 100>(I, At);
  }
  const auto *Bytes = reinterpret_cast<const int8_t *>(In) + I.A % 64;
  I.all(int64_t(*Bytes), uint8_t(Bytes[1]));
  __builtin_memcpy(I.Next, Bytes, 31);
}

KERNEL calls(uint64_t *Out, const uint64_t *In) {
  Item I(Out, In);
  GROUP_LOCAL uint64_t Shared[128];
  uint64_t Own = I.B;
  Shared[localId()] = I.C;
  uint64_t *const Places[] = {&Own, (uint64_t *)&Shared[localId()], I.Next++};
  for (uint64_t *Each : Places)
    addThrough(Each, I.A);
  const Doubler Twice;
  const Halver Half;
  const Shape &Chosen = I.A % 2 ? static_cast<const Shape &>(Twice) : Half;
  I.all(Own, Shared[localId()], sumTo(I.A % 20), Chosen.apply(I.B));
  switch (I.B % 5) {
  case 0:
    return I.put(I.A);
  case 3:
    return I.put(I.C);
  default:
    for (uint64_t Left = I.C % 9; Left > 0; --Left)
      I.put(Left);
  }
}

KERNEL recurse(uint32_t *Out, uint32_t Depth) { *Out = sumTo(Depth); }
