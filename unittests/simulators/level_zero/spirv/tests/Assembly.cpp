// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Assembly.h"

#include "Numbers.h"

#include <map>
#include <set>
#include <spirv-tools/libspirv.h>
#include <sstream>

namespace fakeze::spirv::test {
namespace {

using Strings = std::vector<std::string>;

Strings split(const std::string &Text, const char *Separators) {
  Strings Parts;
  for (size_t Start = 0; Start < Text.size();) {
    const size_t End =
        std::min(Text.find_first_of(Separators, Start), Text.size());
    if (End != Start)
      Parts.push_back(Text.substr(Start, End - Start));
    Start = End + 1;
  }
  return Parts;
}

unsigned bitsOf(const std::string &Scalar) {
  return Scalar == "bool" ? 1 : std::stoi(Scalar.substr(1));
}

uint64_t parseScalar(const std::string &Type, const std::string &Text) {
  const unsigned Bits = bitsOf(Type);
  if (Text == "junk")
    return Junk & lowBits(Bits);
  if (Type[0] == 'f')
    return encodeReal(std::strtod(Text.c_str(), nullptr), Bits);
  return std::stoull(Text, nullptr, 0) & lowBits(Bits);
}

const std::map<std::string, std::string> BuiltInTypes = {
    {"NumWorkgroups", "v3u64"},
    {"WorkgroupSize", "v3u64"},
    {"WorkgroupId", "v3u64"},
    {"LocalInvocationId", "v3u64"},
    {"GlobalInvocationId", "v3u64"},
    {"GlobalSize", "v3u64"},
    {"GlobalOffset", "v3u64"},
    {"EnqueuedWorkgroupSize", "v3u64"},
    {"LocalInvocationIndex", "u64"},
    {"GlobalLinearId", "u64"},
    {"WorkDim", "u32"},
    {"SubgroupSize", "u32"},
    {"SubgroupMaxSize", "u32"},
    {"NumSubgroups", "u32"},
    {"NumEnqueuedSubgroups", "u32"},
    {"SubgroupId", "u32"},
    {"SubgroupEqMask", "v4u32"},
    {"SubgroupLocalInvocationId", "u32"},
    {"SubgroupGeMask", "v4u32"},
    {"SubgroupGtMask", "v4u32"},
    {"SubgroupLeMask", "v4u32"},
    {"SubgroupLtMask", "v4u32"}};

constexpr const char *Capabilities =
    "Kernel Addresses Linkage GenericPointer Int8 Int16 Int64 Int64Atomics "
    "Float16 Float64 Vector16 Groups SubgroupDispatch GroupNonUniformVote "
    "GroupNonUniformBallot GroupNonUniformShuffle GroupNonUniformClustered "
    "GroupNonUniformShuffleRelative GroupNonUniformArithmetic BitInstructions "
    "AtomicFloat32AddEXT AtomicFloat64AddEXT AtomicFloat32MinMaxEXT "
    "ExpectAssumeKHR";
constexpr const char *Extensions =
    "SPV_EXT_shader_atomic_float_add SPV_EXT_shader_atomic_float_min_max "
    "SPV_KHR_bit_instructions SPV_KHR_expect_assume";

/// Sorts instructions into the sections of a module.
class Writer {
public:
  void add(const std::string &Text) {
    for (const std::string &Line : split(Text, ";\n"))
      if (const Strings Tokens = split(Line, " "); !Tokens.empty())
        addInstruction(Tokens);
  }

