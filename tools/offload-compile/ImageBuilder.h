// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Builds the images of one source file.

#ifndef OFFLOAD_TOOLS_OFFLOAD_COMPILE_IMAGEBUILDER_H
#define OFFLOAD_TOOLS_OFFLOAD_COMPILE_IMAGEBUILDER_H

#include "front/Clang.h"

namespace offload::compiler {

enum class Format { Container, Host, PTX, Cubin, CodeObject, SPIRV, Bitcode };

struct Target {
  static llvm::Expected<Target> parse(llvm::StringRef Name);

  std::string Name;
  /// The last step: Host, PTX, CodeObject, or Cubin, which passes through PTX.
  Format Product;
  Dialect Source;
};

struct Image {
  Format Kind;
  std::string Architecture;
  std::string Bytes;
};

struct BuildOptions {
  SourceOptions Source;
  Format Emit = Format::Container;
};

class ImageBuilder {
public:
  ImageBuilder(const BuildOptions &Options, const Toolchain &Tools,
               const ScratchFolder &Scratch)
      : Options(Options), Tools(Tools), Scratch(Scratch),
        Front(Options.Source, Tools, Scratch) {}

  llvm::Error add(const Target &For);
  /// The container, or the one image of the format that was asked for.
  std::string output() const;
  /// Rules for Make.
  const std::string &dependencies() const { return Front.dependencies(); }

private:
  llvm::Error addBitcode(const Target &For, llvm::Module &M);
  llvm::Error addHostImage(llvm::Module &M);
  llvm::Error addCodeObject(const Target &For, llvm::Module &M);
  llvm::Error addCubin(const Target &For, llvm::StringRef PTX);
  llvm::Error addFile(Format Kind, llvm::StringRef Architecture,
                      llvm::StringRef Path);

  const BuildOptions &Options;
  const Toolchain &Tools;
  const ScratchFolder &Scratch;
  Clang Front;
  std::vector<Image> Images;
};

} // namespace offload::compiler

#endif // OFFLOAD_TOOLS_OFFLOAD_COMPILE_IMAGEBUILDER_H
