// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "CoreTest.h"
#include "common/ImageContainer.h"

#include "llvm/Object/OffloadBinary.h"

namespace offload::test {
namespace {

using llvm::object::OffloadBinary;

/// As LLVM writes it.
std::string recordOf(StringRef Bytes, StringRef Key = "triple",
                     StringRef Value = "nvptx64") {
  OffloadBinary::OffloadingImage Image = {};
  Image.StringData[Key] = Value;
  Image.Image = llvm::MemoryBuffer::getMemBufferCopy(Bytes);
  return OffloadBinary::write(Image).str().str();
}

Error unpack(StringRef Bytes) { return unpackImages(Bytes).takeError(); }

TEST(Containers, MayBePaddedBetweenRecords) {
  const std::string Bytes = recordOf("first") + std::string(3, '\0') +
                            recordOf("second", "arch", "sm_90") + '\0';
  const auto Images = valueOf(unpackImages(Bytes));
  ASSERT_EQ(Images.size(), 2U);
  EXPECT_EQ(Images[0].Bytes, "first");
  EXPECT_EQ(Images[0].Triple, "nvptx64");
  EXPECT_EQ(Images[1].Bytes, "second");
  EXPECT_EQ(Images[1].Architecture, "sm_90");
}

TEST(Containers, ThatAreNewerOrFollowedByJunkAreRefused) {
  const std::pair<std::string, const char *> Cases[] = {
      {recordOf("a", ContainerFormatKey, "2"), "format 2"},
      {recordOf("a", ContainerCountKey, "many"), "not a number"},
      {patched(recordOf("a"), offsetof(OffloadBinary::Header, Version), 2),
       "version 2"},
      {recordOf("a") + "junk", "no header"}};
  for (const auto &[Bytes, Words] : Cases)
    EXPECT_TRUE(failsWith(unpack(Bytes), OL_ERRC_INVALID_BINARY, Words));
}

TEST(Containers, WithOffsetsThatWrapAreRefused) {
  using Header = OffloadBinary::Header;
  using Entry = OffloadBinary::Entry;
  for (size_t Field : {offsetof(Header, Size), offsetof(Header, EntryOffset),
                       sizeof(Header) + offsetof(Entry, StringOffset),
                       sizeof(Header) + offsetof(Entry, NumStrings),
                       sizeof(Header) + offsetof(Entry, ImageOffset),
                       sizeof(Header) + offsetof(Entry, ImageSize)})
    for (uint64_t Value : {UINT64_MAX, UINT64_MAX - 7, uint64_t{1} << 63})
      EXPECT_TRUE(
          failsWith(readExactly(patched(recordOf("a"), Field, Value), unpack),
                    OL_ERRC_INVALID_BINARY))
          << "at " << Field;
}

TEST(Containers, SurviveAnyCutOrDamagedByte) {
  const std::string Bytes =
      recordOf("first", ContainerCountKey, "2") + recordOf("second");
  ASSERT_EQ(valueOf(unpackImages(Bytes)).size(), 2U);
  expectCutsAreRefused(Bytes, 4, unpack);
  expectDamageIsSurvived(Bytes, unpack);
}

} // namespace
} // namespace offload::test
