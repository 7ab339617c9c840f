// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The module as a part of the process, and of an install.

#include "BitcodeTest.h"

#include <csignal>
#include <dlfcn.h>
#include <unistd.h>

namespace offload::test {
namespace {

class HostModule : public FreshCacheTest {
protected:
  static ol_result_t tryBitcode() {
    openSession();
    ol_program_handle_t Program = nullptr;
    return Workspace(hostDevice()).tryLoad(hostBitcode(), &Program);
  }

  /// As ranInOwnProcess, with the libraries in the folder that \p Make gives.
  static bool ranWithLibraries(const std::function<fs::path()> &Make,
                               Environment Extra = {}) {
    if (isOwnProcess())
      return false;
    Extra.push_back("LD_LIBRARY_PATH=" + Make().string());
    return ranInOwnProcess(Extra);
  }

  void replaceWorker(const std::string &Script) const {
    std::ofstream(Folder / "lib/offload/compiler-worker") << "#!/bin/sh\n"
                                                          << Script;
    fs::permissions(Folder / "lib/offload/compiler-worker",
                    fs::perms::owner_all);
  }
};

TEST_F(HostModule, IsOpenedOnlyForBitcodeAndNeverBringsLLVM) {
  if (ranInOwnProcess())
    return;
  ASSERT_OK(initWith({OL_PLATFORM_BACKEND_HOST}));
  {
    Workspace Space(hostDevice());
    expectRuns(Space,
               readImage("bitcode/Namesake.bin") + readImage("Namesake.bin"));
    EXPECT_EQ(mappedFile("liboffload-compiler"), "");
    EXPECT_EQ(mappedFile("libLLVM"), "");
    EXPECT_FALSE(fs::exists(Cache));
    const size_t Files = countInProc("fd");
    must(olDestroyProgram(Space.load(hostBitcode())));
    EXPECT_EQ(countInProc("fd"), Files);
    EXPECT_NE(mappedFile("liboffload-compiler"), "");
    EXPECT_EQ(mappedFile("libLLVM"), "");
  }
  ASSERT_OK(olShutDown());
}

TEST_F(HostModule, IsFoundBesideALibraryThatHasARelativePath) {
  if (ranWithLibraries([&] { return fs::relative(installWhole()); }))
    return;
  fs::current_path(Cache.parent_path() / "lib/offload");
  EXPECT_TRUE(loadCompiles());
  EXPECT_TRUE(
      fs::equivalent(mappedFile("liboffload-compiler").parent_path(), "."));
}

TEST_F(HostModule, ServesTheDropIns) {
  if (ranInOwnProcess())
    return;
  openSession();
  const std::string Image = hostBitcode();
  for (const std::string Generation : {"22", "23"}) {
    const fs::path Path = mappedFile("liboffload.so").parent_path() /
                          ("offload/llvm-" + Generation) / "libLLVMOffload.so";
    void *DropIn = dlopen(Path.c_str(), RTLD_NOW | RTLD_LOCAL);
    ASSERT_TRUE(DropIn) << dlerror();
    const auto Create = reinterpret_cast<ol_result_t (*)(
        ol_device_handle_t, const void *, size_t, ol_program_handle_t *)>(
        dlsym(DropIn, "olCreateProgram"));
    ol_program_handle_t Program = nullptr;
    ASSERT_OK(Create(hostDevice(), Image.data(), Image.size(), &Program));
    EXPECT_TRUE(Workspace::symbol(Program, "storeIds"));
  }
}

TEST_F(HostModule, WithoutItBitcodeSaysWhatToInstall) {
  if (ranWithLibraries([&] { return installWith({}); }))
    return;
  EXPECT_FAILS(tryBitcode(), HOST_TOOL_NOT_FOUND, "install",
               "liboffload-compiler.so");
  EXPECT_FALSE(isValidFor(hostDevice(), hostBitcode()));

  int Kernels = 0;
  const auto Describe = [&](const std::string &Image) {
    return olxIterateImageKernels(
        Image.data(), Image.size(),
        [](auto *, void *Count) { return ++*static_cast<int *>(Count) > 0; },
        &Kernels);
  };
  EXPECT_FAILS(Describe(hostBitcode()), HOST_TOOL_NOT_FOUND, "install");
  const std::string Both =
      readImage("bitcode/Namesake.bin") + readImage("Namesake.bin");
  EXPECT_OK(Describe(Both));
  EXPECT_GT(Kernels, 0);
  EXPECT_FALSE(loadCompiles(Both));
}

TEST_F(HostModule, AMissingWorkerIsNamed) {
  if (!ranWithLibraries(
          [&] { return installWith({"liboffload-compiler.so"}); }))
    EXPECT_FAILS(tryBitcode(), HOST_TOOL_NOT_FOUND, "install",
                 "compiler-worker");
}

TEST_F(HostModule, ABrokenLLVMIsNamed) {
  if (!ranWithLibraries([&] {
        std::ofstream(Folder / LLVM_SONAME) << "no library";
        return Folder;
      }))
    EXPECT_FAILS(tryBitcode(), HOST_TOOL_NOT_FOUND, "install LLVM 22");
}

TEST_F(HostModule, AMissingLinkerIsNamed) {
  if (!ranWithLibraries(
          [&] {
            fs::create_directory(Folder / "lib");
            fs::create_symlink(LLVM_LIBRARY, Folder / "lib" / LLVM_SONAME);
            return Folder / "lib";
          },
          {"PATH=" + Folder.string()}))
    EXPECT_FAILS(tryBitcode(), HOST_TOOL_NOT_FOUND, "install lld");
}

TEST_F(HostModule, ACrashOfTheCompilerIsAnError) {
  if (!ranWithLibraries([&] {
        const fs::path Libraries = installWith({"liboffload-compiler.so"});
        // A reply that has come as far as compiling.
        replaceWorker("printf '\\017\\0\\0\\0\\0\\0\\0\\0'; kill -KILL $$\n");
        return Libraries;
      }))
    EXPECT_FAILS(tryBitcode(), COMPILE_FAILURE, "signal 9");
}

TEST_F(HostModule, WorksInADaemon) {
  if (ranInOwnProcess())
    return;
  std::signal(SIGCHLD, SIG_IGN);
  const int Output = dup(STDOUT_FILENO);
  close(STDIN_FILENO);
  close(STDOUT_FILENO);
  ol_result_t Result = tryBitcode();
  dup2(Output, STDOUT_FILENO);
  EXPECT_OK(Result);
}

TEST_F(HostModule, ALimitOnTheSizeOfFilesIsAnError) {
  if (ranInOwnProcess())
    return;
  rlimit Before;
  getrlimit(RLIMIT_FSIZE, &Before);
  const rlimit Small = {100, Before.rlim_max};
  setrlimit(RLIMIT_FSIZE, &Small);
  ol_result_t Result = tryBitcode();
  setrlimit(RLIMIT_FSIZE, &Before);
  EXPECT_FAILS(Result, OUT_OF_RESOURCES, "too large");
}

} // namespace
} // namespace offload::test
