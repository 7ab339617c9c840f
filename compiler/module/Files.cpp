// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "module/Files.h"

#include "llvm/Support/Errno.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace llvm;

namespace offload::compiler {

OpenFile::~OpenFile() {
  const int Reason = errno;
  if (Descriptor >= 0)
    close(Descriptor);
  errno = Reason;
}

OpenFile OpenFile::inMemory() {
  OpenFile File(memfd_create("offload-compiler", MFD_CLOEXEC));
  if (!File || File.get() > STDERR_FILENO)
    return File;
  return OpenFile(fcntl(File.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

bool OpenFile::writeAt(uint64_t Offset, StringRef Bytes) const {
  // Past that limit, a write would end the process with a signal.
  if (rlimit Limit; getrlimit(RLIMIT_FSIZE, &Limit) == 0 &&
                    Offset + Bytes.size() > Limit.rlim_cur) {
    errno = EFBIG;
    return false;
  }
  while (!Bytes.empty()) {
    ssize_t Count = sys::RetryAfterSignal(
        -1, pwrite, Descriptor, Bytes.bytes_begin(), Bytes.size(), Offset);
    if (Count <= 0)
      return false;
    Bytes = Bytes.drop_front(Count);
    Offset += Count;
  }
  return true;
}

std::optional<std::string> OpenFile::readAll() const {
  struct stat Status;
  if (fstat(Descriptor, &Status) != 0)
    return std::nullopt;
  std::string Bytes(Status.st_size, '\0');
  for (size_t Done = 0; Done < Bytes.size();) {
    ssize_t Count = sys::RetryAfterSignal(-1, pread, Descriptor, &Bytes[Done],
                                          Bytes.size() - Done, Done);
    if (Count <= 0)
      return std::nullopt;
    Done += Count;
  }
  return Bytes;
}

} // namespace offload::compiler
