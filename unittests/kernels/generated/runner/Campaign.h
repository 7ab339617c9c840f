// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Checks a range of seeds as the environment says, and reports each failure.

#ifndef OFFLOAD_UNITTESTS_KERNELS_GENERATED_RUNNER_CAMPAIGN_H
#define OFFLOAD_UNITTESTS_KERNELS_GENERATED_RUNNER_CAMPAIGN_H

#include "kernels/generated/runner/ImageFolder.h"

#include <optional>

namespace offload::test::generated {

class Campaign {
public:
  Campaign();

  bool hasImagesOrCompiler() const;
  /// Gives the seeds that failed by kind of failure, or nothing.
  std::string run();

private:
  Case caseFor(Kernel Tree) const;
  void check(std::span<Case> Cases);
  void checkAlone(Case &Checked) const;
  /// Finds which kernels of a file are to blame for its failures.
  void separate(std::span<Case> File) const;
  void report(const Case &Failed);
  Case reduced(const Case &Failed) const;
  void keepSource(const Case &Failed, const std::string &Suffix) const;

  std::string Target;
  Features Without;
  std::vector<uint64_t> Seeds;
  std::optional<ImageFolder> ReadFrom, WrittenTo;
  /// Zero if no device takes part.
  uint32_t LaneCount = 0;
  std::map<std::string, std::vector<uint64_t>> FailedSeeds;
};

} // namespace offload::test::generated

#endif // OFFLOAD_UNITTESTS_KERNELS_GENERATED_RUNNER_CAMPAIGN_H
