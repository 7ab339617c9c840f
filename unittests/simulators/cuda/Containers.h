// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds the PTX that offload-compile packed beside a cubin.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_CUDA_CONTAINERS_H
#define OFFLOAD_UNITTESTS_SIMULATORS_CUDA_CONTAINERS_H

#include <optional>
#include <string>
#include <string_view>

namespace fakecuda {

constexpr std::string_view ContainerMagic = "\x10\xFF\x10\xAD";

/// Looks through \p Bytes for a container of OffloadBinary records that holds
/// \p Image, and gives its PTX: for our GPU if it has that.
std::optional<std::string> sourceInContainer(std::string_view Bytes,
                                             std::string_view Image);

} // namespace fakecuda

#endif // OFFLOAD_UNITTESTS_SIMULATORS_CUDA_CONTAINERS_H
