// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Map and motion clauses on scalars, arrays and declared variables.

#include "Cases.h"

#include <stdint.h>
#include <stdlib.h>

enum { N = 64 };

CASE(RegionsRunOnADevice) {
  int OnHost = 1, Mapped = 1;
#pragma omp target map(from : OnHost) map(to : Mapped)
  {
    OnHost = omp_is_initial_device();
    Mapped = 2;
  }
  EXPECT_EQ(OnHost, 0);
  EXPECT_EQ(Mapped, 1);
}

CASE(MapTypesChooseTheDirection) {
  int To[N], From[N], Both[N], Scratch[N] = {0};
  countFrom(0, To, N);
  countFrom(100, Both, N);
#pragma omp target map(to : To) map(from : From) map(Both) map(alloc : Scratch)
  for (int I = 0; I < N; ++I) {
    Scratch[I] = To[I] + Both[I];
    From[I] = Scratch[I];
    Both[I] = To[I] = -1;
  }
  EXPECT_EACH(N, To[I], I);
  EXPECT_EACH(N, From[I], 100 + 2 * I);
  EXPECT_EACH(N, Both[I], -1);
  EXPECT_EACH(N, Scratch[I], 0);
  EXPECT(!isPresent(To) && !isPresent(From) && !isPresent(Scratch));
}

CASE(ImplicitRulesAndDefaultmap) {
  int Scalar = 1, Array[2] = {1, 1};
#pragma omp target
  Array[1] = ++Scalar;
  EXPECT_EQ(Scalar, 1);
  EXPECT_EQ(Array[1], 2);
#pragma omp target defaultmap(tofrom : scalar)                                 \
    defaultmap(firstprivate : aggregate)
  Scalar = ++Array[1];
  EXPECT_EQ(Scalar, 3);
  EXPECT_EQ(Array[1], 2);
}

CASE(SectionsKeepTheirIndices) {
  int *Heap = malloc(N * sizeof(int)), Matrix[4][8] = {{0}};
  countFrom(0, Heap, N);
#pragma omp target map(Heap[10 : 5], Matrix[1 : 2][0 : 8])
  for (int I = 10; I < 15; ++I)
    Matrix[2][I - 10] = Heap[I] *= 2;
  EXPECT_EACH(N, Heap[I], I >= 10 && I < 15 ? 2 * I : I);
  EXPECT_EACH(5, Matrix[2][I], 20 + 2 * I);
  free(Heap);
}

STRICT_CASE(SectionsKeepTheirAlignment) {
  _Alignas(16) char Bytes[N] = {0};
  uintptr_t Origin = 1;
#pragma omp target map(Bytes[3 : 8]) map(from : Origin)
  Origin = (uintptr_t)Bytes;
  EXPECT_EQ(Origin % 16, 0);
}

CASE(LargeArraysMakeTheRoundTrip) {
  const long Count = (1 << 20) + 3;
  int *Values = malloc(Count * sizeof(int));
  countFrom(0, Values, Count);
#pragma omp target map(Values[ : Count])
  for (long I = 0; I < Count; I += 4099)
    Values[I] = -Values[I];
  EXPECT_EACH(Count, Values[I], I % 4099 == 0 ? -I : I);
  free(Values);
}

CASE(OnlyTheOutermostConstructCopies) {
  int Value = 1, Seen = 0;
#pragma omp target data map(Value)
  {
    Value = 2;
#pragma omp target map(Value, Seen)
    Seen = Value++;
    EXPECT_EQ(Seen, 1);
    Value = 7;
#pragma omp target data map(from : Value)
    EXPECT(isPresent(&Value));
    EXPECT_EQ(Value, 7);
  }
  EXPECT_EQ(Value, 2);
}

CASE(ReferencesAreCounted) {
  int Values[N] = {0};
  for (int I = 0; I < 3; ++I) {
#pragma omp target enter data map(to : Values)
  }
#pragma omp target
  Values[5] = 5;
#pragma omp target exit data map(from : Values)
#pragma omp target exit data map(release : Values[4 : 4])
  EXPECT(isPresent(Values));
  EXPECT_EQ(Values[5], 0);
#pragma omp target exit data map(from : Values)
  EXPECT(!isPresent(Values));
  EXPECT_EQ(Values[5], 5);
}

CASE(AlwaysCopiesPresentData) {
  int Value = 1;
#pragma omp target data map(to : Value)
  {
    Value = 10;
#pragma omp target map(always, tofrom : Value)
    ++Value;
    EXPECT_EQ(Value, 11);
  }
}

CASE(DeleteDropsEveryReference) {
  int Value = 1;
#pragma omp target data map(Value)
  {
#pragma omp target enter data map(to : Value)
#pragma omp target map(Value)
    Value = 2;
#pragma omp target exit data map(delete : Value)
    EXPECT(!isPresent(&Value));
  }
  EXPECT_EQ(Value, 1);
}

