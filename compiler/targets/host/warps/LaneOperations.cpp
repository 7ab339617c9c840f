// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Operations among the lanes, and barriers.

#include "targets/host/warps/Widener.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IntrinsicsX86.h"

using namespace llvm;

namespace offload::compiler::host {

bool Widener::mayMissLanes(const CallInst &Call) const {
  const std::optional<Op> Which = operationOf(Call);
  return Which && hasMask(*Which) && !Lanes.isRunByAll(*Call.getParent()) &&
         operationOf(*Call.getArgOperand(0)) != Op::ActiveLanes;
}

/// A lane that a mask names, and that is elsewhere, has to end before it waits
/// for anything. On a GPU the two would wait for each other.
void Widener::checkMeeting(CallInst &Call, Op Which) {
  if (!Missed || Which == Op::ActiveLanes)
    return;
  Value *Earlier = B.CreateLoad(B.getInt32Ty(), Missed);
  if (!hasMask(Which))
    return failIf(B.CreateIsNotNull(B.CreateAnd(Earlier, Values.Active)),
                  host_runtime::Deadlocked);
  if (!mayMissLanes(Call))
    return;
  Value *Named = Values.heldOf(Call.getArgOperand(0));
  Named = B.CreateTrunc(Named, Named->getType()->getWithNewBitWidth(32));
  if (Named->getType()->isVectorTy())
    Named = B.CreateOrReduce(
        B.CreateSelect(Values.truthsOf(Values.Active), Named,
                       Constant::getNullValue(Named->getType())));
  B.CreateStore(
      B.CreateOr(Earlier, B.CreateAnd(Named, B.CreateNot(Values.Active))),
      Missed);
}

Value *Widener::permute(Value *Vector, Value *Indices) {
  constexpr unsigned Half = host_abi::Lanes / 2;
  Indices = B.CreateAnd(Indices, host_abi::Lanes - 1);
  if (const auto *Known = dyn_cast<ConstantDataVector>(Indices))
    return B.CreateShuffleVector(
        Vector, map_to_vector(seq(host_abi::Lanes), [&](unsigned Lane) {
          return int(Known->getElementAsInteger(Lane));
        }));
  Indices = B.CreateFreeze(Indices);
  if (Values.Unit == VectorUnit::AVX512) {
    const auto HalfOf = [&](Value *Whole, unsigned First) {
      return B.CreateShuffleVector(Whole, createSequentialMask(First, Half, 0));
    };
    Value *Low = HalfOf(Vector, 0), *High = HalfOf(Vector, Half);
    return concatenateVectors(
        B, map_to_vector(std::array{0U, Half}, [&](unsigned First) -> Value * {
          return B.CreateIntrinsic(Intrinsic::x86_avx512_vpermi2var_d_512,
                                   {Low, HalfOf(Indices, First), High});
        }));
  }
  Value *Table = Values.scratchFor(Vector->getType(), ~0U);
  B.CreateAlignedStore(Vector, Table, LaneValues::ScratchAlignment);
  return B.CreateMaskedGather(
      Vector->getType(), B.CreateGEP(B.getInt32Ty(), Table, Indices), Align(4));
}

Value *Widener::widenShuffle(CallInst &Call, bool GivesZero) {
  Value *Mask = Call.getArgOperand(0), *Lane = Call.getArgOperand(2);
  Value *Offered = Values.vectorOf(Call.getArgOperand(1));
  Constant *Zeros = Constant::getNullValue(Offered->getType());
  if (GivesZero) {
    Value *Present = Values.Active;
    if (!Lanes.varies(*Mask))
      Present = B.CreateAnd(
          Present, B.CreateTrunc(Values.firstOf(Mask), B.getInt32Ty()));
    Offered = B.CreateSelect(Values.truthsOf(Present), Offered, Zeros);
  }
  Offered = B.CreateFreeze(Offered);
  if (!Lanes.varies(Call))
    return B.CreateExtractElement(
        Offered, B.CreateAnd(Values.firstOf(Lane), host_abi::Lanes - 1));
  Value *Sources = Values.vectorOf(Lane);
  Value *Found = permute(Offered, Sources);
  if (!GivesZero || !Lanes.varies(*Mask))
    return Found;
  Value *Masks = B.CreateTrunc(Values.vectorOf(Mask), Offered->getType());
  return B.CreateSelect(
      B.CreateIsNull(B.CreateAnd(B.CreateLShr(Masks, Sources), 1)), Zeros,
      Found);
}

Value *Widener::widenOperation(CallInst &Call, Op Which) {
  checkMeeting(Call, Which);
  switch (Which) {
  case Op::ActiveLanes:
    return B.CreateZExt(Values.Active, B.getInt64Ty());
  case Op::Ballot: {
    Value *Ayes = B.CreateZExt(
        B.CreateAnd(lanesWhere(Call.getArgOperand(1)), Values.Active),
        B.getInt64Ty());
    Value *Mask = Values.heldOf(Call.getArgOperand(0));
    return B.CreateAnd(
        Lanes.varies(Call) ? B.CreateVectorSplat(Values.Width, Ayes) : Ayes,
        Mask);
  }
  case Op::Shuffle:
  case Op::ShuffleOrZero:
    return widenShuffle(Call, Which == Op::ShuffleOrZero);
  case Op::Barrier:
    return createCall(B, Op::Barrier);
  case Op::BarrierSum: {
    Value *Sums =
        B.GetInsertBlock()->getParent()->getArg(host_runtime::SumsParam);
    Value *Own = Values.vectorOf(Call.getArgOperand(0));
    Own = B.CreateAddReduce(
        B.CreateSelect(Values.truthsOf(Values.Active), Own,
                       Constant::getNullValue(Own->getType())));
    B.CreateStore(B.CreateAdd(B.CreateLoad(B.getInt32Ty(), Sums), Own), Sums);
    createCall(B, Op::Barrier);
    return B.CreateLoad(B.getInt32Ty(),
                        B.CreateConstGEP1_32(B.getInt32Ty(), Sums, 1));
  }
  default:
    // Only Op::SyncLanes is left, and the lanes are in step.
    return nullptr;
  }
}

} // namespace offload::compiler::host
