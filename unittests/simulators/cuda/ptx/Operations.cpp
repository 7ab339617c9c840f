// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ptx/Operations.h"

namespace fakecuda::ptx {
namespace {

uint64_t pack(const Qualifiers &How, const uint64_t *In, unsigned Parts) {
  const unsigned Width = How.Type.width() / Parts;
  uint64_t Packed = 0;
  for (unsigned Part = 0; Part < Parts; ++Part)
    Packed |= (In[Part] & lowBits(Width)) << Part * Width;
  return Packed;
}

const OperationTable &anyTypeOperations() {
  static const auto &Table = *new OperationTable{
      WHOLE_OPERATION("mov", "t", In[0]),
      WHOLE_OPERATION("selp", "ttp", In[2] ? In[0] : In[1]),
      WHOLE_OPERATION("exch", "tt", In[1]),
      WHOLE_OPERATION("cas", "ttt", In[0] == In[1] ? In[2] : In[0]),
      WHOLE_OPERATION("pack2", "tt", pack(How, In, 2)),
      WHOLE_OPERATION("pack4", "tttt", pack(How, In, 4)),
  };
  return Table;
}

template <size_t NumInputs>
uint64_t computePacked(const Qualifiers &How, const uint64_t *In) {
  uint64_t Packed = 0;
  for (const unsigned Shift : {0, 16}) {
    uint64_t Elements[NumInputs];
    for (size_t Index = 0; Index < NumInputs; ++Index)
      Elements[Index] = How.Type.extend(In[Index] >> Shift);
    Packed |= (How.ComputeElement(How, Elements) & 0xFFFF) << Shift;
  }
  return Packed;
}

/// By the number of inputs.
const Operation &packedOperation(size_t NumInputs) {
  static const Operation Forms[] = {
      describe("t", PTX_FUNCTION(computePacked<1>(How, In))),
      describe("tt", PTX_FUNCTION(computePacked<2>(How, In))),
      describe("ttt", PTX_FUNCTION(computePacked<3>(How, In)))};
  return Forms[NumInputs - 1];
}

bool goesByElement(const Operation &Op, const Qualifiers &How) {
  return How.Type.IsPacked && !Op.TakesWholeRegisters;
}

} // namespace

void Operation::bindTo(Instruction &I) const {
  const Operation &Outer =
      goesByElement(*this, I.How) ? packedOperation(Signature.size()) : *this;
  I.How.ComputeElement = Compute;
  I.Compute = Outer.Compute;
  I.Run = Outer.Run;
}

const Operation *findOperation(std::string_view Name, const Qualifiers &How) {
  const bool HasFloats = How.Type.isFloat() || How.InputType.isFloat();
  for (const OperationTable *Table :
       {&anyTypeOperations(),
        HasFloats ? &floatOperations() : &integerOperations()})
    if (const auto Found = Table->find(Name); Found != Table->end())
      return goesByElement(Found->second, How) &&
                     Found->second.Signature.size() > 3
                 ? nullptr
                 : &Found->second;
  return nullptr;
}

} // namespace fakecuda::ptx
