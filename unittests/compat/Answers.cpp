// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Prints what the library answers to valid and invalid calls, a line for each,
// so that upstream and a drop-in can be compared. It needs two NVIDIA GPUs.
// Each topic has a process of its own, since some calls crash upstream.
//
// Usage: answers IMAGE_FOLDER

#include "Generation.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <fstream>
#include <functional>
#include <iostream>
#include <map>
#include <sstream>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace offload::test;

/// The call's own text is its label.
#define SHOW(Call) show(#Call, [&] { return Call; })

namespace {

std::string ImageFolder, Topic;
/// Stand in for addresses, which differ from run to run.
std::map<const void *, std::string> Names;

std::string describe(ol_result_t Result) {
  static const std::map<ol_errc_t, std::string> Codes = {
#define CODE(Name) {OL_ERRC_##Name, #Name}
      CODE(UNKNOWN),          CODE(INVALID_BINARY),
      CODE(INVALID_ARGUMENT), CODE(INVALID_NULL_POINTER),
      CODE(NOT_FOUND),        CODE(OUT_OF_RESOURCES),
      CODE(INVALID_SIZE),     CODE(INVALID_ENUMERATION),
      CODE(INVALID_VALUE),    CODE(UNIMPLEMENTED),
      CODE(UNSUPPORTED),      CODE(BACKEND_FAILURE),
      CODE(UNINITIALIZED),    CODE(INVALID_NULL_HANDLE),
      CODE(INVALID_DEVICE),   CODE(SYMBOL_KIND)};
#undef CODE
  if (!Result)
    return "ok";
  auto Known = Codes.find(Result->Code);
  return Known != Codes.end() ? Known->second
                              : "code " + std::to_string(Result->Code);
}
std::string describe(std::string Text) { return Text; }
std::string describe(uint64_t Number) { return std::to_string(Number); }

/// The label comes first, so that a crash is laid to its call.
template <typename CallFn> void show(const std::string &Label, CallFn Call) {
  std::cout << Topic << ": " << Label << " | " << std::flush;
  std::cout << describe(Call()) << '\n' << std::flush;
}

void must(ol_result_t Result) {
  if (!Result)
    return;
  std::cerr << Topic << ": " << Result->Details << '\n';
  _exit(1);
}

std::string readImage(const std::string &Name) {
  std::ostringstream Bytes;
  Bytes << std::ifstream(ImageFolder + "/" + Name, std::ios::binary).rdbuf();
  return Bytes.str();
}

template <typename T> T named(T Address, const std::string &Name) {
  Names[Address] = Name;
  return Address;
}

std::string describeValue(const std::array<char, 512> &Bytes, size_t Size) {
  const std::string Text = Bytes.data();
  if (Text.size() + 1 == Size && Size > 1 &&
      std::ranges::all_of(Text, [](char C) { return C >= ' ' && C <= '~'; }))
    return '"' + Text + '"';
  const void *Address = nullptr;
  std::memcpy(static_cast<void *>(&Address), Bytes.data(), sizeof(Address));
  if (Size == sizeof(Address) && Names.contains(Address))
    return Names[Address];
  std::string Words = std::to_string(Size) + " bytes:";
  for (size_t Offset = 0; Offset < Size; Offset += sizeof(uint32_t)) {
    uint32_t Word = 0;
    std::memcpy(&Word, &Bytes[Offset], sizeof(Word));
    Words += " " + std::to_string(Word);
  }
  return Words;
}

/// Asks each question up to the first unknown one, and then asks wrongly.
template <typename Object, typename Name>
void showQueries(const std::string &Label,
                 ol_result_t (*Value)(Object, Name, size_t, void *),
                 ol_result_t (*SizeOf)(Object, Name, size_t *),
                 std::type_identity_t<Object> About, Name End) {
  std::array<char, 512> Bytes = {};
  size_t Size = 0;
  for (int Number = 0; Number <= End; ++Number)
    show(Label + " query " + std::to_string(Number), [&] {
      Bytes = {};
      ol_result_t Sized = SizeOf(About, Name(Number), &Size);
      ol_result_t Valued = Value(About, Name(Number), 511, Bytes.data());
      if (Sized || Valued)
        return describe(Sized) + ", " + describe(Valued);
      return describeValue(Bytes, Size);
    });
  const Name First = Name(0), Unknown = Name(INT32_MAX);
  const auto Wrong = [&](const char *How, ol_result_t Result) {
    show(Label + " query " + How, [&] { return Result; });
  };
  Wrong("into 1 byte", Value(About, First, 1, Bytes.data()));
  Wrong("into 0 bytes", Value(nullptr, Unknown, 0, nullptr));
  Wrong("of null", Value(nullptr, Unknown, 8, nullptr));
  Wrong("into null", Value(About, Unknown, 8, nullptr));
  Wrong("unknown", Value(About, Unknown, 8, Bytes.data()));
  Wrong("size of null", SizeOf(nullptr, Unknown, nullptr));
  Wrong("size into null", SizeOf(About, Unknown, nullptr));
}

struct Scene {
  Scene() {
    must(init());
    Gpu = named(devicesOf(OL_PLATFORM_BACKEND_CUDA).at(0), "Gpu");
    OtherGpu = named(devicesOf(OL_PLATFORM_BACKEND_CUDA).at(1), "OtherGpu");
    Host = named(devicesOf(OL_PLATFORM_BACKEND_HOST).at(0), "Host");
    must(olCreateQueue(Gpu, &Queue));
    named(Queue, "Queue");
    Memory = allocate(OL_ALLOC_TYPE_DEVICE, "Memory");
    Basic = load("Basic.cubin");
    Globals = load("Globals.cubin");
    must(olGetSymbol(Basic, "storeValue", OL_SYMBOL_KIND_KERNEL, &Kernel));
    must(olGetSymbol(Globals, "Initialized", OL_SYMBOL_KIND_GLOBAL_VARIABLE,
                     &Variable));
  }

