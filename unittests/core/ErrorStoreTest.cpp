// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "device/ErrorStore.h"
#include "CoreTest.h"
#include "support/Process.h"

namespace offload::test {
namespace {

/// Stores distinct errors until even a short one loses its text, and gives the
/// bytes of text that were kept.
size_t fillStore(ErrorScope Scope) {
  size_t Kept = 0, Number = 0;
  for (size_t Padding : {10000, 0})
    for (; Kept < size_t{64} << 20; ++Number) {
      const std::string Text = std::to_string(int(Scope)) + ":" +
                               std::to_string(Number) +
                               std::string(Padding, '.');
      if (storeError(OL_ERRC_UNKNOWN, Text, Scope)->Details != Text)
        break;
      Kept += Text.size();
    }
  return Kept;
}

TEST(ErrorStore, SharesErrorsOfOneCodeAndText) {
  ol_result_t First = storeError(OL_ERRC_NOT_FOUND, "a", ErrorScope::Call);
  EXPECT_EQ(storeError(OL_ERRC_NOT_FOUND, "a", ErrorScope::Call), First);
  EXPECT_NE(storeError(OL_ERRC_NOT_FOUND, "b", ErrorScope::Call), First);
  EXPECT_NE(storeError(OL_ERRC_UNKNOWN, "a", ErrorScope::Call), First);
}

TEST(ErrorStore, KeepsTheStartOfAHugeText) {
  const std::string Text = "start" + std::string(size_t{16} << 20, '.');
  const StringRef Kept =
      storeError(OL_ERRC_UNKNOWN, Text, ErrorScope::Call)->Details;
  EXPECT_TRUE(Kept.starts_with("start"));
  EXPECT_EQ(Kept.size(), size_t{64} << 10);
}

TEST(ErrorStore, WhenFullKeepsCodesOldErrorsAndRoomForDevices) {
  if (ranInOwnProcess())
    return;
  ol_result_t Early = storeError(OL_ERRC_NOT_FOUND, "early", ErrorScope::Call);
  EXPECT_LE(fillStore(ErrorScope::Call), size_t{8} << 20);

  const char *Late = "a sentence that is longer than those of the filling";
  for (int Code = 1; Code < OL_ERRC_LAST; ++Code) {
    ol_result_t Fixed = storeError(ol_errc_t(Code), Late, ErrorScope::Call);
    EXPECT_EQ(Fixed->Code, Code);
    EXPECT_TRUE(StringRef(Fixed->Details).starts_with("no details"));
  }
  EXPECT_STREQ(storeError(OL_ERRC_UNKNOWN, Late, ErrorScope::Device)->Details,
               Late);
  EXPECT_STREQ(storeError(OL_ERRC_NOT_FOUND, Late, ErrorScope::Queue)->Details,
               Late);

  EXPECT_LE(fillStore(ErrorScope::Device), size_t{8} << 20);
  EXPECT_EQ(storeError(OL_ERRC_NOT_FOUND, "early", ErrorScope::Call), Early);
  EXPECT_STREQ(Early->Details, "early");
}

} // namespace
} // namespace offload::test
