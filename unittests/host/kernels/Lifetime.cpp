// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Each constructor and destructor appends its digit to a number.

#include <gpuintrin.h>

extern "C" {
uint32_t Constructed = 9;
uint32_t *Destroyed;
extern const uint32_t Constant = 5;
}

namespace {

struct Object {
  explicit Object(uint32_t Digit) : Digit(Digit) {
    Constructed = Constructed * 10 + Digit;
  }
  ~Object() {
    if (Destroyed)
      *Destroyed = *Destroyed * 10 + Digit;
  }
  uint32_t Digit;
};

Object Second(2);
Object Third(3);

[[gnu::constructor(200)]] void first() { Constructed = Constructed * 10 + 1; }
[[gnu::destructor(200)]] void last() {
  if (Destroyed)
    *Destroyed = *Destroyed * 10 + 1;
}

} // namespace

extern "C" __gpu_kernel void watch(uint32_t *Target) { Destroyed = Target; }
