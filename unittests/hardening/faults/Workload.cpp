// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Workload.h"

#include "Fault.h"
#include "support/Backends.h"
#include "support/Images.h"
#include "support/Workspace.h"

#include <atomic>
#include <span>

#define CALL(Call) Try.call([&] { return Call; })
/// \p Call names its output Out.
#define GET(Type, Call) Try.get<Type>([&](auto *Out) { return Call; })
#define ASK(Type, Query, ...) GET(Type, Query(__VA_ARGS__, sizeof(Type), Out))
#define CHECK(Condition) Try.expect(Condition, "not so: " #Condition)

// NOLINTBEGIN(bugprone-sizeof-expression): handles are pointers.
namespace offload::test {
namespace {

using Bytes = std::span<const uint8_t>;
using QueueHandle = ol_queue_handle_t;

constexpr size_t PageSize = 4096;

const std::string &workloadImage() {
  static const std::string Image = readImage("Workload.bin");
  return Image;
}

Bytes someBytes(size_t Size, size_t Variant = 0) {
  static const std::vector<uint8_t> Noise = noise(5 * MiB);
  return Bytes(Noise).subspan(Variant, Size);
}

bool holds(const void *Memory, Bytes Wanted) {
  return std::memcmp(Memory, Wanted.data(), Wanted.size()) == 0;
}

/// Each stage makes its own queues and memory, so that it can start afresh.
class Workload {
public:
  Workload(Attempts &Try, bool LargeCopies)
      : Try(Try), LargeCopies(LargeCopies) {}

  void run() {
    if (!Try.stage([&] { CALL(initWith({Tested.Kind})); }))
      return;
    if (findDevices() && stage(&Workload::makeContexts) &&
        stage(&Workload::loadProgram))
      for (auto Stage :
           {&Workload::askQuestions, &Workload::useEachKindOfMemory,
            &Workload::copyPageable, &Workload::registerMemory,
            &Workload::fillWithPatterns, &Workload::copyStrided,
            &Workload::launchKernels, &Workload::timeEvents,
            &Workload::waitAcrossQueues, &Workload::visitThePeer,
            &Workload::replayGraphs, &Workload::repeatLaunches,
            &Workload::useNativeQueues, &Workload::allocateInOrder,
            &Workload::leaveWorkBehind})
        stage(Stage);
    // In this order, as the host's work uses memory of the other. The implicit
    // context, and all that is in it, is left to the shutdown.
    for (ol_context_handle_t Each : {HostContext, Context})
      if (Each) {
        Try.note(olDestroyContext(Each));
        CHECK(olxDeliverErrors(Each) != OL_SUCCESS);
      }
    Try.note(olShutDown());
    CHECK(olShutDown() != OL_SUCCESS);
    CHECK(NumHandled == 0 || Fault::hasStruck());
  }

private:
  bool stage(void (Workload::*Stage)()) {
    return Try.stage([&] {
      const std::unique_ptr<Workload, void (*)(Workload *)> AtEnd(
          this, [](Workload *Self) { Self->destroyQueues(); });
      (this->*Stage)();
    });
  }

  void destroyQueues() {
    for (; !Queues.empty(); Queues.pop_back())
      Try.note(olDestroyQueue(Queues.back()));
  }

  QueueHandle newQueue(ol_context_handle_t In, ol_device_handle_t On) {
    return Queues.emplace_back(GET(QueueHandle, olCreateQueue(In, On, Out)));
  }
  QueueHandle newQueue() { return newQueue(Context, Device); }

  ol_event_handle_t newEvent(QueueHandle Queue,
                             ol_event_flags_t Flags = OL_EVENT_FLAGS_NONE) {
    return GET(ol_event_handle_t, olCreateEvent(Queue, Flags, Out));
  }

  void chain(QueueHandle Source, QueueHandle Waiter) {
    ol_event_handle_t Event = newEvent(Source);
    CALL(olWaitEvents(Waiter, &Event, 1));
    Try.note(olDestroyEvent(Event));
  }

