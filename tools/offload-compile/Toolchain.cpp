// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Toolchain.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace offload::compiler {
namespace {

/// The first that can be run; a name without a slash is looked for in PATH.
std::string firstProgram(ArrayRef<std::string> Candidates) {
  for (const std::string &Name : Candidates)
    if (!Name.empty())
      if (ErrorOr<std::string> Path = sys::findProgramByName(Name);
          Path && sys::fs::can_execute(*Path))
        return *Path;
  return "";
}

std::string underVariable(StringRef Variable, StringRef Rest) {
  std::string Root = sys::Process::GetEnv(Variable).value_or("");
  return Root.empty() ? "" : Root + Rest.str();
}

/// The first of \p Paths that exists, from the folder of a program.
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

} // namespace

Expected<Toolchain> Toolchain::find(StringRef Clang, StringRef Ptxas) {
  for (StringRef Chosen : {Clang, Ptxas})
    if (!Chosen.empty() && firstProgram(Chosen.str()).empty())
      return createStringError("'" + Chosen + "' is not a program");

  Toolchain Tools;
  Tools.Clang = firstProgram({Clang.str(), OFFLOAD_CLANG, "clang-22"});
  if (Tools.Clang.empty())
    return createStringError(
        "clang 22 was not found; install it, or name it with --clang");
  Tools.Lld = findBeside(Tools.Clang, {"ld.lld"});
  Tools.Ptxas =
      firstProgram({Ptxas.str(), underVariable("CUDA_HOME", "/bin/ptxas"),
                    underVariable("CUDA_PATH", "/bin/ptxas"), "ptxas",
                    "/usr/local/cuda/bin/ptxas", "/opt/cuda/bin/ptxas"});
  // NVIDIA's layout, and Debian's.
  Tools.Libdevice = findBeside(
      Tools.Ptxas, {"../nvvm/libdevice/libdevice.10.bc",
                    "../lib/nvidia-cuda-toolkit/libdevice/libdevice.10.bc"});
  Tools.OCML = findOCML(Tools.Clang);
  return Tools;
}

Error runProgram(ArrayRef<std::string> Command, StringRef Log) {
  std::optional<StringRef> Redirects[3];
  if (!Log.empty())
    Redirects[1] = Redirects[2] = Log;
  std::string Problem;
  int Status =
      sys::ExecuteAndWait(Command.front(), to_vector_of<StringRef>(Command),
                          std::nullopt, Redirects, 0, 0, &Problem);
  if (Status == 0)
    return Error::success();
  return createStringError(sys::path::filename(Command.front()) + " failed" +
                           (Problem.empty() ? "" : ": ") + Problem);
}

Expected<std::string> readFile(StringRef Path) {
  auto Buffer = MemoryBuffer::getFile(Path);
  if (!Buffer)
    return createFileError(Path, Buffer.getError());
  return (*Buffer)->getBuffer().str();
}

Error writeFile(StringRef Path, StringRef Bytes) {
  // LLVM's temporary files put a random digit for each % of their folder, too.
  if (!sys::path::parent_path(Path).contains('%'))
    return writeToOutput(Path, [&](raw_ostream &Stream) {
      Stream << Bytes;
      return Error::success();
    });
  std::string Draft =
      (Path + ".tmp" + Twine(sys::Process::GetRandomNumber())).str();
  std::error_code Code;
  raw_fd_ostream Stream(Draft, Code, sys::fs::CD_CreateNew);
  if (Code)
    return createFileError(Path, Code);
  FileRemover Remover(Draft);
  Stream << Bytes;
  Stream.close();
  Code = Stream.has_error() ? Stream.error() : sys::fs::rename(Draft, Path);
  Stream.clear_error();
  return Code ? createFileError(Path, Code) : Error::success();
}

Error ScratchFolder::create() {
  SmallString<128> Prefix, Created;
  sys::path::system_temp_directory(/*erasedOnReboot=*/true, Prefix);
  // For the same reason, lld cannot write there.
  if (Prefix.str().contains('%'))
    Prefix = "/tmp";
  sys::path::append(Prefix, "offload-compile");
  if (std::error_code Code = sys::fs::make_absolute(Prefix))
    return createFileError(Prefix, Code);
  if (std::error_code Code = sys::fs::createUniqueDirectory(Prefix, Created))
    return createFileError("creating a temporary folder", Code);
  Path = Created.str();
  return Error::success();
}

void ScratchFolder::remove() {
  if (!Path.empty())
    consumeError(errorCodeToError(sys::fs::remove_directories(Path)));
}

std::string ScratchFolder::file(StringRef Name) const {
  return Path + "/" + Name.str();
}

} // namespace offload::compiler
