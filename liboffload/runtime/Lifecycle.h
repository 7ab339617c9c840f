// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The library's life in a process: references, exit and fork.

#ifndef OFFLOAD_RUNTIME_LIFECYCLE_H
#define OFFLOAD_RUNTIME_LIFECYCLE_H

#include "runtime/Runtime.h"

#include <atomic>

namespace offload {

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

/// The error of a call that is made while the library is not up.
Error libraryIsDown();

} // namespace offload

#endif // OFFLOAD_RUNTIME_LIFECYCLE_H
