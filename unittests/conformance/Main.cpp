// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Tests the device that OFFLOAD_TEST_DEVICE names. Without that it tests every
// device, each in a process of its own, and fails if there is no GPU.

#include "support/Backends.h"
#include "support/Process.h"
#include "support/Session.h"

#include <iostream>

using namespace offload::test;

namespace {

std::vector<std::string> deviceNames() {
  std::vector<std::string> Names;
  openSession();
  for (const Backend &Each : backends())
    for (size_t Index = 0; Index < devicesOf(Each.Kind).size(); ++Index)
      Names.push_back(Each.Name + ":" + std::to_string(Index));
  closeSession();
  return Names;
}

int testEveryDevice(const std::vector<std::string> &Arguments) {
  const std::vector<std::string> Names = deviceNames();
  if (Names.size() < 2) {
    std::cerr << "There is no GPU. To test the host alone, set "
              << DeviceVariable << "=host.\n";
    return 1;
  }
  bool Failed = false;
  for (const std::string &Name : Names) {
    const auto [Status, Output] =
        runSelf(Arguments, {DeviceVariable + ("=" + Name)});
    std::cout << Output << Name << (Status ? " FAILED\n" : " passed\n")
              << std::flush;
    Failed |= Status != 0;
  }
  return Failed;
}

} // namespace

int main(int Count, char **Arguments) try {
  if (std::getenv(DeviceVariable))
    return runTests(Count, Arguments);
  return testEveryDevice({Arguments + 1, Arguments + Count});
} catch (const std::exception &Error) {
  std::cerr << Error.what() << "\n";
  return 1;
}
