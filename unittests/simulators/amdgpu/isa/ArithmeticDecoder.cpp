// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "isa/Families.h"
#include "isa/Wave.h"

namespace fake_kfd {
namespace {

constexpr unsigned RowSize = 16;

/// Gives the lane that \p Lane reads, or one beyond the wave.
using ShiftFn = unsigned (*)(unsigned Lane, unsigned Count);

unsigned inRowOf(unsigned Lane, unsigned Column) {
  return Column < RowSize ? Lane / RowSize * RowSize + Column : WaveSize;
}

#define SHIFT(...)                                                             \
  [](unsigned Lane, [[maybe_unused]] unsigned Count) -> unsigned {             \
    return __VA_ARGS__;                                                        \
  }

// clang-format off
constexpr std::pair<const char *, ShiftFn> LaneShifts[] = {
    {"quad_perm", SHIFT((Lane & ~3) | (Count >> Lane % 4 * 2 & 3))},
    {"row_shl", SHIFT(inRowOf(Lane, Lane % RowSize + Count))},
    {"row_shr", SHIFT(inRowOf(Lane, Lane % RowSize - Count))},
    {"row_ror", SHIFT(inRowOf(Lane, (Lane - Count) % RowSize))},
    {"row_newbcast", SHIFT(inRowOf(Lane, Count))},
    {"row_mirror", SHIFT(Lane ^ 15)},
    {"row_half_mirror", SHIFT(Lane ^ 7)},
    {"row_bcast", SHIFT(Lane > Count ? (Lane & ~Count) - 1 : Lane)},
    {"wave_shl", SHIFT(Lane + 1)},
    {"wave_shr", SHIFT(Lane - 1)},
    {"wave_rol", SHIFT((Lane + 1) % WaveSize)},
    {"wave_ror", SHIFT((Lane - 1) % WaveSize)},
};
// clang-format on

#undef SHIFT

/// A number, or a list such as [3,2,1,0] with two bits for each element.
unsigned countOfShift(const std::string &Text) {
  if (!Text.starts_with('['))
    return std::strtoul(Text.c_str(), nullptr, 0);
  unsigned Bits = 0;
  for (size_t At = 1; At < Text.size(); At += 2)
    Bits |= (Text[At] - '0') << (At - 1);
  return Bits;
}

class ArithmeticDecoder {
public:
  ArithmeticDecoder(Assembly &Text, Instruction &I) : Text(Text), I(I) {}

  void decodeScalar(std::string Name) {
    const RunFn Run = cutOut(Name, "_saveexec") ? runSaveExec
                      : cutOut(Name, "_wrexec") ? runWriteExec
                                                : runScalar;
    if (!(I.Computes = findOperation(Name)))
      return;
    I.Run = Run;
    if (I.Computes->Result != Type::None)
      I.Result = Text.takeOperand();
    if (Run == runScalar)
      takeSources(false);
    else
      I.Sources[0] = Text.takeOperand(Type::B64);
    if (Name.starts_with("s_cmpk_") && Name.ends_with("_i32"))
      I.Sources[1].Value = static_cast<int16_t>(I.Sources[1].Value);
  }

  void decodeVector(std::string Name) {
    const bool IsPacked = Name.starts_with("v_pk_") && cutOut(Name, "_pk");
    I.WritesExec = Name.starts_with("v_cmpx_") && cutOut(Name, "x");
    if (!(I.Computes = findOperation(Name)) || !takeOutputModifiers(Name))
      return;
    I.Run = runVector;
    if (I.Computes->Result != Type::None)
      I.Result = Text.takeOperand();
    if (I.Computes->GivesFlag)
      I.FlagResult = Text.takeOperand();
    if (Name.starts_with("v_fma_mix"))
      return takeMixedSources();
    takeSources(!Name.starts_with("v_div_fmas_"));
    if (IsPacked)
      takePackedModifiers(runPacked);
    else if (Name.starts_with("v_dot2_"))
      takePackedModifiers(runDotProduct);
    else
      takePartModifiers();
    if (Text.ShiftsLanes)
      takeLaneShift();
  }

private:
  /// A flag that is not written is VCC, or for the scalar unit SCC.
  void takeSources(bool FlagsAreWritten) {
    const Operation &Op = *I.Computes;
    for (unsigned N = 0; N < 4 && Op.Sources[N] != Type::None; ++N)
      if (Op.has(Operation::Accumulates) &&
          (N == 3 || Op.Sources[N + 1] == Type::None))
        I.Sources[N] = I.Result;
      else if (FlagsAreWritten || Op.Sources[N] != Type::Flag)
        I.Sources[N] = Text.takeOperand(Op.Sources[N]);
      else
        I.Sources[N] = {Operand::Scalar, 2, Vcc};
  }

