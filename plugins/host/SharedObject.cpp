// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/SharedObject.h"

#include "support/VendorLibrary.h"

#include <atomic>
#include <cerrno>
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

namespace offload::host {
namespace {

constexpr uint64_t MaxOpenFiles = 128;
constinit std::atomic<uint64_t> NumImageFiles = 0;

uint64_t limitOn(int Resource) {
  rlimit Limit = {RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(Resource, &Limit);
  return Limit.rlim_cur;
}

Error systemFailure(const char *Attempt) {
  return makeError(OL_ERRC_OUT_OF_RESOURCES, "{0} for the image: {1}", Attempt,
                   describeErrno(errno));
}

/// The loader takes equal paths for one object, and some objects stay loaded
/// after their descriptor is reused. So no path is spelt the same way twice.
std::string uniquePathOf(int File) {
  // The process's folder lists no files once its main thread has ended, and a
  // debugger would take "thread-self" to mean itself.
  char Thread[64] = {};
  const bool Known =
      readlink("/proc/thread-self", Thread, sizeof(Thread) - 1) > 0;
  std::string Path = std::string("/proc/") + (Known ? Thread : "self") + "/fd/";
  static std::atomic<uint64_t> Loads = 0;
  for (uint64_t Bits = ++Loads; Bits != 0; Bits /= 2)
    Path += Bits % 2 != 0 ? "./" : "/";
  return Path + std::to_string(File);
}

} // namespace

SharedObject::~SharedObject() {
  if (Handle)
    closeLibrary(Handle);
  closeFile();
}

void SharedObject::closeFile() {
  if (File < 0)
    return;
  close(std::exchange(File, -1));
  --NumImageFiles;
}

Error SharedObject::load(StringRef Bytes) {
  // Past that limit, a write would end the process with a signal.
  if (const uint64_t Limit = limitOn(RLIMIT_FSIZE); Bytes.size() > Limit)
    return makeError(OL_ERRC_OUT_OF_RESOURCES,
                     "the dynamic loader needs the image's {0} bytes in a "
                     "file, but the limit on a file's size is {1}",
                     Bytes.size(), Limit);
  File = memfd_create("offload-image", MFD_CLOEXEC);
  if (File < 0)
    return systemFailure("creating a file in memory");
  const bool MayStayOpen =
      ++NumImageFiles <= std::min(limitOn(RLIMIT_NOFILE) / 32, MaxOpenFiles);
  while (!Bytes.empty()) {
    ssize_t Written = write(File, Bytes.data(), Bytes.size());
    if (Written < 0 && errno != EINTR)
      return systemFailure("writing a file in memory");
    Bytes = Bytes.drop_front(std::max<ssize_t>(Written, 0));
  }

  std::string Path = uniquePathOf(File);
  Handle = openLibrary(Path.c_str());
  if (!MayStayOpen)
    closeFile();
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
