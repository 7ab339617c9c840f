// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Takes interleaved samples of a row, and says what they show.

#ifndef OFFLOAD_BENCH_MEASURE_H
#define OFFLOAD_BENCH_MEASURE_H

#include "Row.h"

#include <array>

namespace bench {

/// A median, and the interval that holds the true one with 95% confidence. With
/// fewer than six samples that is their whole range.
struct Estimate {
  static Estimate of(std::vector<double> Samples);

  double Median;
  double Low;
  double High;
};

enum class Verdict : uint8_t { NoTarget, Met, Unclear, Missed };

struct Outcome {
  /// By Role.
  using Figures = std::array<std::optional<Estimate>, NumRoles>;

  /// Met only if each whole interval is within its target.
  Verdict verdict() const;

  const Row &Measured;
  unsigned NumSamples;
  Figures Values;
  /// Ours over the other's, from the samples of one round at a time.
  Figures Ratios;
};

Outcome measure(const Row &Measured, const std::vector<Setup> &Contenders,
                unsigned NumSamples);

} // namespace bench

#endif // OFFLOAD_BENCH_MEASURE_H
