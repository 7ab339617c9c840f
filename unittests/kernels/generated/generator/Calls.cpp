// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Functions, each made for its first call and then open to any that suits it.

#include "kernels/generated/generator/Generator.h"

#include <algorithm>
#include <utility>

namespace offload::test::generated {
namespace {

constexpr const char *NeverInlined = "static __attribute__((noinline)) ";

const Region *findRegion(const Scope &In, const Region &Like) {
  const auto Found =
      std::ranges::find(In.Regions, Like.Identity, &Region::Identity);
  return Found == In.Regions.end() ? nullptr : &*Found;
}

Expr firstCell(const Region &Of) {
  return Of.Base->Ty->Kind == TypeInfo::Pointer
             ? Of.Base
             : addressOf(element(Of.Base, 0));
}

bool returnsHash(const Callee &Called) {
  return Called.Entry.Hash->Kind == Op::Variable;
}

} // namespace

Expr Generator::addCalleeParameter(Callee &To, const std::string &Stem,
                                   const Type &Ty,
                                   std::function<Expr()> Argument) {
  return nameOf(
      To.Parameters.emplace_back(newVariable(Stem, Ty), std::move(Argument))
          .first);
}

Callee Generator::planCallee(bool MayCooperate) {
  Callee Planned = {.IsPure = Dice.oneIn(5)};
  Scope &Entry = Planned.Entry;
  Entry.Repeats = Here.Repeats;
  Entry.Depth = std::max(Here.Depth, 1U);
  Entry.MayBeInLoop = true;
  if (Planned.IsPure || Dice.oneIn(2)) {
    Entry.Result = U32;
    Entry.Hash =
        addCalleeParameter(Planned, "H", U32, [this] { return Here.Hash; });
  } else {
    Entry.Result = Dice.oneIn(4) ? Nothing : anyType();
    Entry.Hash =
        pointee(addCalleeParameter(Planned, "H", pointerType(U32),
                                   [this] { return addressOf(Here.Hash); }));
  }
  for (unsigned Left = Dice.between(1, 3); Left > 0; --Left) {
    const Type Ty = anyType();
    const Sameness Same = anySameness();
    const Expr Added = addCalleeParameter(
        Planned, "P", Ty, [this, Ty, Same] { return value(Ty, Same, 0); });
    Entry.Names.push_back({Added, Same, true, true});
  }
  if (Planned.IsPure)
    return Planned;
  shareWithCallee(Planned);
  if (!MayCooperate || Dice.oneIn(6))
    return Planned;
  Entry.Together = Here.Together;
  Entry.MayAskLaneMask = Here.MayAskLaneMask && has(Feature::NestedLaneMask);
  if (Here.Mask == AllLanes && !Dice.oneIn(3))
    Entry.Mask = AllLanes;
  else if (Here.Mask)
    Entry.Mask =
        addCalleeParameter(Planned, "Mask", U64, [this] { return Here.Mask; });
  return Planned;
}

void Generator::shareWithCallee(Callee &With) {
  Scope &Entry = With.Entry;
  Entry.MayEnd = Here.MayEnd && has(Feature::Exits) && !Dice.oneIn(3);
  if (Entry.MayEnd)
    Entry.Hashes = addCalleeParameter(With, "Hashes", Here.Hashes->Ty,
                                      [this] { return Here.Hashes; });
  for (Region Each : std::vector(Here.Regions)) {
    if (Dice.oneIn(Each.IsPerGroup ? 5 : 2))
      continue;
    const Type Own = firstCell(Each)->Ty;
    if (Each.StaticBase &&
        (Own->PointsInto == Space::Constant || !Dice.oneIn(3))) {
      Each.Base = Each.StaticBase;
    } else {
      const Type Ty = Dice.oneIn(2) ? Own : pointerType(Own->Element);
      Each.Base = addCalleeParameter(With, "Cells", Ty, [this, Ty, Each] {
        return convert(Ty, firstCell(*findRegion(Here, Each)));
      });
    }
    Entry.Regions.push_back(Each);
  }
  if (Dice.oneIn(2) && uses(Feature::Pointers)) {
    const Type Ty = Dice.oneIn(2) ? U32 : anyType();
    const Expr Added = addCalleeParameter(With, "Ptr", pointerType(Ty),
                                          [this, Ty] { return pointerTo(Ty); });
    Entry.Names.push_back({pointee(Added), Varying, true, true});
    Entry.HasFixedModes = true;
  }
}

void Generator::defineCallee(Callee &Defined, const std::string &Specifiers,
                             const Action &Fill) {
  Defined.Index = Made.Functions.size();
  Made.Functions.push_back(
      {fileScopeName("function"), Specifiers, Defined.Entry.Result});
  for (const auto &[Parameter, Argument] : Defined.Parameters)
    Made.Functions.back().Parameters.push_back(Parameter);

  Block Body;
  const Scope Caller = std::exchange(Here, Defined.Entry);
  Block *const CallersBody = std::exchange(Output, &Body);
  const unsigned CallersPeak = std::exchange(PeakRepeats, Here.Repeats);
  Here.Position = declareIds();
  for (Stmt &Each : nested([&] {
         if (Dice.oneIn(2) && has(Feature::EarlyReturns)) {
           const Sameness Same = anySameness();
           Here.Targets.push_back({{Stmt::Return}, Same, Here.modes()});
           enterArm(Same);
         }
         Fill();
       }))
    emit(std::move(Each));
  for (const Name &Each : Defined.Entry.Names)
    absorb(Each.Place);
  emit(returnStatement());
  dropUnusedIds(Body, Here.Position);
  Made.Functions[Defined.Index].Body = std::move(Body);
  Defined.Repeats = PeakRepeats / Here.Repeats;
  PeakRepeats = std::max(PeakRepeats, CallersPeak);
  Here = Caller;
  Output = CallersBody;
}

Stmt Generator::returnStatement() {
  if (Here.Hash->Kind == Op::Variable)
    return {Stmt::Return, Here.Hash};
  return {Stmt::Return, Here.Result == Nothing ? nullptr : value(Here.Result)};
}

bool Generator::mayCall(const Callee &Wanted) const {
  const Scope &Entry = Wanted.Entry;
  return Here.Together <= Entry.Together &&
         (Entry.Mask == AllLanes ? Here.Mask == AllLanes
                                 : !Entry.Mask || Here.Mask) &&
         Here.MayAskLaneMask >= Entry.MayAskLaneMask &&
         Here.MayEnd >= Entry.MayEnd &&
         Here.Repeats * Wanted.Repeats <= MostRepeats &&
         std::ranges::all_of(Entry.Regions, [&](const Region &Each) {
           const Region *Ours = findRegion(Here, Each);
           return Ours && Ours->Now == Each.Now;
         });
}

Expr Generator::addressOfCallee(const Callee &Wanted) const {
  const std::string &Name = Made.Functions[Wanted.Index].Name;
  return node(Op::FunctionAddress, opaqueType("typeof(" + Name + ") *", 8),
              Name, {}, Wanted.Index);
}

Expr Generator::callOf(const Callee &Like, const Expr &Function) {
  PeakRepeats = std::max(PeakRepeats, Here.Repeats * Like.Repeats);
  std::vector<Expr> Operands = {Function};
  for (const auto &[Parameter, Argument] : Like.Parameters)
    Operands.push_back(Argument());
  const std::string Spelling = "$0(" + operandList(Operands.size(), 1) + ")";
  return node(Op::Call, Like.Entry.Result, Spelling, std::move(Operands));
}

void Generator::emitCall(const Callee &Like, const Expr &Function) {
  const Expr Call = callOf(Like, Function);
  if (returnsHash(Like))
    emit(assign(Here.Hash, Call));
  else if (Call->Ty == Nothing)
    emit(Call);
  else
    keep(Call);
}

Expr Generator::pureCall() {
  for (const Callee &Each : Callees)
    if (Each.IsPure && mayCall(Each) && Dice.oneIn(2))
      return callOf(Each, addressOfCallee(Each));
  return nullptr;
}

bool Generator::tryCall() {
  if (!uses(Feature::Calls))
    return false;
  for (const Callee &Each : Callees) {
    if (mayCall(Each) && Dice.oneIn(2)) {
      emitCall(Each, addressOfCallee(Each));
      return true;
    }
  }
  Callee Added = planCallee(/*MayCooperate=*/true);
  defineCallee(Added,
               Dice.pick({"", "static ", NeverInlined, NeverInlined,
                          "static inline __attribute__((always_inline)) "}),
               [&] { statements(); });
  Callees.push_back(Added);
  emitCall(Added, addressOfCallee(Added));
  return true;
}

bool Generator::tryIndirectCall() {
  if (!uses(Feature::IndirectCalls))
    return false;
  Callee Like = planCallee(/*MayCooperate=*/false);
  std::vector<Expr> Targets(2);
  for (Expr &Each : Targets) {
    defineCallee(Like, "static ", [&] { statement(); });
    Callees.push_back(Like);
    Each = addressOfCallee(Like);
  }
  const Sameness Same = anySameness();
  if (Dice.oneIn(2)) {
    emitCall(Like, select(condition(Same), Targets[0], Targets[1]));
    return true;
  }
  const Type Ty = Targets[0]->Ty;
  const Expr Table = addStatic("Functions", Ty, 2,
                               {.Where = Space::Global,
                                .Specifiers = "static ",
                                .Initial = aggregate(arrayType(Ty, 2), Targets),
                                .IsReadOnly = true});
  emitCall(Like, element(Table, below(2, Same)));
  return true;
}

bool Generator::tryRecursion() {
  constexpr unsigned Levels = 3;
  if (Here.Repeats * Levels > MostRepeats || !uses(Feature::Recursion))
    return false;
  Callee Added = planCallee(/*MayCooperate=*/false);
  Added.IsPure = false;
  const Expr Level = addCalleeParameter(
      Added, "Level", U32, [this] { return below(Levels, anySameness()); });
  defineCallee(Added, Dice.pick({"static ", NeverInlined}), [&] {
    Here.Repeats *= Levels;
    PeakRepeats = Here.Repeats;
    statement();
    Callee Deeper = Added;
    Deeper.Parameters.back().second = [&] { return Level - 1; };
    emit({Stmt::If, Level, arm(Varying, [&] {
            emitCall(Deeper, addressOfCallee(Added));
            if (Dice.oneIn(2))
              statement();
          })});
  });
  Callees.push_back(Added);
  emitCall(Added, addressOfCallee(Added));
  return true;
}

bool Generator::tryVariadicCall() {
  if (!uses(Feature::VariadicCalls))
    return false;
  std::vector<Type> Types(Dice.between(1, 3));
  for (Type &Each : Types)
    Each = Dice.oneIn(4) && uses(Feature::Structs)
               ? anyRecordType()
               : Dice.pick({I32, U32, U64, F64});
  const unsigned Rounds = Dice.between(1, 2);
  Callee Added;
  Added.Entry.Result = U32;
  Added.Entry.Hash =
      addCalleeParameter(Added, "H", U32, [this] { return Here.Hash; });
  const Expr Count = addCalleeParameter(
      Added, "N", U32, [&] { return below(Rounds, anySameness()) + 1; });
  const auto Verbatim = [&](const std::string &Text) {
    emit({.Kind = Stmt::Evaluate,
          .Value = node(Op::NoEffect, Nothing, Text),
          .IsEssential = true});
  };
  defineCallee(Added, "static ", [&] {
    Verbatim("__builtin_va_list List");
    Verbatim("__builtin_va_start(List, " + Count->Spelling + ")");
    countedLoop(constant(U32, 0), Count, nullptr, [&](const Expr &) {
      for (const Type &Ty : Types)
        absorb(node(Op::NextArgument, Ty,
                    "__builtin_va_arg(List, " + Ty->Name + ")"));
      // The next would be read with the wrong type.
      for (Stmt &Each : *Output)
        Each.IsEssential = true;
    });
    Verbatim("__builtin_va_end(List)");
  });
  Made.Functions[Added.Index].IsVariadic = true;
  for (unsigned Round = 0; Round < Rounds; ++Round)
    for (const Type &Ty : Types)
      Added.Parameters.emplace_back(nullptr,
                                    [&] { return value(Ty, Varying, 0); });
  emitCall(Added, addressOfCallee(Added));
  return true;
}

} // namespace offload::test::generated
