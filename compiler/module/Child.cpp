// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "module/Child.h"

#include "module/Files.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/Error.h"

#include <csignal>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

namespace offload::compiler {
namespace {

constexpr size_t MaxExplanation = 1000;

/// Without what a profiler or a sanitizer has meant for the application.
std::vector<char *> childEnvironment() {
  std::vector<char *> Entries;
  for (char **Entry = environ; Entry && *Entry; ++Entry)
    if (StringRef Text = *Entry;
        !Text.starts_with("LD_PRELOAD=") && !Text.starts_with("LD_AUDIT="))
      Entries.push_back(*Entry);
  Entries.push_back(nullptr);
  return Entries;
}

/// Gives an errno value.
int spawn(pid_t &Child, ArrayRef<std::string> Command,
          const OpenFile (&Streams)[3]) {
  std::vector<char *> Arguments;
  for (const std::string &Word : Command)
    Arguments.push_back(const_cast<char *>(Word.c_str()));
  Arguments.push_back(nullptr);

  sigset_t None, All;
  sigemptyset(&None);
  sigfillset(&All);
  posix_spawnattr_t Attributes;
  posix_spawnattr_init(&Attributes);
  posix_spawnattr_setsigmask(&Attributes, &None);
  posix_spawnattr_setsigdefault(&Attributes, &All);
  // In a group of its own, it outlives a Ctrl-C that the application handles.
  posix_spawnattr_setflags(&Attributes, POSIX_SPAWN_SETSIGMASK |
                                            POSIX_SPAWN_SETSIGDEF |
                                            POSIX_SPAWN_SETPGROUP);
  posix_spawn_file_actions_t Actions;
  posix_spawn_file_actions_init(&Actions);
  int Problem = 0;
  for (int Number = 0; Number < 3 && Problem == 0; ++Number)
    Problem = posix_spawn_file_actions_adddup2(&Actions, Streams[Number].get(),
                                               Number);
  if (Problem == 0)
    Problem =
        posix_spawn(&Child, Command.front().c_str(), &Actions, &Attributes,
                    Arguments.data(), childEnvironment().data());
  posix_spawn_file_actions_destroy(&Actions);
  posix_spawnattr_destroy(&Attributes);
  return Problem;
}

} // namespace

std::string EndedChild::explain() const {
  if (StringRef Text = StringRef(Log).trim(); !Text.empty())
    return Text.take_front(MaxExplanation).str();
  if (!Status)
    return "it gave no reason";
  return WIFSIGNALED(*Status)
             ? "signal " + std::to_string(WTERMSIG(*Status))
             : "status " + std::to_string(WEXITSTATUS(*Status));
}

ErrorOr<EndedChild> runChild(ArrayRef<std::string> Command, StringRef Input) {
  const OpenFile Streams[] = {OpenFile::inMemory(), OpenFile::inMemory(),
                              OpenFile::inMemory()};
  const auto &[In, Out, Log] = Streams;
  if (!In || !Out || !Log || !In.writeAt(0, Input))
    return errnoAsErrorCode();
  pid_t Child = 0;
  if (int Problem = spawn(Child, Command, Streams))
    return std::error_code(Problem, std::generic_category());
  EndedChild Ended;
  // If this fails, the child has ended all the same.
  if (int Status = 0;
      sys::RetryAfterSignal(-1, waitpid, Child, &Status, 0) == Child)
    Ended.Status = Status;
  Ended.Output = Out.readAll().value_or("");
  Ended.Log = Log.readAll().value_or("");
  return Ended;
}

} // namespace offload::compiler
