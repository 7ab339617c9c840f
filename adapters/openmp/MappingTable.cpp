// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "MappingTable.h"

#include <algorithm>
#include <utility>

namespace offload::openmp {
namespace {

using ItemKind = MapItem::Kind;

/// Code may rely on the alignment of a section's origin, as for vectors. A
/// struct's members may need more; the item that spans them has no direction.
size_t paddingFor(const MapItem &Item) {
  const size_t Alignment = Item.has(MapTo | MapFrom) ? 16 : 256;
  return (Item.Begin - Item.origin()) % Alignment;
}

/// The pointer of a pointer-and-object item, as an item of its own.
MapItem pointerOf(const MapItem &Item) {
  return {ItemKind::Storage,
          Item.Base,
          Item.Base,
          sizeof(Address),
          Item.Type & (MapHold | MapClose),
          Item.Name};
}

/// use_device_ptr and use_device_addr alone only ask.
bool takesReference(const MapItem &Item) {
  return Item.Is == ItemKind::Storage &&
         (Item.Size != 0 || !Item.has(MapReturn));
}

bool mapsPointer(const MapItem &Item) {
  return Item.Is == ItemKind::Storage && Item.has(MapPointerAndObject);
}

std::string describe(const MapItem &Item) {
  return describeRange(expressionIn(Item.Name), Item.Begin, Item.end());
}

std::string describe(const Mapping &Data) {
  return describeRange(Data.Name, Data.Begin, Data.End);
}

} // namespace

/// One construct's turn with the table.
class MappingTable::Pass {
public:
  Pass(MappingTable &Table, const Construct &Owner)
      : Table(Table), Guard(Table.Lock), Owner(Owner), Work(Owner),
        Number(++Table.NumPasses) {
    std::erase_if(Table.Departures,
                  [](const Departure &Each) { return Each.Done->isPassed(); });
  }

  Plan enter(MapItems &Items) {
    for (const MapItem &Item : Items)
      checkPresence(Item);
    for (MapItem &Item : Items) {
      if (mapsPointer(Item))
        Item.Pointer = acquire(pointerOf(Item));
      if (Item.Is == ItemKind::Storage && Item.Size != 0)
        Item.Data = acquire(Item);
    }
    // The rest may refer to storage that a later item maps.
    for (MapItem &Item : Items) {
      if (Item.Is == ItemKind::Private || Item.Is == ItemKind::Literal)
        continue;
      if (Item.Size == 0 && takesReference(Item))
        Item.Data = acquire(Item);
      resolve(Item);
      if (Item.Data && Item.has(MapTo))
        upload(Item);
    }
    return Work.take();
  }

  void find(MapItems &Items) {
    for (MapItem &Item : Items) {
      checkPresence(Item);
      if (mapsPointer(Item))
        Item.Pointer = Table.findOverlap(Item.Base, Item.Base);
      if (takesReference(Item))
        Item.Data = Table.findOverlap(Item.Begin, Item.end());
      if (!Item.Data && Item.has(MapFrom))
        awaitDepartures(Item.Begin, Item.end());
    }
  }

  Plan leave(MapItems &Items, bool AfterKernel) {
    for (const MapItem &Item : Items) {
      if (mapsPointer(Item) && isLive(Item.Pointer))
        release(*Item.Pointer, pointerOf(Item));
      if (isLive(Item.Data))
        release(*Item.Data, Item);
    }
    for (const MapItem &Item : Items)
      if (isLive(Item.Data) && Item.has(MapFrom))
        download(Item);
    for (const MapItem &Item : Items)
      for (const std::shared_ptr<Mapping> *Each : {&Item.Data, &Item.Pointer})
        if (isLive(*Each))
          part(**Each, AfterKernel);
    return Work.take();
  }

  Plan update(MapItems &Items) {
    for (MapItem &Item : Items) {
      if (Item.has(MapStrided)) {
        updateSection(Item);
        continue;
      }
      checkPresence(Item);
      if (Item.Is == ItemKind::Storage && startUpdate(Item))
        Work.copy(Item.has(MapTo), *Item.Data, Item.Begin, Item.end());
    }
    return Work.take();
  }

private:
  /// Another thread may have deleted it while a region ran.
  static bool isLive(const std::shared_ptr<Mapping> &Data) {
    return Data && !Data->IsRemoved;
  }
  bool isNew(const Mapping &Data) const { return Data.CreatedBy == Number; }

