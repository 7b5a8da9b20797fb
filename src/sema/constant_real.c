// Real and complex constant expressions, to the same last bit as the host compiler. gfortran rounds each operation and
// function correctly, for which they are computed here in far more bits. flang calls the C library for functions, and
// builds powers and complex operations from steps that it rounds one by one.
#include "base/host_compiler.h"
#include "sema/internal.h"

#include <complex.h>
#include <float.h>
#include <math.h>

#if defined __HAVE_FLOAT128 && __HAVE_FLOAT128
typedef _Float128 Wide;
typedef _Complex _Float128 WideComplex;
#define WIDE(function) function##f128
#else
typedef long double Wide;
typedef long double complex WideComplex;
#define WIDE(function) function##l
#endif

static bool is_flang(void) { return host_compiler.family == HOST_FLANG; }

static WideComplex widened(Scalar scalar) { return __builtin_complex((Wide)scalar.re, (Wide)scalar.im); }

// Through memory, since gcc 12's vectorizer drops a pair of conversions from double to float and back.
double nearest_float(double value) {
  volatile float narrow = (float)value;
  return narrow;
}

static double rounded(Wide value, int kind) { return kind == 4 ? nearest_float((float)value) : (double)value; }

static Scalar rounded_complex(WideComplex value, int kind) {
  return (Scalar){.re = rounded(WIDE(creal)(value), kind), .im = rounded(WIDE(cimag)(value), kind)};
}

static Scalar multiply(Scalar a, Scalar b, Type type) {
  int kind = type.kind;
  if (type.class == TYPE_REAL) return (Scalar){.re = rounded(a.re * b.re, kind)};
  if (!is_flang()) return rounded_complex(widened(a) * widened(b), kind);
  return (Scalar){.re = rounded(rounded(a.re * b.re, kind) - rounded(a.im * b.im, kind), kind),
                  .im = rounded(rounded(a.re * b.im, kind) + rounded(a.im * b.re, kind), kind)};
}

static Scalar divide(Scalar a, Scalar b, Type type) {
  int kind = type.kind;
  if (type.class == TYPE_REAL) return (Scalar){.re = rounded(a.re / b.re, kind)};
  Scalar conjugate = {.re = b.re, .im = -b.im};
  Scalar above = multiply(a, conjugate, type);
  double below = multiply(b, conjugate, type).re;
  if (!is_flang() || !isnormal(below)) return rounded_complex(widened(a) / widened(b), kind);
  return (Scalar){.re = rounded(above.re / below, kind), .im = rounded(above.im / below, kind)};
}

static Scalar add(Scalar a, Scalar b, int kind) {
  return (Scalar){.re = rounded(a.re + b.re, kind), .im = rounded(a.im + b.im, kind)};
}

static Scalar power_in_steps(Scalar base, int64_t exponent, Type type) {
  Scalar result = {.re = 1};
  for (uint64_t rest = exponent < 0 ? 0 - (uint64_t)exponent : (uint64_t)exponent; rest; rest >>= 1) {
    if (rest & 1) result = (exponent < 0 ? divide : multiply)(result, base, type);
    base = multiply(base, base, type);
  }
  return result;
}

static Scalar integer_power(Scalar base, int64_t exponent, Type type) {
  if (is_flang()) return power_in_steps(base, exponent, type);
  if (type.class == TYPE_REAL) return (Scalar){.re = rounded(WIDE(pow)(base.re, (Wide)exponent), type.kind)};
  // By multiplication, so that a part that should be 0 is.
  WideComplex result = 1, square = widened(base);
  for (uint64_t rest = exponent < 0 ? 0 - (uint64_t)exponent : (uint64_t)exponent; rest; rest >>= 1, square *= square)
    if (rest & 1) result *= square;
  return rounded_complex(exponent < 0 ? 1 / result : result, type.kind);
}

#define FORMS(function) WIDE(function), function, function##f

