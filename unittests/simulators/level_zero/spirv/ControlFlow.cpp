// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ControlFlow.h"

#include "BlockOrder.h"
#include "Variables.h"

#include <algorithm>
#include <deque>
#include <set>

namespace fakeze::spirv {
namespace {

using namespace spv;
using SourceBlock = std::span<const Instruction>;

/// A function has one set of rows, which its callers fill and read.
struct Callee {
  std::vector<Value> Parameters;
  Value Result;
  uint32_t Entry = 0;
  std::vector<uint32_t> CallingBlocks;
  std::set<Id> Calls;
};

/// A terminator's targets, as labels. The default comes first.
std::vector<Block::Case> casesOf(const Module &Source, const Instruction &I) {
  if (I.Opcode == OpBranch)
    return {{0, I[0]}};
  if (I.Opcode == OpBranchConditional)
    return {{0, I[2]}, {1, I[1]}};
  if (I.Opcode != OpSwitch)
    return {};
  const unsigned Bits = Source.typeOf(I[0]).Bits;
  const size_t ValueWords = Bits > 32 ? 2 : 1;
  std::vector<Block::Case> Cases = {{0, I[1]}};
  for (size_t At = 2; At < I.Operands.size(); At += ValueWords + 1)
    Cases.push_back({I.numberAt(At, Bits), I[At + ValueWords]});
  return Cases;
}

void reachUnreachable(const Step &S, Subgroup &Lanes) {
  Lanes.fail(S, std::countr_zero(Lanes.Active), "OpUnreachable is executed");
}

/// The functions that a kernel reaches.
class CallGraph {
public:
  explicit CallGraph(Translator &T) : T(T) {}

  Callee &reach(Id Function) {
    const auto [Found, IsNew] = Callees.try_emplace(Function);
    if (!IsNew)
      return Found->second;
    if (const auto Name = T.Source.decorations(Function).ImportName)
      throw BuildFailure{"the function '" + std::string(*Name) +
                         "' is not defined"};
    for (const Instruction &Each : T.Source.function(Function).Parameters)
      Found->second.Parameters.push_back(T.newValue(T.resultType(Each)));
    Found->second.Result = T.newValue(T.Source.typeOf(Function));
    Pending.push_back(Function);
    return Found->second;
  }

  void link(Id Root) {
    std::map<Id, bool> IsDone;
    refuseCycles(Root, IsDone);
    for (const auto &[Function, Each] : Callees)
      for (const uint32_t Caller : Each.CallingBlocks)
        T.Code.Blocks[Caller].Next = Each.Entry;
  }

  /// Those that are yet to be translated.
  std::deque<Id> Pending;

private:
  void refuseCycles(Id Function, std::map<Id, bool> &IsDone) const {
    const auto [Found, IsNew] = IsDone.try_emplace(Function, false);
    if (!IsNew && !Found->second)
      throw BuildFailure{"the function %" + std::to_string(Function) +
                         " is recursive, which OpenCL forbids"};
    if (IsNew)
      for (const Id Next : Callees.at(Function).Calls)
        refuseCycles(Next, IsDone);
    Found->second = true;
  }

  Translator &T;
  std::map<Id, Callee> Callees;
};

class FunctionTranslator {
public:
  FunctionTranslator(Translator &T, CallGraph &Graph, Id Which, bool IsKernel)
      : T(T), Graph(Graph), Own(Graph.reach(Which)),
        Source(T.Source.function(Which)), IsKernel(IsKernel),
        Starts(Source.Blocks.size()), LoopEnds(Source.Blocks.size()) {
    for (uint32_t Node = 0; Node < Source.Blocks.size(); ++Node)
      Nodes[Source.Blocks[Node].front().Result] = Node;
  }

  void translate() {
    T.Frame.clear();
    Own.Entry = newestBlock();
    for (size_t Index = 0; Index < Source.Parameters.size(); ++Index)
      if (IsKernel)
        takeArgument(T, Source.Parameters[Index]);
      else
        takeParameter(T, Source.Parameters[Index], Own.Parameters[Index]);

    std::vector<std::vector<uint32_t>> Successors;
    Successors.reserve(Source.Blocks.size());
    for (const SourceBlock Each : Source.Blocks)
      Successors.push_back(successorsOf(Each));
    // This order also puts each definition before its uses.
    for (const auto [Node, IsLoopEnd] : orderBlocks(Successors)) {
      (IsLoopEnd ? LoopEnds : Starts)[Node] = newestBlock();
      if (IsLoopEnd)
        T.endBlock(Block::Repeat).Next = Starts[Node];
      else
        translateBlock(Source.Blocks[Node], Successors[Node]);
    }
    resolveBranches();
  }

private:
  uint32_t newestBlock() const { return T.Code.Blocks.size() - 1; }

  std::vector<uint32_t> successorsOf(SourceBlock Of) const {
    std::vector<uint32_t> Found;
    for (const Block::Case &Each : casesOf(T.Source, Of.back()))
      Found.push_back(Nodes.at(Each.Target));
    std::ranges::sort(Found);
    Found.erase(std::unique(Found.begin(), Found.end()), Found.end());
    return Found;
  }

