// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Gate.h"
#include "support/Process.h"

#include "llvm/Support/JSON.h"

#include <cmath>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>
#include <unistd.h>

namespace offload::test {
namespace {

struct Record {
  bool holds(const Record &Point) const {
    return Track == Point.Track && Start <= Point.Start && Point.Start <= End;
  }

  std::string Phase, Name;
  int64_t Track, Id;
  /// In nanoseconds.
  int64_t Start, End;
};
using Records = std::vector<Record>;

class Timelines : public UninitializedTest {
protected:
  Timelines() { std::filesystem::create_directory(Folder); }
  ~Timelines() override { std::filesystem::remove_all(Folder); }

  /// Runs \p Body between an init and a shutdown, with the variable set.
  void observe(const std::function<void(Workspace &)> &Body) {
    const ScopedVariable Setting("OFFLOAD_TIMELINE",
                                 (Folder + "/t-%p.json").c_str());
    openSession();
    {
      Workspace Space(deviceUnderTest());
      Body(Space);
    }
    closeSession();
  }

  Records parse(std::string Path = "") const {
    if (Path.empty())
      Path = Folder + "/t-" + std::to_string(getpid()) + ".json";
    std::stringstream Text;
    Text << std::ifstream(Path).rdbuf();
    auto Parsed = llvm::json::parse(Text.str());
    if (!Parsed)
      throw std::runtime_error(llvm::toString(Parsed.takeError()));
    Records All;
    for (const auto &Each : *Parsed->getAsObject()->getArray("traceEvents")) {
      const llvm::json::Object &Fields = *Each.getAsObject();
      const auto Time = [&](const char *Key) {
        return std::llround(Fields.getNumber(Key).value_or(0) * 1000);
      };
      const auto *Named =
          *Fields.getString("ph") == "M" ? Fields.getObject("args") : &Fields;
      All.push_back({Fields.getString("ph")->str(),
                     Named->getString("name")->str(), *Fields.getInteger("tid"),
                     Fields.getInteger("id").value_or(0), Time("ts"),
                     Time("ts") + Time("dur")});
    }
    return All;
  }

  static Records select(Records All, const std::string &Phase,
                        const std::string &Name = "") {
    std::erase_if(All, [&](const Record &Each) {
      return Each.Phase != Phase || (!Name.empty() && Each.Name != Name);
    });
    return All;
  }

  static Record span(const Records &All, const std::string &Name) {
    const Records Found = select(All, "X", Name);
    if (Found.size() != 1)
      throw std::runtime_error("not exactly one span is called " + Name);
    return Found.front();
  }

