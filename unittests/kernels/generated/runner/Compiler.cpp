// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "kernels/generated/runner/Compiler.h"

#include <fstream>
#include <map>
#include <sstream>
#include <sys/resource.h>
#include <unistd.h>

namespace offload::test::generated {
namespace {

/// Ends a tool that the compiler has started and that never would.
constexpr rlimit ProcessorSeconds = {120, 120};

[[noreturn]] void become(std::vector<std::string> Command) {
  std::vector<char *> Arguments(Command.size() + 1);
  for (size_t I = 0; I < Command.size(); ++I)
    Arguments[I] = Command[I].data();
  setrlimit(RLIMIT_CPU, &ProcessorSeconds);
  execv(Arguments[0], Arguments.data());
  throw std::runtime_error("cannot run " + Command[0]);
}

std::string withoutNotes(const std::string &Output) {
  std::istringstream Lines(Output);
  std::string Rest;
  for (std::string Line; std::getline(Lines, Line);)
    if (!Line.starts_with("offload-compile: note:"))
      Rest.append(Line).append("\n");
  return Rest;
}

} // namespace

std::string compilerPath() {
  const char *Chosen = std::getenv("OFFLOAD_TEST_COMPILER");
  return Chosen ? Chosen : OFFLOAD_COMPILE;
}

std::string defaultTarget(const std::string &Backend) {
  static const std::map<std::string, std::string> Targets = {
      {"host", "host"},
      {"cuda", "compute_90"},
      {"amdgpu", OFFLOAD_TEST_AMDGPU},
      {"level_zero", "spirv64"}};
  return Targets.at(Backend);
}

Features lackedBy(const std::string &Target) {
  return featuresNamed(
      Target.find("spirv") == std::string::npos ? "" : "Recursion,SizedArrays");
}

std::vector<std::string> optionsFor(uint64_t Seed, const std::string &Target) {
  static const char *const Levels[] = {"-O2", "-O0", "-O2", "-O2", "-O0", "-O3",
                                       "-O2", "-O0", "-O2", "-O1", "-O2"};
  const uint64_t File = Seed / KernelsPerFile;
  std::vector<std::string> Options = {
      "--target=" + Target, Levels[File % std::size(Levels)],
      "--clang-arg=-ffp-contract=off", "--clang-arg=-w"};
  if (File % 7 == 6)
    Options.emplace_back("-g");
  return Options;
}

std::string joinedSource(std::span<const Case> Cases) {
  std::string Source;
  for (const Case &Each : Cases)
    Source += Each.Source;
  return Source;
}

void compileTogether(std::span<Case> Cases, const std::string &Target) {
  std::string Folder =
      std::filesystem::temp_directory_path() / "offload-kernels-XXXXXX";
  if (!mkdtemp(Folder.data()))
    throw std::runtime_error("cannot create " + Folder);
  writeFile(Folder + "/kernel.c", joinedSource(Cases));
  std::vector<std::string> Command = optionsFor(Cases[0].Tree.Seed, Target);
  Command.insert(Command.begin(), {std::filesystem::absolute(compilerPath()),
                                   "kernel.c", "-o", "kernel.bin"});
  Failure Verdict = runInChild([&] {
                      std::filesystem::current_path(Folder);
                      become(Command);
                    }).Ending;
  std::shared_ptr<const std::string> Image;
  if (Verdict) {
    Verdict.Details = withoutNotes(Verdict.Details);
    // A crash or a hang of the compiler is told from one of the kernel.
    if (Verdict.Kind != Failure::Failed)
      Verdict.Details.insert(0, std::string("offload-compile ") +
                                    Verdict.kindName() + "\n");
    Verdict.Kind = Failure::Refused;
  } else {
    Image = std::make_shared<std::string>(readFile(Folder + "/kernel.bin"));
  }
  for (Case &Each : Cases) {
    Each.Image = Image;
    Each.Verdict = Verdict;
  }
  std::filesystem::remove_all(Folder);
}

std::string readFile(const std::filesystem::path &Path) {
  std::ifstream File(Path, std::ios::binary);
  if (!File)
    throw std::runtime_error("cannot read " + Path.string());
  return {std::istreambuf_iterator<char>(File), {}};
}

void writeFile(const std::filesystem::path &Path, const std::string &Contents) {
  std::filesystem::create_directories(Path.parent_path());
  if (!(std::ofstream(Path, std::ios::binary) << Contents << std::flush))
    throw std::runtime_error("cannot write " + Path.string());
}

} // namespace offload::test::generated
