// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What loading bitcode costs, without the disk cache and with it.

#include "Row.h"

#include <OffloadAPI.h>

#include <cstdlib>

namespace bench {
namespace {

constexpr unsigned char KernelBitcode[] = {
#include "Kernels.bc.inc"
};

/// Takes the place of the user's cache, which must be neither filled nor
/// emptied.
class ScratchCache {
public:
  ScratchCache() {
    std::error_code Ignored;
    std::string Pattern =
        std::filesystem::temp_directory_path(Ignored) / "offload-bench-XXXXXX";
    if (!mkdtemp(Pattern.data()))
      die("cannot make " + Pattern);
    Folder = Pattern;
    setenv("OFFLOAD_CACHE_DIR", (Folder / "cache").c_str(), /*replace=*/1);
    unsetenv("OFFLOAD_CACHE_LIMIT");
  }
  ScratchCache(const ScratchCache &) = delete;
  ~ScratchCache() {
    std::error_code Ignored;
    std::filesystem::remove_all(Folder, Ignored);
  }

  void clear() const { std::filesystem::remove_all(Folder / "cache"); }

private:
  std::filesystem::path Folder;
};

/// On the first device that takes the bitcode: an NVIDIA GPU, or else the host.
class BitcodeLoader {
public:
  BitcodeLoader() = default;
  BitcodeLoader(const BitcodeLoader &) = delete;
  ~BitcodeLoader() {
    if (Context)
      expect(olDestroyContext(Context));
  }

  /// False if the compiler module, or something that it needs, is missing.
  bool start() {
    expect(olIterateCompatibleDevices(
        KernelBitcode, sizeof(KernelBitcode),
        [](ol_device_handle_t Found, void *First) {
          *static_cast<ol_device_handle_t *>(First) = Found;
          return false;
        },
        static_cast<void *>(&Device)));
    if (!Device)
      return false;
    expect(olCreateContext(1, &Device, &Context));
    ol_result_t Result = load();
    if (Result && Result->Code == OL_ERRC_HOST_TOOL_NOT_FOUND)
      return false;
    expect(Result);
    expect(olDestroyProgram(Program));
    return true;
  }

  double secondsToLoad() {
    const double Seconds = timeEach(1, [&] { expect(load()); });
    expect(olDestroyProgram(Program));
    return Seconds;
  }

private:
  static void expect(ol_result_t Result) {
    if (Result)
      die(Result->Details);
  }
  ol_result_t load() {
    return olCreateProgram(Context, Device, KernelBitcode,
                           sizeof(KernelBitcode), &Program);
  }

  ol_device_handle_t Device = nullptr;
  ol_context_handle_t Context = nullptr;
  ol_program_handle_t Program = nullptr;
};

auto bitcodeLoads(const ScratchCache &Cache, Unit Wanted) {
  return [&Cache, Wanted](const Setup &With) -> Sampler {
    auto Loader = std::make_shared<BitcodeLoader>();
    if (With.Playing != Role::Ours || !Loader->start())
      return nullptr;
    return [&Cache, Wanted, Loader] {
      Cache.clear();
      const double Cold = Loader->secondsToLoad();
      return Wanted == Unit::Ratio ? Loader->secondsToLoad() / Cold : Cold;
    };
  };
}

} // namespace

void addBitcodeRows(std::vector<Row> &Rows) {
  // Now, since olInit reads the settings.
  static const ScratchCache Cache;
  constexpr unsigned Samples = 15;
  Rows.push_back({"bitcode-cold",
                  "Load bitcode of four kernels, with an empty cache",
                  {},
                  bitcodeLoads(Cache, Unit::Seconds),
                  Unit::Seconds,
                  0,
                  Samples});
  Rows.push_back({"bitcode-cached",
                  "Load that bitcode from the cache, against an empty cache",
                  {.Absolute = 0.1},
                  bitcodeLoads(Cache, Unit::Ratio),
                  Unit::Ratio,
                  0,
                  Samples});
}

} // namespace bench
