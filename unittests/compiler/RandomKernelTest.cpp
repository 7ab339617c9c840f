// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Random kernels, split and widened, against the slower path, which -O0 takes.

#include "compiler/RandomKernel.h"
#include "support/Images.h"
#include "support/Process.h"
#include "support/Watchdog.h"
#include "support/Workspace.h"

#include <filesystem>
#include <fstream>
#include <unistd.h>

namespace offload::test {
namespace {

class RandomKernels : public UninitializedTest {
protected:
  RandomKernels() { std::filesystem::create_directories(Folder); }
  ~RandomKernels() override { std::filesystem::remove_all(Folder); }

  std::string compile(const std::string &Source, const char *Level) const {
    std::ofstream(Folder / "random.c") << Source;
    const auto [Status, Output] =
        runProgram({OFFLOAD_COMPILE, Folder / "random.c", "-o",
                    Folder / "random.bin", "--target=host", Level,
                    "--clang-arg=-w", "--clang-arg=-ffp-contract=off"});
    // A note would say that a kernel was not split.
    EXPECT_EQ(Output, "") << Source;
    if (Status != 0)
      throw std::runtime_error("offload-compile has failed");
    std::ifstream Image(Folder / "random.bin");
    return {std::istreambuf_iterator<char>(Image), {}};
  }

  /// Gives what each launch of each kernel has stored.
  static std::vector<std::vector<uint32_t>>
  run(const std::string &Image, const std::vector<RandomKernel> &Kernels,
      const char *ISA) {
    const ScopedVariable Widest("OFFLOAD_HOST_ISA", ISA);
    std::vector<std::vector<uint32_t>> Results;
    must(initWith({OL_PLATFORM_BACKEND_HOST}));
    {
      const Workspace Space(hostDevice());
      ol_program_handle_t Program = Space.load(Image);
      for (const RandomKernel &Kernel : Kernels)
        runOnEachShape(Space, Workspace::symbol(Program, Kernel.Name.c_str()),
                       Kernel, Results.emplace_back());
    }
    must(olShutDown());
    return Results;
  }

private:
  static void runOnEachShape(const Workspace &Space, ol_symbol_handle_t Code,
                             const RandomKernel &Kernel,
                             std::vector<uint32_t> &Results) {
    // None is zero, at which the kernels trap.
    static const std::vector<uint32_t> In =
        sequence(RandomKernel::InputSize, 12345, 2654435761U);
    uint32_t Knob = 0;
    for (std::array<uint32_t, 3> Shape : RandomKernelShapes) {
      if (Kernel.RequiredShape[0] != 0)
        Shape = Kernel.RequiredShape;
      const uint32_t Total = 6 * Shape[0] * Shape[1] * Shape[2];
      std::vector<uint32_t> Out(RandomKernel::OutputsPerItem * Total);
      must(Space.launch(nullptr, Code,
                        {3, {3, 2, 1}, {Shape[0], Shape[1], Shape[2]}, 0},
                        Out.data(), In.data(), Total, Knob++));
      Results.insert(Results.end(), Out.begin(), Out.end());
    }
  }

  const std::filesystem::path Folder =
      std::filesystem::temp_directory_path() /
      ("offload-random-kernels-" + std::to_string(getpid()));
};

TEST_F(RandomKernels, GiveTheSameSplitAsOnTheSlowerPath) {
  constexpr uint64_t PerImage = 4;
  const uint64_t First = numberIn("OFFLOAD_TEST_SEED", 1);
  const uint64_t End = First + numberIn("OFFLOAD_TEST_PROGRAMS", 16);
  for (uint64_t Seed = First; Seed < End && !HasFailure();) {
    noteProgress("the kernels from seed", Seed);
    std::vector<RandomKernel> Kernels;
    std::string Source = RandomKernel::Prelude;
    while (Kernels.size() < PerImage && Seed < End)
      Source += Kernels.emplace_back(Seed++).Source;
    const auto Wanted = run(compile(Source, "-O0"), Kernels, "baseline");
    const std::string Split = compile(Source, "-O2");
    for (const char *ISA : {"baseline", "avx2", "avx512"}) {
      const auto Found = run(Split, Kernels, ISA);
      for (size_t I = 0; I < Kernels.size(); ++I)
        EXPECT_TRUE(Found[I] == Wanted[I]) << ISA << ":\n" << Kernels[I].Source;
    }
  }
}

} // namespace
} // namespace offload::test

int main(int Count, char **Arguments) {
  return offload::test::runTests(Count, Arguments);
}
