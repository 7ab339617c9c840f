// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "base/Tools.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace offload::compiler {
namespace {

std::string underVariable(StringRef Variable, StringRef Rest) {
  std::string Root = sys::Process::GetEnv(Variable).value_or("");
  return Root.empty() ? "" : Root + Rest.str();
}

} // namespace

std::string firstProgram(ArrayRef<std::string> Candidates) {
  for (const std::string &Name : Candidates)
    if (!Name.empty())
      if (ErrorOr<std::string> Path = sys::findProgramByName(Name);
          Path && sys::fs::can_execute(*Path))
        return *Path;
  return "";
}

std::string findBeside(StringRef Program, ArrayRef<StringRef> Paths) {
  SmallString<128> Real;
  if (Program.empty() || sys::fs::real_path(Program, Real))
    return "";
  for (StringRef Path : Paths)
    if (std::string Full = (sys::path::parent_path(Real) + "/" + Path).str();
        sys::fs::exists(Full))
      return Full;
  return "";
}

std::string findPtxas() {
  return firstProgram({underVariable("CUDA_HOME", "/bin/ptxas"),
                       underVariable("CUDA_PATH", "/bin/ptxas"), "ptxas",
                       "/usr/local/cuda/bin/ptxas", "/opt/cuda/bin/ptxas"});
}

/// In NVIDIA's layout, or Debian's.
std::string findLibdevice(StringRef Ptxas) {
  return findBeside(Ptxas,
                    {"../nvvm/libdevice/libdevice.10.bc",
                     "../lib/nvidia-cuda-toolkit/libdevice/libdevice.10.bc"});
}

/// In ROCm's layout, Debian's for this clang, or Debian 12's. ROCM_PATH is the
/// only place if it is set.
std::string findOCML(StringRef Clang) {
  constexpr StringRef InROCm = "/amdgcn/bitcode/ocml.bc";
  std::vector<std::string> Paths = {underVariable("ROCM_PATH", InROCm)};
  if (Paths.front().empty())
    Paths = {"/opt/rocm" + InROCm.str(),
             findBeside(Clang, {"../lib/clang/22" + InROCm.str()}),
             "/usr/lib/x86_64-linux-gnu" + InROCm.str(),
             "/usr/lib/aarch64-linux-gnu" + InROCm.str()};
  for (const std::string &Path : Paths)
    if (sys::fs::exists(Path))
      return Path;
  return "";
}

} // namespace offload::compiler
