// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What C++ has and SPIR-V lacks, which offload-compile makes up for.

#include "Kernel.h"

extern "C" float remquof(float, float, int *);

namespace {

struct Shape {
  virtual uint32_t corners() const = 0;
};
struct Triangle : Shape {
  uint32_t corners() const override { return 3; }
};
struct Polygon : Shape {
  explicit Polygon(uint32_t Count) : Count(Count) {}
  uint32_t corners() const override { return Count; }
  uint32_t Count;
};

struct Farewell {
  ~Farewell() {
    if (Target)
      *Target = DestructorMark;
  }
  uint32_t *Target = nullptr;
};
Farewell AtUnloading;

struct Node {
  uint8_t Value;
  const Node *Next;
};
const Node Third = {4, nullptr}, Second = {2, &Third};

[[clang::loader_uninitialized]] __gpu_local uint32_t FileScope[64];

[[gnu::noinline]] void addOne(uint32_t *Anywhere) { ++*Anywhere; }

} // namespace

extern "C" {
EXPORTED Node First = {1, &Second};
EXPORTED const char *Words[] = {"one", "three"};
}

KERNEL callVirtually(uint32_t *Out) {
  const Triangle Three;
  const Polygon Many(localId());
  const Shape *Shapes[] = {&Three, &Many};
  Out[localId()] = Shapes[localId() % 2]->corners();
}

KERNEL followPointers(uint32_t *Out, uint32_t Word) {
  for (const Node *Each = &First; Each; Each = Each->Next)
    Out[0] += Each->Value;
  for (const char *Letter = Words[Word]; *Letter; ++Letter)
    ++Out[1];
}

KERNEL addInEveryAddressSpace(uint32_t *Out) {
  uint32_t Private = 10;
  FileScope[localId()] = globalId();
  uint32_t *Places[] = {&Private, (uint32_t *)&FileScope[localId()],
                        &Out[globalId()]};
  for (uint32_t I = 0; I < 3; ++I)
    addOne(Places[(I + localId()) % 3]);
  __gpu_sync_threads();
  Out[globalId()] += Private + FileScope[63 - localId()];
}

KERNEL moveBytes(uint8_t *Bytes, uint32_t Count) {
  uint8_t Copy[40] = {1, 2, 3};
  __builtin_memset(Copy + 3, 9, Count);
  __builtin_memcpy(Bytes, Copy, sizeof(Copy));
  __builtin_memmove(Bytes + 1, Bytes, Count);
}

KERNEL maths(float *Out, float X, double Y) {
  int Exponent = 0;
  int Quotient = 0;
  Out[0] = __builtin_sinf(X);
  Out[1] = static_cast<float>(__builtin_pow(Y, 3));
  Out[2] = __builtin_cbrtf(X * 16);
  Out[3] = __builtin_frexpf(X * 12, &Exponent) + static_cast<float>(Exponent);
  Out[4] = remquof(X * 14, 2.5F, &Quotient) + static_cast<float>(Quotient);
  Out[5] = static_cast<float>(__builtin_lround(Y + 0.5));
  Out[6] = __builtin_fmaxf(X, 0.25F) + __builtin_ldexpf(X, Exponent);
  Out[7] = static_cast<float>(__builtin_popcount(Exponent) +
                              __builtin_clz(Exponent));
}

KERNEL leaveEarly(uint32_t *Out) {
  if (localId() % 2)
    __gpu_exit();
  Out[localId()] = 1;
}

KERNEL trapIfZero(const uint32_t *Value) {
  if (*Value == 0)
    __builtin_trap();
}

KERNEL setFarewellTarget(uint32_t *Target) { AtUnloading.Target = Target; }
