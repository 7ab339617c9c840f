// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The fake must notice what the other tests rely on it to notice.

#include "LevelZeroTest.h"

namespace offload::test {
namespace {

class Simulator : public DeviceTest {
protected:
  void SetUp() override {
    const ze_command_queue_desc_t Unordered = {
        .stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC, .ordinal = 1};
    const ze_event_pool_desc_t Visible = {ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                                          nullptr,
                                          ZE_EVENT_POOL_FLAG_HOST_VISIBLE, 1};
    const ze_event_desc_t Unscoped = {ZE_STRUCTURE_TYPE_EVENT_DESC};
    auto *Owner = nativeOf<ze_context_handle_t>(Context);
    ASSERT_ZE(zeCommandListCreateImmediate, Owner,
              deviceInfo<ze_device_handle_t>(OL_DEVICE_INFO_NATIVE_HANDLE),
              &Unordered, &List);
    ASSERT_ZE(zeEventPoolCreate, Owner, &Visible, 0, nullptr, &Pool);
    ASSERT_ZE(zeEventCreate, Pool, &Unscoped, &Event);
  }
  void TearDown() override {
    ASSERT_ZE(zeCommandListHostSynchronize, List, UINT64_MAX);
    ASSERT_ZE(zeCommandListDestroy, List);
    ASSERT_ZE(zeEventDestroy, Event);
    ASSERT_ZE(zeEventPoolDestroy, Pool);
  }

  ze_result_t store(void *To, uint32_t Value, ze_event_handle_t Signal = {}) {
    return ZE(zeCommandListAppendMemoryFill, List, To, &Value, 4, 4, Signal, 0,
              nullptr);
  }
  static void expectViolation(ze_result_t Result) {
    EXPECT_NE(Result, ZE_RESULT_SUCCESS);
    EXPECT_EQ(FAKE(fakeZeTakeViolations), 1U);
  }

  ze_command_list_handle_t List = nullptr;
  ze_event_pool_handle_t Pool = nullptr;
  ze_event_handle_t Event = nullptr;
  uint32_t *Words = shared(2);
};

TEST_F(Simulator, ReordersWhatIsNotOrdered) {
  const Paused Backlog;
  for (uint32_t Value : {1, 2})
    ASSERT_EQ(store(Words, Value), ZE_RESULT_SUCCESS);
  Paused::resume();
  ASSERT_ZE(zeCommandListHostSynchronize, List, UINT64_MAX);
  EXPECT_EQ(*Words, 1U);
}

TEST_F(Simulator, RefusesToLetGoOfWhatACommandUses) {
  const Paused Pending;
  ASSERT_EQ(store(Words, 1, Event), ZE_RESULT_SUCCESS);
  expectViolation(ZE(zeEventHostReset, Event));
  expectViolation(ZE(zeEventDestroy, Event));
  expectViolation(ZE(zeCommandListDestroy, List));
  void *Slab = nullptr;
  auto *Owner = nativeOf<ze_context_handle_t>(Context);
  ASSERT_ZE(zeMemGetAddressRange, Owner, Words, &Slab, nullptr);
  expectViolation(ZE(zeMemFree, Owner, Slab));
}

TEST_F(Simulator, RefusesBadFillsEventsAndStructs) {
  expectViolation(store(reinterpret_cast<char *>(Words) + 1, 1));
  expectViolation(store(Workspace(Device).shared(), 1));
  expectViolation(ZE(zeEventQueryStatus, Event));
  ze_base_properties_t Stray = {ZE_STRUCTURE_TYPE_FORCE_UINT32};
  ze_memory_allocation_properties_t Properties = {
      ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES, &Stray};
  expectViolation(ZE(zeMemGetAllocProperties,
                     nativeOf<ze_context_handle_t>(Context), Words, &Properties,
                     nullptr));
}

using SimulatedKernel = UninitializedTest;

TEST_F(SimulatedKernel, LosesItsGpuAtAViolation) {
  if (ranInOwnProcess())
    return;
  openSession();
  Workspace Space(deviceUnderTest());
  ASSERT_OK(Space.launch(Space.Queue, Space.kernel("storeValue"), OneItem,
                         Space.shared<char>(8) + 1, 1));
  EXPECT_FAILS(olSyncQueue(Space.Queue), UNKNOWN, "DEVICE_LOST");
  EXPECT_EQ(FAKE(fakeZeTakeViolations), 1U);
}

TEST_F(SimulatedKernel, DoesNotReachPlainHostMemoryThroughAStruct) {
  if (ranInOwnProcess())
    return;
  openSession();
  Workspace Space(deviceUnderTest());
  std::vector<uint32_t> Plain(64);
  ASSERT_OK(storeThroughStruct(Space, Plain.data()));
  EXPECT_FAILS(olSyncQueue(Space.Queue), UNKNOWN, "DEVICE_LOST");
  EXPECT_EQ(FAKE(fakeZeTakeViolations), 1U);
  EXPECT_EQ(Plain, std::vector<uint32_t>(64));
}

} // namespace
} // namespace offload::test