  std::string text() const {
    std::ostringstream All;
    for (const std::string &Each : split(Capabilities, " "))
      All << "OpCapability " << Each << "\n";
    for (const std::string &Each : split(Extensions, " "))
      All << "OpExtension \"" << Each << "\"\n";
    All << "%cl = OpExtInstImport \"OpenCL.std\"\n"
        << "OpMemoryModel Physical64 OpenCL\n"
        << "OpEntryPoint Kernel %Kernel \"kernel\" " << Interface << "\n"
        << Modes << Annotations << Declarations << Functions;
    return All.str();
  }

private:
  void addInstruction(const Strings &Tokens) {
    if (Tokens[0] == "put") {
      const std::string Place = newName();
      return add(Place + " = OpBitcast %CrossWorkgroup_" + Tokens[1].substr(1) +
                 " %Slot; OpStore " + Place + " " + Tokens[2]);
    }
    const bool HasResult = Tokens.size() > 2 && Tokens[1] == "=";
    if (HasResult)
      Known.insert(Tokens[0]);
    std::string Line;
    for (const std::string &Each : Tokens)
      Line += resolve(Each) + " ";

    const std::string &Opcode = Tokens[HasResult ? 2 : 0];
    InFunction |= Opcode == "OpFunction";
    if (Opcode == "OpVariable" && Tokens[4] != "Function")
      Interface += Tokens[0] + " ";
    sectionOf(Opcode) += Line + "\n";
    InFunction &= Opcode != "OpFunctionEnd";
  }

  std::string &sectionOf(const std::string &Opcode) {
    if (Opcode == "OpExecutionMode")
      return Modes;
    if (Opcode.find("Decorat") != std::string::npos)
      return Annotations;
    return InFunction && !Opcode.starts_with("OpType") ? Functions
                                                       : Declarations;
  }

  std::string resolve(const std::string &Token) {
    const bool WasInFunction = std::exchange(InFunction, false);
    std::string Name = Token;
    if (Token.find(':') != std::string::npos)
      Name = declareConstant(Token);
    else if (Token[0] == '%' && Known.insert(Token).second)
      declareNamed(Token.substr(1));
    InFunction = WasInFunction;
    return Name;
  }

  std::string declareConstant(const std::string &Token) {
    const Strings Parts = split(Token, ":,");
    const std::string &Type = Parts[0];
    std::string Name = newName();
    std::ostringstream Line;
    Line << Name << " = ";
    if (Parts.size() > 2) {
      Line << "OpConstantComposite %" << parseConstant(Token).first;
      for (size_t Index = 1; Index < Parts.size(); ++Index)
        Line << " " << Type << ":" << Parts[Index];
    } else if (const uint64_t Raw = parseScalar(Type, Parts[1]);
               Type == "bool") {
      Line << (Raw != 0 ? "OpConstantTrue" : "OpConstantFalse") << " %bool";
    } else {
      Line << "OpConstant %" << Type << " !" << uint32_t(Raw);
      if (bitsOf(Type) == 64)
        Line << " !" << (Raw >> 32);
    }
    add(Line.str());
    return Name;
  }

  /// Does nothing for the names that the test defines.
  void declareNamed(const std::string &Name) {
    const std::string Start = "%" + Name + " = ";
    const size_t Bar = Name.find('_');
    const size_t AfterCount = Name.find_first_not_of("0123456789", 1);
    const std::string Count = Name.substr(1, AfterCount - 1);
    if (BuiltInTypes.contains(Name))
      add(Start + "OpVariable %Input_" + BuiltInTypes.at(Name) +
          " Input; OpDecorate %" + Name + " BuiltIn " + Name);
    else if (Name == "void" || Name == "bool")
      add(Start + (Name == "void" ? "OpTypeVoid" : "OpTypeBool"));
    else if (Bar != std::string::npos)
      add(Start + "OpTypePointer " + Name.substr(0, Bar) + " %" +
          Name.substr(Bar + 1));
    else if (Name[0] == 'u')
      add(Start + "OpTypeInt " + Count + " 0");
    else if (Name[0] == 'f')
      add(Start + "OpTypeFloat " + Count);
    else if (Name[0] == 'v')
      add(Start + "OpTypeVector %" + Name.substr(AfterCount) + " " + Count);
    else if (Name[0] == 'a')
      add(Start + "OpTypeArray %" + Name.substr(AfterCount) + " u32:" + Count);
  }

  std::string newName() { return "%Made" + std::to_string(NumMade++); }

