// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Serves both forms of a query, the value and its size, from one description.

#ifndef OFFLOAD_API_ANSWER_H
#define OFFLOAD_API_ANSWER_H

#include "support/Error.h"

#include <cstring>

namespace offload::api {

class Answer {
public:
  Answer(size_t Capacity, void *Value) : Capacity(Capacity), Value(Value) {}
  explicit Answer(size_t *Size) : Size(Size) {}

  bool wantsValue() const { return Value != nullptr; }

  /// The type must be spelt out: it is part of the ABI.
  template <typename T> Error is(const std::type_identity_t<T> &Given) const {
    return bytes(static_cast<const void *>(&Given), sizeof(T));
  }
  /// For a value whose making has effects, or may fail.
  template <typename T, typename MakeFn> Error from(MakeFn Make) const {
    if (!wantsValue() || Capacity < sizeof(T))
      return is<T>({});
    Expected<T> Created = Make();
    return Created ? is<T>(*Created) : Created.takeError();
  }
  Error text(const std::string &Given) const {
    return bytes(Given.c_str(), Given.size() + 1);
  }

  Error bytes(const void *Given, size_t Length) const {
    if (!wantsValue())
      *Size = Length;
    else if (LLVM_LIKELY(Length <= Capacity))
      std::memcpy(Value, Given, Length);
    else
      return makeError(OL_ERRC_INVALID_SIZE,
                       "the answer has {0} bytes, but the buffer has {1}",
                       Length, Capacity);
    return Error::success();
  }

private:
  size_t Capacity = 0;
  void *Value = nullptr;
  size_t *Size = nullptr;
};

inline Error unknownQuery(unsigned Query, const char *Type) {
  return makeError(OL_ERRC_INVALID_ENUMERATION, "{0} is not a value of {1}",
                   Query, Type);
}

} // namespace offload::api

#endif // OFFLOAD_API_ANSWER_H
