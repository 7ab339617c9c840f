// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The device memory routines.

#include "Cases.h"

enum { N = 32, Bytes = N * sizeof(int) };

#define DEVICE omp_get_default_device()
#define HOST omp_get_initial_device()

CASE(CopiesGoInEveryDirection) {
  const int Other = omp_get_num_devices() - 1;
  int Source[N], Result[N] = {0};
  int *First = omp_target_alloc(Bytes, DEVICE);
  int *Second = omp_target_alloc(Bytes, Other);
  int *OnHost = omp_target_alloc(Bytes, HOST);
  countFrom(0, Source, N);
  EXPECT_EQ(omp_target_memcpy(First, Source, Bytes, 0, 0, DEVICE, HOST), 0);
#pragma omp target is_device_ptr(First)
  for (int I = 0; I < N; ++I)
    First[I] += 100;
  EXPECT_EQ(omp_target_memcpy(Second, First, 16, 4, 8, Other, DEVICE), 0);
  EXPECT_EQ(omp_target_memcpy(OnHost, Second, 16, 0, 4, HOST, Other), 0);
  EXPECT_EQ(omp_target_memcpy(Result, OnHost, 16, 12, 0, HOST, HOST), 0);
  EXPECT_EACH(N, Result[I], I >= 3 && I < 7 ? 99 + I : 0);
  omp_target_free(First, DEVICE);
  omp_target_free(Second, Other);
  omp_target_free(OnHost, HOST);
}

CASE(EmptyAndNullArgumentsAreHandled) {
  int Value = 0;
  EXPECT(!omp_target_alloc(0, DEVICE));
  omp_target_free(NULL, DEVICE);
  EXPECT_EQ(omp_target_memcpy(&Value, &Value, 0, 0, 0, HOST, HOST), 0);
  EXPECT(omp_target_memcpy(NULL, &Value, 4, 0, 0, DEVICE, HOST) != 0);
  EXPECT(!omp_get_mapped_ptr(NULL, DEVICE));
  EXPECT(!omp_get_mapped_ptr(&Value, DEVICE));
  EXPECT(omp_get_mapped_ptr(&Value, HOST) == &Value);
  EXPECT(omp_target_is_present(&Value, HOST));
  EXPECT(omp_target_memcpy_rect(NULL, NULL, 0, 0, NULL, NULL, NULL, NULL, NULL,
                                DEVICE, HOST) >= 3);
}

STRICT_CASE(BadArgumentsAreRefused) {
  int Values[N] = {0};
  EXPECT(!omp_target_alloc(4, HOST + 1));
  EXPECT(!omp_target_alloc((size_t)1 << 60, DEVICE));
  EXPECT(!omp_target_is_present(Values, HOST + 1));
  int *Block = omp_target_alloc(4, DEVICE);
  EXPECT(omp_target_memcpy(Block, Values, 4, 0, 0, HOST + 1, HOST) != 0);
  EXPECT(omp_target_memcpy(Block, Values, Bytes, 0, 0, DEVICE, HOST) != 0);
  omp_target_free(Block, DEVICE);
}

CASE(RectanglesHaveAnyRank) {
  enum { Total = 3 * 4 * 5 * 6 };
  const size_t Shape[] = {3, 4, 5, 6}, Volume[] = {2, 2, 3, 4};
  const size_t Corner[] = {1, 2, 1, 2}, Zeros[] = {0, 0, 0, 0};
  int Source[Total];
  countFrom(1, Source, Total);
  int *Packed = omp_target_alloc(sizeof(Source), DEVICE);
  for (int Skip = 0; Skip < 4; ++Skip) {
    int Result[Total] = {0};
    EXPECT_EQ(omp_target_memcpy_rect(Packed, Source, sizeof(int), 4 - Skip,
                                     Volume + Skip, Zeros, Corner + Skip,
                                     Volume + Skip, Shape + Skip, DEVICE, HOST),
              0);
    EXPECT_EQ(omp_target_memcpy_rect(Result, Packed, sizeof(int), 4 - Skip,
                                     Volume + Skip, Corner + Skip, Zeros,
                                     Shape + Skip, Volume + Skip, HOST, DEVICE),
              0);
    for (int I = 0; I < Total; ++I) {
      int IsInside = 1;
      size_t Rest = I;
      for (int Axis = 3; Axis >= Skip; Rest /= Shape[Axis--])
        IsInside &= Rest % Shape[Axis] - Corner[Axis] < Volume[Axis];
      EXPECT_EQ(Result[I], IsInside && Rest == 0 ? I + 1 : 0);
    }
  }
  omp_target_free(Packed, DEVICE);
}

