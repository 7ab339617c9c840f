// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "HostRuntimeTest.h"

namespace offload::test {
namespace {

using DeviceFailure = HostRuntimeTest;

TEST_F(DeviceFailure, ShowsOnIdleQueuesThatHaveNotBeenToldYet) {
  const Ref<Context> Ctx = newContext();
  const QueueOwner Synced = valueOf(Ctx->openQueue(*Host)),
                   Queried = valueOf(Ctx->openQueue(*Host));
  // The thread that met the failure has come this far.
  Host->Fault.set(llvm::makeIntrusiveRefCnt<Failure>(
      OffloadError(OL_ERRC_UNKNOWN, "lost", ErrorScope::Device)));
  EXPECT_TRUE(failsWith(Synced->sync(), OL_ERRC_UNKNOWN, "lost"));
  EXPECT_TRUE(
      failsWith(Queried->isDone().takeError(), OL_ERRC_UNKNOWN, "lost"));
  // As the API would, or shutting down would return it.
  Host->Fault.get()->report();
}

} // namespace
} // namespace offload::test
