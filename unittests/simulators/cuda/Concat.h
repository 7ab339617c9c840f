// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Builds messages.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_CUDA_CONCAT_H
#define OFFLOAD_UNITTESTS_SIMULATORS_CUDA_CONCAT_H

#include <sstream>
#include <string>

namespace fakecuda {

template <typename... Ts> std::string concat(const Ts &...Parts) {
  std::ostringstream Text;
  (Text << ... << Parts);
  return Text.str();
}

} // namespace fakecuda

#endif // OFFLOAD_UNITTESTS_SIMULATORS_CUDA_CONCAT_H
