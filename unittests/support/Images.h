// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The files that tests read, found from the test program so that both can move.

#ifndef OFFLOAD_UNITTESTS_SUPPORT_IMAGES_H
#define OFFLOAD_UNITTESTS_SUPPORT_IMAGES_H

#include <string>

namespace offload::test {

std::string programPath();
std::string programFolder();

/// The bytes of `images/<Name>`. Throws if there is no such file. If
/// OFFLOAD_TEST_IMAGES names a folder in `images/`, containers come from there.
std::string readImage(const std::string &Name);

} // namespace offload::test

#endif // OFFLOAD_UNITTESTS_SUPPORT_IMAGES_H