CASE(HoldOutlastsDelete) {
  int Value = 1;
#pragma omp target data map(ompx_hold, tofrom : Value)
  {
#pragma omp target exit data map(delete : Value)
    EXPECT(isPresent(&Value));
#pragma omp target map(Value)
    Value = 2;
  }
  EXPECT_EQ(Value, 2);
  EXPECT(!isPresent(&Value));
}

CASE(AbsentDataIsLeftAlone) {
  int Value = 1;
#pragma omp target update from(Value)
#pragma omp target update to(Value)
#pragma omp target exit data map(from : Value)
  EXPECT_EQ(Value, 1);
  EXPECT(!isPresent(&Value));
}

CASE(PresentAcceptsMappedData) {
  int Values[N] = {0};
#pragma omp target enter data map(to : Values)
#pragma omp target map(present, alloc : Values[2 : 2])
  Values[3] = 3;
#pragma omp target update from(present : Values)
  EXPECT_EQ(Values[3], 3);
#pragma omp target exit data map(present, release : Values)
  EXPECT(!isPresent(Values));
}

CASE(PointersFindMappedStorage) {
  int Values[N] = {0}, *Inside = Values + 20, *Origin = Values, *Null = NULL;
  int IsNull = 0;
#pragma omp target data map(Values[16 : 16])
#pragma omp target map(from : IsNull) map(Inside[ : 0])
  {
    *Inside = 1;
    Origin[17] = 2;
    IsNull = !Null;
  }
  EXPECT(Values[20] == 1 && Values[17] == 2 && IsNull);
}

#if __clang_major__ >= 22
CASE(UnmatchedPointersKeepTheirValue) {
  int Value, *Pointer = &Value;
  uintptr_t Seen = 0;
#pragma omp target map(from : Seen)
  Seen = (uintptr_t)Pointer;
  EXPECT_EQ(Seen, &Value);
}
#endif

CASE(ImplicitMapsUseThePartThatIsPresent) {
  int Values[N] = {0};
#pragma omp target data map(Values[8 : 8])
#pragma omp target
  Values[9] = 9;
  EXPECT_EQ(Values[9], 9);
}

CASE(UpdatesMoveOnlyTheirSection) {
  int Values[N] = {0};
#pragma omp target data map(to : Values)
  {
    countFrom(0, Values, N);
#pragma omp target update to(Values[8 : 8])
#pragma omp target
    for (int I = 0; I < N; ++I)
      Values[I] += 100;
#pragma omp target update from(Values[12 : 8])
#pragma omp target update from(Values) if (0)
  }
  EXPECT_EACH(N, Values[I], I < 12 || I >= 20 ? I : I < 16 ? 100 + I : 100);
}

CASE(StridedUpdatesOfAMatrix) {
  int Matrix[6][8] = {{0}}, *Flat = Matrix[0];
#pragma omp target data map(Matrix)
  {
    countFrom(1, Flat, 48);
#pragma omp target update to(Matrix[0 : 3 : 2][0 : 3 : 3])
  }
  EXPECT_EACH(48, Flat[I], I / 8 % 2 == 0 && I % 8 % 3 == 0 ? I + 1 : 0);
}

STRICT_CASE(StridedUpdatesSkipTheGaps) {
  int Cube[4][6][8] = {{{0}}}, *Flat = &Cube[0][0][0];
#pragma omp target data map(to : Cube)
  {
#pragma omp target
    for (int I = 0; I < 4 * 6 * 8; ++I)
      Cube[I / 48][I / 8 % 6][I % 8] = I + 1;
#pragma omp target update from(Cube[0 : 2 : 2][1 : 3][0 : 4 : 2])
  }
  EXPECT_EACH(4 * 6 * 8, Flat[I],
              I / 48 % 2 == 0 && I / 8 % 6 >= 1 && I / 8 % 6 < 4 && I % 2 == 0
                  ? I + 1
                  : 0);
}

STRICT_CASE(UpdatesMoveABlockOfAMatrix) {
  int Matrix[6][8] = {{0}}, *Flat = Matrix[0];
#pragma omp target data map(Matrix)
  {
    countFrom(1, Flat, 48);
#pragma omp target update to(Matrix[2 : 3][4 : 2])
  }
  EXPECT_EACH(48, Flat[I],
              I / 8 >= 2 && I / 8 < 5 && I % 8 / 2 == 2 ? I + 1 : 0);
}

// clang 19 ignores the stride of a section that has one dimension.
#if __clang_major__ >= 22
CASE(StridedUpdatesOfALine) {
  int Line[N] = {0};
#pragma omp target data map(Line)
  {
    countFrom(1, Line, N);
#pragma omp target update to(Line[0 : 10 : 3])
  }
  EXPECT_EACH(N, Line[I], I < 30 && I % 3 == 0 ? I + 1 : 0);
}

STRICT_CASE(StridedUpdatesTakeAnyOffsetAndLength) {
  int Line[N] = {0};
  volatile int Length = 5;
#pragma omp target data map(Line)
  {
    countFrom(1, Line, N);
#pragma omp target update to(Line[1 : 4 : 2])
#pragma omp target update to(Line[32 : Length : 4])
  }
  EXPECT_EACH(N, Line[I],
              (I < 8 && I % 2 == 1) || (I >= 32 && I < 52 && I % 4 == 0) ? I + 1
                                                                         : 0);
}
#endif

