// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Kernels for the tests of ordering, grids and memory.

#include "Kernel.h"

KERNEL doNothing() {}

KERNEL storeIds(uint32_t *Out) { Out[globalId()] = globalId(); }

KERNEL storeValue(uint32_t *Out, uint32_t Value) { Out[globalId()] = Value; }

KERNEL copyWords(uint32_t *Out, const uint32_t *In, uint32_t Stride) {
  Out[globalId()] = In[static_cast<uint64_t>(globalId()) * Stride];
}

KERNEL fibonacci(uint32_t Index, uint32_t *Values) {
  Values[Index] = Index < 2 ? Index : Values[Index - 1] + Values[Index - 2];
}

KERNEL slowAdd(int32_t Rounds, int32_t Step, const uint32_t *In,
               uint32_t *Out) {
  if (globalId() != 0)
    return;
  volatile uint32_t Sum = *In;
  for (int32_t I = 0; I < Rounds; ++I)
    Sum = Sum + Step;
  *Out = Sum;
}

/// Keeps the device busy until the host sets the flag.
KERNEL waitForFlag(const uint32_t *Flag) {
  while (!__atomic_load_n(Flag, __ATOMIC_ACQUIRE))
    __gpu_thread_suspend();
}

KERNEL countGroups(uint32_t *Count) {
  if (localId() == 0)
    __atomic_fetch_add(Count, 1, __ATOMIC_RELAXED);
}

/// The last work-item of the grid reports its shape.
KERNEL storeShape(uint32_t *Groups, uint32_t *Items) {
  for (int Axis = 0; Axis < 3; ++Axis)
    if (__gpu_thread_id(Axis) + 1 != __gpu_num_threads(Axis) ||
        __gpu_block_id(Axis) + 1 != __gpu_num_blocks(Axis))
      return;
  for (int Axis = 0; Axis < 3; ++Axis) {
    Groups[Axis] = __gpu_num_blocks(Axis);
    Items[Axis] = __gpu_num_threads(Axis);
  }
}

/// Adds each work-item's position in the flattened grid to its own word.
KERNEL addPositions(uint32_t *Out) {
  uint32_t Position = 0;
  for (int Axis = 2; Axis >= 0; --Axis)
    Position = (Position * __gpu_num_blocks(Axis) + __gpu_block_id(Axis)) *
                   __gpu_num_threads(Axis) +
               __gpu_thread_id(Axis);
  Out[Position] += Position;
}

KERNEL arithmetic(float Single, double Double, int64_t Integer, double *Out) {
  Out[0] = Single * 4 + 1;
  Out[1] = __builtin_sqrt(Double) / 4;
  const int64_t Quotient = Integer / (localId() + 7);
  Out[2] = static_cast<double>(Quotient);
  Out[3] = static_cast<int32_t>(-Single);
}

KERNEL trapAtOnce() { __builtin_trap(); }
