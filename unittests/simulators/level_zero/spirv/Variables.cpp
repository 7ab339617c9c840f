// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Variables.h"

#include "Accesses.h"
#include "BuiltIns.h"

#include <algorithm>
#include <cstring>

namespace fakeze::spirv {
namespace {

using namespace spv;

/// Compilers give a parameter for local memory any pointee, and rely on this.
constexpr uint64_t LeastLocalArgumentAlignment = 16;

void addressInFrame(const Step &S, Subgroup &Lanes) {
  Lanes.produce(S,
                [&](unsigned Lane) { return Lanes.frameOf(Lane) + S.Literal; });
}

void writeBytes(const Step &S, Subgroup &Lanes, const std::string &Bytes) {
  if (Bytes.empty())
    return;
  Lanes.forLanes([&](unsigned Lane) {
    Bytes.copy(
        Lanes.locate(S, Lane, S.Where, Lanes.row(S.In[0])[Lane], Bytes.size()),
        Bytes.size());
  });
}

// For these three, the variant is the index of the image or the argument.

void writeImage(const Step &S, Subgroup &Lanes) {
  writeBytes(S, Lanes, Lanes.Code.Images[S.Variant]);
}

void writeArgument(const Step &S, Subgroup &Lanes) {
  writeBytes(S, Lanes, Lanes.Parent.Owner.Arguments[S.Variant]);
}

void readArgument(const Step &S, Subgroup &Lanes) {
  uint64_t Raw = 0;
  std::memcpy(&Raw, &Lanes.Parent.Owner.Arguments[S.Variant][S.Literal],
              bytesFor(S.Out.Bits));
  Lanes.produce(S, [&](unsigned) { return Raw; });
}

/// Defines \p Of as the address of new private memory for its pointee.
Pointer allocatePrivate(Translator &T, Id Of) {
  if (spaceOf(T.Source.typeOf(Of).Class) != Space::Private)
    lack("by-value parameters and built-in variables outside private memory");
  const uint64_t Offset = T.Code.Private.add(T.Source.typeOf(Of).Element->Size,
                                             T.Source.alignmentOf(Of));
  T.within(Translator::Setup, [&] {
    T.define(Of, T.emit(64, {.Run = addressInFrame, .Literal = Offset}));
  });
  return T.pointerOf(Of);
}

/// The bytes of a constant, but for the parts that must be computed.
struct InitialValue {
  void add(const Module &Source, Id Constant, uint64_t Offset) {
    const Instruction &I = Source.definition(Constant);
    const Type &Own = Source.typeOf(Constant);
    if (const std::optional<uint64_t> Raw = Source.literal(Constant)) {
      std::memcpy(&Bytes[Offset], &*Raw, Own.Size);
    } else if (I.Opcode == OpUndef) {
      std::memset(&Bytes[Offset], JunkByte, Own.Size);
    } else if (I.Opcode == OpConstantComposite ||
               I.Opcode == OpSpecConstantComposite) {
      for (size_t Index = 0; Index < I.Operands.size(); ++Index)
        add(Source, I[Index], Offset + Own.part(Index).Offset);
    } else if (I.Opcode != OpConstantNull) {
      Computed.emplace_back(Constant, Offset);
    }
  }

