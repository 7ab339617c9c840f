// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Loads, stores and atomics, each checked for bounds and alignment.

#include "Concat.h"
#include "ptx/Warp.h"

#include <atomic>

namespace fakecuda::ptx {
namespace {

/// Calls \p Use with the integer of \p Size bytes at \p Bytes.
template <typename Fn> void withWord(uint8_t *Bytes, unsigned Size, Fn Use) {
  switch (Size) {
  case 1:
    return Use(*Bytes);
  case 2:
    return Use(*reinterpret_cast<uint16_t *>(Bytes));
  case 4:
    return Use(*reinterpret_cast<uint32_t *>(Bytes));
  default:
    return Use(*reinterpret_cast<uint64_t *>(Bytes));
  }
}

} // namespace

BlockMemory::BlockMemory(Launch &Work, Environment &Device)
    : Work(Work), Device(Device), Shared(Work.Module->SharedSizes.size()) {
  for (uint32_t Variable : Work.Kernel->SharedVariables)
    Shared[Variable].assign(Variable == 0 ? Work.DynamicSharedSize
                                          : Work.Module->SharedSizes[Variable],
                            0xA5);
}

Region BlockMemory::regionOf(uint64_t Address) {
  if (Address - ParameterWindow < WindowSize)
    return {ParameterWindow, Work.Arguments.size(), Work.Arguments.data()};
  if (uint64_t Variable = (Address - SharedWindow) / SharedStride;
      Variable < Shared.size())
    return {SharedWindow + Variable * SharedStride, Shared[Variable].size(),
            Shared[Variable].data()};
  for (const Region &Seen : SeenGlobals)
    if (Address - Seen.Address < Seen.Size)
      return Seen;
  return SeenGlobals.emplace_back(Device.resolve(Address));
}

uint8_t *Warp::locate(const Instruction &I, unsigned Lane, unsigned Size) {
  uint64_t Address = read(I.Inputs[0], Lane) + I.Offset;
  if (I.ShortAddress)
    Address &= UINT32_MAX;
  const Region Found =
      Address - LocalWindow < WindowSize
          ? Region{LocalWindow, Work.Kernel->FrameSize, frame(Lane)}
          : Memory.regionOf(Address);
  const uint64_t Offset = Address - Found.Address;
  const bool Inside = Offset < Found.Size && Size <= Found.Size - Offset;
  if (!Inside || (Address & (Size - 1)) != 0)
    fault(Inside ? Fault::MisalignedAddress : Fault::IllegalAddress, I,
          concat("the ", Size, " bytes at ", reinterpret_cast<void *>(Address),
                 Inside ? " are misaligned" : " are out of reach"));
  return Found.Bytes + Offset;
}

void Warp::load(const Instruction &I, unsigned Lane) {
  const unsigned Size = I.Type.bytes();
  uint8_t *Bytes = locate(I, Lane, Size * I.Outputs.size());
  for (const Operand &Output : I.Outputs) {
    withWord(Bytes, Size, [&](auto &Word) {
      reg(Output.Value, Lane) =
          I.Type.extend(I.Ordered ? std::atomic_ref(Word).load() : Word);
    });
    Bytes += Size;
  }
}

void Warp::store(const Instruction &I, unsigned Lane) {
  const unsigned Size = I.Type.bytes();
  uint8_t *Bytes = locate(I, Lane, Size * (I.Inputs.size() - 1));
  for (size_t Input = 1; Input < I.Inputs.size(); ++Input, Bytes += Size)
    withWord(Bytes, Size, [&](auto &Word) {
      const uint64_t Value = read(I.Inputs[Input], Lane);
      if (I.Ordered)
        std::atomic_ref(Word).store(Value);
      else
        Word = Value;
    });
}

void Warp::updateAtomically(const Instruction &I, unsigned Lane) {
  uint64_t Inputs[4];
  readInputs(I, Lane, Inputs);
  withWord(locate(I, Lane, I.Type.bytes()), I.Type.bytes(), [&](auto &Word) {
    const std::atomic_ref Shared(Word);
    auto Old = Shared.load();
    do
      Inputs[0] = I.Type.extend(Old);
    while (!Shared.compare_exchange_weak(Old, I.Compute(I, Inputs)));
  });
  if (!I.Outputs.empty())
    reg(I.Outputs[0].Value, Lane) = Inputs[0];
}

} // namespace fakecuda::ptx
