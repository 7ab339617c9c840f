// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "common/FillPlan.h"

#include "llvm/Support/MathExtras.h"

#include <numeric>

namespace offload {

FillPlan::FillPlan(const DeviceInfoTy &Info, void *To, size_t Size,
                   size_t Period, void *Pattern)
    : To(To), Size(Size), Period(Period),
      Args{static_cast<void *>(&this->To), &this->Size, &this->Period, &Stride,
           Pattern} {
  // Whole warps, so that each stores whole cache lines.
  size_t WordsPerPeriod = Period / std::gcd(Period, WordSize);
  size_t Step = std::lcm(WordsPerPeriod, size_t(Info.Lanes));
  size_t Items = mostItems(Info);
  Stride = std::min<size_t>(Size / WordSize, Step <= Items
                                                 ? llvm::alignDown(Items, Step)
                                                 : WordsPerPeriod);
  uint32_t Groups = llvm::divideCeil(std::max<size_t>(Stride, 1), GroupSize);
  Launch = {.GroupCounts = {Groups, 1, 1},
            .GroupShape = {GroupSize, 1, 1},
            .Args = Args};
}

} // namespace offload
