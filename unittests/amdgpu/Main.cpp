// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Backends.h"
#include "support/Session.h"

int main(int Count, char **Arguments) {
  setenv(offload::test::DeviceVariable, "amdgpu", /*replace=*/0);
  return offload::test::runTests(Count, Arguments);
}
