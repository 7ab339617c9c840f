// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Reads the declarations in PTX text. Function bodies are the driver's to
// judge.

#include "image/CUDAImage.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

#include <cstring>

namespace offload {
namespace {

/// The zeros that an image's initial values may imply, in all. A value that
/// would pass that is not kept on the host.
constexpr uint64_t MaxImpliedZeros = uint64_t(64) << 20;

/// Cuts text into words, strings and single marks, and skips comments.
class Tokens {
public:
  explicit Tokens(StringRef Text) : Rest(Text) { next(); }

  /// Empty at the end.
  StringRef peek() const { return Current; }
  StringRef next() { return std::exchange(Current, scan()); }
  bool consume(StringRef Wanted) {
    return Current == Wanted && !next().empty();
  }
  /// Takes nothing if the next token is not a number.
  std::optional<uint64_t> number() {
    uint64_t Value = 0;
    if (Current.rtrim('U').getAsInteger(0, Value))
      return std::nullopt;
    next();
    return Value;
  }

private:
  static bool isWordLetter(char Letter) {
    return llvm::isAlnum(Letter) || Letter == '_' || Letter == '$' ||
           Letter == '%';
  }

  StringRef scan() {
    for (Rest = Rest.ltrim(); Rest.starts_with("//") || Rest.starts_with("/*");
         Rest = Rest.ltrim())
      Rest = Rest.drop_front(2).split(Rest[1] == '/' ? "\n" : "*/").second;
    size_t Length = 1;
    if (Rest.starts_with("\""))
      Length = std::min(Rest.find_first_of("\"\n", 1), Rest.size()) + 1;
    else if (!Rest.empty() && (isWordLetter(Rest[0]) || Rest[0] == '.'))
      Length = Rest.find_if_not(isWordLetter, 1);
    StringRef Token = Rest.substr(0, Length);
    Rest = Rest.substr(Length);
    return Token;
  }

  StringRef Rest;
  StringRef Current;
};

/// A parameter or a variable.
struct Declaration {
  StringRef Name;
  /// Each is 0 if the type is not one that we know.
  uint64_t ElementSize = 0;
  uint64_t Size = 0;
  uint64_t Alignment = 0;
  bool IsPointer = false;
  bool IsFloat = false;
};

Declaration readDeclaration(Tokens &Text) {
  Declaration Read;
  uint64_t Count = 1;
  while (Text.peek().starts_with(".")) {
    StringRef Word = Text.next().drop_front();
    unsigned Number = 0;
    bool HasNumber = !Word.substr(1).getAsInteger(10, Number);
    Read.IsPointer |= Word == "ptr";
    if (Word == "align") {
      // After .ptr, it is that of what the pointer points at.
      uint64_t Alignment = Text.number().value_or(0);
      Read.Alignment = Read.IsPointer ? Read.Alignment : Alignment;
    } else if (Word == "attribute") {
      while (!Text.peek().empty() && Text.next() != ")") {
      }
    } else if (HasNumber && Word[0] == 'v') {
      Count = Number;
    } else if (HasNumber && StringRef("bfsu").contains(Word[0])) {
      Read.ElementSize = Number / 8;
      Read.IsFloat = Word[0] == 'f';
    }
  }
  Read.Size = Read.ElementSize * Count;
  Read.Alignment = std::max(Read.Alignment, Read.Size);
  Read.Name = Text.next();
  while (Text.consume("[")) {
    Read.Size = llvm::SaturatingMultiply(Read.Size, Text.number().value_or(0));
    Text.consume("]");
  }
  return Read;
}

class Reader {
public:
  Reader(StringRef Source, CUDAImage &Into) : Text(Source), Into(Into) {}

