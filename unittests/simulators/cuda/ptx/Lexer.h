// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Splits PTX text into words and punctuation.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_LEXER_H
#define OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_LEXER_H

#include "Concat.h"
#include "ptx/Program.h"

#include <optional>

namespace fakecuda::ptx {

struct Literal {
  uint64_t Bits = 0;
  /// 32 or 64 for a floating-point number.
  unsigned FloatWidth = 0;

  /// A floating-point number takes the precision of the place where it stands.
  uint64_t bitsAs(ScalarType Type) const;
};

/// A word keeps its dots, so `ld.global.u32` and `%tid.x` are one token each.
class Lexer {
public:
  explicit Lexer(std::string_view Text) : Rest(Text) { advance(); }

  /// Empty at the end.
  std::string_view peek() const { return Token; }
  std::string_view take();
  bool accept(std::string_view Wanted);
  void expect(std::string_view Wanted);
  void skipPast(std::string_view Last);
  void skipLine();

  bool atNumber() const;
  Literal takeLiteral();
  uint64_t takeNumber() { return takeLiteral().Bits; }

  unsigned line() const { return Line; }
  template <typename... Ts> [[noreturn]] void fail(const Ts &...Parts) const {
    throw ParseError(concat("line ", Line, "; error: ", Parts...));
  }

private:
  void advance();
  void skipSpace();
  size_t wordLength() const;

  std::string_view Rest, Token;
  unsigned Line = 1;
};

/// Takes a type's name without its dot.
std::optional<ScalarType> typeNamed(std::string_view Name);

} // namespace fakecuda::ptx

#endif // OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_LEXER_H
