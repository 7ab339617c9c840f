// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Watchdog.h"

#include <gtest/gtest.h>

#include <atomic>
#include <cinttypes>
#include <csignal>
#include <mutex>
#include <thread>
#include <unistd.h>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::weak]] void __sanitizer_set_death_callback(void (*)());

namespace offload::test {
namespace {

constexpr int PatienceInSeconds = 90;

std::atomic<int> SecondsWaited = 0;
std::atomic<const testing::TestInfo *> CurrentTest = nullptr;
std::atomic<const char *> RoundName = nullptr;
std::atomic<uint64_t> RoundNumber = 0;

class Feeder : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo &Test) override {
    SecondsWaited = 0;
    CurrentTest = &Test;
    RoundName = nullptr;
  }
};

void sayWhere() {
  if (const testing::TestInfo *Test = CurrentTest)
    dprintf(STDERR_FILENO, "watchdog: the last test to start was %s.%s\n",
            Test->test_suite_name(), Test->name());
  if (const char *Name = RoundName)
    dprintf(STDERR_FILENO, "watchdog: it was at %s %" PRIu64 "\n", Name,
            RoundNumber.load());
}

void watch() {
  while (++SecondsWaited <= PatienceInSeconds)
    std::this_thread::sleep_for(std::chrono::seconds(1));
  std::fprintf(stderr, "watchdog: the test has not ended after %d seconds\n",
               PatienceInSeconds);
  sayWhere();
  std::signal(SIGABRT, SIG_DFL);
  std::abort();
}

void sayWhereOnDeath() {
  if (__sanitizer_set_death_callback)
    return __sanitizer_set_death_callback(sayWhere);
  struct sigaction Action = {};
  Action.sa_flags = SA_RESETHAND;
  Action.sa_handler = [](int Signal) {
    sayWhere();
    std::raise(Signal);
  };
  for (int Signal : {SIGSEGV, SIGBUS, SIGILL, SIGABRT})
    sigaction(Signal, &Action, nullptr);
}

} // namespace

void startWatchdog() {
  testing::UnitTest::GetInstance()->listeners().Append(new Feeder);
  std::thread(watch).detach();
}

void noteProgress(const char *What, uint64_t Number) {
  static std::once_flag Once;
  std::call_once(Once, sayWhereOnDeath);
  SecondsWaited = 0;
  RoundNumber = Number;
  RoundName = What;
}

} // namespace offload::test
