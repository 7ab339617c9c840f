// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Turns sources into images with offload-compile.

#ifndef OFFLOAD_UNITTESTS_KERNELS_GENERATED_RUNNER_COMPILER_H
#define OFFLOAD_UNITTESTS_KERNELS_GENERATED_RUNNER_COMPILER_H

#include "kernels/generated/generator/Features.h"
#include "kernels/generated/runner/Case.h"

#include <filesystem>

namespace offload::test::generated {

/// Seeds with the same quotient by this share a source file and its options.
constexpr uint64_t KernelsPerFile = 4;

/// OFFLOAD_TEST_COMPILER, or that of the build.
std::string compilerPath();
std::string defaultTarget(const std::string &Backend);
/// What the target is allowed to refuse.
Features lackedBy(const std::string &Target);
std::vector<std::string> optionsFor(uint64_t Seed, const std::string &Target);

std::string joinedSource(std::span<const Case> Cases);
/// Gives each case the one image, or the one failure.
void compileTogether(std::span<Case> Cases, const std::string &Target);

// These throw if they fail.
std::string readFile(const std::filesystem::path &Path);
void writeFile(const std::filesystem::path &Path, const std::string &Contents);

} // namespace offload::test::generated

#endif // OFFLOAD_UNITTESTS_KERNELS_GENERATED_RUNNER_COMPILER_H
