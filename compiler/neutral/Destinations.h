// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef OFFLOAD_COMPILER_NEUTRAL_DESTINATIONS_H
#define OFFLOAD_COMPILER_NEUTRAL_DESTINATIONS_H

#include "base/IR.h"

#include <optional>

namespace offload::compiler {

/// Functions, and addresses of labels.
using Destinations = llvm::SmallPtrSet<const llvm::Value *, 8>;

/// Where a call or a jump through the pointer may lead; none if anywhere.
std::optional<Destinations> destinationsOf(const llvm::Value &Pointer);

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_NEUTRAL_DESTINATIONS_H
