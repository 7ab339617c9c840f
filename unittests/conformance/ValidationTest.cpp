// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The checks that every function makes, and their order.

#include "ApiCalls.h"
#include "support/Backends.h"

namespace offload::test {
namespace {

constexpr ol_errc_t CodeForBadHandle[] = {
    OL_ERRC_INVALID_PLATFORM, OL_ERRC_INVALID_DEVICE,  OL_ERRC_INVALID_CONTEXT,
    OL_ERRC_INVALID_QUEUE,    OL_ERRC_INVALID_EVENT,   OL_ERRC_INVALID_ARGUMENT,
    OL_ERRC_INVALID_ARGUMENT, OL_ERRC_INVALID_ARGUMENT};

bool isRequiredHandle(const Argument &Each) {
  return Each.isHandle() && !Each.Optional;
}

bool isRequiredPointer(const Argument &Each) {
  return Each.Role == Argument::Pointer && !Each.Optional;
}

template <typename Fn>
Arguments replacing(Arguments Given, Fn Matches, uintptr_t Bits,
                    size_t From = 0) {
  for (size_t Position = From; Position < Given.size(); ++Position)
    if (std::invoke(Matches, Given[Position]))
      Given[Position].Bits = Bits;
  return Given;
}

Arguments with(Arguments Given, size_t Position, uintptr_t Bits) {
  Given[Position].Bits = Bits;
  return Given;
}

class Validation : public testing::Test {
protected:
  Validation() { restart(); }

  void TearDown() override { Objects->expectWorking(); }

  void restart() {
    openSession();
    Objects.emplace(deviceUnderTest());
    Calls = Objects->calls();
  }

  ol_result_t expectRefused(const ApiCall &Call, const Arguments &Given,
                            ol_errc_t Code) {
    ol_result_t Result = Call.Plain(Given);
    EXPECT_TRUE(failedWith(Result, Code)) << Call.Name;
    EXPECT_TRUE(failedWith(Call.WithCodeLoc(Given), Code)) << Call.Name;
    EXPECT_TRUE(Objects->outputsAreUntouched()) << Call.Name;
    return Result;
  }

  /// Each null is refused, and decides even if \p Worsen spoils the rest.
  template <typename Fn>
  void expectFirstNullDecides(bool (*Matches)(const Argument &), ol_errc_t Code,
                              Fn Worsen) {
    for (const ApiCall &Call : Calls) {
      ol_result_t Previous = nullptr;
      for (size_t Position = 0; Position < Call.Valid.size(); ++Position) {
        if (!Matches(Call.Valid[Position]))
          continue;
        SCOPED_TRACE(Call.Name + ", parameter " + std::to_string(Position));
        ol_result_t Alone =
            expectRefused(Call, with(Call.Valid, Position, 0), Code);
        const Arguments Worst =
            replacing(Worsen(Call.Valid), Matches, 0, Position);
        EXPECT_EQ(Call.Plain(Worst), Alone);
        EXPECT_NE(Alone, Previous) << "the sentence must name the parameter";
        Previous = Alone;
      }
    }
  }

  void expectHandleRefused(Argument::RoleTy Role, uintptr_t Bits) {
    for (const ApiCall &Call : Calls)
      for (size_t Position = 0; Position < Call.Valid.size(); ++Position)
        if (Call.Valid[Position].Role == Role)
          expectRefused(Call, with(Call.Valid, Position, Bits),
                        CodeForBadHandle[Role]);
    if (Role == Argument::Event) {
      auto Event = reinterpret_cast<ol_event_handle_t>(Bits);
      EXPECT_FAILS(olWaitEvents(Objects->Queue, &Event, 1), INVALID_EVENT);
    }
    if (Role == Argument::Device) {
      auto Device = reinterpret_cast<ol_device_handle_t>(Bits);
      ol_context_handle_t Context = nullptr;
      EXPECT_FAILS(olCreateContext(1, &Device, &Context), INVALID_DEVICE);
    }
  }

  void expectHandlesRefused(const Arguments &Handles, Argument::RoleTy First) {
    for (const Argument &Each : Handles)
      if (Each.Role >= First)
        expectHandleRefused(Each.Role, Each.Bits);
  }

