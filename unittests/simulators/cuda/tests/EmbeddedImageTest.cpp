// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Cubins that lie in no file of their own, but in this program.

#include "FakeTest.h"

#include <elf.h>

namespace {

/// Two containers end to end, as a linker may lay them out.
constexpr unsigned char Embedded[] = {
#include "Mark1.bin.inc"
#include "Mark2.bin.inc"
};

using EmbeddedImages = FakeTest;

TEST_F(EmbeddedImages, RunThePtxOfTheirOwnContainer) {
  const std::string Copy(std::begin(Embedded), std::end(Embedded));
  size_t Start = 0;
  for (const uint32_t Mark : {1, 2}) {
    Start = Copy.find(ELFMAG, Start + 1);
    ASSERT_NE(Start, std::string::npos);
    CUmodule Module = nullptr;
    ASSERT_CU(cuModuleLoadData(&Module, &Copy[Start]));
    ASSERT_CU(cuModuleGetFunction(&Kernel, Module, "mark"));
    ASSERT_CU(launchGrid(1, 1, /*Cooperative=*/false));
    EXPECT_EQ(Pinned[0], Mark);
  }
}

} // namespace
