// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Plain.h"

#ifdef REFERENCE
#define ON_HALF(Function, ...) __builtin_##Function##f(__VA_ARGS__)
#else
#define ON_HALF(Function, ...) __builtin_##Function##f16(__VA_ARGS__)
#endif
#define ON_FLOAT(Function, ...) __builtin_##Function##f(__VA_ARGS__)
#define ON_DOUBLE(Function, ...) __builtin_##Function(__VA_ARGS__)

#define ARGUMENTS(T)                                                           \
  [[maybe_unused]] const T X = smallReal(In[0] | 1), Y = smallReal(In[1] | 1), \
                           Unit = X / 4, Positive = X < 0 ? -X : X;            \
  [[maybe_unused]] const int N = static_cast<int>(In[2] % 16) - 8
#define PUT(Value) *Out++ = real(Value)

#define FUNCTIONS(T, On, Tolerance, Name)                                      \
  EACH_ITEM_WITHIN(Tolerance, anglesOf##Name) {                                \
    ARGUMENTS(T);                                                              \
    PUT(On(sin, X)), PUT(On(cos, X)), PUT(On(tan, X)), PUT(On(asin, Unit));    \
    PUT(On(acos, Unit)), PUT(On(atan, X)), PUT(On(atan2, X, Y));               \
    PUT(On(sinh, X)), PUT(On(cosh, X)), PUT(On(tanh, X));                      \
    PUT(On(asinh, X)), PUT(On(acosh, Positive + 1)), PUT(On(atanh, Unit));     \
    T Sine, Cosine;                                                            \
    On(sincos, Y, &Sine, &Cosine);                                             \
    PUT(Sine), PUT(Cosine), PUT(On(hypot, X, Y));                              \
  }                                                                            \
  EACH_ITEM_WITHIN(Tolerance, powersOf##Name) {                                \
    ARGUMENTS(T);                                                              \
    PUT(On(exp, X)), PUT(On(exp2, X)), PUT(On(exp10, X)), PUT(On(expm1, X));   \
    PUT(On(log, Positive)), PUT(On(log2, Positive)), PUT(On(log10, Positive)); \
    PUT(On(log1p, Positive)), PUT(On(pow, Positive, Y)), PUT(On(powi, X, N));  \
    PUT(On(cbrt, X)), PUT(On(erf, X)), PUT(On(erfc, X));                       \
    PUT(On(tgamma, Positive)), PUT(On(lgamma, Positive));                      \
  }                                                                            \
  EACH_ITEM(roundingsOf##Name) {                                               \
    ARGUMENTS(T);                                                              \
    const T Tie = T(N) + T(0.5);                                               \
    PUT(On(ceil, X)), PUT(On(floor, X)), PUT(On(trunc, X));                    \
    PUT(On(round, X)), PUT(On(round, Tie)), PUT(On(rint, Tie));                \
    PUT(On(nearbyint, Tie)), PUT(On(lround, Tie)), PUT(On(llround, X));        \
    PUT(On(lrint, Tie)), PUT(On(llrint, X)), PUT(On(fdim, X, Y));              \
    PUT(On(fmin, X, Y)), PUT(On(fmax, X, N < 0 ? Y : T(__builtin_nan(""))));   \
  }                                                                            \
  EACH_ITEM(partsOf##Name) {                                                   \
    ARGUMENTS(T);                                                              \
    int Integer;                                                               \
    T Whole;                                                                   \
    PUT(On(fmod, X * T(0x1p40), Y)), PUT(On(remainder, X, Y));                 \
    PUT(On(remquo, X, Y, &Integer)), PUT(Integer % 8);                         \
    PUT(On(frexp, X, &Integer)), PUT(Integer);                                 \
    PUT(On(modf, X, &Whole)), PUT(Whole);                                      \
    PUT(On(ldexp, X, N * 20)), PUT(On(scalbn, X, N)), PUT(On(scalbln, X, N));  \
    PUT(On(ilogb, X)), PUT(On(logb, X)), PUT(On(nextafter, X, Y));             \
  }
FUNCTIONS(float, ON_FLOAT, 4e-6, Floats)
FUNCTIONS(double, ON_DOUBLE, 1e-14, Doubles)

EACH_ITEM_WITHIN(3e-3, functionsOfHalves) {
  ARGUMENTS(_Float16);
  PUT(ON_HALF(sin, X)), PUT(ON_HALF(cos, X)), PUT(ON_HALF(exp, X));
  PUT(ON_HALF(exp2, X)), PUT(ON_HALF(log, Positive));
  PUT(ON_HALF(log2, Positive)), PUT(ON_HALF(sqrt, Positive));
  PUT(ON_HALF(pow, Positive, Unit)), PUT(ON_HALF(fmod, X, Y));
  PUT(ON_HALF(floor, X)), PUT(ON_HALF(round, X)), PUT(ON_HALF(fmin, X, Y));
  PUT(ON_HALF(ldexp, X, N)), PUT(ON_HALF(fma, X, Y, Unit));
}

EACH_ITEM_WITHIN(4e-6, functionsOfVectors) {
  const Vector<float, 3> X = {smallReal(In[0]), smallReal(In[1]),
                              smallReal(In[2])};
  const auto Result = __builtin_elementwise_exp(X) +
                      __builtin_elementwise_sin(X) +
                      __builtin_elementwise_pow(X * X + 1, X);
  PUT(Result.x), PUT(Result.y), PUT(Result.z);
}
