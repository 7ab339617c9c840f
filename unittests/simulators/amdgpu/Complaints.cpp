// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Complaints.h"

#include "FakeKfd.h"

#include <atomic>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <unistd.h>

namespace fake_kfd {
namespace {

constinit std::atomic<size_t> Violations = 0;

[[gnu::destructor]] void failOnUnseenViolations() {
  if (Violations == 0)
    return;
  std::fflush(nullptr);
  _exit(86);
}

} // namespace

void note(const std::string &Text) {
  std::fprintf(stderr, "fake KFD: %s\n", Text.c_str());
}

void violate(const std::string &What) {
  note("violation: " + What);
  ++Violations;
}

void stop(const std::string &Why) {
  note(Why);
  std::abort();
}

std::string hex(uint64_t Value) {
  char Text[20];
  std::snprintf(Text, sizeof(Text), "0x%" PRIx64, Value);
  return Text;
}

} // namespace fake_kfd

size_t fakeKfdTakeViolations() { return fake_kfd::Violations.exchange(0); }
