// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ptx/Layout.h"

namespace fakecuda::ptx {
namespace {

struct Bases {
  uint32_t Register = 0, Frame = 0;
};

void rebase(Operand &Value, Bases Base) {
  if (Value.Kind == Operand::FrameOffset)
    Value = {Operand::Immediate, LocalWindow + Base.Frame + Value.Value};
  else if (Value.Kind == Operand::Register &&
           Value.Value >= NumSpecialRegisters)
    Value.Value += Base.Register;
}

void rebase(FrameSlot &Slot, Bases Base) { Slot.Offset += Base.Frame; }

template <typename T> void rebase(std::vector<T> &List, Bases Base) {
  for (T &Element : List)
    rebase(Element, Base);
}

/// Gives the first register and frame offset after the function's.
Bases place(Program &Module, Function &F, Bases Base) {
  for (uint32_t Index = F.Begin; Index < F.End; ++Index) {
    Instruction &I = Module.Code[Index];
    rebase(I.Guard, Base);
    rebase(I.Inputs, Base);
    rebase(I.Outputs, Base);
    rebase(I.Arguments, Base);
    rebase(I.Results, Base);
  }
  if (!F.IsKernel) {
    rebase(F.Parameters, Base);
    rebase(F.Results, Base);
  }
  return {Base.Register + F.NumRegisters,
          (Base.Frame + F.FrameSize + 15) / 16 * 16};
}

void gatherSharedVariables(const Program &Module, Function &Kernel) {
  std::vector<uint32_t> Unvisited(Kernel.Callees.begin(), Kernel.Callees.end());
  while (!Unvisited.empty()) {
    const Function &Callee = Module.Functions[Unvisited.back()];
    Unvisited.pop_back();
    Kernel.SharedVariables.insert(Callee.SharedVariables.begin(),
                                  Callee.SharedVariables.end());
    for (uint32_t Next : Callee.Callees)
      if (Kernel.Callees.insert(Next).second)
        Unvisited.push_back(Next);
  }
  for (uint32_t Variable : Kernel.SharedVariables)
    Kernel.StaticSharedSize += Module.SharedSizes[Variable];
}

} // namespace

void layOutFrames(Program &Module) {
  Bases Next;
  for (Function &F : Module.Functions)
    if (!F.IsKernel)
      Next = place(Module, F, Next);
  for (Function &F : Module.Functions) {
    if (!F.IsKernel)
      continue;
    const Bases End = place(Module, F, Next);
    F.NumRegisters = NumSpecialRegisters + End.Register;
    F.FrameSize = End.Frame;
    gatherSharedVariables(Module, F);
  }
}

} // namespace fakecuda::ptx
