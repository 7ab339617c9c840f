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

void Lexer::advance() {
  skipSpace();
  size_t Length = std::ranges::find_if_not(Rest, isWordLetter) - Rest.begin();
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

uint64_t Lexer::takeNumber() {
  const bool Negative = accept("-");
  std::string_view Digits = take();
  int Base = Digits.starts_with('0') ? 8 : 10;
  if (Base == 8 && Digits.find_first_of("xXfFdD") == 1) {
    Base = 16;
    Digits.remove_prefix(2);
  }
  if (Digits.ends_with('U'))
    Digits.remove_suffix(1);
  uint64_t Value = 0;
  const char *End = Digits.data() + Digits.size();
  if (Digits.empty() ||
      std::from_chars(Digits.begin(), End, Value, Base).ptr != End)
    fail("expected a number but found '", Digits, "'");
  return Negative ? -Value : Value;
}

std::optional<ScalarType> typeNamed(std::string_view Name) {
  if (Name == "pred")
    return ScalarType{1};
  if (Name == "f32" || Name == "f64")
    return ScalarType{static_cast<uint8_t>(Name == "f32" ? 32 : 64), false,
                      true};
  if (Name.find_first_of("bus") != 0)
    return std::nullopt;
  for (uint8_t Bits : {8, 16, 32, 64})
    if (Name.substr(1) == std::to_string(Bits))
      return ScalarType{Bits, Name[0] == 's'};
  return std::nullopt;
}

} // namespace fakecuda::ptx
