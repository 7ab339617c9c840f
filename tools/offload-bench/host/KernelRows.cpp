// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Whole kernels on the host device. The loop plays the driver, and PoCL the
// peer.

#include "Row.h"
#include "host/Runners.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <random>
#include <thread>

namespace bench {
namespace {

constexpr uint32_t GroupLine = 256, GroupSide = 16;
constexpr double MostOfPoCL = 1.1, MostOfLoop = 1.2;

/// One element of the result, worked out plainly.
using Oracle = double (*)(const float *In, size_t N, size_t I);

struct Problem {
  const char *Name, *Title;
  /// For a full run and a quick one.
  uint32_t N[2];
  /// Both sizes and the grid are then of N by N.
  bool IsSquare;
  /// Elements for each of the N.
  double InShare, OutShare, ItemShare;
  bool HasBarriers;
  Oracle Wanted;
};

double sumOf(const float *In, size_t First, size_t End) {
  double Sum = 0;
  while (First < End)
    Sum += In[First++];
  return Sum;
}

double stencilAt(const float *In, size_t N, size_t I) {
  if (I % N == 0 || I % N == N - 1 || I < N || I >= N * (N - 1))
    return 0;
  return 0.2 * (sumOf(In, I - 1, I + 2) + In[I - N] + In[I + N]);
}

double productAt(const float *In, size_t N, size_t I) {
  double Sum = 0;
  for (size_t K = 0; K < N; ++K)
    Sum += double(In[I / N * N + K]) * In[(N + K) * N + I % N];
  return Sum;
}

double accelerationAt(const float *In, size_t N, size_t I) {
  double Sum = 0;
  for (size_t J = 0; J < N; ++J) {
    double Square = 0.01;
    for (size_t Axis = 0; Axis < 3; ++Axis)
      Square += std::pow(In[Axis * N + J] - In[Axis * N + I % N], 2);
    Sum += (In[I / N * N + J] - In[I]) * In[3 * N + J] /
           (Square * std::sqrt(Square));
  }
  return Sum;
}

// Sizes that no group divides keep the guards honest.
// clang-format off
constexpr Problem Problems[] = {
    {"saxpy", "Guarded saxpy, 1,000,000 elements", {1'000'000, 1000}, false, 1, 1, 1, false,
     [](const float *In, size_t, size_t I) { return 2.5 * In[I]; }},
    {"stencil", "5-point stencil, 1000 by 1000", {1000, 50}, true, 1, 1, 1, false, stencilAt},
    {"multiply", "Tiled matrix product, 384 by 384", {384, 48}, true, 2, 1, 1, true, productAt},
    {"reduce", "Tree reduction, 1,000,000 elements", {1'000'000, 1000}, false, 1, 1.0 / GroupLine, 1, true,
     [](const float *In, size_t N, size_t I) { return sumOf(In, I * GroupLine, std::min(N, (I + 1) * GroupLine)); }},
    {"scan", "Scan, 1,000,000 elements", {1'000'000, 1000}, false, 1, 1, 1, true,
     [](const float *In, size_t, size_t I) { return sumOf(In, I - I % GroupLine, I + 1); }},
    {"transpose", "Tiled transpose, 1008 by 1008", {1008, 48}, true, 1, 1, 1, true,
     [](const float *In, size_t N, size_t I) -> double { return In[I % N * N + I / N]; }},
    {"histogram", "Histogram with atomics, 1,000,000 elements", {1'000'000, 5000}, false, 1, 0, 1.0 / GroupSide, true,
     [](const float *In, size_t N, size_t I) -> double {
       return std::count_if(In, In + N, [&](float Value) { return size_t(Value * GroupLine) == I; }); }},
    {"nbody", "N-body, 2,000 bodies", {2000, 100}, false, 4, 3, 1, false, accelerationAt},
};
// clang-format on

/// Zeroed, and on a page as a device's memory is.
std::shared_ptr<float> allocateFloats(size_t Count) {
  const size_t Size = (4 * Count + 4095) / 4096 * 4096;
  return {static_cast<float *>(
              std::memset(std::aligned_alloc(4096, Size), 0, Size)),
          std::free};
}

void checkResult(const Problem &Solved, const KernelCall &Call,
                 const std::vector<double> &Wanted) {
  const bool Counts = Solved.OutShare == 0;
  const double Tolerance =
      Counts ? 0
             : 1e-4 * std::abs(std::ranges::max(Wanted, {}, [](double Each) {
                 return std::abs(Each);
               }));
  for (size_t I = 0; I < Wanted.size(); ++I) {
    const double Found =
        Counts ? double(std::bit_cast<int>(Call.Out[I])) : Call.Out[I];
    if (!(std::abs(Found - Wanted[I]) <= Tolerance))
      die(std::string(Solved.Name) + " gave " + std::to_string(Found) + " at " +
          std::to_string(I) + ", not " + std::to_string(Wanted[I]));
  }
}

/// Each sample starts after the others' threads have stopped spinning, and with
/// a call that wakes its own and warms the caches.
double sampleCalls(const std::function<void()> &Run, size_t Count) {
  std::this_thread::sleep_for(std::chrono::milliseconds(3));
  Run();
  return timeEach(Count, Run);
}

Sampler prepareProblem(const Problem &Solved, const Setup &With,
                       std::vector<double> &Wanted) {
  const uint32_t N = Solved.N[With.Quick];
  const auto Share = [&](double Part) {
    return size_t(std::ceil(Part * N * (Solved.IsSquare ? N : 1)));
  };
  const size_t InSize = Share(Solved.InShare);
  const size_t OutSize =
      Solved.OutShare == 0 ? GroupLine : Share(Solved.OutShare);
  const auto In = allocateFloats(InSize), Out = allocateFloats(OutSize);
  std::mt19937 Random(N);
  std::generate_n(In.get(), InSize,
                  [&] { return float(Random() >> 8) / (1 << 24); });
  while (Wanted.size() < OutSize)
    Wanted.push_back(Solved.Wanted(In.get(), N, Wanted.size()));

  const uint32_t Side = (N + GroupSide - 1) / GroupSide;
  KernelCall Call = {
      Solved.Name,          {Side, Side},       {GroupSide, GroupSide},
      {Out.get(), OutSize}, {In.get(), InSize}, int(N)};
  if (!Solved.IsSquare) {
    Call.Groups = {
        uint32_t((Share(Solved.ItemShare) + GroupLine - 1) / GroupLine), 1};
    Call.Shape = {GroupLine, 1};
  }
  const std::function<void()> Run = With.Kernels->prepare(Call);
  Run();
  checkResult(Solved, Call, Wanted);
  return [In, Out, Run] { return sampleCalls(Run, 4); };
}

Sampler prepareEmptyLaunch(const Setup &With) {
  const auto Unused = allocateFloats(1);
  const std::function<void()> Run = With.Kernels->prepare(
      {"empty", {1, 1}, {1, 1}, {Unused.get(), 1}, {Unused.get(), 1}, 0});
  if (!Run)
    return nullptr;
  return [Unused, Run] { return sampleCalls(Run, 100); };
}

} // namespace

void addKernelRows(std::vector<Row> &Rows) {
  for (const Problem &Each : Problems)
    Rows.push_back(
        {.Id = Each.Name,
         .Title = Each.Title,
         .Wanted = {Each.HasBarriers ? std::nullopt : std::optional(MostOfLoop),
                    MostOfPoCL},
         .Prepare =
             [&, Wanted = std::make_shared<std::vector<double>>()](
                 const Setup &With) {
               return prepareProblem(Each, With, *Wanted);
             },
         .MaxSamples = 60,
         .CountsInMean = true});
  Rows.push_back({.Id = "empty",
                  .Title = "Launch an empty kernel and sync",
                  .Wanted = {.TimesPeer = 0.5},
                  .Prepare = prepareEmptyLaunch,
                  .MaxSamples = 60});
}

} // namespace bench
