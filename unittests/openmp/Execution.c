// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Teams, reductions, tasks, devices, and libraries that come and go.

#include "Cases.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

CASE(LoopsRunEachIterationOnce) {
  enum { Most = 5003 };
  static int Hits[Most];
  const int Counts[] = {0, 1, 33, Most};
  for (int Round = 0; Round < 4; ++Round) {
    const int Count = Counts[Round];
#pragma omp target teams distribute parallel for map(Hits)
    for (int I = 0; I < Count; ++I)
      ++Hits[I];
  }
  EXPECT_EACH(Most, Hits[I], 1 + (I < 1) + (I < 33));
}

CASE(APlainRegionHasOneThread) {
  int Runs = 0, Teams = 0, Threads = 0;
#pragma omp target map(Runs, Teams, Threads)
  {
#pragma omp atomic
    ++Runs;
    Teams = omp_get_num_teams();
    Threads = omp_get_num_threads();
  }
  EXPECT(Runs == 1 && Teams == 1 && Threads == 1);
}

CASE(ClausesBoundTheGrid) {
  int Teams = 0, Threads = 0, Hits[2] = {0, 0};
#pragma omp target teams num_teams(2) thread_limit(64) map(Teams, Threads, Hits)
  {
    ++Hits[omp_get_team_num()];
#pragma omp parallel
    if (omp_get_team_num() == 0 && omp_get_thread_num() == 0) {
      Teams = omp_get_num_teams();
      Threads = omp_get_num_threads();
    }
  }
  EXPECT(Teams >= 1 && Teams <= 2 && Threads >= 1 && Threads <= 64);
  EXPECT_EACH(2, Hits[I], I < Teams);
}

CASE(SerialAndParallelPartsAlternate) {
  int Sums[6] = {0};
#pragma omp target teams distribute map(Sums)
  for (int Row = 0; Row < 6; ++Row) {
    int Sum = Row;
#pragma omp parallel for reduction(+ : Sum)
    for (int I = 0; I < 100; ++I)
      Sum += I;
    Sums[Row] = Sum;
  }
  EXPECT_EACH(6, Sums[I], 4950 + I);
}

CASE(ReductionsSpanTeams) {
  for (int Count = 1; Count < 10000; Count *= 19) {
    long Sum = 5;
    double Largest = -1;
#pragma omp target teams distribute parallel for reduction(+ : Sum)            \
    reduction(max : Largest)
    for (int I = 0; I < Count; ++I) {
      Sum += I;
      Largest = I > Largest ? I : Largest;
    }
    EXPECT_EQ(Sum, 5 + (long)Count * (Count - 1) / 2);
    EXPECT_EQ(Largest, Count - 1);
  }
}

// On a GPU, clang 19 calls the host's address.
#ifndef FOR_GPU
int triple(int Value) { return 3 * Value; }
#pragma omp declare target to(triple) indirect

CASE(IndirectFunctionsAreCalled) {
  int (*volatile Chosen)(int) = triple;
  int (*Function)(int) = Chosen, Result = 0;
#pragma omp target map(from : Result) firstprivate(Function)
  Result = Function(4);
  EXPECT_EQ(Result, 12);
}
#endif

#ifdef FOR_GPU
// Later teams wait for earlier ones, which the fake GPU does not run first.
CASE_IN("hardware", ReductionsTakeMoreTeamsThanTheirBuffer) {
  int Sum = 0;
#pragma omp target teams distribute num_teams(1100) reduction(+ : Sum)
  for (int I = 0; I < 1100; ++I)
    Sum += I;
  EXPECT_EQ(Sum, 1100 * 1099 / 2);
}

CASE(RegionsKnowTheirDevice) {
  for (int Device = 0; Device < omp_get_num_devices(); ++Device) {
    int Number = -1, Count = -1;
#pragma omp target map(Number, Count) device(Device)
    {
      Number = omp_get_device_num();
      Count = omp_get_num_devices();
    }
    EXPECT(Number == Device && Count == omp_get_num_devices());
  }
}
#endif

CASE(DependencesOrderDeferredWork) {
  enum { Chains = 4, Steps = 8 };
  int Values[Chains][2] = {{0}};
#pragma omp parallel num_threads(3)
#pragma omp single
  for (int Chain = 0; Chain < Chains; ++Chain) {
    int *Own = Values[Chain];
#pragma omp task depend(out : Own[0])
    Own[0] = Chain;
#pragma omp target enter data map(to : Own[ : 2]) nowait depend(inout : Own[0])
    for (int Step = 0; Step < Steps; ++Step) {
#pragma omp target map(Own[ : 2]) nowait depend(inout : Own[0])
      Own[0] = 2 * Own[0] + 1;
    }
#pragma omp target update from(Own[ : 1]) nowait depend(inout : Own[0])
#pragma omp task depend(inout : Own[0])
    Own[1] = Own[0];
#pragma omp target exit data map(release : Own[ : 2])                          \
    nowait depend(inout : Own[0])
  }
  EXPECT_EACH(Chains, Values[I][1], ((I + 1) << Steps) - 1);
  EXPECT_EACH(Chains, isPresent(Values[I]), 0);
}

