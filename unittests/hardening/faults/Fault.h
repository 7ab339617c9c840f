// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The functions that the library calls and a test can make fail.

#ifndef OFFLOAD_UNITTESTS_HARDENING_FAULTS_FAULT_H
#define OFFLOAD_UNITTESTS_HARDENING_FAULTS_FAULT_H

#include <OffloadAPI.h>

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace offload::test {

enum class FaultKind {
  /// One call fails, for no stated reason.
  Glitch,
  /// That call and all later ones find that the resource has run out.
  Shortage,
  /// One call reports success and does nothing. No library could survive that,
  /// so it shows whether the checks notice.
  Lie,
};

/// Makes the library's calls of one function fail, while it lives.
class Fault {
public:
  /// \p Skipped calls pass first.
  Fault(std::string_view Function, uint64_t Skipped, FaultKind Kind);
  Fault(const Fault &) = delete;
  ~Fault();

  static bool hasStruck();
  static FaultKind kind();
  static std::string_view function();
  /// For a hook: counts a call, and says whether it is to fail.
  static bool strikes(std::string_view Function);
};

using CallCounts = std::map<std::string_view, uint64_t>;
/// How often the library calls each function during \p Body, which starts it
/// and shuts it down.
CallCounts countCalls(const std::function<void()> &Body);

// DriverHooks.cpp

/// Those that the backend's plugin binds, and that can fail.
std::vector<std::string> driverFunctions(ol_platform_backend_t Backend);
/// What the library is given for a symbol that is at \p Address.
void *hookFor(std::string_view Symbol, void *Address);

// SystemHooks.cpp

std::vector<std::string> systemFunctions();
/// The threads, mappings, files and images that the library has come to hold
/// since this was last asked. Empty if there are none.
std::string takeSystemLeaks();

} // namespace offload::test

#endif // OFFLOAD_UNITTESTS_HARDENING_FAULTS_FAULT_H
