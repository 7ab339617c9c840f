// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "isa/Dispatch.h"

#include "Topology.h"

#include <algorithm>

namespace fake_kfd {
namespace {

using Status = Wave::Status;

constexpr unsigned InstructionsPerTurn = 1 << 12;
constexpr unsigned GroupsPerTurn = 256;
constexpr char Junk = '\xA5';
/// The compiler may widen an aligned load past the end of a variable.
constexpr size_t WidestLoad = 16;

unsigned numRegisters(const KernelDescriptor &Kernel) {
  return ((Kernel.Resources1 & 63) + 1) * 8;
}

void fillWithJunk(Wave &W, const KernelDescriptor &Kernel) {
  const size_t Size =
      std::min(numRegisters(Kernel), FirstAccumulator) * sizeof(W.Vectors[0]);
  std::memset(W.Vectors[0], Junk, Size);
  std::memset(W.Vectors[FirstAccumulator], Junk, Size);
  std::memset(W.Scalars, Junk, sizeof(W.Scalars));
  W.Scalars[Scc] = 1;
}

void setHardwareRegisters(Wave &W, const KernelDescriptor &Kernel) {
  std::ranges::fill(W.HardwareRegisters, 0);
  // The rounding and subnormals, then the clamping of NaNs, then IEEE mode.
  W.HardwareRegisters[ModeRegister] = (Kernel.Resources1 >> 12 & 0xFF) |
                                      (Kernel.Resources1 >> 21 & 1) << 8 |
                                      (Kernel.Resources1 >> 23 & 1) << 9;
  W.HardwareRegisters[AperturesRegister] =
      PrivateAperture >> 48 | GroupAperture >> 32;
}

} // namespace

Dispatch::Dispatch(const Origin &From, std::shared_ptr<CodeCache> Code,
                   MemoryView &Memory, SpareWaves &Spares)
    : From(From), Code(std::move(Code)), Memory(Memory), Spares(Spares),
      Shape{From.Packet.workgroup_size_x, From.Packet.workgroup_size_y,
            From.Packet.workgroup_size_z},
      Grid{From.Packet.grid_size_x, From.Packet.grid_size_y,
           From.Packet.grid_size_z} {
  const unsigned Registers = numRegisters(From.Kernel);
  const unsigned Waves = std::min(WavesPerSimd, 512 / Registers) * SimdsPerUnit;
  MaxResident = Waves / ((Shape[0] * Shape[1] * Shape[2] + 63) / WaveSize);
  if (const uint32_t Size = From.Packet.group_segment_size)
    MaxResident = std::min<size_t>(MaxResident, GroupMemorySize / Size);
  MaxResident = std::max<size_t>(MaxResident, 1) * ComputeUnits;
}

void Dispatch::setScalars(Wave &W, const uint32_t (&GroupId)[3]) const {
  const KernelDescriptor &Kernel = From.Kernel;
  const auto Arguments =
      reinterpret_cast<uintptr_t>(From.Packet.kernarg_address);
  // By the bits of Properties.
  const std::pair<uint64_t, unsigned> User[] = {
      {0, 4},
      {From.PacketAddress, 2},
      {From.QueueAddress, 2},
      {Arguments, 2},
      {From.Id, 2},
      {0, 2},
      {From.Packet.private_segment_size, 1}};
  unsigned Next = 0;
  for (unsigned Bit = 0; Bit < std::size(User); ++Bit)
    if ((Kernel.Properties >> Bit & 1) != 0) {
      std::memcpy(&W.Scalars[Next], &User[Bit].first,
                  std::min(User[Bit].second, 2U) * 4);
      Next += User[Bit].second;
    }
  if ((Kernel.Properties & 1) != 0)
    W.Scalars[3] = PrivateBufferFormat;
  if (const unsigned Size = (Kernel.Preload & 127) * 4)
    if (char *Words = Memory.find(Arguments + (Kernel.Preload >> 7) * 4, Size))
      std::memcpy(&W.Scalars[Next], Words, Size);

  Next = Kernel.Resources2 >> 1 & 31;
  for (unsigned Axis = 0; Axis < 3; ++Axis)
    if ((Kernel.Resources2 >> (7 + Axis) & 1) != 0)
      W.Scalars[Next++] = GroupId[Axis];
  // Private memory starts at zero for every wave.
  if ((Kernel.Resources2 & 1) != 0)
    W.Scalars[Next + (Kernel.Resources2 >> 10 & 1)] = 0;
}

void Dispatch::start(Group &Started) {
  uint32_t Size[3];
  for (unsigned Axis = 0; Axis < 3; ++Axis)
    Size[Axis] =
        std::min(Shape[Axis], Grid[Axis] - NextGroup[Axis] * Shape[Axis]);
  const unsigned Items = Size[0] * Size[1] * Size[2];
  Started.Memory.assign((From.Packet.group_segment_size + WidestLoad - 1) /
                            WidestLoad * WidestLoad,
                        Junk);
  static const bool PacksIds = gfxVersion() >= Gfx90a;
  // A kernel gets only the ids that it asks for.
  const unsigned LastAxis = std::min(From.Kernel.Resources2 >> 11 & 3, 2U);
  uint32_t X = 0, Y = 0, Z = 0;
  for (unsigned First = 0; First < Items; First += WaveSize) {
    if (Spares.empty())
      Spares.push_back(std::make_unique_for_overwrite<Wave>());
    Wave &W = *Started.Waves.emplace_back(std::move(Spares.back()));
    Spares.pop_back();
    W.State = Status::Running;
    W.IsIndexing = W.HasPolled = W.HasUpdated = W.HasSlept = false;
    // Code that takes its arguments in registers has a prologue to skip.
    W.Pc = From.Packet.kernel_object + From.Kernel.EntryOffset +
           (From.Kernel.Preload != 0 ? 256 : 0);
    W.Last = nullptr;
    W.Memory = &Memory;
    W.GroupMemory = Started.Memory;
    W.PrivateMemory.assign(size_t{From.Packet.private_segment_size} * WaveSize,
                           Junk);
    fillWithJunk(W, From.Kernel);
    setHardwareRegisters(W, From.Kernel);
    setScalars(W, NextGroup);
    const unsigned Count = std::min(WaveSize, Items - First);
    W.setPair(Exec, ~uint64_t{0} >> (WaveSize - Count));
    for (unsigned Lane = 0; Lane < Count; ++Lane) {
      if (PacksIds) {
        W.Vectors[0][Lane] =
            X | (LastAxis > 0 ? Y << 10 : 0) | (LastAxis > 1 ? Z << 20 : 0);
      } else {
        const uint32_t Ids[] = {X, Y, Z};
        for (unsigned Axis = 0; Axis <= LastAxis; ++Axis)
          W.Vectors[Axis][Lane] = Ids[Axis];
      }
      X = X + 1 == Size[0] ? 0 : X + 1;
      if (X != 0)
        continue;
      Y = (Y + 1) % Size[1];
      Z += Y == 0;
    }
  }
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    if (uint64_t{++NextGroup[Axis]} * Shape[Axis] < Grid[Axis])
      return;
    NextGroup[Axis] = 0;
  }
  AllStarted = true;
}

