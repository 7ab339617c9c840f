// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Watchdog.h"

#include <gtest/gtest.h>

int main(int Count, char **Arguments) {
  testing::InitGoogleTest(&Count, Arguments);
  offload::test::startWatchdog();
  return RUN_ALL_TESTS();
}
