// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Ours, and the loops.

#include "host/Runners.h"

#include "Row.h"

#include <dlfcn.h>

namespace bench {
namespace {

constexpr unsigned char HostImage[] = {
#include "HostKernels.bin.inc"
};

class OurRunner final : public Runner {
public:
  explicit OurRunner(Ours &Library) : Api(Library) {
    Api.load({reinterpret_cast<const char *>(HostImage), sizeof(HostImage)});
  }
  ~OurRunner() override { Api.destroy(Line); }

  std::function<void()> prepare(const KernelCall &Call) override {
    return [this, Call, Kernel = Api.kernel(Call.Name)] {
      float *Out = Call.Out.data(), *In = Call.In.data();
      int N = Call.N;
      void *Args[] = {static_cast<void *>(&Out), static_cast<void *>(&In), &N};
      constexpr size_t Sizes[] = {sizeof(void *), sizeof(void *), sizeof(N)};
      Api.launch(Line, {Kernel, Call.Groups[0], std::size(Args), Args, Sizes,
                        Call.Groups[1], Call.Shape[0], Call.Shape[1]});
      Api.sync(Line);
    };
  }

private:
  Ours &Api;
  Contender::Queue Line = Api.createQueue();
};

const char *levelOfThisProcessor() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("x86-64-v4"))
    return "x86-64-v4";
  if (__builtin_cpu_supports("x86-64-v3"))
    return "x86-64-v3";
#endif
  return "baseline";
}

class Loops final : public Runner {
public:
  explicit Loops(unsigned Threads) {
    setenv("OMP_NUM_THREADS", std::to_string(Threads).c_str(), 1);
    // Its threads would otherwise spin through the others' samples.
    setenv("KMP_BLOCKTIME", "1", 1);
    const std::string Path =
        ourLibrary().parent_path() /
        ("offload/bench-loops-" + std::string(levelOfThisProcessor()) + ".so");
    if (!(Module = dlopen(Path.c_str(), RTLD_NOW)))
      die(std::string("cannot open the OpenMP loops: ") + dlerror());
  }

  std::function<void()> prepare(const KernelCall &Call) override {
    auto *Loop = reinterpret_cast<void (*)(float *, const float *, int)>(
        dlsym(Module, Call.Name));
    if (!Loop)
      return nullptr;
    return [=] { Loop(Call.Out.data(), Call.In.data(), Call.N); };
  }

private:
  void *Module;
};

} // namespace

std::unique_ptr<Runner> openOurRunner(Ours &Library) {
  return std::make_unique<OurRunner>(Library);
}

std::unique_ptr<Runner> openLoops(unsigned Threads) {
  return std::make_unique<Loops>(Threads);
}

} // namespace bench
