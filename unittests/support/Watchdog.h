// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Turns a test that hangs into one that fails.

#ifndef OFFLOAD_UNITTESTS_SUPPORT_WATCHDOG_H
#define OFFLOAD_UNITTESTS_SUPPORT_WATCHDOG_H

namespace offload::test {

/// From now on, aborts the process if a test, or whatever follows the last one,
/// takes too long. Call it after InitGoogleTest.
void startWatchdog();

} // namespace offload::test

#endif // OFFLOAD_UNITTESTS_SUPPORT_WATCHDOG_H
