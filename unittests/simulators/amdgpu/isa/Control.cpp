// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The instructions that steer a wave, or move values between its lanes.

#include "isa/Wave.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <utility>

namespace fake_kfd {
namespace {

void branchBy(Wave &W, int16_t Words) {
  W.Pc += int64_t{Words} * 4;
  if (Words >= 0)
    return;
  if (W.HasPolled && !W.HasUpdated && !W.HasSlept)
    W.State = Wave::Status::Spinning;
  W.HasPolled = W.HasUpdated = W.HasSlept = false;
}

void branchIf(Wave &W, const Instruction &I, bool Taken) {
  if (Taken)
    branchBy(W, I.Sources[0].Value);
}

/// Gives each active lane of the first operand what \p ValueFor says.
template <typename Fn>
void setLanes(Wave &W, const Instruction &I, Fn ValueFor) {
  uint32_t Values[WaveSize];
  for (unsigned Lane = 0; Lane < WaveSize; ++Lane)
    Values[Lane] = (W.exec() >> Lane & 1) != 0
                       ? ValueFor(Lane)
                       : W.Vectors[I.Sources[0].Index][Lane];
  std::ranges::copy(Values, W.Vectors[I.Sources[0].Index]);
}

template <unsigned FirstLane>
void countLanesBelow(Wave &W, const Instruction &I) {
  setLanes(W, I, [&](unsigned Lane) {
    const uint32_t Below = ((uint64_t{1} << Lane) - 1) >> FirstLane;
    return std::popcount(W.read(I.Sources[1], Lane) & Below) +
           W.read(I.Sources[2], Lane);
  });
}

unsigned partnerOf(const Wave &W, const Instruction &I, unsigned Lane) {
  return (W.read(I.Sources[1], Lane) + I.Memory.Offsets[0]) / 4 % WaveSize;
}

void pullFromLanes(Wave &W, const Instruction &I) {
  setLanes(W, I, [&](unsigned Lane) {
    const unsigned From = partnerOf(W, I, Lane);
    return (W.exec() >> From & 1) != 0 ? W.read(I.Sources[2], From) : 0;
  });
}

void pushToLanes(Wave &W, const Instruction &I) {
  uint32_t Received[WaveSize] = {};
  for (unsigned Lane = 0; Lane < WaveSize; ++Lane)
    if ((W.exec() >> Lane & 1) != 0)
      Received[partnerOf(W, I, Lane)] = W.read(I.Sources[2], Lane);
  setLanes(W, I, [&](unsigned Lane) { return Received[Lane]; });
}

unsigned swizzled(unsigned Pattern, unsigned Lane) {
  const unsigned Half = Lane & 32, Kept = Pattern & 31;
  if (Pattern >= 0xE000) {
    unsigned Reversed = 0;
    for (unsigned Bit = 0; Bit < 5; ++Bit)
      Reversed = Reversed << 1 | (Lane >> Bit & 1);
    return Half | Reversed >> std::popcount(Kept) | (Lane & Kept);
  }
  if (Pattern >= 0xC000) {
    const unsigned Step = Pattern >> 5 & 31;
    const unsigned Rotated = Pattern & 0x400 ? Lane - Step : Lane + Step;
    return Half | (Lane & Kept) | (Rotated & 31 & ~Kept);
  }
  if (Pattern >= 0x8000)
    return (Lane & ~3) | (Pattern >> Lane % 4 * 2 & 3);
  return Half | ((((Lane & Kept) | Pattern >> 5) ^ Pattern >> 10) & 31);
}

void swizzleLanes(Wave &W, const Instruction &I) {
  setLanes(W, I, [&](unsigned Lane) {
    const unsigned From = swizzled(I.Memory.Offsets[0], Lane);
    return (W.exec() >> From & 1) != 0 ? W.read(I.Sources[1], From) : 0;
  });
}

void swapRegisters(Wave &W, const Instruction &I) {
  for (uint64_t Left = W.exec(); Left != 0; Left &= Left - 1)
    std::swap(W.Vectors[I.Sources[0].Index][std::countr_zero(Left)],
              W.Vectors[I.Sources[1].Index][std::countr_zero(Left)]);
}

/// M0 offsets one of the operands. One that is out of range means the first
/// register, or nothing to write to.
template <bool OffsetsResult> void moveRelative(Wave &W, const Instruction &I) {
  uint64_t To = I.Sources[0].Index;
  Operand From = I.Sources[1];
  const uint64_t Moved =
      uint64_t{W.Scalars[M0]} + (OffsetsResult ? To : From.Index);
  const bool IsInRange = Moved + I.Sources[0].Words <= Vcc;
  if (OffsetsResult && !IsInRange)
    return;
  if (OffsetsResult)
    To = Moved;
  else
    From.Index = IsInRange ? Moved : 0;
  if (I.Sources[0].Words == 2)
    W.setPair(To, W.read(From));
  else
    W.Scalars[To] = W.read(From);
}

struct HardwareField {
  explicit HardwareField(const Operand &Encoded)
      : Register(Encoded.Value & 63), Shift(Encoded.Value >> 6 & 31),
        Mask(((uint64_t{2} << (Encoded.Value >> 11 & 31)) - 1) << Shift) {}

