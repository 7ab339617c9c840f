// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// This library and upstream's. What their APIs share is written once.

#include "Contender.h"

#include <OffloadExt.h>

#include <cstring>
#include <dlfcn.h>

namespace bench {
namespace {

void check(ol_result_t Result) {
  if (Result != OL_SUCCESS)
    die(Result->Details);
}

// clang-format off
/// The functions that LLVM 22, LLVM 23 and our API have in common.
#define SHARED_FUNCTIONS(X)                                                    \
  X(olShutDown) X(olIterateDevices) X(olGetDeviceInfo) X(olGetPlatformInfo)    \
  X(olGetSymbol) X(olDestroyQueue) X(olSyncQueue) X(olLaunchHostFunction)      \
  X(olWaitEvents) X(olSyncEvent) X(olDestroyEvent) X(olMemcpy) X(olMemFill)    \
  X(olLaunchKernel) X(olCreateEvent)
// clang-format on

struct SharedFunctions {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define DECLARE(Name) decltype(&::Name) Name = &::Name;
  SHARED_FUNCTIONS(DECLARE) // NOLINT(readability-identifier-naming)
#undef DECLARE
};

ol_queue_handle_t handle(Contender::Queue Line) {
  return reinterpret_cast<ol_queue_handle_t>(Line);
}
ol_event_handle_t handle(Contender::Event Mark) {
  return reinterpret_cast<ol_event_handle_t>(Mark);
}

constexpr ol_alloc_type_t typeOf(Memory Kind) {
  return Kind == Memory::Pinned   ? OL_ALLOC_TYPE_HOST
         : Kind == Memory::Device ? OL_ALLOC_TYPE_DEVICE
                                  : OL_ALLOC_TYPE_MANAGED;
}

ol_kernel_launch_size_args_t shapeOf(const Launch &Work) {
  return {Work.GroupHeight == 1 ? 1U : 2U,
          {Work.Groups, Work.RowsOfGroups, 1},
          {Work.GroupWidth, Work.GroupHeight, 1},
          0};
}

template <typename Base> class Library : public Base {
public:
  using Queue = Contender::Queue;
  using Event = Contender::Event;

  ~Library() override { check(Call.olShutDown()); }

  void *kernel(const char *Name) override {
    ol_symbol_handle_t Kernel = nullptr;
    check(Call.olGetSymbol(Program, Name, OL_SYMBOL_KIND_KERNEL, &Kernel));
    return Kernel;
  }

  void destroy(Queue Line) override {
    check(Call.olDestroyQueue(handle(Line)));
  }
  void sync(Queue Line) override { check(Call.olSyncQueue(handle(Line))); }

  void launch(Queue Line, const Launch &Work) override {
    ol_kernel_launch_size_args_t Shape = shapeOf(Work);
    check(Call.olLaunchKernel(
        handle(Line), Device, static_cast<ol_symbol_handle_t>(Work.Kernel),
        &Shape, nullptr, Work.NumArgs, Work.Args, Work.ArgSizes));
  }

  void callHost(Queue Line, void (*Function)(void *), void *Data) override {
    check(Call.olLaunchHostFunction(handle(Line), Function, Data));
  }

  Event record(Queue Line) override {
    ol_event_handle_t Mark = nullptr;
    check(Call.olCreateEvent(handle(Line), OL_EVENT_FLAGS_NONE, &Mark));
    return reinterpret_cast<Event>(Mark);
  }

  void wait(Queue Line, Event Awaited) override {
    ol_event_handle_t Mark = handle(Awaited);
    check(Call.olWaitEvents(handle(Line), &Mark, 1));
  }
  void sync(Event Awaited) override {
    check(Call.olSyncEvent(handle(Awaited)));
  }
  void destroy(Event Done) override {
    check(Call.olDestroyEvent(handle(Done)));
  }

  void copy(Queue Line, Direction Way, void *To, const void *From,
            size_t Size) override {
    check(Call.olMemcpy(handle(Line), To,
                        Way == Direction::Download ? Host : Device, From,
                        Way == Direction::Upload ? Host : Device, Size));
  }

  void fill(Queue Line, void *To, std::span<const uint8_t> Pattern,
            size_t Size) override {
    check(
        Call.olMemFill(handle(Line), To, Pattern.size(), Pattern.data(), Size));
  }

protected:
  ol_platform_backend_t backendOf(ol_device_handle_t Asked) {
    ol_platform_handle_t Platform = nullptr;
    ol_platform_backend_t Backend = OL_PLATFORM_BACKEND_UNKNOWN;
    check(Call.olGetDeviceInfo(Asked, OL_DEVICE_INFO_PLATFORM, sizeof(void *),
                               static_cast<void *>(&Platform)));
    check(Call.olGetPlatformInfo(Platform, OL_PLATFORM_INFO_BACKEND,
                                 sizeof(Backend), &Backend));
    return Backend;
  }

  /// Sets Host, and sets Device to the first GPU if there is one.
  void findDevices() {
    check(Call.olIterateDevices(
        [](ol_device_handle_t Found, void *Data) {
          auto &Self = *static_cast<Library *>(Data);
          ol_device_handle_t &Slot =
              Self.backendOf(Found) == OL_PLATFORM_BACKEND_HOST ? Self.Host
                                                                : Self.Device;
          Slot = Slot ? Slot : Found;
          return true;
        },
        this));
  }

  SharedFunctions Call;
  ol_device_handle_t Host = nullptr;
  ol_device_handle_t Device = nullptr;
  ol_program_handle_t Program = nullptr;
};

class OurLibrary final : public Library<Ours> {
public:
  explicit OurLibrary(bool OnHost) {
    ol_platform_backend_t HostOnly = OL_PLATFORM_BACKEND_HOST;
    ol_init_args_t Options = {sizeof(Options), OnHost ? 1U : 0U, &HostOnly};
    check(olInit(&Options));
    findDevices();
    Device = Device ? Device : Host;
    check(olCreateContext(1, &Device, &Context));
  }