  void *onDevice(size_t Size) {
    return GET(void *,
               olMemAlloc(Context, Device, OL_ALLOC_TYPE_DEVICE, Size, Out));
  }
  /// Zeroed.
  template <typename T = uint32_t> T *pinned(size_t Size = sizeof(T)) {
    void *Memory = GET(void *, olMemAllocHost(Context, Device, Size, Out));
    return static_cast<T *>(std::memset(Memory, 0, Size));
  }
  /// Zeroed. It outlives the library, as work may outlive a failed wait.
  uint8_t *pageable(size_t Size) {
    auto &Kept = Buffers.emplace_back(std::calloc(Size + PageSize, 1));
    const auto Address = reinterpret_cast<uintptr_t>(Kept.get());
    return static_cast<uint8_t *>(Kept.get()) + -Address % PageSize;
  }

  /// Whether \p Memory holds \p Wanted after the queue's work.
  bool comesToHold(QueueHandle Queue, const void *Memory, Bytes Wanted) {
    void *Found = pinned(Wanted.size());
    CALL(olMemcpy(Queue, Found, nullptr, Memory, Device, Wanted.size()));
    CALL(olSyncQueue(Queue));
    return holds(Found, Wanted);
  }

  void append(QueueHandle Queue, void *Word, uint32_t Digit,
              const ol_kernel_launch_prop_t *Properties = nullptr) {
    void *Arguments[] = {static_cast<void *>(&Word), &Digit};
    CALL(olLaunchKernel(Queue, Device, Kernel, &OneItem, Properties, 2,
                        Arguments, ArgumentSizes));
  }
  void appendCooperatively(QueueHandle Queue, void *Word, uint32_t Digit) {
    bool Together = Tested.can(Ability::CooperativeLaunch) &&
                    ASK(bool, olGetDeviceInfo, Device,
                        OL_DEVICE_INFO_COOPERATIVE_LAUNCH_SUPPORT);
    if (Together)
      CHECK(GET(uint32_t, olGetKernelMaxCooperativeGroupCount(
                              Device, Kernel, &OneItem, Out)) > 0);
    const ol_kernel_launch_prop_t Properties[] = {
        {OL_KERNEL_LAUNCH_PROP_TYPE_IS_COOPERATIVE, &Together},
        OL_KERNEL_LAUNCH_PROP_END};
    append(Queue, Word, Digit, Properties);
  }
  void appendNineOnHost(QueueHandle Queue, uint32_t *Word) {
    const auto Append = [](void *Data) {
      auto &Target = *static_cast<uint32_t *>(Data);
      Target = Target * 10 + 9;
    };
    CALL(olLaunchHostFunction(Queue, Append, Word));
  }

  /// A driver that fails to start gives a platform without devices.
  bool findDevices() {
    const auto Found = devicesOf(Tested.Kind);
    Host = hostDevice();
    if (Found.empty()) {
      CHECK(Fault::hasStruck());
      CHECK(!ask<std::string>(olGetPlatformInfo, platformOf(Tested.Kind),
                              OLX_PLATFORM_INFO_NO_DEVICES_REASON)
                 .empty());
      return false;
    }
    Device = Found.front();
    Peer = Found.back();
    CHECK(Peer != Device || Device == Host || Fault::hasStruck());
    return true;
  }

  void makeContexts() {
    const ol_device_handle_t Both[] = {Device, Peer};
    Context = GET(ol_context_handle_t, olCreateContext(2, Both, Out));
    HostContext = GET(ol_context_handle_t, olCreateContext(1, &Host, Out));
    const auto Count = [](ol_result_t, QueueHandle, void *Data) {
      ++*static_cast<std::atomic<int> *>(Data);
    };
    CALL(olxSetErrorHandler(Context, Count, &NumHandled));
  }

  void loadProgram() {
    const std::string &Image = workloadImage();
    CHECK(GET(bool, olIsValidBinary(Device, Image.data(), Image.size(), Out)));
    Program =
        GET(ol_program_handle_t,
            olCreateProgram(Context, Device, Image.data(), Image.size(), Out));
    Kernel = GET(ol_symbol_handle_t, olGetSymbol(Program, "appendDigit",
                                                 OL_SYMBOL_KIND_KERNEL, Out));
  }

