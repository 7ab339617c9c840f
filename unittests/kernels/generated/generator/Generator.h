// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes a kernel from top to bottom, and keeps it valid by tracking a Scope.

#ifndef OFFLOAD_UNITTESTS_KERNELS_GENERATED_GENERATOR_GENERATOR_H
#define OFFLOAD_UNITTESTS_KERNELS_GENERATED_GENERATOR_GENERATOR_H

#include "kernels/generated/generator/Features.h"
#include "kernels/generated/generator/Random.h"
#include "kernels/generated/generator/Scope.h"
#include "kernels/generated/tree/Build.h"

namespace offload::test::generated {

/// Each `try` function adds a construct, unless the scope rules it out.
class Generator {
public:
  Generator(uint64_t Seed, const Features &Without);
  Kernel generate();

  Features Used;

private:
  using Action = std::function<void()>;
  using LoopBody = std::function<void(const Expr &Counter)>;
  static constexpr Sameness Varying = Sameness::None;

  bool has(Feature Wanted) const { return Enabled[size_t(Wanted)]; }
  /// For a feature that goes into the kernel if this gives true.
  bool uses(Feature Wanted);

  // Kernels.cpp
  void chooseShape();
  Ids declareIds();
  static void dropUnusedIds(Block &Body, const Ids &Position);
  Expr addParameter(const Type &Ty, const Expr &Argument,
                    const std::string &Name, bool IsRestricted = false);
  void addValueParameters();
  void finishKernel();
  void storeHash();

  // Declarations.cpp
  Expr addBuffer(const std::string &Name, const Type &Cell, unsigned Count,
                 Mode::Uses Use);
  Expr addStatic(const std::string &Stem, const Type &Cell, unsigned Count,
                 VariableInfo Storage);
  Expr initialCells(const Type &Cell, unsigned Count, bool AreExact);
  Type bufferType();
  void addGridRegions();
  void addGroupRegions();
  void addGroupRegion(size_t &LocalBytesLeft);
  void addRegion(Region Added);
  void fillRegion(Region Filled);

  // Statements.cpp
  void emit(Stmt Made) { Output->push_back(std::move(Made)); }
  void emit(const Expr &Effect) { emit({Stmt::Evaluate, Effect}); }
  std::string freshName(const std::string &Stem);
  /// One that no other seed's kernel has.
  std::string fileScopeName(const std::string &Stem);
  Variable newVariable(const std::string &Stem, const Type &Ty);
  /// Declares a variable that later statements do not know of.
  Expr declare(const Expr &Value, const std::string &Stem = "T");
  Expr declareWritable(const Expr &Value, Sameness Same = Varying);
  /// Hashes a value, and offers it to later statements.
  void keep(const Expr &Value, Sameness Same = Varying);
  Expr mixed(Expr Hash, const Expr &Place);
  void absorb(const Expr &Value);
  void store(const Expr &Place, Sameness Same = Varying);
  /// A block with a scope of its own, which ends in the modes it began with.
  Block nested(const Action &Fill);
  void statement();
  void statements();
  bool tryDeclaration();
  bool tryAssignment();
  bool tryPrivateArray();
  bool trySizedArray();
  bool tryOverflowCheck();
  bool trySwizzledStore();

  // Values.cpp
  Type plainIntegerType();
  Type anyIntegerType();
  Type anyScalarType();
  Type anyVectorType();
  Type anyRecordType();
  Type anyType();
  Type indexType();
  Sameness anySameness();
  Expr literal(const Type &Ty);
  Expr value(const Type &Ty, Sameness Same = Varying, int Depth = 2);
  Expr leaf(const Type &Ty, Sameness Same, int Depth);
  Expr idValue(Sameness Same);
  Expr composite(const Type &Ty, Sameness Same, int Depth);
  Expr condition(Sameness Same, int Depth = 1);
  /// An unsigned value under \p Limit.
  Expr below(unsigned Limit, Sameness Same = Varying, int Depth = 1);
  Expr index(unsigned Count, Sameness Same, int Depth);
  /// The whole, or a part at any depth; of the type \p Wanted if it meets one.
  Expr partOf(Expr Place, const Type &Wanted, Sameness Same, int Depth);
  /// These give null if there is none.
  Expr readablePlace(const Type &Wanted, Sameness Same, int Depth);
  Expr writablePlace(const Type &Wanted);

  // Arithmetic.cpp
  Expr integerOperation(const Type &Ty, Sameness Same, int Depth);
  Expr bitOperation(const Type &Ty, Sameness Same, int Depth);
  Expr floatOperation(const Type &Ty, Sameness Same, int Depth);
  /// A value of a signed type that would fit in \p Width bits.
  Expr narrowValue(const Type &Ty, unsigned Width, Sameness Same, int Depth);
  Expr shiftCount(const Type &Ty, Sameness Same, int Depth);
  /// For a float type, a small integer, so that sums are exact in any order.
  Expr summable(const Type &Ty);
  static Expr castSafely(const Type &To, const Expr &Value);

