// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "kernels/generated/reference/Interpreter.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace offload::test::generated {
namespace {

// Far above what a group of the generator's needs. Reducing a kernel can make
// it endless.
constexpr uint64_t MostSteps = 1 << 14;
constexpr unsigned DeepestCall = 16;

} // namespace

Outcome runReference(const Kernel &Run, uint32_t LaneCount, Order Direction) {
  return Interpreter(Run, LaneCount, Direction).runGrid();
}

Interpreter::Interpreter(const Kernel &Run, uint32_t LaneCount, Order Direction)
    : Run(Run), GroupSize(volumeOf(Run.GroupSize)), LaneCount(LaneCount),
      Direction(Direction), Storage(GroupSize, LaneCount) {}

Outcome Interpreter::runGrid() {
  const uint32_t Count = volumeOf(Run.Groups);
  for (uint32_t I = 0; I < Count; ++I) {
    Group = Direction == Order::Forwards ? I : Count - 1 - I;
    runGroup();
  }
  Outcome Left;
  for (const Variable &Each : Run.Observed)
    Left.push_back(Storage.bytesOf(addressOf(Each)));
  return Left;
}

void Interpreter::runGroup() {
  Storage.startGroup();
  Steps = 0;
  Lives.assign(GroupSize, Life::Running);
  Items All(GroupSize);
  std::iota(All.begin(), All.end(), 0);
  if (Direction == Order::Backwards)
    std::ranges::reverse(All);
  call(Run.Functions[0], evaluateAll(Run.Arguments, All), All);
  std::erase_if(Statics, [&](const auto &Entry) {
    if (Entry.first->Where == Space::Local)
      Storage.release(Entry.second);
    return Entry.first->Where == Space::Local;
  });
}

Column Interpreter::call(const Function &Callee, const Columns &Arguments,
                         const Items &Callers) {
  require(++CallDepth <= DeepestCall, "recursion does not end");
  Frame Own = {{},
               {},
               Column(Callee.Result, GroupSize),
               std::span(Arguments).subspan(Callee.Parameters.size()),
               std::vector<size_t>(GroupSize)};
  Frame *const Caller = std::exchange(Current, &Own);
  for (size_t I = 0; I < Callee.Parameters.size(); ++I)
    declare(Callee.Parameters[I], Callers, &Arguments[I]);
  Items Active = Callers;
  run(Callee.Body, Active);
  require(Active.empty() || Callee.Result->Size == 0, "no result is returned");
  for (const auto &[Named, Start] : Own.Variables)
    Storage.release(Start);
  Current = Caller;
  --CallDepth;
  return std::move(Own.Result);
}

void Interpreter::run(const Block &Body, Items &Active) {
  const auto IsAwaited = [&](const Stmt &Each) {
    return Each.Kind == Stmt::Label &&
           Current->Waiting.contains(Each.Labels[0]);
  };
  Items Finished;
  for (auto Next = Body.begin(); Next != Body.end();
       Next = std::ranges::find_if(Body, IsAwaited)) {
    for (; Next != Body.end(); ++Next)
      if (!Active.empty() || IsAwaited(*Next))
        run(*Next, Active);
    join(Finished, std::exchange(Active, {}));
  }
  join(Active, Finished);
}

