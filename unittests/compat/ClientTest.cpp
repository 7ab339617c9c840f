// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A program of LLVM 22's or 23's time: built against upstream's header, linked
// to upstream's library, and run on the drop-in through LD_LIBRARY_PATH. Its
// tests are instantiated for the host and for the last NVIDIA GPU.

#include "Generation.h"
#include "KernelTypes.h"
#include "support/Images.h"
#include "support/Process.h"

#include <gtest/gtest.h>

#include <array>
#include <future>
#include <latch>
#include <numeric>
#include <thread>

#define ASSERT_OK(Call) ASSERT_STREQ(detailsOf(Call), nullptr)
#define EXPECT_OK(Call) EXPECT_STREQ(detailsOf(Call), nullptr)
#define EXPECT_FAILS(Call, Code) EXPECT_EQ(codeOf(Call), OL_ERRC_##Code)

namespace offload::test {
namespace {

const char *detailsOf(ol_result_t Result) {
  return Result ? Result->Details : nullptr;
}
ol_errc_t codeOf(ol_result_t Result) {
  return Result ? Result->Code : OL_ERRC_SUCCESS;
}

constexpr Grid OneItem = line(1, 1), OneGroup = line(1, 64);

std::vector<uint32_t> sequence(size_t Count, uint32_t First = 0) {
  std::vector<uint32_t> Values(Count);
  std::iota(Values.begin(), Values.end(), First);
  return Values;
}

class Client : public testing::TestWithParam<ol_platform_backend_t> {
protected:
  void SetUp() override { start(); }
  void TearDown() override { EXPECT_OK(olShutDown()); }

  void start() {
    ASSERT_OK(init());
    ASSERT_FALSE(devicesOf(GetParam()).empty()) << "the device is missing";
    Device = devicesOf(GetParam()).back();
    Host = devicesOf(OL_PLATFORM_BACKEND_HOST).at(0);
    ASSERT_OK(olCreateQueue(Device, &Queue));
  }

  template <typename T = uint32_t>
  T *allocate(size_t Count, ol_alloc_type_t Type = OL_ALLOC_TYPE_DEVICE) {
    void *Memory = nullptr;
    EXPECT_OK(olMemAlloc(Device, Type, Count * sizeof(T), &Memory));
    return static_cast<T *>(Memory);
  }

  template <typename T> std::vector<T> read(const T *From, size_t Count) {
    std::vector<T> Values(Count);
    EXPECT_OK(
        olMemcpy(Queue, Values.data(), Host, From, Device, Count * sizeof(T)));
    EXPECT_OK(olSyncQueue(Queue));
    return Values;
  }

  ol_symbol_handle_t symbol(const std::string &Image, const char *Name,
                            ol_symbol_kind_t Kind = OL_SYMBOL_KIND_KERNEL) {
    const std::string Bytes = readImage(Image + ".bin");
    ol_program_handle_t Program = nullptr;
    ol_symbol_handle_t Found = nullptr;
    EXPECT_OK(olCreateProgram(Device, Bytes.data(), Bytes.size(), &Program));
    EXPECT_OK(olGetSymbol(Program, Name, Kind, &Found));
    return Found;
  }

  void expectWorking() {
    uint32_t *Out = allocate(256);
    const Grid Shape = line(4, 64);
    ASSERT_OK(launch(Queue, Device, symbol("Basic", "storeIds"), &Shape, Out));
    EXPECT_EQ(read(Out, 256), sequence(256));
    ASSERT_OK(olMemFree(Out));
  }

