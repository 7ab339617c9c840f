// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// One kernel on its way from the generator to a verdict.

#ifndef OFFLOAD_UNITTESTS_KERNELS_GENERATED_RUNNER_CASE_H
#define OFFLOAD_UNITTESTS_KERNELS_GENERATED_RUNNER_CASE_H

#include "kernels/generated/reference/Reference.h"
#include "kernels/generated/runner/Child.h"

namespace offload::test::generated {

struct Case {
  Kernel Tree;
  std::string Source;
  Outcome Expected;
  /// Shared by the kernels that were compiled together.
  std::shared_ptr<const std::string> Image;
  Failure Verdict;
};

} // namespace offload::test::generated

#endif // OFFLOAD_UNITTESTS_KERNELS_GENERATED_RUNNER_CASE_H