CASE(AssociatedMemoryStandsForTheHosts) {
  int Values[N] = {0};
  int *Block = omp_target_alloc(2 * Bytes, DEVICE);
  EXPECT_EQ(omp_target_associate_ptr(Values, Block, Bytes, Bytes, DEVICE), 0);
  EXPECT_EQ(omp_target_associate_ptr(Values, Block, Bytes, Bytes, DEVICE), 0);
  EXPECT(omp_target_associate_ptr(Values, Block, Bytes, 0, DEVICE) != 0);
  EXPECT(omp_get_mapped_ptr(Values + 1, DEVICE) == Block + N + 1);
#pragma omp target map(Values)
  Values[1] = 1;
#pragma omp target exit data map(delete : Values)
  EXPECT(isPresent(Values) && Values[1] == 0);
#pragma omp target update from(Values[1 : 1])
  EXPECT_EQ(Values[1], 1);
  EXPECT_EQ(omp_target_disassociate_ptr(Values, DEVICE), 0);
  EXPECT(!isPresent(Values));
  EXPECT(omp_target_disassociate_ptr(Values, DEVICE) != 0);
#pragma omp target data map(Values)
  EXPECT(omp_target_disassociate_ptr(Values, DEVICE) != 0);
  omp_target_free(Block, DEVICE);
}

CASE(MemsetFillsBytes) {
  unsigned char Result[N] = {0};
  char *Block = omp_target_alloc(N, DEVICE);
  EXPECT(omp_target_memset(Block, 1, N, DEVICE) == Block);
  EXPECT(omp_target_memset(Block + 3, 0xf2, 5, DEVICE) == Block + 3);
  omp_target_memcpy(Result, Block, N, 0, 0, HOST, DEVICE);
  omp_target_memset(Result + 20, 3, 2, HOST);
  EXPECT_EACH(N, Result[I], I >= 3 && I < 8 ? 0xf2 : I / 2 == 10 ? 3 : 1);
  omp_target_free(Block, DEVICE);
}

CASE(AsynchronousCopiesFollowTheirDependences) {
  int Source[N] = {0}, Result[N] = {0};
  int *Block = omp_target_alloc(Bytes, DEVICE);
  const size_t Shape[] = {4, 8}, Volume[] = {2, 3}, Corner[] = {1, 2};
#pragma omp parallel num_threads(2)
#pragma omp single
  {
    omp_depend_t Order;
#pragma omp depobj(Order) depend(inout : Source)
#pragma omp task depend(out : Source) shared(Source)
    countFrom(1, Source, N);
    EXPECT_EQ(omp_target_memcpy_async(Block, Source, Bytes, 0, 0, DEVICE, HOST,
                                      1, &Order),
              0);
    EXPECT_EQ(omp_target_memcpy_rect_async(Result, Block, sizeof(int), 2,
                                           Volume, Corner, Corner, Shape, Shape,
                                           HOST, DEVICE, 1, &Order),
              0);
#pragma omp taskwait
#pragma omp depobj(Order) destroy
  }
  EXPECT_EACH(N, Result[I],
              I / 8 >= 1 && I / 8 < 3 && I % 8 >= 2 && I % 8 < 5 ? I + 1 : 0);
  omp_target_free(Block, DEVICE);
}

CASE(AsynchronousMemsetEndsAtATaskwait) {
  char Result[N] = {0}, *Block = omp_target_alloc(N, DEVICE);
  omp_target_memset_async(Block, 7, N, DEVICE, 0, NULL);
#pragma omp taskwait
  omp_target_memcpy(Result, Block, N, 0, 0, HOST, DEVICE);
  EXPECT_EACH(N, Result[I], 7);
  omp_target_free(Block, DEVICE);
}

void *llvm_omp_target_alloc_host(size_t Size, int Device);
void llvm_omp_target_free_host(void *Block, int Device);

CASE(PinnedMemoryIsSharedWithTheDevice) {
  int *Pinned = llvm_omp_target_alloc_host(Bytes, DEVICE);
  Pinned[0] = 1;
#pragma omp target is_device_ptr(Pinned)
  Pinned[1] = Pinned[0] + 1;
  EXPECT_EQ(Pinned[1], 2);
  llvm_omp_target_free_host(Pinned, DEVICE);
}

// Upstream has the routine from LLVM 22 on.
#if __clang_major__ >= 22
CASE(PageableMemoryIsOnlyTheHosts) {
  int Value = 0;
  EXPECT(omp_target_is_accessible(&Value, sizeof(Value), HOST));
  EXPECT(!omp_target_is_accessible(&Value, sizeof(Value), DEVICE));
}
#endif
