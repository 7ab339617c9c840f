// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What a context tells its plugin about the kinds of memory in use.

#include "HostRuntimeTest.h"

namespace offload::test {
namespace {

class MemoryKinds : public HostRuntimeTest {
protected:
  using Kinds = std::vector<ol_alloc_type_t>;

  void *allocate(Context &Ctx, ol_alloc_type_t Kind) {
    return valueOf(Ctx.Memory.allocate(
        llvm::cantFail(Ctx.resourcesFor(*Host)).Pools[Kind], 1, 1));
  }

  static Kinds usedBy(const Context &Asked) {
    Kinds Used;
    for (ol_alloc_type_t Kind :
         {OL_ALLOC_TYPE_HOST, OL_ALLOC_TYPE_DEVICE, OL_ALLOC_TYPE_MANAGED})
      if (Asked.Native->uses(Kind))
        Used.push_back(Kind);
    return Used;
  }
};

TEST_F(MemoryKinds, AreRecordedForEachContextAndOutlastAFree) {
  const Ref<Context> First = newContext(), Second = newContext();
  EXPECT_EQ(usedBy(*First), Kinds{});
  void *Managed = allocate(*First, OL_ALLOC_TYPE_MANAGED);
  ASSERT_EQ(llvm::toString(First->Memory.free(Managed)), "");
  allocate(*First, OL_ALLOC_TYPE_DEVICE);
  allocate(*Second, OL_ALLOC_TYPE_HOST);
  EXPECT_EQ(usedBy(*First),
            (Kinds{OL_ALLOC_TYPE_DEVICE, OL_ALLOC_TYPE_MANAGED}));
  EXPECT_EQ(usedBy(*Second), Kinds{OL_ALLOC_TYPE_HOST});
}

TEST_F(MemoryKinds, IncludeRegisteredMemoryForOldAndNewContexts) {
  static char Buffer[64];
  const Ref<Context> Earlier = newContext();
  valueOf(runtime()
              .Shared.Memory.registrationsOf(Host->Plugin)
              .add(*Host, Buffer, sizeof(Buffer), true));
  EXPECT_EQ(usedBy(*Earlier), Kinds{OL_ALLOC_TYPE_HOST});
  EXPECT_EQ(usedBy(*newContext()), Kinds{OL_ALLOC_TYPE_HOST});
}

} // namespace
} // namespace offload::test
