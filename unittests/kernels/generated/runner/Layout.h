// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A kernel's observed variables end to end, with guards around each.

#ifndef OFFLOAD_UNITTESTS_KERNELS_GENERATED_RUNNER_LAYOUT_H
#define OFFLOAD_UNITTESTS_KERNELS_GENERATED_RUNNER_LAYOUT_H

#include "kernels/generated/reference/Reference.h"

namespace offload::test::generated {

using Bytes = std::vector<uint8_t>;

class Layout {
public:
  explicit Layout(const Kernel &Of);

  size_t offsetOf(const Variable &Observed) const;
  /// With the buffers as the kernel finds them.
  Bytes before() const;
  Bytes holding(const Outcome &Values) const;
  /// Names the first wrong word, if there is one.
  std::string differences(const Bytes &Found, const Outcome &Expected) const;
  /// The bytes of each argument, if the whole lies at \p Base on the device.
  std::vector<Bytes> arguments(const uint8_t *Base) const;

private:
  void writeArgument(const Expr &Value, const uint8_t *Base, uint8_t *To) const;

  const Kernel &Of;
  std::vector<size_t> Offsets;
  size_t Size = 0;
};

} // namespace offload::test::generated

#endif // OFFLOAD_UNITTESTS_KERNELS_GENERATED_RUNNER_LAYOUT_H
