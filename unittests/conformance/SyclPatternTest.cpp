// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Calls the API as libsycl does: each command is a lookup of its pointers, a
// wait if it has dependencies, the operation, and an event.

#include "KernelTypes.h"
#include "support/Gate.h"

namespace offload::test {
namespace {

class SyclPattern : public DeviceTest {
protected:
  using EventList = std::vector<ol_event_handle_t>;

  ol_device_handle_t sideOf(const void *Ptr) {
    ol_device_handle_t Owner = nullptr;
    ol_result_t Result =
        olGetMemInfo(Context, Ptr, OL_MEM_INFO_DEVICE, sizeof(void *),
                     static_cast<void *>(&Owner));
    if (Result && (Result->Code == OL_ERRC_NOT_FOUND ||
                   Result->Code == OL_ERRC_INVALID_ARGUMENT))
      return Host;
    must(Result);
    return Owner;
  }

  ol_event_handle_t submit(ol_queue_handle_t On, EventList After,
                           const std::function<ol_result_t()> &Operation) {
    if (!After.empty())
      must(olWaitEvents(On, After.data(), After.size()));
    must(Operation());
    return Made.emplace_back(newEvent(On));
  }

  ol_event_handle_t copy(ol_queue_handle_t On, EventList After, uint32_t *To,
                         const uint32_t *From) {
    ol_device_handle_t ToSide = sideOf(To), FromSide = sideOf(From);
    return submit(On, std::move(After), [&] {
      return olMemcpy(On, To, ToSide, From, FromSide, Count * sizeof(*To));
    });
  }

  ol_event_handle_t parallelFor(ol_queue_handle_t On, EventList After,
                                const ScaleAndAdd &Body) {
    return submit(On, std::move(After), [&] {
      return launch(On, Kernel, line((Count + 63) / 64, 64), Body);
    });
  }

  static constexpr uint16_t Count = 1000;
  ol_symbol_handle_t Kernel = kernel("callFunctionObject", "Arguments");
  EventList Made;
};

TEST_F(SyclPattern, TellsHostMemoryFromTheDevices) {
  const uint32_t OnStack = 0;
  EXPECT_EQ(sideOf(&OnStack), Host);
  EXPECT_EQ(sideOf(allocate(4, OL_ALLOC_TYPE_HOST) + 1), Host);
  EXPECT_EQ(sideOf(allocate(4, OL_ALLOC_TYPE_MANAGED) + 1), Device);
  EXPECT_EQ(sideOf(allocate(4) + 1), Device);
}

TEST_F(SyclPattern, RunsAGraphOfCommandsOverThreeQueues) {
  ol_queue_handle_t Uploads = newQueue(), Downloads = newQueue();
  const std::vector<uint32_t> Input = sequence(Count);
  uint32_t *In = allocate(Count), *Out = allocate(Count, OL_ALLOC_TYPE_MANAGED);
  uint32_t *Pinned = shared(Count);
  for (bool Gated : {true, false}) {
    std::vector<uint32_t> Result(Count);
    std::optional<Gate> Closed;
    if (Gated)
      Closed.emplace(*this, Uploads);
    ol_event_handle_t Uploaded = copy(Uploads, {}, In, Input.data());
    ol_event_handle_t Last =
        submit(Downloads, {}, [&] { return fill(Downloads, Out, 5, Count); });
    for (uint8_t Factor = 1; Factor <= 4; ++Factor)
      Last = parallelFor(Queue, {Uploaded, Last}, {Factor, In, Out, Count});
    copy(Downloads, {Last}, Pinned, Out);
    Last = copy(Downloads, {}, Result.data(), Pinned);
    if (Gated) {
      EXPECT_FALSE(isComplete(Last));
    }
    Closed.reset();
    ASSERT_OK(olSyncEvent(Last));
    EXPECT_EQ(Result, sequence(Count, 5, 10));
    for (ol_event_handle_t Each : std::exchange(Made, {}))
      ASSERT_OK(olDestroyEvent(Each));
  }
}

} // namespace
} // namespace offload::test
