// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "KernelTest.h"
#include "KernelTypes.h"

#include <array>
#include <bit>
#include <span>

namespace offload::test {
namespace {

using Results = std::array<uint64_t, WordsPerLane>;
/// The words of the lanes that exist.
using Warp = std::span<const uint64_t>;
using Choice = std::function<bool(uint64_t Word)>;

uint64_t maskOf(Warp Words, const Choice &TakesPart) {
  uint64_t Mask = 0;
  for (size_t Lane = 0; Lane < Words.size(); ++Lane)
    Mask |= static_cast<uint64_t>(TakesPart(Words[Lane])) << Lane;
  return Mask;
}

uint64_t sumOf(Warp Words, const Choice &TakesPart,
               uint64_t Bits = ~uint64_t{0}) {
  uint64_t Sum = 0;
  for (const uint64_t Word : Words)
    Sum += TakesPart(Word) ? Word & Bits : 0;
  return Sum;
}

class Lanes : public KernelTest,
              public testing::WithParamInterface<const char *> {
protected:
  /// Runs groups that are whole warps, ragged, and less than a warp.
  void expectEach(const char *Name,
                  const std::function<Results(Warp, uint32_t Lane)> &Wanted) {
    constexpr size_t Groups = 2;
    for (const uint32_t GroupSize : {128, 106, 5}) {
      const uint64_t *In = randomWords(Groups * GroupSize);
      auto *Out = shared<Results>(Groups * GroupSize);
      ASSERT_OK(launch(Queue, kernelAt(GetParam(), "Lanes", Name),
                       line(Groups, GroupSize), Out, In));
      ASSERT_OK(olSyncQueue(Queue));
      for (size_t Item = 0; Item < Groups * GroupSize; ++Item) {
        const uint32_t Lane = Item % GroupSize % Width;
        const size_t Left = GroupSize - Item % GroupSize + Lane;
        ASSERT_EQ(
            Out[Item],
            Wanted({In + Item - Lane, std::min<size_t>(Left, Width)}, Lane))
            << "work-item " << Item << " in groups of " << GroupSize;
      }
    }
  }

  const uint32_t Width = deviceInfo<uint32_t>(OL_DEVICE_INFO_NUM_LANES);
};

TEST_P(Lanes, HaveOneWidthInARaggedGroup) {
  expectEach("describeWarp", [&](Warp Words, uint32_t Lane) -> Results {
    return {Width, Lane, maskOf(Words, [](uint64_t) { return true; }), Words[0],
            maskOf(Words, [](uint64_t Word) { return Word % 2 != 0; })};
  });
}

TEST_P(Lanes, SumWhoeverIsInABranch) {
  expectEach("sumInBranch", [](Warp Words, uint32_t Lane) -> Results {
    const Choice Stays = [](uint64_t Word) { return Word % 3 != 0; };
    if (!Stays(Words[Lane]))
      return {};
    const Warp UpToHere = Words.first(Lane + 1);
    return {
        sumOf(Words, Stays),      static_cast<uint32_t>(sumOf(Words, Stays)),
        sumOf(Words, Stays, 255), sumOf(Words, Stays, 255),
        sumOf(UpToHere, Stays),   sumOf(UpToHere, Stays, 255)};
  });
}

TEST_P(Lanes, SumWhoeverIsLeftInALoop) {
  expectEach("sumInLoop", [](Warp Words, uint32_t Lane) {
    Results Sums = {};
    for (uint64_t Round = 0; Round <= Words[Lane] % WordsPerLane; ++Round)
      Sums[Round] = sumOf(
          Words, [&](uint64_t Word) { return Round <= Word % WordsPerLane; });
    return Sums;
  });
}

TEST_P(Lanes, ShuffleWithinAWidthAndGiveZeroForAnAbsentLane) {
  expectEach("shuffleInSegments", [](Warp Words, uint32_t Lane) {
    Results Taken = {};
    for (uint32_t Step = 0; Step < 6; ++Step) {
      const uint32_t Segment = 1U << Step;
      const size_t From =
          size_t{Lane} / Segment * Segment + Words[Lane] % Segment;
      Taken[Step] = From < Words.size() ? Words[From] : 0;
    }
    return Taken;
  });
}

TEST_P(Lanes, MatchInABranch) {
  expectEach("match", [](Warp Words, uint32_t Lane) -> Results {
    const Choice Stays = [](uint64_t Word) { return Word % 5 != 0; };
    if (!Stays(Words[Lane]))
      return {};
    const uint64_t Present = maskOf(Words, Stays);
    const uint64_t Alike = Present & maskOf(Words, [&](uint64_t Word) {
                             return Word % 3 == Words[Lane] % 3;
                           });
    return {Alike, Alike, Present,
            std::cmp_equal(std::countr_zero(Present), Lane)};
  });
}

TEST_P(Lanes, MeetBehindAnInnerLoop) {
  expectEach("meetBehindAnInnerLoop", [](Warp Words, uint32_t Lane) -> Results {
    uint64_t Seen = 0;
    for (uint64_t Round = 0; Round <= Words[Lane] / 3 % 2; ++Round)
      for (uint64_t Step = 0; Step <= Words[Lane] % 3; ++Step)
        Seen = Seen * 3 + maskOf(Words, [&](uint64_t Word) {
                 return Round <= Word / 3 % 2 && Step <= Word % 3;
               });
    return {Seen};
  });
}

TEST_P(Lanes, MeetWhereWaysJoin) {
  expectEach("askWhereWaysJoin", [](Warp Words, uint32_t Lane) -> Results {
    const Choice Stays = [](uint64_t Word) { return Word % 14 != 0; };
    if (!Stays(Words[Lane]))
      return {maskOf(Words, std::not_fn(Stays))};
    const auto Staying = [&](const Choice &Also) -> Choice {
      return [=](uint64_t Word) { return Stays(Word) && Also(Word); };
    };
    const auto MaskIf = [&](const Choice &Comes) {
      return Comes(Words[Lane]) ? maskOf(Words, Staying(Comes)) : 0;
    };
    const Choice IsEven = [](uint64_t Word) { return Word % 2 == 0; };
    const bool HasFirstLane = Staying(IsEven)(Words[0]);
    const Choice IsFirstCase = [](uint64_t Word) {
      return Word / 8 % 6 % 4 == 0;
    };
    const Choice IsDefault = [&](uint64_t Word) {
      return !IsFirstCase(Word) && Word / 8 % 6 != 1;
    };
    return {0,
            MaskIf(IsEven),
            MaskIf([&](uint64_t Word) {
              return Word % 3 == 0 || (IsEven(Word) && HasFirstLane);
            }),
            MaskIf(IsFirstCase),
            IsDefault(Words[Lane]) ? sumOf(Words, Staying(IsDefault)) : 0,
            maskOf(Words, Stays)};
  });
}

TEST_P(Lanes, DoWithoutThoseThatOnlyAskAndEnd) {
  expectEach("askBehindASumOfThoseThatStay",
             [](Warp Words, uint32_t Lane) -> Results {
               const Choice Stays = [](uint64_t Word) { return Word % 2 == 0; };
               return {Stays(Words[Lane]) ? sumOf(Words, Stays) : 0, 1};
             });
}

TEST_P(Lanes, MeetBetweenComputedGotos) {
  expectEach("sumBetweenComputedGotos",
             [](Warp Words, uint32_t Lane) -> Results {
               return {1 - Words[Lane] % 2,
                       3 * sumOf(Words, [](uint64_t) { return true; }),
                       2 - Words[Lane] / 2 % 2};
             });
}

INSTANTIATE_TEST_SUITE_P(, Lanes, Levels, nameOfLevel);

} // namespace
} // namespace offload::test
