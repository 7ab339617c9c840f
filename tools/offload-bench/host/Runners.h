// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The three ways to run a kernel on the CPU: ours, PoCL's, and a plain loop.

#ifndef OFFLOAD_BENCH_HOST_RUNNERS_H
#define OFFLOAD_BENCH_HOST_RUNNERS_H

#include "Contender.h"

#include <array>
#include <functional>

namespace bench {

/// A call of one of Kernels.c, in memory of the C library.
struct KernelCall {
  const char *Name;
  std::array<uint32_t, 2> Groups, Shape;
  std::span<float> Out, In;
  int N;
};

class Runner {
public:
  virtual ~Runner() = default;
  /// Gives a function that makes the call and waits for it, or null if this
  /// runner has no such kernel.
  virtual std::function<void()> prepare(const KernelCall &Call) = 0;
};

/// Loads the kernels into \p Library, which must be on the host.
std::unique_ptr<Runner> openOurRunner(Ours &Library);
std::unique_ptr<Runner> openLoops(unsigned Threads);
/// \p Loader is the path of an OpenCL loader that finds PoCL. Sets \p Version.
std::unique_ptr<Runner> openPoCL(const std::string &Loader, unsigned Threads,
                                 std::string &Version);

} // namespace bench

#endif // OFFLOAD_BENCH_HOST_RUNNERS_H
