// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Allocates the rows of the registers.

#include "Code.h"

namespace fakeze::spirv {
namespace {

class RowAllocator {
public:
  explicit RowAllocator(uint32_t NumRows) : Lives(NumRows) {
    Lives[0] = {.Escapes = true, .NewRow = 0};
  }

  void note(const std::vector<Step> &Steps) {
    for (const Step &Each : Steps) {
      noteIn(Each.Out, Steps, Each);
      for (const Scalar Input : Each.In)
        noteIn(Input, Steps, Each);
    }
  }

  /// Gives it a row that nothing else uses.
  void pin(Scalar &Outside) {
    Lives[Outside.Row].Escapes = true;
    rename(Outside);
  }

  void rename(std::vector<Step> &Steps) {
    for (Step &Each : Steps) {
      const std::array Named = {&rename(Each.Out), &rename(Each.In[0]),
                                &rename(Each.In[1]), &rename(Each.In[2]),
                                &rename(Each.In[3])};
      for (Life *Own : Named)
        if (!Own->Escapes && Own->LastUse == &Each) {
          Own->LastUse = nullptr;
          Free.push_back(*Own->NewRow);
        }
    }
  }

  uint32_t NumRows = 1;

private:
  struct Life {
    const std::vector<Step> *Home = nullptr;
    const Step *LastUse = nullptr;
    bool Escapes = false;
    std::optional<uint32_t> NewRow;
  };

  void noteIn(Scalar Named, const std::vector<Step> &Steps, const Step &User) {
    Life &Own = Lives[Named.Row];
    Own.Escapes |= Own.Home && Own.Home != &Steps;
    Own.Home = &Steps;
    Own.LastUse = &User;
  }

  Life &rename(Scalar &Named) {
    Life &Own = Lives[Named.Row];
    if (!Own.NewRow && (Own.Escapes || Free.empty())) {
      Own.NewRow = NumRows++;
    } else if (!Own.NewRow) {
      Own.NewRow = Free.back();
      Free.pop_back();
    }
    Named.Row = *Own.NewRow;
    return Own;
  }

  std::vector<Life> Lives;
  std::vector<uint32_t> Free;
};

} // namespace

void shareRows(Kernel &Code) {
  RowAllocator Rows(Code.NumRows);
  std::vector Sequences = {&Code.Setup, &Code.GroupSetup};
  for (Block &Each : Code.Blocks) {
    Sequences.push_back(&Each.Steps);
    Rows.pin(Each.Selector);
    Rows.pin(Each.Meeting.Out);
    for (Scalar &Input : Each.Meeting.In)
      Rows.pin(Input);
  }
  for (const std::vector<Step> *Steps : Sequences)
    Rows.note(*Steps);
  for (std::vector<Step> *Steps : Sequences)
    Rows.rename(*Steps);
  Code.NumRows = Rows.NumRows;
}

} // namespace fakeze::spirv
