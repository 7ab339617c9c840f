// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Cores.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <sched.h>
#include <unistd.h>

namespace offload::test {
namespace {

/// A stand-in for /proc and /sys.
class Quotas : public testing::Test {
protected:
  ~Quotas() override { std::filesystem::remove_all(Root); }

  void write(const std::string &Path, const char *Text) const {
    std::filesystem::create_directories(
        std::filesystem::path(Root + Path).parent_path());
    std::ofstream(Root + Path) << Text;
  }

  const std::string Root = std::filesystem::temp_directory_path() /
                           ("offload-quotas-" + std::to_string(getpid()));
};

TEST_F(Quotas, OfVersion2ComeFromTheTightestGroupAbove) {
  EXPECT_EQ(coresOfQuota(Root), std::nullopt);
  write("/proc/self/cgroup", "0::/pods/one\n");
  write("/sys/fs/cgroup/pods/one/cpu.max", "max 100000\n");
  EXPECT_EQ(coresOfQuota(Root), std::nullopt);
  write("/sys/fs/cgroup/cpu.max", "800000 100000\n");
  EXPECT_EQ(coresOfQuota(Root), 8U);
  write("/sys/fs/cgroup/pods/cpu.max", "250000 100000\n");
  EXPECT_EQ(coresOfQuota(Root), 3U);
  write("/sys/fs/cgroup/pods/one/cpu.max", "1000 100000\n");
  EXPECT_EQ(coresOfQuota(Root), 1U);
}

TEST_F(Quotas, OfVersion1AreFoundInAContainer) {
  write("/proc/self/cgroup",
        "3:cpuset:/docker/a\n2:cpu,cpuacct:/docker/a\n0::/\n");
  write("/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "50000\n");
  write("/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(coresOfQuota(Root), std::nullopt);
  write("/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "200000\n");
  EXPECT_EQ(coresOfQuota(Root), 4U);
}

TEST(Cores, FollowTheAffinityMaskOfTheProcessAndNotOfAThread) {
  cpu_set_t All, One = {};
  sched_getaffinity(0, sizeof(All), &All);
  CPU_SET(sched_getcpu(), &One);
  noteProcessCores();
  const unsigned Before = usableCores();
  ASSERT_EQ(sched_setaffinity(0, sizeof(One), &One), 0);
  EXPECT_EQ(usableCores(), Before);
  noteProcessCores();
  EXPECT_EQ(usableCores(), 1U);
  ASSERT_EQ(sched_setaffinity(0, sizeof(All), &All), 0);
  EXPECT_EQ(usableCores(), Before);
}

} // namespace
} // namespace offload::test
