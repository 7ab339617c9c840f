// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Prints a kernel as C.

#ifndef OFFLOAD_UNITTESTS_KERNELS_GENERATED_TREE_PRINTER_H
#define OFFLOAD_UNITTESTS_KERNELS_GENERATED_TREE_PRINTER_H

#include "kernels/generated/tree/Tree.h"

namespace offload::test::generated {

/// A whole source file, without the functions, variables and types that the
/// kernel does not use. The sources of different seeds may be joined.
std::string sourceOf(const Kernel &Printed);

} // namespace offload::test::generated

#endif // OFFLOAD_UNITTESTS_KERNELS_GENERATED_TREE_PRINTER_H
