// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Images.h"

#include <filesystem>
#include <fstream>
#include <sstream>
#include <sys/auxv.h>

namespace offload::test {

std::string programPath() {
  // /proc/self/exe would name the loader that a launcher has started it with.
  static const std::string Path = std::filesystem::canonical(
      reinterpret_cast<const char *>(getauxval(AT_EXECFN)));
  return Path;
}

std::string programFolder() {
  return std::filesystem::path(programPath()).parent_path();
}

std::string readImage(const std::string &Name) {
  std::string Path = programFolder() + "/images/";
  if (const char *Set = std::getenv("OFFLOAD_TEST_IMAGES");
      Set && Name.ends_with(".bin"))
    Path += Set + std::string("/");
  Path += Name;
  std::ostringstream Bytes;
  if (!(Bytes << std::ifstream(Path, std::ios::binary).rdbuf()))
    throw std::runtime_error("cannot read " + Path);
  return Bytes.str();
}

} // namespace offload::test
