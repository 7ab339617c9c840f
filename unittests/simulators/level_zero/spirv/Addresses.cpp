// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Addresses.h"

#include "Numbers.h"

#include <algorithm>
#include <new>

namespace fakeze::spirv {

uint64_t Layout::add(uint64_t Size, uint64_t Alignment) {
  constexpr uint64_t Gap = 16;
  const uint64_t Start = alignUp(End + Gap, 2 * Alignment) + Alignment;
  Variables.push_back({Start, Size});
  End = Start + Size;
  Period = std::max(Period, 2 * Alignment);
  return Start;
}

Range Layout::variableAt(uint64_t Offset) const {
  const auto After =
      std::ranges::upper_bound(Variables, Offset, {}, &Range::Start);
  return After != Variables.begin() && std::prev(After)->holds(Offset, 1)
             ? *std::prev(After)
             : Range();
}

uint64_t Layout::size() const {
  return Variables.empty() ? 0 : alignUp(End, Period);
}

Storage::Storage(uint64_t Size, uint64_t Alignment) {
  if (Size == 0)
    return;
  Bytes.reset(static_cast<char *>(
      std::aligned_alloc(Alignment, alignUp(Size, Alignment))));
  if (!Bytes)
    throw std::bad_alloc();
}

} // namespace fakeze::spirv
