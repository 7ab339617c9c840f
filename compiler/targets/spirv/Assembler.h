// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The words of a SPIR-V module, section by section.

#ifndef OFFLOAD_COMPILER_TARGETS_SPIRV_ASSEMBLER_H
#define OFFLOAD_COMPILER_TARGETS_SPIRV_ASSEMBLER_H

#include "llvm/IR/Constants.h"

#include <spirv/unified1/spirv.hpp>

#include <map>
#include <set>

namespace offload::compiler::spirv {

using Id = uint32_t;
using Words = llvm::SmallVector<uint32_t, 8>;

/// The words that hold a string, and its terminator.
Words wordsOf(llvm::StringRef Text);
Words operator+(Words Left, llvm::ArrayRef<uint32_t> Right);

spv::StorageClass storageClassOf(unsigned AddressSpace);

class Assembler {
public:
  /// Those that follow the capabilities and the memory model.
  enum Section {
    EntryPoints,
    ExecutionModes,
    Strings,
    Names,
    Decorations,
    Declarations,
    Functions,
    NumSections
  };

  /// The instruction set OpenCL.std.
  static constexpr Id OpenCL = 1;

  Id newId() { return Bound++; }
  void require(spv::Capability Needed) { Capabilities.insert(Needed); }
  void require(spv::Capability Needed, llvm::StringRef Extension) {
    require(Needed);
    Extensions.insert(Extension);
  }
  void add(Section Where, spv::Op Opcode, llvm::ArrayRef<uint32_t> Operands);
  void decorate(Id Target, spv::Decoration Kind,
                llvm::ArrayRef<uint32_t> Operands = {});

  /// Each type is declared once.
  Id type(spv::Op Opcode, const Words &Operands = {});
  Id integerType(unsigned Bits);
  /// For a legal type, or void. A pointer points to bytes.
  Id typeOf(llvm::Type *T);
  Id arrayType(unsigned Bits, uint64_t Count);
  Id pointerType(spv::StorageClass Storage, Id Pointee);

  /// Each constant is declared once.
  Id constant(spv::Op Opcode, Id Type, const Words &Operands = {});
  Id integer(unsigned Bits, uint64_t Value);
  /// For a number, a null pointer or an undefined value.
  Id constantOf(const llvm::Constant &C);

  /// A type of that size, made of the widest integers that divide it.
  Id memoryType(uint64_t Size);
  /// Gives such a type, and a constant of it.
  std::pair<Id, Id> memoryValue(llvm::ArrayRef<uint8_t> Bytes);

  std::string finish() const;

private:
  Id Bound = OpenCL + 1;
  std::set<spv::Capability> Capabilities = {
      spv::CapabilityAddresses, spv::CapabilityKernel, spv::CapabilityLinkage,
      spv::CapabilityGenericPointer};
  std::set<llvm::StringRef> Extensions;
  std::map<Words, Id> Declared;
  std::vector<uint32_t> Sections[NumSections];
};

} // namespace offload::compiler::spirv

#endif // OFFLOAD_COMPILER_TARGETS_SPIRV_ASSEMBLER_H
