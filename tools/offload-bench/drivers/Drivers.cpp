// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "drivers/Drivers.h"

#include <dlfcn.h>

namespace bench {

void *findFunction(const char *Library, const char *Name) {
  void *Opened = dlopen(Library, RTLD_NOW);
  void *Function = Opened ? dlsym(Opened, Name) : nullptr;
  if (!Function)
    die(std::string(Library) + " lacks " + Name);
  return Function;
}

std::unique_ptr<Driver> Driver::open(Backend Of) {
  switch (Of) {
#ifdef OFFLOAD_BENCH_CUDA
  case Backend::CUDA:
    return openCUDA();
#endif
#ifdef OFFLOAD_BENCH_AMDGPU
  case Backend::AMDGPU:
    return openROCr();
#endif
#ifdef OFFLOAD_BENCH_LEVEL_ZERO
  case Backend::LevelZero:
    return openLevelZero();
#endif
  default:
    return nullptr;
  }
}

} // namespace bench
