// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Kernels as one writes them for a GPU. This one text is both C on
// <gpuintrin.h> and OpenCL C, so PoCL runs the same algorithms.

#ifdef __OPENCL_C_VERSION__
#define KERNEL __kernel void
#define GLOBAL __global
#define LOCAL __local
#define localId(Axis) ((int)get_local_id(Axis))
#define groupId(Axis) ((int)get_group_id(Axis))
#define globalId(Axis) ((int)get_global_id(Axis))
#define syncGroup() barrier(CLK_LOCAL_MEM_FENCE)
#define atomicAdd atomic_add
#define squareRoot sqrt
#else
#include <gpuintrin.h>
#define KERNEL __gpu_kernel void
#define GLOBAL
#define LOCAL [[clang::loader_uninitialized]] static __gpu_local
#define localId(Axis) ((int)__gpu_thread_id(Axis))
#define groupId(Axis) ((int)__gpu_block_id(Axis))
#define globalId(Axis)                                                         \
  ((int)(__gpu_block_id(Axis) * __gpu_num_threads(Axis) +                      \
         __gpu_thread_id(Axis)))
#define syncGroup __gpu_sync_threads
#define atomicAdd(To, Value) __atomic_fetch_add(To, Value, __ATOMIC_RELAXED)
#define squareRoot __builtin_sqrtf
#endif

// Groups are lines of GROUP or squares of TILE by TILE.
#define GROUP 256
#define TILE 16

KERNEL empty(GLOBAL float *Out, GLOBAL const float *In, int N) {}

KERNEL saxpy(GLOBAL float *Out, GLOBAL const float *In, int N) {
  int I = globalId(0);
  if (I < N)
    Out[I] += 2.5F * In[I];
}

KERNEL stencil(GLOBAL float *Out, GLOBAL const float *In, int N) {
  int X = globalId(0), Y = globalId(1), I = Y * N + X;
  if (X > 0 && X < N - 1 && Y > 0 && Y < N - 1)
    Out[I] = 0.2F * (In[I] + In[I - 1] + In[I + 1] + In[I - N] + In[I + N]);
}

/// The two factors lie one after the other.
KERNEL multiply(GLOBAL float *Out, GLOBAL const float *In, int N) {
  LOCAL float Left[TILE][TILE], Right[TILE][TILE];
  int X = localId(0), Y = localId(1), Column = globalId(0), Row = globalId(1);
  float Sum = 0;
  for (int First = 0; First < N; First += TILE) {
    Left[Y][X] = In[Row * N + First + X];
    Right[Y][X] = In[(N + First + Y) * N + Column];
    syncGroup();
    for (int K = 0; K < TILE; ++K)
      Sum += Left[Y][K] * Right[K][X];
    syncGroup();
  }
  Out[Row * N + Column] = Sum;
}

/// The sum of each group's elements.
KERNEL reduce(GLOBAL float *Out, GLOBAL const float *In, int N) {
  LOCAL float Sums[GROUP];
  int Own = localId(0), I = globalId(0);
  Sums[Own] = I < N ? In[I] : 0;
  syncGroup();
  for (int Half = GROUP / 2; Half > 0; Half /= 2) {
    if (Own < Half)
      Sums[Own] += Sums[Own + Half];
    syncGroup();
  }
  if (Own == 0)
    Out[groupId(0)] = Sums[0];
}

/// The running sums within each group, after Hillis and Steele.
KERNEL scan(GLOBAL float *Out, GLOBAL const float *In, int N) {
  LOCAL float Sums[GROUP];
  int Own = localId(0), I = globalId(0);
  Sums[Own] = I < N ? In[I] : 0;
  syncGroup();
  for (int Distance = 1; Distance < GROUP; Distance *= 2) {
    float Earlier = Own >= Distance ? Sums[Own - Distance] : 0;
    syncGroup();
    Sums[Own] += Earlier;
    syncGroup();
  }
  if (I < N)
    Out[I] = Sums[Own];
}

KERNEL transpose(GLOBAL float *Out, GLOBAL const float *In, int N) {
  LOCAL float Tile[TILE][TILE + 1];
  int X = localId(0), Y = localId(1);
  Tile[Y][X] = In[globalId(1) * N + globalId(0)];
  syncGroup();
  Out[(groupId(0) * TILE + Y) * N + groupId(1) * TILE + X] = Tile[X][Y];
}

/// Counts values from 0 to 1 in GROUP bins, TILE of them for each work-item.
KERNEL histogram(GLOBAL int *Out, GLOBAL const float *In, int N) {
  LOCAL int Bins[GROUP];
  int Own = localId(0);
  Bins[Own] = 0;
  syncGroup();
  for (int K = 0; K < TILE; ++K) {
    int I = (groupId(0) * TILE + K) * GROUP + Own;
    if (I < N)
      atomicAdd(&Bins[(int)(In[I] * GROUP)], 1);
  }
  syncGroup();
  atomicAdd(&Out[Own], Bins[Own]);
}

/// From arrays of x, y, z and mass, to arrays of acceleration.
KERNEL nbody(GLOBAL float *Out, GLOBAL const float *In, int N) {
  int I = globalId(0);
  if (I >= N)
    return;
  float X = In[I], Y = In[N + I], Z = In[2 * N + I], AX = 0, AY = 0, AZ = 0;
  for (int J = 0; J < N; ++J) {
    float DX = In[J] - X, DY = In[N + J] - Y, DZ = In[2 * N + J] - Z;
    float Square = DX * DX + DY * DY + DZ * DZ + 0.01F;
    float Pull = In[3 * N + J] / (Square * squareRoot(Square));
    AX += DX * Pull;
    AY += DY * Pull;
    AZ += DZ * Pull;
  }
  Out[I] = AX;
  Out[N + I] = AY;
  Out[2 * N + I] = AZ;
}
