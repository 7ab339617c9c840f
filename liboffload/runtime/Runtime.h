// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Everything that exists between the first olInit and the last olShutDown.

#ifndef OFFLOAD_RUNTIME_RUNTIME_H
#define OFFLOAD_RUNTIME_RUNTIME_H

#include "runtime/Context.h"
#include "runtime/Platform.h"

namespace offload {

class Runtime {
public:
  explicit Runtime(const Settings &Config);
  ~Runtime();

  /// An empty list selects every backend. \p OnStart is called when one has
  /// started its driver.
  Error start(ArrayRef<ol_platform_backend_t> Backends,
              void (*OnStart)(ol_platform_backend_t));
  ArrayRef<std::unique_ptr<Platform>> platforms() const { return Platforms; }
  Platform &platformOf(const GenericPluginTy &Plugin) const;

  /// Waits until every queue is done, with what its host functions submit, and
  /// until every error handler has had its errors.
  void finishAllWork();
  /// Closes every context, and gives the first failure that nobody has seen.
  Error close();

  /// Runs a launch, copy or fill that was given no queue: Blocking.cpp.
  Error runBlocking(const Command &Work);

  SharedParts Shared;

private:
  Error copyBlocking(Copy Work);
  Error copyThroughHost(const Copy &Work);
  /// On a queue of \p Dev in the context of \p Memory, or failing that in the
  /// device's own.
  template <typename Kind>
  Error runNear(const Location &Memory, Device &Dev, Kind &Work);
  Expected<Ref<Context>> defaultContext(Device &Dev);

  std::vector<std::unique_ptr<Platform>> Platforms;
  Mutex<Rank::Table> Lock;
  llvm::DenseMap<Device *, Ref<Context>> DefaultContexts;
};

} // namespace offload

#endif // OFFLOAD_RUNTIME_RUNTIME_H
