// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Driver.h"

#include "Concat.h"
#include "FakeCuda.h"

#include <algorithm>
#include <cstdio>
#include <pthread.h>
#include <unistd.h>

namespace fakecuda {
namespace {

bool IsForkedChild = false;

/// The list ends at its first entry that names no GPU.
std::vector<Gpu *> findVisibleGpus(Driver &State) {
  const char *Setting = std::getenv("CUDA_VISIBLE_DEVICES");
  std::istringstream List(Setting ? Setting : "0,1");
  std::vector<Gpu *> Visible;
  for (int Index = 0; List >> Index && Index >= 0 && Index < limits::NumGpus;
       List.ignore()) {
    if (std::ranges::count(Visible, &State.Gpus[Index]))
      return {};
    Visible.push_back(&State.Gpus[Index]);
  }
  return Visible;
}

/// The real driver, too, is gone before exit handlers that are older than it.
void shutDownAtExit() {
  Driver &State = driver();
  const Lock Held = lockDriver();
  if (State.State != Driver::Phase::Running)
    return;
  State.State = Driver::Phase::Exiting;
  for (Gpu &Each : State.Gpus)
    Each.Failure = CUDA_ERROR_DEINITIALIZED;
}

void disableInChild() {
  Driver &State = driver();
  State.State = Driver::Phase::Forked;
  State.Violations = 0;
  IsForkedChild = true;
}

[[gnu::destructor]] void failOnUntakenViolations() {
  if (const size_t Count = fakeCudaTakeViolations()) {
    note(concat("the program broke the driver's rules ", Count, " times"));
    std::fflush(nullptr);
    _exit(FAKE_CUDA_VIOLATION_STATUS);
  }
}

} // namespace

Driver &driver() {
  // Never destroyed, since its threads and exit handlers may outlive statics.
  static Driver &State = *new Driver;
  return State;
}

Lock lockDriver() { return IsForkedChild ? Lock() : Lock(driver().Mutex); }

uintptr_t nextHandle() {
  static uintptr_t Last = 0xFA4E'0000'0000;
  return Last += 16;
}

void note(const std::string &Text) {
  std::fprintf(stderr, "fake CUDA: %s\n", Text.c_str());
}

void Driver::reportViolation(std::string_view Function,
                             const std::string &What) {
  ++Violations;
  note(concat("violation in ", Function, ": ", What));
}

CUresult Driver::status() const {
  if (State == Phase::Running)
    return CUDA_SUCCESS;
  return State == Phase::Exiting ? CUDA_ERROR_DEINITIALIZED
                                 : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult Driver::start() {
  if (State != Phase::Unstarted)
    return status();
  VisibleGpus = findVisibleGpus(*this);
  if (VisibleGpus.empty())
    return CUDA_ERROR_NO_DEVICE;
  std::atexit(shutDownAtExit);
  pthread_atfork(nullptr, nullptr, disableInChild);
  State = Phase::Running;
  return CUDA_SUCCESS;
}

void Driver::destroyContext(Lock &Held, Gpu &Owner) {
  const auto CountLeaks = [&](size_t Count, const char *What) {
    // A context that has failed refuses to free anything.
    if (Count == 0 || Owner.Failure != CUDA_SUCCESS)
      return;
    Leaks += Count;
    note(concat("a context was released with ", Count, " live ", What));
  };
  Owner.drain(Held);
  Kernels.removeAllOf(Owner);
  Memory.removeIf([&](const Allocation &Each) {
    return &Each.Owner == &Owner && Each.Kind == MemoryKind::Variable;
  });
  CountLeaks(Streams.removeAllOf(Owner), "streams");
  CountLeaks(Events.removeAllOf(Owner), "events");
  CountLeaks(Graphs.removeAllOf(Owner) + ReadyGraphs.removeAllOf(Owner),
             "graphs");
  CountLeaks(Modules.removeAllOf(Owner), "modules");
  CountLeaks(Memory.removeIf(
                 [&](const Allocation &Each) { return &Each.Owner == &Owner; }),
             "allocations or registrations");
  for (Gpu &Other : Gpus)
    Other.Peers.erase(&Owner);
  Owner.Peers.clear();
  Owner.Limits.clear();
  Owner.KernelHeap = {};
  Owner.Failure = CUDA_SUCCESS;
  Owner.stopWorkers(Held);
}

} // namespace fakecuda
