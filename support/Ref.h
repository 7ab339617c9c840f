// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Shared ownership.

#ifndef OFFLOAD_SUPPORT_REF_H
#define OFFLOAD_SUPPORT_REF_H

#include "llvm/ADT/IntrusiveRefCntPtr.h"

namespace offload {

template <typename T> using Ref = llvm::IntrusiveRefCntPtr<T>;
template <typename T> using RefCounted = llvm::ThreadSafeRefCountedBase<T>;

} // namespace offload

#endif // OFFLOAD_SUPPORT_REF_H
