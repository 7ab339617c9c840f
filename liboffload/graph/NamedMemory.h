// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The memory that a recorded command names.

#ifndef OFFLOAD_GRAPH_NAMEDMEMORY_H
#define OFFLOAD_GRAPH_NAMEDMEMORY_H

#include "command/Command.h"

namespace offload {

/// A graph is refused once a block that it surely names is freed. A block that
/// it may name is kept out of use instead, since a refusal could be wrong.
struct NamedMemory {
  /// Adds to \p Programs those whose variables the command names.
  static Expected<NamedMemory> of(const Command &Work, Locator &Memory,
                                  std::vector<ProgramUse> &Programs);

  /// Fails if a watched block has been freed.
  Error check(const Command &Work) const;

  llvm::SmallVector<std::shared_ptr<const BlockWatches::Watch>, 2> Watched;
  llvm::SmallVector<std::shared_ptr<BlockWatches::Keeper>, 0> Kept;
};

} // namespace offload

#endif // OFFLOAD_GRAPH_NAMEDMEMORY_H