void Dispatch::run(Wave &W) {
  W.State = Status::Running;
  const Instruction *I = W.Last;
  for (unsigned Left = InstructionsPerTurn;
       Left > 0 && W.State == Status::Running; --Left) {
    const Instruction *&Next =
        I ? I->Successors[W.Pc != I->Address + I->Size] : Entry;
    if (!Next || Next->Address != W.Pc)
      Next = Code->at(W.Pc, Memory);
    if (!(I = Next)) {
      W.State = Status::Faulted;
      W.FaultAddress = W.Pc;
      return;
    }
    W.Pc += I->Size;
    I->Run(W, *I);
  }
  W.Last = I;
}

Status Dispatch::run(Group &Running) {
  for (;;) {
    // The states are ordered from the most active.
    Status Least = Status::Ended;
    for (const std::unique_ptr<Wave> &W : Running.Waves) {
      if (W->State <= Status::Sleeping)
        run(*W);
      if (W->State > Status::Ended) {
        FaultAddress = W->FaultAddress;
        return W->State;
      }
      Least = std::min(Least, W->State);
    }
    if (Least != Status::AtBarrier)
      return Least;
    for (const std::unique_ptr<Wave> &W : Running.Waves)
      if (W->State == Status::AtBarrier)
        W->State = Status::Running;
    if (++Running.Barriers % 1024 == 0)
      return Status::Running;
  }
}

Status Dispatch::advance() {
  Status Overall = Status::Sleeping;
  if (!AllStarted && Resident.size() < MaxResident) {
    start(Resident.emplace_back());
    Overall = Status::Running;
  }
  for (Group &Each : Resident)
    for (unsigned Turn = 0; !Each.Waves.empty(); ++Turn) {
      const Status Now = run(Each);
      if (Now > Status::Ended)
        return Now;
      if (Now != Status::Sleeping)
        Overall = Status::Running;
      if (Now != Status::Ended)
        break;
      std::ranges::move(Each.Waves, std::back_inserter(Spares));
      Each.Waves.clear();
      if (!AllStarted && Turn < GroupsPerTurn)
        start(Each);
    }
  std::erase_if(Resident, [](const Group &Each) { return Each.Waves.empty(); });
  return AllStarted && Resident.empty() ? Status::Ended : Overall;
}

} // namespace fake_kfd