  void translateBlock(SourceBlock Which,
                      const std::vector<uint32_t> &Successors) {
    for (const Instruction &I : Which.subspan(1, Which.size() - 2))
      if (I.Opcode == OpPhi)
        receive(I, incomingOf(I));
      else if (I.Opcode == OpFunctionCall)
        call(I);
      else
        T.translate(I);
    for (const uint32_t Next : Successors)
      feedPhis(Which.front().Result, Source.Blocks[Next]);
    terminate(Which.back());
  }

  /// Copies from rows that will be written again.
  void receive(const Instruction &I, const Value &From) {
    const Value Made = T.newValue(T.resultType(I));
    T.move(Made, From);
    T.define(I.Result, Made);
  }

  /// Predecessors write these rows and not the phi's own, which other phis and
  /// other successors may still read.
  const Value &incomingOf(const Instruction &Phi) {
    const auto [Found, IsNew] = Incoming.try_emplace(Phi.Result);
    if (IsNew)
      Found->second = T.newValue(T.resultType(Phi));
    return Found->second;
  }

  void feedPhis(Id From, SourceBlock To) {
    for (const Instruction *Phi = &To[1]; Phi->Opcode == OpPhi; ++Phi)
      for (size_t At = 0; At < Phi->Operands.size(); At += 2)
        if ((*Phi)[At + 1] == From)
          T.move(incomingOf(*Phi), T.valueOf((*Phi)[At]));
  }

  void call(const Instruction &I) {
    Callee &Called = Graph.reach(I[0]);
    Own.Calls.insert(I[0]);
    for (size_t Index = 0; Index < Called.Parameters.size(); ++Index)
      T.move(Called.Parameters[Index], T.valueOf(I[Index + 1]));
    Called.CallingBlocks.push_back(newestBlock());
    T.endBlock(Block::Call);
    receive(I, Called.Result);
  }

  void terminate(const Instruction &I) {
    T.Origin = I.Offset;
    switch (I.Opcode) {
    case OpBranch:
    case OpBranchConditional:
    case OpSwitch:
      return branch(I);
    case OpReturnValue:
      T.move(Own.Result, T.valueOf(I[0]));
      [[fallthrough]];
    case OpReturn:
      if (!IsKernel)
        spoilFrame(T);
      break;
    case OpUnreachable:
      T.emit({.Run = reachUnreachable});
      break;
    default:
      lackInstruction(I.Opcode);
    }
    T.endBlock(Block::Return);
  }

  void branch(const Instruction &I) {
    const Scalar Selector = I.Opcode == OpBranch ? Scalar() : T.scalarOf(I[0]);
    const std::vector<Block::Case> Cases = casesOf(T.Source, I);
    Branches.push_back(newestBlock());
    Block &Ended = T.endBlock(Block::Branch);
    Ended.Selector = Selector;
    Ended.Next = Cases.front().Target;
    Ended.Cases.assign(Cases.begin() + 1, Cases.end());
    std::ranges::sort(Ended.Cases, {}, &Block::Case::Value);
  }

  /// Replaces labels by blocks. A back edge leads to the end of its loop.
  void resolveBranches() {
    for (const uint32_t From : Branches) {
      const auto Resolve = [&](uint32_t &Target) {
        const uint32_t Node = Nodes.at(Target);
        Target = Starts[Node] <= From ? LoopEnds[Node] : Starts[Node];
      };
      Resolve(T.Code.Blocks[From].Next);
      for (Block::Case &Each : T.Code.Blocks[From].Cases)
        Resolve(Each.Target);
    }
  }

  Translator &T;
  CallGraph &Graph;
  Callee &Own;
  const Function &Source;
  const bool IsKernel;
  /// The index of each label's block in the source.
  std::unordered_map<Id, uint32_t> Nodes;
  std::vector<uint32_t> Starts;
  std::vector<uint32_t> LoopEnds;
  std::vector<uint32_t> Branches;
  std::unordered_map<Id, Value> Incoming;
};

} // namespace

Kernel translateKernel(const Module &Source, const VariableAddresses &Globals,
                       const EntryPoint &Entry) {
  Translator T(Source, Globals);
  T.Code.SubgroupSize = Entry.SubgroupSize.value_or(MaxLanes);
  if (!std::has_single_bit(T.Code.SubgroupSize) || T.Code.SubgroupSize < 8 ||
      T.Code.SubgroupSize > MaxLanes)
    throw BuildFailure{"a sub-group must have 8, 16 or 32 work-items"};
  CallGraph Graph(T);
  Graph.reach(Entry.Body);
  for (; !Graph.Pending.empty(); Graph.Pending.pop_front()) {
    const Id Next = Graph.Pending.front();
    FunctionTranslator(T, Graph, Next, Next == Entry.Body).translate();
  }
  Graph.link(Entry.Body);
  return T.finish();
}

} // namespace fakeze::spirv
