// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A harness for programs that know only OpenMP, and so run on any runtime.

#ifndef OFFLOAD_UNITTESTS_OPENMP_CASES_H
#define OFFLOAD_UNITTESTS_OPENMP_CASES_H

#include <omp.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

void addCase(const char *Group, const char *Name, void (*Run)(void));
void reportMismatch(const char *File, int Line, const char *Text, long Actual,
                    long Expected);
/// With its slash.
const char *programFolder(void);

#ifdef __cplusplus
}
#endif

#define CASE_IN(Group, Name)                                                   \
  static void Name(void);                                                      \
  __attribute__((constructor)) static void add##Name(void) {                   \
    addCase(Group, #Name, Name);                                               \
  }                                                                            \
  static void Name(void)

/// Every runtime passes it.
#define CASE(Name) CASE_IN("common", Name)
/// OpenMP demands it, but upstream's runtime fails it or lacks a routine.
#define STRICT_CASE(Name) CASE_IN("strict", Name)
/// It needs a process of its own, and is run by its name.
#define LONE_CASE(Name) CASE_IN("lone", Name)

#define EXPECT_EQ(Actual, Expected)                                            \
  do {                                                                         \
    const long ActualValue = (long)(Actual), ExpectedValue = (long)(Expected); \
    if (ActualValue != ExpectedValue)                                          \
      reportMismatch(__FILE__, __LINE__, #Actual, ActualValue, ExpectedValue); \
  } while (0)
#define EXPECT(Condition) EXPECT_EQ(!!(Condition), 1)

#define EXPECT_EACH(Count, Actual, Expected)                                   \
  for (long I = 0; I < (long)(Count); ++I)                                     \
  EXPECT_EQ(Actual, Expected)

static inline int isPresent(const void *Host) {
  return omp_target_is_present(Host, omp_get_default_device());
}

static inline void countFrom(int First, int *Values, size_t Count) {
  for (size_t I = 0; I < Count; ++I)
    Values[I] = First + (int)I;
}

#endif // OFFLOAD_UNITTESTS_OPENMP_CASES_H