  Error read(unsigned Capability) {
    bool IsExported = false;
    bool IsExternal = false;
    while (!Text.peek().empty()) {
      StringRef Word = Text.next();
      if (Word == ".target") {
        if (Error Err = readTarget(Capability))
          return Err;
      } else if (Word == ".entry") {
        readKernel(IsExported, IsExternal);
      } else if (Word == ".global" || Word == ".const") {
        if (Error Err = readVariables(IsExported, IsExternal))
          return Err;
      } else if (Word == "(" || Word == "{") {
        skipBracketed();
      }
      IsExported = Word == ".visible" || Word == ".weak" || Word == ".common";
      IsExternal = Word == ".extern";
    }
    if (CutOff)
      return badImage("the PTX text is cut off");
    if (Into.Rank == 0)
      return badImage("the PTX text has no .target");
    return Error::success();
  }

private:
  Error readTarget(unsigned Capability) {
    StringRef Name = Text.next();
    StringRef Suffix = Name.split('_').second;
    unsigned Target = 0;
    // An "a" target runs on one GPU, and an "f" target within its family.
    Into.Target = ("compute_" + Suffix).str();
    if (Suffix.consumeInteger(10, Target) ||
        (Capability != CUDAImage::AnyGPU &&
         (!runsOn(Suffix == "f", Target, Capability) ||
          (Suffix == "a" && Target != Capability))))
      return badImage("the PTX text is for {0}, but the GPU is sm_{1}",
                      Name.take_front(32), Capability);
    Into.Rank = rankOf(false, Target, Suffix == "a");
    return Error::success();
  }

  /// The opening bracket has been taken.
  void skipBracketed() {
    for (size_t Depth = 1; Depth > 0 && !CutOff;) {
      StringRef Token = Text.next();
      CutOff = Token.empty();
      Depth += Token == "(" || Token == "{";
      Depth -= Token == ")" || Token == "}";
    }
  }

  std::optional<std::vector<KernelParamTy>> readParameters() {
    std::vector<KernelParamTy> Params;
    if (!Text.consume("("))
      return Params;
    bool Understood = true;
    for (uint64_t End = 0; Text.consume(".param"); Text.consume(",")) {
      Declaration Param = readDeclaration(Text);
      Understood &= Param.Size != 0 && Param.Size <= UINT16_MAX &&
                    Param.Alignment <= UINT16_MAX;
      if (!Understood)
        continue;
      uint64_t Offset = llvm::alignTo(End, Param.Alignment);
      Params.push_back({uint32_t(Offset), uint32_t(Param.Size),
                        Param.IsFloat
                            ? OLX_PARAM_KIND_VALUE
                            : paramKindOf(Param.IsPointer, Param.ElementSize)});
      End = Offset + Param.Size;
    }
    Understood &= Text.peek() == ")";
    skipBracketed();
    return Understood ? std::optional(Params) : std::nullopt;
  }

  void readKernel(bool IsExported, bool IsExternal) {
    StringRef Name = Text.next();
    CUDAImage::Kernel Kernel = {IsExported, {readParameters()}};
    while (!Text.peek().empty() && Text.peek() != "{" && Text.peek() != ";") {
      StringRef Word = Text.next();
      if (Word == ".pragma") {
        while (!Text.peek().empty() && Text.next() != ";") {
        }
      } else if (Word == ".reqntid" || Word == ".maxntid") {
        ol_dimensions_t Shape = {};
        Shape.x = Text.number().value_or(1);
        Shape.y = Text.consume(",") ? Text.number().value_or(1) : 1;
        Shape.z = Text.consume(",") ? Text.number().value_or(1) : 1;
        Kernel.Info.MaxGroupSize = Shape.x * Shape.y * Shape.z;
        if (Word == ".reqntid")
          Kernel.Info.RequiredGroupShape = Shape;
      }
    }
    // It depends on what the driver's compiler keeps.
    Kernel.Info.KnowsStaticGroupMemory = false;
    CutOff |= Text.peek().empty();
    if (!IsExternal && Text.peek() == "{")
      Into.KernelsByName[Name.str()] = std::move(Kernel);
  }