  bool takeOutputModifiers(const std::string &Name) {
    if (const long Factor = Text.takeNumber("mul"))
      I.Scale = Factor;
    if (Text.take("div"))
      I.Scale = 0.5F;
    if (!Text.take("clamp"))
      return true;
    I.Clamps = isFloat(I.Computes->Result);
    return I.Clamps || (I.Computes = findOperation(Name + "_clamp"));
  }

  void takeMixedSources() {
    const unsigned Halves = Text.takeBits("op_sel_hi").value_or(0);
    const unsigned HighHalves = Text.takeBits("op_sel").value_or(0);
    for (unsigned N = 0; N < 3; ++N) {
      const bool IsHalf = (Halves >> N & 1) != 0;
      Operand &Source = I.Sources[N];
      Source = Text.takeOperand(IsHalf ? Type::F16 : Type::F32);
      Source.IsMixed = IsHalf;
      if (IsHalf && (HighHalves >> N & 1) != 0)
        Source.Shift = Source.Width = 16;
    }
    if (I.Computes->Result == Type::F16)
      writeHalf(Text.Name == "v_fma_mixhi_f16");
  }

  void takePackedModifiers(RunFn Run) {
    I.Run = Run;
    if (Text.hasOperandsLeft())
      I.Sources[1] = Text.takeOperand();
    I.TakesHigh[0] = Text.takeBits("op_sel").value_or(0);
    I.TakesHigh[1] = Text.takeBits("op_sel_hi").value_or(7);
    I.Negates[0] = Text.takeBits("neg_lo").value_or(0);
    I.Negates[1] = Text.takeBits("neg_hi").value_or(0);
  }

  void writeHalf(bool IsHigh) {
    I.PreservesRest = true;
    I.Result.Width = 16;
    I.Result.Shift = IsHigh ? 16 : 0;
  }

  void takeSelection(const char *Modifier, Operand &Of) {
    std::string Part = Text.take(Modifier).value_or("DWORD");
    if (Part == "DWORD")
      return;
    Of.Width = Part.starts_with("BYTE") ? 8 : 16;
    Of.Shift = (Part.back() - '0') * Of.Width;
  }

  void takePartModifiers() {
    const unsigned HighHalves = Text.takeBits("op_sel").value_or(0);
    const unsigned NumSources = std::min<size_t>(Text.Operands.size() - 1, 3);
    for (unsigned N = 0; N < NumSources; ++N)
      if ((HighHalves >> N & 1) != 0)
        I.Sources[N].Shift = I.Sources[N].Width = 16;
    const bool WritesHigh = (HighHalves >> NumSources & 1) != 0;
    if (bitsOf(I.Computes->Result) == 16 &&
        (WritesHigh || I.Computes->has(Operation::KeepsHigh)))
      writeHalf(WritesHigh);
    takeSelection("dst_sel", I.Result);
    takeSelection("src0_sel", I.Sources[0]);
    takeSelection("src1_sel", I.Sources[1]);
    const std::optional<std::string> Rest = Text.take("dst_unused");
    I.PreservesRest |= Rest == "UNUSED_PRESERVE";
    I.Result.ExtendsSign = Rest == "UNUSED_SEXT";
  }

  void takeLaneShift() {
    I.Run = nullptr;
    for (const auto &[Name, SourceOf] : LaneShifts)
      if (const std::optional<std::string> Count = Text.take(Name)) {
        I.Run = runShifted;
        for (unsigned Lane = 0; Lane < WaveSize; ++Lane)
          I.Shifts.From[Lane] =
              std::min(SourceOf(Lane, countOfShift(*Count)), WaveSize);
      }
    const uint64_t Rows = Text.takeNumber("row_mask");
    const uint64_t Banks = Text.takeNumber("bank_mask");
    for (unsigned Lane = 0; Lane < WaveSize; ++Lane)
      I.Shifts.Enabled |= (Rows >> Lane / RowSize & Banks >> Lane / 4 % 4 & 1)
                          << Lane;
    I.Shifts.ReadsZero = Text.take("bound_ctrl").has_value();
  }

  Assembly &Text;
  Instruction &I;
};

} // namespace

void decodeArithmetic(Assembly &Text, Instruction &I) {
  if (Text.Name.starts_with("s_"))
    ArithmeticDecoder(Text, I).decodeScalar(Text.Name);
  else
    ArithmeticDecoder(Text, I).decodeVector(Text.Name);
}

} // namespace fake_kfd
