// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Grid.h"

#include <algorithm>
#include <cstdlib>

namespace offload::openmp {
namespace {

/// A long loop gets this many times the resident teams. Each team pays to
/// start, but the fewer the waves, the more the uneven end of the last costs.
constexpr uint64_t Waves = 4;

uint32_t readLimit(const char *Variable) {
  const char *Text = std::getenv(Variable);
  const long Value = Text ? std::strtol(Text, nullptr, 10) : 0;
  return Value > 0 && Value <= INT32_MAX ? uint32_t(Value) : UINT32_MAX;
}

uint32_t positiveOr(int32_t Value, uint32_t Otherwise) {
  return Value > 0 ? uint32_t(Value) : Otherwise;
}

ol_dimensions_t shapeOf(const int32_t (&Clause)[3]) {
  return {positiveOr(Clause[0], 1), positiveOr(Clause[1], 1),
          positiveOr(Clause[2], 1)};
}

uint64_t divideUp(uint64_t Total, uint64_t Part) {
  return Total / Part + (Total % Part != 0 ? 1 : 0);
}

uint32_t chooseThreads(const GridLimits &Limits,
                       const KernelEnvironment &Kernel, uint32_t MaxThreads,
                       const KernelArguments &Clauses) {
  // The warp of the serial parts is not among the team's threads.
  const uint64_t Extra =
      Kernel.Mode == ExecutionMode::Generic ? Limits.WarpSize : 0;
  uint64_t Threads = Clauses.Threads[0] + Extra;
  if (Clauses.Threads[0] <= 0) {
    Threads = std::max(Limits.UsualThreads, positiveOr(Kernel.MinThreads, 1));
    // Smaller teams spread a short loop over more of the device.
    if (Kernel.Mode == ExecutionMode::SPMD && Clauses.Teams[0] <= 0 &&
        Clauses.TripCount != 0 && Kernel.MinThreads <= 1)
      while (Threads > Limits.WarpSize &&
             Clauses.TripCount < Threads * Limits.ResidentTeams / 16)
        Threads /= 2;
    Threads = std::min(Threads, Limits.ThreadsSetting + Extra);
  }
  return std::min<uint64_t>(
      {Threads, MaxThreads, positiveOr(Kernel.MaxThreads, UINT32_MAX)});
}

uint64_t chooseTeams(const GridLimits &Limits, const KernelEnvironment &Kernel,
                     uint32_t Threads, const KernelArguments &Clauses) {
  if (Kernel.Mode == ExecutionMode::SPMDWithoutLoop && Clauses.TripCount != 0)
    return divideUp(Clauses.TripCount, Threads);
  if (Clauses.Teams[0] > 0)
    return Clauses.Teams[0];
  uint64_t Teams = Limits.ResidentTeams;
  // The teams of a reduction take turns with its buffer.
  if (Kernel.ReductionElementSize > 0)
    Teams = std::min<uint64_t>(
        Teams, positiveOr(Kernel.ReductionBufferLength, UINT32_MAX));
  else if (Clauses.TripCount != 0)
    Teams *= Waves;
  if (Limits.TeamsSetting != UINT32_MAX)
    Teams = Limits.TeamsSetting;
  if (Clauses.TripCount == 0)
    return Teams;
  return std::min(Teams, Kernel.Mode == ExecutionMode::SPMD
                             ? divideUp(Clauses.TripCount, Threads)
                             : Clauses.TripCount);
}

} // namespace

GridLimits GridLimits::of(const DeviceHandles &Handles) {
  auto Ask = [&](ol_device_info_t Question) {
    return std::max(1U, Handles.ask<uint32_t>(Question));
  };
  return {Ask(OL_DEVICE_INFO_NUM_LANES),
          Ask(OL_DEVICE_INFO_LAUNCH_DEFAULT_WORK_GROUP_SIZE),
          Ask(OL_DEVICE_INFO_LAUNCH_DEFAULT_NUM_WORK_GROUPS),
          Ask(OL_DEVICE_INFO_LAUNCH_MAX_NUM_WORK_GROUPS),
          readLimit("OMP_NUM_TEAMS"),
          readLimit("OMP_TEAMS_THREAD_LIMIT")};
}

ol_kernel_launch_size_args_t
chooseGrid(const GridLimits &Limits, const KernelEnvironment &Kernel,
           uint32_t MaxThreads, const KernelArguments &Clauses, bool HasTeams) {
  if (Kernel.Mode == ExecutionMode::Bare)
    return {3, shapeOf(Clauses.Teams), shapeOf(Clauses.Threads),
            Clauses.DynamicGroupMemory};
  const uint32_t Threads = chooseThreads(Limits, Kernel, MaxThreads, Clauses);
  const uint32_t Teams =
      HasTeams
          ? std::min<uint64_t>(chooseTeams(Limits, Kernel, Threads, Clauses),
                               Limits.MaxTeams)
          : 1;
  return {1, {Teams, 1, 1}, {Threads, 1, 1}, Clauses.DynamicGroupMemory};
}

} // namespace offload::openmp
