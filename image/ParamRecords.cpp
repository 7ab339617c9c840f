// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "image/ParamRecords.h"

#include "llvm/ADT/StringSwitch.h"

namespace offload {
namespace {

/// By OpenCL's numbers.
olx_address_space_t addressSpaceOf(StringRef Number) {
  return llvm::StringSwitch<olx_address_space_t>(Number)
      .Case("0", OLX_ADDRESS_SPACE_PRIVATE)
      .Case("1", OLX_ADDRESS_SPACE_GLOBAL)
      .Case("2", OLX_ADDRESS_SPACE_CONSTANT)
      .Case("3", OLX_ADDRESS_SPACE_LOCAL)
      .Case("4", OLX_ADDRESS_SPACE_GENERIC)
      .Default(OLX_ADDRESS_SPACE_UNKNOWN);
}

olx_access_t accessOf(StringRef Word) {
  return llvm::StringSwitch<olx_access_t>(Word)
      .Case("none", OLX_ACCESS_NONE)
      .Case("read_only", OLX_ACCESS_READ_ONLY)
      .Case("write_only", OLX_ACCESS_WRITE_ONLY)
      .Case("read_write", OLX_ACCESS_READ_WRITE)
      .Default(OLX_ACCESS_UNKNOWN);
}

} // namespace

uint32_t qualifiersOf(StringRef Words) {
  return (Words.contains("const") ? OLX_QUALIFIER_CONST : 0) |
         (Words.contains("volatile") ? OLX_QUALIFIER_VOLATILE : 0) |
         (Words.contains("restrict") ? OLX_QUALIFIER_RESTRICT : 0);
}

Error readParamRecords(StringRef Records,
                       llvm::function_ref<KernelInfoTy *(StringRef)> Find) {
  bool Damaged = false;
  auto Next = [&] {
    Damaged |= !Records.contains('\0');
    StringRef Field;
    std::tie(Field, Records) = Records.split('\0');
    return Field;
  };
  auto NextNumber = [&] {
    size_t Number = 0;
    Damaged |= Next().getAsInteger(10, Number);
    return Number;
  };

  if (Records.empty() || NextNumber() > ParamRecordsFormat)
    return Error::success();
  while (!Records.empty() && !Damaged) {
    KernelInfoTy *Kernel = Find(Next());
    std::vector<ParamDetailsTy> Details;
    for (size_t Left = NextNumber(); Left > 0 && !Damaged; --Left)
      Details.push_back({Next().str(), Next().str(), addressSpaceOf(Next()),
                         accessOf(Next()), qualifiersOf(Next())});
    if (!Kernel || !Kernel->Params || Kernel->Params->size() != Details.size())
      continue;
    for (auto [Param, Source] : llvm::zip(*Kernel->Params, Details))
      if (Source.AddressSpace != OLX_ADDRESS_SPACE_UNKNOWN)
        Param.Kind = Source.AddressSpace == OLX_ADDRESS_SPACE_PRIVATE
                         ? OLX_PARAM_KIND_VALUE
                         : OLX_PARAM_KIND_POINTER;
    Kernel->ParamDetails = std::move(Details);
  }
  if (!Damaged)
    return Error::success();
  return badImage("the image's records of its kernels' parameters are damaged");
}

} // namespace offload
