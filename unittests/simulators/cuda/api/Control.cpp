// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The functions of FakeCuda.h.

#include "Driver.h"
#include "FakeCuda.h"

#include <algorithm>
#include <utility>

using namespace fakecuda;

namespace {

template <typename Fn> auto locked(Fn Use) {
  const Lock Held = lockDriver();
  return Use(driver());
}

size_t countLive(const Driver &State, FakeCudaObject Kind) {
  switch (Kind) {
  case FakeCudaContexts:
    return std::ranges::count_if(
        State.Gpus, [](const Gpu &Each) { return Each.References > 0; });
  case FakeCudaStreams:
    return State.Streams.size();
  case FakeCudaEvents:
    return State.Events.size();
  case FakeCudaModules:
    return State.Modules.size();
  case FakeCudaAllocations:
    return State.Memory.sum([](const Allocation &Each) {
      return Each.Kind != MemoryKind::Registered &&
             Each.Kind != MemoryKind::Variable;
    });
  case FakeCudaRegistrations:
    return State.Memory.sum([](const Allocation &Each) {
      return Each.Kind == MemoryKind::Registered;
    });
  }
  return 0;
}

} // namespace

uint64_t fakeCudaCalls(const char *Function) {
  return locked([&](Driver &State) {
    uint64_t Total = 0;
    for (auto [Name, Count] : State.CallCounts)
      if (!Function || Name == Function)
        Total += Count;
    return Total;
  });
}

void fakeCudaFail(const char *Function, uint64_t Skip, uint64_t Count,
                  int Result) {
  locked([&](Driver &State) {
    State.Plan = {std::nullopt, Skip, Count, static_cast<CUresult>(Result)};
    if (Function)
      State.Plan.Function = Function;
  });
}

size_t fakeCudaLive(FakeCudaObject Kind) {
  return locked([&](Driver &State) { return countLive(State, Kind); });
}

size_t fakeCudaTakeViolations() {
  return locked(
      [](Driver &State) { return std::exchange(State.Violations, 0); });
}

size_t fakeCudaTakeLeaks() {
  return locked([](Driver &State) { return std::exchange(State.Leaks, 0); });
}

void fakeCudaPause(int Gpu, bool Paused) {
  locked([&](Driver &State) {
    State.Gpus.at(Gpu).Paused = Paused;
    State.Gpus.at(Gpu).schedule();
  });
}

void fakeCudaSetStreamsLendContext(bool Lend) {
  locked([&](Driver &State) { State.StreamsLendContext = Lend; });
}

size_t fakeCudaSetMemorySize(int Gpu, size_t Bytes) {
  return locked([&](Driver &State) {
    return std::exchange(State.Gpus.at(Gpu).MemorySize, Bytes);
  });
}

size_t fakeCudaUsedMemory(int Gpu) {
  return locked(
      [&](Driver &State) { return State.Memory.bytesOn(State.Gpus.at(Gpu)); });
}
