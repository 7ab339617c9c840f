// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The instructions that stay on their path.

#include "ptx/Warp.h"

#include "Concat.h"
#include "Limits.h"

#include <chrono>

namespace fakecuda::ptx {

void Warp::start(const Shape &Block) {
  BlockId = Block;
  Live = lowBits(volume(Work.Block) - Index * WarpSize);
  Spins = 0;
  Outermost = &newFrame(*Work.Kernel, nullptr);
  forEachLane(Live, [&](unsigned Lane) {
    Stacks[Lane].clear();
    enter(Work.Kernel->Code[0], *Outermost, Lane);
  });
}

void Warp::fault(Fault::KindTy Kind, const Instruction &I,
                 const std::string &What) const {
  throw Fault(Kind, concat(Work.Kernel->Name, ", line ", I.Line, ": ", What));
}

Shape Warp::threadId(unsigned Lane) const {
  const uint32_t Thread = Index * WarpSize + Lane;
  return Thread < Work.Block[0] ? Shape{Thread} : pointIn(Work.Block, Thread);
}

uint64_t Warp::readSpecial(Special Asked, unsigned Lane) {
  const unsigned Axis = static_cast<unsigned>(Asked) % 3;
  if (Asked < Special::BlockShape)
    return threadId(Lane)[Axis];
  if (Asked < Special::BlockId)
    return Work.Block[Axis];
  if (Asked < Special::GridShape)
    return BlockId[Axis];
  switch (Asked) {
  case Special::LaneId:
    return Lane;
  case Special::WarpId:
    return Index;
  case Special::LanesBelow:
    return lowBits(Lane);
  case Special::LanesUpTo:
    return lowBits(Lane + 1);
  case Special::OwnLane:
    return 1U << Lane;
  case Special::LanesFrom:
    return ~lowBits(Lane);
  case Special::LanesAbove:
    return ~lowBits(Lane + 1);
  case Special::Multiprocessor:
    return BlockId[0] % limits::Multiprocessors;
  case Special::DynamicSharedSize:
    return Work.DynamicSharedSize;
  case Special::TotalSharedSize:
    return Work.DynamicSharedSize + Work.Kernel->StaticSharedSize;
  case Special::Clock:
  case Special::ClockHigh:
    HasPolled = true;
    return std::chrono::steady_clock::now().time_since_epoch() /
               std::chrono::nanoseconds(1) >>
           (Asked == Special::ClockHigh ? 32 : 0);
  default:
    return Work.Grid[Axis];
  }
}

LaneMask Warp::passingGuard(const Instruction &I) const {
  if (!I.isGuarded())
    return Active;
  LaneMask Passing = 0;
  forEachLane(Active,
              [&](unsigned Lane) { Passing |= read(I.Guard, Lane) << Lane; });
  return Passing;
}

void Warp::runActive() {
  while (Position < Junction) {
    const Instruction &I = *Position++;
    const LaneMask Lanes = passingGuard(I);
    --StepsLeft;
    if (I.Code == Opcode::Compute)
      I.Run(I, Current->Registers.data(), Lanes);
    else if (I.Code < Opcode::ActiveMask)
      execute(I, Lanes);
    else if (Lanes != 0 && !transfer(I, Lanes))
      return;
  }
  moveTo(Active, Position);
}

void Warp::execute(const Instruction &I, LaneMask Lanes) {
  const auto Assign = [&](auto ValueOf) {
    forEachLane(
        Lanes, [&](unsigned Lane) { reg(I.Outputs[0], Lane) = ValueOf(Lane); });
  };
  switch (I.Code) {
  case Opcode::ComputeRounded:
    std::fesetround(I.How.Rounding);
    I.Run(I, Current->Registers.data(), Lanes);
    std::fesetround(FE_TONEAREST);
    return;
  case Opcode::Unpack:
    return forEachLane(Lanes, [&](unsigned Lane) {
      uint64_t Packed = read(I.Inputs[0], Lane);
      const unsigned Width = I.How.Type.width() / I.Outputs.size();
      for (const uint32_t Output : I.Outputs) {
        reg(Output, Lane) = Packed & lowBits(Width);
        Packed >>= Width;
      }
    });
  case Opcode::MoveWide:
    return forEachLane(Lanes, [&](unsigned Lane) {
      const uint64_t High = read(I.Inputs[1], Lane);
      reg(I.Outputs[0], Lane) = read(I.Inputs[0], Lane);
      reg(I.Outputs[1], Lane) = High;
    });
  case Opcode::ReadSpecial:
    return Assign([&](unsigned Lane) { return readSpecial(I.Asked, Lane); });
  case Opcode::IsInSpace:
    return Assign([&](unsigned Lane) {
      return isInSpace(I.In, read(I.Inputs[0], Lane));
    });
  case Opcode::Load:
  case Opcode::Store:
  case Opcode::Atomic:
    return access(I, Lanes);
  case Opcode::Allocate:
  case Opcode::SaveStack:
  case Opcode::RestoreStack:
    return forEachLane(Lanes, [&](unsigned Lane) { changeStack(I, Lane); });
  case Opcode::Sleep:
    HasPolled |= Lanes != 0;
    HasSlept |= Lanes != 0;
    return;
  default: // Ordered accesses are sequentially consistent without a fence.
    return;
  }
}

} // namespace fakecuda::ptx
