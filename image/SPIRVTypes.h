// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The types and constants of a SPIR-V module, laid out as OpenCL C does.

#ifndef OFFLOAD_IMAGE_SPIRVTYPES_H
#define OFFLOAD_IMAGE_SPIRVTYPES_H

#include "support/Error.h"

#include "llvm/ADT/DenseMap.h"

#include <optional>
#include <spirv/unified1/spirv.hpp>
#include <vector>

namespace offload::spirv {

struct Instruction {
  /// An operand that is missing reads as 0, which is no valid id.
  uint32_t operator[](size_t Index) const {
    return Index < Operands.size() ? Operands[Index] : 0;
  }
  ArrayRef<uint32_t> from(size_t Index) const {
    return Operands.drop_front(std::min(Index, Operands.size()));
  }
  StringRef stringAt(size_t Index) const {
    ArrayRef<uint32_t> Rest = from(Index);
    return StringRef(reinterpret_cast<const char *>(Rest.data()),
                     Rest.size() * sizeof(uint32_t))
        .split('\0')
        .first;
  }

  spv::Op Opcode = spv::OpNop;
  ArrayRef<uint32_t> Operands;
};

/// Its keys are wider than ids, so that none is the map's own mark.
template <typename T> using IdMap = llvm::DenseMap<uint64_t, T>;

class TypeTable {
public:
  struct Type {
    Instruction Definition;
    /// Absent for what cannot lie in memory, or is absurdly large.
    std::optional<uint64_t> Size;
    uint32_t Alignment = 1;
    bool IsPacked = false;
  };

  /// Ignores instructions that define neither a type nor a constant.
  void add(const Instruction &Next, bool IsPacked);

  /// Has no size and the opcode OpNop if there is none.
  Type type(uint32_t Id) const { return Types.lookup(Id); }
  std::optional<uint64_t> integer(uint32_t Id) const;
  /// Empty unless the image spells out every byte.
  std::vector<uint8_t> bytesOf(uint32_t Constant) const;

private:
  void layOut(Type &Defined) const;

  IdMap<Type> Types;
  IdMap<Instruction> Constants;
};

} // namespace offload::spirv

#endif // OFFLOAD_IMAGE_SPIRVTYPES_H
