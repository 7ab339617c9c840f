// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Turns an instruction as written into one that the interpreter can run.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_DECODER_H
#define OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_DECODER_H

#include "ptx/Instruction.h"

#include <optional>
#include <string_view>

namespace fakecuda::ptx {

struct WrittenOperand {
  Operand Value;
  /// As in a Literal.
  unsigned FloatWidth = 0;
  bool IsRegister = false;
};

/// What stands between two commas: a value, an address, or a list of values.
using OperandGroup = std::vector<WrittenOperand>;

/// Gives nothing for an instruction that the interpreter lacks. Branches and
/// calls are the parser's, since their operands are not values.
std::optional<Instruction> decode(std::string_view Mnemonic,
                                  const std::vector<OperandGroup> &Operands);

} // namespace fakecuda::ptx

#endif // OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_DECODER_H
