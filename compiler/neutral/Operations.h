// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The operations of <offload_operations.h>, which has their meanings. With
// LLVM's own instructions, and llvm.trap, they are the neutral form.

#ifndef OFFLOAD_COMPILER_NEUTRAL_OPERATIONS_H
#define OFFLOAD_COMPILER_NEUTRAL_OPERATIONS_H

#include "base/IR.h"

#include <optional>

namespace offload::compiler {

enum class Op {
  ItemIdX,
  ItemIdY,
  ItemIdZ,
  GroupSizeX,
  GroupSizeY,
  GroupSizeZ,
  GroupIdX,
  GroupIdY,
  GroupIdZ,
  GroupCountX,
  GroupCountY,
  GroupCountZ,
  LaneCount,
  LaneId,
  DynamicMemorySize,
  IsLocal,
  IsPrivate,
  ActiveLanes,
  Ballot,
  Shuffle,
  ShuffleOrZero,
  Match,
  SyncLanes,
  Barrier,
  BarrierSum,
  Yield,
  Exit,
  Clock,
  KeepScope,
};

/// The scopes of atomic operations, beside LLVM's for the system and for a
/// single thread.
constexpr llvm::StringLiteral GroupScope = "block", DeviceScope = "device";

constexpr llvm::StringLiteral NeutralTriple = "nvptx64-nvidia-cuda";

constexpr Op along(Op AlongX, unsigned Axis) {
  return Op(unsigned(AlongX) + Axis);
}
constexpr bool hasMask(Op Which) {
  return Which >= Op::Ballot && Which <= Op::SyncLanes;
}

std::string nameOf(Op Which);
/// The operation that \p V is, or that it calls.
std::optional<Op> operationOf(const llvm::Value &V);
bool isBarrier(const llvm::Value &V);
/// One that takes a mask.
bool isLaneOperation(const llvm::Value &V);
bool isTrap(const llvm::Value &V);

/// Null if the module does not declare it.
llvm::Function *find(llvm::Module &M, Op Which);
/// Those in \p F, in the order of its blocks.
llvm::SmallVector<llvm::CallInst *> callsOf(llvm::Function &F, Op Which);
llvm::CallInst *createCall(llvm::IRBuilderBase &B, Op Which,
                           llvm::ArrayRef<llvm::Value *> Args = {});

/// Tells the optimiser what each operation does and leaves alone. Fails on one
/// that is declared with another type.
llvm::Error describeOperations(llvm::Module &M);

/// Links in a target's definitions of the operations, and inlines them.
llvm::Error defineOperations(llvm::Module &M,
                             llvm::ArrayRef<unsigned char> Bitcode);

void setLaneCount(llvm::Module &M, unsigned Lanes);

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_NEUTRAL_OPERATIONS_H
