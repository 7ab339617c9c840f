// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Planner.h"

#include <algorithm>

namespace offload::openmp {

void Planner::copy(bool IsUpload, const Mapping &Data, Address Begin,
                   Address End) {
  Begin = std::max(Begin, Data.Begin);
  End = std::min(End, Data.End);
  if (Begin < End)
    Ranges.push_back({IsUpload, &Data, Begin, End});
}

void Planner::copy(bool IsUpload, const Mapping &Data,
                   const StridedSection &Section) {
  for (const Address Block : Section.Blocks) {
    if (Section.Rows > 1 && Data.Attached.empty()) {
      Made.Transfers.push_back({IsUpload, Block, Data.onDevice(Block),
                                Section.Width, Section.Rows, Section.Pitch});
      continue;
    }
    for (size_t Row = 0; Row < Section.Rows; ++Row) {
      const Address Begin = Block + Row * Section.Pitch;
      copy(IsUpload, Data, Begin, Begin + Section.Width);
    }
  }
}

void Planner::await(const std::shared_ptr<Milestone> &Earlier) {
  if (!Earlier->isPassed() &&
      std::ranges::find(Made.Awaited, Earlier) == Made.Awaited.end())
    Made.Awaited.push_back(Earlier);
}

void Planner::await(const Milestones &Earlier) {
  for (const std::shared_ptr<Milestone> &Each : Earlier)
    await(Each);
}

const std::shared_ptr<Milestone> &Planner::milestone() {
  if (!Made.Done)
    Made.Done = std::make_shared<Milestone>(Owner);
  return Made.Done;
}

void Planner::joinIn(Milestones &List) {
  std::erase_if(List, [](const auto &Each) { return Each->isPassed(); });
  if (List.empty() || List.back() != milestone())
    List.push_back(milestone());
}

Plan Planner::take() {
  std::ranges::sort(Ranges, {}, [](const Range &Each) {
    return std::pair(!Each.IsUpload, Each.Begin);
  });
  for (auto Next = Ranges.begin(); Next != Ranges.end();) {
    auto [IsUpload, Data, Begin, End] = *Next;
    for (; Next != Ranges.end() && Next->IsUpload == IsUpload &&
           Next->Data == Data && Next->Begin <= End;
         ++Next)
      End = std::max(End, Next->End);

    Transfer Copy = {IsUpload, Begin, Data->onDevice(Begin), End - Begin};
    for (auto Pointer = Data->Attached.lower_bound(Begin);
         Pointer != Data->Attached.end() &&
         Pointer->first + sizeof(Address) <= End;
         ++Pointer)
      Copy.Attachments.push_back({Pointer->first - Begin, Pointer->second});
    Made.Transfers.push_back(std::move(Copy));
  }
  return std::move(Made);
}

} // namespace offload::openmp