  char *allocate(ol_alloc_type_t Type, const std::string &Name) {
    must(olMemAlloc(Gpu, Type, 1024, &Out));
    return named(static_cast<char *>(Out), Name);
  }
  ol_program_handle_t load(const std::string &Name) {
    must(tryLoad(Gpu, readImage(Name)));
    return Program;
  }
  ol_result_t tryLoad(ol_device_handle_t Device, const std::string &Image) {
    return olCreateProgram(Device, Image.data(), Image.size(), &Program);
  }
  std::string isValid(ol_device_handle_t Device, const std::string &Image) {
    ol_result_t Result =
        olIsValidBinary(Device, Image.data(), Image.size(), &Flag);
    return Result ? describe(Result) : describe(Flag);
  }
  std::string firstWords(const void *From) {
    std::array<char, 512> Bytes = {};
    must(olSyncQueue(Queue));
    must(olMemcpy(nullptr, Bytes.data(), Host, From, Gpu, 16));
    return describeValue(Bytes, 16);
  }
  ol_result_t store(Grid Shape) {
    return launch(Queue, Gpu, Kernel, &Shape, Memory, 7U);
  }

  void platformsAndDevices();
  void allocations();
  void copies();
  void fills();
  void registrations();
  void queuesAndEvents();
  void programs();
  void launches();
  void ofThisGeneration();