  void askQuestions() {
    const std::string &Image = workloadImage();
    auto *Platform = ASK(ol_platform_handle_t, olGetContextInfo, Context,
                         OL_CONTEXT_INFO_PLATFORM);
    CHECK(Platform == platformOf(Tested.Kind));
    CALL(olPlatformRegisterRPCCallback(Platform,
                                       [](void *, unsigned) { return 0U; }));
    CHECK(ASK(uint64_t, olGetDeviceInfo, Device,
              OL_DEVICE_INFO_GLOBAL_MEM_SIZE) > 0);
    CHECK(ASK(size_t, olGetProgramInfo, Program, OL_PROGRAM_INFO_IMAGE_SIZE) >
          0);
    askSizes(Platform);
    std::vector<ol_device_handle_t> Suited;
    CALL(olIterateCompatibleDevices(Image.data(), Image.size(), collect,
                                    &Suited));
    CHECK(std::ranges::count(Suited, Device) == 1);
    std::vector<ol_symbol_handle_t> Kernels;
    CALL(olIterateSymbols(Program, OL_SYMBOL_KIND_KERNEL, collect, &Kernels));
    CHECK(std::ranges::count(Kernels, Kernel) > 0);
    std::vector<const olx_kernel_info_t *> Described;
    CALL(olxIterateImageKernels(Image.data(), Image.size(), collectOne,
                                &Described));
    CHECK(Described.size() == 1);
    CHECK(GET(const olx_kernel_info_t *, olxGetKernelInfo(Kernel, Out))
              ->NumParams == 2);
    CHECK(GET(size_t, olCalculateOptimalOccupancy(Device, Kernel, 0, Out)) > 0);
    CHECK(GET(const char *, olxGetErrorName(OL_ERRC_UNKNOWN, Out)) != nullptr);
  }

  void askSizes(ol_platform_handle_t Platform) {
    QueueHandle Queue = newQueue();
    ol_event_handle_t Event = newEvent(Queue);
    void *Memory = onDevice(1);
    const auto Ask = [&](auto Query, auto... Question) {
      CHECK(GET(size_t, Query(Question..., Out)) > 0);
    };
    Ask(olGetPlatformInfoSize, Platform, OL_PLATFORM_INFO_NAME);
    Ask(olGetDeviceInfoSize, Device, OL_DEVICE_INFO_NAME);
    Ask(olGetContextInfoSize, Context, OL_CONTEXT_INFO_DEVICES);
    Ask(olGetMemInfoSize, Context, Memory, OL_MEM_INFO_BASE);
    Ask(olGetQueueInfoSize, Queue, OL_QUEUE_INFO_EMPTY);
    Ask(olGetEventInfoSize, Event, OL_EVENT_INFO_QUEUE);
    Ask(olGetProgramInfoSize, Program, OL_PROGRAM_INFO_IMAGE_SIZE);
    Ask(olGetSymbolInfoSize, Kernel, OL_SYMBOL_INFO_NAME);
  }

  void useEachKindOfMemory() {
    QueueHandle Queue = newQueue();
    for (ol_alloc_type_t Kind : AllKinds) {
      const Bytes Wanted = someBytes(300, Kind);
      const size_t Size = Wanted.size();
      void *Memory = GET(
          void *,
          Kind == OL_ALLOC_TYPE_HOST
              ? olMemAllocAlignedHost(Context, Device, Size, PageSize, Out)
              : olMemAllocAligned(Context, Device, Kind, Size, PageSize, Out));
      CHECK(ASK(ol_alloc_type_t, olGetMemInfo, Context, Memory,
                OL_MEM_INFO_TYPE) == Kind);
      CHECK(GET(bool, olMemIsAccessible(Context, Device, Memory, Size, Out)));
      CALL(olMemcpy(Queue, Memory, Device, Wanted.data(), nullptr, Size));
      if (const void *Moved = Memory; Kind == OL_ALLOC_TYPE_MANAGED)
        CALL(olMemPrefetch(Queue, 1, &Moved, &Size,
                           OL_MEM_MIGRATION_FLAG_HOST_TO_DEVICE));
      CHECK(comesToHold(Queue, Memory, Wanted));
      Try.note(olMemFree(Context, Memory));
    }
  }

  void copyPageable() {
    QueueHandle Queue = newQueue();
    // In one piece, and then in several.
    for (size_t Size : {size_t(100), LargeCopies ? 4 * MiB : 130 * KiB}) {
      const Bytes Wanted = someBytes(Size, 3);
      void *First = onDevice(Size), *Second = onDevice(Size);
      uint8_t *Found = pageable(Size);
      CALL(olMemcpy(Queue, First, Device, Wanted.data(), nullptr, Size));
      CALL(olMemcpy(Queue, Second, Device, First, Device, Size));
      CALL(olMemcpy(Queue, Found, nullptr, Second, Device, Size));
      // While the copies may still be running.
      Try.note(olMemFree(Context, First));
      CALL(olSyncQueue(Queue));
      CHECK(holds(Found, Wanted));
    }
  }

