// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Random programs against their sequential model: one at a time, and as a soak.

#include "hardening/model/RandomProgram.h"

#include "support/Process.h"
#include "support/Scale.h"
#include "support/Watchdog.h"
#include "support/Workspace.h"

#include <fstream>
#include <iostream>
#include <malloc.h>
#include <unistd.h>

namespace offload::test {
namespace {

TEST(Model, ProgramsGiveWhatTheyWouldInSequence) {
  const LastingSites Sites;
  const uint64_t First = numberIn("OFFLOAD_TEST_SEED", 1);
  const uint64_t Count =
      numberIn("OFFLOAD_TEST_PROGRAMS", isSanitized() ? 100 : 500);
  for (uint64_t Seed = First; Seed < First + Count; ++Seed) {
    noteProgress("seed", Seed);
    const std::string Report = RandomProgram(Sites, Seed, 4).run();
    ASSERT_TRUE(Report.empty()) << Report;
  }
}

struct Footprint {
  static Footprint now() {
    malloc_trim(0);
    size_t Pages = 0;
    std::ifstream("/proc/self/statm") >> Pages >> Pages;
    return {Pages * getpagesize(), size_t(heapBytes()), countInProc("task"),
            countInProc("fd")};
  }
  void raiseTo(const Footprint &Other) {
    for (size_t Footprint::*Each :
         {&Footprint::Resident, &Footprint::Heap, &Footprint::Threads,
          &Footprint::Descriptors})
      this->*Each = std::max(this->*Each, Other.*Each);
  }

  size_t Resident = 0, Heap = 0, Threads = 0, Descriptors = 0;
};

/// Runs five rounds, or for \p Span if that is longer. Gives the most that was
/// left after one.
Footprint soak(const LastingSites &Sites, uint64_t &Seed,
               std::chrono::milliseconds Span) {
  const unsigned NumThreads = 16, ProgramsEach = isSanitized() ? 1 : 4;
  Footprint Peak;
  const auto End = std::chrono::steady_clock::now() + Span;
  unsigned Rounds = 0;
  do {
    noteProgress("the round from seed", Seed);
    inThreads(NumThreads, [&](unsigned Thread) {
      for (unsigned Own = 0; Own < ProgramsEach; ++Own)
        EXPECT_EQ(
            RandomProgram(Sites, Seed + Thread * ProgramsEach + Own, 1).run(),
            "");
    });
    Seed += NumThreads * ProgramsEach;
    Peak.raiseTo(Footprint::now());
  } while ((++Rounds < 5 || std::chrono::steady_clock::now() < End) &&
           !testing::Test::HasFailure());
  return Peak;
}

TEST(Model, SixteenThreadsLeaveTheProcessFlat) {
  constexpr unsigned NumParts = 10;
  const LastingSites Sites;
  const std::chrono::seconds Whole(numberIn("OFFLOAD_TEST_SOAK_SECONDS", 0));
  uint64_t Seed = numberIn("OFFLOAD_TEST_SEED", 1);
  Footprint Early, Late;
  for (unsigned Part = 0; Part < NumParts && !HasFailure(); ++Part) {
    const Footprint Peak =
        soak(Sites, Seed, std::chrono::milliseconds(Whole) / NumParts);
    (Part < NumParts / 2 ? Early : Late).raiseTo(Peak);
    std::cout << "before seed " << Seed << ": " << Peak.Resident / KiB
              << " KiB resident, " << Peak.Heap / KiB << " KiB of heap, "
              << Peak.Threads << " threads, " << Peak.Descriptors
              << " descriptors\n"
              << std::flush;
  }
  // A destroyed program keeps its file until a worker has unloaded it.
  pollUntil([&] { return countInProc("fd") <= Early.Descriptors; });
  EXPECT_LE(Late.Threads, 2 * Early.Threads);
  // A sanitizer has its own heap, keeps what is freed, and reports leaks
  // itself.
  if (!isSanitized()) {
    // In a short run, caches and slabs are still being filled.
    const size_t Slack = Whole.count() == 0 ? MiB : 0;
    EXPECT_LE(Late.Heap, Early.Heap + Early.Heap / 4 + Slack);
    EXPECT_LE(Late.Resident, Early.Resident + Early.Resident / 4 + 64 * Slack);
  }
}

} // namespace
} // namespace offload::test
