// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "hardening/model/Schedule.h"

#include <sstream>
#include <thread>
#include <utility>

namespace offload::test {

void Schedule::use(Resource &Used, bool Alone) {
  const size_t Index = Steps.size() - 1;
  const auto Follow = [&](const std::vector<size_t> &Earlier) {
    for (size_t Each : Earlier)
      if (Steps[Each].Thread != Steps[Index].Thread)
        Steps[Index].Follows.push_back(Each);
  };
  Follow(Used.Holder);
  if (!Alone)
    return Used.Sharers.push_back(Index);
  Follow(std::exchange(Used.Sharers, {}));
  Used.Holder = {Index};
}

void Schedule::add(unsigned Thread, const char *Action, const Uses &Used,
                   std::function<void()> Body) {
  Step &Added = Steps.emplace_back();
  Added.Thread = Thread;
  Added.Action = Action;
  Added.Body = std::move(Body);
  use(Everything, std::exchange(NextIsIsolated, false));
  for (const auto *List : {&Used.Alone, &Used.Shared})
    for (Resource *Each : *List) {
      use(*Each, List == &Used.Alone);
      Added.Named.push_back(Each);
    }
}

void Schedule::runThread(unsigned Thread) {
  for (Step &Each : Steps) {
    if (Each.Thread != Thread)
      continue;
    for (size_t Earlier : Each.Follows)
      Steps[Earlier].IsDone.wait(false);
    try {
      Each.Body();
    } catch (const std::exception &Error) {
      Each.Thrown = Error.what();
    }
    Each.IsDone = true;
    Each.IsDone.notify_all();
  }
}

std::vector<std::string> Schedule::run() {
  {
    std::vector<std::jthread> Others;
    for (unsigned Thread = 1; Thread < NumThreads; ++Thread)
      Others.emplace_back(&Schedule::runThread, this, Thread);
    runThread(0);
  }
  std::vector<std::string> Thrown;
  for (size_t Index = 0; Index < Steps.size(); ++Index)
    if (!Steps[Index].Thrown.empty())
      Thrown.push_back("step " + std::to_string(Index) + ": " +
                       Steps[Index].Thrown);
  return Thrown;
}

std::string Schedule::listing() const {
  std::ostringstream Text;
  for (size_t Index = 0; Index < Steps.size(); ++Index) {
    const Step &Each = Steps[Index];
    Text << "step " << Index << ", thread " << Each.Thread << ": "
         << Each.Action;
    for (const Resource *Named : Each.Named)
      Text << ", " << Named->Kind << " " << Named->Number;
    Text << "\n";
  }
  return Text.str();
}

} // namespace offload::test
