// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A processor and its features, as in gfx90a:sramecc+:xnack-.

#ifndef OFFLOAD_IMAGE_TARGETID_H
#define OFFLOAD_IMAGE_TARGETID_H

#include "support/Error.h"

#include <optional>

namespace offload::amdgpu {

struct TargetId {
  /// Takes it alone, or after a triple.
  static TargetId parse(StringRef Name);
  /// From the header of a code object. Processor is empty if it is unknown.
  static TargetId fromELFFlags(uint32_t Flags);

  std::string name() const;
  bool isGeneric() const { return StringRef(Processor).ends_with("-generic"); }
  /// The generic target whose code runs on this processor, or empty.
  StringRef family() const;
  /// Its first number: 9 for gfx90a and 11 for gfx1100.
  unsigned generation() const;
  /// How well code for this target suits the agent; 0 if it cannot run there.
  unsigned rankOn(const TargetId &Agent) const;

  std::string Processor;
  /// Absent in code that runs either way, and where the processor lacks it.
  std::optional<bool> SramEcc, Xnack;
};

} // namespace offload::amdgpu

#endif // OFFLOAD_IMAGE_TARGETID_H
