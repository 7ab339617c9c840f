// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "kernels/generated/generator/Features.h"

#include <algorithm>
#include <sstream>

namespace offload::test::generated {
namespace {

#define AS_STRING(Name) #Name,
constexpr std::string_view FeatureNames[] = {
    FOR_EACH_KERNEL_FEATURE(AS_STRING)};
#undef AS_STRING

} // namespace

Features featuresNamed(const std::string &List) {
  Features Named;
  std::istringstream Stream(List);
  for (std::string Name; std::getline(Stream, Name, ',');) {
    const auto *Found = std::ranges::find(FeatureNames, Name);
    if (Found == std::end(FeatureNames))
      throw std::runtime_error(Name + " is none of the features " +
                               namesOf(~Features()));
    Named.set(Found - FeatureNames);
  }
  return Named;
}

std::string namesOf(const Features &Listed) {
  std::string List;
  for (size_t I = 0; I < Listed.size(); ++I)
    if (Listed[I])
      List.append(List.empty() ? "" : ",").append(FeatureNames[I]);
  return List;
}

} // namespace offload::test::generated
