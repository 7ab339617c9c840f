// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Workspace.h"

#include "simulators/intel/FakeXe.h"
#include "support/Images.h"
#include "support/LoadedLibrary.h"

#include <utility>

namespace offload::test {
namespace {

ol_device_handle_t openDeviceUnderTest() {
  openSession();
  return deviceUnderTest();
}

} // namespace

Workspace::Workspace(std::vector<ol_device_handle_t> Devices)
    : Device(Devices.at(0)) {
  must(olCreateContext(Devices.size(), Devices.data(), &Context));
  Queue = newQueue();
}

Workspace::~Workspace() {
  if (Context)
    EXPECT_OK(destroyContext());
}

ol_result_t Workspace::destroyContext() {
  return olDestroyContext(std::exchange(Context, nullptr));
}

ol_queue_handle_t Workspace::newQueue() const {
  ol_queue_handle_t Made = nullptr;
  must(olCreateQueue(Context, Device, &Made));
  return Made;
}

ol_event_handle_t Workspace::newEvent(ol_queue_handle_t On,
                                      ol_event_flags_t Flags) {
  ol_event_handle_t Made = nullptr;
  must(olCreateEvent(On, Flags, &Made));
  return Made;
}

void Workspace::chain(ol_queue_handle_t Source, ol_queue_handle_t Waiter) {
  ol_event_handle_t Event = newEvent(Source);
  must(olWaitEvents(Waiter, &Event, 1));
  must(olDestroyEvent(Event));
}

void Workspace::onHost(ol_queue_handle_t On, std::function<void()> Body) {
  std::unique_lock Held(Mutex);
  auto &Kept = KeptFunctions.emplace_back(std::move(Body));
  Held.unlock();
  const auto Run = [](void *Function) {
    EXPECT_NO_THROW((*static_cast<std::function<void()> *>(Function))());
  };
  must(olLaunchHostFunction(On, Run, &Kept));
}

olx_graph_handle_t
Workspace::record(const std::vector<ol_queue_handle_t> &Queues,
                  const std::function<void()> &Body) {
  olx_graph_handle_t Graph = nullptr;
  must(olxBeginGraph(Queues.size(), Queues.data(), &Graph));
  Body();
  must(olxEndGraph(Graph));
  return Graph;
}

void Workspace::runElsewhere() {
  ol_queue_handle_t Other = newQueue();
  for (int Round = 0; Round < 20; ++Round) {
    must(launch(Other, kernel("doNothing"), OneItem));
    must(olSyncQueue(Other));
  }
  must(olDestroyQueue(Other));
}

ol_result_t Workspace::tryAllocate(ol_alloc_type_t Kind, size_t Size,
                                   void **Out) const {
  return Kind == OL_ALLOC_TYPE_HOST
             ? olMemAllocHost(Context, Device, Size, Out)
             : olMemAlloc(Context, Device, Kind, Size, Out);
}

ol_result_t Workspace::tryLoad(std::string_view Image,
                               ol_program_handle_t *Out) const {
  // Exactly sized and freed at once, so that ASan sees any other read.
  const std::vector<char> Copy(Image.begin(), Image.end());
  return olCreateProgram(Context, Device, Copy.empty() ? "" : Copy.data(),
                         Copy.size(), Out);
}

ol_program_handle_t Workspace::load(std::string_view Image) const {
  ol_program_handle_t Loaded = nullptr;
  must(tryLoad(Image, &Loaded));
  return Loaded;
}

ol_program_handle_t Workspace::program(const std::string &Name) {
  const std::lock_guard Held(Mutex);
  ol_program_handle_t &Loaded = LoadedPrograms[Name];
  if (!Loaded)
    Loaded = load(readImage(Name + ".bin"));
  return Loaded;
}

ol_symbol_handle_t Workspace::symbol(ol_program_handle_t Program,
                                     const char *Name, ol_symbol_kind_t Kind) {
  ol_symbol_handle_t Found = nullptr;
  must(olGetSymbol(Program, std::string(Name).c_str(), Kind, &Found));
  return Found;
}

bool Workspace::reachesPageableMemory() const {
  bool Reaches = false;
  must(olMemIsAccessible(nullptr, Device, &Reaches, 1, &Reaches));
  return Reaches;
}

void Workspace::expectWorking() {
  uint32_t *Out = allocate(64);
  must(fill(Queue, Out, 0, 64));
  must(launch(Queue, kernel("storeIds"), OneGroup, Out));
  const std::vector<uint32_t> Found = read(Out, 64);
  // Below Intel's real driver no kernel runs, and a failure would change how a
  // test ends.
  if (!FIND_PRELOADED(fakeXeKernels))
    EXPECT_EQ(Found, sequence(64));
  must(olMemFree(Context, Out));
}

DeviceTest::DeviceTest() : Workspace(openDeviceUnderTest()) {}

} // namespace offload::test
