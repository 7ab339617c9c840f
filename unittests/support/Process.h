// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// For tests that spoil their process, or that are about it.

#ifndef OFFLOAD_UNITTESTS_SUPPORT_PROCESS_H
#define OFFLOAD_UNITTESTS_SUPPORT_PROCESS_H

#include <functional>
#include <optional>
#include <string>
#include <sys/types.h>
#include <vector>

namespace offload::test {

/// Entries of the form NAME=value.
using Environment = std::vector<std::string>;

struct ProcessResult {
  /// The exit status, or 128 plus the signal.
  int Status;
  /// Standard output and error together.
  std::string Output;
};

ProcessResult runProgram(std::vector<std::string> Command,
                         Environment Extra = {});
/// Runs the test program again.
ProcessResult runSelf(std::vector<std::string> Arguments, Environment Extra);
/// Runs the current test alone in a new process, in which isOwnProcess holds.
ProcessResult runCurrentTest(Environment Extra = {});
bool isOwnProcess();

/// Gives false in the test's own process. Elsewhere it starts that process,
/// fails the test if it fails there, and gives true.
bool ranInOwnProcess(Environment Extra = {});

/// Gives the status of a fork that exits with what \p Body gives.
int statusOfFork(const std::function<int()> &Body);

bool isAsleep(pid_t Thread);

/// Counts the entries of `/proc/self/<Folder>`.
size_t countInProc(const char *Folder);

/// The value of an environment variable, if it is set.
uint64_t numberIn(const char *Variable, uint64_t Default);

class ScopedVariable {
public:
  ScopedVariable(const char *Name, const char *Value);
  ScopedVariable(const ScopedVariable &) = delete;
  ~ScopedVariable();

private:
  const char *Name;
  std::optional<std::string> Before;
};

} // namespace offload::test

#endif // OFFLOAD_UNITTESTS_SUPPORT_PROCESS_H
