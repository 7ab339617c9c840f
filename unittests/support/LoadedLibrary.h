// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Reaches into a driver without linking to it, so that tests can see whether
// the library loads it, and run on a simulator and on hardware alike.

#ifndef OFFLOAD_UNITTESTS_SUPPORT_LOADEDLIBRARY_H
#define OFFLOAD_UNITTESTS_SUPPORT_LOADEDLIBRARY_H

#include <dlfcn.h>

#define OFFLOAD_TEST_QUOTE(Name) #Name
/// Null unless libcuda is loaded and has the function. Follows cuda.h's macros.
#define FIND_IN_CUDA(Function)                                                 \
  reinterpret_cast<decltype(&(Function))>(::offload::test::findInLoaded(       \
      "libcuda.so.1", OFFLOAD_TEST_QUOTE(Function)))
/// The same for the fake Level Zero driver.
#define FIND_IN_FAKE_ZE(Function)                                              \
  reinterpret_cast<decltype(&(Function))>(                                     \
      ::offload::test::findInLoaded("libze_fake_driver.so", #Function))
/// Null unless a preloaded library has the function.
#define FIND_PRELOADED(Function)                                               \
  reinterpret_cast<decltype(&(Function))>(dlsym(RTLD_DEFAULT, #Function))

namespace offload::test {

inline void *findInLoaded(const char *Library, const char *Symbol) {
  void *Handle = dlopen(Library, RTLD_NOW | RTLD_NOLOAD);
  if (!Handle)
    return nullptr;
  void *Address = dlsym(Handle, Symbol);
  dlclose(Handle);
  return Address;
}

} // namespace offload::test

#endif // OFFLOAD_UNITTESTS_SUPPORT_LOADEDLIBRARY_H