  std::string Bytes;
  std::vector<std::pair<Id, uint64_t>> Computed;
};

void initialise(Translator &T, const Instruction &Variable) {
  const Pointer To = T.pointerOf(Variable.Result);
  const uint64_t Size = To.Pointee->Size;
  if (Variable.Operands.size() == 1)
    return emitFill(T, To, Size, JunkByte);
  if (T.Source.definition(Variable[1]).Opcode == OpConstantNull)
    return emitFill(T, To, Size, 0);
  if (T.Source.typeOf(Variable[1]).Size != Size)
    throw BuildFailure{"an initialiser must have the type of its variable"};

  InitialValue Initial = {std::string(Size, '\0')};
  Initial.add(T.Source, Variable[1], 0);
  T.emit({.Run = writeImage,
          .In = {To.Address},
          .Variant = uint32_t(T.Code.Images.size()),
          .Where = To.Where});
  T.Code.Images.push_back(std::move(Initial.Bytes));
  for (const auto &[Part, Offset] : Initial.Computed)
    emitStore(T, To, T.valueOf(Part), T.Source.typeOf(Part), 1, Offset);
}

void translateVariable(Translator &T, const Instruction &I) {
  const Decorations &Own = T.Source.decorations(I.Result);
  const Type &Held = *T.resultType(I).Element;
  if (Own.BuiltIn) {
    // Only a kernel that does more than load it gets here.
    const Pointer Copy = allocatePrivate(T, I.Result);
    const Value &Known = builtInValue(T, I.Result);
    T.within(Translator::Prologue, [&] { emitStore(T, Copy, Known, Held, 1); });
  } else if (Own.ImportName) {
    throw BuildFailure{"the variable '" + std::string(*Own.ImportName) +
                       "' is not defined"};
  } else if (I[0] == StorageClassFunction) {
    T.Frame.push_back(allocatePrivate(T, I.Result));
    initialise(T, I);
  } else if (I[0] == StorageClassWorkgroup) {
    T.define(I.Result, T.constant(T.Code.Local.add(
                           Held.Size, T.Source.alignmentOf(I.Result))));
    if (I.Operands.size() > 1)
      T.within(Translator::GroupSetup, [&] { initialise(T, I); });
  } else if (T.Globals.contains(I.Result)) {
    T.define(I.Result, T.constant(T.Globals.at(I.Result)));
  } else {
    lack("variables of the storage class " + std::to_string(I[0]));
  }
}

constexpr Rule VariableRules[] = {{OpVariable, translateVariable}};

} // namespace

std::span<const Rule> variableRules() { return VariableRules; }

void takeArgument(Translator &T, const Instruction &Parameter) {
  const uint32_t Index = T.Code.Parameters.size();
  const Type &Own = T.resultType(Parameter);
  Kernel::Parameter &Taken = T.Code.Parameters.emplace_back();
  if (T.Source.decorations(Parameter.Result).IsByValue) {
    const Pointer Copy = allocatePrivate(T, Parameter.Result);
    Taken.Size = Copy.Pointee->Size;
    return T.emit({.Run = writeArgument,
                   .In = {Copy.Address},
                   .Variant = Index,
                   .Where = Copy.Where});
  }
  Taken.Size = Own.Size;
  Taken.IsLocal = Own.Class == StorageClassWorkgroup;
  if (Taken.IsLocal)
    Taken.Alignment = std::max(T.Source.alignmentOf(Parameter.Result),
                               LeastLocalArgumentAlignment);
  Value Read;
  T.within(Translator::Setup, [&] {
    for (const auto [Offset, Bits] : Own.fields())
      Read.push_back(T.emit(
          Bits, {.Run = readArgument, .Literal = Offset, .Variant = Index}));
  });
  T.define(Parameter.Result, Read);
}

void takeParameter(Translator &T, const Instruction &Parameter,
                   const Value &Passed) {
  if (!T.Source.decorations(Parameter.Result).IsByValue)
    return T.define(Parameter.Result, Passed);
  T.Origin = Parameter.Offset;
  const Pointer Copy = allocatePrivate(T, Parameter.Result);
  T.Frame.push_back(Copy);
  emitCopy(T, Copy, 1, {Passed.at(0), Copy.Where, Copy.Pointee}, 1,
           T.constant(Copy.Pointee->Size));
}

void spoilFrame(Translator &T) {
  for (const Pointer &Each : T.Frame)
    emitFill(T, Each, Each.Pointee->Size, JunkByte);
}

Kernel translateInitialisers(const Module &Source,
                             const VariableAddresses &Globals) {
  Translator T(Source, Globals);
  for (const Id Each : Source.GlobalVariables)
    initialise(T, Source.definition(Each));
  return T.finish();
}

} // namespace fakeze::spirv
