// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "targets/amdgpu/TargetId.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/TargetParser/TargetParser.h"

using namespace llvm;

namespace offload::compiler {
namespace {

unsigned abilitiesOf(StringRef TargetId) {
  return AMDGPU::getArchAttrAMDGCN(
      AMDGPU::parseArchAMDGCN(processorOf(TargetId)));
}

} // namespace

StringRef processorOf(StringRef TargetId) { return TargetId.split(':').first; }

SmallVector<StringRef> settingsOf(StringRef TargetId) {
  return to_vector(drop_begin(split(TargetId, ':')));
}

bool isAMDGPUTarget(StringRef TargetId) {
  if (!TargetId.starts_with("gfx") ||
      AMDGPU::parseArchAMDGCN(processorOf(TargetId)) == AMDGPU::GK_NONE)
    return false;
  unsigned Unset = abilitiesOf(TargetId);
  for (StringRef Setting : settingsOf(TargetId)) {
    if (!Setting.consume_back("+") && !Setting.consume_back("-"))
      return false;
    unsigned Feature = Setting == "xnack"     ? AMDGPU::FEATURE_XNACK
                       : Setting == "sramecc" ? AMDGPU::FEATURE_SRAMECC
                                              : AMDGPU::FEATURE_NONE;
    if ((Unset & Feature) == 0)
      return false;
    Unset &= ~Feature;
  }
  return true;
}

unsigned codeObjectVersion(StringRef TargetId) {
  return processorOf(TargetId).ends_with("-generic") ? 6 : 5;
}

unsigned waveSizeOf(StringRef TargetId) {
  return (abilitiesOf(TargetId) & AMDGPU::FEATURE_WAVE32) != 0 ? 32 : 64;
}

} // namespace offload::compiler
