// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "kernels/generated/tree/Tree.h"

namespace offload::test::generated {

void forEachNode(const Expr &Root,
                 const std::function<void(const Node &)> &Visit) {
  if (!Root)
    return;
  for (const Expr &Operand : Root->Operands)
    forEachNode(Operand, Visit);
  Visit(*Root);
}

void forEachStatement(const Block &Body,
                      const std::function<void(const Stmt &)> &Visit) {
  for (const Stmt &Each : Body) {
    Visit(Each);
    forEachStatement(Each.Body, Visit);
    forEachStatement(Each.Else, Visit);
  }
}

void forEachNode(const Block &Body,
                 const std::function<void(const Node &)> &Visit) {
  forEachStatement(Body, [&](const Stmt &Each) {
    for (const Expr &Root : {Each.Start, Each.Value, Each.Step})
      forEachNode(Root, Visit);
  });
}

} // namespace offload::test::generated
