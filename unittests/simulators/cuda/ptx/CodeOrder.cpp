// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ptx/CodeOrder.h"

#include <algorithm>
#include <utility>

namespace fakecuda::ptx {
namespace {

struct BasicBlock {
  uint32_t Begin = 0, End = 0;
  std::vector<BasicBlock *> Successors, Predecessors;
  BasicBlock *FallsInto = nullptr;
  bool IsReachable = false, IsPlaced = false;
  /// Its position in postorder.
  uint32_t Finished = 0;
  /// The latest block that was found to share a cycle with it.
  const BasicBlock *Header = nullptr;
  /// Indices in the new code: its own, and that of the Repeat of its loop.
  uint32_t Start = 0, Latch = 0;
};

bool endsPath(const Instruction &I) {
  return !I.Targets.empty() || I.Code == Opcode::Return ||
         I.Code == Opcode::Exit || I.Code == Opcode::Trap;
}

class CodeOrder {
public:
  explicit CodeOrder(std::vector<Instruction> Code)
      : Old(std::move(Code)), BlockAt(Old.size()) {}

  std::vector<Instruction> build() {
    split();
    connect();
    New.reserve(Old.size() + Blocks.size());
    placeAll(findReachable());
    for (const auto &[User, Target, Label] : Uses)
      New[User].Targets[Target] = *Label;
    return std::move(New);
  }

private:
  void split() {
    std::vector<bool> Leads(Old.size() + 1);
    for (size_t Index = 0; Index < Old.size(); ++Index) {
      if (endsPath(Old[Index]))
        Leads[Index + 1] = true;
      for (const uint32_t Target : Old[Index].Targets)
        Leads[Target] = true;
    }
    for (uint32_t Begin = 0, End = 1; End <= Old.size(); ++End)
      if (Leads[End]) {
        Blocks.push_back({Begin, End});
        Begin = End;
      }
    for (BasicBlock &Each : Blocks)
      BlockAt[Each.Begin] = &Each;
  }

  void connect() {
    for (BasicBlock &Each : Blocks) {
      const Instruction &Last = Old[Each.End - 1];
      for (const uint32_t Target : Last.Targets)
        Each.Successors.push_back(BlockAt[Target]);
      if (!endsPath(Last) || Last.isGuarded())
        Each.Successors.push_back(Each.FallsInto = BlockAt[Each.End]);
    }
  }

  std::vector<BasicBlock *> findReachable() {
    std::vector<BasicBlock *> Reached;
    std::vector<std::pair<BasicBlock *, size_t>> Path = {{&Blocks[0], 0}};
    Blocks[0].IsReachable = true;
    while (!Path.empty()) {
      auto &[From, NumVisited] = Path.back();
      if (NumVisited == From->Successors.size()) {
        From->Finished = Reached.size();
        Reached.push_back(From);
        Path.pop_back();
        continue;
      }
      BasicBlock *To = From->Successors[NumVisited++];
      To->Predecessors.push_back(From);
      if (!std::exchange(To->IsReachable, true))
        Path.emplace_back(To, 0);
    }
    return Reached;
  }

  /// All that can reach a block from outside its cycles is placed before it. So
  /// the unplaced blocks that reach it are its loop, even an irreducible one.
  static std::vector<BasicBlock *> findLoop(const BasicBlock &Header) {
    std::vector<BasicBlock *> Members;
    const auto AddPredecessors = [&](const BasicBlock &Of) {
      for (BasicBlock *Each : Of.Predecessors)
        if (!Each->IsPlaced && std::exchange(Each->Header, &Header) != &Header)
          Members.push_back(Each);
    };
    AddPredecessors(Header);
    for (size_t Visited = 0; Visited < Members.size();)
      AddPredecessors(*Members[Visited++]);
    return Members;
  }

  void placeAll(std::vector<BasicBlock *> Members) {
    std::ranges::sort(Members, std::greater(), &BasicBlock::Finished);
    for (BasicBlock *Each : Members) {
      if (Each->IsPlaced)
        continue;
      std::vector<BasicBlock *> Loop = findLoop(*Each);
      place(*Each);
      if (Loop.empty())
        continue;
      placeAll(std::move(Loop));
      define(Each->Latch);
      New.push_back({.Code = Opcode::Repeat, .Targets = {Each->Start}});
    }
  }

  void place(BasicBlock &Placed) {
    define(Placed.Start);
    Placed.IsPlaced = true;
    std::move(Old.begin() + Placed.Begin, Old.begin() + Placed.End,
              std::back_inserter(New));
    for (size_t Index = 0; Index < New.back().Targets.size(); ++Index)
      Uses.push_back(
          {New.size() - 1, Index, labelOf(*Placed.Successors[Index])});
    if (Placed.FallsInto)
      Continuation = labelOf(*Placed.FallsInto);
  }

  static const uint32_t *labelOf(const BasicBlock &Target) {
    return Target.IsPlaced ? &Target.Latch : &Target.Start;
  }

  void define(uint32_t &Label) {
    if (Continuation && Continuation != &Label) {
      Uses.push_back({New.size(), 0, Continuation});
      New.push_back({.Code = Opcode::Branch, .Targets = {0}});
    }
    Continuation = nullptr;
    Label = New.size();
  }

  struct LabelUse {
    size_t User, Target;
    const uint32_t *Label;
  };

  std::vector<Instruction> Old, New;
  std::vector<BasicBlock> Blocks;
  std::vector<BasicBlock *> BlockAt;
  std::vector<LabelUse> Uses;
  /// Where the new code must go on from its end.
  const uint32_t *Continuation = nullptr;
};

} // namespace

std::vector<Instruction> orderForConvergence(std::vector<Instruction> Code) {
  return CodeOrder(std::move(Code)).build();
}

} // namespace fakecuda::ptx
