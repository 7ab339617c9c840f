// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The index has a line with the target, one with the features that were left
// out, and one for each seed.

#include "kernels/generated/runner/ImageFolder.h"

#include "kernels/generated/runner/Compiler.h"

#include <sstream>

namespace offload::test::generated {
namespace {

constexpr const char *IndexName = "index.txt";

} // namespace

ImageFolder::ImageFolder(std::filesystem::path Path, std::string Target,
                         Features Without)
    : Target(std::move(Target)), Without(Without), Path(std::move(Path)) {}

ImageFolder::ImageFolder(std::filesystem::path Folder)
    : Path(std::move(Folder)) {
  std::istringstream Index(readFile(Path / IndexName));
  std::string LeftOut;
  std::getline(std::getline(Index, Target), LeftOut);
  Without = featuresNamed(LeftOut);
  uint64_t Seed = 0;
  for (Entry Next; Index >> Seed >> Next.SourceChecksum >> Next.ImageName;)
    Entries[Seed] = Next;
}

std::vector<uint64_t> ImageFolder::seeds() const {
  std::vector<uint64_t> Seeds;
  Seeds.reserve(Entries.size());
  for (const auto &[Seed, Listed] : Entries)
    Seeds.push_back(Seed);
  return Seeds;
}

void ImageFolder::write(std::span<const Case> Cases) {
  std::map<const std::string *, std::string> Names;
  for (const Case &Each : Cases) {
    if (!Each.Image)
      continue;
    const auto [Name, IsNew] = Names.emplace(
        Each.Image.get(), std::to_string(Each.Tree.Seed) + ".bin");
    if (IsNew)
      writeFile(Path / Name->second, *Each.Image);
    Entries[Each.Tree.Seed] = {checksumOf(Each.Source), Name->second};
  }
  std::ostringstream Index;
  Index << Target << "\n" << namesOf(Without) << "\n";
  for (const auto &[Seed, Listed] : Entries)
    Index << Seed << " " << Listed.SourceChecksum << " " << Listed.ImageName
          << "\n";
  writeFile(Path / IndexName, Index.str());
}

void ImageFolder::read(std::span<Case> Cases) const {
  std::map<std::string, std::shared_ptr<const std::string>> Images;
  for (Case &Each : Cases) {
    const Entry &Listed = Entries.at(Each.Tree.Seed);
    if (Listed.SourceChecksum != checksumOf(Each.Source))
      throw std::runtime_error("another version of the generator wrote " +
                               Path.string());
    auto &Image = Images[Listed.ImageName];
    if (!Image)
      Image = std::make_shared<std::string>(readFile(Path / Listed.ImageName));
    Each.Image = Image;
  }
}

uint64_t checksumOf(std::string_view Text) {
  uint64_t Sum = 0xcbf29ce484222325;
  for (const unsigned char Each : Text)
    Sum = (Sum ^ Each) * 0x100000001b3;
  return Sum;
}

} // namespace offload::test::generated
