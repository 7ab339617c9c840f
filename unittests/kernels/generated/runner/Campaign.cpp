// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "kernels/generated/runner/Campaign.h"

#include "kernels/generated/generator/Generate.h"
#include "kernels/generated/runner/Compiler.h"
#include "kernels/generated/runner/Device.h"
#include "kernels/generated/runner/Reducer.h"
#include "kernels/generated/tree/Printer.h"
#include "support/Backends.h"
#include "support/Images.h"
#include "support/Process.h"

#include <algorithm>
#include <iostream>
#include <numeric>
#include <sstream>
#include <utility>

namespace offload::test::generated {
namespace {

/// Each round starts the device anew, which takes a real GPU a second.
constexpr uint64_t SeedsPerRound = 16 * KernelsPerFile;

std::string textIn(const char *Variable, const std::string &Default = "") {
  const char *Text = std::getenv(Variable);
  return Text ? Text : Default;
}

bool hasFailed(const Case &Checked) { return bool(Checked.Verdict); }

/// Splits off the first cases, as far as they belong in one source file.
std::span<Case> takeFile(std::span<Case> &Cases) {
  const uint64_t File = Cases[0].Tree.Seed / KernelsPerFile;
  const size_t Count = std::ranges::count_if(Cases, [&](const Case &Each) {
    return Each.Tree.Seed / KernelsPerFile == File;
  });
  return std::exchange(Cases, Cases.subspan(Count)).first(Count);
}

/// What must stay while a kernel is reduced, lest another fault take over.
std::string signatureOf(const Failure &Verdict) {
  if (Verdict.Kind == Failure::Wrong || !Verdict)
    return Verdict.kindName();
  std::string Start = Verdict.Details;
  std::erase_if(Start, [](unsigned char Each) { return std::isxdigit(Each); });
  return Verdict.kindName() +
         Start.substr(0, std::min<size_t>(Start.find('\n'), 60));
}

std::string commented(const std::string &Text) {
  constexpr int MostLines = 12;
  std::istringstream Lines(Text);
  std::string Comment, Line;
  for (int Count = 0; Count < MostLines && std::getline(Lines, Line); ++Count)
    Comment += "// " + Line.substr(0, 300) + "\n";
  return Comment;
}

std::string reportOn(const Case &Failed, const std::string &Target) {
  std::string Text = "Seed " + std::to_string(Failed.Tree.Seed) + " " +
                     Failed.Verdict.kindName() + " with";
  for (const std::string &Option : optionsFor(Failed.Tree.Seed, Target))
    Text.append(" ").append(Option);
  return commented(Text + "\n" + Failed.Verdict.Details);
}

} // namespace

Campaign::Campaign() {
  setenv(DeviceVariable, "host", /*replace=*/0);
  // NVIDIA's 1 KiB is too little for recursion without optimisation.
  setenv("LIBOMPTARGET_STACK_SIZE", "16K", /*replace=*/0);
  const uint64_t First = numberIn("OFFLOAD_TEST_SEED", 1);
  if (const char *Path = std::getenv("OFFLOAD_TEST_READ_IMAGES")) {
    ReadFrom.emplace(Path);
    Target = ReadFrom->Target;
    Without = ReadFrom->Without;
    Seeds = ReadFrom->seeds();
    if (std::getenv("OFFLOAD_TEST_SEED"))
      std::erase_if(Seeds, [&](uint64_t Seed) { return Seed < First; });
    Seeds.resize(std::min<size_t>(
        Seeds.size(), numberIn("OFFLOAD_TEST_PROGRAMS", Seeds.size())));
    if (Seeds.empty())
      throw std::runtime_error(std::string(Path) + " has none of the seeds");
    return;
  }
  Target = textIn("OFFLOAD_TEST_TARGET", defaultTarget(testedBackend().Name));
  Without = featuresNamed(textIn("OFFLOAD_TEST_WITHOUT")) | lackedBy(Target);
  Seeds.resize(numberIn("OFFLOAD_TEST_PROGRAMS", 32));
  std::iota(Seeds.begin(), Seeds.end(), First);
  if (const char *Path = std::getenv("OFFLOAD_TEST_WRITE_IMAGES"))
    WrittenTo.emplace(Path, Target, Without);
}

bool Campaign::hasImagesOrCompiler() const {
  return ReadFrom || std::getenv("OFFLOAD_TEST_COMPILER") ||
         std::filesystem::exists(compilerPath());
}

std::string Campaign::run() {
  if (!WrittenTo)
    LaneCount = askLaneCount();
  std::vector<Case> Round;
  for (const uint64_t Seed : Seeds) {
    Round.push_back(caseFor(generateKernel(Seed, Without)));
    if ((Seed + 1) % SeedsPerRound == 0 || Seed == Seeds.back()) {
      check(Round);
      Round.clear();
    }
  }
  std::ostringstream Summary;
  for (const auto &[Kind, Failed] : FailedSeeds) {
    Summary << Kind << " (" << Failed.size() << " of " << Seeds.size() << "):";
    for (const uint64_t Seed : Failed)
      Summary << " " << Seed;
    Summary << "\n";
  }
  return Summary.str();
}

Case Campaign::caseFor(Kernel Tree) const {
  Case Made = {std::move(Tree)};
  Made.Source = sourceOf(Made.Tree);
  try {
    if (LaneCount != 0)
      Made.Expected = runReference(Made.Tree, LaneCount);
  } catch (const InvalidKernel &Error) {
    throw std::logic_error("the generator is at fault for seed " +
                           std::to_string(Made.Tree.Seed) + ": " +
                           Error.what());
  }
  return Made;
}

void Campaign::check(std::span<Case> Cases) {
  if (ReadFrom)
    ReadFrom->read(Cases);
  for (std::span Left = Cases; !ReadFrom && !Left.empty();)
    compileTogether(takeFile(Left), Target);
  if (!WrittenTo)
    runOnDevice(Cases);
  for (std::span Left = Cases; !ReadFrom && !Left.empty();)
    separate(takeFile(Left));
  if (WrittenTo)
    WrittenTo->write(Cases);
  for (const Case &Each : Cases)
    if (hasFailed(Each))
      report(Each);
}

void Campaign::checkAlone(Case &Checked) const {
  compileTogether({&Checked, 1}, Target);
  if (!WrittenTo)
    runOnDevice({&Checked, 1});
}

void Campaign::separate(std::span<Case> File) const {
  if (File.size() == 1 || std::ranges::none_of(File, hasFailed))
    return;
  std::vector<Case> Alone(File.begin(), File.end());
  for (Case &Each : Alone)
    if (hasFailed(Each))
      checkAlone(Each);
  if (std::ranges::any_of(Alone, hasFailed)) {
    std::ranges::move(Alone, File.begin());
    return;
  }
  const std::string Source = joinedSource(File);
  for (Case &Each : File) {
    if (!hasFailed(Each))
      continue;
    Each.Verdict.Details.insert(0,
                                "It passed alone. Its file is kept whole.\n");
    Each.Source = Source;
  }
}

void Campaign::report(const Case &Failed) {
  FailedSeeds[Failed.Verdict.kindName()].push_back(Failed.Tree.Seed);
  std::cout << reportOn(Failed, Target);
  keepSource(Failed, ".c");
  const bool FailsAlone = !ReadFrom && Failed.Source == sourceOf(Failed.Tree);
  if (FailsAlone && numberIn("OFFLOAD_TEST_REDUCE", 0) != 0)
    keepSource(reduced(Failed), "-reduced.c");
}

Case Campaign::reduced(const Case &Failed) const {
  Case Smallest = Failed;
  // Without a device, only the compiler fails, and any size of warp will do.
  reduce(Failed.Tree, LaneCount != 0 ? LaneCount : 32, [&](const Kernel &Tree) {
    Case Candidate = caseFor(Tree);
    checkAlone(Candidate);
    if (signatureOf(Candidate.Verdict) != signatureOf(Failed.Verdict))
      return false;
    Smallest = std::move(Candidate);
    return true;
  });
  return Smallest;
}

void Campaign::keepSource(const Case &Failed, const std::string &Suffix) const {
  const std::string Path =
      textIn("OFFLOAD_TEST_FAILURES", programFolder() + "/failures") + "/" +
      Target + "-" + std::to_string(Failed.Tree.Seed) + Suffix;
  // At the end, the report leaves the numbers of the lines as they were.
  writeFile(Path, Failed.Source + reportOn(Failed, Target));
  std::cout << "Kept " << Path << "\n" << std::flush;
}

} // namespace offload::test::generated
