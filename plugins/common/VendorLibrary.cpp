// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "common/VendorLibrary.h"

#include <dlfcn.h>

namespace offload {

Expected<VendorLibrary> VendorLibrary::open(const char *Name) {
  if (void *Handle = dlopen(Name, RTLD_NOW | RTLD_LOCAL))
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
