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

void branchIf(Wave &W, const Instruction &I, bool Taken) {
  if (Taken)
    W.Pc += int64_t{static_cast<int16_t>(I.Sources[0].Value)} * 4;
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

void readClock(Wave &W, const Instruction &I) {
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
    {"s_setprio", ignore},
    {"s_endpgm", RUN(W.State = Wave::Status::Ended)},
    {"s_barrier", RUN(W.State = Wave::Status::AtBarrier)},
    {"s_sleep", RUN(W.State = Wave::Status::Sleeping)},
    // Without a debugger, trap 3 does nothing.
    {"s_trap", RUN(if (I.Sources[0].Value != 3) W.State = Wave::Status::Trapped)},
    {"s_branch", RUN(branchIf(W, I, true))},
    {"s_cbranch_scc0", RUN(branchIf(W, I, !W.Scc))},
    {"s_cbranch_scc1", RUN(branchIf(W, I, W.Scc))},
    {"s_cbranch_vccz", RUN(branchIf(W, I, W.pair(Vcc) == 0))},
    {"s_cbranch_vccnz", RUN(branchIf(W, I, W.pair(Vcc) != 0))},
    {"s_cbranch_execz", RUN(branchIf(W, I, W.exec() == 0))},
    {"s_cbranch_execnz", RUN(branchIf(W, I, W.exec() != 0))},
    {"s_getpc_b64", RUN(W.setPair(I.Sources[0].Index, W.Pc))},
    {"s_setpc_b64", RUN(W.Pc = W.read(I.Sources[0]))},
    {"s_swappc_b64", RUN(W.setPair(I.Sources[0].Index, std::exchange(W.Pc, W.read(I.Sources[1]))))},
    {"s_memtime", readClock}, {"s_memrealtime", readClock},
    {"v_readfirstlane_b32", RUN(W.Scalars[I.Sources[0].Index] = W.read(I.Sources[1], std::countr_zero(W.exec()) % WaveSize))},
    {"v_readlane_b32", RUN(W.Scalars[I.Sources[0].Index] = W.read(I.Sources[1], W.read(I.Sources[2]) % WaveSize))},
    {"v_writelane_b32", RUN(W.Vectors[I.Sources[0].Index][W.read(I.Sources[2]) % WaveSize] = W.read(I.Sources[1]))},
    {"v_mbcnt_lo_u32_b32", countLanesBelow<0>}, {"v_mbcnt_hi_u32_b32", countLanesBelow<32>},
    {"ds_bpermute_b32", pullFromLanes}, {"ds_permute_b32", pushToLanes},
    {"s_set_gpr_idx_on", RUN(W.IndexOffset = W.read(I.Sources[0]) & 0xFF; W.IndexedOperands = I.Sources[1].Value)},
    {"s_set_gpr_idx_off", RUN(W.IndexedOperands = 0)},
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
