// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "batch/Batch.h"

namespace offload {
namespace {

constexpr size_t MaxArgumentBytes = 4096;

uint64_t mixIn(uint64_t Hash, uint64_t Value) {
  return llvm::rotl((Hash + Value) * 0x9E3779B97F4A7C15, 29);
}

} // namespace

bool Batch::canHold(const LaunchTy &Launch) {
  size_t Size = 0;
  for (size_t I = 0; I < Launch.NumArgs; ++I)
    Size += Launch.Args[I] ? Launch.ArgSizes[I] : MaxArgumentBytes + 1;
  return Size <= MaxArgumentBytes && !Launch.Cooperative;
}

void Batch::add(const LaunchTy &Launch) {
  const size_t First = Bytes.size();
  for (size_t I = 0; I < Launch.NumArgs; ++I) {
    const auto *Value = static_cast<const char *>(Launch.Args[I]);
    Sizes.push_back(Launch.ArgSizes[I]);
    Bytes.append(Value, Value + Launch.ArgSizes[I]);
  }
  Nodes.push_back({Launch, nullptr, First, Bytes.size() - First});
  ++NumLaunches;
}

void Batch::clear() {
  Nodes.clear();
  Sizes.clear();
  Bytes.clear();
  NumLaunches = 0;
}

llvm::SmallVector<Ref<Marker>, 2> Batch::seal() {
  if (Nodes.size() != NumLaunches)
    std::erase_if(Nodes, [](const Node &Any) {
      return Any.Mark && !Any.Mark->isShared();
    });
  llvm::SmallVector<Ref<Marker>, 2> Last;
  for (; !Nodes.empty() && Nodes.back().Mark; Nodes.pop_back())
    Last.push_back(std::move(Nodes.back().Mark));

  Pointers.resize(Sizes.size());
  char *Value = Bytes.data();
  for (auto [Pointer, Size] : llvm::zip(Pointers, Sizes))
    Pointer = std::exchange(Value, Value + Size);
  size_t First = 0;
  for (Node &Next : Nodes) {
    Next.Launch.Args = Pointers.data() + First;
    Next.Launch.ArgSizes = Sizes.data() + First;
    First += Next.Launch.NumArgs;
  }
  return Last;
}

DeviceCommand Batch::operator[](size_t Index) const {
  if (const Ref<Marker> &Mark = Nodes[Index].Mark)
    return MarkTy{Mark->Native.get()};
  return Nodes[Index].Launch;
}

uint64_t Batch::hashOfKernels() const {
  uint64_t Hash = Nodes.size();
  for (const Node &Next : Nodes)
    Hash = mixIn(Hash, uintptr_t(Next.Launch.Kernel));
  return Hash;
}

uint64_t Batch::hashOfShape() const {
  uint64_t Hash = Nodes.size();
  for (const Node &Next : Nodes)
    Hash = mixIn(Hash, Next.Mark ? 0 : 1);
  return Hash;
}

bool Batch::hasShapeOf(const Batch &Other) const {
  return std::ranges::equal(Nodes, Other.Nodes,
                            [](const Node &Ours, const Node &Theirs) {
                              return !Ours.Mark == !Theirs.Mark;
                            });
}

bool Batch::differsAt(size_t Index, const Batch &Other) const {
  const Node &Ours = Nodes[Index], &Theirs = Other.Nodes[Index];
  auto Fields = [](const Node &Of) {
    const auto &[Counts, Shape] =
        std::tie(Of.Launch.GroupCounts, Of.Launch.GroupShape);
    return std::tuple(Of.Launch.Kernel, Of.Mark.get(), Counts.x, Counts.y,
                      Counts.z, Shape.x, Shape.y, Shape.z,
                      Of.Launch.DynamicGroupMemory);
  };
  return Fields(Ours) != Fields(Theirs) ||
         StringRef(Bytes.data() + Ours.FirstByte, Ours.NumBytes) !=
             StringRef(Other.Bytes.data() + Theirs.FirstByte, Theirs.NumBytes);
}

bool Batch::launchesAnyOf(
    llvm::function_ref<bool(const GenericKernelTy *)> Wanted) const {
  return llvm::any_of(Nodes, [&](const Node &Any) {
    return !Any.Mark && Wanted(Any.Launch.Kernel);
  });
}

} // namespace offload
