// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "program/CompilerModule.h"

#include "image/Formats.h"
#include "support/VendorLibrary.h"

#include "llvm/Support/Path.h"

#include <climits>
#include <dlfcn.h>
#include <link.h>

namespace offload {
namespace {

/// Of the file that holds this code, after any links.
std::string ownFolder() {
  std::string Path = "/proc/thread-self/exe";
  char Buffer[PATH_MAX];
  Dl_info Unused;
  link_map *Object = nullptr;
  if (dladdr1(reinterpret_cast<void *>(&ownFolder), &Unused,
              reinterpret_cast<void **>(&Object), RTLD_DL_LINKMAP) != 0 &&
      Object->l_name[0] != '\0') {
    Path = Object->l_name;
    // The current folder may have changed since the library was loaded.
    if (Path.front() != '/' && dlinfo(Object, RTLD_DI_ORIGIN, Buffer) == 0)
      Path = Buffer + ("/" + llvm::sys::path::filename(Path)).str();
  }
  return llvm::sys::path::parent_path(
             realpath(Path.c_str(), Buffer) ? Buffer : Path.c_str())
      .str();
}

} // namespace

Expected<CompilerModule> CompilerModule::open() {
  std::string Path = ownFolder() + "/" + compiler_abi::ModulePath;
  CompilerModule Module;
  if (void *Handle = openLibrary(Path.c_str()))
    Module.Compile = reinterpret_cast<decltype(Compile)>(
        dlsym(Handle, compiler_abi::FunctionName));
  if (Module.Compile)
    return Module;
  return makeError(OL_ERRC_HOST_TOOL_NOT_FOUND,
                   "LLVM bitcode needs the compiler module of this version of "
                   "liboffload; install it and LLVM 22, or build the source "
                   "with offload-compile ({0})",
                   StringRef(dlerror()));
}

Error CompilerModule::compile(const Settings &Config, const Image &Bitcode,
                              const ImageTarget &Target,
                              llvm::function_ref<Error(StringRef)> Read) const {
  std::string Reply;
  const compiler_abi::Request Request = {
      Bitcode.Code.begin(),
      Bitcode.Code.size(),
      bitcodeProduct(Bitcode.Target, Target.Family),
      Target.Processor.c_str(),
      Config.CacheFolder.c_str(),
      Config.CacheLimit.value_or(uint64_t(256) << 20),
      [](void *Receiver, const char *Data, size_t Size) {
        static_cast<std::string *>(Receiver)->assign(Data, Size);
      },
      &Reply};
  const ol_errc_t Code = Compile(&Request);
  return Code == OL_ERRC_SUCCESS ? Read(Reply) : makeError(Code, "{0}", Reply);
}

} // namespace offload