static const struct {
  const char *name;
  Wide (*wide)(Wide);
  double (*in_double)(double);
  float (*in_float)(float);
} of_one_real[] = {
    {"abs", FORMS(fabs)},     {"sqrt", FORMS(sqrt)},    {"exp", FORMS(exp)},          {"log", FORMS(log)},
    {"log10", FORMS(log10)},  {"sin", FORMS(sin)},      {"cos", FORMS(cos)},          {"tan", FORMS(tan)},
    {"asin", FORMS(asin)},    {"acos", FORMS(acos)},    {"atan", FORMS(atan)},        {"sinh", FORMS(sinh)},
    {"cosh", FORMS(cosh)},    {"tanh", FORMS(tanh)},    {"asinh", FORMS(asinh)},      {"acosh", FORMS(acosh)},
    {"atanh", FORMS(atanh)},  {"aint", FORMS(trunc)},   {"anint", FORMS(round)},      {"nint", FORMS(round)},
    {"floor", FORMS(floor)},  {"ceiling", FORMS(ceil)}, {"erf", FORMS(erf)},          {"erfc", FORMS(erfc)},
    {"gamma", FORMS(tgamma)}, {"bessel_j0", FORMS(j0)}, {"log_gamma", FORMS(lgamma)}, {"bessel_j1", FORMS(j1)},
    {"bessel_y0", FORMS(y0)}, {"bessel_y1", FORMS(y1)},
};

static const struct {
  const char *name;
  Wide (*wide)(Wide, Wide);
  double (*in_double)(double, double);
  float (*in_float)(float, float);
} of_two_reals[] = {
    {"**", FORMS(pow)}, {"atan2", FORMS(atan2)}, {"hypot", FORMS(hypot)}, {"mod", FORMS(fmod)}, {"dim", FORMS(fdim)},
};

static const struct {
  const char *name;
  WideComplex (*wide)(WideComplex);
  double complex (*in_double)(double complex);
  float complex (*in_float)(float complex);
} of_one_complex[] = {
    {"sqrt", FORMS(csqrt)},   {"exp", FORMS(cexp)},     {"log", FORMS(clog)},     {"sin", FORMS(csin)},
    {"cos", FORMS(ccos)},     {"tan", FORMS(ctan)},     {"asin", FORMS(casin)},   {"acos", FORMS(cacos)},
    {"atan", FORMS(catan)},   {"sinh", FORMS(csinh)},   {"cosh", FORMS(ccosh)},   {"tanh", FORMS(ctanh)},
    {"asinh", FORMS(casinh)}, {"acosh", FORMS(cacosh)}, {"atanh", FORMS(catanh)}, {"conjg", FORMS(conj)},
};

static double hypot_in_steps(double x, double y, int kind) {
  double major = fmax(fabs(x), fabs(y)), minor = fmin(fabs(x), fabs(y));
  double ratio = major ? rounded(minor / major, kind) : 0;
  return rounded(rounded(sqrt(rounded(rounded(ratio * ratio, kind) + 1, kind)), kind) * major, kind);
}

static bool apply_real_function(const char *name, double x, double y, int kind, Wide *result) {
  if (is_flang() && equal(name, "hypot")) {
    *result = hypot_in_steps(x, y, kind);
    return true;
  }
  for (int i = 0; i < COUNT_OF(of_one_real); i++) {
    if (!equal(name, of_one_real[i].name)) continue;
    *result = !is_flang() ? of_one_real[i].wide(x)
              : kind == 8 ? of_one_real[i].in_double(x)
                          : of_one_real[i].in_float((float)x);
    return true;
  }
  for (int i = 0; i < COUNT_OF(of_two_reals); i++) {
    if (!equal(name, of_two_reals[i].name)) continue;
    *result = !is_flang() ? of_two_reals[i].wide(x, y)
              : kind == 8 ? of_two_reals[i].in_double(x, y)
                          : of_two_reals[i].in_float((float)x, (float)y);
    return true;
  }
  return false;
}