void Interpreter::run(const Stmt &Each, Items &Active) {
  require(++Steps <= MostSteps, "a loop does not end");
  switch (Each.Kind) {
  case Stmt::Evaluate:
    evaluate(Each.Value, Active);
    break;
  case Stmt::Declare:
  case Stmt::DeclareSized:
    if (Each.Value && Each.Kind == Stmt::Declare) {
      const Column Initial = evaluate(Each.Value, Active);
      declare(Each.Declared, Active, &Initial);
    } else {
      declare(Each.Declared, Active, nullptr);
    }
    break;
  case Stmt::Nest:
    return run(Each.Body, Active);
  case Stmt::If: {
    Items Others = keepWhere(Each.Value, Active);
    run(Each.Body, Active);
    run(Each.Else, Others);
    return join(Active, Others);
  }
  case Stmt::For:
  case Stmt::While:
  case Stmt::DoWhile:
    return runLoop(Each, Active);
  case Stmt::Switch:
    return runSwitch(Each, Active);
  case Stmt::Label:
    return resumeAt(Each.Labels[0], Active);
  case Stmt::Jump: {
    const Column Choice =
        Each.Value ? evaluate(Each.Value, Active) : Column(U32, GroupSize);
    for (const Item Jumper : std::exchange(Active, {}))
      join(Current->Waiting[Each.Labels.at(Choice[Jumper])], {Jumper});
    break;
  }
  case Stmt::Return:
  case Stmt::Exit:
    if (Each.Value) {
      const Column Result = evaluate(Each.Value, Active);
      for (const Item Leaver : Active)
        Current->Result.copy(Leaver, Result);
    }
    for (const Item Leaver : std::exchange(Active, {}))
      if (Each.Kind == Stmt::Exit || CallDepth == 1)
        Lives[Leaver] = Life::Ended;
    break;
  case Stmt::Barrier:
    // Nobody waits. The memory checks that nobody should have.
    for (const Item Arrival : Active) {
      require(Lives[Arrival] == Life::Running, "a mask names a missing lane");
      Storage.passBarrier(Arrival);
    }
    break;
  }
  std::erase_if(Active, [&](Item Each) { return Lives[Each] == Life::Ended; });
}

void Interpreter::runLoop(const Stmt &Loop, Items &Active) {
  if (Loop.Declared) {
    const Column Initial = evaluate(Loop.Start, Active);
    declare(Loop.Declared, Active, &Initial);
  }
  Items Finished;
  for (bool Tests = Loop.Kind != Stmt::DoWhile; !Active.empty(); Tests = true) {
    require(++Steps <= MostSteps, "a loop does not end");
    if (Tests && Loop.Value)
      join(Finished, keepWhere(Loop.Value, Active));
    run(Loop.Body, Active);
    resumeAt(Loop.Labels[1], Active);
    if (Loop.Step && !Active.empty())
      evaluate(Loop.Step, Active);
  }
  Active = std::move(Finished);
  resumeAt(Loop.Labels[0], Active);
}

void Interpreter::runSwitch(const Stmt &Switch, Items &Active) {
  const Column Choice = evaluate(Switch.Value, Active);
  for (const Item Each : std::exchange(Active, {})) {
    unsigned Target = Switch.Labels[0];
    for (const Stmt &Case : Switch.Body) {
      if (Case.Kind != Stmt::Label)
        continue;
      if (!Case.Value || Case.Value->Detail == Choice[Each])
        Target = Case.Labels[0];
      if (Case.Value && Case.Value->Detail == Choice[Each])
        break;
    }
    join(Current->Waiting[Target], {Each});
  }
  run(Switch.Body, Active);
  resumeAt(Switch.Labels[0], Active);
}

void Interpreter::declare(const Variable &Declared, const Items &Active,
                          const Column *Initial) {
  Address &Start = Current->Variables[Declared.get()];
  if (Start == 0)
    Start = Storage.allocate(*Declared);
  if (Initial)
    store(locate({.Kind = Op::Variable, .Named = Declared}, Active), *Initial,
          Active);
}

void Interpreter::join(Items &Into, const Items &Others) const {
  const auto Precedes = [&](Item Left, Item Right) {
    return Direction == Order::Forwards ? Left < Right : Left > Right;
  };
  Items Both(Into.size() + Others.size());
  std::ranges::merge(Into, Others, Both.begin(), Precedes);
  Into = std::move(Both);
}

void Interpreter::resumeAt(unsigned Label, Items &Active) {
  if (const auto Waiters = Current->Waiting.extract(Label))
    join(Active, Waiters.mapped());
}

Items Interpreter::keepWhere(const Expr &Condition, Items &Active) {
  const Column Holds = evaluate(Condition, Active);
  Items Others;
  for (const Item Each : std::exchange(Active, {}))
    (Holds[Each] != 0 ? Active : Others).push_back(Each);
  return Others;
}

} // namespace offload::test::generated
