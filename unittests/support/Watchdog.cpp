// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Watchdog.h"

#include <gtest/gtest.h>

#include <atomic>
#include <thread>

namespace offload::test {
namespace {

constexpr int PatienceInSeconds = 90;

std::atomic<int> SecondsWaited = 0;

class Feeder : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo &) override { SecondsWaited = 0; }
};

void watch() {
  while (++SecondsWaited <= PatienceInSeconds)
    std::this_thread::sleep_for(std::chrono::seconds(1));
  std::fprintf(stderr, "watchdog: the test has not ended after %d seconds\n",
               PatienceInSeconds);
  std::abort();
}

} // namespace

void startWatchdog() {
  testing::UnitTest::GetInstance()->listeners().Append(new Feeder);
  std::thread(watch).detach();
}

} // namespace offload::test
