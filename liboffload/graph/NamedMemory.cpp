// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "graph/NamedMemory.h"

#include "command/Launch.h"

namespace offload {
namespace {

struct NamedAddress {
  const char *Address;
  bool IsSure = true;
};

llvm::SmallVector<NamedAddress> addressesOf(const Command &Work) {
  llvm::SmallVector<NamedAddress> Named;
  if (const auto *Launched = std::get_if<Launch>(&Work))
    forEachAddress(*Launched, [&](const char *Address, bool IsSure) {
      Named.push_back({Address, IsSure});
    });
  else if (const auto *Copied = std::get_if<Copy>(&Work))
    Named = {{Copied->To.Address}, {Copied->From.Address}};
  else if (const auto *Filled = std::get_if<Fill>(&Work))
    Named = {{Filled->To.Address}};
  else if (const auto *Fetched = std::get_if<Prefetch>(&Work))
    Named = {{static_cast<const char *>(Fetched->Address)}};
  return Named;
}

} // namespace

Expected<NamedMemory> NamedMemory::of(const Command &Work, Locator &Memory,
                                      std::vector<ProgramUse> &Programs) {
  NamedMemory Named;
  const llvm::SmallVector<NamedAddress> Addresses = addressesOf(Work);
  for (auto [Address, IsSure] : Addresses) {
    std::optional<Block> Found = Memory.Addresses.find(Address);
    // A kernel may be given the end of an array, where the next block starts.
    const std::optional<Block> Before = Memory.Addresses.find(Address - 1);
    if (std::holds_alternative<Launch>(Work) && Before && Before->isLive() &&
        Before->Start + Before->Size == Address) {
      if (!Found || !Found->isLive())
        Found = Before;
      else if (Found->Start == Address)
        IsSure &= llvm::none_of(Addresses, [&](NamedAddress Other) {
          return Before->holds(Other.Address, 1);
        });
    }

    if (!Found) {
      std::optional<SymbolUse> Variable = Memory.Programs.findVariable(Address);
      if (Variable && llvm::none_of(Programs, [&](const ProgramUse &Use) {
            return &*Use == &*Variable->Loaded;
          }))
        Programs.push_back(std::move(Variable->Loaded));
    } else if (!IsSure) {
      Named.Kept.push_back(Memory.Watches.keep(*Found));
    } else if (!Named.Watched.emplace_back(Memory.Watches.watch(*Found))) {
      return makeError(OL_ERRC_INVALID_ARGUMENT,
                       "{0} lies in memory that has been freed",
                       static_cast<const void *>(Address));
    }
  }
  return Named;
}

Error NamedMemory::check(const Command &Work) const {
  for (const auto &Watch : Watched)
    if (Watch->Freed) {
      const WorkLabel Label = labelOf(Work);
      return makeError(OL_ERRC_INVALID_ARGUMENT,
                       "the graph's {0}{1} uses the allocation at {2}, which "
                       "has been freed",
                       Label.Kind,
                       Label.Kernel ? " '" + *Label.Kernel + "'" : "",
                       Watch->Start);
    }
  return Error::success();
}

} // namespace offload
