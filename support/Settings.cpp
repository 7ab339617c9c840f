// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Settings.h"

#include "llvm/ADT/StringSwitch.h"

#include <cstdlib>

namespace offload {
namespace {

constexpr uint64_t MaxThreads = 4096;

/// An unset variable reads as an empty one.
StringRef valueOf(const char *Name) {
  return StringRef(std::getenv(Name)).trim();
}

Error readFlag(const char *Name, bool &Flag) {
  StringRef Text = valueOf(Name);
  std::optional<bool> Value =
      llvm::StringSwitch<std::optional<bool>>(Text.lower())
          .Cases({"1", "true", "on", "yes"}, true)
          .Cases({"", "0", "false", "off", "no"}, false)
          .Default(std::nullopt);
  if (!Value)
    return makeError(OL_ERRC_INVALID_VALUE,
                     "{0} is '{1}', but must be 1, true, on, yes, 0, false, "
                     "off or no",
                     Name, Text);
  Flag = *Value;
  return Error::success();
}

Error readBytes(const char *Name, std::optional<uint64_t> &Bytes) {
  StringRef Text = valueOf(Name);
  if (Text.empty())
    return Error::success();
  StringRef Unit = Text;
  uint64_t Count = 0;
  bool Malformed = Unit.consumeInteger(10, Count);
  int Shift = llvm::StringSwitch<int>(Unit.trim().lower())
                  .Cases({"", "b"}, 0)
                  .Cases({"k", "kb", "kib"}, 10)
                  .Cases({"m", "mb", "mib"}, 20)
                  .Cases({"g", "gb", "gib"}, 30)
                  .Default(-1);
  if (Malformed || Shift < 0 || Count > (UINT64_MAX >> Shift))
    return makeError(OL_ERRC_INVALID_VALUE,
                     "{0} is '{1}', but must be a number of bytes, which K, M "
                     "or G may follow",
                     Name, Text);
  Bytes = Count << Shift;
  return Error::success();
}

Error readCount(const char *Name, std::optional<uint64_t> &Value,
                uint64_t Most = MaxThreads) {
  StringRef Text = valueOf(Name);
  if (Text.empty())
    return Error::success();
  uint64_t Count = 0;
  if (Text.getAsInteger(10, Count) || Count == 0 || Count > Most)
    return makeError(OL_ERRC_INVALID_VALUE,
                     "{0} is '{1}', but must be a number from 1 to {2}", Name,
                     Text, Most);
  Value = Count;
  return Error::success();
}

/// \p Names are in the order of the enumerators.
template <typename T>
Error readChoice(const char *Name, const std::array<StringRef, 3> &Names,
                 T &Value) {
  StringRef Text = valueOf(Name);
  if (Text.empty())
    return Error::success();
  const auto *Found = llvm::find(Names, Text.lower());
  if (Found == Names.end())
    return makeError(OL_ERRC_INVALID_VALUE,
                     "{0} is '{1}', but must be {2}, {3} or {4}", Name, Text,
                     Names[0], Names[1], Names[2]);
  Value = T(Found - Names.begin());
  return Error::success();
}

/// XDG's specification has relative paths in its variables ignored.
std::string cacheFolder() {
  if (StringRef Chosen = valueOf("OFFLOAD_CACHE_DIR"); !Chosen.empty())
    return Chosen.str();
  if (StringRef Base = valueOf("XDG_CACHE_HOME"); Base.starts_with("/"))
    return Base.str() + "/liboffload/images";
  StringRef Home = valueOf("HOME");
  return Home.starts_with("/") ? Home.str() + "/.cache/liboffload/images" : "";
}

} // namespace

Expected<Settings> Settings::fromEnvironment() {
  Settings Read;
  Read.Trace = std::getenv("OFFLOAD_TRACE") != nullptr;
  Read.TimelinePath = valueOf("OFFLOAD_TIMELINE");
  if (Error Err = readFlag("OFFLOAD_FORCE_BLOCKING", Read.ForceBlocking))
    return Err;
  if (const StringRef Mode = valueOf("OFFLOAD_BATCHING");
      Mode.equals_insensitive("eager")) {
    Read.Batching = BatchingMode::Eager;
  } else if (bool IsOn = true; !Mode.empty()) {
    if (Error Err = readFlag("OFFLOAD_BATCHING", IsOn))
      return Err;
    Read.Batching = IsOn ? BatchingMode::On : BatchingMode::Off;
  }
  if (Error Err = readBytes("OFFLOAD_POOL_LIMIT", Read.PoolLimit))
    return Err;
  Read.CacheFolder = cacheFolder();
  if (Error Err = readBytes("OFFLOAD_CACHE_LIMIT", Read.CacheLimit))
    return Err;
  if (Error Err = readCount("OFFLOAD_COPY_THREADS", Read.CopyThreads))
    return Err;
  if (Error Err = readCount("OFFLOAD_HOST_THREADS", Read.HostThreads))
    return Err;
  if (Error Err = readChoice("OFFLOAD_HOST_ISA", {"baseline", "avx2", "avx512"},
                             Read.WidestHostISA))
    return Err;
  if (Error Err = readBytes("LIBOMPTARGET_STACK_SIZE", Read.DeviceStackSize))
    return Err;
  if (Error Err = readBytes("LIBOMPTARGET_HEAP_SIZE", Read.DeviceHeapSize))
    return Err;
  if (Error Err = readBytes("OFFLOAD_PRINTF_SIZE", Read.PrintfSize))
    return Err;
  if (Error Err = readCount("LIBOMPTARGET_AMDGPU_NUM_HSA_QUEUES",
                            Read.AMDGPURings, 128))
    return Err;
  if (Error Err = readCount("LIBOMPTARGET_AMDGPU_HSA_QUEUE_SIZE",
                            Read.AMDGPURingSize, 1 << 17))
    return Err;
  if (Error Err = readChoice("LIBOMPTARGET_LEVEL_ZERO_COMMAND_MODE",
                             {"inorder", "async", "sync"}, Read.LevelZeroMode))
    return Err;
  return Read;
}

} // namespace offload
