// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Passes bytes through every reader of images, without loading them.

#ifndef OFFLOAD_UNITTESTS_HARDENING_IMAGEFUZZER_H
#define OFFLOAD_UNITTESTS_HARDENING_IMAGEFUZZER_H

#include "support/Error.h"

namespace offload::test {

/// Gives the number of kernels in the image. Aborts if a reader's answer breaks
/// a rule that the core relies on.
Expected<size_t> examineImage(StringRef Bytes);

} // namespace offload::test

#endif // OFFLOAD_UNITTESTS_HARDENING_IMAGEFUZZER_H