  std::string Interface, Modes, Annotations, Declarations, Functions;
  std::set<std::string> Known;
  bool InFunction = false;
  unsigned NumMade = 0;
};

std::string textOf(const Source &Text) {
  std::string Types, Parameters, Variables, Code;
  for (const std::string &Each : Text.Parameters) {
    const Strings Parts = split(Each, " ");
    Types += " " + Parts[1];
    Parameters += Parts[0] + " = OpFunctionParameter " + Parts[1] + ";";
  }
  for (const std::string &Line : split(Text.Body, ";\n"))
    (Line.find("OpVariable") != std::string::npos ? Variables : Code) +=
        Line + ";";
  Writer Module;
  Module.add(Text.Rest);
  Module.add("%Signature = OpTypeFunction %void %CrossWorkgroup_u64" + Types +
             R"(
      %Kernel = OpFunction %void None %Signature
      %Out = OpFunctionParameter %CrossWorkgroup_u64;)" +
             Parameters + "%Entry = OpLabel;" + Variables + R"(
      %WideId = OpLoad %u64 %LocalInvocationIndex
      %Id = OpUConvert %u32 %WideId
      %GlobalId = OpLoad %u64 %GlobalLinearId
      %Slot = OpPtrAccessChain %CrossWorkgroup_u64 %Out %GlobalId;)" +
             Code + "OpReturn; OpFunctionEnd");
  return Module.text();
}

} // namespace

std::pair<std::string, std::string> parseConstant(const std::string &Text) {
  const Strings Parts = split(Text, ":,");
  std::string Bytes;
  for (size_t Index = 1; Index < Parts.size(); ++Index) {
    const uint64_t Raw = parseScalar(Parts[0], Parts[Index]);
    Bytes.append(reinterpret_cast<const char *>(&Raw),
                 bytesFor(bitsOf(Parts[0])));
  }
  return {Parts.size() > 2 ? "v" + std::to_string(Parts.size() - 1) + Parts[0]
                           : Parts[0],
          Bytes};
}

std::unique_ptr<Program> build(const Source &Text, std::string &Log) {
  const std::string Whole = textOf(Text);
  spv_context Rules = spvContextCreate(SPV_ENV_UNIVERSAL_1_4);
  spv_binary Binary = nullptr;
  spv_diagnostic Problem = nullptr;
  std::unique_ptr<Program> Built;
  if (spvTextToBinary(Rules, Whole.data(), Whole.size(), &Binary, &Problem) ==
      SPV_SUCCESS)
    Built = Program::build({reinterpret_cast<const char *>(Binary->code),
                            Binary->wordCount * sizeof(uint32_t)},
                           Log);
  else
    Log = Problem->error;
  spvDiagnosticDestroy(Problem);
  spvBinaryDestroy(Binary);
  spvContextDestroy(Rules);
  return Built;
}

Trial::Trial(const Source &Text, Shape GroupSize, Shape NumGroups)
    : Given{.NumGroups = NumGroups, .GroupSize = GroupSize} {
  const Range Memory = {uintptr_t(Out.data()), sizeof(Out)};
  Given.Arguments.push_back(
      {Argument::Pointer, sizeof(uint64_t),
       parseConstant("u64:" + std::to_string(Memory.Start)).second});
  Given.MemoryAt = [=](uint64_t) { return Memory; };
  std::string Log;
  Built = build(Text, Log);
  if (!Built)
    ADD_FAILURE() << Log << "\nin " << Text.Body;
}

std::string Trial::violation() {
  return Built ? Built->run("kernel", Given).value_or("") : "";
}

Words Trial::result(size_t Count) {
  EXPECT_EQ(violation(), "");
  size_t NumItems = 1;
  for (size_t Axis = 0; Axis < Given.GroupSize.size(); ++Axis)
    NumItems *= Given.GroupSize[Axis] * Given.NumGroups[Axis];
  return {Out.begin(), Out.begin() + (Count != 0 ? Count : NumItems)};
}

} // namespace fakeze::spirv::test
