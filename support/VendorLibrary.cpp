// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/VendorLibrary.h"

#include "support/Waiting.h"

#include <dlfcn.h>
#include <pthread.h>

namespace offload {
namespace {

/// Either side may hold a lock that the other needs, the loader's own included,
/// so neither waits for ever.
constexpr std::chrono::seconds ForkPatience(5), LoaderPatience(1);

constinit std::atomic<unsigned> NumForking = 0, NumInLoader = 0;
/// A library's constructor may load another, or fork.
thread_local unsigned LoaderDepth = 0;

void awaitLoaders() {
  ++NumForking;
  llvm::cantFail(
      pollFor(ForkPatience, [] { return NumInLoader == LoaderDepth; }));
}

void registerForkHandlers() {
  pthread_atfork(
      awaitLoaders, [] { --NumForking; },
      [] {
        NumForking = 0;
        NumInLoader = LoaderDepth;
      });
}

void inLoader(llvm::function_ref<void()> Call) {
  // Unlike a static variable's guard, this survives a fork.
  static pthread_once_t Registered = PTHREAD_ONCE_INIT;
  pthread_once(&Registered, registerForkHandlers);
  ++NumInLoader;
  for (bool InTime = LoaderDepth == 0; InTime && NumForking != 0;
       ++NumInLoader) {
    --NumInLoader;
    InTime =
        llvm::cantFail(pollFor(LoaderPatience, [] { return NumForking == 0; }));
  }
  ++LoaderDepth;
  Call();
  --LoaderDepth;
  --NumInLoader;
}

} // namespace

void *openLibrary(const char *Path) {
  void *Handle = nullptr;
  inLoader([&] { Handle = dlopen(Path, RTLD_NOW | RTLD_LOCAL); });
  return Handle;
}

void closeLibrary(void *Handle) {
  inLoader([&] { dlclose(Handle); });
}

Expected<VendorLibrary> VendorLibrary::open(const char *Name) {
  if (void *Handle = openLibrary(Name))
    return VendorLibrary(Name, Handle);
  return makeError(OL_ERRC_BACKEND_FAILURE, "the driver cannot be loaded: {0}",
                   StringRef(dlerror()));
}

Expected<void *> VendorLibrary::find(const char *Symbol) const {
  if (void *Address = dlsym(Handle, Symbol))
    return Address;
  return makeError(OL_ERRC_BACKEND_FAILURE,
                   "{0} lacks {1}, so the driver is too old or broken", Name,
                   Symbol);
}

} // namespace offload
