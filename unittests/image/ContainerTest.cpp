// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "core/CoreTest.h"
#include "image/Formats.h"
#include "image/ImageContainer.h"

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
      {patched(recordOf("a"), offsetof(OffloadBinary::Header, Version), 3),
       "version 3"},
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

/// An entry of version 2. Without an image it has only metadata.
struct Item {
  std::optional<std::string> Image;
  std::string Architecture;
};

/// As LLVM 23 writes it, but with nothing after a string's value.
std::string recordOfVersion2(const std::vector<Item> &Items) {
  using Header = OffloadBinary::Header;
  using Entry = OffloadBinary::Entry;
  std::string Record(sizeof(Header) + Items.size() * sizeof(Entry), '\0');
  const auto Append = [&](const std::string &Bytes) -> uint64_t {
    Record += Bytes;
    return Record.size() - Bytes.size();
  };
  for (const auto &[Index, Next] : llvm::enumerate(Items)) {
    const std::array<uint64_t, 6> Strings = {Append({"triple", 7}),
                                             Append("nvptx64"),
                                             7,
                                             Append({"arch", 5}),
                                             Append(Next.Architecture),
                                             Next.Architecture.size()};
    const std::string Image = Next.Image.value_or("");
    const Entry Described = {{},
                             {},
                             Next.Image ? 0U : 1U,
                             Append(bytesOf(Strings)),
                             2,
                             Append(Image),
                             Image.size()};
    Record = patched(Record, sizeof(Header) + Index * sizeof(Entry), Described);
  }
  return patched(Record, 0,
                 Header{.Version = 2,
                        .Size = Record.size(),
                        .EntryOffset = sizeof(Header),
                        .EntrySize = Items.size()});
}

TEST(Containers, OfVersion2HoldSeveralImagesAndMixWithVersion1) {
  const std::string Bytes =
      recordOfVersion2(
          {{"first", "sm_80"}, {std::nullopt, "notes"}, {"second", "sm_90"}}) +
      recordOf("third");
  const auto Images = valueOf(unpackImages(Bytes));
  ASSERT_EQ(Images.size(), 3U);
  EXPECT_EQ(Images[0].Bytes, "first");
  EXPECT_EQ(Images[0].Architecture, "sm_80");
  EXPECT_EQ(Images[1].Bytes, "second");
  EXPECT_EQ(Images[1].Triple, "nvptx64");
  EXPECT_EQ(Images[1].Architecture, "sm_90");
  EXPECT_EQ(Images[2].Bytes, "third");
}

TEST(Containers, OfVersion2GiveTheImageThatSuits) {
  const auto PtxFor = [](const std::string &Target) {
    return Item{".version 8.0\n.target " + Target + "\n", Target};
  };
  const std::string Bytes =
      recordOfVersion2({PtxFor("sm_70"), PtxFor("sm_100"), PtxFor("sm_80")});
  const auto TargetsOfBest = [&](size_t Most) {
    std::string Names;
    for (const auto &Each : valueOf(suitableImages(
             Bytes, {ImageFamily::NVIDIA, "sm_90"}, "the GPU", Most)))
      Names += Each->Target + " ";
    return Names;
  };
  EXPECT_EQ(TargetsOfBest(1), "compute_80 ");
  EXPECT_EQ(TargetsOfBest(3), "compute_80 compute_70 ");
  EXPECT_EQ(valueOf(readImages(Bytes)).size(), 3U);
  EXPECT_FALSE(holdsImageFor(Bytes, ImageFamily::AMD));
}

TEST(Containers, OfVersion2WithoutImagesOrWithSharedOnesAreRefused) {
  for (const std::string &Bytes :
       {recordOfVersion2({}), recordOfVersion2({{std::nullopt, "notes"}})})
    EXPECT_TRUE(failsWith(unpack(Bytes), OL_ERRC_INVALID_BINARY, "no image"));

  using Entry = OffloadBinary::Entry;
  constexpr size_t First = sizeof(OffloadBinary::Header);
  std::string Twice =
      recordOfVersion2({{std::string(1000, 'a'), ""}, {"", ""}});
  Twice.replace(First + sizeof(Entry), sizeof(Entry),
                Twice.substr(First, sizeof(Entry)));
  EXPECT_TRUE(failsWith(unpack(Twice), OL_ERRC_INVALID_BINARY, "overlap"));
}

TEST(Containers, OfVersion2SurviveAnyCutOrDamagedByte) {
  const std::string Bytes = recordOfVersion2({{"first", "a"}, {"second", "b"}});
  expectCutsAreRefused(Bytes, 4, unpack);
  expectDamageIsSurvived(Bytes, unpack);
}

} // namespace
} // namespace offload::test
