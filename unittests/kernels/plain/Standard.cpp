// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The system's C++ headers.

#include "Plain.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cinttypes>
#include <cmath>
#include <complex>
#include <cstring>
#include <limits>
#include <numeric>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <type_traits>

#if defined(__NVPTX__) || defined(__AMDGPU__) || defined(__SPIRV__)
// The system's headers change no layout, and no mangled name.
static_assert(std::is_same_v<uint64_t, __UINT64_TYPE__> &&
              std::is_same_v<decltype(INT64_C(1)), int64_t> &&
              sizeof(int_fast32_t) == 4);
#endif

EACH_ITEM(useContainers) {
  std::array<uint32_t, 7> Window;
  std::transform(In, In + Window.size(), Window.begin(),
                 [](uint64_t Word) { return uint32_t(Word >> 48); });
  std::make_heap(Window.begin(), Window.end());
  std::sort_heap(Window.begin(), Window.end());
  const std::span<const uint32_t> Tail = std::span(Window).subspan(2);
  const auto [Least, Most] = std::minmax_element(Tail.begin(), Tail.end());
  const std::optional<uint32_t> Odd =
      *Least % 2 != 0 ? std::optional(*Least) : std::nullopt;
  Out[0] = std::accumulate(Tail.begin(), Tail.end(), *Most);
  Out[1] = Odd.value_or(Window.at(In[7] % 7));
  Out[2] =
      std::lower_bound(Window.begin(), Window.end(), 30000U) - Window.begin();
  Out[3] = std::gcd(Window[0], Window[6]) + std::popcount(In[8]);
  Out[4] = std::tuple(Window[0], In[9]) < std::tuple(Window[In[9] % 2], In[10]);
  Out[5] = std::string_view("a kernel reads").find(char('a' + In[11] % 26));
  std::memcpy(&Out[6], Window.data(), 1 + In[12] % 24);
}

EACH_ITEM_WITHIN(1e-5, useComplexNumbers) {
  const std::complex<float> A(smallReal(In[0]), 1), B(2, smallReal(In[1]));
  for (const std::complex<float> Z :
       {A * B / std::conj(B), std::polar(2.0F, A.real()), std::exp(A),
        std::log(B), std::sqrt(A)})
    *Out++ = real(Z.real()), *Out++ = real(Z.imag());
  *Out++ = real(std::abs(A)), *Out++ = real(std::arg(B));
  *Out++ = real(std::pow(std::fabs(A.real()), 3));
  *Out++ = real(std::isnan(std::sqrt(A.real())));
  *Out = real(std::fmin(std::numeric_limits<float>::infinity(), B.imag()));
}
