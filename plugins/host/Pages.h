// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Memory straight from the operating system.

#ifndef OFFLOAD_PLUGINS_HOST_PAGES_H
#define OFFLOAD_PLUGINS_HOST_PAGES_H

#include "support/Error.h"

namespace offload::host {

enum class Usage {
  Dense,  ///< All of it will be touched.
  Sparse, ///< Perhaps little of it will.
};

Expected<void *> mapPages(size_t Size, Usage Expect);
Error unmapPages(void *Address, size_t Size);

/// The lowest address and the size of this thread's stack; zeros if unknown.
std::pair<uintptr_t, size_t> threadStack();

/// One thread's memory for the group that it runs.
class Scratch {
public:
  Scratch() = default;
  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;
  ~Scratch() { release(); }

  /// Page-aligned, and with any contents.
  Expected<char *> reserve(size_t Size);
  /// Gives back more than ordinary kernels need.
  void trim();

private:
  void release();

  char *Base = nullptr;
  size_t Capacity = 0;
};

} // namespace offload::host

#endif // OFFLOAD_PLUGINS_HOST_PAGES_H
