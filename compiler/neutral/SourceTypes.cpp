// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "neutral/SourceTypes.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/DebugProgramInstruction.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace offload::compiler {
namespace {

/// A type with its outermost qualifiers taken off.
struct PeeledType {
  PeeledType(const DIType *Whole, bool ThroughTypedefs) : Core(Whole) {
    for (; Core; Core = cast<DIDerivedType>(Core)->getBaseType()) {
      dwarf::Tag Tag = Core->getTag();
      if (Tag == dwarf::DW_TAG_const_type)
        IsConst = true;
      else if (Tag == dwarf::DW_TAG_volatile_type)
        IsVolatile = true;
      else if (Tag == dwarf::DW_TAG_restrict_type)
        IsRestrict = true;
      else if (Tag != dwarf::DW_TAG_typedef || !ThroughTypedefs)
        break;
    }
  }

  /// Null unless it is a pointer or a reference.
  const DIDerivedType *asPointer() const {
    return pointerSign().empty() ? nullptr : cast<DIDerivedType>(Core);
  }
  StringRef pointerSign() const {
    if (is(dwarf::DW_TAG_pointer_type))
      return "*";
    if (is(dwarf::DW_TAG_reference_type))
      return "&";
    return is(dwarf::DW_TAG_rvalue_reference_type) ? "&&" : "";
  }
  const DICompositeType *asArray() const {
    return is(dwarf::DW_TAG_array_type) && !Core->isVector()
               ? cast<DICompositeType>(Core)
               : nullptr;
  }
  bool is(dwarf::Tag Tag) const { return Core && Core->getTag() == Tag; }

  /// Null for void.
  const DIType *Core;
  bool IsConst = false, IsVolatile = false, IsRestrict = false;
};

std::string scopedName(const DIScope &Named) {
  const DIScope *Outer = Named.getScope();
  if (Named.getName().empty() || !isa_and_present<DINamespace, DIType>(Outer))
    return Named.getName().str();
  std::string Prefix = scopedName(*Outer);
  return (Prefix + (Prefix.empty() ? "" : "::") + Named.getName()).str();
}

std::string boundsOf(const DICompositeType &Array) {
  std::string Bounds;
  for (const DINode *Each : Array.getElements()) {
    const auto *Count =
        dyn_cast_if_present<ConstantInt *>(cast<DISubrange>(Each)->getCount());
    bool IsKnown = Count && !Count->isNegative();
    Bounds += "[" + (IsKnown ? utostr(Count->getZExtValue()) : "") + "]";
  }
  return Bounds;
}

/// Leaves out the qualifiers of the first \p Unqualified levels. \p Declarator
/// is what the outer levels have come to, as in `(*)[4]`.
std::string spell(const DIType *Whole, bool ThroughTypedefs, int Unqualified,
                  const std::string &Declarator = "") {
  PeeledType Level(Whole, ThroughTypedefs);
  std::string Qualifiers;
  if (Unqualified <= 0)
    Qualifiers = std::string(Level.IsConst ? "const " : "") +
                 (Level.IsVolatile ? "volatile " : "");
  if (const DIDerivedType *Pointer = Level.asPointer())
    return spell(
        Pointer->getBaseType(), ThroughTypedefs, Unqualified - 1,
        (Level.pointerSign() + StringRef(Qualifiers).rtrim() + Declarator)
            .str());
  if (const DICompositeType *Array = Level.asArray()) {
    bool FollowsPointer =
        !Declarator.empty() && StringRef("*&").contains(Declarator.front());
    return spell(Array->getBaseType(), ThroughTypedefs, Unqualified,
                 (FollowsPointer ? "(" + Declarator + ")" : Declarator) +
                     boundsOf(*Array));
  }
  std::string Name = Level.Core ? scopedName(*Level.Core) : "void";
  if (Level.is(dwarf::DW_TAG_atomic_type)) {
    Name = spell(cast<DIDerivedType>(Level.Core)->getBaseType(),
                 ThroughTypedefs, 0);
    Name = Name.empty() ? "" : "_Atomic(" + Name + ")";
  }
  return Name.empty() ? "" : Qualifiers + Name + Declarator;
}

/// An array has the qualifiers of its elements.
PeeledType elementOf(const DIType *Whole) {
  PeeledType Level(Whole, true);
  const DICompositeType *Array = Level.asArray();
  if (!Array)
    return Level;
  PeeledType Element = elementOf(Array->getBaseType());
  Element.IsConst |= Level.IsConst;
  Element.IsVolatile |= Level.IsVolatile;
  return Element;
}

SourceParam describeParam(const DIType *Type) {
  SourceParam Param = {"", spell(Type, false, 2), spell(Type, true, 2)};
  // As for a typedef of a struct that has no name of its own.
  if (Param.BaseType.empty())
    Param.BaseType = Param.Type;
  PeeledType Top(Type, true);
  if (const DIDerivedType *Pointer = Top.asPointer()) {
    PeeledType Target = elementOf(Pointer->getBaseType());
    ListSeparator Space(" ");
    for (auto [Holds, Word] : {std::pair(Top.IsRestrict, "restrict"),
                               std::pair(Target.IsConst, "const"),
                               std::pair(Target.IsVolatile, "volatile")})
      if (Holds)
        Param.Qualifiers += (StringRef(Space) + Word).str();
  }
  return Param;
}

} // namespace

std::optional<std::vector<SourceParam>> sourceParamsOf(const Function &F) {
  const DISubprogram *Described = F.getSubprogram();
  if (!Described || !Described->getType())
    return std::nullopt;
  // The first is the result's.
  auto Types = Described->getType()->getTypeArray();
  if (Types.size() != F.arg_size() + 1)
    return std::nullopt;
  std::vector<SourceParam> Params;
  for (unsigned Index = 1; Index < Types.size(); ++Index)
    Params.push_back(describeParam(Types[Index]));
  for (const Instruction &I : instructions(F))
    for (const DbgVariableRecord &Record : filterDbgVars(I.getDbgRecordRange()))
      if (const DILocalVariable *Variable = Record.getVariable();
          Variable->getScope() == Described && Variable->isParameter() &&
          Variable->getArg() <= Params.size())
        Params[Variable->getArg() - 1].Name = Variable->getName();
  return Params;
}

} // namespace offload::compiler
