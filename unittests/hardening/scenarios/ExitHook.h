// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A shared library that cleans up in a destructor function, as SYCL's does.

#ifndef OFFLOAD_UNITTESTS_HARDENING_SCENARIOS_EXITHOOK_H
#define OFFLOAD_UNITTESTS_HARDENING_SCENARIOS_EXITHOOK_H

#ifdef __cplusplus
extern "C" {
#endif

void callFromDestructorFunction(void (*Function)(void));

#ifdef __cplusplus
}
#endif

#endif // OFFLOAD_UNITTESTS_HARDENING_SCENARIOS_EXITHOOK_H
