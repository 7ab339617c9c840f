// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "device/ErrorStore.h"

#include <array>
#include <map>

namespace offload {
namespace {

constexpr size_t MaxTextSize = size_t(64) << 10;
constexpr size_t BytesPerEntry = 128;
constexpr size_t RoomForCalls = size_t(8) << 20;
constexpr size_t RoomForFailures = size_t(8) << 20;

constexpr auto WithoutDetails = [] {
  std::array<ol_error_struct_t, OL_ERRC_LAST> Errors = {};
  for (size_t Code = 0; Code < Errors.size(); ++Code)
    Errors[Code] = {static_cast<ol_errc_t>(Code),
                    "no details: this process has already met too many "
                    "different errors"};
  return Errors;
}();

struct Store {
  std::map<std::pair<ol_errc_t, std::string>, ol_error_struct_t> Errors;
  size_t CallRoom = RoomForCalls;
  size_t FailureRoom = RoomForFailures;
};

constinit Mutex<Rank::ErrorStore> Lock;

} // namespace

ol_result_t storeError(ol_errc_t Code, StringRef Text, ErrorScope Scope) {
  std::pair Key(Code, Text.take_front(MaxTextSize).str());
  std::lock_guard Guard(Lock);
  // Never destroyed: callers keep errors, also in their exit handlers.
  static Store &Stored = *new Store;
  if (auto Known = Stored.Errors.find(Key); Known != Stored.Errors.end())
    return &Known->second;

  size_t &Room =
      Scope == ErrorScope::Call ? Stored.CallRoom : Stored.FailureRoom;
  size_t Cost = Key.second.size() + BytesPerEntry;
  if (Cost > Room)
    return &WithoutDetails[Code];
  Room -= Cost;
  auto Entry = Stored.Errors.try_emplace(std::move(Key)).first;
  Entry->second = {Code, Entry->first.second.c_str()};
  return &Entry->second;
}

Mutex<Rank::ErrorStore> &errorStoreLock() { return Lock; }

const char *nameOf(ol_errc_t Code) {
  switch (Code) {
#include "api/ErrorNames.inc"
  default:
    return nullptr;
  }
}

} // namespace offload
