// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Starting a GPU is slow, so tests share one reference to the library.

#ifndef OFFLOAD_UNITTESTS_SUPPORT_SESSION_H
#define OFFLOAD_UNITTESTS_SUPPORT_SESSION_H

#include "support/Checks.h"

namespace offload::test {

/// Takes the shared reference if it is not held.
void openSession();
/// Drops it, for a test that needs the library down.
void closeSession(bool ExpectNothingLeft = true);

// These need the library up. Those that give one thing throw if there is none.
std::vector<ol_platform_handle_t> allPlatforms();
std::vector<ol_device_handle_t> allDevices();
ol_platform_handle_t platformOf(ol_platform_backend_t Kind);
std::vector<ol_device_handle_t> devicesOf(ol_platform_backend_t Kind);
ol_device_handle_t deviceUnderTest();
ol_device_handle_t hostDevice();
ol_platform_backend_t backendOf(ol_device_handle_t Device);

ol_result_t initWith(std::vector<ol_platform_backend_t> Backends);

/// For tests that start with the library down, and leave it so.
class UninitializedTest : public testing::Test {
protected:
  UninitializedTest() { closeSession(); }
  ~UninitializedTest() override;
};

/// Runs the tests on the device that OFFLOAD_TEST_DEVICE names. A complaint of
/// a simulator fails the test that caused it.
int runTests(int Count, char **Arguments);

} // namespace offload::test

#endif // OFFLOAD_UNITTESTS_SUPPORT_SESSION_H
