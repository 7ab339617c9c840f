// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Reads the body of a function.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_BODYPARSER_H
#define OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_BODYPARSER_H

#include "ptx/Symbols.h"

namespace fakecuda::ptx {

/// \p Parsed has its parameters already.
void parseBody(Lexer &In, SymbolTable &Symbols, Program &Module,
               Function &Parsed);

/// Reads a list in parentheses, if one follows.
template <typename Fn>
std::vector<FrameSlot> parseSlots(Lexer &In, Fn ParseOne) {
  std::vector<FrameSlot> Slots;
  if (!In.accept("(") || In.accept(")"))
    return Slots;
  do
    Slots.push_back(ParseOne());
  while (In.accept(","));
  In.expect(")");
  return Slots;
}

} // namespace fakecuda::ptx

#endif // OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_BODYPARSER_H