  // ControlFlow.cpp
  void diverge(Sameness Same);
  void enterArm(Sameness Same);
  Block arm(Sameness Same, const Action &Fill = nullptr);
  /// Gives a number of iterations that the budget allows, or zero.
  unsigned affordableTrips(unsigned Most = 5);
  Stmt newLoop(Stmt::Kinds Kind);
  void enterLoop(const Stmt &Loop, Sameness Same, unsigned Trips);
  /// `for` from \p Start to below \p End. \p Fill calls no `statements`.
  void countedLoop(const Expr &Start, const Expr &End, const Expr &Step,
                   const LoopBody &Fill);
  Stmt newLabel();
  static Stmt jumpTo(const Stmt &Label);
  bool tryBranch();
  bool trySwitch();
  bool tryLoop();
  bool tryLoopWithEmptyHeader();
  bool tryJump();
  bool tryEnd();
  bool tryForwardGoto();
  bool tryIrreducibleLoop();
  bool tryComputedGoto();

  // Regions.cpp
  Mode nextMode(const Region &For);
  Mode ownMode(const Region &For);
  void changeModes();
  void closeGroupRegions();
  std::vector<Region> regionsIn(std::initializer_list<Mode::Uses> Uses) const;
  Expr ownIndex(const Region &In, const Expr &Which);
  Expr anyIndex(const Region &In, Sameness Same, int Depth);
  /// One that the mode lets this work-item reach.
  Expr cellOf(const Region &In, Sameness Same = Varying, int Depth = 1);
  bool tryRegionLoad();
  bool tryRegionStore();
  bool tryLeader();
  bool tryBarrier();
  bool tryDivergentBarriers();
  void loopLeftForGood();
  bool tryStrideLoop();

  // Pointers.cpp
  /// A generic pointer to one of several writable places.
  Expr pointerTo(const Type &Ty);
  void useThrough(const Expr &Pointer, bool IsWritable);
  bool tryPointer();
  bool tryWalkingPointer();
  bool tryByteCopy();

  // Atomics.cpp
  Expr atomic(Op Kind, const Type &Result, const std::string &Name,
              std::vector<Expr> Operands, const Region *Shared,
              Op Update = Op::Replace);
  Expr atomicUpdate(Op Update, const Expr &Pointer, const Expr &Operand,
                    const Region *Shared);
  void retryLoop(const Region &In);
  bool tryAtomicUpdate();
  bool tryOwnAtomic();
  bool tryFence();

  // LaneOperations.cpp
  Expr laneOperation(Op Kind, const std::string &Name,
                     std::vector<Expr> Operands);
  Expr ballot(const Expr &Vote);
  Expr shuffle(const Expr &Value);
  Type laneType();
  Sameness samenessOfVotes() const;
  void adoptMask(const Expr &Mask);
  bool tryVote();
  bool tryMatch();
  bool tryShuffle();
  bool tryLaneSum();
  bool tryLaneSync();
  bool tryLaneMask();
  bool tryPartialMask();
  bool tryMaskedLoop();

  // Calls.cpp
  Callee planCallee(bool MayCooperate);
  Expr addCalleeParameter(Callee &To, const std::string &Stem, const Type &Ty,
                          std::function<Expr()> Argument);
  void shareWithCallee(Callee &With);
  void defineCallee(Callee &Defined, const std::string &Specifiers,
                    const Action &Fill);
  Stmt returnStatement();
  bool mayCall(const Callee &Wanted) const;
  Expr addressOfCallee(const Callee &Wanted) const;
  Expr callOf(const Callee &Like, const Expr &Function);
  void emitCall(const Callee &Like, const Expr &Function);
  /// Null if no function suits.
  Expr pureCall();
  bool tryCall();
  bool tryIndirectCall();
  bool tryRecursion();
  bool tryVariadicCall();

  Random Dice;
  Features Enabled;
  Kernel Made;
  Scope Here;
  Block *Output = nullptr;
  std::vector<Callee> Callees;
  std::vector<Type> Records, Vectors;
  const Expr AllLanes = respelled(constant(U64, ~uint64_t(0)), "~0ull");
  uint32_t GroupItems = 0, GridItems = 0;
  int StatementsLeft = 0;
  unsigned MostRepeats = 0, PeakRepeats = 1;
  unsigned NamesMade = 0;
};

} // namespace offload::test::generated

#endif // OFFLOAD_UNITTESTS_KERNELS_GENERATED_GENERATOR_GENERATOR_H
