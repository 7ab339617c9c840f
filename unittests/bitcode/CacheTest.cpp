// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "BitcodeTest.h"

#include <sys/stat.h>
#include <unistd.h>

namespace offload::test {
namespace {

class HostCache : public FreshCacheTest {
protected:
  std::vector<fs::path> entries() const {
    return {fs::directory_iterator(Cache), {}};
  }
  fs::path onlyEntry() const {
    EXPECT_EQ(entries().size(), 1U);
    return entries().at(0);
  }
};

/// The same program in other bytes: LLVM skips an empty block of a kind that it
/// does not know.
std::string variant(unsigned Number) {
  const uint32_t Block[] = {1 | 100 << 2 | 2 << 10, 1, 0};
  std::string Image = hostBitcode();
  for (; Number > 0; --Number)
    Image.append(reinterpret_cast<const char *>(Block), sizeof(Block));
  return Image;
}

TEST_F(HostCache, ServesAnotherProcess) {
  EXPECT_EQ(loadCompiles(), !isOwnProcess());
  if (ranInOwnProcess())
    return;
  EXPECT_EQ(mappedFile("libLLVM"), "");
}

TEST_F(HostCache, IsPrivateWhateverTheMask) {
  const mode_t Before = umask(0);
  loadCompiles();
  umask(Before);
  EXPECT_EQ(fs::status(Cache).permissions(), fs::perms(0700));
  EXPECT_EQ(fs::status(onlyEntry()).permissions(), fs::perms(0600));
}

TEST_F(HostCache, LiesInTheUsersCacheFolder) {
  if (!isOwnProcess()) {
    const std::string Home = "HOME=" + Folder.string();
    ranInOwnProcess({"OFFLOAD_CACHE_DIR=", Home,
                     "XDG_CACHE_HOME=" + (Folder / "xdg").string()});
    EXPECT_FALSE(fs::is_empty(Folder / "xdg/liboffload/images"));
    EXPECT_FALSE(fs::exists(Folder / ".cache"));
    ranInOwnProcess({"OFFLOAD_CACHE_DIR=", Home, "XDG_CACHE_HOME=relative"});
    EXPECT_FALSE(fs::is_empty(Folder / ".cache/liboffload/images"));
    ranInOwnProcess({"OFFLOAD_CACHE_DIR=", "HOME=", "XDG_CACHE_HOME="});
    return;
  }
  EXPECT_TRUE(loadCompiles());
}

TEST_F(HostCache, TellsContentsAndTargetsApart) {
  EXPECT_TRUE(loadCompiles());
  EXPECT_TRUE(loadCompiles(variant(1)));
  // Describing is for no particular processor.
  openSession();
  const std::string Image = hostBitcode();
  for (bool IsFirst : {true, false})
    EXPECT_EQ(compiles([&] {
                must(olxIterateImageKernels(
                    Image.data(), Image.size(),
                    [](auto *, void *) { return true; }, nullptr));
              }),
              IsFirst);
  EXPECT_FALSE(loadCompiles());
  EXPECT_EQ(entries().size(), 3U);
}

TEST_F(HostCache, TellsCompilersApart) {
  if (isOwnProcess()) {
    loadCompiles();
    return;
  }
  loadCompiles();
  const fs::path Libraries = installWhole();
  const auto EntriesAfterLoad = [&] {
    ranInOwnProcess({"LD_LIBRARY_PATH=" + Libraries.string()});
    return entries().size();
  };
  EXPECT_EQ(EntriesAfterLoad(), 1U);
  std::ofstream(Libraries / "offload/compiler-worker", std::ios::app)
      << "another build";
  EXPECT_EQ(EntriesAfterLoad(), 2U);
  // Another LLVM cannot be had cheaply, but a broken one shows a miss too.
  std::ofstream(Libraries / LLVM_SONAME) << "no library";
  EXPECT_NE(runCurrentTest({"LD_LIBRARY_PATH=" + Libraries.string()})
                .Output.find("install LLVM 22"),
            std::string::npos);
}

TEST_F(HostCache, TellsMathsLibrariesApart) {
  const ScopedVariable Toolkit("CUDA_HOME", Folder.c_str());
  fs::create_directories(Folder / "bin");
  fs::create_directories(Folder / "nvvm/libdevice");
  std::ofstream(Folder / "bin/ptxas") << "#!/bin/sh\n";
  fs::permissions(Folder / "bin/ptxas", fs::perms::owner_all);
  const ScopedVariable ROCm("ROCM_PATH", Folder.c_str());
  fs::create_directories(Folder / "amdgcn/bitcode");

  openSession();
  const std::string Image = readImage("bitcode/Namesake.bin");
  const auto EntriesWith = [&](const char *Libdevice, const char *OCML) {
    std::ofstream(Folder / "nvvm/libdevice/libdevice.10.bc") << Libdevice;
    std::ofstream(Folder / "amdgcn/bitcode/ocml.bc") << OCML;
    must(olxIterateImageKernels(
        Image.data(), Image.size(), [](auto *, void *) { return true; },
        nullptr));
    return entries().size();
  };
  const size_t First = EntriesWith("a", "a");
  EXPECT_EQ(EntriesWith("a", "a"), First);
  EXPECT_EQ(EntriesWith("b", "b"), First + NUM_MATHS_LIBRARIES);
}

TEST_F(HostCache, ReplacesADamagedEntry) {
  loadCompiles(variant(1));
  const std::string Foreign = contentOf(onlyEntry());
  fs::remove(onlyEntry());
  loadCompiles();
  const fs::path Entry = onlyEntry();
  const std::string Whole = contentOf(Entry);
  const auto Flipped = [&](size_t Offset) {
    std::string Bytes = Whole;
    Bytes[Offset] ^= 2;
    return Bytes;
  };
  // The fifth byte is the format's version.
  for (const std::string &Bytes :
       {std::string(), Whole.substr(0, Whole.size() - 1), Flipped(4),
        Flipped(Whole.size() / 2), Foreign}) {
    std::ofstream(Entry, std::ios::binary) << Bytes;
    EXPECT_TRUE(loadCompiles());
    EXPECT_TRUE(contentOf(onlyEntry()) == Whole);
  }
}

TEST_F(HostCache, RefusesAnEntryThatIsNotItsUsersOwnFile) {
  loadCompiles();
  const fs::path Entry = onlyEntry();
  std::vector<std::function<void()>> Changes = {
      [&] { fs::permissions(Entry, fs::perms(0620)); },
      [&] { fs::permissions(Entry, fs::perms(0602)); },
      [&] {
        fs::rename(Entry, Folder / "elsewhere");
        fs::create_symlink(Folder / "elsewhere", Entry);
      },
      [&] {
        fs::remove(Entry);
        ASSERT_EQ(mkfifo(Entry.c_str(), 0600), 0);
      }};
  // Only root can give a file away.
  if (chown(Entry.c_str(), 1, -1) == 0 && geteuid() != 1)
    Changes.emplace(Changes.begin(), [] {});
  for (const auto &Change : Changes) {
    Change();
    EXPECT_TRUE(loadCompiles());
    EXPECT_FALSE(loadCompiles());
  }
}

TEST_F(HostCache, RefusesAFolderThatOthersControl) {
  loadCompiles();
  const auto ExpectUnused = [&] {
    EXPECT_TRUE(loadCompiles());
    EXPECT_TRUE(loadCompiles(variant(1)));
    EXPECT_EQ(entries().size(), 1U);
  };
  fs::permissions(Cache, fs::perms(0770));
  ExpectUnused();
  fs::permissions(Cache, fs::perms(0755));
  EXPECT_FALSE(loadCompiles());
  if (chown(Cache.c_str(), 1, -1) == 0 && geteuid() != 1)
    ExpectUnused();
}

TEST_F(HostCache, ThatCannotBeWrittenOnlyCostsTime) {
  std::ofstream(Cache) << "a file in the folder's place";
  EXPECT_TRUE(loadCompiles());
  fs::remove(Cache);

  loadCompiles();
  const fs::path Entry = onlyEntry();
  fs::remove(Entry);
  fs::create_directory(Entry);
  EXPECT_TRUE(loadCompiles());
  EXPECT_EQ(onlyEntry(), Entry);
}

TEST_F(HostCache, KeepsWhatWasUsedLastWithinItsLimit) {
  loadCompiles();
  const size_t Size = (fs::file_size(onlyEntry()) + 4095) / 4096 * 4096;
  const fs::path Abandoned = onlyEntry().string() + ".123",
                 Unrelated = Cache / "notes.txt";
  for (const fs::path &Each : {Abandoned, Unrelated}) {
    std::ofstream(Each) << "old";
    fs::last_write_time(Each,
                        fs::last_write_time(Each) - std::chrono::hours(1));
  }
  const ScopedVariable Limit("OFFLOAD_CACHE_LIMIT",
                             std::to_string(2 * Size).c_str());
  EXPECT_TRUE(loadCompiles(variant(1)));
  EXPECT_FALSE(loadCompiles());
  EXPECT_TRUE(loadCompiles(variant(2)));
  EXPECT_EQ(entries().size(), 3U);
  EXPECT_TRUE(fs::exists(Unrelated));
  EXPECT_FALSE(loadCompiles());
  EXPECT_FALSE(loadCompiles(variant(2)));
  EXPECT_TRUE(loadCompiles(variant(1)));
}

TEST_F(HostCache, StoresNothingThatExceedsItsLimit) {
  for (const char *Value : {"0", "1K"}) {
    const ScopedVariable Limit("OFFLOAD_CACHE_LIMIT", Value);
    EXPECT_TRUE(loadCompiles());
    EXPECT_TRUE(Value[0] == '0' ? !fs::exists(Cache) : entries().empty());
  }
  const ScopedVariable Limit("OFFLOAD_CACHE_LIMIT", "plenty");
  EXPECT_FAILS(olInit(nullptr), INVALID_VALUE, "OFFLOAD_CACHE_LIMIT");
}

TEST_F(HostCache, IsFilledByProcessesAtOnce) {
  constexpr unsigned Processes = 2, Images = 4;
  if (isOwnProcess()) {
    const fs::path Arrivals = Cache.parent_path() / "arrivals";
    fs::create_directory(Arrivals / std::to_string(getpid()));
    pollUntil([&] {
      return std::distance(fs::directory_iterator(Arrivals), {}) == Processes;
    });
    for (unsigned Number = 0; Number < Images; ++Number)
      loadCompiles(variant(Number));
    return;
  }
  fs::create_directory(Folder / "arrivals");
  inThreads(Processes, [](unsigned) { ranInOwnProcess(); });
  EXPECT_EQ(entries().size(), Images);
  for (unsigned Number = 0; Number < Images; ++Number)
    EXPECT_FALSE(loadCompiles(variant(Number)));
}

} // namespace
} // namespace offload::test
