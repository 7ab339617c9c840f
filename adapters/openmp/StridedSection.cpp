// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "StridedSection.h"

#include "Diagnostics.h"

#include <algorithm>
#include <span>

namespace offload::openmp {
namespace {

constexpr size_t MaxDimensions = 32;

/// An item's size should be their number, but if the section's length is not a
/// constant, clang leaves the bytes of its innermost dimension there.
std::span<const StridedDimension> dimensionsOf(const MapItem &Item,
                                               const SourceLocation *Where) {
  const auto *All =
      static_cast<const StridedDimension *>(pointerTo(Item.Begin));
  for (size_t Last = 1; Last < MaxDimensions; ++Last)
    if (All[Last].Offset == 0 && All[Last].Count == 1 &&
        (Item.Size == Last + 1 ||
         Item.Size == All[Last - 1].Count * All[Last].Stride))
      return {All, Last + 1};
  fail(Where, "the compiler's description of the section '%s' is unreadable",
       expressionIn(Item.Name).c_str());
}

} // namespace

StridedSection readSection(const MapItem &Item, const SourceLocation *Where) {
  if (Item.Size == 0)
    return {};
  std::span<const StridedDimension> Left = dimensionsOf(Item, Where);
  const size_t ElementSize = Left.back().Stride;
  Left = Left.first(Left.size() - 1);
  if (std::ranges::any_of(Left, [](auto &Each) { return Each.Count == 0; }))
    return {};

  // An offset counts elements, but a stride includes the step. Only for the
  // innermost dimension does clang tell enough to take the step out again.
  StridedSection Section = {{}, ElementSize};
  Section.Begin = Item.origin() + Left.back().Offset * ElementSize;
  for (const StridedDimension &Outer : Left.first(Left.size() - 1))
    Section.Begin += Outer.Offset * Outer.Stride;
  Section.End = Section.Begin + ElementSize;
  for (const StridedDimension &Each : Left)
    Section.End += (Each.Count - 1) * Each.Stride;

  for (; !Left.empty() &&
         (Left.back().Count == 1 || Left.back().Stride == Section.Width);
       Left = Left.first(Left.size() - 1))
    Section.Width *= Left.back().Count;
  if (!Left.empty() && Left.back().Stride > Section.Width) {
    Section.Rows = Left.back().Count;
    Section.Pitch = Left.back().Stride;
    Left = Left.first(Left.size() - 1);
  }

  Section.Blocks = {Section.Begin};
  for (const StridedDimension &Outer : Left) {
    const size_t Known = Section.Blocks.size();
    for (uint64_t Step = 1; Step < Outer.Count; ++Step)
      for (size_t I = 0; I < Known; ++I)
        Section.Blocks.push_back(Section.Blocks[I] + Step * Outer.Stride);
  }
  return Section;
}

} // namespace offload::openmp
