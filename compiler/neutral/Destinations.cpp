// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "neutral/Destinations.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace offload::compiler {
namespace {

/// Each step gives false if it loses track.
class DestinationFinder {
public:
  bool addValue(const Value *V) {
    if (!SeenValues.insert(V).second)
      return true;
    if (isa<Function, BlockAddress>(V)) {
      Found.insert(V);
      return true;
    }
    if (isa<ConstantData, GlobalVariable>(V))
      return true;
    if (const auto *Load = dyn_cast<LoadInst>(V))
      return addContents(Load->getPointerOperand());
    if (const auto *Choice = dyn_cast<SelectInst>(V))
      return addValue(Choice->getTrueValue()) &&
             addValue(Choice->getFalseValue());
    return isa<PHINode, ConstantAggregate, AddrSpaceCastOperator>(V) &&
           all_of(cast<User>(V)->operands(),
                  [&](const Value *Part) { return addValue(Part); });
  }

  Destinations Found;

private:
  bool addContents(const Value *Address) {
    SmallVector<const Value *> Objects;
    getUnderlyingObjects(Address, Objects, nullptr, /*MaxLookup=*/0);
    return all_of(Objects, [&](const Value *Object) {
      if (!SeenObjects.insert(Object).second)
        return true;
      if (const auto *Table = dyn_cast<GlobalVariable>(Object))
        return Table->hasInitializer() &&
               (Table->isConstant() ||
                (Table->hasLocalLinkage() && isOnlyRead(*Table))) &&
               addValue(Table->getInitializer());
      return isa<AllocaInst>(Object) && addWrites(*Object);
    });
  }

  bool addWrites(const Value &Address) {
    return all_of(Address.users(), [&](const User *Each) {
      if (isa<GetElementPtrInst, AddrSpaceCastInst>(Each))
        return addWrites(*Each);
      if (const auto *Store = dyn_cast<StoreInst>(Each))
        return addValue(Store->getValueOperand());
      if (const auto *Copy = dyn_cast<MemTransferInst>(Each))
        return Copy->getRawDest() != &Address ||
               addContents(Copy->getRawSource());
      return isa<LoadInst, MemSetInst, LifetimeIntrinsic>(Each);
    });
  }

  SmallPtrSet<const Value *, 16> SeenValues, SeenObjects;
};

} // namespace

std::optional<Destinations> destinationsOf(const Value &Pointer) {
  DestinationFinder Finder;
  if (!Finder.addValue(&Pointer))
    return std::nullopt;
  return std::move(Finder.Found);
}

} // namespace offload::compiler
