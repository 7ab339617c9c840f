// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What the tests of bitcode share.

#ifndef OFFLOAD_UNITTESTS_BITCODE_BITCODETEST_H
#define OFFLOAD_UNITTESTS_BITCODE_BITCODETEST_H

#include "support/Backends.h"
#include "support/Images.h"
#include "support/Process.h"
#include "support/Workspace.h"

#include <filesystem>
#include <fstream>
#include <sstream>
#include <sys/resource.h>

namespace offload::test {

namespace fs = std::filesystem;

/// Of the architecture that the device under test takes.
inline std::string readBitcode(const std::string &Stem) {
  return readImage(Stem + (testedBackend().Kind == OL_PLATFORM_BACKEND_AMDGPU
                               ? ".amdgcn.bc"
                               : ".nvptx64.bc"));
}

inline std::string hostBitcode() {
  return readImage("bitcode/Namesake.nvptx64.bc");
}

/// Loads and runs bitcode that was made from Namesake.cpp.
inline void expectRuns(Workspace &Space, const std::string &Image) {
  ol_symbol_handle_t Kernel = Workspace::symbol(Space.load(Image), "storeIds");
  uint32_t *Out = Space.shared(64);
  must(Space.launch(Space.Queue, Kernel, OneGroup, Out));
  EXPECT_EQ(Space.read(Out, 64), sequence(64, 1));
}

inline bool isValidFor(ol_device_handle_t Device, const std::string &Image) {
  bool Valid = false;
  must(olIsValidBinary(Device, Image.data(), Image.size(), &Valid));
  return Valid;
}

/// Whether \p Work has started a process, as each compilation does.
inline bool compiles(const std::function<void()> &Work) {
  rusage Before, After;
  getrusage(RUSAGE_CHILDREN, &Before);
  Work();
  getrusage(RUSAGE_CHILDREN, &After);
  return After.ru_minflt != Before.ru_minflt;
}

inline std::string contentOf(const fs::path &Path) {
  std::ostringstream Bytes;
  Bytes << std::ifstream(Path, std::ios::binary).rdbuf();
  return Bytes.str();
}

/// The file of a library that this process has mapped; empty if there is none.
inline fs::path mappedFile(const std::string &Part) {
  std::ifstream Maps("/proc/self/maps");
  for (std::string Line; std::getline(Maps, Line);)
    if (Line.find("/" + Part, Line.rfind('/')) != std::string::npos)
      return Line.substr(Line.find('/'));
  return {};
}

/// Starts with the library down, and with a folder of its own for the cache.
class FreshCacheTest : public UninitializedTest {
protected:
  FreshCacheTest() {
    if (isOwnProcess())
      return;
    std::string Pattern = fs::temp_directory_path() / "offload-test-XXXXXX";
    if (!mkdtemp(Pattern.data()))
      throw std::runtime_error("cannot make " + Pattern);
    Folder = Pattern;
    Cache = Folder / "cache";
    setenv("OFFLOAD_CACHE_DIR", Cache.c_str(), /*replace=*/1);
  }
  ~FreshCacheTest() override {
    setenv("OFFLOAD_CACHE_DIR", Usual.c_str(), /*replace=*/1);
    if (!isOwnProcess())
      fs::remove_all(Folder);
  }

  /// Runs the image with the library started anew; says if it was compiled.
  static bool loadCompiles(const std::string &Image = hostBitcode()) {
    openSession();
    bool Compiled = false;
    {
      Workspace Space(hostDevice());
      Compiled = compiles([&] { expectRuns(Space, Image); });
    }
    closeSession();
    return Compiled;
  }

  /// A copy of the library that LD_LIBRARY_PATH can name, with these files of
  /// its module.
  fs::path installWith(const std::vector<std::string> &Parts) const {
    const fs::path Library = mappedFile("liboffload.so");
    fs::create_directories(Folder / "lib/offload");
    fs::copy_file(Library, Folder / "lib/liboffload.so.1");
    for (const std::string &Each : Parts)
      fs::copy_file(Library.parent_path() / "offload" / Each,
                    Folder / "lib/offload" / Each);
    return Folder / "lib";
  }
  fs::path installWhole() const {
    return installWith({"liboffload-compiler.so", "compiler-worker"});
  }

  const std::string Usual = std::getenv("OFFLOAD_CACHE_DIR");
  fs::path Folder, Cache = Usual;
};

} // namespace offload::test

#endif // OFFLOAD_UNITTESTS_BITCODE_BITCODETEST_H