static bool apply_complex_function(const char *name, Scalar z, int kind, Scalar *result) {
  for (int i = 0; i < COUNT_OF(of_one_complex); i++) {
    if (!equal(name, of_one_complex[i].name)) continue;
    WideComplex value = !is_flang() ? of_one_complex[i].wide(widened(z))
                        : kind == 8 ? of_one_complex[i].in_double((double complex)widened(z))
                                    : of_one_complex[i].in_float((float complex)widened(z));
    *result = rounded_complex(value, kind);
    return true;
  }
  return false;
}

static Scalar complex_power(Scalar a, Scalar b, int kind) {
  WideComplex x = widened(a), y = widened(b);
  if (!is_flang()) return rounded_complex(WIDE(cpow)(x, y), kind);
  return rounded_complex(
      kind == 8 ? cpow((double complex)x, (double complex)y) : cpowf((float complex)x, (float complex)y), kind);
}

bool fold_real_operation(const Term *term, const Scalar *arguments, Scalar *result) {
  Type type = term->operand_type;
  Scalar a = convert_scalar(arguments[0], operand(term, 0)->type, type);
  Scalar b = convert_scalar(arguments[1], operand(term, 1)->type, type);
  Wide power;
  if (equal(term->name, "+"))
    *result = add(a, b, type.kind);
  else if (equal(term->name, "-"))
    *result = add(a, (Scalar){.re = -b.re, .im = -b.im}, type.kind);
  else if (equal(term->name, "*"))
    *result = multiply(a, b, type);
  else if (equal(term->name, "/"))
    *result = divide(a, b, type);
  else if (!equal(term->name, "**"))
    return false;
  else if (operand(term, 1)->type.class == TYPE_INTEGER)
    *result = integer_power(a, arguments[1].integer, type);
  else if (type.class == TYPE_COMPLEX)
    *result = complex_power(a, b, type.kind);
  else if (apply_real_function("**", a.re, b.re, type.kind, &power))
    result->re = rounded(power, type.kind);
  return true;
}

// Multiples of a right angle are taken out first, so that sines of 0 and 1 are exact.
static Wide sine_of_degrees(Wide angle) {
  Wide turn = WIDE(fmod)(angle, 360), rights = WIDE(rint)(turn / 90);
  Wide radians = (turn - 90 * rights) * WIDE(acos)(-1) / 180;
  Wide sine = (int)rights & 1 ? WIDE(cos)(radians) : WIDE(sin)(radians);
  return (int)rights & 2 ? 0 - sine : sine;
}

static bool apply_degree_function(const char *name, double x, double y, Wide *result) {
  if (!is_one_of(name, " sind cosd tand asind acosd atand atan2d ")) return false;
  Wide sine = sine_of_degrees(x), cosine = sine_of_degrees((Wide)x + 90), per_radian = 180 / WIDE(acos)(-1);
  if (equal(name, "sind")) *result = sine;
  if (equal(name, "cosd")) *result = cosine;
  if (equal(name, "tand")) *result = sine / cosine;
  if (equal(name, "asind")) *result = WIDE(asin)(x) * per_radian;
  if (equal(name, "acosd")) *result = WIDE(acos)(x) * per_radian;
  if (equal(name, "atand")) *result = WIDE(atan)(x) * per_radian;
  if (equal(name, "atan2d")) *result = WIDE(atan2)(x, y) * per_radian;
  return true;
}

