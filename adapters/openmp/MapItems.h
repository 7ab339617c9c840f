// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A construct's list items, with user-defined mappers expanded.

#ifndef OFFLOAD_ADAPTERS_OPENMP_MAPITEMS_H
#define OFFLOAD_ADAPTERS_OPENMP_MAPITEMS_H

#include "CompilerABI.h"

#include <memory>
#include <vector>

namespace offload::openmp {

struct Mapping;

struct MapItem {
  enum class Kind {
    /// Storage that gets a copy on the device, or if it is empty, may have one.
    Storage,
    /// It maps nothing itself: the items of its mapper follow it.
    Mapped,
    /// A pointer to attach if it or its target is new.
    Attachment,
    /// A lambda's pointer to what it captures.
    Capture,
    Private,
    Literal,
  };
  static constexpr uint32_t OfMapper = UINT32_MAX;

  bool has(uint64_t Bits) const { return (Type & Bits) != 0; }
  Address end() const { return Begin + Size; }
  /// The address that the code indexes from. Reads the pointer, if Base is one.
  Address origin() const;

  Kind Is;
  Address Base;
  Address Begin;
  size_t Size;
  uint64_t Type;
  const char *Name;
  /// In the MapArrays.
  uint32_t Index;

  /// The table fills these in. They keep the device's memory alive, so items
  /// must outlive their construct's work.
  std::shared_ptr<Mapping> Data;
  std::shared_ptr<Mapping> Pointer;
  /// The device's counterpart of the origin, or the origin if it has none.
  Address DeviceOrigin = 0;
};

using MapItems = std::vector<MapItem>;

MapItems expandItems(const MapArrays &Arrays, const SourceLocation *Where);

/// For mappers, with the handle that they were given.
void addMapperItem(void *Handle, void *Base, void *Begin, int64_t Size,
                   int64_t Type, const char *Name);
size_t countMapperItems(void *Handle);

} // namespace offload::openmp

#endif // OFFLOAD_ADAPTERS_OPENMP_MAPITEMS_H
