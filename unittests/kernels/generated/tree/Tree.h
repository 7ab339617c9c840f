// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A kernel as a typed tree. Each node has a meaning, which the reference
// reads, and a spelling in C, which the printer reads. Every conversion is a
// node.

#ifndef OFFLOAD_UNITTESTS_KERNELS_GENERATED_TREE_TREE_H
#define OFFLOAD_UNITTESTS_KERNELS_GENERATED_TREE_TREE_H

#include "kernels/generated/tree/Types.h"

#include <array>
#include <functional>

namespace offload::test::generated {

enum class Op {
  // Places in memory.
  Variable,
  Element,
  Member,

  Constant,
  AddressOf,
  /// Of the function whose index is the detail.
  FunctionAddress,
  /// Parts that are left out are zero.
  Aggregate,
  /// Each four bits of the detail pick an element of the operands.
  Swizzle,
  Assign,
  /// The first operand is the function.
  Call,
  NextArgument,
  NoEffect,

  // These leave operands unevaluated.
  Select,
  AndThen,
  OrElse,

  // On scalars, and on each element of vectors.
  Convert,
  Reinterpret,
  Add,
  Subtract,
  Multiply,
  Divide,
  Remainder,
  Negate,
  Absolute,
  Minimum,
  Maximum,
  Equal,
  Unequal,
  Less,
  LessOrEqual,
  And,
  Or,
  Xor,
  Complement,
  ShiftLeft,
  ShiftRight,
  RotateLeft,
  RotateRight,
  AddSaturating,
  SubtractSaturating,
  CountOnes,
  CountLeadingZeros,
  CountTrailingZeros,
  SwapBytes,
  ReverseBits,
  SquareRoot,
  MultiplyAdd,
  Floor,
  Ceiling,
  Truncate,
  RoundToEven,
  RoundAway,
  CopySign,
  /// The next value of a running hash.
  Mix,

  // The detail is the dimension.
  ItemId,
  GroupSize,
  GroupId,
  GroupCount,

  LaneId,
  LaneCount,
  LaneMask,

  // The first operand is the mask.
  SyncLanes,
  Ballot,
  ReadFirstLane,
  Shuffle,
  LaneSum,
  LaneScan,
  MatchAny,
  MatchAll,

  // The first operand is a pointer.
  IsLocal,
  IsPrivate,
  CopyBytes,
  MoveBytes,
  SetBytes,
  /// Stores the operation in the detail, and gives whether it overflowed.
  Overflows,
  AtomicLoad,
  CompareExchange,
  /// These apply the operation in the detail, and give the old or new value.
  FetchThenUpdate,
  UpdateThenFetch,

  // Only as the detail of an atomic update.
  Replace,
  Nand,
  IncrementUpTo,
  DecrementFrom,
};

struct Node;
using Expr = std::shared_ptr<const Node>;

struct VariableInfo {
  std::string Name;
  Type Ty;
  Space Where = Space::Private;
  /// What comes before the type, such as `static const `.
  std::string Specifiers;
  /// Of a variable outside the functions.
  Expr Initial;
  /// What the test puts into a buffer.
  std::vector<uint8_t> Contents;
  bool IsReadOnly = false;
  bool IsRestricted = false;
};
using Variable = std::shared_ptr<const VariableInfo>;

struct Node {
  Op Kind;
  Type Ty;
  /// `#1` stands for operand 1. `$1` gives it the parentheses that the operand
  /// of an operator needs, and `@1` those needed before a subscript.
  std::string Spelling;
  std::vector<Expr> Operands;
  Bits Detail = 0;
  Variable Named;
};

struct Stmt;
using Block = std::vector<Stmt>;

struct Stmt {
  enum Kinds {
    Evaluate,
    Declare,
    /// `Value` is the length of an array, and `Text` any alignment in bits.
    DeclareSized,
    Nest,
    If,
    For,
    While,
    DoWhile,
    Switch,
    /// With a `Value` it is a case, and with none in a switch the default.
    Label,
    /// Also `break` and `continue`. `Value` picks among several labels.
    Jump,
    Return,
    Exit,
    Barrier,
  } Kind;
  /// Or the condition, which an endless loop lacks.
  Expr Value;
  Block Body;
  Block Else;
  Variable Declared;
  /// The first value of what a `for` declares, and what ends each iteration.
  Expr Start, Step;
  /// Where a jump goes, or what a statement defines: a switch its end, and a
  /// loop also the end of its body.
  std::vector<unsigned> Labels;
  /// The spelling of a label or a jump, or the pragma before a loop.
  std::string Text;
  /// Without it the kernel would break a rule that the reference cannot see.
  bool IsEssential = false;
};

struct Function {
  std::string Name;
  std::string Specifiers;
  Type Result;
  std::vector<Variable> Parameters;
  bool IsVariadic = false;
  Block Body;
};

using Shape = std::array<uint32_t, 3>;
constexpr uint32_t volumeOf(const Shape &Of) { return Of[0] * Of[1] * Of[2]; }

/// With its launch and its data.
struct Kernel {
  uint64_t Seed = 0;
  /// The first is the kernel itself.
  std::vector<Function> Functions;
  unsigned Dimensions = 1;
  Shape Groups = {1, 1, 1};
  Shape GroupSize = {1, 1, 1};
  size_t DynamicBytes = 0;
  /// Constants, addresses of buffers, and aggregates of them.
  std::vector<Expr> Arguments;
  /// The buffers and the exported variables, which hold the result.
  std::vector<Variable> Observed;
};

/// Visits an expression's nodes, operands first.
void forEachNode(const Expr &Root,
                 const std::function<void(const Node &)> &Visit);
/// Visits the statements at every depth, outer ones first.
void forEachStatement(const Block &Body,
                      const std::function<void(const Stmt &)> &Visit);
void forEachNode(const Block &Body,
                 const std::function<void(const Node &)> &Visit);

} // namespace offload::test::generated

#endif // OFFLOAD_UNITTESTS_KERNELS_GENERATED_TREE_TREE_H
