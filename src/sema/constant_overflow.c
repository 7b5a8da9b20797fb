// Noticing that integer arithmetic on constants has overflowed, so that device code never gets another value than the
// host compiler gives the same expression.
#include "sema/internal.h"

#include <math.h>

typedef struct {
  bool is_known;
  __int128 value;
} Exact;

static Exact exact_value(Scalar scalar) {
  if (!scalar.overflow) return (Exact){true, scalar.integer};
  Exact exact = {.is_known = scalar.overflow->is_known};
  memcpy(&exact.value, scalar.overflow->exact, sizeof exact.value);
  return exact;
}

static Exact operate_exactly(Exact a, char operation, Exact b) {
  Exact result = {0};
  bool is_too_large = operation == '+'   ? __builtin_add_overflow(a.value, b.value, &result.value)
                      : operation == '-' ? __builtin_sub_overflow(a.value, b.value, &result.value)
                                         : __builtin_mul_overflow(a.value, b.value, &result.value);
  result.is_known = a.is_known && b.is_known && !is_too_large;
  return result;
}

static Exact exact_power(Exact base, int64_t exponent) {
  Exact result = {true, 1};
  if (base.is_known && base.value >= -1 && base.value <= 1) return result; // its true value is in range too
  for (; exponent > 0 && result.is_known; exponent--) result = operate_exactly(result, '*', base);
  return result;
}

// The host compiler never sees kernels and device procedures, so there wrapping is the only meaning.
static bool is_seen_by_host(const Term *term) {
  const Symbol *procedure = unit_scope(term->scope)->procedure;
  return !term->scope->is_device || (procedure && has(procedure, ATTR(HOST)));
}

// What to record in a result that has been wrapped from `exact`. `earlier` is that of an operand, or NULL.
static const Overflow *if_out_of_range(const Term *term, Exact exact, const Overflow *earlier) {
  __int128 limit = (__int128)1 << (8 * term->type.kind - 1);
  if (exact.is_known && exact.value >= -limit && exact.value < limit) return NULL;
  if (!earlier && !is_seen_by_host(term)) return NULL;
  Overflow *overflow = NEW(Overflow, earlier ? earlier->term : term, .is_wrapped = true, .is_known = exact.is_known);
  memcpy(overflow->exact, &exact.value, sizeof exact.value);
  return overflow;
}

static const Overflow *in_doubt(const Term *term) { return NEW(Overflow, .term = term); }

static bool is_integer(Type type) { return type.class == TYPE_INTEGER && type.kind >= 1 && type.kind <= 8; }

const Overflow *overflow_of_conversion(Scalar scalar, Type from, Type to) {
  bool keeps_low_bits = from.class == TYPE_INTEGER && to.class == TYPE_INTEGER && to.kind <= from.kind;
  return !scalar.overflow || keeps_low_bits ? scalar.overflow : in_doubt(scalar.overflow->term);
}

// Whether the low bits of the result depend only on the low bits of the operand at that position.
static bool commutes_with_wrapping(const Term *term, int position) {
  if (!is_integer(term->type) || operand(term, position)->type.kind != term->type.kind) return false;
  if (term->kind == TERM_INTRINSIC) return false;
  return is_one_of(term->name, " + - * ") || (equal(term->name, "**") && position == 0);
}

static const Overflow *overflow_of_rounding(const Term *call, double argument) {
  bool fits =
      fabs(argument) < ldexp(1, 8 * call->type.kind - 1) - 0.5 || argument == -ldexp(1, 8 * call->type.kind - 1);
  return fits || !is_seen_by_host(call) ? NULL : in_doubt(call);
}

const Overflow *overflow_of_elemental(const Term *term, const Scalar *arguments) {
  const Overflow *earlier = NULL;
  FOR_EACH(inner, term->operands) {
    const Overflow *overflow = inner ? arguments[inner_index].overflow : NULL;
    if (overflow && !(overflow->is_wrapped && commutes_with_wrapping(term, inner_index)))
      return in_doubt(overflow->term);
    if (!earlier) earlier = overflow;
  }
  if (!is_integer(term->type) || !operand(term, 0)) return NULL;
  Name name = term->kind == TERM_INTRINSIC ? term->intrinsic->name : term->name;
  if (operand(term, 0)->type.class == TYPE_REAL && is_one_of(name, " int nint floor ceiling "))
    return overflow_of_rounding(term, arguments[0].re);
  Exact zero = {true, 0}, a = exact_value(arguments[0]), b = operand(term, 1) ? exact_value(arguments[1]) : zero;
  bool negates = (term->kind == TERM_UNARY && equal(name, "-")) || (equal(name, "abs") && a.value < 0) ||
                 (equal(name, "/") && b.value == -1) || (equal(name, "sign") && a.value < 0 && b.value >= 0);
  if (negates) return if_out_of_range(term, operate_exactly(zero, '-', a), earlier);
  if (is_one_of(name, " + - * ")) return if_out_of_range(term, operate_exactly(a, name[0], b), earlier);
  if (equal(name, "dim") && a.value > b.value) return if_out_of_range(term, operate_exactly(a, '-', b), earlier);
  return equal(name, "**") ? if_out_of_range(term, exact_power(a, arguments[1].integer), earlier) : NULL;
}

const Overflow *overflow_of_reduction(const Term *call, const Value *array) {
  bool multiplies = is_intrinsic(call, "product");
  Exact total = {true, multiplies};
  FOR_EACH(element, array->elements) {
    if (element.overflow) return in_doubt(element.overflow->term);
    total = operate_exactly(total, multiplies ? '*' : '+', exact_value(element));
  }
  return is_integer(call->type) && (multiplies || is_intrinsic(call, "sum")) ? if_out_of_range(call, total, NULL)
                                                                             : NULL;
}

const Value *with_overflows_noted(const Term *initial, const Value *value, Type declared) {
  if (value->rank || value->type.class != TYPE_INTEGER || !is_integer(declared)) return value;
  Scalar scalar = value->elements.items[0];
  Term *as_declared = arena_copy(initial, sizeof *initial);
  as_declared->type = declared;
  scalar.overflow = if_out_of_range(as_declared, exact_value(scalar), scalar.overflow);
  return scalar_value(value->type, scalar);
}
