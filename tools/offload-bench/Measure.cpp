// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Measure.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace bench {
namespace {

/// Past this, a row stops as soon as it has the fewest samples that count.
constexpr double SecondsPerRow = 4;
constexpr unsigned FewestSamples = 30;

Verdict judge(const std::optional<Estimate> &Figure,
              std::optional<double> Target) {
  if (!Figure || !Target)
    return Verdict::NoTarget;
  if (Figure->High <= *Target)
    return Verdict::Met;
  return Figure->Low > *Target ? Verdict::Missed : Verdict::Unclear;
}

} // namespace

Estimate Estimate::of(std::vector<double> Samples) {
  std::ranges::sort(Samples);
  size_t Count = Samples.size();
  // The number of samples below the true median is binomial.
  double Rank = std::floor((double(Count) - 1.96 * std::sqrt(Count)) / 2);
  auto Outside = size_t(std::max(Rank - 1, 0.0));
  return {(Samples[Count / 2] + Samples[(Count - 1) / 2]) / 2, Samples[Outside],
          Samples[Count - 1 - Outside]};
}

Verdict Outcome::verdict() const {
  const Targets &Wanted = Measured.Wanted;
  return std::max({judge(Ratios[size_t(Role::Driver)], Wanted.TimesDriver),
                   judge(Ratios[size_t(Role::Peer)], Wanted.TimesPeer),
                   judge(Values[size_t(Role::Ours)], Wanted.Absolute)});
}

Outcome measure(const Row &Measured, const std::vector<Setup> &Contenders,
                unsigned NumSamples) {
  std::vector<std::pair<Role, Sampler>> Samplers;
  for (const Setup &With : Contenders)
    if (Measured.OnlyLaunches || !With.Api.onlyLaunches())
      if (Sampler Sample = Measured.Prepare(With))
        Samplers.emplace_back(With.Playing, std::move(Sample));
  if (Measured.MaxSamples >= FewestSamples)
    for (auto &[Playing, WarmUp] : Samplers)
      WarmUp();

  std::array<std::vector<double>, NumRoles> Samples;
  std::mt19937 Order(std::random_device{}());
  Outcome Result = {Measured, 0};
  double Spent = 0;
  for (NumSamples = std::min(NumSamples, Measured.MaxSamples);
       Result.NumSamples < NumSamples &&
       (Result.NumSamples < FewestSamples || Spent < SecondsPerRow);
       ++Result.NumSamples) {
    // So that nobody always runs on the caches that another left.
    std::ranges::shuffle(Samplers, Order);
    Spent += timeEach(1, [&] {
      for (auto &[Playing, Sample] : Samplers)
        Samples[size_t(Playing)].push_back(Sample());
    });
  }

  const std::vector<double> &Our = Samples[size_t(Role::Ours)];
  for (size_t Who = 0; Who < NumRoles; ++Who) {
    if (Samples[Who].empty())
      continue;
    Result.Values[Who] = Estimate::of(Samples[Who]);
    if (Role(Who) == Role::Ours)
      continue;
    std::vector<double> Ratios(Our.size());
    std::ranges::transform(Our, Samples[Who], Ratios.begin(), std::divides());
    Result.Ratios[Who] = Estimate::of(std::move(Ratios));
  }
  return Result;
}

} // namespace bench
