// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Buffers, which are ranges of one sparse file, and the GPUs' page tables.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_INTEL_MEMORY_H
#define OFFLOAD_UNITTESTS_SIMULATORS_INTEL_MEMORY_H

#include <cstdint>
#include <map>
#include <memory>

namespace fake_xe {

/// What every render node opens, so that the driver's mmap needs no help.
int bufferFile();

class Buffer {
public:
  /// More than that file has room for.
  static constexpr uint64_t TooLarge = uint64_t{1} << 40;

  explicit Buffer(uint64_t Size);
  Buffer(const Buffer &) = delete;
  ~Buffer();

  const uint64_t Size, FileOffset;
  char *const Bytes;
};

class PageTable {
public:
  /// \p Kept may be null.
  void map(uint64_t Address, uint64_t Size, char *Bytes,
           std::shared_ptr<Buffer> Kept);
  void unmap(uint64_t Address, uint64_t Size);
  /// Null unless it is mapped.
  char *find(uint64_t Address) const;
  bool leadsTo(const void *Bytes) const;

private:
  struct Range {
    uint64_t Size;
    char *Bytes;
    std::shared_ptr<Buffer> Kept;
  };

  std::map<uint64_t, Range> Ranges;
};

} // namespace fake_xe

#endif // OFFLOAD_UNITTESTS_SIMULATORS_INTEL_MEMORY_H