  void checkPresence(const MapItem &Item) const {
    if (!Item.has(MapPresent) || Table.SharesHostMemory ||
        (Item.Is != ItemKind::Storage && Item.Is != ItemKind::Mapped))
      return;
    const auto Found = Table.findOverlap(Item.Begin, Item.end());
    if (!Found)
      fail(Owner.Where, "%s must be present on the device, but is not mapped",
           describe(Item).c_str());
    if (Item.Is == ItemKind::Storage && !Item.has(MapImplicit) &&
        !Found->contains(Item.Begin, Item.end()))
      fail(Owner.Where,
           "%s must be present on the device, but only %s is mapped",
           describe(Item).c_str(), describe(*Found).c_str());
  }

  /// The host's bytes are not final before these have ended.
  void awaitDepartures(Address Begin, Address End) {
    for (const Departure &Each : Table.Departures)
      if (Each.Begin < End && Begin < Each.End)
        Work.await(Each.Done);
  }

  void awaitArrivals(const Mapping &Data) { Work.await(Data.Arrivals); }

  std::shared_ptr<Mapping> create(const MapItem &Item) {
    const size_t Padding = paddingFor(Item);
    DeviceMemory Storage =
        Owner.Handles.allocate(Padding + Item.Size, Owner.Where);
    const Address Device = addressOf(Storage.get()) + Padding;
    awaitDepartures(Item.Begin, Item.end());
    return Table.Mappings[Item.end()] = std::make_shared<Mapping>(Mapping{
               Mapping::Kind::Counted, Item.Begin, Item.end(), Item.origin(),
               Device, expressionIn(Item.Name), std::move(Storage), Number});
  }

  std::shared_ptr<Mapping> acquire(const MapItem &Item) {
    std::shared_ptr<Mapping> Data = Table.findOverlap(Item.Begin, Item.end());
    if (!Data) {
      if (Item.Size == 0 || (Table.SharesHostMemory && !Item.has(MapClose)))
        return nullptr;
      Data = create(Item);
    } else if (!Data->contains(Item.Begin, Item.end()) &&
               // An implicit map makes do with the part that is there.
               !Item.has(MapImplicit)) {
      fail(Owner.Where, "%s overlaps %s, which is mapped, and cannot extend it",
           describe(Item).c_str(), describe(*Data).c_str());
    }
    awaitArrivals(*Data);
    Mapping::Count &Count = Item.has(MapHold) ? Data->Holds : Data->References;
    if (std::exchange(Count.ChangedBy, Number) != Number)
      ++Count.Value;
    return Data;
  }

  /// Finds the item's address on the device, and attaches its pointer.
  void resolve(MapItem &Item) {
    std::shared_ptr<Mapping> Target = Item.Data;
    if (!Target && Item.Is == ItemKind::Mapped)
      Target = Table.findOverlap(Item.Begin, Item.end());
    else if (!Target)
      Target = Table.findTarget(Item.Begin);
    Item.DeviceOrigin = Item.origin();
    if (!Target)
      return;
    awaitArrivals(*Target);
    Item.DeviceOrigin = Target->onDevice(Item.DeviceOrigin);

    if (Item.Is == ItemKind::Attachment || Item.Is == ItemKind::Capture)
      Item.Pointer = Table.findOverlap(Item.Base, Item.Base);
    if (Item.Pointer &&
        Item.Pointer->contains(Item.Base, Item.Base + sizeof(Address)))
      attach(Item, *Item.Pointer, isNew(*Target));
  }

  void attach(const MapItem &Item, Mapping &Holder, bool TargetIsNew) {
    awaitArrivals(Holder);
    const auto Known = Holder.Attached.find(Item.Base);
    const bool IsDue = Item.Is == ItemKind::Attachment
                           ? isNew(Holder) || Item.has(MapAlways)
                           : Known == Holder.Attached.end() ||
                                 Known->second != Item.DeviceOrigin;
    if (!IsDue && !TargetIsNew)
      return;
    Holder.Attached[Item.Base] = Item.DeviceOrigin;
    Work.copy(true, Holder, Item.Base, Item.Base + sizeof(Address));
    Work.joinIn(Holder.Arrivals);
  }

  void upload(const MapItem &Item) {
    Mapping &Data = *Item.Data;
    if (isNew(Data))
      Work.joinIn(Data.Arrivals);
    if (isNew(Data) || Item.has(MapAlways))
      Work.copy(true, Data, Item.Begin, Item.end());
  }

  void release(Mapping &Data, const MapItem &Item) const {
    Mapping::Count &Count = Item.has(MapHold) ? Data.Holds : Data.References;
    if (Item.has(MapDelete))
      Count.Value = 0;
    else if (std::exchange(Count.ChangedBy, Number) != Number &&
             Count.Value != 0)
      --Count.Value;
  }

