// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Builds the images of one program.

#ifndef OFFLOAD_COMPILER_IMAGES_IMAGEBUILDER_H
#define OFFLOAD_COMPILER_IMAGES_IMAGEBUILDER_H

#include "front/Clang.h"

namespace offload::compiler {

enum class Format { Container, Host, PTX, Cubin, CodeObject, SPIRV, Bitcode };

struct Target {
  static llvm::Expected<Target> parse(llvm::StringRef Name);
  /// Each once, and with amdgpu spelled out.
  static llvm::Expected<std::vector<Target>>
  parseAll(llvm::ArrayRef<std::string> Names);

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
  /// Its name in notes and warnings.
  llvm::StringRef Tool;
  unsigned OptLevel = 2;
  bool Debug = false;
  Format Emit = Format::Container;
};

class ImageBuilder {
public:
  ImageBuilder(const BuildOptions &Options, const Toolchain &Tools,
               const ScratchFolder &Scratch)
      : Options(Options), Tools(Tools), Scratch(Scratch) {}

  /// \p M is the whole program, as the front end gave it for that target.
  llvm::Error add(const Target &For, llvm::Module &M);
  /// The container, or the one image of the format that was asked for.
  std::string output() const;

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
  std::vector<Image> Images;
};

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_IMAGES_IMAGEBUILDER_H
