// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "kernels/generated/reference/Interpreter.h"

#include <algorithm>

namespace offload::test::generated {
namespace {

bool isBetween(Op Kind, Op First, Op Last) {
  return First <= Kind && Kind <= Last;
}

uint32_t coordinate(uint32_t Linear, const Shape &Sizes, size_t Dimension) {
  for (size_t I = 0; I < Dimension; ++I)
    Linear /= Sizes[I];
  return Linear % Sizes[Dimension];
}

void computeElements(Item Each, const Node &Root, const Columns &Operands,
                     Column &Result) {
  const bool IsVector = Root.Ty->Kind == TypeInfo::Vector;
  const TypeInfo &Ty = IsVector ? *Root.Ty->Element : *Root.Ty;
  for (unsigned Element = 0; Element < std::max(Root.Ty->Count, 1U);
       ++Element) {
    Scalar Values[3] = {};
    for (size_t I = 0; I < Operands.size(); ++I)
      Values[I] = Operands[I].scalar(Each, Element);
    Bits Value = Root.Kind == Op::Convert
                     ? converted(Ty, Values[0], int(Root.Detail))
                     : compute(Root.Kind, Ty, {Values, Operands.size()});
    if (IsVector && isBetween(Root.Kind, Op::Equal, Op::LessOrEqual))
      Value = -Value;
    Result.set(Each, Value, Element);
  }
}

void swizzle(Item Each, const Node &Root, const Columns &Operands,
             Column &Result) {
  const unsigned InFirst = Root.Operands[0]->Ty->Count;
  for (unsigned Element = 0; Element < Root.Ty->Count; ++Element) {
    const unsigned Source = Root.Detail >> 4 * Element & 15;
    const Scalar Picked = Source < InFirst
                              ? Operands[0].scalar(Each, Source)
                              : Operands[1].scalar(Each, Source - InFirst);
    Result.set(Each, Picked.Value, Element);
  }
}

} // namespace

Column Interpreter::evaluate(const Expr &Root, const Items &Active) {
  Column Result(Root->Ty, GroupSize);
  const Op Kind = Root->Kind;
  if (Active.empty())
    return Result;
  if (isBetween(Kind, Op::Variable, Op::Member)) {
    const Column Addresses = locate(*Root, Active);
    for (const Item Each : Active)
      std::copy_n(
          Storage.reach(Each, Addresses[Each], Result.size(), Access::Read),
          Result.size(), Result.bytes(Each));
  } else if (Kind == Op::AddressOf) {
    Result = locate(*Root->Operands[0], Active);
  } else if (Kind == Op::Assign) {
    store(locate(*Root->Operands[0], Active),
          evaluate(Root->Operands[1], Active), Active);
  } else if (Kind == Op::Call) {
    evaluateCall(*Root, Active, Result);
  } else if (isBetween(Kind, Op::Select, Op::OrElse)) {
    evaluateLazily(*Root, Active, Result);
  } else if (isBetween(Kind, Op::LaneMask, Op::MatchAll)) {
    exchange(*Root, evaluateAll(Root->Operands, Active), Active, Result);
  } else if (Kind != Op::NoEffect) {
    const Columns Operands = evaluateAll(Root->Operands, Active);
    for (const Item Each : Active)
      evaluateFor(Each, *Root, Operands, Result);
  }
  return Result;
}

Columns Interpreter::evaluateAll(std::span<const Expr> Roots,
                                 const Items &Active) {
  Columns Values;
  for (const Expr &Root : Roots)
    Values.push_back(evaluate(Root, Active));
  return Values;
}

Column Interpreter::locate(const Node &Place, const Items &Active) {
  if (Place.Kind == Op::Variable) {
    Column Addresses(U64, GroupSize);
    const Address Start = addressOf(Place.Named);
    for (const Item Each : Active)
      Addresses.set(Each, Start);
    return Addresses;
  }
  const Expr &Base = Place.Operands[0];
  const bool IsPointer = Base->Ty->Kind == TypeInfo::Pointer;
  Column Addresses = IsPointer ? evaluate(Base, Active) : locate(*Base, Active);
  if (Place.Kind == Op::Member) {
    for (const Item Each : Active)
      Addresses.set(Each,
                    Addresses[Each] + Base->Ty->offsetOfPart(Place.Detail));
    return Addresses;
  }
  const Column Indices = evaluate(Place.Operands[1], Active);
  for (const Item Each : Active) {
    const SignedBits Index = Indices.scalar(Each).extended();
    require(IsPointer || Bits(Index) < Base->Ty->Count,
            "an index is out of range");
    Addresses.set(Each,
                  Storage.offset(Addresses[Each], Index * Place.Ty->Size));
  }
  return Addresses;
}

Address Interpreter::addressOf(const Variable &Named) {
  if (Named->Where == Space::Private) {
    const auto Found = Current->Variables.find(Named.get());
    require(Found != Current->Variables.end(), "a jump skips a declaration");
    return Found->second;
  }
  Address &Start = Statics[Named.get()];
  if (Start == 0 && Named->Initial)
    Start = Storage.allocate(*Named, evaluate(Named->Initial, {0}).bytes(0));
  else if (Start == 0)
    Start = Storage.allocate(
        *Named, Named->Contents.empty() ? nullptr : Named->Contents.data());
  return Start;
}

void Interpreter::store(const Column &Addresses, const Column &Values,
                        const Items &Active) {
  for (const Item Each : Active)
    std::copy_n(
        Values.bytes(Each), Values.size(),
        Storage.reach(Each, Addresses[Each], Values.size(), Access::Write));
}

void Interpreter::evaluateLazily(const Node &Root, const Items &Active,
                                 Column &Result) {
  Items Then = Active;
  const Items Else = keepWhere(Root.Operands[0], Then);
  if (Root.Kind == Op::Select) {
    Result = evaluate(Root.Operands[1], Then);
    const Column Other = evaluate(Root.Operands[2], Else);
    for (const Item Each : Else)
      Result.copy(Each, Other);
    return;
  }
  for (const Item Each : Then)
    Result.set(Each, 1);
  const Items &Undecided = Root.Kind == Op::AndThen ? Then : Else;
  const Column Second = evaluate(Root.Operands[1], Undecided);
  for (const Item Each : Undecided)
    Result.set(Each, Second[Each] != 0);
}

void Interpreter::evaluateCall(const Node &Root, const Items &Active,
                               Column &Result) {
  const Column Targets = evaluate(Root.Operands[0], Active);
  const Columns Arguments =
      evaluateAll(std::span(Root.Operands).subspan(1), Active);
  std::map<size_t, Items> CallersOf;
  for (const Item Each : Active)
    CallersOf[Targets[Each]].push_back(Each);
  for (const auto &[Index, Callers] : CallersOf) {
    const Column Returned = call(Run.Functions[Index], Arguments, Callers);
    for (const Item Each : Callers)
      Result.copy(Each, Returned);
  }
}

void Interpreter::evaluateFor(Item Each, const Node &Root,
                              const Columns &Operands, Column &Result) {
  if (isBetween(Root.Kind, Op::Convert, Op::Mix))
    return computeElements(Each, Root, Operands, Result);
  switch (Root.Kind) {
  case Op::Constant:
  case Op::FunctionAddress:
    return Result.set(Each, Root.Detail);
  case Op::Aggregate:
    for (size_t I = 0; I < Operands.size(); ++I)
      std::copy_n(Operands[I].bytes(Each), Operands[I].size(),
                  Result.bytes(Each) + Root.Ty->offsetOfPart(I));
    return;
  case Op::Swizzle:
    return swizzle(Each, Root, Operands, Result);
  case Op::NextArgument: {
    const size_t Index = Current->ArgumentsTaken[Each]++;
    require(Index < Current->VariadicArguments.size(), "too few arguments");
    return Result.copy(Each, Current->VariadicArguments[Index]);
  }
  case Op::ItemId:
    return Result.set(Each, coordinate(Each, Run.GroupSize, Root.Detail));
  case Op::GroupSize:
    return Result.set(Each, Run.GroupSize[Root.Detail]);
  case Op::GroupId:
    return Result.set(Each, coordinate(Group, Run.Groups, Root.Detail));
  case Op::GroupCount:
    return Result.set(Each, Run.Groups[Root.Detail]);
  case Op::LaneId:
    return Result.set(Each, Each % LaneCount);
  case Op::LaneCount:
    return Result.set(Each, LaneCount);
  default:
    if (const Bits Value = accessFor(Each, Root, Operands); Result.size() > 0)
      Result.set(Each, Value);
  }
}

Bits Interpreter::accessFor(Item Each, const Node &Root,
                            const Columns &Operands) {
  const Address At = Operands[0][Each];
  const TypeInfo &Cell = *Root.Operands[0]->Ty->Element;
  switch (Root.Kind) {
  case Op::IsLocal:
    return Storage.spaceOf(At) == Space::Local;
  case Op::IsPrivate:
    return Storage.spaceOf(At) == Space::Private;
  case Op::CopyBytes:
  case Op::MoveBytes: {
    const Address From = Operands[1][Each];
    const size_t Size = Operands[2][Each];
    require(Root.Kind == Op::MoveBytes || At + Size <= From ||
                From + Size <= At,
            "a copy overlaps");
    const uint8_t *Source = Storage.reach(Each, From, Size, Access::Read);
    std::memmove(Storage.reach(Each, At, Size, Access::Write), Source, Size);
    return 0;
  }
  case Op::SetBytes:
    std::fill_n(Storage.reach(Each, At, Operands[2][Each], Access::Write),
                size_t(Operands[2][Each]), uint8_t(Operands[1][Each]));
    return 0;
  case Op::Overflows: {
    const Wrapped Result =
        computeWrapping(Op(Root.Detail), Cell, Operands[1].scalar(Each),
                        Operands[2].scalar(Each));
    std::memcpy(Storage.reach(Each, At, Cell.Size, Access::Write),
                &Result.Value, Cell.Size);
    return Result.HasOverflowed;
  }
  default:
    break;
  }

  uint8_t *const Bytes = Storage.reach(Each, At, Cell.Size, Access::Atomic);
  const Bits Old = loadScalar(Bytes, Cell.Size);
  if (Root.Kind == Op::AtomicLoad)
    return Old;
  if (Root.Kind == Op::CompareExchange) {
    uint8_t *const Expected =
        Storage.reach(Each, Operands[1][Each], Cell.Size, Access::Read);
    const bool Matches = loadScalar(Expected, Cell.Size) == Old;
    if (Matches)
      std::copy_n(Operands[2].bytes(Each), Cell.Size, Bytes);
    else
      std::copy_n(Bytes, Cell.Size, Expected);
    return Matches;
  }
  const Bits New = combined(Op(Root.Detail), Cell, Old, Operands[1][Each]);
  std::memcpy(Bytes, &New, Cell.Size);
  return Root.Kind == Op::FetchThenUpdate ? Old : New;
}

} // namespace offload::test::generated
