// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Process.h"

#include "support/Images.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <fcntl.h>
#include <filesystem>
#include <fstream>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

// TSan's default of a second adds up over the tests' many processes.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" const char *__tsan_default_options() { return "atexit_sleep_ms=50"; }

namespace offload::test {
namespace {

const std::string OwnProcessVariable = "OFFLOAD_TEST_OWN_PROCESS";

void check(bool Succeeded, const char *What) {
  if (!Succeeded)
    throw std::runtime_error(std::string(What) + " failed");
}

int waitFor(pid_t Child) {
  int Status = 0;
  check(waitpid(Child, &Status, 0) == Child, "waitpid");
  return WIFEXITED(Status) ? WEXITSTATUS(Status) : 128 + WTERMSIG(Status);
}

std::vector<char *> pointersTo(std::vector<std::string> &Strings) {
  std::vector<char *> Pointers(Strings.size() + 1);
  for (size_t I = 0; I < Strings.size(); ++I)
    Pointers[I] = Strings[I].data();
  return Pointers;
}

Environment inherit(Environment Extra) {
  const auto IsReplaced = [Given = Extra](std::string_view Entry) {
    const std::string_view Name = Entry.substr(0, Entry.find('=') + 1);
    return std::ranges::any_of(
        Given, [&](const std::string &Own) { return Own.starts_with(Name); });
  };
  // GoogleTest's own variables could shard or filter the child's test away.
  for (char **Entry = environ; *Entry; ++Entry)
    if (!IsReplaced(*Entry) && !std::string_view(*Entry).starts_with("GTEST_"))
      Extra.emplace_back(*Entry);
  return Extra;
}

} // namespace

ProcessResult runProgram(std::vector<std::string> Command, Environment Extra) {
  Extra = inherit(std::move(Extra));
  int Pipe[2];
  check(pipe2(Pipe, O_CLOEXEC) == 0, "pipe2");
  posix_spawn_file_actions_t Actions;
  posix_spawn_file_actions_init(&Actions);
  for (int Stream : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_adddup2(&Actions, Pipe[1], Stream);
  pid_t Child = 0;
  check(posix_spawn(&Child, Command[0].c_str(), &Actions, nullptr,
                    pointersTo(Command).data(), pointersTo(Extra).data()) == 0,
        "posix_spawn");
  posix_spawn_file_actions_destroy(&Actions);
  close(Pipe[1]);

  std::string Output;
  char Chunk[4096];
  for (ssize_t Size = 0; (Size = read(Pipe[0], Chunk, sizeof(Chunk))) > 0;)
    Output.append(Chunk, Size);
  close(Pipe[0]);
  return {waitFor(Child), Output};
}

ProcessResult runSelf(std::vector<std::string> Arguments, Environment Extra) {
  Arguments.insert(Arguments.begin(), programPath());
  if (const char *Launcher = std::getenv("OFFLOAD_TEST_LAUNCHER"))
    Arguments.insert(Arguments.begin(), Launcher);
  return runProgram(std::move(Arguments), std::move(Extra));
}

ProcessResult runCurrentTest(Environment Extra) {
  const auto &Test = *testing::UnitTest::GetInstance()->current_test_info();
  Extra.push_back(OwnProcessVariable + "=1");
  return runSelf({std::string("--gtest_filter=") + Test.test_suite_name() +
                  "." + Test.name()},
                 std::move(Extra));
}

bool isOwnProcess() { return std::getenv(OwnProcessVariable.c_str()); }

bool ranInOwnProcess(Environment Extra) {
  if (isOwnProcess())
    return false;
  const auto [Status, Output] = runCurrentTest(std::move(Extra));
  EXPECT_TRUE(Status == 0 &&
              Output.find("[  PASSED  ] 1 test.") != std::string::npos)
      << "the test's own process ended with status " << Status << ":\n"
      << Output;
  return true;
}

int statusOfFork(const std::function<int()> &Body) {
  std::fflush(nullptr);
  const pid_t Child = fork();
  check(Child >= 0, "fork");
  if (Child != 0)
    return waitFor(Child);
  alarm(60); // The watchdog's thread stayed in the parent.
  std::exit(Body());
}

bool isAsleep(pid_t Thread) {
  std::string Status;
  std::getline(
      std::ifstream("/proc/self/task/" + std::to_string(Thread) + "/stat"),
      Status);
  return Status.find(") S ") != std::string::npos;
}

size_t countInProc(const char *Folder) {
  namespace fs = std::filesystem;
  return std::distance(fs::directory_iterator(fs::path("/proc/self") / Folder),
                       {});
}

uint64_t numberIn(const char *Variable, uint64_t Default) {
  const char *Text = std::getenv(Variable);
  return Text ? std::stoull(Text) : Default;
}

ScopedVariable::ScopedVariable(const char *Name, const char *Value)
    : Name(Name) {
  if (const char *Old = std::getenv(Name))
    Before = Old;
  setenv(Name, Value, /*replace=*/1);
}

ScopedVariable::~ScopedVariable() {
  if (Before)
    setenv(Name, Before->c_str(), /*replace=*/1);
  else
    unsetenv(Name);
}

} // namespace offload::test
