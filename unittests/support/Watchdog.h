// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Turns a test that hangs into one that fails, and says where a test died.

#ifndef OFFLOAD_UNITTESTS_SUPPORT_WATCHDOG_H
#define OFFLOAD_UNITTESTS_SUPPORT_WATCHDOG_H

#include <cstdint>

namespace offload::test {

/// From now on, aborts the process if a test, or whatever follows the last one,
/// takes too long. Call it after InitGoogleTest.
void startWatchdog();

/// For a test of many rounds: starts the wait afresh. A hang, a crash or a
/// sanitizer's report then names the round, as in "seed 7".
void noteProgress(const char *What, uint64_t Number);

} // namespace offload::test

#endif // OFFLOAD_UNITTESTS_SUPPORT_WATCHDOG_H