  void download(const MapItem &Item) {
    Mapping &Data = *Item.Data;
    if (!Data.isUnused() && !Item.has(MapAlways))
      return;
    awaitArrivals(Data);
    Work.copy(false, Data, Item.Begin, Item.end());
    if (!Data.isUnused())
      return Work.joinIn(Data.Stragglers);
    Work.await(Data.Stragglers);
    Table.Departures.push_back({Item.Begin, Item.end(), Work.milestone()});
  }

  /// A region gives its references up while its kernel may still run.
  void part(Mapping &Data, bool AfterKernel) {
    if (Data.isUnused()) {
      Data.IsRemoved = true;
      Table.Mappings.erase(Data.End);
    } else if (AfterKernel && Data.Is == Mapping::Kind::Counted) {
      Work.joinIn(Data.Stragglers);
    }
  }

  /// Gives false if there is nothing to copy.
  bool startUpdate(MapItem &Item) {
    if (Item.Size == 0 || !Item.has(MapTo | MapFrom))
      return false;
    Item.Data = Table.findOverlap(Item.Begin, Item.end());
    if (!Item.Data || !Item.Data->contains(Item.Begin, Item.end())) {
      awaitDepartures(Item.Begin, Item.end());
      return false;
    }
    awaitArrivals(*Item.Data);
    Work.joinIn(Item.Data->Stragglers);
    return true;
  }

  void updateSection(MapItem &Item) {
    const StridedSection Section = readSection(Item, Owner.Where);
    if (Section.Blocks.empty())
      return;
    Item.Begin = Section.Begin;
    Item.Size = Section.End - Section.Begin;
    checkPresence(Item);
    if (startUpdate(Item))
      Work.copy(Item.has(MapTo), *Item.Data, Section);
  }

  MappingTable &Table;
  const std::lock_guard<std::mutex> Guard;
  const Construct &Owner;
  Planner Work;
  const uint64_t Number;
};

Plan MappingTable::enter(MapItems &Items, const Construct &Owner) {
  return Items.empty() ? Plan() : Pass(*this, Owner).enter(Items);
}

Plan MappingTable::leaveRegion(MapItems &Items, const Construct &Owner) {
  return Items.empty() ? Plan() : Pass(*this, Owner).leave(Items, true);
}

Plan MappingTable::leave(MapItems &Items, const Construct &Owner) {
  Pass Turn(*this, Owner);
  Turn.find(Items);
  return Turn.leave(Items, false);
}

Plan MappingTable::update(MapItems &Items, const Construct &Owner) {
  return Pass(*this, Owner).update(Items);
}

std::shared_ptr<Mapping> MappingTable::findOverlap(Address Begin,
                                                   Address End) const {
  const auto Next = Mappings.upper_bound(Begin);
  if (Next == Mappings.end() ||
      (Next->second->Begin > Begin && Next->second->Begin >= End))
    return nullptr;
  return Next->second;
}

std::shared_ptr<Mapping> MappingTable::findTarget(Address Value) const {
  const auto Next = Mappings.upper_bound(Value);
  if (Value == 0 || Next == Mappings.end() ||
      Value < std::min(Next->second->Begin, Next->second->Origin))
    return nullptr;
  return Next->second;
}

bool MappingTable::addFixed(Mapping::Kind Is, Address Host, size_t Size,
                            Address Device, std::string Name) {
  const std::lock_guard Guard(Lock);
  if (const auto Known = findOverlap(Host, Host + Size))
    return Known->Is == Is && Known->Begin == Host &&
           Known->End == Host + Size && Known->Device == Device;
  Mappings[Host + Size] = std::make_shared<Mapping>(
      Mapping{Is, Host, Host + Size, Host, Device, std::move(Name)});
  return true;
}

bool MappingTable::removeFixed(Mapping::Kind Is, Address Host) {
  const std::lock_guard Guard(Lock);
  const auto Known = findOverlap(Host, Host);
  if (!Known || Known->Is != Is || Known->Begin != Host ||
      (Is == Mapping::Kind::Associated && Known->Holds.Value != 0))
    return false;
  Known->IsRemoved = true;
  Mappings.erase(Known->End);
  return true;
}

Address MappingTable::findOnDevice(Address Host) {
  const std::lock_guard Guard(Lock);
  const auto Known = findOverlap(Host, Host);
  return Known ? Known->onDevice(Host) : 0;
}

} // namespace offload::openmp
