// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/Runtime.h"

#include "runtime/Teardown.h"

namespace offload {

Runtime::Runtime(const Settings &Config)
    : Shared(Config, [this](const Copy &Work) { return copyBlocking(Work); }) {}

Runtime::~Runtime() {
  // Tasks may hold the last references to objects of the plugins.
  Shared.Env.Background.join();
  for (const std::unique_ptr<Platform> &Plat : Platforms) {
    for (const std::unique_ptr<Device> &Dev : Plat->startedDevices())
      llvm::consumeError(handles::Devices.remove(Dev->Handle));
    llvm::consumeError(handles::Platforms.remove(Plat->Handle));
  }
}

Error Runtime::start(ArrayRef<ol_platform_backend_t> Backends,
                     void (*OnStart)(ol_platform_backend_t)) {
  const Settings &Config = Shared.Env.Config;
  for (std::unique_ptr<GenericPluginTy> &Plugin : createPlugins(Config)) {
    const ol_platform_backend_t Backend = Plugin->Info.Backend;
    if (!Backends.empty() && Backend != OL_PLATFORM_BACKEND_HOST &&
        !llvm::is_contained(Backends, Backend))
      continue;
    auto Publish = [=](ArrayRef<std::unique_ptr<Device>> Devices) -> Error {
      OnStart(Backend);
      for (const std::unique_ptr<Device> &Dev : Devices)
        if (Error Err = handles::Devices.add(Dev.get()).moveInto(Dev->Handle))
          return Err;
      return Error::success();
    };
    Platform &Added = *Platforms.emplace_back(
        std::make_unique<Platform>(Shared.Env, std::move(Plugin), Publish));
    if (Error Err = handles::Platforms.add(&Added).moveInto(Added.Handle))
      return Err;
  }
  return Config.TimelinePath.empty()
             ? Error::success()
             : Tracer::open(Config.TimelinePath).moveInto(Shared.Trace);
}

Platform &Runtime::platformOf(const GenericPluginTy &Plugin) const {
  return **llvm::find_if(Platforms, [&](const auto &Plat) {
    return Plat->Plugin.get() == &Plugin;
  });
}

void Runtime::finishAllWork() {
  for (bool FoundWork = true;
       FoundWork && !Shared.Env.Background.isExiting();) {
    FoundWork = false;
    for (const Ref<ContextBase> &Ctx : Shared.Env.contexts())
      FoundWork |= Context::of(*Ctx).finishCurrentWork();
  }
}

Error Runtime::close() {
  const std::vector<Ref<ContextBase>> Contexts = Shared.Env.contexts();
  // First, since a graph may hold a program of another context.
  for (const Ref<ContextBase> &Ctx : Contexts)
    handles::Graphs.removeIf(Context::of(*Ctx).Graphs,
                             [](const GraphOwner &) { return true; });
  Error Unreported = Error::success();
  for (const Ref<ContextBase> &Ctx : Contexts)
    keepFirst(Unreported, closeContext(Shared, Context::of(*Ctx)));
  for (const std::unique_ptr<Platform> &Plat : Platforms) {
    keepFirst(Unreported,
              Shared.Memory.registrationsOf(*Plat->Plugin).removeAll());
    for (const std::unique_ptr<Device> &Dev : Plat->startedDevices())
      if (Failure *Fault = Dev->Fault.get(); Fault && !Fault->isReported())
        keepFirst(Unreported, Fault->raise());
  }
  return Unreported;
}

} // namespace offload
