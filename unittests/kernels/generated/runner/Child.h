// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Work that may crash or hang. The test program itself never starts the library
// or a thread, so it can fork at any time.

#ifndef OFFLOAD_UNITTESTS_KERNELS_GENERATED_RUNNER_CHILD_H
#define OFFLOAD_UNITTESTS_KERNELS_GENERATED_RUNNER_CHILD_H

#include <functional>
#include <string>

namespace offload::test::generated {

struct Failure {
  enum Kinds { None, Refused, Wrong, Failed, Crashed, Hung } Kind = None;
  std::string Details;

  explicit operator bool() const { return Kind != None; }
  const char *kindName() const;
};

struct ChildResult {
  /// How often it called finishStep.
  size_t StepsFinished;
  /// Its details are what the child printed after that, even without a failure.
  Failure Ending;
};

/// Each step must end within OFFLOAD_TEST_PATIENCE seconds.
ChildResult runInChild(const std::function<void()> &Body);

// For the child.
void finishStep();
[[noreturn]] void endChild(const Failure &With);

} // namespace offload::test::generated

#endif // OFFLOAD_UNITTESTS_KERNELS_GENERATED_RUNNER_CHILD_H
