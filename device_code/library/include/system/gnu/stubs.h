// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The GNU C library's list of the functions that it lacks on one machine. That
// says nothing of a device.
