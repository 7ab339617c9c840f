// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "targets/ptx/Text.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace offload::compiler::ptx {
namespace {

bool isInName(char Letter) {
  return isAlnum(Letter) || Letter == '_' || Letter == '$' || Letter == '%';
}

/// LLVM passes integers of 65 to 127 bits as a type that needs PTX 8.3.
std::string passWideIntegersAsBytes(StringRef Text) {
  constexpr StringRef Wide = ".param .b128";
  std::string Mended;
  for (size_t At = 0; (At = Text.find(Wide)) != StringRef::npos;) {
    const StringRef Rest = Text.drop_front(At + Wide.size()).ltrim();
    const StringRef Name = Rest.take_while(isInName);
    Mended +=
        (Text.take_front(At) + ".param .align 16 .b8 " + Name + "[16]").str();
    Text = Rest.drop_front(Name.size());
  }
  return Mended.append(Text);
}

StringRef mnemonicOf(StringRef Line) {
  return Line.ltrim().take_until(isSpace);
}

/// For one of LLVM's registers.
unsigned bitsOf(StringRef Register) {
  return Register.starts_with("%rs")   ? 16
         : Register.starts_with("%rd") ? 64
                                       : 32;
}

DenseSet<StringRef> floatRegistersOf(ArrayRef<StringRef> Lines) {
  DenseSet<StringRef> Found;
  for (const StringRef Line : Lines)
    if (any_of(split(mnemonicOf(Line), '.'), [](StringRef Part) {
          return is_contained({"f16", "bf16", "f32", "f64"}, Part);
        }))
      Found.insert(Line.substr(Line.find('%')).take_while(isInName));
  return Found;
}

/// To store the low part of a register that a float instruction wrote, ptxas
/// converts the number to an integer. It takes a copy for plain bits.
std::string storeBits(StringRef Line, const DenseSet<StringRef> &Floats) {
  const StringRef Mnemonic = mnemonicOf(Line);
  unsigned Stored = 0;
  if (!Mnemonic.starts_with("st.") || Line.count(';') != 1 ||
      Mnemonic.rsplit('.').second.drop_front().getAsInteger(10, Stored))
    return Line.str();
  std::string Copies, Store;
  size_t Done = 0;
  for (size_t At = Line.find(']'); (At = Line.find('%', At)) != StringRef::npos;
       ++At) {
    const StringRef Register = Line.substr(At).take_while(isInName);
    if (bitsOf(Register) <= Stored || !Floats.contains(Register))
      continue;
    Copies += formatv(".reg .b{0} %bits{1}; mov.b{0} %bits{1}, {2}; ",
                      bitsOf(Register), At, Register);
    Store += formatv("{0}%bits{1}", Line.slice(Done, At), At);
    Done = At + Register.size();
  }
  return Copies.empty()
             ? Line.str()
             : "\t{ " + Copies + Store + Line.substr(Done).str() + "\n\t}";
}

} // namespace

std::string mendText(StringRef Text) {
  SmallVector<StringRef> Lines;
  Text.split(Lines, '\n');
  std::string Mended;
  ListSeparator Break("\n");
  // Each function numbers its registers anew.
  for (ArrayRef<StringRef> Left = Lines; !Left.empty();) {
    const ArrayRef<StringRef> Body =
        Left.take_front(find(Left, "}") - Left.begin() + 1);
    const DenseSet<StringRef> Floats = floatRegistersOf(Body);
    for (const StringRef Line : Body)
      Mended.append(StringRef(Break)).append(storeBits(Line, Floats));
    Left = Left.drop_front(Body.size());
  }
  return passWideIntegersAsBytes(Mended);
}

} // namespace offload::compiler::ptx