// Those that the C library lacks. The result is exact, or rounded only once.
static bool apply_exact_function(const Term *call, double x, double y, Wide *result) {
  enum { FARTHEST_SCALE = 4096 };
  bool is_single = call->operand_type.kind == 4;
  bool is_negative = rules_of(call->scope)->ignores_sign_of_zero ? y < 0 : signbit(y);
  int exponent, digits = is_single ? FLT_MANT_DIG : DBL_MANT_DIG,
                shift = (int)fmax(fmin(y, FARTHEST_SCALE), -FARTHEST_SCALE);
  double rest = fmod(x, y), fraction = frexp(x, &exponent), tiny = is_single ? FLT_MIN : DBL_MIN;
  const struct {
    const char *name;
    Wide value;
  } answers[] = {
      {"sign", is_negative ? -fabs(x) : fabs(x)},
      {"modulo", rest == 0               ? copysign(0, y)
                 : (rest < 0) != (y < 0) ? (Wide)rest + y
                                         : rest},
      {"dprod", x * y},
      {"exponent", exponent},
      {"fraction", fraction},
      {"scale", ldexp(x, shift)},
      {"set_exponent", ldexp(fraction, shift)},
      {"spacing", x ? fmax(ldexp(1, exponent - digits), tiny) : tiny},
      {"rrspacing", ldexp(fabs(fraction), digits)},
      {"nearest",
       is_single ? nextafterf((float)x, copysignf(INFINITY, (float)y)) : nextafter(x, copysign(INFINITY, y))},
  };
  for (int i = 0; i < COUNT_OF(answers); i++) {
    *result = answers[i].value;
    if (is_intrinsic(call, answers[i].name)) return isfinite(x) && call->operand_type.kind >= 4;
  }
  return false;
}

bool fold_real_intrinsic(const Term *call, const Scalar *arguments, Scalar *result) {
  const char *name = call->intrinsic->name;
  Type type = call->operand_type;
  if (operand(call, 0)->type.class != TYPE_REAL && operand(call, 0)->type.class != TYPE_COMPLEX) return false;
  Scalar x = convert_scalar(arguments[0], operand(call, 0)->type, type), y = {0};
  if (operand(call, 1)) y = convert_scalar(arguments[1], operand(call, 1)->type, type);
  Wide value = x.im;
  if (type.class == TYPE_COMPLEX && equal(name, "abs"))
    apply_real_function("hypot", x.re, x.im, type.kind, &value);
  else if (type.class == TYPE_COMPLEX && !equal(name, "aimag"))
    return apply_complex_function(name, x, type.kind, result);
  else if (type.class == TYPE_REAL && !apply_real_function(name, x.re, y.re, type.kind, &value) &&
           !apply_degree_function(name, x.re, y.re, &value) && !apply_exact_function(call, x.re, y.re, &value))
    return false;
  int kind = call->type.class == TYPE_REAL ? call->type.kind : 8;
  *result = convert_scalar((Scalar){.re = rounded(value, kind)}, type_of(TYPE_REAL, 8), call->type);
  return true;
}

// The terms are added in order. flang compensates for the rounding in ways that vary by version, so its last bit may
// differ.
const Value *fold_real_reduction(const Term *call, const Value *array) {
  Type type = call->type;
  Scalar sum = {0};
  Scalar product = {.re = 1}, least = array->elements.items[0], most = least;
  FOR_EACH(element, array->elements) {
    sum = add(sum, element, type.kind);
    product = multiply(product, element, type);
    least.re = fmin(least.re, element.re);
    most.re = fmax(most.re, element.re);
  }
  if (type.kind == 2) return NULL;
  if (is_intrinsic(call, "sum")) return scalar_value(type, sum);
  if (is_intrinsic(call, "product")) return scalar_value(type, product);
  if (is_intrinsic(call, "minval")) return scalar_value(type, least);
  return is_intrinsic(call, "maxval") ? scalar_value(type, most) : NULL;
}

const Value *fold_dot_product(const Term *call) {
  Type type = call->type;
  const Value *a = type.class == TYPE_REAL && type.kind != 2 ? fold(operand(call, 0)) : NULL;
  const Value *b = a ? fold(operand(call, 1)) : NULL;
  if (!b || a->elements.count != b->elements.count) return NULL;
  Scalar sum = {0};
  FOR_EACH(element, a->elements) {
    Scalar x = convert_scalar(element, a->type, type),
           y = convert_scalar(b->elements.items[element_index], b->type, type);
    if (x.overflow || y.overflow) return NULL;
    sum = add(sum, multiply(x, y, type), type.kind);
  }
  return scalar_value(type, sum);
}
