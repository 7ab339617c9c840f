// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What clang calls for products and quotients of complex numbers. By Annex G of
// the C standard, a number with one infinite part is infinite, also if its
// other part is no number.

typedef _Complex double Complex;

static bool isInfinite(double Real, double Imaginary) {
  return __builtin_isinf(Real) || __builtin_isinf(Imaginary);
}

static bool isFinite(double Real, double Imaginary) {
  return __builtin_isfinite(Real) && __builtin_isfinite(Imaginary);
}

/// A part of a finite number that points the way that the whole does.
static double direction(double Part, bool OfInfinite) {
  if (!OfInfinite && !__builtin_isnan(Part))
    return Part;
  return __builtin_copysign(__builtin_isinf(Part) ? 1.0 : 0.0, Part);
}

static bool isLost(Complex Z) {
  return __builtin_isnan(__real__ Z) && __builtin_isnan(__imag__ Z);
}

static Complex plainProduct(double A, double B, double C, double D) {
  return __builtin_complex(A * C - B * D, A * D + B * C);
}

static Complex scaled(Complex Z, double Factor) {
  return __builtin_complex(__real__ Z * Factor, __imag__ Z * Factor);
}

static Complex productOfDirections(double A, double B, double C, double D) {
  const bool Left = isInfinite(A, B), Right = isInfinite(C, D);
  return plainProduct(direction(A, Left), direction(B, Left),
                      direction(C, Right), direction(D, Right));
}

Complex __muldc3(double A, double B, double C, double D) {
  const Complex Z = plainProduct(A, B, C, D);
  if (isLost(Z) && (isInfinite(A, B) || isInfinite(C, D) ||
                    isInfinite(A * C, B * D) || isInfinite(A * D, B * C)))
    return scaled(productOfDirections(A, B, C, D), __builtin_inf());
  return Z;
}

/// \p Z is the quotient by the usual formula.
static Complex repairedQuotient(Complex Z, double A, double B, double C,
                                double D) {
  if (!isLost(Z))
    return Z;
  if (C == 0 && D == 0)
    return scaled(__builtin_complex(A, B),
                  __builtin_copysign(__builtin_inf(), C));
  if (isInfinite(A, B) && isFinite(C, D))
    return scaled(productOfDirections(A, B, C, -D), __builtin_inf());
  if (isFinite(A, B) && isInfinite(C, D))
    return scaled(productOfDirections(A, B, C, -D), 0);
  return Z;
}

/// Smith's method, which squares nothing and so seldom overflows.
Complex __divdc3(double A, double B, double C, double D) {
  const bool IsSteep = __builtin_fabs(C) < __builtin_fabs(D);
  const double Slope = IsSteep ? C / D : D / C;
  const double Divisor = IsSteep ? C * Slope + D : D * Slope + C;
  const Complex Z =
      __builtin_complex((IsSteep ? A * Slope + B : B * Slope + A) / Divisor,
                        (IsSteep ? B * Slope - A : B - A * Slope) / Divisor);
  return repairedQuotient(Z, A, B, C, D);
}

// clang has already tried the usual formula for a product, so this is rare.
_Complex float __mulsc3(float A, float B, float C, float D) {
  return (_Complex float)__muldc3(A, B, C, D);
}

_Complex float __divsc3(float A, float B, float C, float D) {
  return (_Complex float)__divdc3(A, B, C, D);
}

_Complex _Float16 __mulhc3(_Float16 A, _Float16 B, _Float16 C, _Float16 D) {
  return (_Complex _Float16)__muldc3(A, B, C, D);
}

_Complex _Float16 __divhc3(_Float16 A, _Float16 B, _Float16 C, _Float16 D) {
  return (_Complex _Float16)__divdc3(A, B, C, D);
}
