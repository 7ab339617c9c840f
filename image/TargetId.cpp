// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "image/TargetId.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/ELF.h"

namespace offload::amdgpu {
namespace {

using namespace llvm::ELF;

struct KnownProcessor {
  uint8_t Machine;
  char Name[16];
  /// The Machine of its generic target.
  uint8_t Family;
};

// From "Processors" and "Generic Processor Versioning" in LLVM's AMDGPU guide.
// clang-format off
#define GFX(Number, Name, Family) {EF_AMDGPU_MACH_AMDGCN_GFX##Number, "gfx" Name, Family}
#define IN(Family, Number) GFX(Number, #Number, EF_AMDGPU_MACH_AMDGCN_GFX##Family##_GENERIC)
#define ALONE(Number) GFX(Number, #Number, 0)
constexpr KnownProcessor Processors[] = {
    ALONE(801), ALONE(802), ALONE(803), ALONE(805), ALONE(810), ALONE(908), GFX(90A, "90a", 0),
    IN(9, 900), IN(9, 902), IN(9, 904), IN(9, 906), IN(9, 909),
    GFX(90C, "90c", EF_AMDGPU_MACH_AMDGCN_GFX9_GENERIC), IN(9_4, 942), IN(9_4, 950),
    IN(10_1, 1010), IN(10_1, 1011), IN(10_1, 1012), IN(10_1, 1013),
    IN(10_3, 1030), IN(10_3, 1031), IN(10_3, 1032), IN(10_3, 1033), IN(10_3, 1034), IN(10_3, 1035), IN(10_3, 1036),
    IN(11, 1100), IN(11, 1101), IN(11, 1102), IN(11, 1103), IN(11, 1150), IN(11, 1151), IN(11, 1152), IN(11, 1153),
    IN(12, 1200), IN(12, 1201),
    GFX(9_GENERIC, "9-generic", 0), GFX(9_4_GENERIC, "9-4-generic", 0), GFX(10_1_GENERIC, "10-1-generic", 0),
    GFX(10_3_GENERIC, "10-3-generic", 0), GFX(11_GENERIC, "11-generic", 0), GFX(12_GENERIC, "12-generic", 0)};
#undef ALONE
#undef IN
#undef GFX
// clang-format on

StringRef nameOfMachine(unsigned Machine) {
  for (const KnownProcessor &Known : Processors)
    if (Known.Machine == Machine)
      return Known.Name;
  return "";
}

std::optional<bool> settingIn(uint32_t Field, uint32_t Off, uint32_t On) {
  return Field == Off || Field == On ? std::optional(Field == On)
                                     : std::nullopt;
}

} // namespace

TargetId TargetId::parse(StringRef Name) {
  auto [Processor, Features] = Name.substr(Name.find("gfx")).split(':');
  TargetId Parsed = {Processor.take_front(32).str()};
  for (StringRef Feature : llvm::split(Features, ':'))
    if (Feature.drop_back(!Feature.empty()) == "sramecc")
      Parsed.SramEcc = Feature.ends_with("+");
    else if (Feature.drop_back(!Feature.empty()) == "xnack")
      Parsed.Xnack = Feature.ends_with("+");
  return Parsed;
}

TargetId TargetId::fromELFFlags(uint32_t Flags) {
  return {nameOfMachine(Flags & EF_AMDGPU_MACH).str(),
          settingIn(Flags & EF_AMDGPU_FEATURE_SRAMECC_V4,
                    EF_AMDGPU_FEATURE_SRAMECC_OFF_V4,
                    EF_AMDGPU_FEATURE_SRAMECC_ON_V4),
          settingIn(Flags & EF_AMDGPU_FEATURE_XNACK_V4,
                    EF_AMDGPU_FEATURE_XNACK_OFF_V4,
                    EF_AMDGPU_FEATURE_XNACK_ON_V4)};
}

std::string TargetId::name() const {
  std::string Name = Processor;
  if (SramEcc)
    Name += *SramEcc ? ":sramecc+" : ":sramecc-";
  if (Xnack)
    Name += *Xnack ? ":xnack+" : ":xnack-";
  return Name;
}

StringRef TargetId::family() const {
  for (const KnownProcessor &Known : Processors)
    if (Known.Name == Processor)
      return nameOfMachine(Known.Family);
  return "";
}

unsigned TargetId::generation() const {
  unsigned Number = 0;
  StringRef Digits = StringRef(Processor).substr(3);
  if (isGeneric())
    Digits.consumeInteger(10, Number);
  else
    Digits.take_front(Digits.size() > 3 ? 2 : 1).getAsInteger(10, Number);
  return Number;
}

unsigned TargetId::rankOn(const TargetId &Agent) const {
  if ((SramEcc && SramEcc != Agent.SramEcc) || (Xnack && Xnack != Agent.Xnack))
    return 0;
  // Code that knows how a feature is set can be faster.
  unsigned Settings = SramEcc.has_value() + Xnack.has_value();
  if (Processor == Agent.Processor)
    return 4 + Settings;
  return isGeneric() && Processor == Agent.family() ? 1 + Settings : 0;
}

} // namespace offload::amdgpu
