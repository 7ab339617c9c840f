// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Calls, and each thread's stack of local memory.

#include "Concat.h"
#include "ptx/Warp.h"

#include <algorithm>

namespace fakecuda::ptx {

Warp::Frame &Warp::newFrame(const Function &Called, Frame *Caller) {
  if (SpareFrames.empty())
    SpareFrames.push_back(&Frames.emplace_back());
  Frame &Fresh = *SpareFrames.back();
  SpareFrames.pop_back();
  Fresh.Called = &Called;
  Fresh.Caller = Caller;
  Fresh.StackRoom =
      Caller ? Caller->StackRoom : Called.StaticStackSize + Work.StackLimit;
  Fresh.StackRoom += int64_t{Called.FrameSize} - Called.stackCost();
  // What an earlier call left in the registers is junk enough.
  if (Fresh.Registers.size() < Called.NumRegisters) {
    Register Junk;
    std::ranges::fill(Junk.Lanes, JunkWord);
    Fresh.Registers.resize(Called.NumRegisters, Junk);
    Fresh.Registers[AlwaysZero] = {};
  }
  return Fresh;
}

void Warp::resizeStack(const Instruction &I, const Frame &Of, unsigned Lane,
                       uint64_t Size) {
  if (Of.StackRoom < 0 || Size > static_cast<uint64_t>(Of.StackRoom))
    fault(
        Fault::IllegalAddress, I,
        concat("the stack overflows its limit of ", Work.StackLimit, " bytes"));
  Stacks[Lane].resize(Size, JunkByte);
}

void Warp::enter(const Instruction &I, Frame &Entered, unsigned Lane) {
  const Function &Called = *Entered.Called;
  const uint64_t Below = Stacks[Lane].size();
  const uint64_t Start = (Below + Called.FrameAlignment - 1) &
                         ~uint64_t{Called.FrameAlignment - 1};
  resizeStack(I, Entered, Lane, Start + Called.FrameSize);
  Entered.Registers[CallersStackSize].Lanes[Lane] = Below;
  Entered.Registers[FrameAddress].Lanes[Lane] = LocalWindow + Start;
  Entered.Lanes |= 1U << Lane;
  Entered.Next[Lane] = Called.Code.data();
  Innermost[Lane] = &Entered;
}

void Warp::leave(Frame &Left, unsigned Lane) {
  Stacks[Lane].resize(Left.Registers[CallersStackSize].Lanes[Lane]);
  Innermost[Lane] = Left.Caller;
  if (Left.Caller)
    Left.Caller->Calling &= ~(1U << Lane);
  Left.Lanes &= ~(1U << Lane);
  if (Left.Lanes == 0)
    SpareFrames.push_back(&Left);
}

uint8_t *Warp::slot(const Frame &Of, unsigned Lane, FrameSlot Variable) {
  const uint64_t Start = Of.Registers[FrameAddress].Lanes[Lane] - LocalWindow;
  return Stacks[Lane].data() + Start + Variable.Offset;
}

const Function &Warp::calleeOf(const Instruction &I, unsigned Lane) const {
  const std::vector<Function> &Functions = Work.Module->Functions;
  const uint64_t Offset = read(I.Inputs[0], Lane) - FunctionWindow;
  const uint64_t Number = Offset / FunctionStride;
  if (Offset % FunctionStride != 0 || Number >= Functions.size() ||
      Functions[Number].IsKernel || !Functions[Number].isDefined())
    fault(Fault::IllegalAddress, I, "the call's target is not a function");
  return Functions[Number];
}

void Warp::call(const Instruction &I, LaneMask Lanes) {
  // Lanes that come late join a call that others are still in.
  const auto FrameFor = [&](const Function &Callee) -> Frame & {
    for (LaneMask Left = Current->Calling; Left != 0;) {
      const unsigned Lane = std::countr_zero(Left);
      Frame &Running = *Current->Callees[Lane];
      if (Current->Next[Lane] == &I && Running.Called == &Callee)
        return Running;
      Left &= ~Running.Lanes;
    }
    return newFrame(Callee, Current);
  };
  bool HasFailed = false;
  forEachLane(Lanes, [&](unsigned Lane) {
    const Function &Callee = calleeOf(I, Lane);
    if (Callee.Service != SystemCall::None) {
      callSystem(I, Callee.Service, Lane);
      HasFailed |= Callee.Service == SystemCall::FailAssertion;
      ++Current->Next[Lane];
      return;
    }
    Frame &Entered = FrameFor(Callee);
    enter(I, Entered, Lane);
    Current->Calling |= 1U << Lane;
    Current->Callees[Lane] = &Entered;
    const size_t Count = std::min(Callee.Parameters.size(), I.Arguments.size());
    for (size_t Each = 0; Each < Count; ++Each) {
      const FrameSlot From = I.Arguments[Each], To = Callee.Parameters[Each];
      if (To.Size == 0)
        Entered.Registers[VariadicAddress].Lanes[Lane] =
            reg(FrameAddress, Lane) + From.Offset;
      std::copy_n(slot(*Current, Lane, From), std::min(To.Size, From.Size),
                  slot(Entered, Lane, To));
    }
  });
  if (HasFailed)
    fault(Fault::FailedAssertion, I, "an assertion failed");
}

void Warp::returnFromCall(LaneMask Lanes) {
  Frame &Left = *Current;
  if (!Left.Caller)
    return exit(Lanes);
  forEachLane(Lanes, [&](unsigned Lane) {
    const Instruction &Site = *Left.Caller->Next[Lane]++;
    const std::vector<FrameSlot> &Results = Left.Called->Results;
    for (size_t Each = 0; Each < std::min(Results.size(), Site.Results.size());
         ++Each)
      std::copy_n(slot(Left, Lane, Results[Each]),
                  std::min(Results[Each].Size, Site.Results[Each].Size),
                  slot(*Left.Caller, Lane, Site.Results[Each]));
    leave(Left, Lane);
  });
}

void Warp::exit(LaneMask Lanes) {
  forEachLane(Lanes, [&](unsigned Lane) {
    while (Innermost[Lane])
      leave(*Innermost[Lane], Lane);
  });
  Live &= ~Lanes;
  completeExchanges();
}

void Warp::changeStack(const Instruction &I, unsigned Lane) {
  const uint64_t Top = Stacks[Lane].size();
  if (I.Code == Opcode::SaveStack) {
    reg(I.Outputs[0], Lane) = LocalWindow + Top;
    return;
  }
  const uint64_t Value = read(I.Inputs[0], Lane);
  if (I.Code == Opcode::RestoreStack) {
    if (Value < reg(FrameAddress, Lane) + Current->Called->FrameSize)
      fault(Fault::IllegalAddress, I, "the stack pointer is not of this call");
    return resizeStack(I, *Current, Lane, Value - LocalWindow);
  }
  const uint64_t Alignment = I.Inputs.size() > 1 ? read(I.Inputs[1], Lane) : 0;
  const uint64_t Start = alignUp(Top, std::max<uint64_t>(Alignment, StackUnit));
  const uint64_t Size = std::min<uint64_t>(Value, EndOfWindows);
  resizeStack(I, *Current, Lane, alignUp(Start + Size, StackUnit));
  reg(I.Outputs[0], Lane) = LocalWindow + Start;
}

} // namespace fakecuda::ptx
