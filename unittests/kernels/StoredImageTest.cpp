// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Workspace.h"

namespace offload::test {
namespace {

using StoredImage = DeviceTest;

TEST_F(StoredImage, OfVersion1Runs) {
  struct Line {
    uint8_t Slope;
    uint32_t Offset;
  };
  uint32_t *Out = shared(128);
  ASSERT_OK(launch(Queue, kernel("reverseLine", "Version1"), line(2, 64), Out,
                   Line{3, 20}));
  EXPECT_EQ(read(Out + 64, 64), sequence(64, 1020 + 3 * 63, -3));
  const ol_symbol_handle_t Base =
      symbol(program("Version1"), "Base", OL_SYMBOL_KIND_GLOBAL_VARIABLE);
  EXPECT_EQ(
      ask<size_t>(olGetSymbolInfo, Base, OL_SYMBOL_INFO_GLOBAL_VARIABLE_SIZE),
      sizeof(uint32_t));
}

} // namespace
} // namespace offload::test
