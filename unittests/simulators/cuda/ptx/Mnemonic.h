// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// An instruction's name, from which the decoder takes one qualifier after
// another. What is left names the operation.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_MNEMONIC_H
#define OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_MNEMONIC_H

#include "ptx/Lexer.h"

#include <algorithm>
#include <initializer_list>

namespace fakecuda::ptx {

class Mnemonic {
public:
  explicit Mnemonic(std::string_view Text) {
    for (size_t Dot = Text.find('.'); Dot != std::string_view::npos;) {
      const size_t Start = Dot + 1;
      Dot = Text.find('.', Start);
      const std::string_view Part = Text.substr(Start, Dot - Start);
      if (const std::optional<ScalarType> Type = typeNamed(Part))
        Types.push_back(*Type);
      else
        Parts.push_back(Part);
    }
    Base = Text.substr(0, Text.find('.'));
  }

  bool take(std::string_view Qualifier) {
    const auto Found = std::ranges::find(Parts, Qualifier);
    if (Found == Parts.end())
      return false;
    Parts.erase(Found);
    return true;
  }

  /// Takes one of them at most.
  bool takeOneOf(std::initializer_list<std::string_view> Choices) {
    return std::ranges::any_of(
        Choices, [&](std::string_view Each) { return take(Each); });
  }

  template <typename T, size_t Count>
  std::optional<T>
  takeMeaning(const std::pair<std::string_view, T> (&Choices)[Count]) {
    for (const auto &[Qualifier, Meaning] : Choices)
      if (take(Qualifier))
        return Meaning;
    return std::nullopt;
  }

  void dropStartingWith(std::string_view Prefix) {
    std::erase_if(
        Parts, [&](std::string_view Part) { return Part.starts_with(Prefix); });
  }

  bool isBare() const { return Parts.empty(); }
  /// The qualifiers that are left, with dots between them.
  std::string rest() const {
    std::string Joined;
    for (const std::string_view Part : Parts)
      Joined.append(Joined.empty() ? "" : ".").append(Part);
    return Joined;
  }
  std::string name() const {
    return std::string(Base).append(isBare() ? "" : ".").append(rest());
  }

  std::string_view Base;
  std::vector<ScalarType> Types;

private:
  std::vector<std::string_view> Parts;
};

} // namespace fakecuda::ptx

#endif // OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_MNEMONIC_H
