// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The functions of the C library through which Intel's driver reaches the
// kernel. Whatever is not about a GPU passes through.

#undef _FORTIFY_SOURCE

#include "../Interposing.h"
#include "Driver.h"
#include "Memory.h"
#include "Model.h"

#include <cstdarg>
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <string>
#include <sys/ioctl.h>
#include <unistd.h>

namespace fake_xe {
namespace {

/// A node's position in the file of buffers, less this, is its GPU's number.
constexpr off_t FirstPosition = off_t{1} << 49;

bool isOfRealGpus(std::string_view Path) {
  errno = ENOENT;
  return Path.starts_with("/dev/dri/");
}

int openNode(decltype(&open) Next, unsigned Gpu) {
  const int Node =
      Next(("/proc/self/fd/" + std::to_string(bufferFile())).c_str(),
           O_RDWR | O_CLOEXEC);
  lseek(Node, FirstPosition + Gpu, SEEK_SET);
  return Node;
}

} // namespace
} // namespace fake_xe

using namespace fake_xe;

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int open(const char *Path, int Flags, ...) {
  static const auto Next = NEXT(open);
  for (unsigned Gpu = 0; Gpu < NumGpus; ++Gpu)
    if (Path == "/dev/dri/renderD" + std::to_string(128 + Gpu))
      return openNode(Next, Gpu);
  if (isOfRealGpus(Path))
    return -1;
  va_list Rest;
  va_start(Rest, Flags);
  const mode_t Mode = modeToOpen(Flags, Rest);
  va_end(Rest);
  return Next(Path, Flags, Mode);
}
[[gnu::alias("open")]] int open64(const char *, int, ...);

DIR *opendir(const char *Path) {
  static const auto Next = NEXT(opendir);
  return isOfRealGpus(Path) ? nullptr : Next(Path);
}

int ioctl(int File, unsigned long Request, ...) noexcept {
  static const auto Next = NEXT(ioctl);
  va_list Rest;
  va_start(Rest, Request);
  void *Args = va_arg(Rest, void *);
  va_end(Rest);
  const uint64_t Gpu = _IOC_TYPE(Request) == DRM_IOCTL_BASE
                           ? lseek(File, 0, SEEK_CUR) - FirstPosition
                           : NumGpus;
  if (Gpu >= NumGpus)
    return Next(File, Request, Args);
  errno = control(Gpu, Request, Args);
  return errno == 0 ? 0 : -1;
}
}
// NOLINTEND(readability-identifier-naming)
