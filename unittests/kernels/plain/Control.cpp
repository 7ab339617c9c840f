// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Plain.h"

EACH_ITEM(computedGoto) {
  static const void *const Steps[] = {&&Add, &&Turn, &&Square, &&Stop};
  uint64_t Value = In[0], Program = In[1] | uint64_t{3} << 20;
Next:
  Program >>= 2;
  goto *Steps[Program % 4];
Add:
  Value += 11;
  goto Next;
Turn:
  Value = Value << 5 | Value >> 59;
Square:
  Value *= Value | 1;
  goto Next;
Stop:
  Out[0] = Value;
}

EACH_ITEM(loopWithTwoEntries) {
  uint64_t Value = In[0], Left = In[1] % 7;
  switch (In[2] % 3) {
    do {
    case 0:
      Value = Value * 3 + 1;
      [[fallthrough]];
    case 1:
      Value ^= Value >> 7;
      [[fallthrough]];
    default:
      Out[Left] = Value;
    } while (Left-- > 0);
  }
}

#define STEP(Index)                                                            \
  case Index:                                                                  \
    Out[Index] = In[Index] * ((Index) + 2);                                    \
    if (In[1] >> (Index) & 1)                                                  \
      break;                                                                   \
    [[fallthrough]]
#define THREE_STEPS(First)                                                     \
  STEP(First);                                                                 \
  STEP(First + 1);                                                             \
  STEP(First + 2)

EACH_ITEM(denseSwitch) {
  switch (In[0] % 16) {
    THREE_STEPS(0);
    THREE_STEPS(3);
    THREE_STEPS(7);
  default:
    Out[15] = 1;
  }
}

static uint64_t twice(uint64_t Value) { return 2 * Value; }
static uint64_t folded(uint64_t Value) { return Value ^ Value >> 32; }

EACH_ITEM(functionPointers) {
  static uint64_t (*const Steps[])(uint64_t) = {
      twice, folded, [](uint64_t Value) { return ~Value; }};
  Out[0] = Steps[In[0] % 3](Steps[In[1] % 3](In[2]));
}

[[gnu::noinline]] static bool endsIfOdd(uint64_t Word) {
#ifndef REFERENCE
  if (Word % 2)
    __gpu_exit();
  return false;
#else
  return Word % 2;
#endif
}

EACH_ITEM(exitEndsOneItem) {
  for (int Index = 0; Index < 4; ++Index) {
    Out[Index] = In[Index];
    if (endsIfOdd(In[Index]))
      return;
  }
  Out[4] = 1;
}

[[gnu::noinline]] static uint64_t sumOfPairs(int Count, ...) {
  __builtin_va_list Rest;
  __builtin_va_start(Rest, Count);
  uint64_t Sum = 0;
  while (Count-- > 0) {
    Sum = Sum * 3 + __builtin_va_arg(Rest, int);
    Sum += static_cast<int>(__builtin_va_arg(Rest, double) * 256);
  }
  __builtin_va_end(Rest);
  return Sum;
}

EACH_ITEM(variadicFunction) {
  Out[0] = sumOfPairs(In[0] % 3, static_cast<int8_t>(In[1]), smallReal(In[2]),
                      static_cast<int>(In[3]), smallReal(In[4]));
}

namespace {
struct Padded {
  double Real;
  uint8_t Tag;
};
struct [[gnu::packed]] Packed {
  uint8_t Tag;
  uint32_t Word;
  int32_t Bits : 20;
};
union Overlaid {
  Padded Parts;
  uint64_t Words[2];
};
struct alignas(32) Aligned {
  uint16_t Half;
};
struct Single {
  uint32_t Word;
};
struct Empty {};
using Wide = unsigned _BitInt(100);
} // namespace

[[gnu::noinline]] static void takeRecords(uint64_t *Out, int Rounds, ...) {
  __builtin_va_list Rest;
  __builtin_va_start(Rest, Rounds);
  while (Rounds-- > 0) {
    Out[0] += __builtin_va_arg(Rest, Padded).Tag;
    const auto Tight = __builtin_va_arg(Rest, Packed);
    Out[1] += Tight.Word + Tight.Bits;
    Out[2] += __builtin_va_arg(Rest, Overlaid).Words[1];
    Out[3] += __builtin_va_arg(Rest, Aligned).Half;
    (void)__builtin_va_arg(Rest, Empty);
    Out[4] += __builtin_va_arg(Rest, Single).Word;
    Out[5] += __builtin_va_arg(Rest, int);
    Out[6] += __builtin_va_arg(Rest, Wide) >> 40;
  }
  __builtin_va_end(Rest);
}

EACH_ITEM(variadicRecords) {
  static const Padded Table[] = {{1, 2}, {3, 4}};
  static const struct {
    int Before;
    Single Middle;
    int After;
  } Outer = {5, {6}, 7};
  const Packed Tight = {1, uint32_t(In[1]), int32_t(In[2] % 1000)};
  const Overlaid Both = {.Words = {In[3], In[4]}};
  takeRecords(Out, In[0] % 3, Table[1], Tight, Both, Aligned{uint16_t(In[5])},
              Empty{}, Outer.Middle, Outer.Before, Wide(In[6]) << 30,
              Padded{0, uint8_t(In[7])}, Tight, Both, Aligned{7}, Empty{},
              Single{uint32_t(In[8])}, 9, Wide(In[9]));
}

#ifdef REFERENCE
#define __gpu_exit() return
#endif
#define EXIT_AT(Index)                                                         \
  Out[Index] = In[Index];                                                      \
  if (In[Index] % 8 == 0)                                                      \
  __gpu_exit()
#define FOUR_EXITS(First)                                                      \
  EXIT_AT(First);                                                              \
  EXIT_AT(First + 1);                                                          \
  EXIT_AT(First + 2);                                                          \
  EXIT_AT(First + 3)

EACH_ITEM(manyExits) {
  FOUR_EXITS(0);
  FOUR_EXITS(4);
  FOUR_EXITS(8);
  FOUR_EXITS(12);
}

static uint64_t (*Inner[])(uint64_t) = {twice, folded};
static uint64_t throughTable(uint64_t Value) {
  return Inner[Value % 2](Value) + 1;
}

EACH_ITEM(pointerCallInACalleeOfItsType) {
  Out[0] = (In[0] % 2 ? throughTable : twice)(In[1]);
}

namespace {
struct Shape {
  virtual uint32_t area() const = 0;
  virtual uint32_t cost() const { return 3 * area(); }
  uint32_t Side;
};
struct Named {
  virtual uint32_t letter() const { return 'n'; }
};
struct Square : Shape {
  uint32_t area() const override { return Side * Side; }
};
struct Line : Named, Shape {
  uint32_t area() const override { return Side; }
};
} // namespace

EACH_ITEM(virtualFunctionThatCallsAnother) {
  Square First;
  Line Second;
  First.Side = Second.Side = In[0];
  const Shape *Chosen = In[1] % 2 ? static_cast<Shape *>(&First) : &Second;
  Out[0] = Chosen->cost();
  const Named Plain;
  Out[1] = (In[2] % 2 ? &Plain : static_cast<const Named *>(&Second))->letter();
  Out[2] = (Chosen->*(In[3] % 2 ? &Shape::area : &Shape::cost))();
}

EACH_ITEM(questionsToTheCompiler) {
  Out[0] = __builtin_constant_p(In[0]) ? 1 : In[0];
  Out[1] = __builtin_object_size(In + In[1] % 2, 0);
}
