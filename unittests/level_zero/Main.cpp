// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Without OFFLOAD_TEST_DEVICE, a machine with no such GPU skips these tests.
// So does a run of a bundle's tests on another backend.

#include "support/Backends.h"
#include "support/Session.h"

#include <iostream>

using namespace offload::test;

int main(int Count, char **Arguments) try {
  const auto Skip = [] {
    std::cout << "Skipped: these tests need a Level Zero GPU.\n";
    return 0;
  };
  if (!std::getenv(DeviceVariable)) {
    openSession();
    const bool HasGpu = !devicesOf(OL_PLATFORM_BACKEND_LEVEL_ZERO).empty();
    closeSession();
    if (!HasGpu)
      return Skip();
    setenv(DeviceVariable, "level_zero", /*replace=*/0);
  }
  return testedBackend().Kind == OL_PLATFORM_BACKEND_LEVEL_ZERO
             ? runTests(Count, Arguments)
             : Skip();
} catch (const std::exception &Error) {
  std::cerr << Error.what() << "\n";
  return 1;
}