  void registerMemory() {
    QueueHandle Queue = newQueue();
    const Bytes Wanted = someBytes(PageSize, 4);
    void *Memory = onDevice(PageSize);
    uint8_t *Page = pageable(PageSize);
    CHECK(GET(void *, olMemRegister(Device, Page, PageSize,
                                    OL_MEMORY_REGISTER_FLAG_LOCK_MEMORY,
                                    Out)) != nullptr);
    CALL(olMemcpy(nullptr, Memory, Device, Wanted.data(), nullptr, PageSize));
    CALL(olMemcpy(Queue, Page, nullptr, Memory, Device, PageSize));
    CALL(olSyncQueue(Queue));
    CHECK(holds(Page, Wanted));
    Try.note(
        olMemUnregister(Device, Page, OL_MEMORY_REGISTER_FLAG_UNLOCK_MEMORY));
  }

  void fillWithPatterns() {
    QueueHandle Queue = newQueue();
    auto *Memory = static_cast<uint8_t *>(onDevice(2 * KiB));
    std::vector<uint8_t> Wanted;
    for (size_t Period : {4, 2, 1, 3, 300}) {
      const Bytes Pattern = someBytes(Period, Period);
      CALL(olMemFill(Queue, Memory + Wanted.size(), Period, Pattern.data(),
                     3 * Period));
      for (int Repeat = 0; Repeat < 3; ++Repeat)
        Wanted.insert(Wanted.end(), Pattern.begin(), Pattern.end());
    }
    CHECK(comesToHold(Queue, Memory, Wanted));
  }

  void copyStrided() {
    constexpr size_t Height = 3, Pitch = 512, Size = Height * Pitch;
    QueueHandle Queue = newQueue();
    const auto Rows = [&](const void *Start, ol_device_handle_t Owner) {
      return olx_strided_memory_t{sizeof(olx_strided_memory_t),
                                  const_cast<void *>(Start), Owner, Pitch,
                                  Size};
    };
    const Bytes Source = someBytes(Size, 5), Pattern = someBytes(3, 6);
    uint8_t *Found = pageable(Size);
    const auto From = Rows(Source.data(), nullptr), To = Rows(Found, nullptr),
               First = Rows(onDevice(Size), Device),
               Second = Rows(onDevice(Size), Device);
    CALL(olxMemcpy3D(Queue, &First, &From, 256, Height, 1));
    CALL(olxMemFill3D(Queue, &Second, 3, Pattern.data(), 9, Height, 1));
    CALL(olxMemcpy3D(Queue, &First, &Second, 3, Height, 1));
    CALL(olxMemcpy3D(Queue, &To, &First, 256, Height, 1));
    CALL(olSyncQueue(Queue));
    for (size_t Row = 0; Row < Size; Row += Pitch)
      CHECK(holds(Found + Row, Pattern) &&
            holds(Found + Row + 3, Source.subspan(Row + 3, 253)) &&
            Found[Row + 256] == 0);
  }

  void launchKernels() {
    QueueHandle Queue = newQueue();
    auto *Variable = GET(
        ol_symbol_handle_t,
        olGetSymbol(Program, "Variable", OL_SYMBOL_KIND_GLOBAL_VARIABLE, Out));
    // The work of a first attempt may still be running.
    uint32_t *Global = ASK(uint32_t *, olGetSymbolInfo, Variable,
                           OL_SYMBOL_INFO_GLOBAL_VARIABLE_ADDRESS) +
                       NumGlobalsUsed++;
    uint32_t *Word = pinned();
    append(Queue, Word, 1);
    CALL(olMemcpy(Queue, Global, Device, Word, nullptr, sizeof(*Word)));
    append(Queue, Global, 2);
    CALL(olMemcpy(Queue, Word, nullptr, Global, Device, sizeof(*Word)));
    appendCooperatively(Queue, Word, 3);
    CHECK(GET(bool, olxSyncQueueFor(Queue, UINT64_MAX, Out)));
    CHECK(*Word == 123);
    CHECK(GET(bool, olQueryQueue(Queue, Out)));
  }

