// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Constructors, defined out of order, and a destructor.

#include "Kernel.h"

// Volatile, or the compiler would run the constructors itself.
static volatile uint32_t Constructed;
// The host may be polling the target.
static volatile uint32_t *DestructorTarget;

[[gnu::constructor(202)]] static void addTwenty() {
  Constructed = Constructed + 20;
}
[[gnu::constructor(200)]] static void setForty() { Constructed = 40; }
[[gnu::constructor(201)]] static void doubleIt() {
  Constructed = Constructed * 2;
}

[[gnu::destructor]] static void leaveMark() {
  if (DestructorTarget)
    *DestructorTarget = DestructorMark;
}

KERNEL readConstructed(uint32_t *Out) {
  Out[localId()] = Constructed + localId();
}

KERNEL setDestructorTarget(uint32_t *Target) { DestructorTarget = Target; }
