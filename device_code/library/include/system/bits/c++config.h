// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Has the GNU C++ library do in its headers what it would leave to others.

#include_next <bits/c++config.h>

#undef _GLIBCXX_USE_C99_COMPLEX
#define _GLIBCXX_USE_C99_COMPLEX 0
#undef _GLIBCXX_USE_C99_COMPLEX_ARC
#undef _GLIBCXX_USE_C99_COMPLEX_TR1
#undef _GLIBCXX_EXTERN_TEMPLATE
#define _GLIBCXX_EXTERN_TEMPLATE 0
