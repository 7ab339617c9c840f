// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// How many threads the process can keep busy.

#ifndef OFFLOAD_PLUGINS_COMMON_CORES_H
#define OFFLOAD_PLUGINS_COMMON_CORES_H

#include <optional>
#include <string>

namespace offload {

/// The cores that it may run on, or fewer if its cgroup has a quota.
unsigned usableCores();

/// The tightest quota of its cgroup and of those above, in cores rounded up.
/// \p Root stands before /proc and /sys.
std::optional<unsigned> coresOfQuota(const std::string &Root = "");

} // namespace offload

#endif // OFFLOAD_PLUGINS_COMMON_CORES_H
