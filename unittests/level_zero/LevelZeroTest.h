// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What the tests of the Level Zero backend share.

#ifndef OFFLOAD_UNITTESTS_LEVEL_ZERO_LEVELZEROTEST_H
#define OFFLOAD_UNITTESTS_LEVEL_ZERO_LEVELZEROTEST_H

#include "KernelTypes.h"
#include "simulators/level_zero/FakeLevelZero.h"
#include "support/Gate.h"
#include "support/Images.h"
#include "support/LoadedLibrary.h"
#include "support/Process.h"

#include <OffloadExt.h>
#include <level_zero/ze_api.h>

/// Calls a function of the loader that the library has opened.
#define ZE(Function, ...)                                                      \
  reinterpret_cast<decltype(&(Function))>(::offload::test::findInLoaded(       \
      "libze_loader.so.1", #Function))(__VA_ARGS__)
#define ASSERT_ZE(...) ASSERT_EQ(ZE(__VA_ARGS__), ZE_RESULT_SUCCESS)
#define FAKE(Function, ...) FIND_IN_FAKE_ZE(Function)(__VA_ARGS__)

namespace offload::test {

constexpr auto LevelZero = OL_PLATFORM_BACKEND_LEVEL_ZERO;
constexpr const char *ModeVariable = "LIBOMPTARGET_LEVEL_ZERO_COMMAND_MODE";

template <typename T> T nativeOf(ol_context_handle_t Context) {
  return ask<T>(olGetContextInfo, Context, OL_CONTEXT_INFO_NATIVE_HANDLE);
}

/// Launches a kernel that gets \p Words inside a struct, and stores 0 to 63.
inline ol_result_t storeThroughStruct(Workspace &Space, uint32_t *Words) {
  return Space.launch(Space.Queue, Space.kernel("pointerInStruct", "Arguments"),
                      OneGroup, WrappedPointer{Words});
}

/// Counts the calls of a function of the fake, or of all, from now on.
class Calls {
public:
  explicit Calls(const char *Function = nullptr) : Function(Function) {}
  uint64_t operator()() const { return FAKE(fakeZeCalls, Function) - Before; }

private:
  const char *Function;
  uint64_t Before = FAKE(fakeZeCalls, Function);
};

/// Has calls of the fake return \p Result while it lives.
class Failing {
public:
  Failing(const char *Function, ze_result_t Result, uint64_t Skip = 0,
          uint64_t Count = UINT64_MAX) {
    FAKE(fakeZeFail, Function, Skip, Count, Result);
  }
  Failing(const Failing &) = delete;
  ~Failing() { FAKE(fakeZeFail, nullptr, 0, 0, 0); }
};

/// Keeps the fake's first GPU from starting work.
class Paused {
public:
  Paused() { FAKE(fakeZePause, 0, true); }
  Paused(const Paused &) = delete;
  ~Paused() { resume(); }
  static void resume() { FAKE(fakeZePause, 0, false); }
};

} // namespace offload::test

#endif // OFFLOAD_UNITTESTS_LEVEL_ZERO_LEVELZEROTEST_H
