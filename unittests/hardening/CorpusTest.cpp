// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Replays the fuzzer's seeds and its findings.

#include "ImageFuzzer.h"

#include "support/Images.h"

#include "llvm/Support/MemoryBuffer.h"

#include <filesystem>
#include <gtest/gtest.h>

namespace offload::test {
namespace {

TEST(Seeds, OfEachBackendHaveKernels) {
  for (const char *Name : {"Reflected.bin", "Lifetime.so", "Lifetime.ptx",
                           "Lifetime.hsaco", "Lifetime.spv"}) {
    // At an odd address, as in an archive.
    const std::string Bytes = " " + readImage(Name);
    Expected<size_t> Kernels = examineImage(StringRef(Bytes).drop_front());
    ASSERT_TRUE(bool(Kernels)) << llvm::toString(Kernels.takeError());
    EXPECT_GT(*Kernels, 0U) << Name;
  }
}

TEST(Findings, AreRefusedAsDamaged) {
  size_t Replayed = 0;
  for (const auto &Entry : std::filesystem::directory_iterator(CORPUS_FOLDER)) {
    auto File = llvm::MemoryBuffer::getFile(Entry.path().string());
    ASSERT_TRUE(File) << Entry.path();
    Expected<size_t> Kernels = examineImage((*File)->getBuffer());
    ASSERT_FALSE(bool(Kernels)) << Entry.path();
    EXPECT_EQ(takeDetails(Kernels.takeError()).Code, OL_ERRC_INVALID_BINARY)
        << Entry.path();
    ++Replayed;
  }
  EXPECT_GT(Replayed, 0U);
}

} // namespace
} // namespace offload::test
