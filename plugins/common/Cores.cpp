// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "common/Cores.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

#include <fcntl.h>
#include <sched.h>
#include <thread>
#include <unistd.h>

using llvm::StringRef;

namespace offload {
namespace {

/// Empty if it cannot be read.
std::string readSmallFile(const std::string &Path) {
  const int File = open(Path.c_str(), O_RDONLY | O_CLOEXEC);
  if (File < 0)
    return "";
  char Text[4096];
  const ssize_t Size = read(File, Text, sizeof(Text));
  close(File);
  return {Text, size_t(std::max<ssize_t>(Size, 0))};
}

/// Without a quota, the first word is "max" or -1.
std::optional<unsigned> quotaIn(const std::string &Folder, bool IsVersion2) {
  const std::string Text =
      IsVersion2 ? readSmallFile(Folder + "/cpu.max")
                 : readSmallFile(Folder + "/cpu.cfs_quota_us") +
                       readSmallFile(Folder + "/cpu.cfs_period_us");
  const auto [First, Rest] = llvm::getToken(Text);
  uint64_t Quota = 0, Period = 0;
  if (First.getAsInteger(10, Quota) || Rest.trim().getAsInteger(10, Period) ||
      Period == 0)
    return std::nullopt;
  return std::clamp<uint64_t>(llvm::divideCeil(Quota, Period), 1, UINT_MAX);
}

} // namespace

std::optional<unsigned> coresOfQuota(const std::string &Root) {
  std::optional<unsigned> Least;
  const std::string Memberships = readSmallFile(Root + "/proc/self/cgroup");
  for (StringRef Line : llvm::split(Memberships, '\n')) {
    auto [Controllers, Group] = Line.split(':').second.split(':');
    const bool IsVersion2 = Line.starts_with("0::");
    if (!IsVersion2 &&
        !llvm::is_contained(llvm::split(Controllers, ','), "cpu"))
      continue;
    // A container may see only its own group, as the top one.
    const std::string Top = Root + "/sys/fs/cgroup/" + Controllers.str();
    for (Group = Group.rtrim('/');;
         Group = Group.take_front(Group.rfind('/'))) {
      if (const auto Cores = quotaIn(Top + Group.str(), IsVersion2))
        Least = std::min(*Cores, Least.value_or(*Cores));
      if (!Group.contains('/'))
        break;
    }
  }
  return Least;
}

unsigned usableCores() {
  static const std::optional<unsigned> Quota = coresOfQuota();
  cpu_set_t Allowed;
  const unsigned Cores =
      sched_getaffinity(0, sizeof(Allowed), &Allowed) == 0
          ? CPU_COUNT(&Allowed)
          : std::max(1U, std::thread::hardware_concurrency());
  return std::min(Cores, Quota.value_or(Cores));
}

} // namespace offload
