// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ptx/CallGraph.h"

#include <algorithm>

namespace fakecuda::ptx {
namespace {

class CallWalk {
public:
  explicit CallWalk(const Program &Module) : Module(Module) {}

  /// Gives the stack that the deepest chain of calls takes. A function that is
  /// still being visited counts as nothing, which cuts recursion off.
  uint32_t visit(const Function &F) {
    const auto [Known, IsNew] = StackSizes.emplace(&F, 0);
    if (!IsNew)
      return Known->second;
    SharedVariables.insert(F.SharedVariables.begin(), F.SharedVariables.end());
    uint32_t Deepest = 0;
    for (const uint32_t Callee : F.Callees)
      if (!Module.Functions[Callee].IsKernel)
        Deepest = std::max(Deepest, visit(Module.Functions[Callee]));
    if (F.CallsIndirectly)
      for (const Function &Callee : Module.Functions)
        if (Callee.IsAddressTaken && !Callee.IsKernel)
          Deepest = std::max(Deepest, visit(Callee));
    const uint32_t Padding = F.FrameAlignment - StackUnit;
    return Known->second = Deepest + Padding + F.stackCost();
  }

  std::set<uint32_t> SharedVariables;

private:
  const Program &Module;
  std::map<const Function *, uint32_t> StackSizes;
};

} // namespace

void sumUpKernels(Program &Module) {
  for (Function &Kernel : Module.Functions) {
    if (!Kernel.IsKernel)
      continue;
    CallWalk Walk(Module);
    Kernel.StaticStackSize = Walk.visit(Kernel);
    Kernel.SharedVariables = std::move(Walk.SharedVariables);
    for (const uint32_t Variable : Kernel.SharedVariables)
      Kernel.StaticSharedSize += Module.SharedSizes[Variable];
  }
}

} // namespace fakecuda::ptx
