// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/SharedObject.h"

#include <atomic>
#include <cerrno>
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

namespace offload::host {
namespace {

Error systemFailure(const char *Attempt) {
  return makeError(OL_ERRC_OUT_OF_RESOURCES, "{0} for the image: {1}", Attempt,
                   describeErrno(errno));
}

/// The loader takes equal paths for one object, and some objects stay loaded
/// after their descriptor is reused. So no path is spelt the same way twice.
std::string uniquePathOf(int File) {
  // A debugger would take "self" to mean itself.
  char Process[16] = {};
  bool Known = readlink("/proc/self", Process, sizeof(Process) - 1) > 0;
  std::string Path =
      std::string("/proc/") + (Known ? Process : "self") + "/fd/";
  static std::atomic<uint64_t> Loads = 0;
  for (uint64_t Bits = ++Loads; Bits != 0; Bits /= 2)
    Path += Bits % 2 != 0 ? "./" : "/";
  return Path + std::to_string(File);
}

} // namespace

SharedObject::~SharedObject() {
  if (Handle)
    dlclose(Handle);
  if (File >= 0)
    close(File);
}

Error SharedObject::load(StringRef Bytes) {
  File = memfd_create("offload-image", MFD_CLOEXEC);
  if (File < 0)
    return systemFailure("creating a file in memory");
  while (!Bytes.empty()) {
    ssize_t Written = write(File, Bytes.data(), Bytes.size());
    if (Written < 0 && errno != EINTR)
      return systemFailure("writing a file in memory");
    Bytes = Bytes.drop_front(std::max<ssize_t>(Written, 0));
  }

  std::string Path = uniquePathOf(File);
  Handle = dlopen(Path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (Handle)
    return Error::success();
  StringRef Reason = dlerror();
  Reason.consume_front(Path + ": ");
  return makeError(OL_ERRC_INVALID_BINARY,
                   "the dynamic loader refused the image: {0}", Reason);
}

Expected<void *> SharedObject::find(StringRef Symbol) const {
  if (void *Address = dlsym(Handle, Symbol.str().c_str()))
    return Address;
  return makeError(OL_ERRC_NOT_FOUND, "the dynamic loader finds no '{0}'",
                   Symbol);
}

} // namespace offload::host
