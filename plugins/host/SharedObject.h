// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A shared object that is loaded from memory.

#ifndef OFFLOAD_PLUGINS_HOST_SHAREDOBJECT_H
#define OFFLOAD_PLUGINS_HOST_SHAREDOBJECT_H

#include "support/Error.h"

namespace offload::host {

class SharedObject {
public:
  SharedObject() = default;
  SharedObject(const SharedObject &) = delete;
  SharedObject &operator=(const SharedObject &) = delete;
  ~SharedObject();

  /// Each load has variables of its own, also from the same bytes.
  Error load(StringRef Bytes);
  Expected<void *> find(StringRef Symbol) const;

private:
  void closeFile();

  /// Those of the first objects stay open, for debuggers and profilers.
  int File = -1;
  void *Handle = nullptr;
};

} // namespace offload::host

#endif // OFFLOAD_PLUGINS_HOST_SHAREDOBJECT_H
