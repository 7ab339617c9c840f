// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Backends.h"
#include "support/Gate.h"

#include <cstring>

namespace offload::test {
namespace {

class Fill : public DeviceTest {
protected:
  struct Case {
    size_t PatternSize, Repeats, Offset;
  };

  /// Fills ranges of one block, with guards between them, and checks it all.
  void expectFills(const std::vector<Case> &Cases, ol_alloc_type_t Kind,
                   bool Gated = false) {
    std::vector<size_t> Starts;
    size_t Total = 256;
    for (auto [PatternSize, Repeats, Offset] : Cases) {
      Starts.push_back(Total + Offset);
      Total += (Offset + PatternSize * Repeats) / 256 * 256 + 512;
    }
    std::vector<uint8_t> Wanted = noise(Total);
    uint8_t *Block = allocate<uint8_t>(Total, Kind);
    ASSERT_OK(upload(nullptr, Block, Wanted.data(), Total));

    std::optional<Gate> Closed;
    if (Gated)
      Closed.emplace(*this, Queue);
    for (size_t Index = 0; Index < Cases.size(); ++Index) {
      const auto [PatternSize, Repeats, Offset] = Cases[Index];
      std::vector<uint8_t> Pattern = noise(PatternSize, Index + 2);
      ASSERT_OK(olMemFill(Queue, Block + Starts[Index], PatternSize,
                          Pattern.data(), PatternSize * Repeats));
      for (size_t Repeat = 0; Repeat < Repeats; ++Repeat)
        std::memcpy(&Wanted[Starts[Index] + Repeat * PatternSize],
                    Pattern.data(), PatternSize);
      std::ranges::fill(Pattern, 0);
    }
    Closed.reset();
    EXPECT_TRUE(sameBytes(read(Block, Total), Wanted)) << "kind " << Kind;
  }

  static std::vector<Case> everyPatternSize() {
    std::vector<Case> Cases;
    for (size_t Size = 1; Size <= 33; ++Size)
      Cases.push_back({Size, 101, 0});
    for (size_t Size : {48, 127, 129, 255, 256, 257, 4097})
      for (size_t Repeats : {1, 7})
        Cases.push_back({Size, Repeats, Size % 5});
    return Cases;
  }
};

TEST_F(Fill, TakesAnyPatternInEachKindOfMemory) {
  for (ol_alloc_type_t Kind : AllKinds)
    expectFills(everyPatternSize(), Kind);
}

TEST_F(Fill, KeepsItsPatternWhileHeld) {
  expectFills(everyPatternSize(), OL_ALLOC_TYPE_DEVICE, /*Gated=*/true);
}

TEST_F(Fill, TakesAnyAlignment) {
  std::vector<Case> Cases;
  for (size_t Size : {1, 2, 3, 4, 8, 32})
    for (size_t Repeats : {1, 3, 1001})
      for (size_t Offset : {0, 1, 2, 3, 4, 5, 6, 7, 15, 17})
        Cases.push_back({Size, Repeats, Offset});
  expectFills(Cases, OL_ALLOC_TYPE_DEVICE);
}

TEST_F(Fill, CoversLargeRanges) {
  expectFills(
      {{4, MiB / 2, 0}, {3, 400'001, 1}, {48, 30'001, 8}, {1000, 3001, 2}},
      OL_ALLOC_TYPE_DEVICE);
}

TEST_F(Fill, TakesPatternsThatRepeatInsideThemselves) {
  uint8_t *Block = allocate<uint8_t>(121);
  for (std::string Pattern : {"aaaaaaaa", "abababab", "abcabc", "aaaaaaab"}) {
    ASSERT_OK(olMemFill(Queue, Block + 1, Pattern.size(), Pattern.data(), 120));
    std::vector<uint8_t> Wanted;
    while (Wanted.size() < 120)
      Wanted.insert(Wanted.end(), Pattern.begin(), Pattern.end());
    EXPECT_EQ(read(Block + 1, 120), Wanted) << Pattern;
  }
}

TEST_F(Fill, WithoutAQueueIsCompleteOnReturn) {
  for (ol_alloc_type_t Kind : AllKinds) {
    uint32_t *Block = allocate(1000, Kind);
    ASSERT_OK(fill(nullptr, Block, 0x01020304, 1000));
    EXPECT_EQ(read(Block, 1000), sequence(1000, 0x01020304, 0));
  }
}

TEST_F(Fill, OfPageableMemoryWorksOrIsRefused) {
  std::vector<uint32_t> Words(10);
  ol_result_t Result = fill(Queue, Words.data(), 7, Words.size());
  ASSERT_OK(olSyncQueue(Queue));
  const bool Able = testedBackend().can(Ability::FillingPageableMemory) ||
                    (!Result && reachesPageableMemory());
  if (Able)
    EXPECT_OK(Result);
  else
    EXPECT_FAILS(Result, INVALID_ARGUMENT);
  EXPECT_EQ(Words, sequence(10, Able ? 7 : 0, 0));
}

} // namespace
} // namespace offload::test
