// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A fixture for tests of the core's own classes, over the host device.

#ifndef OFFLOAD_UNITTESTS_CORE_HOSTRUNTIMETEST_H
#define OFFLOAD_UNITTESTS_CORE_HOSTRUNTIMETEST_H

#include "CoreTest.h"
#include "runtime/Context.h"
#include "runtime/Lifecycle.h"
#include "runtime/Runtime.h"

namespace offload::test {

class HostRuntimeTest : public testing::Test {
protected:
  void SetUp() override {
    const ol_platform_backend_t HostOnly = OL_PLATFORM_BACKEND_HOST;
    const ol_init_args_t Options = {sizeof(Options), 1, &HostOnly};
    ASSERT_EQ(llvm::toString(acquireLibrary(&Options)), "");
    Host = runtime().platforms().front()->devices().front().get();
  }
  void TearDown() override { EXPECT_EQ(llvm::toString(releaseLibrary()), ""); }

  Ref<Context> newContext() {
    return valueOf(Context::create(runtime().Shared, Host));
  }

  Device *Host = nullptr;
};

} // namespace offload::test

#endif // OFFLOAD_UNITTESTS_CORE_HOSTRUNTIMETEST_H
