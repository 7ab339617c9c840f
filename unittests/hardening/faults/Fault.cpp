// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Fault.h"

#include <atomic>
#include <mutex>

namespace offload::test {
namespace {

// Set only while the library is down, and so has no threads.
std::string_view FailingFunction;
uint64_t CallsToSkip = 0;
FaultKind PlannedKind = FaultKind::Glitch;
CallCounts *Census = nullptr;
std::mutex CensusLock;

/// Relaxed, so that the hooks hide no race from ThreadSanitizer.
std::atomic<uint64_t> CallsMade = 0;

} // namespace

Fault::Fault(std::string_view Function, uint64_t Skipped, FaultKind Kind) {
  FailingFunction = Function;
  CallsToSkip = Skipped;
  PlannedKind = Kind;
}

Fault::~Fault() {
  FailingFunction = {};
  CallsMade = 0;
}

bool Fault::hasStruck() {
  return CallsMade.load(std::memory_order_relaxed) > CallsToSkip;
}

FaultKind Fault::kind() { return PlannedKind; }

std::string_view Fault::function() { return FailingFunction; }

bool Fault::strikes(std::string_view Function) {
  if (Census) {
    const std::lock_guard Held(CensusLock);
    ++(*Census)[Function];
  }
  if (Function != FailingFunction)
    return false;
  const uint64_t Earlier = CallsMade.fetch_add(1, std::memory_order_relaxed);
  return PlannedKind == FaultKind::Shortage ? Earlier >= CallsToSkip
                                            : Earlier == CallsToSkip;
}

CallCounts countCalls(const std::function<void()> &Body) {
  CallCounts Counts;
  Census = &Counts;
  Body();
  Census = nullptr;
  return Counts;
}

} // namespace offload::test
