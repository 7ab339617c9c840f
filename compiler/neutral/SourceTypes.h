// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A function's parameters as its source has them, from debug information.

#ifndef OFFLOAD_COMPILER_NEUTRAL_SOURCETYPES_H
#define OFFLOAD_COMPILER_NEUTRAL_SOURCETYPES_H

#include "llvm/IR/Function.h"

#include <vector>

namespace offload::compiler {

/// A string is empty if there is no such name, or no short way to spell it.
struct SourceParam {
  std::string Name;
  /// Without the qualifiers of the parameter, or of what it points at.
  std::string Type;
  /// The same, without typedefs.
  std::string BaseType;
  /// Those of a pointer, in OpenCL's order: restrict, const, volatile.
  std::string Qualifiers;
};

/// Gives nothing unless each parameter in the source is one of \p F.
std::optional<std::vector<SourceParam>> sourceParamsOf(const llvm::Function &F);

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_NEUTRAL_SOURCETYPES_H
