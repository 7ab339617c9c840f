// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef OFFLOAD_COMPILER_NEUTRAL_INITIALVALUES_H
#define OFFLOAD_COMPILER_NEUTRAL_INITIALVALUES_H

#include "llvm/IR/Module.h"

#include <map>

namespace offload::compiler {

/// A constant as it lies in memory.
struct InitialValue {
  InitialValue(llvm::Constant &C, const llvm::DataLayout &Layout);

  /// The same, made only of arrays of bytes and of the addresses.
  llvm::Constant *plain(llvm::LLVMContext &Context) const;

  /// With zeros for the addresses.
  std::vector<uint8_t> Bytes;
  /// What only the loader knows, by offset.
  std::map<uint64_t, llvm::Constant *> Addresses;

private:
  void store(llvm::Constant &C, uint64_t Offset);

  const llvm::DataLayout &Layout;
};

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_NEUTRAL_INITIALVALUES_H
