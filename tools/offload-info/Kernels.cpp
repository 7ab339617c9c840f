// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Describes the kernels of an image.

#include "Info.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

namespace {

// By the values of their enumerations.
constexpr const char *KindNames[] = {nullptr, "value", "pointer",
                                     "group_local"};
constexpr const char *AddressSpaceNames[] = {nullptr,    "private", "global",
                                             "constant", "local",   "generic"};
constexpr const char *AccessNames[] = {nullptr, "none", "read_only",
                                       "write_only", "read_write"};

json::Value textOrNull(const char *Text) {
  return Text ? json::Value(validText(Text)) : nullptr;
}

json::Value numberOrNull(int64_t Number) {
  return Number >= 0 ? json::Value(Number) : nullptr;
}

json::Value qualifiersOf(const olx_param_info_t &Param) {
  if (Param.Qualifiers < 0)
    return nullptr;
  json::Array Words;
  for (auto [Bit, Word] : {std::pair(OLX_QUALIFIER_CONST, "const"),
                           std::pair(OLX_QUALIFIER_VOLATILE, "volatile"),
                           std::pair(OLX_QUALIFIER_RESTRICT, "restrict")})
    if ((Param.Qualifiers & Bit) != 0)
      Words.push_back(Word);
  return Words;
}

using Facts = std::vector<std::pair<StringRef, json::Value>>;

Facts factsOf(const olx_param_info_t &Param) {
  return {{"name", textOrNull(Param.Name)},
          {"type", textOrNull(Param.TypeName)},
          {"offset", Param.Offset},
          {"size", Param.ArgSize},
          {"kind", textOrNull(KindNames[Param.Kind])},
          {"address_space", textOrNull(AddressSpaceNames[Param.AddressSpace])},
          {"access", textOrNull(AccessNames[Param.Access])},
          {"qualifiers", qualifiersOf(Param)}};
}

struct Kernel {
  explicit Kernel(const olx_kernel_info_t &Info) {
    auto [X, Y, Z] = Info.RequiredGroupSize;
    Own = {
        {"name", textOrNull(Info.Name)},
        {"target", textOrNull(Info.Target)},
        {"required_group_size", X != 0 ? json::Array{X, Y, Z} : json::Array()},
        {"max_group_size", numberOrNull(Info.MaxGroupSize)},
        {"static_shared_memory", numberOrNull(Info.StaticSharedMemory)},
        {"registers", numberOrNull(Info.Registers)}};
    if (Info.NumParams < 0)
      return;
    Params.emplace();
    for (const olx_param_info_t *Each : ArrayRef(Info.Params, Info.NumParams))
      Params->push_back(factsOf(*Each));
  }

  Facts Own;
  std::optional<std::vector<Facts>> Params;
};

std::string display(const json::Value &Fact) {
  if (const json::Array *List = Fact.getAsArray())
    return List->empty() ? "none" : join(map_range(*List, display), " ");
  if (std::optional<int64_t> Number = Fact.getAsInteger())
    return itostr(*Number);
  std::string Text = Fact.getAsString().value_or("unknown").str();
  // An image must not steer the terminal.
  std::ranges::replace_if(
      Text, [](char Letter) { return isASCII(Letter) && !isPrint(Letter); },
      '?');
  return Text;
}

std::string heading(StringRef Key) { return join(split(Key, '_'), " "); }

void printColumns(ArrayRef<Facts> Rows) {
  std::vector<std::string> Lines(Rows.size() + 1, "  ");
  for (size_t Column = 0; Column < Rows.front().size(); ++Column) {
    Lines.front() += heading(Rows.front()[Column].first);
    for (auto [Line, Row] : zip(drop_begin(Lines), Rows))
      Line += display(Row[Column].second);
    size_t Width = std::ranges::max(Lines, {}, &std::string::size).size() + 2;
    for (std::string &Line : Lines)
      Line.resize(Width, ' ');
  }
  for (StringRef Line : Lines)
    outs() << Line.rtrim() << '\n';
}

void printKernel(const Kernel &Each) {
  outs() << "Kernel: " << display(Each.Own.front().second) << '\n';
  for (const auto &[Key, Fact] : drop_begin(Each.Own))
    outs() << "  " << left_justify(heading(Key), 24) << display(Fact) << '\n';
  outs() << "  " << left_justify("parameters", 24)
         << (Each.Params ? utostr(Each.Params->size()) : "unknown") << '\n';
  if (Each.Params && !Each.Params->empty())
    printColumns(*Each.Params);
}

void printKernel(json::OStream &Out, const Kernel &Each) {
  auto PrintFacts = [&](const Facts &All) {
    for (const auto &[Key, Fact] : All)
      Out.attribute(Key, Fact);
  };
  PrintFacts(Each.Own);
  if (!Each.Params)
    return Out.attribute("parameters", nullptr);
  Out.attributeArray("parameters", [&] {
    for (const Facts &Param : *Each.Params)
      Out.object([&] { PrintFacts(Param); });
  });
}

} // namespace

void listKernels(StringRef Path, bool AsJSON) {
  auto File = MemoryBuffer::getFile(Path);
  if (!File)
    fail(Path + ": " + File.getError().message());
  std::vector<Kernel> Kernels;
  check(olxIterateImageKernels(
      (*File)->getBufferStart(), (*File)->getBufferSize(),
      [](const olx_kernel_info_t *Info, void *List) {
        static_cast<std::vector<Kernel> *>(List)->emplace_back(*Info);
        return true;
      },
      &Kernels));

  if (!AsJSON) {
    ListSeparator Gap("\n");
    for (const Kernel &Each : Kernels) {
      outs() << Gap;
      printKernel(Each);
    }
    outs() << (Kernels.empty() ? "The image has no kernels.\n" : "");
    return;
  }
  json::OStream Out(outs(), 2);
  Out.object([&] {
    Out.attributeArray("kernels", [&] {
      for (const Kernel &Each : Kernels)
        Out.object([&] { printKernel(Out, Each); });
    });
  });
  outs() << '\n';
}