  Backend backend() override {
    switch (backendOf(Device)) {
    case OL_PLATFORM_BACKEND_CUDA:
      return Backend::CUDA;
    case OL_PLATFORM_BACKEND_AMDGPU:
      return Backend::AMDGPU;
    case OL_PLATFORM_BACKEND_LEVEL_ZERO:
      return Backend::LevelZero;
    default:
      return Backend::Host;
    }
  }

  unsigned computeUnits() override {
    uint32_t Count = 0;
    check(olGetDeviceInfo(Device, OL_DEVICE_INFO_NUM_COMPUTE_UNITS,
                          sizeof(Count), &Count));
    return Count;
  }

  std::string describeDevice() override {
    char Name[512];
    char Version[512];
    check(olGetDeviceInfo(Device, OL_DEVICE_INFO_PRODUCT_NAME, sizeof(Name),
                          Name));
    check(olGetDeviceInfo(Device, OL_DEVICE_INFO_DRIVER_VERSION,
                          sizeof(Version), Version));
    return Name + std::string(", driver ") + Version;
  }

  void load(std::string_view Image) override {
    check(
        olCreateProgram(Context, Device, Image.data(), Image.size(), &Program));
  }

  std::string_view loadedImage() override {
    const char *Bytes = nullptr;
    size_t Size = 0;
    check(olGetProgramInfo(Program, OL_PROGRAM_INFO_IMAGE_BASE, sizeof(Bytes),
                           static_cast<void *>(&Bytes)));
    check(olGetProgramInfo(Program, OL_PROGRAM_INFO_IMAGE_SIZE, sizeof(Size),
                           &Size));
    return {Bytes, Size};
  }

  Queue createQueue() override {
    ol_queue_handle_t Line = nullptr;
    check(olCreateQueue(Context, Device, &Line));
    return reinterpret_cast<Queue>(Line);
  }

  void *allocate(Memory Kind, size_t Size) override {
    void *Address = nullptr;
    check(Kind == Memory::Pinned
              ? olMemAllocHost(Context, Device, Size, &Address)
              : olMemAlloc(Context, Device, typeOf(Kind), Size, &Address));
    return Address;
  }

  void free(Memory, void *Address) override {
    check(olMemFree(Context, Address));
  }

  bool isDeviceMemory(const void *Address) override {
    ol_device_handle_t Owner = nullptr;
    return olGetMemInfo(Context, Address, OL_MEM_INFO_DEVICE, sizeof(void *),
                        static_cast<void *>(&Owner)) == OL_SUCCESS;
  }

  Graph makeChain(Queue Line, const Launch &Work, size_t Count) override {
    ol_queue_handle_t Recording = handle(Line);
    olx_graph_handle_t Chain = nullptr;
    check(olxBeginGraph(1, &Recording, &Chain));
    while (Count-- > 0)
      launch(Line, Work);
    check(olxEndGraph(Chain));
    return reinterpret_cast<Graph>(Chain);
  }

  void launchGraph(Queue Line, Graph Chain) override {
    check(olxLaunchGraph(handle(Line),
                         reinterpret_cast<olx_graph_handle_t>(Chain)));
  }
  void destroyGraph(Graph Chain) override {
    check(olxDestroyGraph(reinterpret_cast<olx_graph_handle_t>(Chain)));
  }

