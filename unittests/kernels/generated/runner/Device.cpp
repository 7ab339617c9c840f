// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "kernels/generated/runner/Device.h"

#include "kernels/generated/runner/Layout.h"
#include "support/Backends.h"
#include "support/Workspace.h"

namespace offload::test::generated {
namespace {

constexpr const char *LevelVariable = "OFFLOAD_HOST_ISA";

/// An empty name leaves the choice to the environment.
std::vector<std::string> instructionLevels() {
  if (testedBackend().Kind != OL_PLATFORM_BACKEND_HOST ||
      std::getenv(LevelVariable))
    return {""};
  std::vector<std::string> Levels = {"baseline"};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2"))
    Levels.emplace_back("avx2");
  if (__builtin_cpu_supports("avx512f"))
    Levels.emplace_back("avx512");
#endif
  return Levels;
}

ol_device_handle_t openDevice() {
  must(initWith({testedBackend().Kind}));
  return deviceUnderTest();
}

void launch(const Workspace &Space, ol_program_handle_t Program,
            const Kernel &Tree, std::vector<Bytes> Arguments) {
  std::vector<void *> Pointers;
  std::vector<size_t> Sizes;
  for (Bytes &Each : Arguments) {
    Pointers.push_back(Each.data());
    Sizes.push_back(Each.size());
  }
  const auto &Groups = Tree.Groups, &Size = Tree.GroupSize;
  const Grid Launched = {Tree.Dimensions,
                         {Groups[0], Groups[1], Groups[2]},
                         {Size[0], Size[1], Size[2]},
                         Tree.DynamicBytes};
  must(olLaunchKernel(
      Space.Queue, Space.Device,
      Workspace::symbol(Program, Tree.Functions[0].Name.c_str()), &Launched,
      nullptr, Pointers.size(), Pointers.data(), Sizes.data()));
}

Failure runCase(const Workspace &Space, ol_program_handle_t Program,
                const Case &Run) {
  const Layout Places(Run.Tree);
  Bytes Found = Places.before();
  auto *const Memory = Space.allocate<uint8_t>(Found.size());
  must(Space.upload(Space.Queue, Memory, Found.data(), Found.size()));
  launch(Space, Program, Run.Tree, Places.arguments(Memory));
  must(Space.download(Space.Queue, Found.data(), Memory, Found.size()));
  must(olSyncQueue(Space.Queue));
  for (const Variable &Each : Run.Tree.Observed) {
    if (!Each->Initial)
      continue;
    const void *Exported =
        ask<void *>(olGetSymbolInfo,
                    Workspace::symbol(Program, Each->Name.c_str(),
                                      OL_SYMBOL_KIND_GLOBAL_VARIABLE),
                    OL_SYMBOL_INFO_GLOBAL_VARIABLE_ADDRESS);
    must(Space.download(Space.Queue, &Found[Places.offsetOf(Each)], Exported,
                        Each->Ty->Size));
  }
  must(olSyncQueue(Space.Queue));
  must(olMemFree(Space.Context, Memory));
  if (const std::string Complaints = testedBackend().TakeComplaints(false);
      !Complaints.empty())
    return {Failure::Failed, "the simulator reports " + Complaints};
  const std::string Differences = Places.differences(Found, Run.Expected);
  return {Differences.empty() ? Failure::None : Failure::Wrong, Differences};
}

/// Any failure may have spoilt the device, so the first one ends the child.
[[noreturn]] void runUntilFailure(std::span<Case *const> Cases) {
  const Workspace Space(openDevice());
  try {
    std::map<const std::string *, ol_program_handle_t> Programs;
    for (const Case *Each : Cases) {
      ol_program_handle_t &Program = Programs[Each->Image.get()];
      if (!Program)
        Program = Space.load(*Each->Image);
      if (const Failure Verdict = runCase(Space, Program, *Each))
        endChild(Verdict);
      finishStep();
    }
  } catch (const std::exception &Error) {
    endChild({Failure::Failed, Error.what()});
  }
  endChild({});
}

} // namespace

uint32_t askLaneCount() {
  const Failure Answer = runInChild([] {
                           const auto Count =
                               ask<uint32_t>(olGetDeviceInfo, openDevice(),
                                             OL_DEVICE_INFO_NUM_LANES);
                           finishStep();
                           endChild({Failure::None, std::to_string(Count)});
                         }).Ending;
  if (Answer)
    throw std::runtime_error("cannot open the device: " + Answer.Details);
  return std::stoul(Answer.Details);
}

void runOnDevice(std::span<Case> Cases) {
  for (const std::string &Level : instructionLevels()) {
    std::vector<Case *> Unfailed;
    for (Case &Each : Cases)
      if (!Each.Verdict)
        Unfailed.push_back(&Each);
    for (std::span Left = Unfailed; !Left.empty();) {
      auto [Finished, Ending] = runInChild([&] {
        if (!Level.empty())
          setenv(LevelVariable, Level.c_str(), /*replace=*/1);
        runUntilFailure(Left);
      });
      if (Finished == Left.size())
        break;
      if (!Ending)
        Ending = {Failure::Crashed, Ending.Details + "it ended the process"};
      if (!Level.empty())
        Ending.Details.insert(0, LevelVariable + ("=" + Level) + "\n");
      Left[Finished]->Verdict = Ending;
      Left = Left.subspan(Finished + 1);
    }
  }
}

} // namespace offload::test::generated