  static constexpr Grid One = line(1, 4);
  ol_device_handle_t Gpu, OtherGpu, Host;
  ol_queue_handle_t Queue;
  ol_program_handle_t Basic, Globals;
  ol_symbol_handle_t Kernel, Variable;
  char *Memory;
  alignas(16) char Buffer[4096] = "abcdefghijklmnopq";
  // For outputs.
  void *Out;
  size_t Size;
  bool Flag;
  ol_program_handle_t Program;
  ol_symbol_handle_t Symbol;
  ol_queue_handle_t NewQueue;
  ol_event_handle_t Event;
};

void Scene::platformsAndDevices() {
  SHOW(olIterateDevices(nullptr, nullptr));
  SHOW(devicesOf(OL_PLATFORM_BACKEND_CUDA).size());
  SHOW(devicesOf(OL_PLATFORM_BACKEND_HOST).size());
  show("first device", [&] {
    must(olIterateDevices(
        [](ol_device_handle_t First, void *Slot) {
          *static_cast<void **>(Slot) = First;
          return false;
        },
        static_cast<void *>(&Out)));
    return Names[Out];
  });
  auto Platform = named(
      ask<ol_platform_handle_t>(olGetDeviceInfo, Gpu, OL_DEVICE_INFO_PLATFORM),
      "Platform");
  showQueries("Platform", olGetPlatformInfo, olGetPlatformInfoSize, Platform,
              OL_PLATFORM_INFO_LAST);
  showQueries("Gpu", olGetDeviceInfo, olGetDeviceInfoSize, Gpu,
              OL_DEVICE_INFO_LAST);
  // The host's other answers depend on the machine.
  SHOW(ask<uint32_t>(olGetDeviceInfo, Host, OL_DEVICE_INFO_TYPE));
  SHOW(
      ask<uint32_t>(olGetDeviceInfo, Host, OL_DEVICE_INFO_MAX_WORK_GROUP_SIZE));
}

void Scene::allocations() {
  constexpr auto Device = OL_ALLOC_TYPE_DEVICE;
  SHOW(olMemAlloc(nullptr, Device, 0, nullptr));
  SHOW(olMemAlloc(nullptr, Device, 1, nullptr));
  SHOW(olMemAlloc(Gpu, Device, 1, nullptr));
  SHOW(olMemAlloc(nullptr, OL_ALLOC_TYPE_HOST, 0, nullptr));
  SHOW(olMemAlloc(nullptr, OL_ALLOC_TYPE_HOST, 1, nullptr));
  SHOW(olMemAlloc(nullptr, OL_ALLOC_TYPE_LAST, 1, &Out));
  SHOW(olMemAlloc(Gpu, OL_ALLOC_TYPE_LAST, 1, nullptr));
  SHOW(olMemAlloc(Gpu, Device, size_t{1} << 40, &Out));
  SHOW(olMemAlloc(OtherGpu, Device, 1, &Out));
  SHOW(olMemFree(Out));
  for (auto [Type, Name] : {std::pair{OL_ALLOC_TYPE_HOST, "Pinned"},
                            {OL_ALLOC_TYPE_MANAGED, "Managed"},
                            {Device, "Own"}})
    showQueries(Name, olGetMemInfo, olGetMemInfoSize, allocate(Type, Name) + 5,
                OL_MEM_INFO_LAST);
  SHOW(olGetMemInfoSize(Buffer, OL_MEM_INFO_BASE, &Size));
  SHOW(olGetMemInfoSize(Buffer, OL_MEM_INFO_LAST, &Size));
  SHOW(olMemFree(nullptr));
  SHOW(olMemFree(Buffer));
  SHOW(olMemFree(Memory + 1));
  SHOW(olMemFree(Memory));
  SHOW(olMemFree(Memory));
  SHOW(olGetMemInfoSize(Memory, OL_MEM_INFO_BASE, &Size));
}

void Scene::copies() {
  SHOW(olMemcpy(Queue, nullptr, nullptr, nullptr, Gpu, 1));
  SHOW(olMemcpy(Queue, nullptr, Gpu, nullptr, nullptr, 1));
  SHOW(olMemcpy(Queue, Memory, Gpu, Buffer, nullptr, 1));
  SHOW(olMemcpy(Queue, nullptr, Gpu, Buffer, Host, 1));
  SHOW(olMemcpy(Queue, Memory, Gpu, nullptr, Host, 1));
  SHOW(olMemcpy(Queue, Memory, Gpu, Buffer, Host, 0));
  SHOW(olMemcpy(Queue, Memory, Gpu, Buffer, Host, 16));
  SHOW(firstWords(Memory));
  SHOW(olMemcpy(Queue, Memory + 32, Gpu, Memory, Gpu, 16));
  SHOW(firstWords(Memory + 32));
  SHOW(olMemcpy(nullptr, Buffer + 32, Host, Buffer, Host, 16));
  SHOW(olMemcpy(Queue, Buffer + 64, Host, Buffer, Host, 16));
  must(olMemAlloc(OtherGpu, OL_ALLOC_TYPE_DEVICE, 16, &Out));
  SHOW(olMemcpy(nullptr, Out, OtherGpu, Memory, Gpu, 16));
  SHOW(olMemcpy(nullptr, Memory + 64, Gpu, Out, OtherGpu, 16));
  SHOW(firstWords(Memory + 64));
  SHOW(olMemcpy(nullptr, Memory + 1, Gpu, Memory, Gpu, 16));
  SHOW(olMemcpy(nullptr, Memory, Gpu, Buffer, Host, 1025));
  must(olMemFree(Memory));
  SHOW(olMemcpy(nullptr, Memory, Gpu, Buffer, Host, 16));
}

void Scene::fills() {
  SHOW(olMemFill(Queue, nullptr, 3, nullptr, 16));
  SHOW(olMemFill(Queue, nullptr, 4, Buffer, 16));
  SHOW(olMemFill(Queue, Memory, 4, nullptr, 16));
  SHOW(olMemFill(Queue, Memory, 4, Buffer, 0));
  for (size_t Length : {1, 2, 3, 4, 8, 17})
    show("pattern of " + std::to_string(Length), [&] {
      must(olMemFill(Queue, Memory, Length, Buffer, Length * 20));
      return firstWords(Memory + 1);
    });
  SHOW(olMemFill(Queue, Memory, 4, Buffer, 2048));
}

void Scene::registrations() {
  SHOW(pin(nullptr, nullptr, 0, nullptr));
  SHOW(pin(nullptr, nullptr, 1, nullptr));
  SHOW(pin(Gpu, nullptr, 1, &Out));
  SHOW(pin(Gpu, Buffer, 1, nullptr));
  SHOW(unpin(nullptr, nullptr));
  SHOW(unpin(Gpu, nullptr));
  SHOW(unpin(Gpu, Buffer));
  SHOW(pin(Gpu, Buffer, 1024, &Out));
  SHOW(Out == Buffer);
  SHOW(pin(Gpu, Buffer + 16, 16, &Out));
  SHOW(Out == Buffer + 16);
  SHOW(pin(Gpu, Buffer + 1000, 100, &Out));
  SHOW(unpin(Gpu, Buffer + 16));
  SHOW(unpin(Gpu, Buffer));
  SHOW(unpin(Gpu, Buffer));
}

void Scene::queuesAndEvents() {
  SHOW(olCreateQueue(nullptr, nullptr));
  SHOW(olCreateQueue(Gpu, nullptr));
  SHOW(olDestroyQueue(nullptr));
  SHOW(olSyncQueue(nullptr));
  SHOW(olSyncQueue(Queue));
  showQueries("Queue", olGetQueueInfo, olGetQueueInfoSize, Queue,
              OL_QUEUE_INFO_LAST);
  SHOW(createEvent(nullptr, nullptr));
  SHOW(createEvent(Queue, nullptr));
  SHOW(olSyncEvent(nullptr));
  SHOW(olDestroyEvent(nullptr));

  static std::atomic<bool> Open = false;
  const auto Wait = [](void *) { Open.wait(false); };
  SHOW(olLaunchHostFunction(nullptr, nullptr, nullptr));
  SHOW(olLaunchHostFunction(Queue, nullptr, nullptr));
  SHOW(olLaunchHostFunction(Queue, Wait, nullptr));
  SHOW(createEvent(Queue, &Event));
  SHOW(ask<bool>(olGetQueueInfo, Queue, OL_QUEUE_INFO_EMPTY));
  SHOW(ask<bool>(olGetEventInfo, Event, OL_EVENT_INFO_IS_COMPLETE));
  SHOW(olCreateQueue(OtherGpu, &NewQueue));
  ol_event_handle_t Events[] = {Event, nullptr};
  SHOW(olWaitEvents(nullptr, nullptr, 0));
  SHOW(olWaitEvents(NewQueue, nullptr, 0));
  SHOW(olWaitEvents(NewQueue, Events, 0));
  SHOW(olWaitEvents(NewQueue, Events, 1));
  SHOW(olWaitEvents(NewQueue, Events, 2));
  SHOW(olWaitEvents(Queue, Events, 1));
  Open = true;
  Open.notify_all();
  SHOW(olSyncEvent(Event));
  SHOW(olSyncQueue(Queue));
  showQueries("Event", olGetEventInfo, olGetEventInfoSize, Event,
              OL_EVENT_INFO_LAST);
  SHOW(olDestroyEvent(Event));
  SHOW(olDestroyQueue(NewQueue));
}

void Scene::programs() {
  constexpr auto AsKernel = OL_SYMBOL_KIND_KERNEL;
  constexpr auto AsVariable = OL_SYMBOL_KIND_GLOBAL_VARIABLE;
  SHOW(olCreateProgram(nullptr, nullptr, 0, nullptr));
  SHOW(olCreateProgram(Gpu, nullptr, 1, &Program));
  SHOW(olCreateProgram(Gpu, Buffer, 1, nullptr));
  SHOW(olIsValidBinary(nullptr, nullptr, 0, nullptr));
  SHOW(olIsValidBinary(Gpu, nullptr, 1, &Flag));
  SHOW(olIsValidBinary(Gpu, Buffer, 1, nullptr));
  SHOW(isValid(Gpu, ""));
  SHOW(isValid(Gpu, "text"));
  for (std::string Name : {"cubin", "ptx", "bin", "so"})
    show("validity of Globals." + Name,
         [&] { return isValid(Gpu, readImage("Globals." + Name)); });
  SHOW(tryLoad(Gpu, "text"));
  SHOW(tryLoad(Gpu, readImage("Globals.so")));
  SHOW(tryLoad(Gpu, readImage("Globals.bin")));

  SHOW(olGetSymbol(nullptr, nullptr, AsKernel, nullptr));
  SHOW(olGetSymbol(Basic, nullptr, AsKernel, &Symbol));
  SHOW(olGetSymbol(Basic, "storeValue", AsKernel, nullptr));
  SHOW(olGetSymbol(Basic, "storeValue", OL_SYMBOL_KIND_LAST, &Symbol));
  SHOW(olGetSymbol(Basic, "absent", AsKernel, &Symbol));
  SHOW(olGetSymbol(Basic, "absent", AsVariable, &Symbol));
  SHOW(olGetSymbol(Globals, "Table", AsKernel, &Symbol));
  SHOW(olGetSymbol(Basic, "storeValue", AsKernel, &Symbol));
  SHOW(Symbol == Kernel);
  SHOW(firstWords(named(ask<void *>(olGetSymbolInfo, Variable,
                                    OL_SYMBOL_INFO_GLOBAL_VARIABLE_ADDRESS),
                        "its address")));
  showQueries("Kernel", olGetSymbolInfo, olGetSymbolInfoSize, Kernel,
              OL_SYMBOL_INFO_LAST);
  showQueries("Variable", olGetSymbolInfo, olGetSymbolInfoSize, Variable,
              OL_SYMBOL_INFO_LAST);
  SHOW(olDestroyProgram(nullptr));
  SHOW(olDestroyProgram(Globals));
  SHOW(tryLoad(Gpu, ""));
}

void Scene::launches() {
  SHOW(launch(Queue, nullptr, Kernel, nullptr, Memory, 7U));
  SHOW(launch(Queue, Gpu, nullptr, nullptr, Memory, 7U));
  SHOW(launch(Queue, Gpu, Kernel, nullptr, Memory, 7U));
  SHOW(launch(Queue, OtherGpu, Kernel, &One, Memory, 7U));
  SHOW(launch(Queue, Gpu, Variable, &One));
  SHOW(launch(Queue, Gpu, Variable, &One) ==
       launch(Queue, Gpu, Variable, &One));
  SHOW(launch(nullptr, Gpu, Kernel, &One, Memory, 5U));
  SHOW(firstWords(Memory));
  SHOW(store(line(2, 1, 1024)));
  SHOW(firstWords(Memory));
  SHOW(store({0, {1, 1, 1}, {4, 1, 1}, 0}));
  SHOW(store({1, {1, 0, 0}, {4, 0, 0}, 0}));
  SHOW(store(line(0, 1)));
  SHOW(store({3, {1, 65536, 1}, {1, 1, 1}, 0}));
  SHOW(store(line(1, 1, 1 << 20)));
  SHOW(olCalculateOptimalOccupancy(nullptr, Kernel, 0, nullptr));
  SHOW(olCalculateOptimalOccupancy(Gpu, nullptr, 0, nullptr));
  SHOW(olCalculateOptimalOccupancy(Gpu, Kernel, 0, nullptr));
  SHOW(olCalculateOptimalOccupancy(Gpu, Variable, 0, &Size));
  SHOW(olCalculateOptimalOccupancy(Gpu, Kernel, 0, &Size));
  SHOW(Size);
  must(olMemAlloc(Gpu, OL_ALLOC_TYPE_DEVICE, 1 << 16, &Out));
  Memory = static_cast<char *>(Out);
  SHOW(store(line(1, 2048)));
  SHOW(launch(Queue, Gpu, Kernel, &One, Memory, uint16_t{7}));
  SHOW(launch(Queue, Gpu, Kernel, &One, Memory, 7U, 8U));
}

#if LLVM_GENERATION == 22

void Scene::ofThisGeneration() {
  SHOW(olLaunchKernel(nullptr, nullptr, nullptr, nullptr, 8, nullptr));
  SHOW(olLaunchKernel(nullptr, nullptr, nullptr, nullptr, 0, nullptr));
  SHOW(olLaunchKernel(Queue, Gpu, Kernel, nullptr, 0, &One));
  SHOW(olMemRegister(Gpu, Buffer, 16, UINT32_MAX, &Out));
  SHOW(Out == Buffer);
}

#else

void Scene::ofThisGeneration() {
  constexpr auto Device = OL_ALLOC_TYPE_DEVICE;
  SHOW(olMemAllocAligned(nullptr, Device, 0, 0, nullptr));
  SHOW(olMemAllocAligned(nullptr, Device, 1, 0, nullptr));
  SHOW(olMemAllocAligned(nullptr, Device, 1, 3, nullptr));
  SHOW(olMemAllocAligned(nullptr, Device, 1, 4, nullptr));
  SHOW(olMemAllocAligned(Gpu, Device, 1, 4, nullptr));
  SHOW(olMemAllocAligned(Gpu, Device, 1, 256, &Out));
  SHOW(olMemAllocAligned(Gpu, OL_ALLOC_TYPE_HOST, 1, 256, &Out));
  SHOW(olMemAllocAligned(Gpu, Device, 1, 1 << 28, &Out));

  const void *Range = allocate(OL_ALLOC_TYPE_MANAGED, "Managed");
  Size = 16;
  SHOW(olMemPrefetch(nullptr, 1, nullptr, &Size, 4));
  SHOW(olMemPrefetch(nullptr, 1, &Range, nullptr, 4));
  SHOW(olMemPrefetch(nullptr, 1, &Range, &Size, 4));
  SHOW(olMemPrefetch(nullptr, 1, &Range, &Size, 1));
  SHOW(olMemPrefetch(Queue, 0, nullptr, nullptr, 0));
  SHOW(olMemPrefetch(Queue, 1, &Range, &Size, 1));
  SHOW(olMemPrefetch(Queue, 1, &Range, &Size, 3));
  SHOW(olMemRegister(Gpu, Buffer, 16, 0, &Out));
  SHOW(Out == nullptr);
  SHOW(olMemUnregister(Gpu, Buffer, 0));

  auto Platform =
      ask<ol_platform_handle_t>(olGetDeviceInfo, Gpu, OL_DEVICE_INFO_PLATFORM);
  const auto Handler = [](void *, unsigned) { return 0U; };
  SHOW(olPlatformRegisterRPCCallback(nullptr, nullptr));
  SHOW(olPlatformRegisterRPCCallback(Platform, nullptr));
  SHOW(olPlatformRegisterRPCCallback(Platform, Handler));

  must(olSyncQueue(Queue));
  SHOW(olQueryQueue(nullptr, nullptr));
  SHOW(olQueryQueue(Queue, nullptr));
  SHOW(olQueryQueue(Queue, &Flag));
  SHOW(Flag);

  uint32_t Count = 0;
  SHOW(olGetKernelMaxCooperativeGroupCount(Gpu, nullptr, nullptr, nullptr));
  SHOW(olGetKernelMaxCooperativeGroupCount(Gpu, Kernel, nullptr, &Count));
  SHOW(olGetKernelMaxCooperativeGroupCount(Gpu, Variable, &One, &Count));
  SHOW(olGetKernelMaxCooperativeGroupCount(Gpu, Kernel, &One, &Count));
  SHOW(Count);
  void *Args[] = {static_cast<void *>(&Memory), &Count};
  const size_t Sizes[] = {8, 4};
  const Grid TooMany = line(Count + 1, 1);
  const ol_kernel_launch_prop_t
      Together[] = {{OL_KERNEL_LAUNCH_PROP_TYPE_IS_COOPERATIVE, &Flag},
                    OL_KERNEL_LAUNCH_PROP_END},
      Unknown[] = {{OL_KERNEL_LAUNCH_PROP_TYPE_LAST, &Flag},
                   OL_KERNEL_LAUNCH_PROP_END};
  SHOW(olLaunchKernel(Queue, nullptr, Kernel, &One, nullptr, 2, Args, nullptr));
  SHOW(olLaunchKernel(Queue, Gpu, Kernel, &One, nullptr, 2, nullptr, nullptr));
  SHOW(olLaunchKernel(Queue, Gpu, Kernel, &One, Unknown, 2, Args, Sizes));
  SHOW(olLaunchKernel(Queue, Gpu, Kernel, &One, Together, 2, Args, Sizes));
  SHOW(olLaunchKernel(Queue, Gpu, Kernel, &TooMany, Together, 2, Args, Sizes));

  ol_event_handle_t Timed = nullptr, Other = nullptr;
  float Time = 0;
  SHOW(olCreateEvent(Queue, OL_EVENT_FLAGS_LAST, &Event));
  SHOW(olCreateEvent(Queue, OL_EVENT_FLAGS_ENABLE_PROFILING, &Timed));
  // This comes last, since upstream leaves the other GPU's context current.
  must(olCreateQueue(OtherGpu, &NewQueue));
  SHOW(olCreateEvent(NewQueue, OL_EVENT_FLAGS_ENABLE_PROFILING, &Other));
  must(olSyncQueue(Queue));
  must(olSyncQueue(NewQueue));
  SHOW(olGetEventElapsedTime(Timed, nullptr, nullptr));
  SHOW(olGetEventElapsedTime(Timed, Timed, nullptr));
  SHOW(olGetEventElapsedTime(Timed, Timed, &Time));
  SHOW(olGetEventElapsedTime(Event, Timed, &Time));
  SHOW(olGetEventElapsedTime(Timed, Other, &Time));
}

#endif

void lifecycle() {
  size_t Size = 0;
  SHOW(olSyncQueue(nullptr));
  SHOW(olMemFree(nullptr));
  SHOW(olMemcpy(nullptr, nullptr, nullptr, nullptr, nullptr, 0));
  SHOW(olGetDeviceInfoSize(nullptr, OL_DEVICE_INFO_LAST, &Size));
  SHOW(init());
  SHOW(init());
  SHOW(olShutDown());
  SHOW(olSyncQueue(nullptr));
  SHOW(olShutDown());
  SHOW(olSyncQueue(nullptr));
  SHOW(olShutDown());
#if LLVM_GENERATION == 23
  const auto Wanted = OL_PLATFORM_BACKEND_HOST;
  const ol_init_args_t HostOnly = {sizeof(HostOnly), 1, &Wanted};
  const ol_init_args_t TooSmall = {1, 0, nullptr};
  SHOW(olInit(&HostOnly));
  SHOW(devicesOf(OL_PLATFORM_BACKEND_CUDA).size());
  SHOW(olShutDown());
  SHOW(olInit(&TooSmall));
#endif
}

template <typename BodyFn> void inOwnProcess(const char *Name, BodyFn Body) {
  Topic = Name;
  const pid_t Child = fork();
  if (Child == 0) {
    alarm(60);
    Body();
    _exit(0);
  }
  int Status = 0;
  if (waitpid(Child, &Status, 0) != Child ||
      (WIFEXITED(Status) && WEXITSTATUS(Status) != 0))
    std::exit(1);
  if (WIFSIGNALED(Status))
    std::cout << "crash\n" << std::flush;
}

template <typename BodyFn> void inScene(const char *Name, BodyFn Body) {
  inOwnProcess(Name, [&] {
    Scene Fresh;
    std::invoke(Body, Fresh);
  });
}

} // namespace

int main(int Count, char **Arguments) try {
  if (Count != 2)
    return 2;
  ImageFolder = Arguments[1];
  const rlimit NoCores = {};
  setrlimit(RLIMIT_CORE, &NoCores);

  inOwnProcess("lifecycle", lifecycle);
  inScene("devices", &Scene::platformsAndDevices);
  inScene("allocations", &Scene::allocations);
  inScene("copies", &Scene::copies);
  inScene("fills", &Scene::fills);
  inScene("fills", [](Scene &S) {
    SHOW(olMemFill(nullptr, S.Memory, 4, S.Buffer, 16));
  });
  inScene("fills", [](Scene &S) {
    SHOW(olMemFill(S.Queue, S.Memory, 0, S.Buffer, 16));
  });
  inScene("registrations", &Scene::registrations);
  inScene("queues", &Scene::queuesAndEvents);
  inScene("programs", &Scene::programs);
  inScene("launches", &Scene::launches);
  inScene("generation", &Scene::ofThisGeneration);
  return 0;
} catch (const std::exception &Error) {
  std::cerr << Error.what() << '\n';
  return 1;
}
