// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Atomics and fences. The host and other GPUs may share the memory, so each is
// a sequentially consistent one of the host's.

#include "Translator.h"

#include <atomic>

namespace fakeze::spirv {
namespace {

using namespace spv;

/// The inputs are the address, the value and the comparator.
template <typename Word> void updateAtomically(const Step &S, Subgroup &Lanes) {
  bool HasChanged = false;
  Lanes.produce(S, [&](unsigned Lane) {
    const uint64_t Address = Lanes.row(S.In[0])[Lane];
    // One on the last bytes has to take their whole word. A GPU's memory comes
    // in whole words.
    char *Found = Lanes.locate(S, Lane, S.Where, Address,
                               sizeof(Word) == 4 ? 1 : sizeof(Word));
    Lanes.checkAlignment(S, Lane, Address, sizeof(Word));
    if ((S.Where == Space::Generic ? spaceOfGeneric(Address) : S.Where) ==
        Space::Private)
      Lanes.fail(S, Lane, "an atomic is on Function storage");

    const std::atomic_ref Cell(*reinterpret_cast<Word *>(Found));
    Word Old = Cell.load(), New;
    do
      New = S.Combine(S.Out.Bits, Old, Lanes.row(S.In[1])[Lane],
                      Lanes.row(S.In[2])[Lane]);
    while (New != Old && !Cell.compare_exchange_weak(Old, New));
    HasChanged |= New != Old;
    return Old;
  });
  Lanes.noteAtomic(HasChanged);
}

void translateAtomic(Translator &T, const Instruction &I, Combiner Combine) {
  const Pointer Target = T.pointerOf(I[0]);
  const unsigned Bits = Target.Pointee->Bits;
  if (Bits != 32 && Bits != 64)
    throw BuildFailure{"the GPU has atomics of 32 and 64 bits only"};
  const bool Compares = I.Opcode == OpAtomicCompareExchange ||
                        I.Opcode == OpAtomicCompareExchangeWeak;
  // They follow the pointer, the scope and the semantics.
  const Instruction Values = I.withoutFirst(Compares ? 4 : 3);
  Step Update = {.Run = Bits == 32 ? updateAtomically<uint32_t>
                                   : updateAtomically<uint64_t>,
                 .In = {Target.Address, T.constant(0), T.constant(0)},
                 .Combine = Combine,
                 .Where = Target.Where};
  for (size_t Index = 0; Index < Values.Operands.size(); ++Index)
    Update.In.at(Index + 1) = T.scalarOf(Values[Index]);
  const Scalar Old = T.emit(Bits, Update);
  if (I.Opcode == OpAtomicFlagTestAndSet)
    T.define(I.Result, T.compute(1, [](Unsigned A) { return A != 0; }, Old));
  else if (I.Result != 0)
    T.define(I.Result, Old);
}

/// The lambda gives the new contents for the old ones and the operands.
template <typename Fn> constexpr Rule::Action atomic(Fn) {
  return [](Translator &T, const Instruction &I) {
    translateAtomic(T, I, Lanewise<Fn>::combine);
  };
}

void fenceMemory(const Step &, Subgroup &) {
  std::atomic_thread_fence(std::memory_order_seq_cst);
}

constexpr auto Overwrite = [](Unsigned, Unsigned New) { return New; };
constexpr auto OverwriteIfEqual = [](Unsigned Old, Unsigned New,
                                     Unsigned Wanted) {
  return Old == Wanted ? New : Old;
};

constexpr Rule AtomicRules[] = {
    {OpAtomicLoad, atomic(ops::Same)},
    {OpAtomicStore, atomic(Overwrite)},
    {OpAtomicExchange, atomic(Overwrite)},
    {OpAtomicCompareExchange, atomic(OverwriteIfEqual)},
    {OpAtomicCompareExchangeWeak, atomic(OverwriteIfEqual)},
    {OpAtomicIIncrement, atomic([](Unsigned Old) { return Old + 1; })},
    {OpAtomicIDecrement, atomic([](Unsigned Old) { return Old - 1; })},
    {OpAtomicIAdd, atomic(ops::Add)},
    {OpAtomicISub, atomic(ops::Subtract)},
    {OpAtomicSMin, atomic(ops::SMin)},
    {OpAtomicUMin, atomic(ops::UMin)},
    {OpAtomicSMax, atomic(ops::SMax)},
    {OpAtomicUMax, atomic(ops::UMax)},
    {OpAtomicAnd, atomic(ops::And)},
    {OpAtomicOr, atomic(ops::Or)},
    {OpAtomicXor, atomic(ops::Xor)},
    {OpAtomicFAddEXT, atomic(ops::FAdd)},
    {OpAtomicFMinEXT, atomic(ops::FMin)},
    {OpAtomicFMaxEXT, atomic(ops::FMax)},
    {OpAtomicFlagTestAndSet, atomic([](Unsigned) { return 1; })},
    {OpAtomicFlagClear, atomic([](Unsigned) { return 0; })},
    {OpMemoryBarrier, [](Translator &T, const Instruction &) { emitFence(T); }},
};

} // namespace

std::span<const Rule> atomicRules() { return AtomicRules; }

void emitFence(Translator &T) { T.emit({.Run = fenceMemory}); }

} // namespace fakeze::spirv
