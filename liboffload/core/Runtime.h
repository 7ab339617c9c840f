// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Everything that exists between the first olInit and the last olShutDown.

#ifndef OFFLOAD_CORE_RUNTIME_H
#define OFFLOAD_CORE_RUNTIME_H

#include "core/BackgroundWork.h"
#include "core/Platform.h"
#include "core/Timeline.h"
#include "memory/FreeWatches.h"

namespace offload {

class Context;

/// Reaching one takes gigabytes, so tests lower them.
struct Capacities {
  size_t HeldSteps = size_t(1) << 24;
  /// Of operations, and of events, whose positions have room for no more.
  size_t GraphSize = size_t(1) << 24;
};

class Runtime {
public:
  explicit Runtime(const Settings &Config);
  ~Runtime();

  /// An empty list selects every backend.
  Error addPlatforms(ArrayRef<ol_platform_backend_t> Backends);
  ArrayRef<std::unique_ptr<Platform>> platforms() const { return Platforms; }

  void addContext(Ref<Context> Added);
  void removeContext(const Context &Removed);
  std::vector<Ref<Context>> contexts();

  /// Waits until every queue is done, with what its host functions submit, and
  /// until every error handler has had its errors.
  void finishAllWork();
  /// Closes every context, and gives the first failure that nobody has seen.
  Error close();

  /// Makes a call that has no queue.
  Error observeBlocking(const WorkLabel &Label,
                        llvm::function_ref<Error()> Run) {
    return Spans ? Spans->observeBlocking(Label, Run) : Run();
  }

  const Settings Config;
  Capacities Limits;
  AddressMap Addresses;
  FreeWatches Watches;
  /// Null unless OFFLOAD_TIMELINE is set.
  std::unique_ptr<Timeline> Spans;
  BackgroundWork Background;
  /// Guards what each host function and error handler is waiting for.
  std::mutex WaitGraphLock;

private:
  std::vector<std::unique_ptr<Platform>> Platforms;
  std::mutex ContextsLock;
  std::vector<Ref<Context>> Contexts;
};

} // namespace offload

#endif // OFFLOAD_CORE_RUNTIME_H
