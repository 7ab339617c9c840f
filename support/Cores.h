// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The cores that the process can keep busy.

#ifndef OFFLOAD_SUPPORT_CORES_H
#define OFFLOAD_SUPPORT_CORES_H

#include <optional>
#include <string>

namespace offload {

/// Takes the cores of this thread and of the main one as the process's. Those
/// of later callers of the next two are added. So a thread that pins itself
/// does not pin the library.
void noteProcessCores();
/// How many they are, or fewer if the cgroup has a quota.
unsigned usableCores();
/// Lets the calling thread run on all of them.
void unpinThisThread();

/// The tightest quota of its cgroup and of those above, in cores rounded up.
/// \p Root stands before /proc and /sys.
std::optional<unsigned> coresOfQuota(const std::string &Root = "");

/// The start of a file of /proc or /sys; empty if it cannot be read.
std::string readSmallFile(const std::string &Path, size_t MaxSize = 4096);

} // namespace offload

#endif // OFFLOAD_SUPPORT_CORES_H
