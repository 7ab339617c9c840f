// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "targets/host/warps/Warps.h"

#include "targets/host/Group.h"
#include "targets/host/Turns.h"
#include "targets/host/warps/Stages.h"

#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace offload::compiler::host {
namespace {

alignas(4) constexpr unsigned char WarpsRuntime[] = {
#include "HostWarps.inc"
};

/// The usual length of a tile's rows.
constexpr unsigned TileWidth = 16;
constexpr unsigned ShortKernel = 100;

/// What decides how a kernel's work-items are put into warps.
struct Traits {
  Traits(Function &Item, const Kernel &Run) {
    for (const Instruction &I : instructions(Item)) {
      const std::optional<Op> Which = operationOf(I);
      NumBarriers += isBarrier(I);
      UsesLanes |= Which && (hasMask(*Which) || Which == Op::LaneId ||
                             Which == Op::ActiveLanes);
      IsPlanar |= Which == Op::ItemIdY || Which == Op::ItemIdZ;
      HasVolatile |= I.isVolatile();
    }
    IsShort = Item.getInstructionCount() < ShortKernel;
    SharesMemory = usesGroupMemory(Item);
    MayMerge = sharesNothing() &&
               seesOnlyGridX(Item, Run.Record.RequiredGroupShape[0]);
  }

  bool sharesNothing() const {
    return NumBarriers == 0 && !UsesLanes && !SharesMemory;
  }

  /// Two of the unit's vectors, which keeps it busy and fits its registers.
  unsigned widthFor(VectorUnit Unit) const {
    // Older code counts on a whole warp using memory in step.
    if (UsesLanes || HasVolatile || (SharesMemory && !IsPlanar))
      return host_abi::Lanes;
    // In a short kernel the tests cost as much as the work, so more share them.
    const unsigned Natural =
        std::min((IsShort ? 16U : 8U) << unsigned(Unit), host_abi::Lanes);
    return IsPlanar && !MayMerge ? std::min(Natural, TileWidth) : Natural;
  }

  size_t NumBarriers = 0;
  bool UsesLanes = false, IsPlanar = false, HasVolatile = false;
  bool SharesMemory = false, MayMerge = false, IsShort = false;
};

/// As instsimplify, but without the dominator tree, which that would climb to
/// the root for each test of a mask.
void simplifyValues(Function &F) {
  removeUnreachableBlocks(F);
  for (Value *Each : to_vector_of<WeakVH>(allOf(F)))
    if (auto *I = cast_or_null<Instruction>(Each))
      if (Value *Simpler = simplifyInstruction(I, F.getDataLayout()))
        replaceAndRecursivelySimplify(I, Simpler);
}

class EntryBuilder {
public:
  EntryBuilder(Kernel &Run, Function &Item, const Backend &Target)
      : Run(Run), Item(Item), Target(Target), Own(Item, Run) {}

  Expected<Function *> addEntry(const Variant &For) {
    Expected<Function *> InRows =
        addRunner(For, Own.MayMerge ? Layout::MergedRows : Layout::Rows);
    const uint32_t *Shape = Run.Record.RequiredGroupShape;
    if (!InRows || !Own.UsesLanes ||
        (Shape[0] != 0 &&
         (Shape[0] % host_abi::Lanes == 0 || Shape[1] * Shape[2] == 1)))
      return InRows;

    // A warp may span rows, though hardly if the kernel knows of none.
    Function *Otherwise = InTurns;
    if (Own.IsPlanar) {
      if (Error Err = addRunner(For, Layout::Linear).moveInto(Otherwise))
        return Err;
    } else if (!Otherwise) {
      Otherwise = InTurns = &addEntryInTurns(Run);
      Stack += stackOf(*Run.Code, 1) + host_abi::SmallStack / 16;
    }
    return &addChoice(**InRows, *Otherwise);
  }

  bool hasSmallStack() const {
    return Stack + Run.Record.ArgumentsSize <= host_abi::SmallStack;
  }

private:
  struct Specialized {
    Function *Code = nullptr;
    uint64_t FrameSize = 0;
  };

  /// At most, if each value were spilt.
  static uint64_t stackOf(Function &F, unsigned Width) {
    uint64_t Size = 0;
    for (const Instruction &I : instructions(F)) {
      const auto *Variable = dyn_cast<AllocaInst>(&I);
      const auto *Call = dyn_cast<CallInst>(&I);
      if (Call && (!Call->getCalledFunction() ||
                   !Call->getCalledFunction()->isDeclaration()))
        return host_abi::MaxPrivateMemory;
      Size +=
          Variable
              ? Variable->getAllocationSize(F.getDataLayout())->getFixedValue()
              : sizeof(uint64_t) *
                    (I.getType()->isVectorTy() ? std::max(Width, 16U) : 1);
    }
    return Size;
  }

  Expected<Specialized> specializedFor(Layout Kind, unsigned Width) {
    Specialized &Made = Specializations[{Kind, Width}];
    if (Made.Code)
      return Made;
    Made.Code = &copyOf(Item);
    if (Error Err = specialize(*Made.Code, Run, Kind, Width, Target))
      return Err;
    Made.FrameSize = Own.NumBarriers != 0 ? sizeof(host_runtime::Step) : 0;
    placePrivateVariables(*Made.Code, Width, Made.FrameSize);
    return Made;
  }

