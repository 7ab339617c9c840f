// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "KernelTest.h"
#include "support/Backends.h"

namespace offload::test {
namespace {

class Groups : public KernelTest,
               public testing::WithParamInterface<const char *> {
protected:
  static constexpr uint32_t Count = 3;
  using Expectation = std::function<uint32_t(uint32_t Group, uint32_t Item)>;

  /// The kernel takes one word for each work-item, and then \p Values.
  template <typename... Ts>
  void expectEach(const char *Name, uint32_t Size, const Expectation &Wanted,
                  Ts... Values) {
    std::vector<uint32_t> Words(Count * Size);
    for (uint32_t Index = 0; Index < Words.size(); ++Index)
      Words[Index] = Wanted(Index / Size, Index % Size);
    uint32_t *Out = shared(Words.size());
    ASSERT_OK(launch(Queue, kernelAt(GetParam(), Image, Name),
                     line(Count, Size, DynamicBytes), Out, Values...));
    EXPECT_EQ(read(Out, Words.size()), Words) << Name;
  }

  const char *Image = "Memory";
  size_t DynamicBytes = 0;
};

TEST_P(Groups, EachStartWithTheInitialValuesOfLocalMemory) {
  for (const uint32_t Size : {2, 70})
    expectEach("useInitialValues", Size, [&](uint32_t, uint32_t Item) {
      constexpr uint32_t Primes[] = {2, 3, 5, 7, 0};
      return (1000 + Size) * 10 + Primes[Item % 5];
    });
}

TEST_P(Groups, WalkToAnEndPointerOfEachLane) {
  constexpr uint32_t Size = 42;
  const uint32_t *In = randomWords<uint32_t>(Size * 3 + 4);
  expectEach(
      "walkToAnEndPointer", Size,
      [&](uint32_t, uint32_t Item) {
        const uint32_t *Start = In + size_t{Item} * 3;
        uint32_t Sum = 0;
        for (uint32_t Step = 0; Step < (In[0] + Item % 8) % 5; ++Step)
          Sum = Sum * 9 + Start[Step];
        return Sum;
      },
      In);
}

TEST_P(Groups, TellLocalAndPrivatePointersFromOthers) {
  expectEach(
      "tellPointers", 70, [](uint32_t, uint32_t Item) { return Item % 4 % 3; },
      0U);
}

TEST_P(Groups, TellNullFromLocalAndPrivatePointers) {
  expectEach("tellPointersThatMayBeNull", 70,
             [](uint32_t, uint32_t Item) { return Item % 4; });
}

TEST_P(Groups, TakeArgumentsOfOddWidths) {
  expectEach(
      "takeOddWidths", 5, [](uint32_t, uint32_t) { return 5U - 3; },
      int64_t{-3} * 256, uint8_t{5});
}

TEST_P(Groups, MoveBytesOutOfLocalMemory) {
  expectEach("moveBetweenMemories", 70, [](uint32_t, uint32_t Item) {
    return 0x04030201 & ((1U << Item % 4 * 8) - 1);
  });
}

TEST_P(Groups, HaveNoLocalVariableAtNull) {
  expectEach(
      "compareWithNull", 70,
      [](uint32_t, uint32_t Item) { return Item % 2 * 3; }, 0U);
}

TEST_P(Groups, ReachDynamicMemoryThroughTwoFunctions) {
  Image = "Dynamic";
  DynamicBytes = 128 * sizeof(uint32_t);
  expectEach("reachThroughTwoFunctions", 64, [](uint32_t Group, uint32_t Item) {
    return Group * 64 + 63 - Item + 3 * (Group * 64 + Item);
  });
}

TEST_P(Groups, PassABarrierWithoutThoseThatHaveEnded) {
  for (const uint32_t Exits : {0, 1})
    for (const uint32_t Staying : {1, 40, 64, 150})
      expectEach(
          "reverseAfterOthersEnd", 200,
          [&](uint32_t Group, uint32_t Item) {
            return Item < Staying ? Group * 200 + Staying - 1 - Item : 0;
          },
          Staying, Exits);
}

TEST_P(Groups, SeeWhatItemsWroteBeforeTheyEndedInANestedBranch) {
  expectEach(
      "readWhatAnEndedItemWrote", 100,
      [](uint32_t Group, uint32_t Item) {
        return Item < 7 ? 0 : Group * 100 + Item % 7;
      },
      20U, 7U);
}

TEST_P(Groups, PassTheBarriersOfALoopThatItemsLeaveInTurn) {
  expectEach("countWhoIsLeft", 100,
             [](uint32_t, uint32_t Item) { return 100 - Item % 4 * 25; });
}

TEST_P(Groups, PassManyBarriers) {
  expectEach("rotateThroughManyBarriers", 70, [](uint32_t, uint32_t Item) {
    return (Item + 39 * 40 / 2) % 70 + 40;
  });
}

TEST_P(Groups, PassManyBarriersThatItemsLeaveInTurn) {
  expectEach("leaveBetweenManyBarriers", 70, [](uint32_t, uint32_t Item) {
    return 70 * (Item + 1) - Item * (Item + 1) / 2;
  });
}

TEST_P(Groups, ConstructAStaticLocalOnce) {
  uint32_t *Constructions = shared(1, OL_ALLOC_TYPE_MANAGED);
  for (int Launch = 0; Launch < 2; ++Launch)
    expectEach(
        "useStaticLocal", 128,
        [](uint32_t, uint32_t Item) { return Item % 64 * (Item % 64); },
        Constructions);
  EXPECT_EQ(*Constructions, 1U);
}

TEST_P(Groups, RunEachInstanceOfAKernelTemplate) {
  expectEach("_Z8scaleIdsIjLi3EEvPT_", 8, [](uint32_t Group, uint32_t Item) {
    return (Group * 8 + Item) * 3;
  });
  expectEach("_Z8scaleIdsIjLi5EEvPT_", 8, [](uint32_t Group, uint32_t Item) {
    return (Group * 8 + Item) * 5;
  });
}

TEST_P(Groups, HaveSeveralRowsThoughTheKernelUsesOnlyX) {
  uint32_t *Counts = shared(5, OL_ALLOC_TYPE_MANAGED);
  Grid Shape = line(1, 5);
  Shape.Dimensions = 3;
  Shape.GroupSize = {5, 3, 2};
  ASSERT_OK(
      launch(Queue, kernelAt(GetParam(), Image, "countByX"), Shape, Counts));
  EXPECT_EQ(read(Counts, 5), std::vector(5, 6U));
}

TEST_P(Groups, UpdateTheLastByteOfAVariableOrAnAllocation) {
  expectEach(
      "countInLastBytes", 70,
      [](uint32_t Group, uint32_t) { return Group == 0 ? 3 * 70 : 0; },
      shared<uint8_t>(3, OL_ALLOC_TYPE_MANAGED));
}

TEST_P(Groups, AlignDynamicMemoryAsAnInteger) {
  Image = "Dynamic";
  DynamicBytes = 128 * sizeof(uint32_t);
  expectEach("alignAsAnInteger", 64, [](uint32_t Group, uint32_t Item) {
    return 1 + Group * 64 + (Item ^ 1);
  });
}

TEST_P(Groups, CopyThroughALocalPointerOnlyWhereTheSourceDoes) {
  expectEach(
      "copyOnlyWhatIsLocal", 70, [](uint32_t, uint32_t Item) { return Item; },
      2U);
}

TEST_P(Groups, PassBarriersInFunctionsThatPointersChoose) {
  expectEach("passBarriersThroughPointers", 128, [](uint32_t, uint32_t Item) {
    return (Item ^ 1) + 200 - Item % 2 * 100;
  });
}

TEST_P(Groups, RunKernelsWithTheNamesOfFunctionsThatTheyUse) {
  Image = "Library";
  expectEach("memset", 8, [](uint32_t, uint32_t) { return 1; });
  expectEach("ldexp", 8, [](uint32_t, uint32_t Item) { return 3U << Item; });
}

TEST_P(Groups, ReachThePlainNewAndDeleteFromEachForm) {
  Image = "Library";
  expectEach("deleteInEachForm", 8, [](uint32_t, uint32_t) { return 2; });
}

TEST_P(Groups, ShuffleAcrossBranches) {
  Image = "Arms";
  for (const char *Name :
       {"meetFromTwoBranches", "meetFromArmsOfTwoConditions",
        "meetWithTheMaskOfABallot", "meetWithMasksThatEachArmLoads",
        "meetWithTheMasksOfTwoBallots", "meetWithAVoteAndAConstant",
        "askBetweenTwoBranches"})
    expectEach(
        Name, 64, [](uint32_t, uint32_t Item) { return Item ^ 1; }, shared(2));
}

TEST_P(Groups, SumAcrossBranchesBetweenBarriers) {
  Image = "Arms";
  const uint32_t Width = deviceInfo<uint32_t>(OL_DEVICE_INFO_NUM_LANES);
  const auto Wanted = [&](uint32_t, uint32_t Item) {
    const uint32_t Read = Item | 2, First = Read / Width * Width;
    uint32_t Total = 0;
    for (uint32_t Round = 0; Round < 2 && Item != 5; ++Round) {
      Total = Total * 1000 + ((Read + Round) % 3 == 0 ? 100 : 0);
      for (uint32_t Other = First; Other < First + Width; ++Other)
        if (Other != 5)
          Total += (Other + Round) % 3 == 0 ? 1 : 2;
    }
    return Total;
  };
  expectEach("meetInCallsBetweenBarriers", 64, Wanted, shared(2));
}

TEST_P(Groups, TellMeetingsOfTwoMasksApart) {
  Image = "Arms";
  expectEach(
      "meetInTurnWithTwoMasks", 64,
      [](uint32_t, uint32_t Item) { return Item % 4 == 0 ? Item + 3 : 0; },
      shared(2));
}

/// The lanes of a GPU's warp need not run while another waits.
class HostGroups : public Groups {
protected:
  HostGroups() { Image = "Waiting"; }
};

TEST_P(HostGroups, KeepAValueThatWasReadUnderALock) {
  expectEach(
      "drawTicketsUnderALock", 70, [](uint32_t, uint32_t) { return 1; },
      shared(), shared());
}

TEST_P(HostGroups, RunALaterItemWhileAnEarlierOneWaits) {
  expectEach(
      "takeTurnsBackwards", 70,
      [](uint32_t, uint32_t Item) { return 70 - Item; }, shared(Count));
}

TEST_P(HostGroups, PassBarriersInRecursion) {
  expectEach("sumByRecursion", 64, [](uint32_t Group, uint32_t) {
    return Group * 64 * 64 + 63 * 64 / 2;
  });
}

TEST_P(HostGroups, WaitThroughARetryLoop) {
  expectEach(
      "waitThroughARetryLoop", 64,
      [](uint32_t, uint32_t Item) { return Item == 0 ? 7 : 0; }, shared(Count));
}

/// On the host and on NVIDIA's GPUs.
class IndependentLanes : public Groups {
protected:
  IndependentLanes() { Image = "Apart"; }
};

TEST_P(IndependentLanes, AskForTheirMaskUnderALock) {
  expectEach(
      "askUnderALock", 40, [](uint32_t, uint32_t) { return 1; }, shared(Count),
      shared(Count));
}

TEST_P(IndependentLanes, AskForTheirMaskInTurnAndThenMeet) {
  uint32_t *Counts = shared(size_t{Count} * 64);
  expectEach(
      "askInTurn", 64, [](uint32_t, uint32_t Item) { return 64 - Item; },
      shared(Count), Counts);
  EXPECT_EQ(read(Counts, size_t{Count} * 64),
            std::vector<uint32_t>(size_t{Count} * 64, 32));
}

TEST_P(IndependentLanes, MeetAtEachDepthOfRecursion) {
  if (testedBackend().Kind == OL_PLATFORM_BACKEND_HOST)
    GTEST_SKIP() << "there, lanes at different depths run together";
  expectEach("askInRecursion", 64, [](uint32_t, uint32_t Item) {
    constexpr uint32_t Counts[] = {0, 24, 1624, 81624};
    return Counts[Item % 4];
  });
}

TEST_P(IndependentLanes, AreTogetherAfterOneHasEndedInRecursion) {
  expectEach("countBehindAnExit", 42, [](uint32_t, uint32_t Item) {
    constexpr uint32_t Sums[] = {41, 1, 11};
    return Item == 0 ? 0 : Sums[Item % 3];
  });
}

std::vector<const char *>
levelsOn(std::initializer_list<ol_platform_backend_t> Backends) {
  if (std::ranges::count(Backends, testedBackend().Kind) == 0)
    return {};
  return {"O0", "O2"};
}

INSTANTIATE_TEST_SUITE_P(, Groups, Levels, nameOfLevel);
INSTANTIATE_TEST_SUITE_P(
    , HostGroups, testing::ValuesIn(levelsOn({OL_PLATFORM_BACKEND_HOST})),
    nameOfLevel);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(HostGroups);
INSTANTIATE_TEST_SUITE_P(
    , IndependentLanes,
    testing::ValuesIn(levelsOn({OL_PLATFORM_BACKEND_HOST,
                                OL_PLATFORM_BACKEND_CUDA})),
    nameOfLevel);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(IndependentLanes);

} // namespace
} // namespace offload::test
