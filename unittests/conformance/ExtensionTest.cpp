// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What OffloadExt.h adds for programs of the time before contexts.

#include "KernelTypes.h"
#include "support/Gate.h"
#include "support/Process.h"

#include <OffloadExt.h>

namespace offload::test {
namespace {

ol_context_handle_t implicitContextOf(ol_device_handle_t Device) {
  ol_queue_handle_t Made = nullptr;
  must(olCreateQueue(OLX_IMPLICIT_CONTEXT, Device, &Made));
  auto Found =
      ask<ol_context_handle_t>(olGetQueueInfo, Made, OL_QUEUE_INFO_CONTEXT);
  must(olDestroyQueue(Made));
  return Found;
}

class ImplicitContext : public DeviceTest {
protected:
  // Leaves the session without it, as it was found.
  ~ImplicitContext() override {
    for (ol_device_handle_t Each : {Device, Host})
      EXPECT_OK(olDestroyContext(implicitContextOf(Each)));
  }
};

TEST_F(ImplicitContext, IsOneForEachPlatformEvenInARace) {
  std::vector<ol_context_handle_t> Seen(8);
  inThreads(Seen.size(),
            [&](unsigned Index) { Seen[Index] = implicitContextOf(Device); });
  EXPECT_EQ(Seen, std::vector(Seen.size(), Seen[0]));
  EXPECT_NE(Seen[0], Context);
  EXPECT_EQ(ask<size_t>(olGetContextInfo, Seen[0], OL_CONTEXT_INFO_NUM_DEVICES),
            devicesOf(backendOf(Device)).size());
  EXPECT_EQ(implicitContextOf(Host) == Seen[0], Host == Device);
}

TEST_F(ImplicitContext, FindsItsOwnMemoryByAddress) {
  for (ol_device_handle_t Owner : {Device, Host}) {
    void *Memory = nullptr;
    ASSERT_OK(olMemAlloc(OLX_IMPLICIT_CONTEXT, Owner, OL_ALLOC_TYPE_DEVICE, 40,
                         &Memory));
    for (ol_context_handle_t Asked :
         {OLX_IMPLICIT_CONTEXT, implicitContextOf(Owner)})
      EXPECT_EQ(askMemory<size_t>(Asked, Memory, OL_MEM_INFO_SIZE), 40U);
    EXPECT_FAILS(olMemFree(Context, Memory), NOT_FOUND);
    ASSERT_OK(olMemFree(OLX_IMPLICIT_CONTEXT, Memory));
    EXPECT_FAILS(olMemFree(OLX_IMPLICIT_CONTEXT, Memory), NOT_FOUND);
  }
  size_t Size = 0;
  for (void *Other : std::initializer_list<void *>{allocate(1), &Size}) {
    EXPECT_FAILS(olMemFree(OLX_IMPLICIT_CONTEXT, Other), NOT_FOUND);
    EXPECT_FAILS(
        olGetMemInfoSize(OLX_IMPLICIT_CONTEXT, Other, OL_MEM_INFO_SIZE, &Size),
        NOT_FOUND);
  }
}

TEST_F(ImplicitContext, NeedsADeviceOrAnAddress) {
  ol_queue_handle_t Made = nullptr;
  EXPECT_FAILS(olDestroyContext(OLX_IMPLICIT_CONTEXT), INVALID_CONTEXT);
  EXPECT_FAILS(olCreateQueue(OLX_IMPLICIT_CONTEXT, nullptr, &Made),
               INVALID_NULL_HANDLE);
  EXPECT_FAILS(olCreateQueue(OLX_IMPLICIT_CONTEXT,
                             reinterpret_cast<ol_device_handle_t>(Queue),
                             &Made),
               INVALID_DEVICE);
}

TEST_F(ImplicitContext, IsNewInAForkedChild) {
  ol_context_handle_t Parents = implicitContextOf(Host);
  const auto Child = [&] {
    must(initWith({OL_PLATFORM_BACKEND_HOST}));
    return implicitContextOf(hostDevice()) == Parents ? 1 : 0;
  };
  EXPECT_EQ(statusOfFork(Child), 0);
}

using AllocatingDevice = DeviceTest;

TEST_F(AllocatingDevice, IsKnownForEveryKindOfMemory) {
  for (ol_alloc_type_t Kind : AllKinds)
    EXPECT_EQ(askMemory<ol_device_handle_t>(Context, allocate(4, Kind) + 3,
                                            OLX_MEM_INFO_ALLOCATING_DEVICE),
              Device);
}

class PackedArguments : public DeviceTest {
protected:
  template <typename... Ts>
  ol_result_t pack(ol_symbol_handle_t Kernel, Ts... Values) {
    const ol_kernel_launch_prop_t Properties[] = {
        {OLX_KERNEL_LAUNCH_PROP_TYPE_IS_PACKED, &IsPacked},
        OL_KERNEL_LAUNCH_PROP_END};
    return launchWith(Properties, Queue, Kernel, OneGroup, Values...);
  }

  struct Block {
    char First;
    uint32_t *Out;
    short Last;
  };
  bool IsPacked = true;
  ol_symbol_handle_t Three = kernel("smallAroundPointer", "Arguments");
  uint32_t *Words = shared(64);
};

TEST_F(PackedArguments, AreCutAtTheKernelsOffsetsAndCopied) {
  ASSERT_OK(pack(Three, Block{3, Words, 500}));
  EXPECT_EQ(read(Words, 64), sequence(64, 503));
  {
    Gate Closed(*this, Queue);
    ASSERT_OK(pack(Three, Block{4, Words, 600}));
  }
  EXPECT_EQ(read(Words, 64), sequence(64, 604));
}

TEST_F(PackedArguments, MayBeAbsentOrSwitchedOff) {
  ASSERT_OK(pack(kernel("doNothing")));
  ASSERT_OK(pack(kernel("doNothing"), 'x'));
  IsPacked = false;
  ASSERT_OK(pack(Three, char{1}, Words, short{2}));
  EXPECT_EQ(read(Words, 64), sequence(64, 3));
}

TEST_F(PackedArguments, MustBeOneWholeBlock) {
  EXPECT_FAILS(pack(Three, ByteBlock<17>{}), INVALID_ARGUMENT,
               "smallAroundPointer", "18", "17");
  EXPECT_FAILS(pack(Three), INVALID_ARGUMENT, "18");
  EXPECT_FAILS(pack(Three, char{1}, Words, short{2}), INVALID_ARGUMENT,
               "one block");
}

} // namespace
} // namespace offload::test
