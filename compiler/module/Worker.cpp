// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The half of the compiler module that links libLLVM. It makes one image.

#include "base/Tools.h"
#include "image/CompilerABI.h"
#include "module/Child.h"
#include "module/Files.h"
#include "module/Retarget.h"
#include "module/WorkerProtocol.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/Path.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

using namespace llvm;
using namespace offload;
using namespace offload::compiler;

namespace {

constexpr size_t MaxSentence = 2000;

/// It is written so that the module can read it whenever the process ends.
class Reply {
public:
  /// From now on, a failure has this code, and its sentence this start. If the
  /// process dies, the sentence ends in \p Suspects.
  void enter(ol_errc_t Code, const char *Start, StringRef Suspects = "") {
    Stage = {Code, false};
    Preface = Start;
    write(Stage, Suspects);
  }

  [[noreturn]] void finish(ol_errc_t Code, StringRef Bytes) const {
    std::_Exit(write({Code, true}, Bytes) ? EXIT_SUCCESS : EXIT_FAILURE);
  }
  [[noreturn]] void fail(StringRef Reason) const {
    finish(Stage.Code, Preface + Reason.trim().take_front(MaxSentence).str());
  }
  template <typename T> T valueOrFail(Expected<T> Result) const {
    if (!Result)
      fail(toString(Result.takeError()));
    return std::move(*Result);
  }

private:
  bool write(const ReplyHeader &Header, StringRef Bytes) const {
    return File.writeAt(sizeof(Header), Bytes) &&
           ftruncate(File.get(), sizeof(Header) + Bytes.size()) == 0 &&
           File.writeAt(0, bytesOf(Header));
  }

  const OpenFile File{STDOUT_FILENO};
  ReplyHeader Stage = {};
  const char *Preface = "";
};

class ScopedLimit {
public:
  ScopedLimit(int Resource, rlim_t Most) : Resource(Resource) {
    getrlimit(Resource, &Before);
    const rlimit Lower = {std::min(Most, Before.rlim_cur), Before.rlim_max};
    setrlimit(Resource, &Lower);
  }
  ScopedLimit(const ScopedLimit &) = delete;
  ~ScopedLimit() { setrlimit(Resource, &Before); }

private:
  const int Resource;
  rlimit Before = {};
};

Expected<std::unique_ptr<Module>> readModule(StringRef Bytes,
                                             LLVMContext &Context) {
  // A damaged count could have the reader fill the machine's memory, or loop.
  const ScopedLimit Memory(RLIMIT_DATA,
                           (rlim_t(256) << 20) + 256 * Bytes.size());
  const ScopedLimit Seconds(RLIMIT_CPU, 10 + (Bytes.size() >> 17));
  auto M = parseBitcodeFile({Bytes, "bitcode"}, Context);
  std::string Problems;
  if (raw_string_ostream Stream(Problems); M && verifyModule(**M, &Stream))
    return createStringError(Problems);
  return M;
}

/// Given an intrinsic that the GPU lacks, a code generator may crash, or
/// complain without naming it.
std::string listSuspects(const Module &M) {
  std::vector<StringRef> Names;
  for (const Function &F : M)
    if (StringRef Name = F.getName();
        F.isTargetIntrinsic() && !F.use_empty() &&
        !Name.starts_with("llvm.amdgcn.work") &&
        !Name.starts_with("llvm.nvvm.read.ptx.sreg."))
      Names.push_back(Name);
  return Names.empty() ? ""
                       : "; the device may lack one of " + join(Names, ", ");
}

/// Empty unless this process has loaded the library.
std::string pathOfLoaded(const char *Name) {
  link_map *Object = nullptr;
  void *Handle = dlopen(Name, RTLD_LAZY | RTLD_NOLOAD);
  return Handle && dlinfo(Handle, RTLD_DI_LINKMAP,
                          static_cast<void *>(&Object)) == 0
             ? Object->l_name
             : "";
}

std::string findLinker() {
  const std::string Library = pathOfLoaded(OFFLOAD_LLVM_SONAME);
  return firstProgram(
      {(sys::path::parent_path(Library) + "/../bin/ld.lld").str(), "ld.lld-22",
       "ld.lld"});
}

Expected<std::string> linkImage(const std::string &Linker, StringRef Object,
                                bool IsForHost) {
  std::vector<std::string> Command = {
      Linker, "-shared", "--no-undefined", "--threads=1", "/proc/self/fd/0",
      "-o",   "-"};
  if (IsForHost) {
    append_values(Command, "-Bsymbolic", "--eh-frame-hdr", "-znoexecstack",
                  "--as-needed");
    // The libraries themselves, so that no development package is needed.
    for (const char *Name : {LIBM_SO, LIBC_SO, LIBGCC_S_SO, LD_SO})
      if (std::string Path = pathOfLoaded(Name); !Path.empty())
        Command.push_back(Path);
  }
  ErrorOr<EndedChild> Ended = runChild(Command, Object);
  if (!Ended)
    return createFileError(Linker, Ended.getError());
  if (Ended->Status != 0)
    return createStringError(Ended->explain());
  return std::move(Ended->Output);
}

} // namespace

int main(int Count, char **Arguments) {
  if (Count != 5) {
    errs()
        << "This is a part of liboffload's compiler module, which runs it.\n";
    return EXIT_FAILURE;
  }
  const StringRef Version = Arguments[1], Product = Arguments[2],
                  Processor = Arguments[3];
  Reply Answer;
  if (Version != WorkerVersion)
    Answer.finish(OL_ERRC_HOST_TOOL_NOT_FOUND,
                  "the compiler module's two files are of different versions");
  // The application's pipes and sockets must close when it closes them.
  syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0);
  const ScopedLimit NoCoreDump(RLIMIT_CORE, 0);
  install_fatal_error_handler(
      [](void *To, const char *Reason, bool) {
        static_cast<Reply *>(To)->fail(Reason);
      },
      &Answer);

  Answer.enter(OL_ERRC_INVALID_BINARY,
               "the bitcode is damaged, or newer than LLVM 22: ");
  LLVMContext Context;
  const std::string Bytes = OpenFile(dup(STDIN_FILENO)).readAll().value_or("");
  const std::unique_ptr<Module> M =
      Answer.valueOrFail(readModule(Bytes, Context));

  const std::string Suspects = listSuspects(*M).substr(0, MaxSentence);
  Answer.enter(OL_ERRC_COMPILE_FAILURE, "", Suspects);
  std::string Code;
  if (Error Err =
          compileBitcode(*M, Product, Processor, Arguments[4]).moveInto(Code)) {
    const std::string Reason = toString(std::move(Err));
    Answer.fail(StringRef(Reason).contains("not supported on")
                    ? Reason + Suspects
                    : Reason);
  }
  if (Product == compiler_abi::PTX)
    Answer.finish(OL_ERRC_SUCCESS, Code);

  const std::string Linker = findLinker();
  if (Linker.empty())
    Answer.finish(OL_ERRC_HOST_TOOL_NOT_FOUND,
                  "the linker ld.lld was not found beside LLVM or in PATH; "
                  "install lld 22");
  Answer.enter(OL_ERRC_LINK_FAILURE, "the linker failed: ");
  Answer.finish(OL_ERRC_SUCCESS,
                Answer.valueOrFail(linkImage(
                    Linker, Code, Product == compiler_abi::HostImage)));
}
