// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A run of launches takes one doorbell, one signal and narrow fences.

#include "KernelTypes.h"
#include "amdgpu/SimulatedTest.h"

namespace offload::test {
namespace {

class Runs : EagerBatching, public DeviceTest {
protected:
  ol_symbol_handle_t Append = kernel("appendDigit", "Sequence");
  uint32_t *Word = shared();
};

TEST_F(Runs, OfAGraphRingOnceAndSignalOnce) {
  olx_graph_handle_t Graph = record({Queue}, [&] {
    for (uint32_t Digit : {1, 2, 3, 4, 5, 6})
      must(launch(Queue, Append, OneItem, Word, Digit));
  });
  const Tally Since;
  ASSERT_OK(olxLaunchGraph(Queue, Graph));
  ASSERT_OK(olSyncQueue(Queue));
  EXPECT_EQ(*Word, 123456U);
  EXPECT_EQ(Since[FakeKfdPackets], 6);
  EXPECT_EQ(Since[FakeKfdDoorbells], 1);
  EXPECT_EQ(Since[FakeKfdSignallingPackets], 1);
  EXPECT_EQ(Since[FakeKfdWeakPackets], 6);
  EXPECT_EQ(Since[FakeKfdUnorderedPackets], 0);
}

TEST_F(Runs, FormOfPlainLaunchesAndTheirEvents) {
  // A pause between two launches ends a run.
  pollUntil([&] {
    const Tally Since;
    *Word = 0;
    for (uint32_t Digit = 1; Digit <= 8; ++Digit) {
      must(launch(Queue, Append, OneItem, Word, Digit));
      must(olDestroyEvent(newEvent(Queue)));
    }
    must(olSyncQueue(Queue));
    EXPECT_EQ(*Word, 12345678U);
    EXPECT_EQ(Since[FakeKfdSignallingPackets], Since[FakeKfdDoorbells]);
    return Since[FakeKfdDoorbells] <= 4 || HasFailure();
  });
}

TEST_F(Runs, LongerThanTheRingKeepOrderAndArgumentsOfEverySize) {
  constexpr uint32_t Steps = 5 * SmallRing;
  ol_symbol_handle_t Step = kernel("fibonacci"),
                     Take = kernel("takeLarge", "Resources");
  uint32_t *Values = allocate(Steps);
  auto *Last = shared<uint8_t>(Steps);
  olx_graph_handle_t Graph = record({Queue}, [&] {
    for (uint32_t Index = 0; Index < Steps; ++Index) {
      ByteBlock<4100> Block = {};
      Block.Bytes[4099] = Index % 251;
      must(launch(Queue, Step, OneItem, Index, Values));
      must(launch(Queue, Take, OneItem, Block, Last + Index));
    }
  });
  ASSERT_OK(olxLaunchGraph(Queue, Graph));
  const std::vector<uint32_t> Found = read(Values, Steps);
  for (uint32_t Index = 2; Index < Steps; ++Index) {
    ASSERT_EQ(Found[Index], Found[Index - 1] + Found[Index - 2]);
    ASSERT_EQ(Last[Index], Index % 251);
  }
  EXPECT_EQ(Found[10], 55U);
}

TEST_F(Runs, OfAQueueWithoutARingGoOneByOne) {
  if (ranInOwnProcess({"LIBOMPTARGET_AMDGPU_NUM_HSA_QUEUES=1"}))
    return;
  olx_graph_handle_t Graph = record({Queue}, [&] {
    for (uint32_t Digit : {1, 2, 3})
      must(launch(Queue, Append, OneItem, Word, Digit));
  });
  const BusyKernel Busy(*this, newQueue());
  const Tally Since;
  ASSERT_OK(olxLaunchGraph(Queue, Graph));
  ASSERT_OK(olSyncQueue(Queue));
  EXPECT_EQ(*Word, 123U);
  EXPECT_EQ(Since[FakeKfdSignallingPackets], 3);
}

} // namespace
} // namespace offload::test
