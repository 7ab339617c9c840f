// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Plain C++ gives on every device what it gives in an ordinary program.

#include "KernelTest.h"
#include "plain/Item.h"
#include "support/Backends.h"

#include <bit>
#include <cmath>

namespace {
std::vector<PlainKernel> &plainKernels() {
  static std::vector<PlainKernel> All;
  return All;
}
} // namespace

Reference::Reference(const PlainKernel &Added) {
  plainKernels().push_back(Added);
}

static std::ostream &operator<<(std::ostream &Stream,
                                const PlainKernel &Kernel) {
  return Stream << Kernel.Name << " in " << Kernel.Image;
}

namespace offload::test {
namespace {

std::vector<PlainKernel> kernelsOfTheDevice() {
  std::vector<PlainKernel> Kernels = plainKernels();
  if (testedBackend().Kind == OL_PLATFORM_BACKEND_LEVEL_ZERO)
    std::erase_if(Kernels, [](const PlainKernel &Kernel) {
      return Kernel.Image == std::string_view("Stack");
    });
  return Kernels;
}

testing::AssertionResult agrees(uint64_t Got, uint64_t Wanted,
                                double Tolerance) {
  const auto GotReal = std::bit_cast<double>(Got);
  const auto WantedReal = std::bit_cast<double>(Wanted);
  if (Got == Wanted ||
      (Tolerance > 0 && std::abs(GotReal - WantedReal) <=
                            Tolerance * std::max(1.0, std::abs(WantedReal))))
    return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "got " << Got << " (" << GotReal << "), not " << Wanted << " ("
         << WantedReal << ")";
}

using Case = std::tuple<PlainKernel, const char *>;

class Plain : public KernelTest, public testing::WithParamInterface<Case> {};

TEST_P(Plain, AgreesWithAnOrdinaryProgram) {
  const auto &[Kernel, Level] = GetParam();
  constexpr uint32_t Groups = 3, GroupSize = 75, Items = Groups * GroupSize;
  const uint64_t *In = randomWords(size_t{Items} * ItemWords);
  auto *Out = shared<uint64_t>(size_t{Items} * ItemWords);
  ASSERT_OK(launch(Queue, kernelAt(Level, Kernel.Image, Kernel.Name),
                   line(Groups, GroupSize), Out, In));
  ASSERT_OK(olSyncQueue(Queue));

  for (size_t Item = 0; Item < Items; ++Item) {
    uint64_t Wanted[ItemWords] = {};
    Kernel.Reference(Wanted, In + Item * ItemWords);
    for (size_t Word = 0; Word < ItemWords; ++Word)
      ASSERT_TRUE(
          agrees(Out[Item * ItemWords + Word], Wanted[Word], Kernel.Tolerance))
          << "word " << Word << " of work-item " << Item;
  }
}

INSTANTIATE_TEST_SUITE_P(
    , Plain, testing::Combine(testing::ValuesIn(kernelsOfTheDevice()), Levels),
    [](const testing::TestParamInfo<Case> &Info) {
      return std::get<0>(Info.param).Name + std::string("_") +
             std::get<1>(Info.param);
    });

} // namespace
} // namespace offload::test
