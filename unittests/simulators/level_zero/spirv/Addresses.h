// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What the bits of a pointer mean. A global pointer is a host address, and a
// local or private one is a small offset. A generic pointer adds its class's
// tag.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_ADDRESSES_H
#define OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_ADDRESSES_H

#include "Program.h"

#include <cstddef>
#include <cstdlib>

namespace fakeze::spirv {

enum class Space : uint8_t { Global, Private, Local, Generic };
constexpr size_t NumSpaces = 4;

constexpr unsigned TagShift = 61;
constexpr uint64_t tagOf(Space Of) { return uint64_t(Of) << TagShift; }

/// Rounds, since an offset may have been moved below zero for a while.
constexpr Space spaceOfGeneric(uint64_t Address) {
  const uint64_t Tag = (Address + (uint64_t(1) << (TagShift - 1))) >> TagShift;
  return Tag < uint64_t(Space::Generic) ? Space(Tag) : Space::Global;
}

/// What a cast to the wrong class gives. It stays so through further casts.
constexpr uint64_t Miscast = uint64_t(0x0B5) << 48;
constexpr bool isMiscast(uint64_t Address) {
  return (Address + (uint64_t(1) << 47)) % (uint64_t(1) << TagShift) >> 48 ==
         Miscast >> 48;
}

/// They differ, so that an offset of one class is none of the other.
constexpr uint64_t LocalBase = 0x1000;
constexpr uint64_t PrivateBase = 0x40000;

/// Places variables with gaps between them, and no better aligned than they ask
/// to be.
class Layout {
public:
  explicit Layout(uint64_t Start = 0) : End(Start) {}

  uint64_t add(uint64_t Size, uint64_t Alignment);
  /// Empty if no variable is there.
  Range variableAt(uint64_t Offset) const;
  /// A multiple of alignment().
  uint64_t size() const;
  uint64_t alignment() const { return Period; }

private:
  std::vector<Range> Variables;
  uint64_t End;
  uint64_t Period = alignof(std::max_align_t);
};

/// Memory that is not initialised.
class Storage {
public:
  Storage() = default;
  Storage(uint64_t Size, uint64_t Alignment);

  char *get() const { return Bytes.get(); }

private:
  struct Free {
    void operator()(char *Memory) const { std::free(Memory); }
  };
  std::unique_ptr<char, Free> Bytes;
};

} // namespace fakeze::spirv

#endif // OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_ADDRESSES_H
