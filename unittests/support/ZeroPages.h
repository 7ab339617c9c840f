// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Gibibytes of pageable memory that cost nothing until they are written.

#ifndef OFFLOAD_UNITTESTS_SUPPORT_ZEROPAGES_H
#define OFFLOAD_UNITTESTS_SUPPORT_ZEROPAGES_H

#include <cstdint>
#include <stdexcept>
#include <sys/mman.h>

namespace offload::test {

class ZeroPages {
public:
  explicit ZeroPages(size_t Size)
      : Bytes(static_cast<uint8_t *>(
            mmap(nullptr, Size, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))),
        Size(Size) {
    if (Bytes == MAP_FAILED)
      throw std::runtime_error("mmap failed");
    madvise(Bytes, Size, MADV_HUGEPAGE);
  }
  ZeroPages(const ZeroPages &) = delete;
  ~ZeroPages() { munmap(Bytes, Size); }

  uint8_t *const Bytes;
  const size_t Size;
};

} // namespace offload::test

#endif // OFFLOAD_UNITTESTS_SUPPORT_ZEROPAGES_H
