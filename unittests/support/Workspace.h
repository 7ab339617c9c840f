// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A context and a queue on one device, and short ways to make things in them.
// Whatever a test leaves behind goes with the context.

#ifndef OFFLOAD_UNITTESTS_SUPPORT_WORKSPACE_H
#define OFFLOAD_UNITTESTS_SUPPORT_WORKSPACE_H

#include "support/Process.h"
#include "support/Session.h"

#include <algorithm>
#include <list>
#include <map>
#include <mutex>

namespace offload::test {

constexpr size_t KiB = 1 << 10, MiB = 1 << 20;
constexpr ol_alloc_type_t AllKinds[] = {
    OL_ALLOC_TYPE_HOST, OL_ALLOC_TYPE_DEVICE, OL_ALLOC_TYPE_MANAGED};

using Grid = ol_kernel_launch_size_args_t;
constexpr Grid line(uint32_t Groups, uint32_t GroupSize, size_t Dynamic = 0) {
  return {1, {Groups, 1, 1}, {GroupSize, 1, 1}, Dynamic};
}
constexpr Grid OneItem = line(1, 1), OneGroup = line(1, 64);

class Workspace {
public:
  /// The queue and the helpers are on the first device.
  explicit Workspace(std::vector<ol_device_handle_t> Devices);
  explicit Workspace(ol_device_handle_t Device)
      : Workspace(std::vector{Device}) {}
  Workspace(const Workspace &) = delete;
  ~Workspace();

  ol_result_t destroyContext();

  ol_queue_handle_t newQueue() const;
  static ol_event_handle_t
  newEvent(ol_queue_handle_t On, ol_event_flags_t Flags = OL_EVENT_FLAGS_NONE);
  /// Makes \p Waiter wait for what \p Source has now.
  static void chain(ol_queue_handle_t Source, ol_queue_handle_t Waiter);
  /// \p Body lives as long as the workspace.
  void onHost(ol_queue_handle_t On, std::function<void()> Body);
  /// What \p Body submits to the queues, as a graph.
  static olx_graph_handle_t record(const std::vector<ol_queue_handle_t> &Queues,
                                   const std::function<void()> &Body);
  /// Runs a kernel on another queue, as a chance for wrongly released work.
  void runElsewhere();

  ol_result_t tryAllocate(ol_alloc_type_t Kind, size_t Size, void **Out) const;
  template <typename T = uint32_t>
  T *allocate(size_t Count, ol_alloc_type_t Kind = OL_ALLOC_TYPE_DEVICE) const {
    void *Memory = nullptr;
    must(tryAllocate(Kind, Count * sizeof(T), &Memory));
    return static_cast<T *>(Memory);
  }
  /// Zeroed memory that the test and the device can both use in place.
  template <typename T = uint32_t>
  T *shared(size_t Count = 1, ol_alloc_type_t Kind = OL_ALLOC_TYPE_HOST) const {
    T *Memory = allocate<T>(Count, Kind);
    std::fill_n(Memory, Count, T{});
    return Memory;
  }

  ol_result_t upload(ol_queue_handle_t On, void *To, const void *From,
                     size_t Size) const {
    return olMemcpy(On, To, Device, From, nullptr, Size);
  }
  ol_result_t download(ol_queue_handle_t On, void *To, const void *From,
                       size_t Size) const {
    return olMemcpy(On, To, nullptr, From, Device, Size);
  }
  /// Reads memory of any kind after the work in `Queue`.
  template <typename T> std::vector<T> read(const T *From, size_t Count) const {
    std::vector<T> Values(Count);
    must(download(Queue, Values.data(), From, Count * sizeof(T)));
    must(olSyncQueue(Queue));
    return Values;
  }
  template <typename T>
  static ol_result_t fill(ol_queue_handle_t On, T *To,
                          std::type_identity_t<T> Value, size_t Count = 1) {
    return olMemFill(On, To, sizeof(T), &Value, Count * sizeof(T));
  }

  ol_result_t tryLoad(std::string_view Image, ol_program_handle_t *Out) const;
  ol_program_handle_t load(std::string_view Image) const;
  /// Loads `images/<Name>.bin` once.
  ol_program_handle_t program(const std::string &Name);
  static ol_symbol_handle_t
  symbol(ol_program_handle_t Program, const char *Name,
         ol_symbol_kind_t Kind = OL_SYMBOL_KIND_KERNEL);
  ol_symbol_handle_t kernel(const char *Name, const char *Image = "Basic") {
    return symbol(program(Image), Name);
  }
  ol_symbol_handle_t variable(const char *Name) {
    return symbol(program("Globals"), Name, OL_SYMBOL_KIND_GLOBAL_VARIABLE);
  }

  template <typename... Ts>
  ol_result_t launchWith(const ol_kernel_launch_prop_t *Properties,
                         ol_queue_handle_t On, ol_symbol_handle_t Kernel,
                         const Grid &Shape, Ts... Values) const {
    void *Pointers[] = {static_cast<void *>(&Values)..., nullptr};
    // NOLINTNEXTLINE(bugprone-sizeof-expression): pointers are arguments too.
    const size_t Sizes[] = {sizeof(Ts)..., 0};
    return olLaunchKernel(On, Device, Kernel, &Shape, Properties, sizeof...(Ts),
                          Pointers, Sizes);
  }
  template <typename... Ts>
  ol_result_t launch(ol_queue_handle_t On, ol_symbol_handle_t Kernel,
                     const Grid &Shape, Ts... Values) const {
    return launchWith(nullptr, On, Kernel, Shape, Values...);
  }

  template <typename T> T deviceInfo(ol_device_info_t Question) const {
    return ask<T>(olGetDeviceInfo, Device, Question);
  }

  /// Whether its kernels can use plain memory, as on some GPUs.
  bool reachesPageableMemory() const;

  /// Allocates, launches and copies on `Queue`, and checks the result.
  void expectWorking();

  ol_device_handle_t Device;
  ol_context_handle_t Context = nullptr;
  ol_queue_handle_t Queue = nullptr;

private:
  std::mutex Mutex;
  std::map<std::string, ol_program_handle_t> LoadedPrograms;
  std::list<std::function<void()>> KeptFunctions;
};

/// A workspace on the device under test.
class DeviceTest : public testing::Test, public Workspace {
protected:
  DeviceTest();
  ol_device_handle_t Host = hostDevice();
};

struct RestartedLibrary {
  RestartedLibrary() { closeSession(); }
};

/// Batches form even on a simulator.
struct EagerBatching : RestartedLibrary {
  ~EagerBatching() { closeSession(); }
  const ScopedVariable Setting{"OFFLOAD_BATCHING", "eager"};
};

/// For tests that count the driver's calls or objects. A worker may still be
/// releasing what an earlier test left, and a shutdown waits for that.
class CountingTest : RestartedLibrary, public DeviceTest {};

} // namespace offload::test

#endif // OFFLOAD_UNITTESTS_SUPPORT_WORKSPACE_H
