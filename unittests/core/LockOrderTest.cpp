// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The checks of debug and sanitizer builds.

#include "support/Mutex.h"

#include <gtest/gtest.h>

#ifdef OFFLOAD_CHECKS
namespace offload {
namespace {

TEST(LockOrder, EndsTheProcessOnlyForABreach) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  Mutex<Rank::Program> Earlier;
  Mutex<Rank::Submission> Later;
  {
    const std::lock_guard First(Earlier);
    checkMayAwaitDevice();
    EXPECT_DEATH(checkMayAwaitApplication(), "application's code");
    const std::lock_guard Second(Later);
  }
  const std::lock_guard Held(Later);
  EXPECT_DEATH(Earlier.lock(), "in the order of LockOrder.h");
  EXPECT_DEATH(checkMayAwaitDevice(), "wait for a device");
}

} // namespace
} // namespace offload
#endif
