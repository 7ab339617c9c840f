// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Containers.h"

#include "Concat.h"
#include "Limits.h"

#include <algorithm>
#include <cstring>
#include <elf.h>
#include <vector>

namespace fakecuda {
namespace {

/// Reads as zeros beyond its end, since the magic number may be a coincidence.
class Record {
public:
  /// Empty unless \p Bytes starts with one.
  explicit Record(std::string_view Start) : Bytes(Start) {
    const uint64_t Size = wordAt(8);
    Entry = wordAt(16);
    const bool IsValid = Bytes.starts_with(ContainerMagic) &&
                         Size <= Bytes.size() && Entry < Size;
    Bytes = Bytes.substr(0, IsValid ? Size : 0);
  }

  size_t size() const { return Bytes.size(); }
  std::string_view image() const {
    return from(wordAt(Entry + 24)).substr(0, wordAt(Entry + 32));
  }

  /// The records in its container. Other tools than ours do not say.
  size_t containerLength() const {
    const uint64_t Count = std::min<uint64_t>(wordAt(Entry + 16), size() / 16);
    for (uint64_t Index = 0; Index < Count; ++Index) {
      const uint64_t Pair = wordAt(Entry + 8) + Index * 16;
      if (stringAt(wordAt(Pair)) == "liboffload-images")
        return std::strtoul(stringAt(wordAt(Pair + 8)).c_str(), nullptr, 10);
    }
    return SIZE_MAX;
  }

private:
  std::string_view from(uint64_t Offset) const {
    return Bytes.substr(std::min<uint64_t>(Offset, size()));
  }
  uint64_t wordAt(uint64_t Offset) const {
    uint64_t Word = 0;
    from(Offset).copy(reinterpret_cast<char *>(&Word), sizeof(Word));
    return Word;
  }
  std::string stringAt(uint64_t Offset) const {
    return std::string(from(Offset).substr(0, from(Offset).find('\0')));
  }

  std::string_view Bytes;
  uint64_t Entry = 0;
};

/// Takes a container from the start of \p Bytes, and gives its images.
std::vector<std::string_view> takeContainer(std::string_view &Bytes) {
  std::vector<std::string_view> Images;
  const size_t Length = Record(Bytes).containerLength();
  for (Record Next(Bytes); Next.size() != 0 && Images.size() < Length;
       Next = Record(Bytes)) {
    Images.push_back(Next.image());
    Bytes.remove_prefix(
        std::min(Bytes.find_first_not_of('\0', Next.size()), Bytes.size()));
  }
  return Images;
}

std::optional<std::string>
bestSource(const std::vector<std::string_view> &Images) {
  std::optional<std::string> Found;
  for (const std::string_view Image : Images) {
    const size_t Target = Image.find("\n.target sm_");
    if (Target != std::string_view::npos && !Image.starts_with(ELFMAG) &&
        (!Found || Image.substr(Target).starts_with(
                       concat("\n.target sm_", limits::Architecture))))
      Found = Image.substr(0, Image.find('\0'));
  }
  return Found;
}

} // namespace

std::optional<std::string> sourceInContainer(std::string_view Bytes,
                                             std::string_view Image) {
  while (const void *Start =
             memmem(Bytes.data(), Bytes.size(), ContainerMagic.data(),
                    ContainerMagic.size())) {
    Bytes.remove_prefix(static_cast<const char *>(Start) - Bytes.data());
    const std::vector<std::string_view> Images = takeContainer(Bytes);
    if (Images.empty())
      Bytes.remove_prefix(ContainerMagic.size());
    for (const std::string_view Each : Images)
      if (Each.find(Image) != std::string_view::npos)
        if (std::optional<std::string> Source = bestSource(Images))
          return Source;
  }
  return std::nullopt;
}

} // namespace fakecuda
