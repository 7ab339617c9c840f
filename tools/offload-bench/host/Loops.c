// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What each kernel computes, as one writes it for a CPU. This is built for each
// level of instructions, as modules, so offload-bench itself needs no OpenMP.

#include <math.h>

enum { Group = 256, Tile = 16 };

void saxpy(float *restrict Out, const float *restrict In, int N) {
#pragma omp parallel for simd
  for (int I = 0; I < N; ++I)
    Out[I] += 2.5F * In[I];
}

void stencil(float *restrict Out, const float *restrict In, int N) {
#pragma omp parallel for
  for (int Y = 1; Y < N - 1; ++Y)
#pragma omp simd
    for (int I = Y * N + 1; I < Y * N + N - 1; ++I)
      Out[I] = 0.2F * (In[I] + In[I - 1] + In[I + 1] + In[I - N] + In[I + N]);
}

void multiply(float *restrict Out, const float *restrict In, int N) {
#pragma omp parallel for
  for (int Row = 0; Row < N; ++Row)
    for (int K = 0; K < N; ++K) {
      const float Factor = In[Row * N + K];
#pragma omp simd
      for (int Column = 0; Column < N; ++Column)
        Out[Row * N + Column] += Factor * In[(N + K) * N + Column];
    }
}

void reduce(float *restrict Out, const float *restrict In, int N) {
#pragma omp parallel for
  for (int First = 0; First < N; First += Group) {
    const int End = First + Group < N ? First + Group : N;
    float Sum = 0;
#pragma omp simd reduction(+ : Sum)
    for (int I = First; I < End; ++I)
      Sum += In[I];
    Out[First / Group] = Sum;
  }
}

/// Each sum needs the one before, so this has no SIMD.
void scan(float *restrict Out, const float *restrict In, int N) {
#pragma omp parallel for
  for (int First = 0; First < N; First += Group) {
    float Sum = 0;
    for (int I = First; I < First + Group && I < N; ++I)
      Out[I] = Sum += In[I];
  }
}

void transpose(float *restrict Out, const float *restrict In, int N) {
#pragma omp parallel for collapse(2)
  for (int Top = 0; Top < N; Top += Tile)
    for (int Left = 0; Left < N; Left += Tile)
      for (int X = Left; X < Left + Tile; ++X)
#pragma omp simd
        for (int Y = Top; Y < Top + Tile; ++Y)
          Out[X * N + Y] = In[Y * N + X];
}

void histogram(int *restrict Out, const float *restrict In, int N) {
#pragma omp parallel for reduction(+ : Out[ : Group])
  for (int I = 0; I < N; ++I)
    ++Out[(int)(In[I] * Group)];
}

void nbody(float *restrict Out, const float *restrict In, int N) {
#pragma omp parallel for
  for (int I = 0; I < N; ++I) {
    const float X = In[I], Y = In[N + I], Z = In[2 * N + I];
    float AX = 0, AY = 0, AZ = 0;
#pragma omp simd reduction(+ : AX, AY, AZ)
    for (int J = 0; J < N; ++J) {
      float DX = In[J] - X, DY = In[N + J] - Y, DZ = In[2 * N + J] - Z;
      float Square = DX * DX + DY * DY + DZ * DZ + 0.01F;
      float Pull = In[3 * N + J] / (Square * sqrtf(Square));
      AX += DX * Pull;
      AY += DY * Pull;
      AZ += DZ * Pull;
    }
    Out[I] = AX;
    Out[N + I] = AY;
    Out[2 * N + I] = AZ;
  }
}
