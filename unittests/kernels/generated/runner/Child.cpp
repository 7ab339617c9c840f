// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "kernels/generated/runner/Child.h"

#include "support/Process.h"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

namespace offload::test::generated {
namespace {

constexpr char StepMark = '\36';
/// Apart from those with which the compiler or a simulator ends.
constexpr int FirstFailureStatus = 200;

void startStep() { alarm(numberIn("OFFLOAD_TEST_PATIENCE", 60)); }

Failure::Kinds kindOf(int Status) {
  if (WIFSIGNALED(Status))
    return WTERMSIG(Status) == SIGALRM ? Failure::Hung : Failure::Crashed;
  const int Code = WEXITSTATUS(Status);
  if (Code > FirstFailureStatus && Code <= FirstFailureStatus + Failure::Hung)
    return Failure::Kinds(Code - FirstFailureStatus);
  return Code == 0 ? Failure::None : Failure::Failed;
}

} // namespace

const char *Failure::kindName() const {
  static const char *const Names[] = {"passed", "refused", "wrong",
                                      "failed", "crashed", "hung"};
  return Names[Kind];
}

ChildResult runInChild(const std::function<void()> &Body) {
  // Unlike a pipe, a file needs no waiting for the child's own children.
  const int Log = memfd_create("output", MFD_CLOEXEC);
  std::fflush(nullptr);
  const pid_t Child = Log < 0 ? -1 : fork();
  if (Child == 0) {
    dup2(Log, STDOUT_FILENO);
    dup2(Log, STDERR_FILENO);
    startStep();
    try {
      Body();
    } catch (const std::exception &Error) {
      endChild({Failure::Failed, Error.what()});
    }
    endChild({});
  }
  int Status = 0;
  if (Child < 0 || waitpid(Child, &Status, 0) != Child)
    throw std::runtime_error("cannot run a child process");

  std::ifstream File("/proc/self/fd/" + std::to_string(Log));
  const std::string Output(std::istreambuf_iterator<char>(File), {});
  close(Log);
  Failure Ending = {kindOf(Status), Output.substr(Output.rfind(StepMark) + 1)};
  if (Ending.Kind == Failure::Crashed)
    Ending.Details += strsignal(WTERMSIG(Status));
  return {size_t(std::ranges::count(Output, StepMark)), Ending};
}

void finishStep() {
  std::putchar(StepMark);
  std::fflush(stdout);
  startStep();
}

void endChild(const Failure &With) {
  std::fputs(With.Details.c_str(), stdout);
  std::fflush(stdout);
  _exit(With ? FirstFailureStatus + With.Kind : 0);
}

} // namespace offload::test::generated
