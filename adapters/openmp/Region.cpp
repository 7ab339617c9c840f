// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Region.h"

#include <algorithm>
#include <cstring>

namespace offload::openmp {
namespace {

/// Private values up to this size share one allocation and one copy.
constexpr size_t MaxPackedSize = 4096;
/// That of the library's allocations.
constexpr size_t MaxAlignment = 256;

/// The host's copy is aligned as its type needs, so this is enough.
size_t alignLike(size_t Offset, Address Original) {
  const size_t Bits = Original | MaxAlignment;
  const size_t Alignment = Bits & -Bits;
  return (Offset + Alignment - 1) & -Alignment;
}

/// A private lambda has its own pointers to what it captures.
template <typename Fn>
void forEachCaptureIn(const MapItem &Lambda, const MapItems &Items, Fn Visit) {
  for (const MapItem &Each : Items)
    if (Each.Is == MapItem::Kind::Capture && Each.Base >= Lambda.Begin &&
        Each.Base + sizeof(Address) <= Lambda.end())
      Visit(Each.Base - Lambda.Begin, Each.DeviceOrigin);
}

/// Gives each private item its memory on the device.
void placePrivates(MapItems &Items, Construct &Work) {
  std::vector<std::pair<MapItem *, size_t>> Packed;
  size_t Size = 0;
  for (MapItem &Item : Items) {
    if (Item.Is != MapItem::Kind::Private)
      continue;
    Item.DeviceOrigin = Item.Base;
    if (Item.Size == 0)
      continue;
    bool IsLambda = false;
    forEachCaptureIn(Item, Items, [&](size_t, Address) { IsLambda = true; });
    if (Item.has(MapTo) && (Item.Size <= MaxPackedSize || IsLambda)) {
      Size = alignLike(Size, Item.Begin);
      Packed.emplace_back(&Item, Size);
      Size += Item.Size;
      continue;
    }
    const Address Place = Work.allocateTemporary(Item.Size);
    Item.DeviceOrigin += Place - Item.Begin;
    if (Item.has(MapTo))
      Work.upload(Place, pointerTo(Item.Begin), Item.Size);
  }
  if (Packed.empty())
    return;

  const Address Block = Work.allocateTemporary(Size);
  char *Buffer = Work.allocateBuffer(Size);
  for (auto [Item, Offset] : Packed) {
    char *Value = Buffer + Offset;
    std::memcpy(Value, pointerTo(Item->Begin), Item->Size);
    forEachCaptureIn(*Item, Items, [&](size_t Field, Address Pointer) {
      std::memcpy(Value + Field, &Pointer, sizeof(Pointer));
    });
    Item->DeviceOrigin += Block + Offset - Item->Begin;
  }
  Work.upload(Block, Buffer, Size);
}

/// Only a reduction across teams reads it.
Address placeLaunchEnvironment(const KernelEnvironment &Kernel,
                               Construct &Work) {
  if (Kernel.ReductionElementSize <= 0 || Kernel.ReductionBufferLength <= 0)
    return 0;
  const Address Block = Work.allocateTemporary(
      MaxAlignment +
      size_t(Kernel.ReductionElementSize) * Kernel.ReductionBufferLength);
  const LaunchEnvironment Environment = {{0, 0}, Block + MaxAlignment};
  // The rest is zero, for device runtimes that have more fields.
  char *Buffer = Work.allocateBuffer(MaxAlignment);
  std::memcpy(Buffer, &Environment, sizeof(Environment));
  Work.upload(Block, Buffer, MaxAlignment);
  return Block;
}

/// A kernel's arguments, each a word, in the form that olLaunchKernel takes.
class Words {
public:
  explicit Words(size_t Most) {
    if (Most <= Few)
      return;
    ManyValues.resize(Most);
    ManyPointers.resize(Most);
    ManySizes.resize(Most);
    Values = ManyValues.data();
    Pointers = ManyPointers.data();
    Sizes = ManySizes.data();
  }
  Words(const Words &) = delete;

  void add(Address Value) {
    Values[Count] = Value;
    Pointers[Count] = &Values[Count];
    Sizes[Count++] = sizeof(Address);
  }

  ol_result_t launch(Construct &Work, const Kernel &Code,
                     const ol_kernel_launch_size_args_t &Grid) const {
    return olLaunchKernel(Work.queue(), Work.Handles.Device, Code.Symbol, &Grid,
                          nullptr, Count, Pointers, Sizes);
  }

private:
  static constexpr size_t Few = 32;

  Address FewValues[Few];
  void *FewPointers[Few];
  size_t FewSizes[Few];
  std::vector<Address> ManyValues;
  std::vector<void *> ManyPointers;
  std::vector<size_t> ManySizes;
  Address *Values = FewValues;
  void **Pointers = FewPointers;
  size_t *Sizes = FewSizes;
  size_t Count = 0;
};

} // namespace

void runRegion(Device &Target, Kernel &Code, const KernelArguments &Arguments,
               bool HasTeams, const SourceLocation *Where) {
  Code.prepare(Where);
  MapItems Items = expandItems(
      {Arguments.Count, Arguments.Bases, Arguments.Begins, Arguments.Sizes,
       Arguments.Types, Arguments.Names, Arguments.Mappers},
      Where);
  Construct Work(Target.Handles, Where);
  Work.submit(Target.Table.enter(Items, Work));
  Work.announceProgress();
  placePrivates(Items, Work);

  Words Parameters(size_t(Arguments.Count) + 1);
  Parameters.add(placeLaunchEnvironment(Code.Environment, Work));
  for (const MapItem &Item : Items)
    if (Item.has(MapKernelParameter))
      Parameters.add(Item.Is == MapItem::Kind::Literal ? Item.Base
                                                       : Item.DeviceOrigin);
  ol_kernel_launch_size_args_t Grid = {1, {1, 1, 1}, {1, 1, 1}, 0};
  if (Target.Limits)
    Grid = chooseGrid(*Target.Limits, Code.Environment, Code.MaxThreads,
                      Arguments, HasTeams);

  ++Target.NumLaunching;
  check(Parameters.launch(Work, Code, Grid), Where, "launching the region");
  --Target.NumLaunching;

  Work.submit(Target.Table.leaveRegion(Items, Work));
  Work.finish();
}

} // namespace offload::openmp
