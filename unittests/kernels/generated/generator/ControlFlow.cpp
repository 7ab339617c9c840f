// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Branches, loops and jumps, and what they do to the scope.

#include "kernels/generated/generator/Generator.h"

#include <algorithm>

namespace offload::test::generated {
namespace {

Stmt jumpNamed(const char *Keyword, unsigned Label) {
  return {.Kind = Stmt::Jump, .Labels = {Label}, .Text = Keyword};
}

} // namespace

void Generator::diverge(Sameness Same) {
  Here.Together = std::max(Here.Together, Same);
  if (Same == Varying)
    Here.Mask = nullptr;
  if (!has(Feature::NestedLaneMask))
    Here.MayAskLaneMask = false;
  std::erase_if(Here.Targets,
                [&](const Target &Each) { return Each.Needs < Same; });
}

void Generator::enterArm(Sameness Same) {
  diverge(Same);
  if (!Here.MayAskLaneMask || !Here.MayBeInLoop)
    return;
  // The lane mask is unspecified in an arm that leaves a loop, and optimising
  // may turn a jump under a further condition into one without.
  if (!has(Feature::LaneMask) || Dice.oneIn(2)) {
    Here.MayAskLaneMask = false;
    return;
  }
  Here.MayEnd = false;
  std::erase_if(Here.Targets, [](const Target &Each) {
    return Each.Jump.Text != "continue";
  });
}

Block Generator::arm(Sameness Same, const Action &Fill) {
  return nested([&] {
    enterArm(Same);
    Fill ? Fill() : statements();
  });
}

unsigned Generator::affordableTrips(unsigned Most) {
  const unsigned Trips =
      std::min(Dice.between(2, Most), MostRepeats / Here.Repeats);
  return Trips < 2 ? 0 : Trips;
}

Stmt Generator::newLoop(Stmt::Kinds Kind) {
  return {.Kind = Kind,
          .Labels = {++NamesMade, ++NamesMade},
          .Text = Dice.oneIn(4) ? "#pragma nounroll" : ""};
}

void Generator::enterLoop(const Stmt &Loop, Sameness Same, unsigned Trips) {
  diverge(Same);
  Here.Repeats *= Trips;
  PeakRepeats = std::max(PeakRepeats, Here.Repeats);
  Here.MayBeInLoop = true;
  std::erase_if(Here.Targets, [](const Target &Each) {
    return Each.Jump.Text == "break" || Each.Jump.Text == "continue";
  });
  if (!has(Feature::BreakAndContinue))
    return;
  Here.Targets.push_back(
      {jumpNamed("break", Loop.Labels[0]), Same, Here.modes()});
  if (Dice.oneIn(2)) {
    Here.Targets.push_back(
        {jumpNamed("continue", Loop.Labels[1]), Same, Here.modes()});
    // What follows a `continue` is an arm too.
    enterArm(Same);
  }
}

void Generator::countedLoop(const Expr &Start, const Expr &End,
                            const Expr &Step, const LoopBody &Fill) {
  Stmt Loop = newLoop(Stmt::For);
  Loop.Declared = newVariable("I", Start->Ty);
  const Expr Counter = nameOf(Loop.Declared);
  Loop.Start = Start;
  Loop.Value = isLess(Counter, End);
  Loop.Step = Step ? advance(Counter, Step) : increment(Counter);
  Loop.Body = nested([&] {
    Here.Names.push_back({Counter});
    Here.Repeats *= 4;
    Fill(Counter);
  });
  emit(std::move(Loop));
}

Stmt Generator::newLabel() {
  const std::string Name = freshName("L");
  return {.Kind = Stmt::Label, .Labels = {NamesMade}, .Text = Name};
}

Stmt Generator::jumpTo(const Stmt &Label) {
  return {
      .Kind = Stmt::Jump, .Labels = Label.Labels, .Text = "goto " + Label.Text};
}

bool Generator::tryBranch() {
  if (!uses(Feature::Branches))
    return false;
  const Sameness Same = anySameness();
  emit({Stmt::If, condition(Same), arm(Same),
        Dice.oneIn(2) ? arm(Same) : Block()});
  return true;
}

bool Generator::trySwitch() {
  if (!uses(Feature::Switches))
    return false;
  const Sameness Same = anySameness();
  const unsigned Cases = Dice.between(2, 6);
  const Type Ty = Dice.pick({U32, U32, I32, U64});
  const unsigned Spacing = Dice.pick({1, 1, 3, 1000}),
                 First = Dice.below(3) * 7;
  Stmt Switch = {.Kind = Stmt::Switch,
                 .Value = convert(Ty, below(Cases + 1, Same)),
                 .Labels = {++NamesMade}};
  if (Spacing > 1)
    Switch.Value = Switch.Value * Spacing;
  if (First > 0)
    Switch.Value = Switch.Value - First;
  Stmt Break = jumpNamed("break", Switch.Labels[0]);
  const unsigned Default = Dice.below(2 * Cases);
  bool FollowsFallThrough = false;
  for (unsigned I = 0; I < Cases; ++I) {
    Stmt Label = newLabel();
    Label.Text = "default";
    if (I != Default)
      Label.Value = constant(Ty, Bits(I) * Spacing - First);
    Switch.Body.push_back(Label);
    Switch.Body.push_back(
        {Stmt::Nest, nullptr, nested([&] {
           std::erase_if(Here.Targets, [](const Target &Each) {
             return Each.Jump.Text == "break";
           });
           if (has(Feature::BreakAndContinue))
             Here.Targets.push_back({Break, Same, Here.modes()});
           Here.MayAskLaneMask &= !FollowsFallThrough;
           enterArm(Same);
           statement();
         })});
    FollowsFallThrough = Dice.oneIn(4);
    if (!FollowsFallThrough) {
      Switch.Body.push_back(Break);
      Switch.Body.back().IsEssential = true;
    }
  }
  emit(std::move(Switch));
  return true;
}

bool Generator::tryLoop() {
  const unsigned Trips = affordableTrips();
  if (Trips == 0 || !uses(Feature::Loops))
    return false;
  const Sameness Same = anySameness();
  const Type Ty = indexType();
  Expr End = constant(Ty, Trips);
  if (Same != Sameness::Group || Dice.oneIn(2))
    End = convert(Ty,
                  Same == Varying ? below(Trips + 1) : below(Trips, Same) + 1);
  if (End->Kind != Op::Constant && !Dice.oneIn(4))
    End = declare(End, "N");

  Stmt Loop =
      newLoop(Dice.pick({Stmt::For, Stmt::For, Stmt::While, Stmt::DoWhile}));
  Expr Counter;
  if (Loop.Kind == Stmt::For) {
    Loop.Declared = newVariable("I", Ty);
    Counter = nameOf(Loop.Declared);
    Loop.Start = constant(Ty, 0);
    Loop.Step = increment(Counter);
  } else {
    Counter = declare(constant(Ty, 0), "I");
  }
  Loop.Value = isLess(Counter, End);
  Loop.Body = nested([&] {
    enterLoop(Loop, Same, Trips);
    // Those that are in the loop are in the same iteration.
    Here.Names.push_back({Counter, Sameness::Group});
    if (!Loop.Step)
      emit(increment(Counter));
    statements();
    if (Dice.oneIn(3))
      tryJump();
  });
  emit(std::move(Loop));
  if (Counter->Named != Output->back().Declared)
    absorb(Counter);
  return true;
}

// The two loops may come to share a header, and must still count as two.
bool Generator::tryLoopWithEmptyHeader() {
  if (Here.Repeats * 6 > MostRepeats || !uses(Feature::EmptyLoopHeaders))
    return false;
  const Sameness OuterSame = anySameness();
  const Sameness InnerSame = std::max(OuterSame, anySameness());
  const Expr Rounds = declare(below(2, OuterSame) + 1, "N");
  const Expr Period = declare(below(3, InnerSame) + 1, "N");
  const Expr Round = declare(constant(U32, 0), "I");
  const Expr Count = declare(constant(U32, 0), "I");
  Stmt Outer = newLoop(Stmt::DoWhile), Inner = newLoop(Stmt::DoWhile);
  Outer.Text = Inner.Text = "";
  Outer.Value = isLess(Round, Rounds);
  Inner.Value = Count % Period;
  Outer.Body = nested([&] {
    enterLoop(Outer, OuterSame, 2);
    Inner.Body = nested([&] {
      enterLoop(Inner, InnerSame, 3);
      Here.Names.push_back({Count, InnerSame});
      emit(increment(Count));
      tryLaneMask();
      statements();
    });
    emit(Inner);
    emit(increment(Round));
    statement();
  });
  emit(std::move(Outer));
  return true;
}

bool Generator::tryJump() {
  std::vector<Target> Reachable = Here.Targets;
  std::erase_if(Reachable,
                [&](const Target &Each) { return Each.Modes != Here.modes(); });
  if (Reachable.empty())
    return false;
  const Target Chosen = Dice.pick(Reachable);
  if (Chosen.Jump.Text == "break" || Chosen.Jump.Text == "continue")
    uses(Feature::BreakAndContinue);
  Stmt Branch = {Stmt::If, condition(Chosen.Needs), nested([&] {
                   diverge(Chosen.Needs);
                   Here.MayAskLaneMask = false;
                   if (Dice.oneIn(2))
                     statement();
                 })};
  Branch.Body.push_back(Chosen.Jump.Kind == Stmt::Return ? returnStatement()
                                                         : Chosen.Jump);
  emit(std::move(Branch));
  return true;
}

bool Generator::tryEnd() {
  const bool Returns = !Here.Result && Dice.oneIn(2);
  if (!Here.MayEnd || !uses(Returns ? Feature::EarlyReturns : Feature::Exits))
    return false;
  // Most work-items must get further.
  const Expr &Local = Here.Position.Local;
  const unsigned Most = GroupItems - Dice.between(1, GroupItems / 3 + 1);
  const Expr Leaves = Dice.pick(
      {isLess(constant(U32, Most - 1), Local), isLess(Local, GroupItems - Most),
       isEqual(below(7), 0), isEqual(below(5, anySameness()), 1)});
  Stmt Branch = {Stmt::If, Leaves, nested([&] {
                   diverge(Varying);
                   Here.MayAskLaneMask &= !Here.MayBeInLoop;
                   if (Dice.oneIn(2))
                     statement();
                   if (Dice.oneIn(2))
                     tryRegionStore();
                   for (const Name &Each : std::vector(Here.Names))
                     if (Each.IsResult && Dice.oneIn(3))
                       absorb(Each.Place);
                 })};
  for (Stmt &Each : nested([&] { storeHash(); }))
    Branch.Body.push_back(std::move(Each));
  Branch.Body.push_back({Returns ? Stmt::Return : Stmt::Exit});
  emit(std::move(Branch));
  return true;
}

bool Generator::tryForwardGoto() {
  if (!uses(Feature::Gotos))
    return false;
  const Sameness Same = anySameness();
  const Stmt Label = newLabel();
  // Nothing says that lanes meet again at a label.
  Here.MayAskLaneMask &= Same != Varying;
  emit({Stmt::Nest, nullptr, nested([&] {
          diverge(Same);
          Here.MayAskLaneMask = false;
          Here.Targets.push_back({jumpTo(Label), Same, Here.modes()});
          statement();
          tryJump();
          statements();
        })});
  emit(Label);
  return true;
}

bool Generator::tryIrreducibleLoop() {
  const unsigned Trips = affordableTrips(3);
  if (Trips == 0 || !uses(Feature::IrreducibleLoops))
    return false;
  const Sameness Same = anySameness();
  const Stmt Top = newLabel(), Middle = newLabel();
  const Expr Count = declare(constant(U32, 0), "I");
  Here.MayAskLaneMask &= Same != Varying;
  emit({Stmt::Nest, nullptr, nested([&] {
          diverge(Same);
          Here.MayAskLaneMask = false;
          Here.Repeats *= Trips;
          PeakRepeats = std::max(PeakRepeats, Here.Repeats);
          emit({Stmt::If, condition(Same), {jumpTo(Middle)}});
          for (const Stmt &Label : {Top, Middle}) {
            emit(Label);
            emit({Stmt::Nest, nullptr, arm(Same)});
          }
          emit(increment(Count));
          emit(
              {Stmt::If, isLess(Count, below(Trips, Same) + 1), {jumpTo(Top)}});
        })});
  return true;
}

bool Generator::tryComputedGoto() {
  if (!uses(Feature::ComputedGotos))
    return false;
  const Sameness Same = anySameness();
  const std::vector<Stmt> Labels = {newLabel(), newLabel(), newLabel()};
  const Stmt End = newLabel();
  Stmt Jump = {Stmt::Jump, below(Labels.size(), Same)};
  std::string List;
  for (const Stmt &Label : Labels) {
    List += (List.empty() ? "&&" : ", &&") + Label.Text;
    Jump.Labels.push_back(Label.Labels[0]);
  }
  const std::string Table = freshName("Labels");
  Jump.Text = Dice.oneIn(2) ? "goto *(void *[]){" + List + "}"
                            : "static void *const " + Table + "[] = {" + List +
                                  "}; goto *" + Table;
  Here.MayAskLaneMask &= Same != Varying;
  emit({Stmt::Nest, nullptr, nested([&] {
          diverge(Same);
          Here.MayAskLaneMask = false;
          emit(Jump);
          for (const Stmt &Label : Labels) {
            emit(Label);
            emit({Stmt::Nest, nullptr, arm(Same, [&] { statement(); })});
            if (Dice.oneIn(2))
              emit(jumpTo(End));
          }
          emit(End);
        })});
  return true;
}

} // namespace offload::test::generated
