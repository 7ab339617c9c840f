// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The functions that the driver gives to kernels.

#include "Concat.h"
#include "ptx/Warp.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

namespace fakecuda::ptx {
namespace {

template <typename T> std::string format(const std::string &Pattern, T Value) {
  std::string Text(
      std::max(std::snprintf(nullptr, 0, Pattern.c_str(), Value), 0), '\0');
  std::snprintf(Text.data(), Text.size() + 1, Pattern.c_str(), Value);
  return Text;
}

/// Expands a format of `vprintf`.
class Formatter {
public:
  using NextValueFn = std::function<uint64_t(unsigned Size)>;
  using ReadStringFn = std::function<std::string(uint64_t, size_t MaxLength)>;

  Formatter(std::string_view Format, NextValueFn NextValue,
            ReadStringFn ReadString)
      : Rest(Format), NextValue(std::move(NextValue)),
        ReadString(std::move(ReadString)) {}

  std::string expand() {
    std::string Text;
    for (;;) {
      Text += take(Rest.find('%'));
      if (Rest.empty())
        return Text;
      Text += expandConversion();
    }
  }

private:
  std::string_view take(size_t Length) {
    const std::string_view Taken = Rest.substr(0, Length);
    Rest.remove_prefix(Taken.size());
    return Taken;
  }
  std::string takeAll(const char *Letters) {
    return std::string(take(Rest.find_first_not_of(Letters)));
  }
  std::string takeCount() {
    if (!Rest.starts_with('*'))
      return takeAll("0123456789");
    take(1);
    return std::to_string(static_cast<int32_t>(NextValue(4)));
  }

  std::string expandConversion() {
    const std::string_view Start = Rest;
    std::string Pattern(take(1));
    Pattern += takeAll("#0- +");
    Pattern += takeCount();
    size_t Precision = SIZE_MAX;
    if (Rest.starts_with('.')) {
      take(1);
      // A negative one counts as none.
      if (const std::string Count = takeCount(); !Count.starts_with('-')) {
        Precision = std::strtoull(Count.c_str(), nullptr, 10);
        Pattern += "." + Count;
      }
    }
    const std::string Length = takeAll("hljzt");
    const std::string Kind(take(1));
    const auto Is = [&](const char *Letters) {
      return Kind.find_first_of(Letters) == 0;
    };
    if (Is("diouxX") && !Length.empty() && Length[0] != 'h')
      return format(Pattern + "ll" + Kind,
                    static_cast<long long>(NextValue(8)));
    if (Is("diouxXc"))
      return format(Pattern + Length + Kind, static_cast<int>(NextValue(4)));
    if (Is("aAeEfFgG"))
      return format(Pattern + Kind, std::bit_cast<double>(NextValue(8)));
    if (Is("p"))
      return format(Pattern + Kind, reinterpret_cast<void *>(NextValue(8)));
    if (Is("s"))
      return format(Pattern + Kind,
                    ReadString(NextValue(8), Precision).c_str());
    return Is("%") ? Kind
                   : std::string(Start.substr(0, Start.size() - Rest.size()));
  }

  std::string_view Rest;
  NextValueFn NextValue;
  ReadStringFn ReadString;
};

std::string coordinates(const Shape &Point) {
  return concat('[', Point[0], ',', Point[1], ',', Point[2], ']');
}

} // namespace

std::string Warp::readString(const Instruction &I, unsigned Lane,
                             uint64_t Address, size_t MaxLength) {
  if (Address == 0)
    return "(null)";
  std::string Text;
  while (Text.size() < MaxLength) {
    const auto Letter = static_cast<char>(loadGeneric(I, Lane, Address++, 1));
    if (Letter == '\0')
      break;
    Text += Letter;
  }
  return Text;
}

/// Gives the number of values, not of characters.
uint64_t Warp::print(const Instruction &I, unsigned Lane, uint64_t Format,
                     uint64_t Values) {
  if (Format == 0)
    return -1;
  uint64_t Count = 0;
  const auto NextValue = [&](unsigned Size) {
    ++Count;
    Values = alignUp(Values, Size) + Size;
    return loadGeneric(I, Lane, Values - Size, Size);
  };
  const auto ReadString = [&](uint64_t Address, size_t MaxLength) {
    return readString(I, Lane, Address, MaxLength);
  };
  const std::string Text =
      Formatter(readString(I, Lane, Format), NextValue, ReadString).expand();
  std::fwrite(Text.data(), 1, Text.size(), stdout);
  std::fflush(stdout);
  return Count;
}

void Warp::reportAssertion(const Instruction &I, unsigned Lane,
                           const uint64_t *Arguments) {
  const std::string Text = concat(
      readString(I, Lane, Arguments[1]), ':', Arguments[2], ": ",
      readString(I, Lane, Arguments[3]), ": block: ", coordinates(BlockId),
      ", thread: ", coordinates(threadId(Lane)), " Assertion `",
      readString(I, Lane, Arguments[0]), "` failed.\n");
  std::fputs(Text.c_str(), stderr);
}

void Warp::callSystem(const Instruction &I, SystemCall Service, unsigned Lane) {
  uint64_t Arguments[5] = {}, Result = 0;
  for (size_t Each = 0;
       Each < std::min(I.Arguments.size(), std::size(Arguments)); ++Each)
    std::memcpy(&Arguments[Each], slot(*Current, Lane, I.Arguments[Each]),
                std::min(I.Arguments[Each].Size, 8U));
  if (Service == SystemCall::Print)
    Result = print(I, Lane, Arguments[0], Arguments[1]);
  else if (Service == SystemCall::FailAssertion)
    reportAssertion(I, Lane, Arguments);
  else if (Service == SystemCall::Allocate)
    Result = Global.allocate(Arguments[0]);
  else if (Arguments[0] != 0 && !Global.release(Arguments[0]))
    fault(Fault::IllegalAddress, I, "free got no block of the heap");
  for (const FrameSlot To : I.Results)
    std::memcpy(slot(*Current, Lane, To), &Result, std::min(To.Size, 8U));
}

} // namespace fakecuda::ptx
