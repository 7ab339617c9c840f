// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "isa/OperationTable.h"

namespace fake_kfd {

[[gnu::noinline]] void OperationTable::insert(std::string_view Names,
                                              Operation Added,
                                              unsigned Traits) {
  Added.Traits = Traits;
  for (size_t Start = 0; Start < Names.size();) {
    const size_t End = std::min(Names.find(' ', Start), Names.size());
    std::string Name(Names.substr(Start, End - Start));
    if (const size_t Star = Name.find('*'); Star != std::string::npos)
      Name.replace(Star, 1, Suffix);
    Operations[Name] = Added;
    Start = End + 1;
  }
}

const Operation *findOperation(const std::string &Name) {
  // Queues may still run while the process exits.
  static const auto &All = *[] {
    auto *Table = new OperationTable;
    addIntegerOperations(*Table);
    addFloatOperations(*Table);
    return &Table->Operations;
  }();
  const auto Found = All.find(Name);
  return Found == All.end() ? nullptr : &Found->second;
}

} // namespace fake_kfd
