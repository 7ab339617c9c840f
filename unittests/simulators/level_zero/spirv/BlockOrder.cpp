// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "BlockOrder.h"

#include <algorithm>
#include <span>

namespace fakeze::spirv {
namespace {

using Nodes = std::vector<uint32_t>;

Nodes reversePostorder(const std::vector<Nodes> &Successors) {
  Nodes Order;
  std::vector<bool> Seen(Successors.size());
  std::vector<std::pair<uint32_t, size_t>> Path = {{0, 0}};
  Seen[0] = true;
  while (!Path.empty()) {
    auto &[Node, NumTried] = Path.back();
    if (NumTried == Successors[Node].size()) {
      Order.push_back(Node);
      Path.pop_back();
    } else if (const uint32_t Next = Successors[Node][NumTried++];
               !Seen[Next]) {
      Seen[Next] = true;
      Path.emplace_back(Next, 0);
    }
  }
  std::ranges::reverse(Order);
  return Order;
}

/// Finds the strongly connected components, and those in each without its
/// head, as Kosaraju's algorithm does.
class LoopNester {
public:
  LoopNester(const std::vector<Nodes> &Successors, const Nodes &Reached)
      : Predecessors(Successors.size()), Rank(Successors.size()),
        Depth(Successors.size()) {
    for (uint32_t Index = 0; Index < Reached.size(); ++Index) {
      Rank[Reached[Index]] = Index;
      for (const uint32_t Next : Successors[Reached[Index]])
        Predecessors[Next].push_back(Reached[Index]);
    }
  }

  /// \p Region is in reverse postorder, and lies in \p Level loops.
  void place(std::span<const uint32_t> Region, uint32_t Level) {
    for (const uint32_t Head : Region) {
      if (Depth[Head] != Level)
        continue;
      const Nodes Loop = takeLoop(Head, Level);
      Depth[Head] = Placed;
      Order.push_back({Head});
      if (Loop.empty())
        continue;
      place(Loop, Level + 1);
      Order.push_back({Head, true});
    }
  }

  std::vector<Place> Order;

private:
  static constexpr uint32_t Placed = UINT32_MAX;

  /// What leads to \p Head and has no place yet can only be in its loop.
  Nodes takeLoop(uint32_t Head, uint32_t Level) {
    Nodes Loop;
    const auto TakePredecessors = [&](uint32_t Of) {
      for (const uint32_t Node : Predecessors[Of])
        if (Depth[Node] == Level) {
          Depth[Node] = Level + 1;
          Loop.push_back(Node);
        }
    };
    TakePredecessors(Head);
    for (size_t Done = 0; Done < Loop.size();)
      TakePredecessors(Loop[Done++]);
    std::ranges::sort(Loop, {}, [&](uint32_t Node) { return Rank[Node]; });
    return Loop;
  }

  std::vector<Nodes> Predecessors;
  Nodes Rank;
  /// The loops that a block is so far known to lie in.
  Nodes Depth;
};

} // namespace

std::vector<Place> orderBlocks(const std::vector<Nodes> &Successors) {
  const Nodes Reached = reversePostorder(Successors);
  LoopNester Nester(Successors, Reached);
  Nester.place(Reached, 0);
  return std::move(Nester.Order);
}

} // namespace fakeze::spirv
