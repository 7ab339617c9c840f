// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Libraries that are opened at run time.

#ifndef OFFLOAD_SUPPORT_VENDORLIBRARY_H
#define OFFLOAD_SUPPORT_VENDORLIBRARY_H

#include "support/Error.h"

namespace offload {

/// dlopen and dlclose, during which a fork waits: its child would find the
/// dynamic loader's state half changed, and its locks held.
void *openLibrary(const char *Path);
void closeLibrary(void *Handle);

/// Never closed: drivers keep threads and exit handlers of their own.
class VendorLibrary {
public:
  static Expected<VendorLibrary> open(const char *Name);

  /// The error names the symbol.
  template <typename FunctionT>
  Error bind(FunctionT *&Function, const char *Symbol) const {
    Expected<void *> Address = find(Symbol);
    if (Address)
      Function = reinterpret_cast<FunctionT *>(*Address);
    return Address.takeError();
  }

private:
  VendorLibrary(const char *Name, void *Handle) : Name(Name), Handle(Handle) {}
  Expected<void *> find(const char *Symbol) const;

  const char *Name;
  void *Handle;
};

} // namespace offload

#endif // OFFLOAD_SUPPORT_VENDORLIBRARY_H
