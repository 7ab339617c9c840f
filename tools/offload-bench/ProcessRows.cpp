// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What a process pays to start the library, and to wait with it.

#include "Row.h"

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <map>
#include <spawn.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace bench {
namespace {

namespace fs = std::filesystem;

/// A peer may need a newer C library. We then run under that one's loader, and
/// so must our children: its options come before our own name.
std::vector<std::string> loaderCommand() {
  std::vector<std::string> Words;
  fs::path Running = fs::read_symlink("/proc/self/exe");
  if (!Running.filename().string().starts_with("ld-"))
    return Words;
  std::ifstream CommandLine("/proc/self/cmdline");
  for (std::string Word; std::getline(CommandLine, Word, '\0') &&
                         Word != program_invocation_name;)
    Words.push_back(Word);
  return Words;
}

/// Gives the peak resident bytes that the probe reports.
double runProbe(std::vector<std::string> Command) {
  std::vector<char *> Arguments(Command.size() + 1);
  std::ranges::transform(Command, Arguments.begin(),
                         [](std::string &Word) { return Word.data(); });
  // LLVM 22 cannot be told to start the host alone.
  char NoNvidia[] = "CUDA_VISIBLE_DEVICES=";
  char NoAMD[] = "ROCR_VISIBLE_DEVICES=-1";
  char NoIntel[] = "ZE_AFFINITY_MASK=9999";
  std::vector<char *> Environment = {NoNvidia, NoAMD, NoIntel};
  for (char **Variable = environ; *Variable; ++Variable)
    Environment.push_back(*Variable);
  Environment.push_back(nullptr);

  int Pipe[2];
  posix_spawn_file_actions_t Actions;
  pid_t Child = 0;
  if (pipe(Pipe) != 0 || posix_spawn_file_actions_init(&Actions) != 0 ||
      posix_spawn_file_actions_adddup2(&Actions, Pipe[1], STDOUT_FILENO) != 0 ||
      posix_spawn(&Child, Arguments[0], &Actions, nullptr, Arguments.data(),
                  Environment.data()) != 0)
    die("cannot start " + Command[0]);
  posix_spawn_file_actions_destroy(&Actions);
  close(Pipe[1]);
  char Output[32] = {};
  bool Answered = read(Pipe[0], Output, sizeof(Output) - 1) > 0;
  close(Pipe[0]);
  int Status = 0;
  if (waitpid(Child, &Status, 0) != Child || Status != 0 || !Answered)
    die("the start-up probe failed on " + Command.back());
  return std::strtod(Output, nullptr) * 1024;
}

auto startUp(Unit Wanted) {
  return [=](const Setup &With) -> Sampler {
    if (With.Playing == Role::Driver)
      return nullptr;
    std::vector<std::string> Command = loaderCommand();
    Command.push_back(ourLibrary().parent_path() / "offload/start-probe");
    Command.push_back(With.Playing == Role::Peer ? With.PeerLibrary
                                                 : ourLibrary().string());
    if (Wanted == Unit::Bytes)
      return [=] { return runProbe(Command); };
    return [=] { return timeEach(1, [&] { runProbe(Command); }); };
  };
}

/// The share of one core that the whole process uses during \p Activity.
template <typename Fn> double shareOfCore(Fn Activity) {
  std::clock_t Before = std::clock();
  double Seconds = timeEach(1, Activity);
  return double(std::clock() - Before) / CLOCKS_PER_SEC / Seconds;
}

Sampler longWait(const Setup &With) {
  auto Own = std::make_shared<Fixture>(With);
  auto Dawdle = [Own, Kernel = With.Api.kernel("dawdle"),
                 Value = Own->allocate(Memory::Device, sizeof(float)),
                 Line = Own->nextQueue()](uint64_t Steps) {
    Own->launch(Line, Kernel, Value, Value, Steps);
    Own->Api.sync(Line);
  };
  uint64_t Steps = With.scaled(1 << 20, 4) / (With.Quick ? 64 : 1);
  if (!With.Quick)
    Steps = uint64_t(double(Steps) / timeEach(2, [&] { Dawdle(Steps); }));
  return [=] { return shareOfCore([&] { Dawdle(Steps); }); };
}

/// The CPU time of each of this library's threads, which it names.
std::map<pid_t, double> ourThreadsTimes() {
  std::map<pid_t, double> Times;
  for (const fs::path &Task : fs::directory_iterator("/proc/self/task")) {
    std::string Name;
    std::getline(std::ifstream(Task / "comm"), Name);
    pid_t Id = std::stoi(Task.filename());
    // How Linux numbers a thread's CPU clock.
    auto ThreadClock = clockid_t(~unsigned(Id) << 3 | 6);
    timespec Used = {};
    if ((Name == "offload-worker" || Name == "offload-host") &&
        clock_gettime(ThreadClock, &Used) == 0)
      Times[Id] = double(Used.tv_sec) + double(Used.tv_nsec) * 1e-9;
  }
  return Times;
}

Sampler idle(const Setup &With) {
  if (With.Playing != Role::Ours)
    return nullptr;
  return [Own = std::make_shared<Fixture>(With),
          Time = std::chrono::milliseconds(With.scaled(1000))] {
    Contender::Queue Line = Own->nextQueue();
    Own->launch(Line, Own->Nothing);
    Own->Api.callHost(Line, [](void *) {}, nullptr);
    Own->Api.sync(Line);
    // They spin for a moment after their last work.
    std::this_thread::sleep_for(Time / 50);
    std::map<pid_t, double> Before = ourThreadsTimes();
    if (Before.empty())
      die("the library's threads cannot be found");
    double Seconds = timeEach(1, [&] { std::this_thread::sleep_for(Time); });
    double Used = 0;
    for (auto [Id, After] : ourThreadsTimes())
      Used += After - Before[Id];
    return Used / Seconds;
  };
}

} // namespace

void addProcessRows(std::vector<Row> &Rows) {
  Rows.push_back({"start-time",
                  "A process that starts the host backend: time",
                  {.Absolute = 3e-3},
                  startUp(Unit::Seconds)});
  Rows.push_back({"start-memory",
                  "A process that starts the host backend: memory",
                  {.Absolute = 5 * MiB},
                  startUp(Unit::Bytes),
                  Unit::Bytes});
  Rows.push_back({"wait-cpu",
                  "CPU use in a wait of one second",
                  {.Absolute = 0.05},
                  longWait,
                  Unit::ShareOfCore,
                  0,
                  2});
  Rows.push_back({"idle-cpu",
                  "CPU use of our threads in an idle second",
                  {.Absolute = 0},
                  idle,
                  Unit::ShareOfCore,
                  0,
                  2});
}

} // namespace bench
