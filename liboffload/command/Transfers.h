// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The checks that make a copy, a fill or a prefetch.

#ifndef OFFLOAD_COMMAND_TRANSFERS_H
#define OFFLOAD_COMMAND_TRANSFERS_H

#include "command/Command.h"

namespace offload {

/// Refuses pitches that are too small for the extent, or so large that its span
/// overflows, and replaces those that it does not use.
Error checkPitches(PitchesTy &Pitches, const ExtentTy &Extent,
                   const char *Role);

// With several rows, the pitches have been checked. Each gives nothing if there
// is nothing to do.
Expected<std::optional<Copy>> checkCopy(Locator &Memory,
                                        const MemoryArgument &To,
                                        const MemoryArgument &From,
                                        ExtentTy Extent);
Expected<std::optional<Fill>> checkFill(Locator &Memory,
                                        const MemoryArgument &To,
                                        ArrayRef<uint8_t> Pattern,
                                        ExtentTy Extent);
std::optional<Prefetch> checkPrefetch(Locator &Memory, const Device &Dev,
                                      const Prefetch &Asked);

// These fit the work to the queue that is to take it.
Error fitTo(const Timeline &Q, Locator &Memory, Copy &Work);
Error fitTo(const Timeline &Q, Locator &Memory, Fill &Work);

} // namespace offload

#endif // OFFLOAD_COMMAND_TRANSFERS_H
