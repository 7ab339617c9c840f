// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/Lifecycle.h"

#include "device/ErrorStore.h"
#include "runtime/Handles.h"
#include "support/Cores.h"

#include <cstdlib>
#include <pthread.h>

namespace offload {
namespace {

using detail::Current;
using detail::State;

/// Guards References and changes of state.
constinit Mutex<Rank::Lifecycle> StateLock;
/// Held while the last reference waits for work, which may itself take and
/// drop references.
constinit Mutex<Rank::Shutdown> LastReleaseLock;
constinit uint64_t References = 0;

/// Frees nothing: other threads, and the exit handlers still to run, may be
/// using our memory, and the system takes it all back anyway.
void stopAtExit() {
  std::lock_guard Guard(StateLock);
  bool WasUp = isLibraryUp();
  State = LibraryState::Exited;
  if (!WasUp)
    return;
  if (Current->Shared.Trace)
    Current->Shared.Trace->flush();
  Current->Shared.Env.Background.stopForExit();
}

/// The handlers of a fork are registered several times, and nest.
thread_local unsigned ForkDepth = 0;

void lockForFork() {
  if (ForkDepth++ != 0)
    return;
  StateLock.lock();
  errorStoreLock().lock();
}

void unlockAfterFork() {
  if (--ForkDepth != 0)
    return;
  errorStoreLock().unlock();
  StateLock.unlock();
}

void enterChild() {
  if (isLibraryUp())
    State = LibraryState::Forked;
  new (&LastReleaseLock) Mutex<Rank::Shutdown>;
  unlockAfterFork();
}

/// Has the library stop at exit before the driver that was just started does.
void stopAtExitBefore(ol_platform_backend_t Backend) {
  // A driver registers its own handler once, and handlers run in reverse.
  static std::atomic<unsigned> Covered = 0;
  if ((Covered.fetch_or(1U << Backend) >> Backend & 1) != 0)
    return;
  std::atexit(stopAtExit);
  // Shutting down takes the driver's locks under ours, so a fork must too.
  pthread_atfork(lockForFork, unlockAfterFork, enterChild);
}

/// The parent's threads and drivers are gone, so its objects cannot even be
/// destroyed.
void forgetParent() {
  static auto &Inherited = *new std::vector<Runtime *>;
  Inherited.push_back(std::exchange(Current, nullptr));
  handles::abandonAll();
  References = 0;
  State = LibraryState::Down;
}

Expected<ArrayRef<ol_platform_backend_t>>
selectedBackends(const ol_init_args_t *Options) {
  if (!Options)
    return ArrayRef<ol_platform_backend_t>();
  if (Options->Size < sizeof(ol_init_args_t))
    return makeError(OL_ERRC_INVALID_SIZE,
                     "InitArgs->Size is {0}, but the struct has {1} bytes; "
                     "start from OL_INIT_ARGS_INIT",
                     Options->Size, sizeof(ol_init_args_t));
  if (Options->NumPlatforms > 0 && !Options->Platforms)
    return makeError(OL_ERRC_INVALID_NULL_POINTER,
                     "InitArgs->NumPlatforms is {0}, but Platforms is null",
                     Options->NumPlatforms);
  return ArrayRef(Options->Platforms, Options->NumPlatforms);
}

/// Says whether the release is done with, which it is unless it is the last.
Expected<bool> releaseUnlessLast() {
  if (State == LibraryState::Exited || State == LibraryState::Forked)
    return true;
  if (References == 0)
    return libraryIsDown();
  if (References == 1)
    return false;
  --References;
  return true;
}

} // namespace

Error acquireLibrary(const ol_init_args_t *Options) {
  [[maybe_unused]] static int Registered =
      pthread_atfork(lockForFork, unlockAfterFork, enterChild);
  ThreadPins::prepare();
  std::lock_guard Guard(StateLock);
  if (State == LibraryState::Exited)
    return libraryIsDown();
  if (State == LibraryState::Forked)
    forgetParent();
  if (References == 0) {
    auto Backends = selectedBackends(Options);
    if (!Backends)
      return Backends.takeError();
    Expected<Settings> Config = Settings::fromEnvironment();
    if (!Config)
      return Config.takeError();
    noteProcessCores();
    auto Started = std::make_unique<Runtime>(*Config);
    if (Error Err = Started->start(*Backends, stopAtExitBefore))
      return Err;
    Current = Started.release();
    State = Config->Trace ? LibraryState::Traced : LibraryState::Up;
  }
  ++References;
  return Error::success();
}

Error releaseLibrary() {
  std::unique_lock Guard(StateLock);
  if (Expected<bool> Done = releaseUnlessLast(); !Done || *Done)
    return Done.takeError();
  if (CallbackScope::isIn(CallbackScope::HostFunction))
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "a host function cannot drop the last reference, since "
                     "shutting down would wait for the host function itself");
  if (CallbackScope::isIn(CallbackScope::Other))
    return makeError(
        OL_ERRC_INVALID_ARGUMENT,
        "an error handler, or the callback of an iteration, cannot "
        "drop the last reference, since its caller still needs the "
        "library");
  Guard.unlock();

  std::lock_guard LastGuard(LastReleaseLock);
  Guard.lock();
  if (Expected<bool> Done = releaseUnlessLast(); !Done || *Done)
    return Done.takeError();
  // The library stays up meanwhile, for the host functions still to run.
  Guard.unlock();
  Current->finishAllWork();
  Guard.lock();
  if (Expected<bool> Done = releaseUnlessLast(); !Done || *Done)
    return Done.takeError();

  References = 0;
  State = LibraryState::Down;
  Error Unreported = Current->close();
  delete std::exchange(Current, nullptr);
  return Unreported;
}

Error libraryIsDown() {
  if (libraryState() == LibraryState::Exited)
    return BackgroundWork::stoppedAtExit();
  const char *Reason =
      libraryState() == LibraryState::Forked
          ? "a forked child cannot use its parent's objects; call olInit to "
            "start afresh"
          : "the library is not initialised; call olInit first";
  return makeError(OL_ERRC_UNINITIALIZED, "{0}", Reason);
}

} // namespace offload
