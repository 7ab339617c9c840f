// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Generated kernels on a device, against the reference. docs/testing.md lists
// the variables that steer this.

#include "kernels/generated/runner/Campaign.h"

#include <gtest/gtest.h>

namespace offload::test::generated {
namespace {

TEST(GeneratedKernels, AgreeWithTheReference) {
  Campaign Seeds;
  if (!Seeds.hasImagesOrCompiler())
    GTEST_SKIP() << "there is no compiler; set OFFLOAD_TEST_READ_IMAGES";
  if (const std::string Failures = Seeds.run(); !Failures.empty())
    FAIL() << "These seeds did not pass:\n" << Failures;
}

} // namespace

} // namespace offload::test::generated