  void timeEvents() {
    QueueHandle Queue = newQueue();
    uint32_t *Word = pinned();
    ol_event_handle_t Start = newEvent(Queue, OL_EVENT_FLAGS_ENABLE_PROFILING);
    append(Queue, Word, 1);
    ol_event_handle_t Plain = newEvent(Queue);
    ol_event_handle_t End = newEvent(Queue, OL_EVENT_FLAGS_ENABLE_PROFILING);
    CHECK(GET(bool, olxSyncEventFor(Plain, UINT64_MAX, Out)));
    CHECK(*Word == 1);
    CALL(olSyncEvent(End));
    CHECK(ASK(bool, olGetEventInfo, Start, OL_EVENT_INFO_IS_COMPLETE));
    CHECK(GET(float, olGetEventElapsedTime(Start, End, Out)) >= 0);
    for (ol_event_handle_t Each : {Start, Plain})
      Try.note(olDestroyEvent(Each));
  }

  void waitAcrossQueues() {
    QueueHandle First = newQueue(), OnHost = newQueue(HostContext, Host);
    QueueHandle Urgent = Queues.emplace_back(GET(
        QueueHandle, olxCreateQueue(Context, Device, OLX_PRIORITY_HIGH, Out)));
    uint32_t *Word = pinned();
    append(First, Word, 1);
    chain(First, Urgent);
    append(Urgent, Word, 2);
    appendNineOnHost(Urgent, Word);
    append(Urgent, Word, 3);
    chain(Urgent, OnHost);
    appendNineOnHost(OnHost, Word);
    chain(OnHost, First);
    append(First, Word, 4);
    CALL(olSyncQueue(First));
    CHECK(*Word == 129394);
  }

  void visitThePeer() {
    QueueHandle Ours = newQueue(), Theirs = newQueue(Context, Peer);
    const Bytes Wanted = someBytes(200, 7);
    const size_t Size = Wanted.size();
    void *Here = onDevice(Size), *Back = onDevice(Size);
    // In another context, which some drivers keep apart.
    void *There = GET(void *, olMemAlloc(OLX_IMPLICIT_CONTEXT, Peer,
                                         OL_ALLOC_TYPE_DEVICE, Size, Out));
    CALL(olMemcpy(Ours, Here, Device, Wanted.data(), nullptr, Size));
    CALL(olMemcpy(Ours, There, Peer, Here, Device, Size));
    chain(Ours, Theirs);
    CALL(olMemcpy(Theirs, Back, Device, There, Peer, Size));
    chain(Theirs, Ours);
    CHECK(comesToHold(Ours, Back, Wanted));
  }

  void replayGraphs() {
    const QueueHandle Lanes[] = {newQueue(), newQueue()};
    // The library replays one with a host function itself.
    for (const bool WithHostFunction : {false, true}) {
      uint32_t *Result = pinned(), Digit = 1;
      void *Word = onDevice(sizeof(Digit));
      auto *Graph = GET(olx_graph_handle_t, olxBeginGraph(2, Lanes, Out));
      CALL(olMemFill(Lanes[0], Word, sizeof(Digit), &Digit, sizeof(Digit)));
      chain(Lanes[0], Lanes[1]);
      appendCooperatively(Lanes[1], Word, 2);
      CALL(olMemcpy(Lanes[1], Result, nullptr, Word, Device, sizeof(Digit)));
      if (WithHostFunction)
        appendNineOnHost(Lanes[1], Result);
      CALL(olxEndGraph(Graph));
      Digit = 3;
      void *Arguments[] = {static_cast<void *>(&Word), &Digit};
      CALL(olxSetGraphArguments(Graph, 0, 2, Arguments, ArgumentSizes));
      CALL(olxLaunchGraph(Lanes[0], Graph));
      Try.note(olxDestroyGraph(Graph));
      CALL(olSyncQueue(Lanes[0]));
      CHECK(*Result == (WithHostFunction ? 139 : 13));
    }
  }

