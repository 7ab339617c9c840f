// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Cores.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

#include <atomic>
#include <bit>
#include <fcntl.h>
#include <sched.h>
#include <thread>
#include <unistd.h>

using llvm::StringRef;

namespace offload {
namespace {

/// A cpu_set_t. It has no lock, which a fork could leave held.
constinit std::atomic<uint64_t> KnownCores[sizeof(cpu_set_t) / 8];

/// Empty if the machine has more cores than a set does.
cpu_set_t processCores() {
  uint64_t Words[std::size(KnownCores)] = {};
  auto *Set = reinterpret_cast<cpu_set_t *>(Words);
  for (pid_t Thread : {0, getpid()}) {
    sched_getaffinity(Thread, sizeof(Words), Set);
    for (auto [Known, Word] : llvm::zip(KnownCores, Words))
      Word |= Known.fetch_or(Word, std::memory_order_relaxed);
  }
  return std::bit_cast<cpu_set_t>(Words);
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

std::string readSmallFile(const std::string &Path, size_t MaxSize) {
  const int File = open(Path.c_str(), O_RDONLY | O_CLOEXEC);
  if (File < 0)
    return "";
  std::string Text(MaxSize, '\0');
  Text.resize(std::max<ssize_t>(read(File, Text.data(), MaxSize), 0));
  close(File);
  return Text;
}

std::optional<unsigned> coresOfQuota(const std::string &Root) {
  std::optional<unsigned> Least;
  const std::string Memberships = readSmallFile(Root + "/proc/self/cgroup");
  for (StringRef Entry : llvm::split(Memberships, '\n')) {
    auto [Controllers, Group] = Entry.split(':').second.split(':');
    const bool IsVersion2 = Entry.starts_with("0::");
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

void noteProcessCores() {
  llvm::fill(KnownCores, 0);
  processCores();
}

unsigned usableCores() {
  static const std::optional<unsigned> Quota = coresOfQuota();
  const cpu_set_t Allowed = processCores();
  unsigned Cores = CPU_COUNT(&Allowed);
  if (Cores == 0)
    Cores = std::max(1U, std::thread::hardware_concurrency());
  return std::min(Cores, Quota.value_or(Cores));
}

void unpinThisThread() {
  const cpu_set_t Allowed = processCores();
  sched_setaffinity(0, sizeof(Allowed), &Allowed);
}

} // namespace offload
