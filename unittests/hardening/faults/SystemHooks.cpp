// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Stands between the library and the C library. The linker's --wrap sends the
// calls here.

#include "Fault.h"

#include <atomic>
#include <cerrno>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

namespace offload::test {
namespace {

class Holdings {
public:
  void add(int64_t Change) {
    Count.fetch_add(Change, std::memory_order_relaxed);
  }
  std::string take(const char *What) {
    const int64_t Left = Count.exchange(0);
    return Left == 0 ? "" : std::to_string(Left) + " " + What + "; ";
  }

private:
  std::atomic<int64_t> Count = 0;
} Threads, MappedBytes, Files, Images;

bool failsWith(const char *Function, int Code) {
  if (!Fault::strikes(Function))
    return false;
  errno = Code;
  return true;
}

} // namespace

std::vector<std::string> systemFunctions() {
  return {"pthread_create", "mmap",  "munmap", "madvise", "memfd_create",
          "open",           "write", "dlopen", "dlsym"};
}

std::string takeSystemLeaks() {
  return Threads.take("threads") + MappedBytes.take("mapped bytes") +
         Files.take("files") + Images.take("images");
}

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int __wrap_pthread_create(pthread_t *Thread, const pthread_attr_t *Attributes,
                          void *(*Body)(void *), void *Data) {
  if (Fault::strikes("pthread_create"))
    return EAGAIN;
  const int Status = pthread_create(Thread, Attributes, Body, Data);
  Threads.add(Status == 0);
  return Status;
}

int __wrap_pthread_join(pthread_t Thread, void **Result) {
  Threads.add(-1);
  return pthread_join(Thread, Result);
}

void *__wrap_mmap(void *Hint, size_t Size, int Protection, int Flags, int File,
                  off_t Offset) {
  if (failsWith("mmap", ENOMEM))
    return MAP_FAILED;
  void *Address = mmap(Hint, Size, Protection, Flags, File, Offset);
  if (Address != MAP_FAILED)
    MappedBytes.add(Size);
  return Address;
}

int __wrap_munmap(void *Address, size_t Size) {
  const bool Fails = Fault::strikes("munmap");
  if (Fails && Fault::kind() == FaultKind::Lie)
    return 0;
  // As with a driver's release, it happens even if it is to fail.
  const int Status = munmap(Address, Size);
  if (Status == 0)
    MappedBytes.add(-int64_t(Size));
  if (Fails)
    errno = ENOMEM;
  return Fails ? -1 : Status;
}

int __wrap_madvise(void *Address, size_t Size, int Advice) {
  return failsWith("madvise", EINVAL) ? -1 : madvise(Address, Size, Advice);
}

int __wrap_memfd_create(const char *Name, unsigned Flags) {
  const int File =
      failsWith("memfd_create", EMFILE) ? -1 : memfd_create(Name, Flags);
  Files.add(File >= 0);
  return File;
}

int __wrap_open(const char *Path, int Flags, mode_t Mode) {
  const int File = failsWith("open", EMFILE) ? -1 : open(Path, Flags, Mode);
  Files.add(File >= 0);
  return File;
}

ssize_t __wrap_write(int File, const void *Bytes, size_t Size) {
  return failsWith("write", ENOSPC) ? -1 : write(File, Bytes, Size);
}

int __wrap_close(int File) {
  Files.add(-1);
  return close(File);
}

// These two fail by asking for what is not there, which also sets dlerror.
void *__wrap_dlopen(const char *Path, int Flags) {
  void *Handle = dlopen(Fault::strikes("dlopen") ? "/dev/null" : Path, Flags);
  // Drivers stay loaded by design.
  Images.add(Handle && std::string_view(Path).starts_with("/proc/"));
  return Handle;
}

void *__wrap_dlsym(void *Handle, const char *Symbol) {
  void *Address = dlsym(Handle, Fault::strikes("dlsym") ? "-" : Symbol);
  return Address ? hookFor(Symbol, Address) : nullptr;
}

int __wrap_dlclose(void *Handle) {
  Images.add(-1);
  return dlclose(Handle);
}
}
// NOLINTEND(readability-identifier-naming)

} // namespace offload::test