  /// Gives nothing for addresses, and for decimal fractions.
  std::optional<uint64_t> readElement() {
    bool Negative = Text.consume("-");
    StringRef Word = Text.peek();
    uint64_t Bits = 0;
    if ((Word.consume_front_insensitive("0f") ||
         Word.consume_front_insensitive("0d")) &&
        !Negative && !Word.getAsInteger(16, Bits)) {
      Text.next();
      return Bits;
    }
    std::optional<uint64_t> Value = Text.number();
    return Value && Negative ? -*Value : Value;
  }

  /// Reads up to the end of the initialiser, and gives its bytes if it is
  /// nothing but numbers.
  std::optional<std::string> readInitializer(uint64_t ElementSize) {
    std::string Bytes;
    bool Understood = ElementSize != 0 && ElementSize <= sizeof(uint64_t);
    for (int Depth = 0; !Text.peek().empty() && Text.peek() != ";" &&
                        (Depth > 0 || Text.peek() != ",");) {
      if (Text.consume("{")) {
        // Inner lists may be short, and we do not pad them.
        Understood &= ++Depth == 1;
      } else if (Text.consume("}")) {
        --Depth;
      } else if (std::optional<uint64_t> Element = readElement()) {
        if (Understood)
          Bytes.append(reinterpret_cast<char *>(&*Element), ElementSize);
      } else {
        Understood &= Text.next() == ",";
      }
    }
    return Understood ? std::optional(std::move(Bytes)) : std::nullopt;
  }

  Error readVariables(bool IsExported, bool IsExternal) {
    Declaration Read = readDeclaration(Text);
    ImageVariable Variable = {IsExported};
    if (Read.Size != 0)
      Variable.Size = Read.Size;
    if (Text.consume("="))
      if (std::optional<std::string> Bytes = readInitializer(Read.ElementSize);
          Bytes && Bytes->size() <= Read.Size &&
          Read.Size - Bytes->size() <= ZerosLeft) {
        ZerosLeft -= Read.Size - Bytes->size();
        auto Kept = Into.allocate(Read.Size);
        if (!Kept)
          return Kept.takeError();
        llvm::copy(*Bytes, Kept->begin());
        Variable.InitialValue = Kept->data();
      }
    if (!IsExternal)
      Into.VariablesByName[Read.Name.str()] = Variable;
    // Further names of one declaration: the driver knows their sizes.
    while (Text.consume(",")) {
      Into.VariablesByName[readDeclaration(Text).Name.str()] = {IsExported};
      if (Text.consume("="))
        readInitializer(0);
    }
    CutOff |= Text.peek().empty();
    return Error::success();
  }

  Tokens Text;
  CUDAImage &Into;
  uint64_t ZerosLeft = MaxImpliedZeros;
  bool CutOff = false;
};

StringRef withoutFraming(StringRef Bytes) {
  Bytes.consume_front("\xEF\xBB\xBF");
  return Bytes.split('\0').first;
}

} // namespace

bool isPTX(StringRef Bytes) {
  return Tokens(withoutFraming(Bytes)).peek() == ".version";
}

Error readPTX(StringRef Bytes, unsigned Capability, CUDAImage &Into) {
  if (!isPTX(Bytes))
    return badImage("the image is not a cubin, a fatbin or PTX text");
  StringRef Source = withoutFraming(Bytes);
  if (Error Err = Reader(Source, Into).read(Capability))
    return Err;
  auto Clean = Into.allocate(Source.size() + 1);
  if (!Clean)
    return Clean.takeError();
  // The driver's compiler refuses letters outside ASCII, even in comments.
  llvm::transform(Source, Clean->begin(), [](char Letter) {
    return Letter == '\r' ? ' ' : llvm::isASCII(Letter) ? Letter : '?';
  });
  Clean->back() = '\n';
  Into.Code = {Clean->data(), Clean->size()};
  return Error::success();
}

} // namespace offload