CASE(TaskwaitEndsDeferredRegions) {
  int Shared[8], Results[4] = {0};
  countFrom(0, Shared, 8);
  for (int I = 0; I < 4; ++I) {
#pragma omp target map(to : Shared) map(from : Results[I : 1]) nowait
    Results[I] = Shared[I + 4];
  }
#pragma omp taskwait
  EXPECT_EACH(4, Results[I], I + 4);
}

int PerDevice = 100;
#pragma omp declare target to(PerDevice)

CASE(EachDeviceHasItsOwnData) {
  const int Count = omp_get_num_devices();
  int Value = 0;
  EXPECT(Count > 0 && omp_get_initial_device() == Count);
  for (int Device = 0; Device < Count; ++Device) {
    EXPECT(!omp_target_is_present(&Value, Device));
    Value = Device;
#pragma omp target enter data map(to : Value) device(Device)
#pragma omp target map(Value) device(Device)
    PerDevice += ++Value;
  }
  for (int Device = 0; Device < Count; ++Device) {
#pragma omp target exit data map(from : Value) device(Device)
#pragma omp target update from(PerDevice) device(Device)
    EXPECT(Value == Device + 1 && PerDevice == 101 + Device);
  }
}

CASE(TheDefaultDeviceCanChange) {
  const int Before = omp_get_default_device(), Last = omp_get_num_devices() - 1;
  int Value = 0;
  omp_set_default_device(Last);
#pragma omp target data map(Value)
  EXPECT(omp_target_is_present(&Value, Last));
  omp_set_default_device(Before);
}

CASE(TheHostCanBeChosen) {
  int Value = 0;
#pragma omp target map(to : Value) if (Value != 0)
  Value += omp_is_initial_device();
#pragma omp target data map(to : Value) device(omp_get_initial_device())
#pragma omp target map(to : Value) device(omp_get_initial_device())
  Value += omp_is_initial_device();
  EXPECT_EQ(Value, 2);
}

static void *openLibrary(void) {
  char Path[4200];
  snprintf(Path, sizeof(Path), "%slibrary.so", programFolder());
  void *Library = dlopen(Path, RTLD_NOW);
  EXPECT(Library);
  return Library;
}

static int addInLibrary(void *Library, int *Mapped) {
  return ((int (*)(int *))dlsym(Library, "addOnDevice"))(Mapped);
}

static void useLibrary(int Rounds) {
  int Kept = 1;
#pragma omp target data map(Kept)
  for (int Round = 0; Round < Rounds; ++Round) {
    void *Library = openLibrary();
    const void *Variable = dlsym(Library, "LibraryTotal");
    EXPECT_EQ(addInLibrary(Library, &Kept), 41);
    EXPECT_EQ(addInLibrary(Library, &Kept), 42);
    EXPECT(isPresent(Variable));
    dlclose(Library);
    if (Rounds > 1)
      EXPECT(!isPresent(Variable));
  }
}

// It stays open: upstream keeps a closed library's variables mapped, and a
// later case's memory may come to lie there.
CASE(LibrariesBringTheirOwnImages) {
  void *Library = openLibrary();
  int Kept = 1;
#pragma omp target data map(Kept)
  EXPECT_EQ(addInLibrary(Library, &Kept), 41);
  EXPECT(isPresent(dlsym(Library, "LibraryTotal")));
}

LONE_CASE(LibrariesCanBeClosed) { useLibrary(1); }

LONE_CASE(LibrariesStartAfreshWhenReopened) { useLibrary(3); }

LONE_CASE(ConstructorsLaunchBesideOtherThreads) {
  int Zero = 0;
#pragma omp target data map(Zero)
  for (int Round = 0; Round < 2; ++Round) {
    setenv("LIBRARY_RIVAL", Round == 0 ? "first" : "second", 1);
    void *Library = openLibrary();
    ((void (*)(void))dlsym(Library, "awaitRival"))();
    EXPECT_EQ(addInLibrary(Library, &Zero), 51 + 100 * Round);
    dlclose(Library);
  }
}
