// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "front/Repairs.h"

#include "base/IR.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Operator.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace offload::compiler {
namespace {

/// No access asks for more.
constexpr uint64_t MaxCopyAlignment = 64;

/// clang promises a defined value for all else.
bool goesByAddress(const CallInst &Call, unsigned Index) {
  const Value *Arg = Call.getArgOperand(Index);
  const Type *T = Arg->getType();
  if (T->isIntegerTy() && T->getIntegerBitWidth() > 64)
    return true;
  return !Call.paramHasAttr(Index, Attribute::NoUndef) &&
         !isa<ConstantPointerNull>(Arg) &&
         !(T->isVectorTy() && T->isIntOrIntVectorTy(1));
}

/// The bytes of one argument of the source.
struct Original {
  Value *Address;
  Type *Whole;
  unsigned NumArguments = 1;
};

/// Only the address of a later member is sure to name the struct.
Original originalEndingIn(LoadInst &Last) {
  auto *Step = dyn_cast<GEPOperator>(Last.getPointerOperand());
  auto *Struct = Step && Step->getNumIndices() == 2
                     ? dyn_cast<StructType>(Step->getSourceElementType())
                     : nullptr;
  if (Struct && Struct->elements().back() == Last.getType() &&
      cast<ConstantInt>(Step->getOperand(2))
          ->equalsInt(Struct->getNumElements() - 1))
    return {Step->getPointerOperand(), Struct, Struct->getNumElements()};
  return {Last.getPointerOperand(), Last.getType()};
}

void passCopies(CallInst &Old) {
  IRBuilder<> B(&Old);
  const unsigned NumNamed = Old.getFunctionType()->getNumParams();
  AttributeList Attributes = Old.getAttributes();
  SmallVector<Value *> Rest;
  for (unsigned End = Old.arg_size(); End > NumNamed;) {
    Value *Arg = Old.getArgOperand(End - 1);
    if (!goesByAddress(Old, End - 1)) {
      Rest.push_back(Old.getArgOperand(--End));
      continue;
    }
    auto *Member = Old.paramHasAttr(End - 1, Attribute::NoUndef)
                       ? nullptr
                       : dyn_cast<LoadInst>(Arg);
    const Original From =
        Member ? originalEndingIn(*Member) : Original{nullptr, Arg->getType()};
    End -= From.NumArguments;
    const uint64_t Size = Old.getDataLayout().getTypeAllocSize(From.Whole);
    if (Size == 0)
      continue;
    const Align Alignment(MinAlign(Size, MaxCopyAlignment));
    Value *Copy = Rest.emplace_back(addVariable(B, From.Whole, Alignment));
    if (Member)
      B.CreateMemCpy(Copy, Alignment, From.Address, Align(), Size);
    else
      B.CreateAlignedStore(Arg, Copy, Alignment);
  }

  SmallVector<Value *> Args(Old.arg_begin(), Old.arg_begin() + NumNamed);
  append_range(Args, reverse(Rest));
  for (const unsigned Index : seq(NumNamed, Old.arg_size()))
    Attributes = Attributes.removeParamAttributes(B.getContext(), Index);
  CallInst *New =
      B.CreateCall(Old.getFunctionType(), Old.getCalledOperand(), Args);
  New->setAttributes(Attributes);
  replace(Old, New);
}

} // namespace

std::string variadicArgumentMacro() {
  // GCC's classes: a pointer to a member, a struct, a union; and integers.
  return formatv("__builtin_va_arg(__list,...)=__builtin_choose_expr("
                 "sizeof(__VA_ARGS__) > ({0} == 10 || {0} == 12 || {0} == 13 "
                 "? 0 : {0} == 1 || {0} == 18 ? 8 : ~0UL), "
                 "*__builtin_va_arg(__list, __typeof__(__VA_ARGS__) *), "
                 "__builtin_va_arg(__list, __VA_ARGS__))",
                 "__builtin_classify_type(*(__typeof__(__VA_ARGS__) *)0)");
}

void passVariadicCopies(Module &M) {
  for (Function &F : M)
    for (CallInst *Call : allOf<CallInst>(F))
      if (Call->getIntrinsicID() == Intrinsic::not_intrinsic &&
          any_of(seq(Call->getFunctionType()->getNumParams(), Call->arg_size()),
                 [&](unsigned Index) { return goesByAddress(*Call, Index); }))
        passCopies(*Call);
}

std::string narrowInsertedTruths(StringRef Text) {
  const Regex Insertion(
      "^  %([^ ]+) = (insertelement <[0-9]+ x i1> [^,]+), (i[0-9]+ [^,]+)(.*)");
  std::string Mended;
  for (StringRef Line : split(Text, '\n'))
    if (SmallVector<StringRef> Parts;
        Insertion.match(Line, &Parts) && !Parts[3].starts_with("i1 "))
      Mended += formatv("  %truth.{0} = trunc {2} to i1\n"
                        "  %{0} = {1}, i1 %truth.{0}{3}\n",
                        Parts[1], Parts[2], Parts[3], Parts[4]);
    else
      Mended += Line.str() + "\n";
  return Mended;
}

} // namespace offload::compiler
