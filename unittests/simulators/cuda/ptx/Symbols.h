// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Declarations, and what the names that they introduce mean.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_SYMBOLS_H
#define OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_SYMBOLS_H

#include "ptx/Lexer.h"

#include <unordered_map>

namespace fakecuda::ptx {

struct Declaration {
  /// Reads what follows the state space.
  static Declaration parse(Lexer &In);

  uint32_t size() const { return Type.bytes() * Count; }
  uint32_t alignment() const { return std::max({Alignment, Type.bytes(), 1U}); }
  FrameSlot placeAt(uint32_t &End) const;

  std::string_view Name;
  ScalarType Type;
  /// Count is zero for an array without a size.
  uint32_t Alignment = 0, Count = 1;
};

struct Symbol {
  enum KindTy : uint8_t {
    Constant,
    Register,
    SpecialRegister,
    FrameVariable,
    SharedVariable,
    Function,
  };

  KindTy Kind = Constant;
  Operand Value;
  /// In bytes. A register of 16 is two registers in a row.
  uint32_t Size = 0;
  /// Of a shared variable or a function in the module, or a Special.
  uint32_t Index = 0;
};

/// Names must outlive the table.
class SymbolTable {
public:
  explicit SymbolTable(const Lexer &In);

  void enterScope() { Scopes.emplace_back(); }
  void leaveScope() { Scopes.pop_back(); }

  void define(std::string_view Name, Symbol Meaning);
  /// Gives the earlier meaning of \p Name in the module, if it has one.
  Symbol declareInModule(std::string_view Name, Symbol Meaning);
  /// Defines the registers Prefix0, Prefix1 and so on.
  void defineRegisters(std::string_view Prefix, Symbol First, uint32_t Count);
  /// Adds the variable to \p Module.
  void defineShared(const Declaration &Variable, Program &Module);
  /// Adds the variable to the frame of \p Owner, at \p End.
  FrameSlot defineInFrame(const Declaration &Variable, Function &Owner,
                          uint32_t &End);

  Symbol lookUp(std::string_view Name) const;

private:
  struct Scope {
    std::unordered_map<std::string_view, Symbol> Names;
    std::unordered_map<std::string_view, std::pair<Symbol, uint32_t>> Ranges;
  };

  const Lexer &In;
  std::vector<Scope> Scopes;
};

inline uint32_t registersFor(uint32_t Size) { return Size > 8 ? 2 : 1; }

} // namespace fakecuda::ptx

#endif // OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_SYMBOLS_H