  std::optional<CallObjects> Objects;
  std::vector<ApiCall> Calls;
};

TEST_F(Validation, EveryFunctionAndItsTwinAcceptAValidCall) {
  EXPECT_EQ(Calls.size() + 3, 74U);
  for (size_t Index = 0; Index < Calls.size(); ++Index) {
    for (auto Form : {&ApiCall::Plain, &ApiCall::WithCodeLoc}) {
      const ApiCall &Call = Calls[Index];
      const bool WorksOnce = std::ranges::any_of(
          std::array{"Destroy", "MemFree", "BeginGraph", "EndGraph"},
          [&](const char *Word) {
            return Call.Name.find(Word) != std::string::npos;
          });
      ol_result_t Result = (Call.*Form)(Call.Valid);
      if ((Call.Name == "olGetKernelMaxCooperativeGroupCount" &&
           !testedBackend().can(Ability::CooperativeLaunch)) ||
          (Call.Name == "olxWrapQueue" &&
           !testedBackend().can(Ability::NativeHandles)))
        EXPECT_FAILS(Result, UNSUPPORTED);
      else
        EXPECT_OK(Result) << Call.Name;
      if (Call.Name == "olDestroyContext")
        Objects->Context = nullptr;
      if (WorksOnce)
        restart();
    }
  }
}

TEST_F(Validation, ValuesAreCheckedFirstAndInOrder) {
  for (const ApiCall &Call : Calls) {
    const auto &Checks = Call.ValueChecks;
    for (size_t First = 0; First < Checks.size(); ++First) {
      const auto [Position, BadValue, Code] = Checks[First];
      expectRefused(Call, with(Call.Valid, Position, BadValue), Code);
      Arguments Worst = replacing(replacing(Call.Valid, isRequiredHandle, 0),
                                  isRequiredPointer, 0);
      for (size_t Later = First + 1; Later < Checks.size(); ++Later)
        if (Checks[Later].Code != Code)
          Worst[Checks[Later].Position].Bits = Checks[Later].BadValue;
      expectRefused(Call, with(Worst, Position, BadValue), Code);
    }
  }
}

TEST_F(Validation, NullHandlesComeBeforeNullPointers) {
  expectFirstNullDecides(isRequiredHandle, OL_ERRC_INVALID_NULL_HANDLE,
                         [](const Arguments &Valid) {
                           return replacing(Valid, isRequiredPointer, 0);
                         });
}

TEST_F(Validation, NullPointersComeBeforeDeadHandles) {
  expectFirstNullDecides(isRequiredPointer, OL_ERRC_INVALID_NULL_POINTER,
                         [](const Arguments &Valid) {
                           return replacing(Valid, &Argument::isHandle, 8);
                         });
}

TEST_F(Validation, NullEntriesOfArraysAreRefused) {
  ol_device_handle_t Devices[] = {Objects->Device, nullptr};
  ol_context_handle_t Context = nullptr;
  EXPECT_FAILS(olCreateContext(2, Devices, &Context), INVALID_NULL_HANDLE);
  ol_event_handle_t Events[] = {Workspace::newEvent(Objects->Queue), nullptr};
  EXPECT_FAILS(olWaitEvents(Objects->Queue, Events, 2), INVALID_NULL_HANDLE);
  EXPECT_FAILS(olWaitEvents(Objects->Queue, nullptr, 0), INVALID_NULL_POINTER);
}

TEST_F(Validation, InventedHandlesAreRefused) {
  for (const Argument &Live : Objects->handles())
    for (uintptr_t Bits :
         {uintptr_t{1}, uintptr_t{0xDEADBEEF}, ~uintptr_t{0}, ~Live.Bits,
          reinterpret_cast<uintptr_t>(this), Live.Bits ^ 0x00F0'0000'00F0'0000})
      expectHandleRefused(Live.Role, Bits);
}

TEST_F(Validation, HandlesOfAnotherKindAreRefused) {
  for (const Argument &Wanted : Objects->handles())
    for (const Argument &Given : Objects->handles())
      if (Given.Role != Wanted.Role)
        expectHandleRefused(Wanted.Role, Given.Bits);
}

TEST_F(Validation, DestroyedHandlesAreRefusedAlthoughTheirPlaceIsReused) {
  CallObjects Destroyed(Objects->Device);
  for (const ApiCall &Call : Destroyed.calls())
    if (Call.Name.find("Destroy") != std::string::npos &&
        Call.Name != "olDestroyContext")
      ASSERT_OK(Call.Plain(Call.Valid));
  expectHandlesRefused(Destroyed.handles(), Argument::Queue);
  restart();
  expectHandlesRefused(Destroyed.handles(), Argument::Queue);
}

TEST_F(Validation, HandlesDieWithTheirContext) {
  const Arguments Old = Objects->handles();
  restart();
  expectHandlesRefused(Old, Argument::Context);
}

TEST_F(Validation, NothingWorksAfterShutDownAndNoHandleSurvivesIt) {
  const Arguments Old = Objects->handles();
  Objects->Context = nullptr;
  closeSession();
  for (const ApiCall &Call : Calls) {
    expectRefused(Call, Call.Valid, OL_ERRC_UNINITIALIZED);
    expectRefused(Call, Arguments(Call.Valid.size()), OL_ERRC_UNINITIALIZED);
  }
  restart();
  expectHandlesRefused(Old, Argument::Platform);
}

} // namespace
} // namespace offload::test