  const std::string Folder = std::filesystem::temp_directory_path() /
                             ("offload-timeline-" + std::to_string(getpid()));
};

TEST_F(Timelines, ShowEachQueuesWorkInItsOrderWithArrowsForWaits) {
  observe([](Workspace &Space) {
    ol_queue_handle_t First = Space.Queue, Second = Space.newQueue();
    uint32_t *Words = Space.allocate(KiB), *Out = Space.shared(KiB);
    ol_symbol_handle_t Store = Space.kernel("storeIds"),
                       Add = Space.kernel("addPositions");
    Workspace OnHost(hostDevice());
    uint32_t *HostWord = OnHost.shared();
    BusyKernel Busy(Space, First);
    must(Space.fill(First, Words, 1, KiB));
    must(Space.launch(First, Store, OneGroup, Words));
    Space.chain(First, Second);
    must(Space.launch(Second, Add, OneGroup, Words));
    Space.onHost(Second, [] {});
    must(Space.download(Second, Out, Words, 300));
    Space.chain(Second, OnHost.Queue);
    must(OnHost.fill(OnHost.Queue, HostWord, 1));
    Busy.open();
    must(olSyncQueue(OnHost.Queue));
    EXPECT_EQ(Out[63], 126U);
    must(Space.download(nullptr, Out, Words, 8));
  });

  const Records All = parse();
  Records Order;
  for (const char *Name :
       {"waitForFlag", "fill 4 KiB", "storeIds", "addPositions",
        "host function", "copy 300 B", "fill 4 B"})
    Order.push_back(span(All, Name));
  for (size_t Index = 1; Index < Order.size(); ++Index) {
    EXPECT_LE(Order[Index - 1].End, Order[Index].Start) << Index;
    EXPECT_LT(Order[Index].Start, Order[Index].End) << Index;
    EXPECT_EQ(Order[Index - 1].Track != Order[Index].Track,
              Index == 3 || Index == 6);
  }
  EXPECT_GT(span(All, "copy 8 B").Start, Order.front().End);
  EXPECT_EQ(select(All, "M").size(), 4U);

  const Records Tails = select(All, "s"), Heads = select(All, "f"),
                Waits = select(All, "X", "wait");
  ASSERT_EQ(std::tuple(Tails.size(), Heads.size(), Waits.size()),
            std::tuple(2U, 2U, 2U));
  for (auto [Arrow, Source] : {std::pair(0, 2), {1, 5}}) {
    EXPECT_EQ(Tails[Arrow].Id, Heads[Arrow].Id);
    EXPECT_TRUE(Order[Source].holds(Tails[Arrow]));
    EXPECT_TRUE(Waits[Arrow].holds(Heads[Arrow]));
    EXPECT_EQ(Waits[Arrow].Track, Order[Source + 1].Track);
    EXPECT_LT(Tails[Arrow].Start, Heads[Arrow].Start);
  }
  EXPECT_NE(Tails[0].Id, Tails[1].Id);
}

TEST_F(Timelines, ShowAGraphsNodesEscapeNamesAndOutlastAShutdown) {
  for (int Cycle = 0; Cycle < 2; ++Cycle)
    observe([](Workspace &Space) {
      Workspace OnHost(hostDevice());
      ol_symbol_handle_t Odd =
          OnHost.kernel("odd \"name\"\\\t\u00e9", "OddName");
      must(OnHost.launch(OnHost.Queue, Odd, OneItem));
      ol_symbol_handle_t Nothing = Space.kernel("doNothing");
      olx_graph_handle_t Graph = Space.record({Space.Queue}, [&] {
        must(Space.launch(Space.Queue, Nothing, OneItem));
      });
      for (int Round = 0; Round < 3; ++Round)
        must(olxLaunchGraph(Space.Queue, Graph));
    });
  EXPECT_EQ(select(parse(), "X", "doNothing").size(), 6U);
  EXPECT_EQ(select(parse(), "X", "odd \"name\"\\\t\u00e9").size(), 2U);
}

TEST_F(Timelines, LetOthersSubmitWhileANativeCallbackRuns) {
  observe([](Workspace &Space) {
    ol_symbol_handle_t Nothing = Space.kernel("doNothing");
    std::function<void()> Submit = [&] {
      EXPECT_OK(Space.launch(Space.Queue, Nothing, OneItem));
    };
    must(olxEnqueueNative(
        Space.Queue,
        [](void *, void *Body) {
          std::thread(*static_cast<decltype(Submit) *>(Body)).join();
          return OL_ERRC_SUCCESS;
        },
        &Submit));
    must(olSyncQueue(Space.Queue));
  });
  const Records All = parse();
  EXPECT_LE(span(All, "native work").End, span(All, "doNothing").Start);
}

using HostTimelines = Timelines;

TEST_F(HostTimelines, KeepWhatFollowsTheLastContext) {
  observe([](Workspace &Space) {
    must(Space.destroyContext());
    char From[3] = {}, To[3];
    must(olMemcpy(nullptr, To, nullptr, From, nullptr, 3));
  });
  EXPECT_EQ(select(parse(), "X", "copy 3 B").size(), 1U);
}

TEST_F(HostTimelines, HaveNoArrowFromTooFarBack) {
  observe([&](Workspace &) {
    Workspace OnHost(hostDevice());
    uint32_t *Word = OnHost.shared();
    for (int Later : {1000, 1100}) {
      ol_queue_handle_t Source = OnHost.newQueue();
      must(OnHost.fill(Source, Word, 1));
      ol_event_handle_t Early = Workspace::newEvent(Source);
      for (int Round = 0; Round < Later; ++Round) {
        must(olSyncQueue(Source));
        must(OnHost.fill(Source, Word, 1));
      }
      must(olSyncQueue(Source));
      must(olWaitEvents(OnHost.Queue, &Early, 1));
    }
  });
  EXPECT_EQ(select(parse(), "s").size(), 1U);
}

TEST_F(HostTimelines, AreWrittenAsTheyGoAndLeaveOutAnEndlessBacklog) {
  constexpr size_t Backlog = 66'000;
  observe([&](Workspace &) {
    Workspace OnHost(hostDevice());
    uint32_t *Word = OnHost.shared();
    for (int Round = 0; Round < 5000; ++Round)
      must(OnHost.fill(OnHost.Queue, Word, 1));
    EXPECT_GT(select(parse(), "X").size(), 1000U);
    const Gate Shut(OnHost, OnHost.Queue);
    for (size_t Round = 1; Round < Backlog; ++Round)
      must(OnHost.fill(OnHost.Queue, Word, 1));
  });
  const Records All = parse();
  EXPECT_EQ(select(All, "X").size(), 5000U + 65'536);
  EXPECT_EQ(select(All, "i", "464 submissions were left out").size(), 1U);
}

TEST_F(Timelines, AreWholeAfterAFaultAndAnExitWithoutShutdown) {
  if (isOwnProcess()) {
    ASSERT_OK(olInit(nullptr));
    Workspace Space(deviceUnderTest());
    ol_symbol_handle_t Trap = Space.kernel("trapAtOnce");
    ASSERT_OK(Space.launch(Space.Queue, Space.kernel("doNothing"), OneItem));
    ASSERT_OK(olSyncQueue(Space.Queue));
    ASSERT_OK(Space.launch(Space.Queue, Trap, OneItem));
    EXPECT_FAILS(olSyncQueue(Space.Queue), UNKNOWN);
    std::filesystem::remove_all(Folder);
    std::exit(HasFailure());
  }
  const std::string Path = Folder + "/exit.json";
  const auto [Status, Output] = runCurrentTest({"OFFLOAD_TIMELINE=" + Path});
  ASSERT_EQ(Status, 0) << Output;
  const Records All = parse(Path);
  EXPECT_EQ(select(All, "X", "doNothing").size(), 1U);
  EXPECT_EQ(select(All, "i", "trapAtOnce did not complete").size(), 1U);
}

TEST_F(HostTimelines, OfAChildProgramGoToAFileOfItsOwn) {
  const auto Launch = [](const char *Name) {
    Workspace Space(hostDevice());
    must(Space.launch(nullptr, Space.kernel(Name), OneGroup,
                      Space.allocate(64)));
  };
  if (isOwnProcess()) {
    openSession();
    Launch("addPositions");
    std::printf("child %d\n", getpid());
    return;
  }
  const std::string Path = Folder + "/both.json";
  const ScopedVariable Setting("OFFLOAD_TIMELINE", Path.c_str());
  openSession();
  Launch("storeIds");
  const auto [Status, Output] = runCurrentTest();
  ASSERT_EQ(Status, 0) << Output;
  Launch("storeIds");
  closeSession();
  EXPECT_EQ(select(parse(Path), "X").size(), 2U);
  const int Child = std::stoi(Output.substr(Output.find("child ") + 6));
  EXPECT_EQ(
      select(parse(Path + "." + std::to_string(Child)), "X", "addPositions")
          .size(),
      1U);
}

TEST_F(Timelines, AFileThatCannotBeWrittenIsAnError) {
  for (const std::string &Path : {Folder + "/absent/t.json", Folder}) {
    const ScopedVariable Setting("OFFLOAD_TIMELINE", Path.c_str());
    EXPECT_FAILS(olInit(nullptr), HOST_IO, "OFFLOAD_TIMELINE", Path);
  }
}

} // namespace
} // namespace offload::test