  void copyRows(Queue Line, const StridedCopy &Rows) override {
    olx_strided_memory_t To = {sizeof(To), Rows.To,
                               Rows.Way == Direction::Download ? Host : Device,
                               Rows.ToPitch};
    olx_strided_memory_t From = {sizeof(From), const_cast<void *>(Rows.From),
                                 Rows.Way == Direction::Upload ? Host : Device,
                                 Rows.FromPitch};
    check(olxMemcpy3D(handle(Line), &To, &From, Rows.Width, Rows.Height, 1));
  }

private:
  ol_context_handle_t Context = nullptr;
};

class LLVM23 : public Library<Contender> {
public:
  explicit LLVM23(void *Opened) : Opened(Opened) {
#define BIND(Name) bind(Call.Name, #Name);
    SHARED_FUNCTIONS(BIND)
#undef BIND
    bind(Init, "olInit");
    bind(CreateProgram, "olCreateProgram");
    bind(CreateQueue, "olCreateQueue");
    bind(MemAlloc, "olMemAlloc");
    bind(MemFree, "olMemFree");
    bind(GetMemInfo, "olGetMemInfo");
    // LLVM 22's takes no argument, and ignores this one.
    check(Init(nullptr));
    findDevices();
    if (!Device)
      die("the peer finds no GPU");
  }

  void load(std::string_view Image) override {
    check(CreateProgram(Device, Image.data(), Image.size(), &Program));
  }

  Queue createQueue() override {
    Queue Line = nullptr;
    check(CreateQueue(Device, &Line));
    return Line;
  }

  void *allocate(Memory Kind, size_t Size) override {
    void *Address = nullptr;
    check(MemAlloc(Device, typeOf(Kind), Size, &Address));
    return Address;
  }

  void free(Memory, void *Address) override { check(MemFree(Address)); }

  bool isDeviceMemory(const void *Address) override {
    ol_device_handle_t Owner = nullptr;
    return GetMemInfo(Address, OL_MEM_INFO_DEVICE, sizeof(void *),
                      static_cast<void *>(&Owner)) == OL_SUCCESS;
  }

protected:
  template <typename FunctionT> void bind(FunctionT *&Slot, const char *Name) {
    Slot = reinterpret_cast<FunctionT *>(dlsym(Opened, Name));
    if (!Slot)
      die(std::string("the peer lacks ") + Name);
  }

private:
  void *Opened;
  ol_result_t (*Init)(const void *);
  ol_result_t (*CreateProgram)(ol_device_handle_t, const void *, size_t,
                               ol_program_handle_t *);
  ol_result_t (*CreateQueue)(ol_device_handle_t, Queue *);
  ol_result_t (*MemAlloc)(ol_device_handle_t, ol_alloc_type_t, size_t, void **);
  ol_result_t (*MemFree)(void *);
  ol_result_t (*GetMemInfo)(const void *, ol_mem_info_t, size_t, void *);
};

class LLVM22 final : public LLVM23 {
public:
  explicit LLVM22(void *Opened) : LLVM23(Opened) {
    bind(LaunchKernel, "olLaunchKernel");
    bind(CreateEvent, "olCreateEvent");
  }

  void launch(Queue Line, const Launch &Work) override {
    // The benchmark's arguments need no padding.
    alignas(16) char Packed[64];
    size_t Size = 0;
    for (size_t I = 0; I < Work.NumArgs; Size += Work.ArgSizes[I++])
      std::memcpy(Packed + Size, Work.Args[I], Work.ArgSizes[I]);
    ol_kernel_launch_size_args_t Shape = shapeOf(Work);
    check(LaunchKernel(Line, Device, Work.Kernel, Packed, Size, &Shape));
  }

  Event record(Queue Line) override {
    Event Mark = nullptr;
    check(CreateEvent(Line, &Mark));
    return Mark;
  }

private:
  ol_result_t (*LaunchKernel)(Queue, ol_device_handle_t, void *, const void *,
                              size_t, const ol_kernel_launch_size_args_t *);
  ol_result_t (*CreateEvent)(Queue, Event *);
};

} // namespace

std::unique_ptr<Ours> Ours::open(bool OnHost) {
  return std::make_unique<OurLibrary>(OnHost);
}

std::unique_ptr<Contender> openPeer(const std::string &Library) {
  void *Opened = dlopen(Library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!Opened)
    die(std::string("cannot open the peer: ") + dlerror());
  if (!dlvsym(Opened, "olInit", "VERS1.0") ||
      dlvsym(Opened, "olCreateContext", "VERS1.0"))
    die(Library + " is not the liboffload of LLVM 22 or LLVM 23");
  if (dlvsym(Opened, "olQueryQueue", "VERS1.0"))
    return std::make_unique<LLVM23>(Opened);
  return std::make_unique<LLVM22>(Opened);
}

} // namespace bench
