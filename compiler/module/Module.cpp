// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The half of the compiler module that the application loads. LLVM crashes,
// prints or exits on some input, and has state that the whole process shares,
// so it runs in the other half: a worker process for each miss of the cache.

#include "base/Tools.h"
#include "image/ByteRange.h"
#include "image/CompilerABI.h"
#include "module/Child.h"
#include "module/DiskCache.h"
#include "module/WorkerProtocol.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"
#include "llvm/TargetParser/Host.h"

#include <dlfcn.h>

using namespace llvm;

namespace offload::compiler {
namespace {

struct Job {
  StringRef Bitcode;
  std::string Worker, Product, Processor, MathsLibrary;
};

struct Outcome {
  ol_errc_t Code;
  /// The image, or the sentence of a failure.
  std::string Bytes;
};

std::string workerPath() {
  Dl_info Own = {};
  dladdr(reinterpret_cast<void *>(&workerPath), &Own);
  return (sys::path::parent_path(Own.dli_fname) + "/" + WorkerName).str();
}

std::string mathsLibraryFor(StringRef Product) {
  if (Product == compiler_abi::PTX)
    return findLibdevice(findPtxas());
  return Product == compiler_abi::CodeObject ? findOCML(OFFLOAD_CLANG) : "";
}

std::string digestOfFile(StringRef Path) {
  auto File = MemoryBuffer::getFile(Path, /*IsText=*/false,
                                    /*RequiresNullTerminator=*/false);
  return File ? bytesOf(
                    xxh3_128bits(arrayRefFromStringRef((*File)->getBuffer())))
                    .str()
              : "";
}

/// Of the one that the worker would load, which is too large to read.
std::string stampOfLLVM() {
  SmallVector<StringRef> Folders;
  StringRef(std::getenv("LD_LIBRARY_PATH"))
      .split(Folders, ':', -1, /*KeepEmpty=*/false);
  Folders.push_back(OFFLOAD_LLVM_LIBDIR);
  for (StringRef Folder : Folders)
    if (sys::fs::file_status File;
        !sys::fs::status(Folder + "/" OFFLOAD_LLVM_SONAME, File))
      return utostr(File.getSize()) + " " +
             itostr(sys::toTimeT(File.getLastModificationTime()));
  return "";
}

/// Machines of several kinds may share a home folder.
std::string describeThisProcessor() {
  std::vector<std::string> Words = {sys::getHostCPUName().str()};
  for (const auto &[Feature, IsPresent] : sys::getHostCPUFeatures())
    if (IsPresent)
      Words.push_back(Feature.str());
  sort(Words);
  return join(Words, " ");
}

DiskCache::Key keyOf(const Job &Wanted) {
  BLAKE3 Hash;
  auto Add = [&](StringRef Field) {
    Hash.update(bytesOf(uint64_t(Field.size())));
    Hash.update(Field);
  };
  Add(Wanted.Bitcode);
  Add(Wanted.Product);
  Add(Wanted.Processor);
  if (Wanted.Processor == compiler_abi::ThisProcessor) {
    // Asking is slow in a virtual machine. Other threads may outlast exit.
    static const std::string &Description =
        *new std::string(describeThisProcessor());
    Add(Description);
  }
  Add(digestOfFile(Wanted.Worker));
  Add(stampOfLLVM());
  Add(digestOfFile(Wanted.MathsLibrary));
  return Hash.final();
}

Outcome runWorker(const Job &Wanted) {
  ErrorOr<EndedChild> Ended =
      runChild({Wanted.Worker, WorkerVersion, Wanted.Product, Wanted.Processor,
                Wanted.MathsLibrary},
               Wanted.Bitcode);
  if (!Ended && !sys::fs::can_execute(Wanted.Worker))
    return {OL_ERRC_HOST_TOOL_NOT_FOUND,
            "the compiler module lacks the program " + Wanted.Worker +
                "; install it"};
  if (!Ended)
    return {OL_ERRC_OUT_OF_RESOURCES,
            "starting " + Wanted.Worker + ": " + Ended.getError().message()};
  std::optional<ReplyHeader> Header = readAt<ReplyHeader>(Ended->Output, 0);
  if (!Header)
    return {OL_ERRC_HOST_TOOL_NOT_FOUND,
            "the compiler module did not start; install LLVM "
            "22's " OFFLOAD_LLVM_SONAME " (" +
                Ended->explain() + ")"};
  std::string Bytes = Ended->Output.substr(sizeof(ReplyHeader));
  if (Header->IsFinal)
    return {Header->Code, std::move(Bytes)};
  const char *Start =
      Header->Code == OL_ERRC_INVALID_BINARY
          ? "the bitcode is damaged, and stopped LLVM's reader: "
          : "the compiler stopped: ";
  return {Header->Code, Start + Ended->explain() + Bytes};
}

Outcome obtainImage(const Job &Wanted, const DiskCache &Cache) {
  if (!Cache.isUsable())
    return runWorker(Wanted);
  const DiskCache::Key Key = keyOf(Wanted);
  if (std::optional<std::string> Image = Cache.find(Key))
    return {OL_ERRC_SUCCESS, std::move(*Image)};
  Outcome Made = runWorker(Wanted);
  if (Made.Code == OL_ERRC_SUCCESS)
    Cache.store(Key, Made.Bytes);
  return Made;
}

} // namespace
} // namespace offload::compiler

ol_errc_t offloadCompileV1(const offload::compiler_abi::Request *Request) {
  using namespace offload::compiler;
  const Outcome Result =
      obtainImage({{Request->Bitcode, Request->BitcodeSize},
                   workerPath(),
                   Request->Product,
                   Request->Processor,
                   mathsLibraryFor(Request->Product)},
                  DiskCache(Request->CacheFolder, Request->CacheLimit));
  Request->Receive(Request->Receiver, Result.Bytes.data(), Result.Bytes.size());
  return Result.Code;
}