  static void setProcessor(Function &F, const Variant &For) {
    if (!For.Processor.empty())
      F.addFnAttr("target-cpu", For.Processor);
    // Or LLVM would halve the vectors, as it does for code of its own making.
    F.addFnAttr("prefer-vector-width", "512");
  }

  Expected<Function *> addRunner(const Variant &For, Layout Kind) {
    const unsigned Width = Own.widthFor(For.Unit);
    Expected<Specialized> Scalar = specializedFor(Kind, Width);
    if (!Scalar)
      return Scalar.takeError();
    // Each function needs debug information of its own.
    Function &Copy = copyOf(*Scalar->Code);
    const auto [Warp, Scatters] = vectorize(Copy, Kind, Width, For.Unit);
    Copy.eraseFromParent();
    setProcessor(*Warp, For);
    finishFunction(*Warp);
    simplifyValues(*Warp);
    Target.run(*Warp, "adce,simplifycfg");
    compareAddressesAsIntegers(*Warp);
    uint64_t FrameSize = Scalar->FrameSize;
    SmallVector<Function *> Pieces = {Warp};
    if (Own.NumBarriers != 0) {
      returnAtBarriers(*Warp, FrameSize);
      Pieces = splitBySteps(*Warp);
    }
    for (Function *Piece : Pieces) {
      Target.run(*Piece,
                 "early-cse,instcombine<no-verify-fixpoint>,loop-mssa(licm)");
      Stack = std::max(Stack, stackOf(*Piece, Width));
    }
    FrameSize = alignTo(FrameSize, FrameAlignment);
    // A row of one work-item needs a whole frame too.
    Run.Record.MemoryPerItem =
        std::max<uint64_t>(Run.Record.MemoryPerItem, FrameSize);

    // A kernel that scatters has chosen the shape of its groups for the cache.
    if (Own.sharesNothing() && Kind == Layout::Rows && !Scatters)
      Kind = Layout::RowsAcrossGroups;
    IRBuilder<> B(Item.getContext());
    Function &Entry = startEntry(B, Run, Run.Name + ".warps");
    setProcessor(Entry, For);
    CallInst *Loops = callNamed(
        B, Own.NumBarriers != 0 ? OFFLOAD_RUN_WARPS : OFFLOAD_RUN_ROWS,
        B.getInt32Ty(),
        {Entry.getArg(0), copyArguments(B, Run), Warp, B.getInt32(Width),
         B.getInt32(uint32_t(Kind)), B.getInt64(FrameSize)});
    B.CreateRet(Loops);
    if (Loops->getCalledFunction()->isDeclaration())
      if (Error Err = linkNeeded(*Item.getParent(), WarpsRuntime))
        return Err;
    InlineFunctionInfo Info;
    InlineFunction(*Loops, Info);
    if (Own.NumBarriers <= MaxBarriersInPiece) {
      InlineFunction(*callsOf(Warp).front(), Info);
      Warp->eraseFromParent();
    }
    Target.run(
        Entry,
        Own.NumBarriers != 0
            ? "sroa,instsimplify,simplifycfg,early-cse,adce,sink"
            : "sroa,instcombine<no-verify-fixpoint>,simplifycfg,early-cse,"
              "loop-mssa(licm),adce");
    return &Entry;
  }

  /// Calls the first if each warp lies within a row.
  Function &addChoice(Function &InRows, Function &Otherwise) {
    IRBuilder<> B(Item.getContext());
    Function &Entry = startEntry(B, Run, Run.Name + ".choice");
    const auto Shape = [&](size_t Axis) {
      return B.CreateLoad(
          B.getInt32Ty(),
          B.CreatePtrAdd(Entry.getArg(0),
                         B.getInt64(offsetof(host_abi::Batch, GroupShape) +
                                    Axis * sizeof(uint32_t))));
    };
    Value *IsWhole =
        B.CreateIsNull(B.CreateURem(Shape(0), B.getInt32(host_abi::Lanes)));
    Value *Height = Shape(1);
    Value *IsLine =
        B.CreateICmpEQ(B.CreateMul(Height, Shape(2)), B.getInt32(1));
    B.CreateRet(B.CreateCall(
        Entry.getFunctionType(),
        B.CreateSelect(B.CreateOr(IsWhole, IsLine), &InRows, &Otherwise),
        Entry.getArg(0)));
    return Entry;
  }

  Kernel &Run;
  Function &Item;
  const Backend &Target;
  const Traits Own;
  std::map<std::pair<Layout, unsigned>, Specialized> Specializations;
  Function *InTurns = nullptr;
  uint64_t Stack = 0;
};

} // namespace

Expected<SmallVector<Function *>> addEntriesOfWarps(Kernel &Run,
                                                    ArrayRef<Variant> Variants,
                                                    const Backend &Target) {
  Function &Item = makeItemFunction(Run, Target);
  if (Error Err = checkForWarps(Item))
    return Err;
  EntryBuilder Builder(Run, Item, Target);
  SmallVector<Function *> Entries;
  for (const Variant &Each : Variants)
    if (Error Err = Builder.addEntry(Each).moveInto(Entries.emplace_back()))
      return Err;
  Run.Record.HasSmallStack = Builder.hasSmallStack();
  return Entries;
}

} // namespace offload::compiler::host
