// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What happens before main, and after it.

#include "ExitHook.h"
#include "support/Backends.h"
#include "support/Process.h"
#include "support/Workspace.h"

#include <dlfcn.h>

namespace offload::test {
namespace {

std::string loadedDrivers() {
  std::string Names;
  for (const char *Name :
       {"libcuda.so.1", "libhsa-runtime64.so.1", "libze_loader.so.1"})
    if (dlopen(Name, RTLD_NOW | RTLD_NOLOAD))
      Names += std::string(Name) + " ";
  return Names;
}

const std::string DriversBeforeMain = loadedDrivers();
const size_t ThreadsBeforeMain = countInProc("task");

TEST(Loading, OpensNoDriverAndStartsNoThread) {
  EXPECT_EQ(DriversBeforeMain, "");
  EXPECT_EQ(ThreadsBeforeMain, 1U);
}

/// Built before olInit, and so destroyed after all that it sets up.
struct Global {
  ~Global() {
    if (CleanUp)
      CleanUp();
  }
  void (*CleanUp)() = nullptr;
} EarlyGlobal;

class Exit : public UninitializedTest {
protected:
  /// \p Arrange has its argument called when the process exits.
  static void expectQuietCleanUp(void (*Arrange)(void (*)())) {
    if (isOwnProcess()) {
      Arrange(cleanUp);
      must(olInit(nullptr));
      Space = new Workspace(deviceUnderTest());
      Memory = Space->allocate(MiB);
      Space->expectWorking();
      return;
    }
    // Level Zero's validation layer would print its count of objects.
    const auto [Status, Output] =
        runCurrentTest({"ZEL_ENABLE_BASIC_LEAK_CHECKER=0"});
    EXPECT_EQ(Status, 0) << Output;
    EXPECT_TRUE(Output.ends_with("[  PASSED  ] 1 test.\nreleased\n")) << Output;
  }

private:
  static void cleanUp() {
    for (ol_result_t Result : {olMemFree(Space->Context, Memory),
                               olDestroyProgram(Space->program("Basic")),
                               olDestroyQueue(Space->Queue), olShutDown()})
      if (Result)
        std::puts(Result->Details);
    std::puts("released");
  }

  static inline Workspace *Space = nullptr;
  static inline void *Memory = nullptr;
};

TEST_F(Exit, GlobalMayReleaseEverything) {
  expectQuietCleanUp([](void (*CleanUp)()) { EarlyGlobal.CleanUp = CleanUp; });
}

TEST_F(Exit, HandlerOlderThanTheDriverMayReleaseEverything) {
  expectQuietCleanUp([](void (*CleanUp)()) { std::atexit(CleanUp); });
}

TEST_F(Exit, DestructorFunctionOfAnotherLibraryMayReleaseEverything) {
  expectQuietCleanUp(callFromDestructorFunction);
}

} // namespace
} // namespace offload::test
