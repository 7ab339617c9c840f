// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Images kept for a machine that has a device and no compiler.

#ifndef OFFLOAD_UNITTESTS_KERNELS_GENERATED_RUNNER_IMAGEFOLDER_H
#define OFFLOAD_UNITTESTS_KERNELS_GENERATED_RUNNER_IMAGEFOLDER_H

#include "kernels/generated/generator/Features.h"
#include "kernels/generated/runner/Case.h"

#include <filesystem>
#include <map>

namespace offload::test::generated {

class ImageFolder {
public:
  /// Starts an empty one.
  ImageFolder(std::filesystem::path Path, std::string Target, Features Without);
  /// Opens one that has been written.
  explicit ImageFolder(std::filesystem::path Path);

  std::vector<uint64_t> seeds() const;
  /// Adds those that have an image.
  void write(std::span<const Case> Cases);
  /// Gives each its image. Throws if that was made from another source.
  void read(std::span<Case> Cases) const;

  std::string Target;
  Features Without;

private:
  struct Entry {
    uint64_t SourceChecksum;
    std::string ImageName;
  };

  const std::filesystem::path Path;
  std::map<uint64_t, Entry> Entries;
};

/// FNV-1a.
uint64_t checksumOf(std::string_view Text);

} // namespace offload::test::generated

#endif // OFFLOAD_UNITTESTS_KERNELS_GENERATED_RUNNER_IMAGEFOLDER_H
