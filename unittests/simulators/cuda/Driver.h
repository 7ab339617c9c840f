// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The fake driver's state, all under one lock.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_CUDA_DRIVER_H
#define OFFLOAD_UNITTESTS_SIMULATORS_CUDA_DRIVER_H

#include "Gpu.h"
#include "ptx/Interpreter.h"

#include <optional>

namespace fakecuda {

struct Event {
  Gpu &Owner;
  bool Timed;
  /// Of the last recording. Earlier ones live on in the waits for them.
  Point Recorded;
  std::shared_ptr<std::chrono::steady_clock::time_point> Time;
  /// Set if the last recording was captured.
  std::shared_ptr<Capture> Captured;
};

struct Module {
  Gpu &Owner;
  ptx::Program Code;
  std::vector<AllocationRef> Variables;
  std::map<std::string, CUfunction> Kernels;
};

struct Kernel {
  Gpu &Owner;
  std::shared_ptr<Module> Home;
  const ptx::Function &Code;
  int MaxDynamicShared;
};

/// Its nodes run one after another, in an order that their edges allow.
struct Graph {
  struct Node {
    CUgraphNode Handle;
    std::vector<CUgraphNode> After;
    std::function<CUresult()> Run;
    /// Null unless it is a kernel's.
    CUfunction Function = nullptr;
    ptx::Launch Work = {};
    /// Null unless it records an event.
    CUevent Recorded = nullptr;
  };

  Gpu &Owner;
  std::vector<Node> Nodes = {};
  Point LastRun = {};
};

/// Handles are never used twice, so that stale ones are always caught.
uintptr_t nextHandle();

template <typename Handle, typename T>
class HandleTable : public std::map<Handle, std::shared_ptr<T>> {
public:
  template <typename... Ts> Handle add(Ts &&...Fields) {
    const auto Key = reinterpret_cast<Handle>(nextHandle());
    this->emplace(Key, std::make_shared<T>(std::forward<Ts>(Fields)...));
    return Key;
  }
  size_t removeAllOf(const Gpu &Owner) {
    return std::erase_if(
        *this, [&](auto &Entry) { return &Entry.second->Owner == &Owner; });
  }
};

struct PlannedFailure {
  std::optional<std::string> Function;
  uint64_t Skip = 0, Count = 0;
  CUresult Result = CUDA_SUCCESS;
};

struct Driver {
  enum class Phase { Unstarted, Running, Exiting, Forked };

  void reportViolation(std::string_view Function, const std::string &What);
  /// What a call that needs a running driver returns now.
  CUresult status() const;
  CUresult start();
  void destroyContext(Lock &Held, Gpu &Owner);

  std::mutex Mutex;
  std::condition_variable Progress;
  Phase State = Phase::Unstarted;
  bool CallbackRunning = false;

  std::array<Gpu, limits::NumGpus> Gpus;
  std::vector<Gpu *> VisibleGpus;
  AddressSpace Memory;
  HandleTable<CUstream, Stream> Streams;
  HandleTable<CUevent, Event> Events;
  HandleTable<CUmodule, Module> Modules;
  HandleTable<CUfunction, Kernel> Kernels;
  HandleTable<CUgraph, Graph> Graphs;
  HandleTable<CUgraphExec, Graph> ReadyGraphs;

  std::map<std::string_view, uint64_t> CallCounts;
  std::vector<std::shared_ptr<Capture>> Captures;
  PlannedFailure Plan;
  bool StreamsLendContext = true;
  size_t Violations = 0, Leaks = 0;
};

Driver &driver();

/// Locks nothing in a forked child, where the lock's owner may be gone and
/// every call fails at once.
Lock lockDriver();

/// Prints a line on stderr.
void note(const std::string &Text);

} // namespace fakecuda

#endif // OFFLOAD_UNITTESTS_SIMULATORS_CUDA_DRIVER_H
