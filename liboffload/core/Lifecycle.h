// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The library's life in a process: references, exit and fork.

#ifndef OFFLOAD_CORE_LIFECYCLE_H
#define OFFLOAD_CORE_LIFECYCLE_H

#include "common/Error.h"

#include <atomic>

namespace offload {

class Runtime;

enum class LibraryState : uint8_t {
  Down,
  Up,
  Traced, ///< Up, with OFFLOAD_TRACE set.
  Exited, ///< The exit handler has run.
  Forked, ///< In a child, whose parent was up.
};

namespace detail {
inline constinit std::atomic<LibraryState> State = LibraryState::Down;
inline constinit Runtime *Current = nullptr;
} // namespace detail

inline LibraryState libraryState() {
  return detail::State.load(std::memory_order_acquire);
}
inline bool isLibraryUpAndQuiet() { return libraryState() == LibraryState::Up; }
inline bool isLibraryUp() {
  LibraryState State = libraryState();
  return State == LibraryState::Up || State == LibraryState::Traced;
}
/// The library must be up.
inline Runtime &runtime() { return *detail::Current; }

Error acquireLibrary(const ol_init_args_t *Options);
Error releaseLibrary();

/// Keeps a callback from shutting the library down under its caller.
class CallbackScope {
public:
  CallbackScope();
  CallbackScope(const CallbackScope &) = delete;
  ~CallbackScope();
};

/// Has the library stop at exit before the driver that was just started does.
void stopAtExitBefore(ol_platform_backend_t Backend);

/// The error of a call that is made while the library is not up.
Error libraryIsDown();

} // namespace offload

#endif // OFFLOAD_CORE_LIFECYCLE_H