  unsigned Register, Shift;
  uint32_t Mask;
};

void getHardwareField(Wave &W, const Instruction &I) {
  const auto [Register, Shift, Mask] = HardwareField(I.Sources[1]);
  W.Scalars[I.Sources[0].Index] =
      (W.HardwareRegisters[Register] & Mask) >> Shift;
}

void setHardwareField(Wave &W, const Instruction &I) {
  const auto [Register, Shift, Mask] = HardwareField(I.Sources[0]);
  uint32_t &Bits = W.HardwareRegisters[Register];
  Bits = (Bits & ~Mask) | (W.read(I.Sources[1]) << Shift & Mask);
}

void setIndex(Wave &W, const Operand &Index) {
  W.Scalars[M0] = (W.Scalars[M0] & ~0xFF) | (W.read(Index) & 0xFF);
}

void setIndexedOperands(Wave &W, const Operand &Which) {
  W.Scalars[M0] = (W.Scalars[M0] & ~0xF000) | (Which.Value & 15) << 12;
}

void readClock(Wave &W, const Instruction &I) {
  W.HasPolled = true;
  W.setPair(I.Sources[0].Index,
            std::chrono::steady_clock::now().time_since_epoch().count() / 10);
}

void ignore(Wave &, const Instruction &) {}

#define RUN(...)                                                               \
  [](Wave &W, [[maybe_unused]] const Instruction &I) { __VA_ARGS__; }

// clang-format off
constexpr std::pair<std::string_view, RunFn> Controls[] = {
    // Every access is complete, and seen by all, when its instruction ends.
    {"s_waitcnt", ignore}, {"buffer_wbl2", ignore}, {"buffer_invl2", ignore},
    {"buffer_wbinvl1", ignore}, {"buffer_wbinvl1_vol", ignore}, {"s_dcache_wb", ignore},
    {"s_dcache_inv", ignore}, {"s_icache_inv", ignore}, {"s_nop", ignore}, {"v_nop", ignore},
    {"s_dcache_wb_vol", ignore}, {"s_dcache_inv_vol", ignore}, {"ds_nop", ignore},
    {"s_setprio", ignore}, {"s_wakeup", ignore}, {"v_clrexcp", ignore},
    {"s_incperflevel", ignore}, {"s_decperflevel", ignore}, {"s_ttracedata", ignore},
    {"s_endpgm", RUN(W.State = Wave::Status::Ended)},
    {"s_barrier", RUN(W.State = Wave::Status::AtBarrier)},
    {"s_sleep", RUN(W.State = Wave::Status::Sleeping; W.HasSlept = true)},
    {"s_sendmsg", [](Wave &, const Instruction &) { interruptHost(); }},
    // Without a debugger, trap 3 does nothing.
    {"s_trap", RUN(if (I.Sources[0].Value != 3) W.State = Wave::Status::Trapped)},
    {"s_branch", RUN(branchIf(W, I, true))},
    {"s_cbranch_scc0", RUN(branchIf(W, I, W.Scalars[Scc] == 0))},
    {"s_cbranch_scc1", RUN(branchIf(W, I, W.Scalars[Scc] != 0))},
    {"s_cbranch_vccz", RUN(branchIf(W, I, W.pair(Vcc) == 0))},
    {"s_cbranch_vccnz", RUN(branchIf(W, I, W.pair(Vcc) != 0))},
    {"s_cbranch_execz", RUN(branchIf(W, I, W.exec() == 0))},
    {"s_cbranch_execnz", RUN(branchIf(W, I, W.exec() != 0))},
    {"s_getpc_b64", RUN(W.setPair(I.Sources[0].Index, W.Pc))},
    {"s_setpc_b64", RUN(W.Pc = W.read(I.Sources[0]))},
    {"s_swappc_b64", RUN(W.setPair(I.Sources[0].Index, std::exchange(W.Pc, W.read(I.Sources[1]))))},
    {"s_call_b64", RUN(W.setPair(I.Sources[0].Index, W.Pc); branchBy(W, I.Sources[1].Value))},
    {"s_getreg_b32", getHardwareField},
    {"s_setreg_b32", setHardwareField}, {"s_setreg_imm32_b32", setHardwareField},
    {"s_memtime", readClock}, {"s_memrealtime", readClock},
    {"v_readfirstlane_b32", RUN(W.Scalars[I.Sources[0].Index] = W.read(I.Sources[1], std::countr_zero(W.exec()) % WaveSize))},
    {"v_readlane_b32", RUN(W.Scalars[I.Sources[0].Index] = W.read(I.Sources[1], W.read(I.Sources[2]) % WaveSize))},
    {"v_writelane_b32", RUN(W.Vectors[I.Sources[0].Index][W.read(I.Sources[2]) % WaveSize] = W.read(I.Sources[1]))},
    {"v_mbcnt_lo_u32_b32", countLanesBelow<0>}, {"v_mbcnt_hi_u32_b32", countLanesBelow<32>},
    {"ds_bpermute_b32", pullFromLanes}, {"ds_permute_b32", pushToLanes},
    {"ds_swizzle_b32", swizzleLanes}, {"v_swap_b32", swapRegisters},
    {"s_movrels_b32", moveRelative<false>}, {"s_movrels_b64", moveRelative<false>},
    {"s_movreld_b32", moveRelative<true>}, {"s_movreld_b64", moveRelative<true>},
    {"s_set_gpr_idx_on", RUN(setIndex(W, I.Sources[0]); setIndexedOperands(W, I.Sources[1]); W.IsIndexing = true)},
    {"s_set_gpr_idx_idx", RUN(setIndex(W, I.Sources[0]))},
    {"s_set_gpr_idx_mode", RUN(setIndexedOperands(W, I.Sources[0]))},
    {"s_set_gpr_idx_off", RUN(W.IsIndexing = false)},
};
// clang-format on

#undef RUN

} // namespace

RunFn findControl(std::string_view Name) {
  for (auto [Known, Run] : Controls)
    if (Known == Name)
      return Run;
  return nullptr;
}

} // namespace fake_kfd
