// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The functions of the C library and of libdrm through which ROCr reaches the
// kernel. Whatever is not about an AMD GPU passes through.

#undef _FORTIFY_SOURCE

#include "../Interposing.h"
#include "Driver.h"

#include <cstdarg>
#include <cstring>
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

namespace fake_kfd {
namespace {

bool isKfd(std::string_view Path) { return Path == "/dev/kfd"; }

bool isKfdMissing() {
  errno = ENOENT;
  return std::getenv("FAKE_KFD_MISSING") != nullptr;
}

int duplicate(int File) { return fcntl(File, F_DUPFD_CLOEXEC, 1); }

bool isRenderNode(std::string_view Path) {
  return Path == "/dev/dri/renderD128" || Path == "/dev/dri/renderD129";
}

int openFile(decltype(&open) Next, const char *Path, int Flags, va_list Rest) {
  if (isKfd(Path))
    return isKfdMissing() ? -1 : duplicate(Driver::get().File);
  if (isRenderNode(Path))
    return duplicate(Driver::get().Memory.File);
  return Next(Path, Flags, modeToOpen(Flags, Rest));
}

FILE *openStream(decltype(&fopen) Next, const char *Path, const char *Mode) {
  if (!Path || !std::string_view(Path).starts_with(TopologyFolder))
    return Next(Path, Mode);
  const auto Text = topologyFile(Path + TopologyFolder.size());
  errno = ENOENT;
  FILE *Stream = Text ? fmemopen(nullptr, Text->size() + 1, "w+") : nullptr;
  if (Stream) {
    std::fputs(Text->c_str(), Stream);
    std::fseek(Stream, 0, SEEK_SET);
  }
  return Stream;
}

/// Beside this library, with an empty folder for each node.
std::string nodesFolder() {
  Dl_info Self = {};
  dladdr(reinterpret_cast<void *>(&nodesFolder), &Self);
  const std::string Path = Self.dli_fname;
  return Path.substr(0, Path.rfind('/') + 1) + "nodes";
}

} // namespace
} // namespace fake_kfd

using namespace fake_kfd;

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int open(const char *Path, int Flags, ...) {
  static const auto Next = NEXT(open);
  va_list Rest;
  va_start(Rest, Flags);
  const int File = openFile(Next, Path, Flags, Rest);
  va_end(Rest);
  return File;
}
[[gnu::alias("open")]] int open64(const char *, int, ...);

FILE *fopen(const char *Path, const char *Mode) {
  static const auto Next = NEXT(fopen);
  return openStream(Next, Path, Mode);
}
[[gnu::alias("fopen")]] FILE *fopen64(const char *, const char *);

int access(const char *Path, int Mode) noexcept {
  static const auto Next = NEXT(access);
  return isKfd(Path) ? -isKfdMissing() : Next(Path, Mode);
}

DIR *opendir(const char *Path) {
  static const auto Next = NEXT(opendir);
  const std::string_view Name = Path;
  const bool IsNodes = Name.starts_with(TopologyFolder) &&
                       Name.substr(TopologyFolder.size()) == "nodes";
  return Next(IsNodes ? nodesFolder().c_str() : Path);
}

int ioctl(int File, unsigned long Request, ...) noexcept {
  static const auto Next = NEXT(ioctl);
  va_list Rest;
  va_start(Rest, Request);
  void *Args = va_arg(Rest, void *);
  va_end(Rest);
  Driver *Kfd =
      _IOC_TYPE(Request) == AMDKFD_IOCTL_BASE ? Driver::owning(File) : nullptr;
  if (!Kfd)
    return Next(File, Request, Args);
  errno = Kfd->control(Request, Args);
  return errno == 0 ? 0 : -1;
}

int drmOpenRender(int) { return duplicate(Driver::get().Memory.File); }

int drmClose(int File) { return close(File); }

/// The handle of a device is the number of its file, plus one.
int amdgpu_device_initialize(int File, uint32_t *Major, uint32_t *Minor,
                             intptr_t *Device) {
  *Major = 3;
  *Minor = 49;
  *Device = File + 1;
  return 0;
}

int amdgpu_device_deinitialize(intptr_t) { return 0; }

int amdgpu_device_get_fd(intptr_t Device) { return duplicate(Device - 1); }

const char *amdgpu_get_marketing_name(intptr_t) { return "Simulated AMD GPU"; }

/// ROCr reads the family from the fourth word, whether it is an APU from
/// the fifth, and the clock's rate in kHz from the nineteenth.
int amdgpu_query_gpu_info(intptr_t, uint32_t *Info) {
  std::fill_n(Info, 19, 0);
  Info[3] = 141;
  Info[4] = sharing() == Sharing::Apu;
  Info[18] = 100'000;
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
