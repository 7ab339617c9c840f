// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "KernelTypes.h"
#include "support/Backends.h"
#include "support/Gate.h"
#include "support/Images.h"
#include "support/Process.h"

namespace offload::test {
namespace {

class Graphs : public DeviceTest {
protected:
  template <typename... Ts>
  static ol_result_t setArguments(olx_graph_handle_t Graph, size_t Index,
                                  Ts... Values) {
    void *Pointers[] = {static_cast<void *>(&Values)...};
    // NOLINTNEXTLINE(bugprone-sizeof-expression): pointers are arguments too.
    const size_t Sizes[] = {sizeof(Ts)...};
    return olxSetGraphArguments(Graph, Index, sizeof...(Ts), Pointers, Sizes);
  }

  void add(ol_queue_handle_t On, uint32_t *Out, const uint32_t *In, int Step,
           int Rounds = 1) {
    must(launch(On, Add, OneItem, Rounds, Step, In, Out));
  }

  void run(olx_graph_handle_t Graph) {
    must(olxLaunchGraph(Queue, Graph));
    must(olSyncQueue(Queue));
  }

  ol_symbol_handle_t Add = kernel("slowAdd");
  uint32_t *Words = shared(64);
};

TEST_F(Graphs, RunNothingUntilLaunchedAndThenEachTime) {
  olx_graph_handle_t Graph = record({Queue}, [&] {
    for (int Index = 0; Index < 10; ++Index)
      add(Queue, Words, Words, 1);
  });
  ASSERT_OK(olSyncQueue(Queue));
  EXPECT_EQ(*Words, 0U);
  for (int Round = 0; Round < 5; ++Round) {
    ASSERT_OK(olxLaunchGraph(Queue, Graph));
    add(Queue, Words, Words, 100);
  }
  ASSERT_OK(olxDestroyGraph(Graph));
  ASSERT_OK(olSyncQueue(Queue));
  EXPECT_EQ(*Words, 550U);
}

TEST_F(Graphs, AnEmptyOneDoesNothing) {
  run(record({Queue, newQueue()}, [] {}));
  expectWorking();
}

TEST_F(Graphs, ReplayCopiesAndFillsOfEveryKind) {
  auto *OnDevice = allocate<uint8_t>(1024);
  auto *In = shared<uint8_t>(64), *Out = shared<uint8_t>(1024);
  const olx_strided_memory_t Column = {sizeof(Column), OnDevice + 512, Device,
                                       16},
                             Packed = {sizeof(Packed), In, nullptr, 2};
  const std::vector<uint8_t> Pattern = noise(3);
  olx_graph_handle_t Graph = record({Queue}, [&] {
    must(fill(Queue, OnDevice, 7, 1024));
    must(olMemFill(Queue, OnDevice + 65, 3, noise(3).data(), 30));
    must(upload(Queue, OnDevice, In, 64));
    must(olxMemFill3D(Queue, &Column, 3, Pattern.data(), 3, 32, 1));
    must(olxMemcpy3D(Queue, &Column, &Packed, 2, 32, 1));
    must(download(Queue, Out, OnDevice, 1024));
  });
  for (uint64_t Seed : {5, 6}) {
    std::vector<uint8_t> Wanted = noise(64, Seed);
    std::ranges::copy(Wanted, In);
    Wanted.resize(1024, 7);
    for (size_t Index = 0; Index < 30; ++Index)
      Wanted[65 + Index] = Pattern[Index % 3];
    for (size_t Row = 0; Row < 32; ++Row) {
      std::copy_n(In + 2 * Row, 2, &Wanted[512 + 16 * Row]);
      Wanted[514 + 16 * Row] = Pattern[2];
    }
    run(Graph);
    EXPECT_TRUE(sameBytes({Out, Out + 1024}, Wanted));
  }
}

TEST_F(Graphs, ReplayHostFunctionsAndPageableCopiesInOrder) {
  uint32_t *OnDevice = allocate(1), In = 0, Out = 0, Sum = 0;
  olx_graph_handle_t Graph = record({Queue}, [&] {
    must(upload(Queue, OnDevice, &In, 4));
    add(Queue, OnDevice, OnDevice, 1);
    must(download(Queue, &Out, OnDevice, 4));
    onHost(Queue, [&] { Sum += Out; });
  });
  for (uint32_t Value : {10, 200}) {
    In = Value;
    run(Graph);
  }
  EXPECT_EQ(Sum, 212U);
}

TEST_F(Graphs, KeepTheWaitsBetweenTheirQueues) {
  ol_queue_handle_t Left = newQueue(), Right = newQueue();
  olx_graph_handle_t Graph = record({Queue, Left, Right}, [&] {
    add(Queue, &Words[1], &Words[0], 1, 2000);
    chain(Queue, Left);
    chain(Left, Right);
    add(Left, &Words[2], &Words[1], 1, 3000);
    add(Right, &Words[3], &Words[1], 1, 4000);
    chain(Left, Queue);
    add(Queue, &Words[4], &Words[2], 1);
  });
  ASSERT_OK(olDestroyQueue(Left));
  // Direct, and held behind a gate. The launch's queue alone orders the rest.
  for (uint32_t First : {1, 2}) {
    std::optional<Gate> Shut;
    if (First == 2)
      Shut.emplace(*this, Queue);
    add(Queue, &Words[0], &Words[0], 1);
    ASSERT_OK(olxLaunchGraph(Queue, Graph));
    add(Queue, &Words[5], &Words[3], 1);
    if (Shut) {
      runElsewhere();
      EXPECT_EQ(Words[3], 6001U);
    }
    Shut.reset();
    ASSERT_OK(olSyncQueue(Queue));
    EXPECT_EQ(std::vector(Words, Words + 6),
              (std::vector{First, First + 2000, First + 5000, First + 6000,
                           First + 5001, First + 6001}));
  }
}

TEST_F(Graphs, MaySpanTheDevicesOfAContext) {
  std::vector<ol_device_handle_t> Devices = devicesOf(backendOf(Device));
  Devices.resize(2, Device);
  Workspace Both(Devices);
  ol_queue_handle_t Far = nullptr;
  ASSERT_OK(olCreateQueue(Both.Context, Devices[1], &Far));
  uint32_t *Shared = Both.shared(2), *Near = Both.allocate(1);
  olx_graph_handle_t Graph = record({Both.Queue, Far}, [&] {
    must(fill(Far, Shared, 9));
    chain(Far, Both.Queue);
    must(Both.upload(Both.Queue, Near, Shared, 4));
  });
  ASSERT_OK(olxLaunchGraph(Both.Queue, Graph));
  EXPECT_EQ(Both.read(Near, 1).front(), 9U);
  if (Devices[0] != Devices[1])
    EXPECT_FAILS(olxLaunchGraph(Far, Graph), INVALID_DEVICE);
}

TEST_F(Graphs, NewArgumentsReachOnlyLaterLaunches) {
  olx_graph_handle_t Graph = record({Queue}, [&] {
    add(Queue, &Words[0], &Words[0], 1);
    must(fill(Queue, &Words[9], 9));
    add(Queue, &Words[1], &Words[1], 1);
  });
  const auto LaunchAroundUpdate = [&](auto &Obstacle, uint32_t *Word) {
    ASSERT_OK(olxLaunchGraph(Queue, Graph));
    ASSERT_OK(setArguments(Graph, 1, 1, 10, Word, Word));
    ASSERT_OK(olxLaunchGraph(Queue, Graph));
    Obstacle.open();
    ASSERT_OK(olSyncQueue(Queue));
  };
  BusyKernel Busy(*this, Queue);
  LaunchAroundUpdate(Busy, &Words[2]);
  Gate Shut(*this, Queue);
  LaunchAroundUpdate(Shut, &Words[3]);
  EXPECT_EQ(std::vector(Words, Words + 4), (std::vector{4U, 1U, 20U, 10U}));

  EXPECT_FAILS(setArguments(Graph, 2, 1, 1, Words, Words), INVALID_ARGUMENT,
               "2 kernel launches");
  EXPECT_FAILS(setArguments(Graph, 0, 1, Words), INVALID_ARGUMENT, "slowAdd");
  EXPECT_FAILS(setArguments(Graph, 0, 1, 1.0, Words, Words), INVALID_ARGUMENT);
  run(Graph);
  EXPECT_EQ(Words[0], 5U);
}

TEST_F(Graphs, KeepALaunchCooperative) {
  bool Yes = true;
  const ol_kernel_launch_prop_t Together[] = {
      {OL_KERNEL_LAUNCH_PROP_TYPE_IS_COOPERATIVE, &Yes},
      OL_KERNEL_LAUNCH_PROP_END};
  ol_symbol_handle_t Meet = kernel("meetAllGroups", "Cooperation");
  uint32_t *Arrived = allocate(1), Groups = 0;
  const ol_result_t Asked =
      olGetKernelMaxCooperativeGroupCount(Device, Meet, &OneItem, &Groups);
  if (!testedBackend().can(Ability::CooperativeLaunch)) {
    EXPECT_FAILS(Asked, UNSUPPORTED);
    return;
  }
  Groups = std::min(Groups, 2U);
  olx_graph_handle_t Graph = record({Queue}, [&] {
    must(fill(Queue, Arrived, 0));
    must(launchWith(Together, Queue, Meet, line(Groups, 1), Arrived));
  });
  ASSERT_OK(setArguments(Graph, 0, Arrived));
  run(Graph);
  EXPECT_EQ(read(Arrived, 1).front(), Groups);
}

TEST_F(Graphs, KeepTheirProgramsAlive) {
  ol_program_handle_t Mortal = load(readImage("Lifetime.bin"));
  ol_symbol_handle_t Aim = symbol(Mortal, "setDestructorTarget");
  const auto *Initialized =
      ask<uint32_t *>(olGetSymbolInfo, variable("Initialized"),
                      OL_SYMBOL_INFO_GLOBAL_VARIABLE_ADDRESS);
  olx_graph_handle_t Graph = record({Queue}, [&] {
    must(launch(Queue, Aim, OneItem, &Words[8]));
    must(download(Queue, Words, Initialized, 16));
  });
  ASSERT_OK(olDestroyProgram(Mortal));
  ASSERT_OK(olDestroyProgram(program("Globals")));
  run(Graph);
  EXPECT_EQ(std::vector(Words, Words + 4), sequence(4, 1));
  EXPECT_EQ(Words[8], 0U);
  ASSERT_OK(olxDestroyGraph(Graph));
  pollUntil([&] { return std::atomic_ref(Words[8]).load() == DestructorMark; });
}

TEST_F(Graphs, AHeldLaunchKeepsTheVariablesOfADestroyedOne) {
  ol_program_handle_t Witness = load(readImage("Lifetime.bin"));
  const auto *Initialized =
      ask<uint32_t *>(olGetSymbolInfo, variable("Initialized"),
                      OL_SYMBOL_INFO_GLOBAL_VARIABLE_ADDRESS);
  ol_symbol_handle_t Aim = symbol(Witness, "setDestructorTarget");
  ol_queue_handle_t Side = newQueue();
  olx_graph_handle_t Graph = record({Queue, Side}, [&] {
    must(download(Queue, Words, Initialized, 8));
    must(download(Side, Words + 2, Initialized + 2, 8));
  });
  olx_graph_handle_t Later =
      record({Queue}, [&] { must(launch(Queue, Aim, OneItem, &Words[8])); });
  run(Later);
  ASSERT_OK(olDestroyProgram(Witness));
  ASSERT_OK(olDestroyProgram(program("Globals")));

  Gate Shut(*this, Queue);
  ASSERT_OK(olxLaunchGraph(Queue, Graph));
  ASSERT_OK(olxDestroyGraph(Graph));
  // Programs are unloaded on workers, which have had their chance after this.
  ASSERT_OK(olxDestroyGraph(Later));
  pollUntil([&] { return std::atomic_ref(Words[8]).load() == DestructorMark; });
  runElsewhere();
  Shut.open();
  ASSERT_OK(olSyncQueue(Queue));
  EXPECT_EQ(std::vector(Words, Words + 4), sequence(4, 1));
}

TEST_F(Graphs, PassNoFailureFromOneLaunchingQueueToAnother) {
  ol_queue_handle_t Side = newQueue(), Doomed = newQueue();
  std::atomic<int> Runs = 0;
  olx_graph_handle_t Graph =
      record({Queue, Side}, [&] { onHost(Side, [&] { ++Runs; }); });
  Gate Shut(*this, Doomed);
  ASSERT_OK(olxEnqueueNative(
      Doomed, [](void *, void *) { return OL_ERRC_HOST_IO; }, nullptr));
  ASSERT_OK(olxLaunchGraph(Doomed, Graph));
  ASSERT_OK(olxLaunchGraph(Queue, Graph));
  Shut.open();
  EXPECT_FAILS(olSyncQueue(Doomed), HOST_IO);
  ASSERT_OK(olSyncQueue(Queue));
  run(Graph);
  EXPECT_EQ(Runs, 2);
}

TEST_F(Graphs, ThatNameFreedMemoryAreRefusedAlthoughItsAddressIsReused) {
  const std::pair<const char *, std::function<void(uint32_t *)>> Uses[] = {
      {"copy",
       [&](uint32_t *Doomed) { must(upload(Queue, Doomed, Words, 4)); }},
      {"copy",
       [&](uint32_t *Doomed) { must(download(Queue, Words, Doomed, 4)); }},
      {"fill", [&](uint32_t *Doomed) { must(fill(Queue, Doomed + 1, 1)); }},
      {"slowAdd", [&](uint32_t *Doomed) { add(Queue, Doomed + 2, Words, 1); }}};
  for (const auto &Use : Uses) {
    uint32_t *Doomed = allocate(4);
    olx_graph_handle_t Graph = record({Queue}, [&] { Use.second(Doomed); });
    run(Graph);
    ASSERT_OK(olMemFree(Context, allocate(4)));
    run(Graph);
    ASSERT_OK(olMemFree(Context, Doomed));
    EXPECT_FAILS(olxLaunchGraph(Queue, Graph), INVALID_ARGUMENT, "freed",
                 Use.first);
    ASSERT_EQ(allocate(4), Doomed);
    EXPECT_FAILS(olxLaunchGraph(Queue, Graph), INVALID_ARGUMENT, "freed");
  }
}

TEST_F(Graphs, KeepAFreedBlockThatAStructMayPointToOutOfUse) {
  uint32_t *Doomed = allocate(64);
  ol_symbol_handle_t Store = kernel("pointerInStruct", "Arguments");
  olx_graph_handle_t Graph = record({Queue}, [&] {
    must(launch(Queue, kernel("callFunctionObject", "Arguments"), OneGroup,
                ScaleAndAdd{1, Words, Doomed, 64}));
    must(launch(Queue, Store, OneGroup, WrappedPointer{Doomed}));
  });
  ASSERT_OK(olMemFree(Context, Doomed));
  uint32_t *Next = allocate(64);
  ASSERT_OK(fill(Queue, Next, 9, 64));
  // Where the image tells that a struct is only a pointer, a refusal is right.
  if (ol_result_t Refusal = olxLaunchGraph(Queue, Graph))
    EXPECT_FAILS(Refusal, INVALID_ARGUMENT, "freed");
  EXPECT_EQ(read(Next, 64), sequence(64, 9, 0));
  ASSERT_OK(olxDestroyGraph(Graph));
  ASSERT_OK(olMemFree(Context, Next));
  ASSERT_OK(olxTrimMemory(Context, Device));
  olx_memory_usage_t Usage = {sizeof(Usage)};
  ASSERT_OK(olxGetMemoryUsage(Context, Device, OL_ALLOC_TYPE_DEVICE, &Usage));
  EXPECT_EQ(Usage.PooledBytes, 0U);
}

TEST_F(Graphs, MayNameTheEndOfABlockWhoseNeighbourIsFreed) {
  for (bool IsFreedFirst : {false, true}) {
    uint32_t *Range = allocate(512 << IsFreedFirst),
             *Neighbour = allocate(512 << IsFreedFirst);
    ASSERT_EQ(Neighbour, Range + (512 << IsFreedFirst));
    if (IsFreedFirst)
      ASSERT_OK(olMemFree(Context, Neighbour));
    olx_graph_handle_t Graph = record({Queue}, [&] {
      must(launch(Queue, kernel("storeLength", "Arguments"), OneItem, Range,
                  Neighbour));
    });
    if (!IsFreedFirst)
      ASSERT_OK(olMemFree(Context, Neighbour));
    run(Graph);
    EXPECT_EQ(read(Range, 1)[0], 512U << IsFreedFirst);
    ASSERT_OK(olMemFree(Context, Range));
    EXPECT_FAILS(olxLaunchGraph(Queue, Graph), INVALID_ARGUMENT, "freed");
  }
}

TEST_F(Graphs, NewArgumentsReplaceFreedOnes) {
  uint32_t *Doomed = allocate(1);
  olx_graph_handle_t Graph =
      record({Queue}, [&] { add(Queue, Doomed, Words, 1); });
  ASSERT_OK(olMemFree(Context, Doomed));
  EXPECT_FAILS(setArguments(Graph, 0, 1, 3, Words, Doomed), INVALID_ARGUMENT,
               "freed");
  ASSERT_OK(setArguments(Graph, 0, 1, 3, Words, Words));
  run(Graph);
  EXPECT_EQ(*Words, 3U);
}

TEST_F(Graphs, RecordingRefusesWhatAGraphCannotHoldAndGoesOn) {
  ol_queue_handle_t Outsider = newQueue();
  ol_event_handle_t Ordinary = newEvent(Outsider), Inner = nullptr;
  olx_graph_handle_t Earlier = record({Queue}, [] {}), Graph = nullptr;
  ASSERT_OK(olxBeginGraph(1, &Queue, &Graph));
  add(Queue, Words, Words, 1);
  Inner = newEvent(Queue);

  bool Flag = false;
  void *Memory = nullptr;
  ol_event_handle_t Timed = nullptr;
  olx_graph_handle_t Second = nullptr;
  for (ol_result_t Result : {
           olSyncQueue(Queue),
           olQueryQueue(Queue, &Flag),
           olGetQueueInfo(Queue, OL_QUEUE_INFO_EMPTY, 1, &Flag),
           olxSyncQueueFor(Queue, 1, &Flag),
           olSyncEvent(Inner),
           olxSyncEventFor(Inner, 1, &Flag),
           olGetEventInfo(Inner, OL_EVENT_INFO_IS_COMPLETE, 1, &Flag),
           olWaitEvents(Outsider, &Inner, 1),
           olWaitEvents(Queue, &Ordinary, 1),
           olCreateEvent(Queue, OL_EVENT_FLAGS_ENABLE_PROFILING, &Timed),
           olxMemAllocOnQueue(Queue, OL_ALLOC_TYPE_DEVICE, 4, &Memory),
           olxMemFreeOnQueue(Queue, Words),
           olxEnqueueNative(
               Queue, [](void *, void *) { return OL_ERRC_UNKNOWN; }, nullptr),
           olxLaunchGraph(Queue, Earlier),
           olxLaunchGraph(Outsider, Graph),
           setArguments(Graph, 0, 1, 1, Words, Words),
           olxBeginGraph(2, std::array{Outsider, Queue}.data(), &Second),
       })
    EXPECT_FAILS(Result, INVALID_ARGUMENT, "recording");
  EXPECT_FAILS(launch(Queue, Add, OneItem), INVALID_ARGUMENT, "slowAdd");
  EXPECT_FAILS(fill(Queue, Words, 0, 65), INVALID_SIZE);
  ASSERT_OK(olSyncQueue(Outsider));

  add(Queue, Words, Words, 2);
  ASSERT_OK(olxEndGraph(Graph));
  EXPECT_FAILS(olxEndGraph(Graph), INVALID_ARGUMENT, "ended");
  record({Queue}, [&] {
    EXPECT_FAILS(olWaitEvents(Queue, &Inner, 1), INVALID_ARGUMENT,
                 "that graph");
  });
  run(Graph);
  EXPECT_EQ(*Words, 3U);
}

TEST_F(Graphs, StayWithinTheirContext) {
  Workspace Other(Device);
  olx_graph_handle_t Graph = nullptr;
  EXPECT_FAILS(olxBeginGraph(2, std::array{Queue, Other.Queue}.data(), &Graph),
               INVALID_CONTEXT);
  EXPECT_FAILS(olxBeginGraph(2, std::array{Queue, Queue}.data(), &Graph),
               INVALID_ARGUMENT, "twice");
  EXPECT_FAILS(olxLaunchGraph(Other.Queue, record({Queue}, [] {})),
               INVALID_CONTEXT);
}

TEST_F(Graphs, DestroyingOneEndsItsRecording) {
  olx_graph_handle_t Graph = nullptr;
  ASSERT_OK(olxBeginGraph(1, &Queue, &Graph));
  add(Queue, Words, Words, 1);
  ASSERT_OK(olxDestroyGraph(Graph));
  expectWorking();
  EXPECT_EQ(*Words, 0U);
}

TEST_F(Graphs, AreRecordedAndLaunchedFromManyThreads) {
  const std::vector Queues = {Queue, newQueue(), newQueue(), newQueue()};
  ol_symbol_handle_t Count = kernel("countGroups");
  uint32_t *Total = allocate(1);
  ASSERT_OK(fill(nullptr, Total, 0));
  olx_graph_handle_t Graph = record(Queues, [&] {
    inThreads(4, [&](unsigned Thread) {
      for (int Round = 0; Round < 5; ++Round)
        must(launch(Queues[Thread], Count, OneItem, Total));
    });
  });
  inThreads(4, [&](unsigned Thread) {
    for (int Round = 0; Round < 5; ++Round)
      must(olxLaunchGraph(Queues[Thread], Graph));
    must(olSyncQueue(Queues[Thread]));
  });
  EXPECT_EQ(read(Total, 1).front(), 400U);
}

using GraphFaults = UninitializedTest;

TEST_F(GraphFaults, ReachTheLaunchsQueueAndNameTheKernel) {
  if (ranInOwnProcess())
    return;
  openSession();
  Workspace Space(deviceUnderTest());
  ol_queue_handle_t Side = Space.newQueue();
  ol_symbol_handle_t Trap = Space.kernel("trapAtOnce");
  olx_graph_handle_t Graph = Space.record(
      {Space.Queue, Side}, [&] { must(Space.launch(Side, Trap, OneItem)); });
  BusyKernel Busy(Space, Space.Queue);
  ASSERT_OK(olxLaunchGraph(Space.Queue, Graph));
  Busy.open();
  EXPECT_FAILS(olSyncQueue(Space.Queue), UNKNOWN, "trapAtOnce");
  EXPECT_FAILS(olxLaunchGraph(Space.Queue, Graph), UNKNOWN, "trapAtOnce");
  EXPECT_OK(olxDestroyGraph(Graph));
}

} // namespace
} // namespace offload::test