  ol_device_handle_t Device = nullptr, Host = nullptr;
  ol_queue_handle_t Queue = nullptr;
};

TEST_P(Client, RunsOnTheDropIn) {
  auto Platform =
      ask<ol_platform_handle_t>(olGetDeviceInfo, Host, OL_DEVICE_INFO_PLATFORM);
  auto Vendor = ask<std::array<char, 64>>(olGetPlatformInfo, Platform,
                                          OL_PLATFORM_INFO_VENDOR_NAME);
  EXPECT_STREQ(Vendor.data(), "liboffload");
  expectWorking();
}

TEST_P(Client, PassesAwkwardArguments) {
  auto *Out = allocate<uint64_t>(11);
  ASSERT_OK(launch(nullptr, Device, symbol("Arguments", "oddAlignments"),
                   &OneItem, char{1}, 2.0, short{3}, ByteBlock<3>{{4, 5, 6}},
                   ThreeWords{{7, 8, 9}}, AlignedPair{10, 11}, Out));
  EXPECT_EQ(read(Out, 11),
            (std::vector<uint64_t>{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}));
  ASSERT_OK(launch(Queue, Device, symbol("Basic", "doNothing"), &OneGroup));
  ASSERT_OK(olSyncQueue(Queue));
}

TEST_P(Client, AllocatesEveryTypeWithOneFunction) {
  for (ol_alloc_type_t Type :
       {OL_ALLOC_TYPE_HOST, OL_ALLOC_TYPE_DEVICE, OL_ALLOC_TYPE_MANAGED}) {
    uint32_t *Memory = allocate(64, Type);
    EXPECT_EQ(
        ask<ol_device_handle_t>(olGetMemInfo, Memory + 9, OL_MEM_INFO_DEVICE),
        Device);
    EXPECT_EQ(ask<void *>(olGetMemInfo, Memory + 9, OL_MEM_INFO_BASE), Memory);
    EXPECT_EQ(ask<size_t>(olGetMemInfo, Memory, OL_MEM_INFO_SIZE), 256U);
    EXPECT_EQ(ask<ol_alloc_type_t>(olGetMemInfo, Memory, OL_MEM_INFO_TYPE),
              Type);
    const uint32_t Pattern = 7 + Type;
    ASSERT_OK(olMemFill(Queue, Memory, sizeof(Pattern), &Pattern, 256));
    EXPECT_EQ(read(Memory, 64), std::vector(64, Pattern));
    ASSERT_OK(olMemFree(Memory));
    EXPECT_FAILS(olMemFree(Memory), INVALID_ARGUMENT);
  }
}

TEST_P(Client, CopiesBetweenPlatforms) {
  const std::vector<uint32_t> Values = sequence(1 << 18);
  const size_t Size = Values.size() * sizeof(uint32_t);
  void *OnHost = nullptr;
  ASSERT_OK(olMemAlloc(Host, OL_ALLOC_TYPE_DEVICE, Size, &OnHost));
  uint32_t *OnDevice = allocate(Values.size());
  ASSERT_OK(olMemcpy(nullptr, OnHost, Host, Values.data(), Host, Size));
  ASSERT_OK(olMemcpy(Queue, OnDevice, Device, OnHost, Host, Size));
  EXPECT_EQ(read(OnDevice, Values.size()), Values);
  ASSERT_OK(olMemFree(OnHost));
  ASSERT_OK(olMemFree(OnDevice));
}

TEST_P(Client, PinsMemoryForKernels) {
  std::vector<uint32_t> Values(64);
  void *Pinned = nullptr;
  ASSERT_OK(pin(Device, Values.data(), 256, &Pinned));
  ASSERT_NE(Pinned, nullptr);
  ASSERT_OK(
      launch(nullptr, Device, symbol("Basic", "storeIds"), &OneGroup, Pinned));
  EXPECT_EQ(Values, sequence(64));
  ASSERT_OK(unpin(Device, Values.data()));
  EXPECT_FAILS(unpin(Device, Values.data()), INVALID_ARGUMENT);
}

TEST_P(Client, OrdersQueuesWithEvents) {
  ol_symbol_handle_t Store = symbol("Basic", "storeValue");
  ol_symbol_handle_t Copy = symbol("Basic", "copyWords");
  uint32_t *First = allocate(64), *Second = allocate(64);
  ol_queue_handle_t Gated = nullptr;
  ASSERT_OK(olCreateQueue(Device, &Gated));
  std::promise<void> Opener;
  std::future<void> Opened = Opener.get_future();
  ASSERT_OK(olLaunchHostFunction(
      Gated, [](void *Gate) { static_cast<std::future<void> *>(Gate)->wait(); },
      &Opened));
  ol_event_handle_t Stored = nullptr;
  EXPECT_OK(launch(Gated, Device, Store, &OneGroup, First, 42U));
  EXPECT_OK(createEvent(Gated, &Stored));
  EXPECT_OK(olWaitEvents(Queue, &Stored, 1));
  EXPECT_OK(launch(Queue, Device, Copy, &OneGroup, Second, First, 1U));
  bool Empty = true;
  EXPECT_OK(olGetQueueInfo(Queue, OL_QUEUE_INFO_EMPTY, 1, &Empty));
  EXPECT_FALSE(Empty);

  Opener.set_value();
  EXPECT_EQ(read(Second, 64), std::vector(64, 42U));
  EXPECT_TRUE(ask<bool>(olGetQueueInfo, Queue, OL_QUEUE_INFO_EMPTY));
  EXPECT_TRUE(ask<bool>(olGetEventInfo, Stored, OL_EVENT_INFO_IS_COMPLETE));
  ASSERT_OK(olDestroyQueue(Gated));
  ASSERT_OK(olSyncEvent(Stored));
  ASSERT_OK(olDestroyEvent(Stored));
}

TEST_P(Client, SeesTheOldNumbersOfQueries) {
  EXPECT_EQ(
      ask<uint32_t>(olGetDeviceInfo, Device, OL_DEVICE_INFO_SINGLE_FP_CONFIG),
      127U);
  EXPECT_NE(ask<uint32_t>(olGetDeviceInfo, Device,
                          OL_DEVICE_INFO_NATIVE_VECTOR_WIDTH_CHAR),
            0U);
  size_t Size = 0;
  EXPECT_OK(olGetDeviceInfoSize(
      Device, static_cast<ol_device_info_t>(OL_DEVICE_INFO_LAST - 1), &Size));
  EXPECT_FAILS(olGetDeviceInfoSize(Device, OL_DEVICE_INFO_LAST, &Size),
               INVALID_ENUMERATION);
  EXPECT_FAILS(olGetQueueInfoSize(Queue, OL_QUEUE_INFO_LAST, &Size),
               INVALID_ENUMERATION);
}

TEST_P(Client, KeepsRenumberedErrorsForEver) {
  ol_symbol_handle_t Variable =
      symbol("Globals", "Table", OL_SYMBOL_KIND_GLOBAL_VARIABLE);
  std::array<ol_result_t, 4> Errors = {};
  std::latch Ready(Errors.size());
  {
    std::vector<std::jthread> Threads;
    Threads.reserve(Errors.size());
    for (ol_result_t &Error : Errors)
      Threads.emplace_back([&] {
        Ready.arrive_and_wait();
        Error = launch(Queue, Device, Variable, &OneItem);
      });
  }
  size_t Size = 0;
  ol_result_t Other = olCalculateOptimalOccupancy(Device, Variable, 0, &Size);
  EXPECT_FAILS(Other, SYMBOL_KIND);
  EXPECT_NE(Other, Errors[0]);
  ASSERT_OK(olShutDown());
  start();
  for (ol_result_t Error : Errors)
    EXPECT_EQ(Error, Errors[0]);
  ASSERT_EQ(codeOf(Errors[0]), OL_ERRC_SYMBOL_KIND);
  EXPECT_NE(std::strstr(Errors[0]->Details, "'Table'"), nullptr);
}

TEST_P(Client, StartsAfreshAfterTheLastShutDown) {
  uint32_t *Leaked = allocate(1);
  ASSERT_OK(init());
  ASSERT_OK(olShutDown());
  EXPECT_EQ(ask<size_t>(olGetMemInfo, Leaked, OL_MEM_INFO_SIZE), 4U);
  ASSERT_OK(olShutDown());
  EXPECT_FAILS(olMemFree(Leaked), UNINITIALIZED);
  EXPECT_FAILS(olMemcpy(nullptr, Leaked, nullptr, Leaked, nullptr, 1),
               UNINITIALIZED);
  start();
  EXPECT_FAILS(olMemFree(Leaked), INVALID_ARGUMENT);
  expectWorking();
}

/// Is older than the library's own exit handler, and so runs after it.
struct Releaser {
  ~Releaser() {
    if (Memory && (olMemFree(Memory) || olShutDown()))
      std::_Exit(1);
  }
  void *Memory = nullptr;
} AtExit;

TEST_P(Client, ReleasesFromAnExitHandler) {
  if (ranInOwnProcess())
    return;
  AtExit.Memory = allocate(1);
  ASSERT_OK(init());
}

TEST_P(Client, TracesTheCallersLocation) {
  if (!isOwnProcess()) {
    const auto [Status, Output] = runCurrentTest({"OFFLOAD_TRACE=1"});
    EXPECT_EQ(Status, 0) << Output;
    EXPECT_NE(Output.find("Client.c:12:3"), std::string::npos) << Output;
    return;
  }
  ol_code_location_t Location = {"main", "Client.c", 12, 3};
  EXPECT_FAILS(olMemFreeWithCodeLoc(&Location, &Location), INVALID_ARGUMENT);
}

#if LLVM_GENERATION == 22

TEST_P(Client, AllowsTailPaddingButNoShortBlock) {
  ol_symbol_handle_t Kernel = symbol("Arguments", "endsInShort");
  struct {
    uint32_t *Out;
    short Value;
  } Block = {allocate(1), 77};
  ASSERT_OK(
      olLaunchKernel(Queue, Device, Kernel, &Block, sizeof(Block), &OneItem));
  EXPECT_EQ(read(Block.Out, 1)[0], 77U);
  for (size_t Size : {0, 8, 9})
    EXPECT_FAILS(olLaunchKernel(Queue, Device, Kernel, &Block, Size, &OneItem),
                 INVALID_ARGUMENT);
  EXPECT_FAILS(olLaunchKernel(Queue, nullptr, Kernel, nullptr, 16, &OneItem),
               INVALID_ARGUMENT);
}

TEST_P(Client, GivesAPlainHostKernelTheWholeBlock) {
  const std::string Image = readImage("HostPlain.so");
  ol_program_handle_t Program = nullptr;
  ol_symbol_handle_t Kernel = nullptr;
  ASSERT_OK(olCreateProgram(Host, Image.data(), Image.size(), &Program));
  ASSERT_OK(olGetSymbol(Program, "unpack", OL_SYMBOL_KIND_KERNEL, &Kernel));
  uint32_t Out = 0;
  ASSERT_OK(launch(nullptr, Host, Kernel, &OneItem, 9U, &Out));
  EXPECT_EQ(Out, 9U);
}

#else

TEST_P(Client, AlignsEveryType) {
  for (ol_alloc_type_t Type :
       {OL_ALLOC_TYPE_HOST, OL_ALLOC_TYPE_DEVICE, OL_ALLOC_TYPE_MANAGED}) {
    void *Memory = nullptr;
    for (int Round = 0; Round < 2; ++Round) {
      ASSERT_OK(olMemAllocAligned(Device, Type, 10, 4096, &Memory));
      EXPECT_EQ(reinterpret_cast<uintptr_t>(Memory) % 4096, 0U);
    }
    EXPECT_EQ(ask<ol_alloc_type_t>(olGetMemInfo, Memory, OL_MEM_INFO_TYPE),
              Type);
  }
}

TEST_P(Client, TimesACooperativeLaunch) {
  ol_symbol_handle_t Kernel = symbol("Basic", "countGroups");
  uint32_t *Count = allocate(1, OL_ALLOC_TYPE_MANAGED);
  *Count = 0;
  Grid Shape = OneGroup;
  ASSERT_OK(olGetKernelMaxCooperativeGroupCount(Device, Kernel, &Shape,
                                                &Shape.NumGroups.x));
  const void *Range = Count;
  const size_t RangeSize = sizeof(*Count), ArgumentSize = sizeof(void *);
  ASSERT_OK(olMemPrefetch(Queue, 1, &Range, &RangeSize,
                          OL_MEM_MIGRATION_FLAG_HOST_TO_DEVICE));
  bool Yes = true;
  const ol_kernel_launch_prop_t Cooperative[] = {
      {OL_KERNEL_LAUNCH_PROP_TYPE_IS_COOPERATIVE, &Yes},
      OL_KERNEL_LAUNCH_PROP_END};
  void *Argument = static_cast<void *>(&Count);
  ol_event_handle_t Start = nullptr, End = nullptr;
  ASSERT_OK(olCreateEvent(Queue, OL_EVENT_FLAGS_ENABLE_PROFILING, &Start));
  ASSERT_OK(olLaunchKernel(Queue, Device, Kernel, &Shape, Cooperative, 1,
                           &Argument, &ArgumentSize));
  ASSERT_OK(olCreateEvent(Queue, OL_EVENT_FLAGS_ENABLE_PROFILING, &End));
  ASSERT_OK(olSyncQueue(Queue));
  EXPECT_EQ(*Count, Shape.NumGroups.x);
  bool Done = false;
  ASSERT_OK(olQueryQueue(Queue, &Done));
  EXPECT_TRUE(Done);
  float Milliseconds = -1;
  ASSERT_OK(olGetEventElapsedTime(Start, End, &Milliseconds));
  EXPECT_GE(Milliseconds, 0);
}

#endif

INSTANTIATE_TEST_SUITE_P(Host, Client,
                         testing::Values(OL_PLATFORM_BACKEND_HOST));
INSTANTIATE_TEST_SUITE_P(Cuda, Client,
                         testing::Values(OL_PLATFORM_BACKEND_CUDA));

} // namespace
} // namespace offload::test
