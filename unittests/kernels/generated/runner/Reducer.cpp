// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "kernels/generated/runner/Reducer.h"

#include "kernels/generated/reference/Reference.h"
#include "kernels/generated/tree/Printer.h"

#include <algorithm>
#include <map>
#include <set>

namespace offload::test::generated {
namespace {

/// Names are unique and scopes only ever widen, so they need no tracking.
bool definesAllThatItUses(const Function &Checked) {
  std::set<Variable> Variables(Checked.Parameters.begin(),
                               Checked.Parameters.end());
  std::set<unsigned> Defined, Reached;
  forEachStatement(Checked.Body, [&](const Stmt &Each) {
    Variables.insert(Each.Declared);
    (Each.Kind == Stmt::Jump ? Reached : Defined)
        .insert(Each.Labels.begin(), Each.Labels.end());
  });
  bool IsComplete = std::ranges::includes(Defined, Reached);
  forEachNode(Checked.Body, [&](const Node &Each) {
    if (Each.Named && Each.Named->Where == Space::Private)
      IsComplete &= Variables.contains(Each.Named);
  });
  return IsComplete;
}

bool isUnreachableJump(const Block &Body, size_t Index) {
  return Body[Index].Kind == Stmt::Jump &&
         (Index == 0 || Body[Index - 1].Kind == Stmt::Jump);
}

/// What might stand in the place of a statement.
std::vector<Block> contentsOf(const Stmt &Outer) {
  // A jump must not enter the scope of a variable-length array.
  if (Outer.Kind == Stmt::Switch ||
      std::ranges::count(Outer.Body, Stmt::DeclareSized, &Stmt::Kind) > 0)
    return {};
  std::vector<Block> Contents = {Outer.Body, Outer.Else};
  std::erase_if(Contents, [](const Block &Each) { return Each.empty(); });
  if (Outer.Start && !Contents.empty())
    Contents[0].insert(Contents[0].begin(), {.Kind = Stmt::Declare,
                                             .Value = Outer.Start,
                                             .Declared = Outer.Declared});
  return Contents;
}

class Reducer {
public:
  Reducer(Kernel &Reduced, uint32_t LaneCount,
          const std::function<bool(const Kernel &)> &StillFails)
      : Reduced(Reduced), LaneCount(LaneCount), StillFails(StillFails),
        Verdicts{{sourceOf(Reduced), true}} {}

  /// From the end, so that uses go before their declarations.
  bool shrink(Block &Body) {
    bool HasShrunk = false;
    for (size_t I = Body.size(); I-- > 0;) {
      if (Body[I].IsEssential && !isUnreachableJump(Body, I))
        continue;
      if (tryReplacing(Body, I, {})) {
        HasShrunk = true;
        continue;
      }
      HasShrunk |= shrink(Body[I].Else);
      HasShrunk |= shrink(Body[I].Body);
      HasShrunk |=
          std::ranges::any_of(contentsOf(Body[I]), [&](const Block &Inner) {
            return tryReplacing(Body, I, Inner);
          });
    }
    return HasShrunk;
  }

private:
  bool tryReplacing(Block &Body, size_t Index, const Block &Replacement) {
    const Block Before = Body;
    Body.insert(Body.erase(Body.begin() + Index), Replacement.begin(),
                Replacement.end());
    const auto [Verdict, IsNew] = Verdicts.emplace(sourceOf(Reduced), false);
    if (IsNew)
      Verdict->second = isValid() && StillFails(Reduced);
    if (!Verdict->second)
      Body = Before;
    return Verdict->second;
  }

  bool isValid() const try {
    return std::ranges::all_of(Reduced.Functions, definesAllThatItUses) &&
           runReference(Reduced, LaneCount) ==
               runReference(Reduced, LaneCount, Order::Backwards);
  } catch (const InvalidKernel &) {
    return false;
  }

  Kernel &Reduced;
  const uint32_t LaneCount;
  const std::function<bool(const Kernel &)> &StillFails;
  /// By source, which lacks the functions that are no longer called.
  std::map<std::string, bool> Verdicts;
};

} // namespace

Kernel reduce(Kernel Large, uint32_t LaneCount,
              const std::function<bool(const Kernel &)> &StillFails) {
  Reducer Shrinker(Large, LaneCount, StillFails);
  for (bool HasShrunk = true; HasShrunk;) {
    HasShrunk = false;
    for (Function &Each : Large.Functions)
      HasShrunk |= Shrinker.shrink(Each.Body);
  }
  return Large;
}

} // namespace offload::test::generated