STRICT_CASE(AConstructCountsOnce) {
  int Values[N] = {0}, *First = Values, *Second = Values;
#pragma omp target enter data map(to : First[ : N], Second[ : N])
#pragma omp target exit data map(release : Values)
  EXPECT(!isPresent(Values));
}

CASE(DeviceAddressesAreHandedOut) {
  int Values[N] = {0}, *Pointer = Values, Scalar = 0;
  const int Device = omp_get_default_device();
#pragma omp target data map(Values[4 : 8], Scalar)
  {
    int *Expected = (int *)omp_get_mapped_ptr(Values + 4, Device) - 4;
#pragma omp target data use_device_ptr(Pointer)
    {
      EXPECT(Pointer == Expected && Pointer != Values);
#pragma omp target is_device_ptr(Pointer)
      Pointer[5] = 5;
    }
#pragma omp target data use_device_addr(Scalar)
#pragma omp target has_device_addr(Scalar)
    Scalar = 6;
  }
  EXPECT(Pointer == Values && Values[5] == 5 && Scalar == 6);
#pragma omp target data map(Pointer[ : N]) use_device_ptr(Pointer)
#pragma omp target is_device_ptr(Pointer)
  Pointer[0] = 7;
  EXPECT_EQ(Values[0], 7);
  EXPECT(!isPresent(Values));
}

CASE(PrivateValuesStayOnTheDevice) {
  char Letters[3] = {1, 2, 3};
  double Real = 0.5, Reals[2] = {1.5, 2.0};
  int Large[5000], Own = 1, Sum = 0;
  countFrom(0, Large, 5000);
#pragma omp target firstprivate(Letters, Real, Reals, Large) private(Own)      \
    map(from : Sum)
  {
    Own = 1000;
    Sum = Letters[2] + (int)(Real + Reals[0]) + Large[4999] + Own;
    Letters[2] = Large[4999] = Reals[0] = 0;
  }
  EXPECT_EQ(Sum, 3 + 2 + 4999 + 1000);
  EXPECT(Letters[2] == 3 && Large[4999] == 4999 && Reals[0] == 1.5 && Own == 1);
}

CASE(FirstprivateIgnoresTheMappedCopy) {
  int Values[2] = {1, 1}, Seen = 0;
#pragma omp target data map(Values)
  {
    Values[0] = 2;
#pragma omp target firstprivate(Values) map(from : Seen)
    Seen = Values[0]++;
  }
  EXPECT(Seen == 2 && Values[0] == 1);
}

#define EIGHT(Do, P)                                                           \
  Do(P##0) Do(P##1) Do(P##2) Do(P##3) Do(P##4) Do(P##5) Do(P##6) Do(P##7)
#define FORTY(Do)                                                              \
  EIGHT(Do, 1) EIGHT(Do, 2) EIGHT(Do, 3) EIGHT(Do, 4) EIGHT(Do, 5)
#define DECLARE(Number) int V##Number = Number;
#define WEIGH(Number) +V##Number *Number

CASE(RegionsTakeManyArguments) {
  FORTY(DECLARE)
  int Sum = 0;
#pragma omp target map(from : Sum)
  Sum = 0 FORTY(WEIGH);
  EXPECT_EQ(Sum, 0 FORTY(WEIGH));
}

int Declared[4] = {1, 2, 3, 4};
int *DeclaredPointer;
int Linked[4];
#pragma omp declare target to(Declared, DeclaredPointer)
#pragma omp declare target link(Linked)

#pragma omp declare target
static int sumOfGlobals(int Index) { return Declared[Index] + Linked[Index]; }
#pragma omp end declare target

CASE(DeclaredVariablesAreAlwaysPresent) {
  int Seen = 0;
  Declared[1] = 20;
#pragma omp target exit data map(delete : Declared)
  EXPECT(isPresent(Declared));
#pragma omp target map(Declared) map(from : Seen)
  Seen = Declared[1]++;
  EXPECT(Seen == 2 && Declared[1] == 20);
#pragma omp target update from(Declared)
  EXPECT_EQ(Declared[1], 3);
}

CASE(LinkedVariablesComeAndGo) {
  for (int Round = 1; Round <= 2; ++Round) {
    EXPECT(!isPresent(Linked));
    Linked[3] = 10 * Round;
#pragma omp target map(Linked)
    Linked[0] = sumOfGlobals(3);
    EXPECT_EQ(Linked[0], 4 + 10 * Round);
  }
}

CASE(DeclaredPointersAreAttached) {
  int Values[4] = {0};
  DeclaredPointer = Values;
#pragma omp target enter data map(to : DeclaredPointer[ : 4])
#pragma omp target
  DeclaredPointer[2] = 2;
#pragma omp target exit data map(from : DeclaredPointer[ : 4])
  EXPECT(Values[2] == 2 && DeclaredPointer == Values);
  DeclaredPointer = NULL;
}
