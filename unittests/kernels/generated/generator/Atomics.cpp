// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Atomics, used so that their order does not show.

#include "kernels/generated/generator/Generator.h"

#include <map>

namespace offload::test::generated {
namespace {

const std::map<Op, std::string> UpdateNames = {
    {Op::Add, "add"},     {Op::Subtract, "sub"},
    {Op::And, "and"},     {Op::Or, "or"},
    {Op::Xor, "xor"},     {Op::Nand, "nand"},
    {Op::Minimum, "min"}, {Op::IncrementUpTo, "uinc"},
    {Op::Maximum, "max"}, {Op::DecrementFrom, "udec"}};

bool needsScope(Op Update) {
  return Update == Op::IncrementUpTo || Update == Op::DecrementFrom;
}

std::string ordersFor(Random &Dice, const std::string &Name) {
  const bool Loads = Name != "store_n", Stores = Name != "load_n";
  const auto Order = [&](bool MayAcquire, bool MayRelease) {
    return std::string(", __ATOMIC_") +
           Dice.pick({"RELAXED", "RELAXED", "SEQ_CST",
                      MayAcquire ? "ACQUIRE" : "RELEASE",
                      MayRelease ? "RELEASE" : "ACQUIRE",
                      MayAcquire && MayRelease ? "ACQ_REL" : "SEQ_CST"});
  };
  std::string Orders = Order(Loads, Stores);
  if (Name == "compare_exchange_n")
    Orders += Order(true, false);
  return Orders;
}

} // namespace

/// \p Shared is null if no other work-item uses the cell.
Expr Generator::atomic(Op Kind, const Type &Result, const std::string &Name,
                       std::vector<Expr> Operands, const Region *Shared,
                       Op Update) {
  static const char *const Scopes[] = {"SYSTEM", "DEVICE", "WRKGRP", "WVFRNT",
                                       "SINGLE"};
  std::string Spelling = "atomic_" + Name + "(" + operandList(Operands.size());
  Spelling += ordersFor(Dice, Name);
  if (needsScope(Update) || Dice.oneIn(2)) {
    const unsigned Sufficient = !Shared ? 5 : 2 + Shared->IsPerGroup;
    Spelling = "scoped_" + Spelling + ", __MEMORY_SCOPE_" +
               Scopes[Dice.below(Sufficient)];
  }
  return node(Kind, Result, "__" + Spelling + ")", std::move(Operands),
              Bits(Update));
}

Expr Generator::atomicUpdate(Op Update, const Expr &Pointer,
                             const Expr &Operand, const Region *Shared) {
  const std::string &Name = UpdateNames.at(Update);
  if (!needsScope(Update) && Dice.oneIn(3))
    return atomic(Op::UpdateThenFetch, Operand->Ty, Name + "_fetch",
                  {Pointer, Operand}, Shared, Update);
  return atomic(Op::FetchThenUpdate, Operand->Ty, "fetch_" + Name,
                {Pointer, Operand}, Shared, Update);
}

void Generator::retryLoop(const Region &In) {
  const Type &Ty = In.cellType();
  const Op Update = In.Now.Update;
  // Only one of those that compete wins each round.
  const Expr Competes = isEqual(Here.Position.Local % (GroupItems / 12 + 1), 0);
  emit({Stmt::If, Competes, nested([&] {
          const Expr Pointer = declare(addressOf(cellOf(In)), "Ptr");
          const Expr Operand =
              declare(Update == Op::Multiply ? value(Ty) | 1 : value(Ty));
          const Expr Old =
              declare(atomic(Op::AtomicLoad, Ty, "load_n", {Pointer}, &In));
          const bool Wraps = Update == Op::Add || Update == Op::Multiply;
          const Type Computed = Wraps ? U64 : Ty;
          const Expr New =
              convert(Ty, apply(Update, {convert(Computed, Old),
                                         convert(Computed, Operand)}));
          const Expr IsWeak = constant(I32, Dice.below(2));
          Stmt Loop = newLoop(Stmt::While);
          Loop.Value =
              isZero(atomic(Op::CompareExchange, I32, "compare_exchange_n",
                            {Pointer, addressOf(Old), New, IsWeak}, &In));
          emit(std::move(Loop));
        })});
}

bool Generator::tryAtomicUpdate() {
  const std::vector<Region> Regions = regionsIn({Mode::Updates, Mode::Tickets});
  if (Regions.empty())
    return false;
  const Region In = Dice.pick(Regions);
  const Type &Ty = In.cellType();
  const bool IsFloat = Ty->Kind == TypeInfo::Float;
  uses(IsFloat ? Feature::FloatAtomics : Feature::Atomics);
  Op Update = In.Now.Update;
  if (In.Now.Use == Mode::Tickets) {
    const Expr Ticket = convert(
        U32, declare(atomic(Op::FetchThenUpdate, Ty, "fetch_add",
                            {addressOf(element(In.Base, 0)), constant(Ty, 1)},
                            &In, Op::Add)));
    const Expr Tally = element(In.Base, Ticket % (In.Cells - 1) + 1);
    emit(atomicUpdate(Op::Add, addressOf(Tally),
                      convert(Ty, Ticket * Ticket | 1), &In));
  } else if (Update == Op::Multiply || (!IsFloat && Dice.oneIn(5))) {
    retryLoop(In);
  } else {
    // A cell would soon have all its bits set, or none.
    Expr Operand = summable(Ty);
    if (Update == Op::And || Update == Op::Or)
      Operand = convert(Ty, constant(U64, 1) << below(Ty->Width));
    if (Update == Op::And)
      Operand = apply(Op::Complement, {Operand});
    if (Update == Op::Add && Dice.oneIn(3))
      Update = Op::Subtract;
    emit(atomicUpdate(Update, addressOf(cellOf(In)), Operand, &In));
  }
  return true;
}

bool Generator::tryOwnAtomic() {
  if (!has(Feature::Atomics))
    return false;
  const Expr Place = writablePlace(nullptr);
  if (!Place || !isAddressable(Place))
    return false;
  const Type &Ty = Place->Ty;
  const bool IsFloat = isSame(Ty, F32) || isSame(Ty, F64);
  if (IsFloat ? !uses(Feature::FloatAtomics) : !Ty->isPlainInteger())
    return false;
  uses(Feature::Atomics);
  const Expr Pointer =
      declare(Dice.oneIn(3) ? pointerTo(Ty) : addressOf(Place), "Ptr");
  if (IsFloat)
    emit(assign(pointee(Pointer), summable(Ty)));
  const Expr Operand = summable(Ty);
  std::vector<Op> Updates = {Op::Add, Op::Subtract, Op::Minimum, Op::Maximum};
  if (!IsFloat)
    Updates.insert(Updates.end(), {Op::And, Op::Or, Op::Xor, Op::Nand});
  if (!Ty->IsSigned)
    Updates.insert(Updates.end(), {Op::IncrementUpTo, Op::DecrementFrom});
  switch (IsFloat ? 0 : Dice.below(8)) {
  case 1:
    keep(atomic(Op::AtomicLoad, Ty, "load_n", {Pointer}, nullptr));
    break;
  case 2:
    emit(atomic(Op::FetchThenUpdate, Nothing, "store_n", {Pointer, Operand},
                nullptr));
    break;
  case 3:
    keep(atomic(Op::FetchThenUpdate, Ty, "exchange_n", {Pointer, Operand},
                nullptr));
    break;
  case 4: {
    const Expr Expected =
        declareWritable(pointee(Pointer) ^ convert(Ty, below(2)));
    keep(atomic(Op::CompareExchange, I32, "compare_exchange_n",
                {Pointer, addressOf(Expected), Operand, constant(I32, 0)},
                nullptr));
    break;
  }
  default:
    keep(atomicUpdate(Dice.pick(Updates), Pointer, Operand, nullptr));
  }
  absorb(pointee(Pointer));
  return true;
}

bool Generator::tryFence() {
  if (!has(Feature::Atomics))
    return false;
  const std::string Order =
      Dice.pick({"ACQUIRE", "RELEASE", "ACQ_REL", "SEQ_CST"});
  const std::string Scope = Dice.pick({"SYSTEM", "DEVICE", "WRKGRP"});
  emit(node(Op::NoEffect, Nothing,
            "__scoped_atomic_thread_fence(__ATOMIC_" + Order +
                ", __MEMORY_SCOPE_" + Scope + ")"));
  return true;
}

} // namespace offload::test::generated
