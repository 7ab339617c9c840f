// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Builds the images of one source file.

#ifndef OFFLOAD_TOOLS_OFFLOAD_COMPILE_IMAGEBUILDER_H
#define OFFLOAD_TOOLS_OFFLOAD_COMPILE_IMAGEBUILDER_H

#include "Toolchain.h"

#include <memory>

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace offload::compiler {

enum class Format { Container, Host, PTX, Cubin, CodeObject, SPIRV, Bitcode };

struct Target {
  static llvm::Expected<Target> parse(llvm::StringRef Name);

  std::string Name;
  /// The last step: Host, PTX, CodeObject, or Cubin, which passes through PTX.
  Format Product;
  /// Of the GPU that clang compiles the source for.
  std::string Architecture;
  unsigned PTXVersion;
};

struct Image {
  Format Kind;
  std::string Architecture;
  std::string Bytes;
};

struct BuildOptions {
  std::string Source;
  std::string Output;
  /// Passed to clang as they are.
  std::vector<std::string> SourceFlags;
  unsigned OptLevel = 2;
  bool Debug = false;
  Format Emit = Format::Container;
};

class ImageBuilder {
public:
  ImageBuilder(const BuildOptions &Options, const Toolchain &Tools,
               const ScratchFolder &Scratch)
      : Options(Options), Tools(Tools), Scratch(Scratch) {}

  llvm::Error add(const Target &For);
  /// The container, or the one image of the format that was asked for.
  std::string output() const;
  /// Rules for Make.
  const std::string &dependencies() const { return Dependencies; }

private:
  enum class DebugInfo { Lines, Full };

  llvm::Expected<std::unique_ptr<llvm::Module>>
  runClang(const Target &For, DebugInfo Wanted, llvm::LLVMContext &Context);
  llvm::Expected<std::unique_ptr<llvm::Module>>
  compileSource(const Target &For, llvm::LLVMContext &Context);
  llvm::Error addHostImage(llvm::Module &M);
  llvm::Error addCodeObject(const Target &For, llvm::Module &M);
  llvm::Error addCubin(const Target &For, llvm::StringRef PTX);
  llvm::Error addFile(Format Kind, llvm::StringRef Architecture,
                      llvm::StringRef Path);

  const BuildOptions &Options;
  const Toolchain &Tools;
  const ScratchFolder &Scratch;
  std::vector<Image> Images;
  std::string Dependencies;
  bool HasWarned = false;
};

} // namespace offload::compiler

#endif // OFFLOAD_TOOLS_OFFLOAD_COMPILE_IMAGEBUILDER_H
