// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Runs all the work-items of a group together, a node at a time.

#ifndef OFFLOAD_UNITTESTS_KERNELS_GENERATED_REFERENCE_INTERPRETER_H
#define OFFLOAD_UNITTESTS_KERNELS_GENERATED_REFERENCE_INTERPRETER_H

#include "kernels/generated/reference/Memory.h"
#include "kernels/generated/reference/Reference.h"

#include <cstring>
#include <map>

namespace offload::test::generated {

inline Bits loadScalar(const uint8_t *From, size_t Size) {
  Bits Value = 0;
  std::memcpy(&Value, From, Size);
  return Value;
}

/// The value of one expression in each work-item.
class Column {
public:
  Column(const Type &Ty, uint32_t GroupSize)
      : Ty(Ty.get()), Part(scalarOf(Ty).get()), Bytes(Ty->Size * GroupSize) {}

  size_t size() const { return Ty->Size; }
  uint8_t *bytes(Item Of) { return Bytes.data() + Of * Ty->Size; }
  const uint8_t *bytes(Item Of) const { return Bytes.data() + Of * Ty->Size; }
  void copy(Item Of, const Column &From) {
    std::copy_n(From.bytes(Of), size(), bytes(Of));
  }

  /// A scalar stands for each element of a vector.
  Scalar scalar(Item Of, unsigned Element = 0) const {
    const size_t Offset = Ty == Part ? 0 : Element * Part->Size;
    return {Part, loadScalar(bytes(Of) + Offset, Part->Size)};
  }
  Bits operator[](Item Of) const { return scalar(Of).Value; }
  void set(Item Of, Bits Value, unsigned Element = 0) {
    std::memcpy(bytes(Of) + Element * Part->Size, &Value, Part->Size);
  }

private:
  const TypeInfo *Ty, *Part;
  std::vector<uint8_t> Bytes;
};
using Columns = std::vector<Column>;

class Interpreter {
public:
  Interpreter(const Kernel &Run, uint32_t LaneCount, Order Direction);
  Outcome runGrid();

private:
  struct Frame {
    std::map<const VariableInfo *, Address> Variables;
    /// The work-items that have jumped to each label.
    std::map<unsigned, Items> Waiting;
    Column Result;
    std::span<const Column> VariadicArguments;
    std::vector<size_t> ArgumentsTaken;
  };

  enum class Life {
    Running,
    /// A lane operation has gone on without it, so it must meet no others.
    Missed,
    Ended,
  };

  // Statements.cpp. Each leaves in `Active` those that go on to what follows.
  void runGroup();
  Column call(const Function &Callee, const Columns &Arguments,
              const Items &Callers);
  void run(const Block &Body, Items &Active);
  void run(const Stmt &Each, Items &Active);
  void runLoop(const Stmt &Loop, Items &Active);
  void runSwitch(const Stmt &Switch, Items &Active);
  void declare(const Variable &Declared, const Items &Active,
               const Column *Initial);
  void join(Items &Into, const Items &Others) const;
  void resumeAt(unsigned Label, Items &Active);
  /// Keeps those for which it holds, and gives the others.
  Items keepWhere(const Expr &Condition, Items &Active);

  // Expressions.cpp
  Column evaluate(const Expr &Root, const Items &Active);
  Columns evaluateAll(std::span<const Expr> Roots, const Items &Active);
  Column locate(const Node &Place, const Items &Active);
  Address addressOf(const Variable &Named);
  void store(const Column &Addresses, const Column &Values,
             const Items &Active);
  void evaluateLazily(const Node &Root, const Items &Active, Column &Result);
  void evaluateCall(const Node &Root, const Items &Active, Column &Result);
  void evaluateFor(Item Each, const Node &Root, const Columns &Operands,
                   Column &Result);
  Bits accessFor(Item Each, const Node &Root, const Columns &Operands);

  // Lanes.cpp
  void exchange(const Node &Root, const Columns &Operands, const Items &Active,
                Column &Result);
  /// Checks that all whom the mask names take part, or never will.
  void meet(const Items &Lanes, uint64_t Mask, const Items &Active);
  Bits exchangeFor(Item Each, const Node &Root, const Columns &Operands,
                   const Items &Lanes) const;

  const Kernel &Run;
  const uint32_t GroupSize, LaneCount;
  const Order Direction;
  Memory Storage;
  std::map<const VariableInfo *, Address> Statics;
  uint32_t Group = 0;
  std::vector<Life> Lives;
  Frame *Current = nullptr;
  unsigned CallDepth = 0;
  uint64_t Steps = 0;
};

} // namespace offload::test::generated

#endif // OFFLOAD_UNITTESTS_KERNELS_GENERATED_REFERENCE_INTERPRETER_H
