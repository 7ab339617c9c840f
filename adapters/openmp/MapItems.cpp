// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "MapItems.h"

#include "Diagnostics.h"

#include <cinttypes>
#include <cstring>

namespace offload::openmp {
namespace {

struct Expansion {
  MapItems Items;
  const SourceLocation *Where;
  /// Of the item whose mapper is running.
  size_t Parent = 0;

  void add(void *Base, void *Begin, int64_t Size, uint64_t Type,
           const char *Name, uint32_t Index);
};

MapItem::Kind kindOf(uint64_t Type) {
  if ((Type & MapLiteral) != 0)
    return (Type & MapPointerAndObject) != 0 ? MapItem::Kind::Capture
                                             : MapItem::Kind::Literal;
  if ((Type & MapPrivate) != 0)
    return MapItem::Kind::Private;
  return (Type & MapAttach) != 0 ? MapItem::Kind::Attachment
                                 : MapItem::Kind::Storage;
}

void Expansion::add(void *Base, void *Begin, int64_t Size, uint64_t Type,
                    const char *Name, uint32_t Index) {
  if (Size < 0)
    fail(Where, "the list item '%s' has a negative size, of %" PRId64 " bytes",
         expressionIn(Name).c_str(), Size);
  Items.push_back({kindOf(Type), addressOf(Base), addressOf(Begin),
                   Begin ? size_t(Size) : 0, Type, Name, Index});
}

} // namespace

Address MapItem::origin() const {
  if (!has(MapPointerAndObject | MapAttach))
    return Base;
  Address Value = 0;
  std::memcpy(&Value, pointerTo(Base), sizeof(Value));
  return Value;
}

MapItems expandItems(const MapArrays &Arrays, const SourceLocation *Where) {
  Expansion List = {{}, Where};
  List.Items.reserve(Arrays.Count);
  for (uint32_t I = 0; I < Arrays.Count; ++I) {
    const char *Name = Arrays.Names ? Arrays.Names[I] : nullptr;
    List.add(Arrays.Bases[I], Arrays.Begins[I], Arrays.Sizes[I],
             Arrays.Types[I], Name, I);
    MapItem &Added = List.Items.back();
    if (!Arrays.Mappers || !Arrays.Mappers[I] ||
        Added.Is != MapItem::Kind::Storage || Added.has(MapStrided) ||
        Added.Size == 0)
      continue;
    Added.Is = MapItem::Kind::Mapped;
    List.Parent = List.Items.size() - 1;
    Arrays.Mappers[I](&List, Arrays.Bases[I], Arrays.Begins[I], Arrays.Sizes[I],
                      Arrays.Types[I], Name);
  }
  return std::move(List.Items);
}

void addMapperItem(void *Handle, void *Base, void *Begin, int64_t Size,
                   int64_t Type, const char *Name) {
  auto &List = *static_cast<Expansion *>(Handle);
  const MapItem &Parent = List.Items[List.Parent];
  // clang's mappers pass on only the direction.
  const uint64_t Inherited = Parent.Type & (MapAlways | MapDelete | MapHold);
  List.add(Base, Begin, Size,
           (Type & ~(MapKernelParameter | MapReturn)) | Inherited,
           expressionIn(Name).empty() ? Parent.Name : Name, MapItem::OfMapper);
}

size_t countMapperItems(void *Handle) {
  const auto &List = *static_cast<const Expansion *>(Handle);
  return List.Items.size() - List.Parent - 1;
}

} // namespace offload::openmp
