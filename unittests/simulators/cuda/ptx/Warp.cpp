// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ptx/Warp.h"

#include "Concat.h"

#include <algorithm>
#include <chrono>
#include <cstring>

namespace fakecuda::ptx {
namespace {

/// The instructions in one turn, so that a spinning warp lets others run.
constexpr unsigned TurnLength = 4096;
/// Registers and frames start as junk, as on a GPU.
constexpr uint8_t Junk = 0xA5;

void copySlots(uint8_t *Frame, const std::vector<FrameSlot> &To,
               const std::vector<FrameSlot> &From) {
  for (size_t I = 0; I < std::min(To.size(), From.size()); ++I)
    std::memcpy(Frame + To[I].Offset, Frame + From[I].Offset,
                std::min(To[I].Size, From[I].Size));
}

} // namespace

Warp::Warp(const Launch &Work, BlockMemory &Memory, unsigned Index)
    : Work(Work), Memory(Memory), Index(Index),
      Registers(Work.Kernel->NumRegisters * WarpSize, Junk),
      Frames(Work.Kernel->FrameSize * WarpSize, Junk) {
  for (unsigned Lane = 0; Lane < WarpSize; ++Lane) {
    uint32_t Thread = Index * WarpSize + Lane;
    for (unsigned Axis = 0; Axis < 3; ++Axis) {
      reg(ThreadId + Axis, Lane) = Thread % Work.Block[Axis];
      Thread /= Work.Block[Axis];
      reg(BlockShape + Axis, Lane) = Work.Block[Axis];
      reg(GridShape + Axis, Lane) = Work.Grid[Axis];
    }
    reg(LaneId, Lane) = Lane;
    reg(WarpId, Lane) = Index;
    reg(DynamicSharedSize, Lane) = Work.DynamicSharedSize;
  }
}

void Warp::start(const Shape &Block) {
  const uint64_t Threads = volume(Work.Block) - Index * WarpSize;
  Live = Threads >= WarpSize ? ~0U : (1U << Threads) - 1;
  forEachLane(Live, [&](unsigned Lane) {
    Next[Lane] = Work.Kernel->Begin;
    Calls[Lane].clear();
    for (unsigned Axis = 0; Axis < 3; ++Axis)
      reg(BlockId + Axis, Lane) = Block[Axis];
  });
}

void Warp::fault(Fault::KindTy Kind, const Instruction &I,
                 const std::string &What) const {
  throw Fault(Kind, concat(Work.Kernel->Name, ", line ", I.Line, ": ", What));
}

/// The lanes that are furthest behind go first, which makes paths meet again.
void Warp::selectLanes() {
  Active = 0;
  Position = UINT32_MAX;
  forEachLane(ready(), [&](unsigned Lane) {
    if (Next[Lane] < Position) {
      Position = Next[Lane];
      Active = 0;
    }
    if (Next[Lane] == Position)
      Active |= 1U << Lane;
  });
}

LaneMask Warp::passingGuard(const Instruction &I) {
  if (I.Guard.Kind == Operand::Immediate)
    return Active;
  LaneMask Passing = 0;
  forEachLane(Active, [&](unsigned Lane) {
    Passing |= LaneMask{(read(I.Guard, Lane) & 1) == I.GuardValue} << Lane;
  });
  return Passing;
}

bool Warp::advance() {
  selectLanes();
  for (unsigned Steps = 0; Active; ++Steps) {
    const Instruction &I = Work.Module->Code[Position++];
    const LaneMask Lanes = passingGuard(I);
    const bool Transfers = I.Code >= Opcode::Branch;
    if (!Transfers) {
      execute(I, Lanes);
      if (Active == ready())
        continue;
    }
    forEachLane(Active, [&](unsigned Lane) { Next[Lane] = Position; });
    if (Transfers)
      transfer(I, Lanes);
    if (I.Code == Opcode::Sleep || Steps > TurnLength)
      return I.Code == Opcode::Sleep;
    selectLanes();
  }
  if (AtExchange)
    fault(Fault::IllegalInstruction,
          awaitedExchange(std::countr_zero(AtExchange)),
          "some lanes of the mask never arrive");
  return false;
}

void Warp::readInputs(const Instruction &I, unsigned Lane, uint64_t *Inputs) {
  for (const Operand &Input : I.Inputs)
    *Inputs++ = I.InputType.extend(read(Input, Lane));
  if (I.WideAddend)
    Inputs[-1] = read(I.Inputs[2], Lane);
}

void Warp::execute(const Instruction &I, LaneMask Lanes) {
  const auto Assign = [&](auto ValueOf) {
    uint64_t *Output = &reg(I.Outputs[0].Value, 0);
    forEachLane(Lanes, [&](unsigned Lane) { Output[Lane] = ValueOf(Lane); });
  };
  switch (I.Code) {
  case Opcode::Compute:
    return Assign([&](unsigned Lane) {
      uint64_t Inputs[4];
      readInputs(I, Lane, Inputs);
      return I.Compute(I, Inputs);
    });
  case Opcode::Unpack:
    return forEachLane(Lanes, [&](unsigned Lane) {
      uint64_t Packed = read(I.Inputs[0], Lane);
      for (const Operand &Output : I.Outputs) {
        reg(Output.Value, Lane) = Packed;
        Packed >>= I.Type.Bits / I.Outputs.size();
      }
    });
  case Opcode::Load:
    return forEachLane(Lanes, [&](unsigned Lane) { load(I, Lane); });
  case Opcode::Store:
    return forEachLane(Lanes, [&](unsigned Lane) { store(I, Lane); });
  case Opcode::Atomic:
    return forEachLane(Lanes,
                       [&](unsigned Lane) { updateAtomically(I, Lane); });
  case Opcode::Clock:
    return Assign([](unsigned) {
      return std::chrono::steady_clock::now().time_since_epoch() /
             std::chrono::nanoseconds(1);
    });
  case Opcode::ActiveMask:
    return Assign([&](unsigned) { return Lanes; });
  default: // Ordered accesses are sequentially consistent without a fence.
    return;
  }
}

void Warp::transfer(const Instruction &I, LaneMask Lanes) {
  switch (I.Code) {
  case Opcode::Branch:
    return forEachLane(Lanes, [&](unsigned Lane) { Next[Lane] = I.Offset; });
  case Opcode::Call:
    return forEachLane(Lanes, [&](unsigned Lane) { call(I, Lane); });
  case Opcode::Return:
    forEachLane(Lanes, [&](unsigned Lane) { returnFromCall(Lane); });
    break;
  case Opcode::Exit:
    Live &= ~Lanes;
    break;
  case Opcode::Trap:
    if (Lanes)
      fault(Fault::Trap, I, "trap");
    break;
  case Opcode::BlockBarrier:
    AtBarrier |= Lanes;
    break;
  case Opcode::WarpExchange:
    AtExchange |= Lanes;
    break;
  default:
    break;
  }
  completeExchanges();
}

void Warp::call(const Instruction &I, unsigned Lane) {
  const std::vector<Function> &Functions = Work.Module->Functions;
  const uint64_t Number = read(I.Inputs[0], Lane) - FunctionWindow;
  if (Number >= Functions.size() || Functions[Number].IsKernel ||
      !Functions[Number].IsDefined)
    fault(Fault::IllegalAddress, I, "the call's target is not a function");
  const Function &Callee = Functions[Number];
  if (std::ranges::count(Calls[Lane], &Callee, &PendingCall::Callee))
    fault(Fault::IllegalInstruction, I, "the simulator lacks recursion");
  copySlots(frame(Lane), Callee.Parameters, I.Arguments);
  Calls[Lane].push_back({Next[Lane] - 1, &Callee});
  Next[Lane] = Callee.Begin;
}

void Warp::returnFromCall(unsigned Lane) {
  if (Calls[Lane].empty()) {
    Live &= ~(1U << Lane);
    return;
  }
  const auto [Site, Callee] = Calls[Lane].back();
  Calls[Lane].pop_back();
  copySlots(frame(Lane), Work.Module->Code[Site].Results, Callee->Results);
  Next[Lane] = Site + 1;
}

} // namespace fakecuda::ptx