  /// Under eager batching the rounds become a graph, which is then updated.
  void repeatLaunches() {
    QueueHandle Queue = newQueue();
    uint32_t *Word = pinned();
    for (uint32_t Round = 1; Round <= (batchesEagerly() ? 9 : 0); ++Round) {
      *Word = 0;
      append(Queue, Word, Round);
      ol_event_handle_t Between = newEvent(Queue);
      append(Queue, Word, 1);
      CALL(olSyncQueue(Queue));
      CALL(olSyncEvent(Between));
      CHECK(*Word == 10 * Round + 1);
    }
  }

  void useNativeQueues() {
    QueueHandle Queue = newQueue();
    uint32_t *Word = pinned();
    uint8_t *Calls = pageable(1);
    const auto Count = [](void *, void *Data) {
      ++*static_cast<uint8_t *>(Data);
      return OL_ERRC_SUCCESS;
    };
    CALL(olxEnqueueNative(Queue, Count, Calls));
    if (Tested.can(Ability::NativeHandles)) {
      // A passing failure must not read as a lack of handles.
      void *Unused = nullptr;
      ol_result_t First =
          olGetQueueInfo(newQueue(), OL_QUEUE_INFO_NATIVE_HANDLE,
                         sizeof(Unused), static_cast<void *>(&Unused));
      Try.note(First);
      CHECK(!First || First->Code != OL_ERRC_UNSUPPORTED ||
            Fault::function() == "dlsym");
      void *Native =
          ASK(void *, olGetQueueInfo, Queue, OL_QUEUE_INFO_NATIVE_HANDLE);
      CALL(olSyncQueue(Queue));
      Queue = Queues.emplace_back(
          GET(QueueHandle, olxWrapQueue(Context, Device, Native, Out)));
    }
    append(Queue, Word, 1);
    CALL(olSyncQueue(Queue));
    CHECK(*Word == 1 && *Calls == 1);
  }

  void allocateInOrder() {
    QueueHandle Queue = newQueue();
    // Large enough for a region of its own, and on the host for huge pages.
    const size_t Size = Device == Host ? 8 * MiB : 2 * MiB;
    uint32_t *Found = pinned(2 * sizeof(uint32_t));
    for (uint32_t Round : {0, 1}) {
      void *Block = GET(
          void *, olxMemAllocOnQueue(Queue, OL_ALLOC_TYPE_DEVICE, Size, Out));
      const uint32_t Value = 7 + Round;
      CALL(olMemFill(Queue, Block, sizeof(Value), &Value, sizeof(Value)));
      CALL(olMemcpy(Queue, Found + Round, nullptr, Block, Device,
                    sizeof(Value)));
      Try.note(olxMemFreeOnQueue(Queue, Block));
    }
    Try.note(olxTrimMemory(Context, Device));
    CALL(olSyncQueue(Queue));
    CHECK(Found[0] == 7 && Found[1] == 8);
    olx_memory_usage_t Usage = {sizeof(Usage)};
    CALL(olxGetMemoryUsage(Context, Device, OL_ALLOC_TYPE_DEVICE, &Usage));
    CHECK(Usage.UsedBytes <= Usage.PooledBytes);
  }

  void leaveWorkBehind() {
    QueueHandle Queue = newQueue();
    uint32_t *Word = pinned();
    appendNineOnHost(Queue, Word);
    append(Queue, Word, 1);
    Try.note(olMemFree(Context, Word));
    Try.note(olDestroyProgram(Program));
    Try.note(olxDeliverErrors(Context));
  }

  static constexpr size_t ArgumentSizes[] = {sizeof(void *), sizeof(uint32_t)};

  struct Free {
    void operator()(void *Memory) const { std::free(Memory); }
  };

  Attempts &Try;
  const bool LargeCopies;
  const Backend &Tested = testedBackend();
  ol_device_handle_t Device = nullptr, Peer = nullptr, Host = nullptr;
  ol_context_handle_t Context = nullptr, HostContext = nullptr;
  ol_program_handle_t Program = nullptr;
  ol_symbol_handle_t Kernel = nullptr;
  /// Of the stage that is running.
  std::vector<QueueHandle> Queues;
  std::vector<std::unique_ptr<void, Free>> Buffers;
  size_t NumGlobalsUsed = 0;
  std::atomic<int> NumHandled = 0;
};

} // namespace

void runWorkload(Attempts &Try, bool LargeCopies) {
  Workload(Try, LargeCopies).run();
}

} // namespace offload::test
// NOLINTEND(bugprone-sizeof-expression)
