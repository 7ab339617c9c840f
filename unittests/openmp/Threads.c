// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Sixteen host threads map overlapping data and launch regions at once.

#include "Cases.h"

#include <pthread.h>
#include <stdint.h>

enum { NumThreads = 16, Rounds = 100, TableSize = 8192 };

// The threads are not libomp's, whose ordering a race detector cannot see.
static pthread_barrier_t Start;

static void inThreads(void *(*Work)(void *)) {
  pthread_t Threads[NumThreads];
  pthread_barrier_init(&Start, NULL, NumThreads);
  for (intptr_t I = 0; I < NumThreads; ++I)
    pthread_create(&Threads[I], NULL, Work, (void *)I);
  for (int I = 0; I < NumThreads; ++I)
    pthread_join(Threads[I], NULL);
  pthread_barrier_destroy(&Start);
}

static int Table[TableSize];
static struct {
  int Length;
  int *Values;
} View = {TableSize, Table};

/// Whoever comes first uploads the table, and the others must wait for that.
static void *readTable(void *Argument) {
  const int Self = (intptr_t)Argument;
  pthread_barrier_wait(&Start);
  for (int Round = 0; Round < Rounds; ++Round) {
    const int Index = TableSize - 1 - Self - Round;
    int Direct = 0, Attached = 0;
#pragma omp target data map(to : Table)
    {
#pragma omp target map(to : Table[Index : 1]) map(from : Direct)
      Direct = Table[Index];
    }
#pragma omp target map(to : View, View.Values[ : TableSize])                   \
    map(from : Attached)
    Attached = View.Values[Index];
    EXPECT(Direct == Index && Attached == Index);
  }
  return NULL;
}

CASE_IN("threads", ThreadsShareWhatTheyRead) {
  countFrom(0, Table, TableSize);
  inThreads(readTable);
  EXPECT(!isPresent(Table) && !isPresent(&View));
}

static int Counters[TableSize];

/// Whoever leaves last downloads the counters, after everybody's kernels. The
/// next to come must wait for that in turn.
static void *count(void *Argument) {
  const int Self = (intptr_t)Argument;
  pthread_barrier_wait(&Start);
  for (int Round = 0; Round < Rounds; ++Round) {
#pragma omp target map(Counters)
    ++Counters[Self * (TableSize / NumThreads)];
  }
  return NULL;
}

CASE_IN("threads", ThreadsLoseNoUpdate) {
  inThreads(count);
  EXPECT_EACH(NumThreads, Counters[I * (TableSize / NumThreads)], Rounds);
  EXPECT(!isPresent(Counters));
}

static int Slots[NumThreads];

static void *useOwnSlot(void *Argument) {
  const int Self = (intptr_t)Argument;
  const int Device = Self % omp_get_num_devices();
  pthread_barrier_wait(&Start);
  for (int Round = 0; Round < Rounds; ++Round) {
#pragma omp target enter data map(alloc : Slots) device(Device)
    Slots[Self] = Round;
#pragma omp target update to(Slots[Self : 1]) device(Device)
#pragma omp target map(present, alloc : Slots[Self : 1]) device(Device)
    Slots[Self] += Self;
#pragma omp target update from(Slots[Self : 1]) device(Device)
#pragma omp target exit data map(release : Slots) device(Device)
    EXPECT_EQ(Slots[Self], Round + Self);
  }
  return NULL;
}

CASE_IN("threads", ThreadsUpdateTheirPartsOnEveryDevice) {
  inThreads(useOwnSlot);
  EXPECT(!isPresent(Slots));
}

#ifndef FOR_GPU
enum Stage { Waiting, Running, Released };

static void *runUntilReleased(void *Stage) {
  static int Own[1 << 20];
  uintptr_t Flag = (uintptr_t)Stage;
#pragma omp target map(tofrom : Own) firstprivate(Flag)
  {
    __atomic_store_n((enum Stage *)Flag, Running, __ATOMIC_SEQ_CST);
    while (__atomic_load_n((enum Stage *)Flag, __ATOMIC_SEQ_CST) == Running) {
    }
    Own[0] = 1;
  }
  EXPECT_EQ(Own[0], 1);
  return NULL;
}

/// On the CPU, a region can see the host's memory.
LONE_CASE(ShortRegionsEndDuringALongOne) {
  pthread_t Other;
  enum Stage LongRegion = Waiting;
  pthread_create(&Other, NULL, runUntilReleased, &LongRegion);
  while (__atomic_load_n(&LongRegion, __ATOMIC_SEQ_CST) == Waiting) {
  }
  static int Values[1 << 21];
  for (int Count = 1; Count <= 1 << 21; Count *= 2) {
#pragma omp target map(tofrom : Values[0 : Count])
    Values[Count - 1] = Count;
    EXPECT_EQ(Values[Count - 1], Count);
  }
  __atomic_store_n(&LongRegion, Released, __ATOMIC_SEQ_CST);
  pthread_join(Other, NULL);
}
#endif
