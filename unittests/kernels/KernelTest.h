// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A test that runs once for each level of optimisation.

#ifndef OFFLOAD_UNITTESTS_KERNELS_KERNELTEST_H
#define OFFLOAD_UNITTESTS_KERNELS_KERNELTEST_H

#include "support/Workspace.h"

#include <random>

namespace offload::test {

inline const auto Levels = testing::Values("O0", "O2");

inline std::string
nameOfLevel(const testing::TestParamInfo<const char *> &Info) {
  return Info.param;
}

class KernelTest : public DeviceTest {
protected:
  template <typename T = uint64_t> T *randomWords(size_t Count) {
    T *Words = shared<T>(Count);
    std::generate_n(Words, Count, std::ref(Random));
    return Words;
  }

  ol_symbol_handle_t kernelAt(const std::string &Level,
                              const std::string &Image, const char *Name) {
    return symbol(program(Image + "-" + Level), Name);
  }

private:
  // NOLINTNEXTLINE(bugprone-random-generator-seed): failures must repeat.
  std::mt19937_64 Random{1};
};

} // namespace offload::test

#endif // OFFLOAD_UNITTESTS_KERNELS_KERNELTEST_H
