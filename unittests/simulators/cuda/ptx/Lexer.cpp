// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ptx/Lexer.h"

#include <algorithm>
#include <cctype>
#include <charconv>

namespace fakecuda::ptx {
namespace {

bool isWordLetter(char Letter) {
  return std::isalnum(static_cast<unsigned char>(Letter)) ||
         std::string_view("_$%.").find(Letter) != std::string_view::npos;
}

} // namespace

void Lexer::skipSpace() {
  while (!Rest.empty()) {
    size_t Length = 1;
    if (Rest.starts_with("//"))
      Length = std::min(Rest.find('\n'), Rest.size());
    else if (Rest.starts_with("/*"))
      Length = std::min(Rest.find("*/"), Rest.size() - 2) + 2;
    else if (!std::isspace(static_cast<unsigned char>(Rest[0])))
      return;
    Line += std::ranges::count(Rest.substr(0, Length), '\n');
    Rest.remove_prefix(Length);
  }
}

size_t Lexer::wordLength() const {
  for (size_t Length = 0;; Length += 2) {
    while (Length < Rest.size() && isWordLetter(Rest[Length]))
      ++Length;
    if (!Rest.substr(Length).starts_with("::"))
      return Length;
  }
}

void Lexer::advance() {
  skipSpace();
  size_t Length = wordLength();
  if (Rest.starts_with('"'))
    Length = std::min(Rest.find('"', 1), Rest.size() - 1) + 1;
  else if (Length == 0 && !Rest.empty())
    Length = 1;
  Token = Rest.substr(0, Length);
  Rest.remove_prefix(Length);
  if (!Token.empty() && static_cast<unsigned char>(Token[0]) >= 0x80)
    fail("unexpected non-ASCII character");
}

std::string_view Lexer::take() {
  if (Token.empty())
    fail("the text ends too early");
  std::string_view Taken = Token;
  advance();
  return Taken;
}

bool Lexer::accept(std::string_view Wanted) {
  if (Token != Wanted)
    return false;
  advance();
  return true;
}

void Lexer::expect(std::string_view Wanted) {
  if (!accept(Wanted))
    fail("expected '", Wanted, "' but found '", Token, "'");
}

void Lexer::skipPast(std::string_view Last) {
  while (take() != Last) {
  }
}

void Lexer::skipLine() {
  for (unsigned Start = Line; Line == Start && !Token.empty();)
    advance();
}

bool Lexer::atNumber() const {
  return Token == "-" ||
         (!Token.empty() && std::isdigit(static_cast<unsigned char>(Token[0])));
}

Literal Lexer::takeLiteral() {
  const bool Negative = accept("-");
  std::string_view Digits = take();
  Literal Value;
  int Base = Digits.starts_with('0') ? 8 : 10;
  if (Base == 8 && Digits.find_first_of("xXfFdDbB") == 1) {
    const int Prefix = std::tolower(Digits[1]);
    Base = Prefix == 'b' ? 2 : 16;
    Value.FloatWidth = Prefix == 'f' ? 32 : Prefix == 'd' ? 64 : 0;
    Digits.remove_prefix(2);
  }
  if (Digits.ends_with('U'))
    Digits.remove_suffix(1);
  const char *Read = nullptr;
  if (Digits.find('.') == std::string_view::npos) {
    Read = std::from_chars(Digits.begin(), Digits.end(), Value.Bits, Base).ptr;
  } else {
    double Real = 0;
    Read = std::from_chars(Digits.begin(), Digits.end(), Real).ptr;
    Value = {std::bit_cast<uint64_t>(Real), 64};
  }
  if (Digits.empty() || Read != Digits.end())
    fail("expected a number but found '", Digits, "'");
  if (Negative)
    Value.Bits = Value.FloatWidth
                     ? Value.Bits ^ uint64_t{1} << (Value.FloatWidth - 1)
                     : -Value.Bits;
  return Value;
}

uint64_t Literal::bitsAs(ScalarType Type) const {
  if (FloatWidth == 64 && Type.isSingle())
    return std::bit_cast<uint32_t>(
        static_cast<float>(std::bit_cast<double>(Bits)));
  if (FloatWidth == 32 && Type.isFloat() && Type.Bits == 64)
    return std::bit_cast<uint64_t>(
        double{std::bit_cast<float>(static_cast<uint32_t>(Bits))});
  return Bits;
}

std::optional<ScalarType> typeNamed(std::string_view Name) {
  using enum ScalarType::KindTy;
  static const auto &Types = *new std::map<std::string_view, ScalarType>{
      {"pred", {1}},
      {"b8", {8}},
      {"b16", {16}},
      {"b32", {32}},
      {"b64", {64}},
      {"b128", {128}},
      {"u8", {8}},
      {"u16", {16}},
      {"u32", {32}},
      {"u64", {64}},
      {"s8", {8, Signed}},
      {"s16", {16, Signed}},
      {"s32", {32, Signed}},
      {"s64", {64, Signed}},
      {"f16", {16, Float}},
      {"f32", {32, Float}},
      {"f64", {64, Float}},
      {"bf16", {16, BrainFloat}},
      {"u16x2", {16, Unsigned, true}},
      {"s16x2", {16, Signed, true}},
      {"f16x2", {16, Float, true}},
      {"bf16x2", {16, BrainFloat, true}}};
  const auto Found = Types.find(Name);
  return Found == Types.end() ? std::nullopt : std::optional(Found->second);
}

} // namespace fakecuda::ptx
