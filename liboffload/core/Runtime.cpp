// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "core/Runtime.h"

#include "core/Handles.h"

#include "llvm/ADT/STLExtras.h"

namespace offload {

Runtime::Runtime(const Settings &Config) : Config(Config) {}

Runtime::~Runtime() {
  // Tasks may hold the last references to objects of the plugins.
  Background.join();
}

Error Runtime::addPlatforms(ArrayRef<ol_platform_backend_t> Backends) {
  for (std::unique_ptr<GenericPluginTy> &Plugin : createPlugins(Config)) {
    if (!Backends.empty() && Plugin->backend() != OL_PLATFORM_BACKEND_HOST &&
        !llvm::is_contained(Backends, Plugin->backend()))
      continue;
    Platforms.push_back(std::make_unique<Platform>(*this, std::move(Plugin)));
    if (Error Err = Platforms.back()->publish())
      return Err;
  }
  return Error::success();
}

void Runtime::addContext(Ref<Context> Added) {
  std::lock_guard Guard(ContextsLock);
  Contexts.push_back(std::move(Added));
}

void Runtime::removeContext(const Context &Removed) {
  std::lock_guard Guard(ContextsLock);
  llvm::erase(Contexts, &Removed);
}

std::vector<Ref<Context>> Runtime::contexts() {
  std::lock_guard Guard(ContextsLock);
  return Contexts;
}

void Runtime::finishAllWork() {
  for (bool FoundWork = true; FoundWork;) {
    FoundWork = false;
    for (const Ref<Context> &Each : contexts())
      FoundWork |= Each->finishCurrentWork();
  }
}

Error Runtime::close() {
  // First, since a graph may hold a program of another context.
  handles::Graphs.removeIf([](const OpenGraph &) { return true; });
  Error Unreported = Error::success();
  for (const Ref<Context> &Each : contexts())
    keepFirst(Unreported, Each->close());
  for (const std::unique_ptr<Platform> &Each : Platforms)
    keepFirst(Unreported, Each->close());
  return Unreported;
}

} // namespace offload
