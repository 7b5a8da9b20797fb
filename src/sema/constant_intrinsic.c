// Intrinsic functions in constant expressions.
#include "base/host_compiler.h"
#include "sema/internal.h"

#include <float.h>
#include <math.h>

// The number models of the kinds that the host compilers have, in the order in which they are selected.
typedef struct {
  TypeClass class;
  int kind, digits, precision, range, min_exponent, max_exponent;
} Model;

static const Model models[] = {
    {TYPE_INTEGER, 1, 7, 0, 2, 0, 0},
    {TYPE_INTEGER, 2, 15, 0, 4, 0, 0},
    {TYPE_INTEGER, 4, 31, 0, 9, 0, 0},
    {TYPE_INTEGER, 8, 63, 0, 18, 0, 0},
    {TYPE_INTEGER, 16, 127, 0, 38, 0, 0},
    {TYPE_REAL, 2, 11, 3, 4, -13, 16},
    {TYPE_REAL, 3, 8, 2, 37, -125, 128},
    {TYPE_REAL, 4, 24, 6, 37, -125, 128},
    {TYPE_REAL, 8, 53, 15, 307, -1021, 1024},
#if LDBL_MANT_DIG == 64
    {TYPE_REAL, 10, 64, 18, 4931, -16381, 16384},
#endif
    {TYPE_REAL, 16, 113, 33, 4931, -16381, 16384},
};

static bool host_has_kind(const Model *model) {
  if (model->class != TYPE_REAL) return true;
  return model->kind < 4 ? host_compiler.family == HOST_FLANG : model->kind < 16 || !host_compiler.lacks_real16;
}

static const Value *integer_value(const Term *call, int64_t value) {
  return scalar_value(call->type, (Scalar){.integer = value});
}

static const Value *fold_model_inquiry(const Term *call, Type type) {
  const Model *model = NULL;
  for (int i = 0; i < COUNT_OF(models); i++)
    if (models[i].kind == type.kind && (models[i].class == TYPE_INTEGER) == (type.class == TYPE_INTEGER))
      model = &models[i];
  if (!model || !is_numeric(type)) return NULL;
  double epsilon = ldexp(1, 1 - model->digits);
  const struct {
    const char *name;
    Scalar value;
  } answers[] = {
      {"digits", {.integer = model->digits}},
      {"precision", {.integer = model->precision}},
      {"range", {.integer = model->range}},
      {"radix", {.integer = 2}},
      {"minexponent", {.integer = model->min_exponent}},
      {"maxexponent", {.integer = model->max_exponent}},
      {"bit_size", {.integer = model->digits + 1}},
      {"epsilon", {.re = epsilon}},
      {"tiny", {.re = ldexp(1, model->min_exponent - 1)}},
      {"huge",
       {.integer = model->digits < 64 ? INT64_MAX >> (63 - model->digits) : 0,
        .re = ldexp(2 - epsilon, model->max_exponent - 1)}},
  };
  for (int i = 0; i < COUNT_OF(answers); i++)
    if (is_intrinsic(call, answers[i].name))
      return scalar_value(call->type, convert_scalar(answers[i].value, call->type, call->type));
  return NULL;
}

static const Value *fold_selected_kind(const Term *call, TypeClass class) {
  int64_t wanted[2] = {0, 0}; // precision, range
  for (int i = 0; i < 2; i++) {
    Term *argument = intrinsic_argument(call, i ? "r" : "p");
    if (argument && !fold_integer(argument, &wanted[i])) return NULL;
  }
  for (int i = 0; i < COUNT_OF(models); i++)
    if (models[i].class == class && host_has_kind(&models[i]) && models[i].precision >= wanted[0] &&
        models[i].range >= wanted[1])
      return integer_value(call, models[i].kind);
  return integer_value(call, -1);
}

// SIZE, SHAPE, LBOUND or UBOUND along one dimension.
static bool fold_bound(const Term *call, int dimension, int64_t *result) {
  Term *array = operand(call, 0);
  Symbol *whole = whole_symbol(array);
  while (whole && whole->selector) whole = whole_symbol(whole->selector);
  int64_t extent = static_extent(array, dimension);
  int64_t lower = 1;
  int64_t upper;
  if (extent < 0 || (extent && whole && !constant_bounds(whole, dimension, &lower, &upper))) return false;
  *result = extent;
  if (is_intrinsic(call, "lbound")) *result = lower;
  if (is_intrinsic(call, "ubound")) *result = lower + extent - 1;
  return true;
}

static const Value *fold_bounds(const Term *call) {
  int rank = operand(call, 0)->rank;
  Term *dim = intrinsic_argument(call, "dim");
  int64_t chosen = 0;
  if (!rank || (dim && (!fold_integer(dim, &chosen) || chosen < 1 || chosen > rank))) return NULL;
  Value *each = NEW(Value, .type = call->type, .rank = 1, .extent = {rank});
  int64_t product = 1;
  for (int i = 0; i < rank; i++) {
    int64_t bound;
    if (dim && i != chosen - 1) continue;
    if (!fold_bound(call, i, &bound)) return NULL;
    PUSH(each->elements, (Scalar){.integer = bound});
    product = (int64_t)((uint64_t)product * (uint64_t)bound);
  }
  return call->rank ? each : integer_value(call, product);
}

static const Value *fold_storage(const Term *call, Term *object) {
  Type type = object->type;
  if (type.class == TYPE_UNKNOWN || type.class > TYPE_CHARACTER || (type.class == TYPE_CHARACTER && type.length < 0))
    return NULL;
  int64_t bytes = type.kind == 10 ? 16 : type.kind;
  bytes *= type.class == TYPE_CHARACTER ? type.length : 1 + (type.class == TYPE_COMPLEX);
  if (is_intrinsic(call, "storage_size")) return integer_value(call, 8 * bytes);
  return static_size(object) < 0 ? NULL : integer_value(call, bytes * static_size(object));
}

static const Value *fold_inquiry(const Term *call) {
  Term *first = operand(call, 0);
  if (!first) return NULL;
  if (is_intrinsic(call, "kind")) return first->type.kind ? integer_value(call, first->type.kind) : NULL;
  if (is_intrinsic(call, "len")) return first->type.length >= 0 ? integer_value(call, first->type.length) : NULL;
  if (is_intrinsic(call, "rank")) return integer_value(call, first->rank);
  if (is_intrinsic(call, "new_line")) return scalar_value(call->type, (Scalar){.text = "\n"});
  if (is_intrinsic(call, "sizeof") || is_intrinsic(call, "storage_size")) return fold_storage(call, first);
  if (is_intrinsic(call, "size") || is_intrinsic(call, "shape") || is_intrinsic(call, "lbound") ||
      is_intrinsic(call, "ubound"))
    return fold_bounds(call);
  return fold_model_inquiry(call, first->type);
}

static bool fold_integer_function(const Term *call, const Scalar *x, int64_t *result) {
  int64_t a = x[0].integer;
  int64_t b = operand(call, 1) ? x[1].integer : 0;
  int64_t c = operand(call, 2) ? x[2].integer : 0;
  int width = 8 * call->operand_type.kind;
  uint64_t bits = (uint64_t)a & (UINT64_MAX >> (64 - width));
  bool shifts = b > -width && b < width;
  int64_t remainder = b && b != -1 ? a % b : 0;
  int64_t magnitude = a < 0 ? (int64_t)(0 - (uint64_t)a) : a;
  int left = shifts && b > 0 ? (int)b : 0;
  int right = shifts && b < 0 ? (int)-b : 0;
  const struct {
    const char *name;
    bool defined;
    int64_t value;
  } answers[] = {
      {"abs", true, magnitude},
      {"mod", b != 0, remainder},
      {"modulo", b != 0, remainder && (remainder < 0) != (b < 0) ? remainder + b : remainder},
      {"iand", true, a & b},
      {"ior", true, a | b},
      {"ieor", true, a ^ b},
      {"not", true, ~a},
      {"ishft", shifts, (int64_t)(bits << left >> right)},
      {"shiftl", shifts, (int64_t)(bits << left)},
      {"shiftr", shifts, (int64_t)(bits >> left)},
      {"shifta", shifts, a >> left},
      {"ibset", shifts, (int64_t)(bits | UINT64_C(1) << left)},
      {"ibclr", shifts, (int64_t)(bits & ~(UINT64_C(1) << left))},
      {"btest", shifts, (int64_t)(bits >> left & 1)},
      {"ibits", shifts && c >= 0 && c < 64, (int64_t)(bits >> left & ((UINT64_C(1) << (c & 63)) - 1))},
      {"popcnt", true, __builtin_popcountll(bits)},
      {"leadz", true, bits ? __builtin_clzll(bits) - (64 - width) : width},
      {"trailz", true, bits ? __builtin_ctzll(bits) : width},
      {"sign", true, b < 0 ? (int64_t)(0 - (uint64_t)magnitude) : magnitude},
      {"dim", true, a > b ? (int64_t)((uint64_t)a - (uint64_t)b) : 0},
  };
  for (int i = 0; i < COUNT_OF(answers); i++) {
    *result = answers[i].value;
    if (is_intrinsic(call, answers[i].name)) return answers[i].defined;
  }
  return false;
}

static bool is_greater(Scalar a, Scalar b) { return a.integer > b.integer || a.re > b.re; }

static bool fold_elemental(const Term *call, const Scalar *x, Scalar *result) {
  Type first = operand(call, 0)->type;
  Type part = type_of(TYPE_REAL, call->type.kind);
  if (is_intrinsic(call, "merge")) {
    int chosen = x[2].integer ? 0 : 1;
    *result = convert_scalar(x[chosen], operand(call, chosen)->type, call->type);
  } else if (is_intrinsic(call, "int") || is_intrinsic(call, "real") || is_intrinsic(call, "dble") ||
             is_intrinsic(call, "logical")) {
    *result = convert_scalar(x[0], first, call->type);
  } else if (is_intrinsic(call, "cmplx") || is_intrinsic(call, "dcmplx")) {
    *result = convert_scalar(x[0], first, call->type);
    if (operand(call, 1)) result->im = convert_scalar(x[1], operand(call, 1)->type, part).re;
  } else if (is_intrinsic(call, "max") || is_intrinsic(call, "min")) {
    FOR_EACH(argument, call->operands) {
      Scalar next = convert_scalar(x[argument_index], argument->type, call->type);
      if (!argument_index || is_greater(next, *result) == is_intrinsic(call, "max")) *result = next;
    }
  } else if (is_intrinsic(call, "iachar") || is_intrinsic(call, "ichar")) {
    result->integer = (unsigned char)x[0].text[0];
  } else if (is_intrinsic(call, "len_trim")) {
    result->integer = (int64_t)strlen(x[0].text);
    while (result->integer && x[0].text[result->integer - 1] == ' ') result->integer--;
  } else if (call->operand_type.class == TYPE_INTEGER && call->operand_type.kind > 0 && call->operand_type.kind <= 8) {
    return fold_integer_function(call, x, &result->integer);
  } else {
    return fold_real_intrinsic(call, x, result);
  }
  return true;
}

static const Value *fold_reshape(const Term *call) {
  const Value *source = fold(operand(call, 0));
  const Value *shape = fold(operand(call, 1));
  if (!source || !shape || operand(call, 2) || operand(call, 3)) return NULL;
  Value *result = NEW(Value, .type = source->type, .rank = call->rank, .elements = source->elements);
  int64_t size = 1;
  FOR_EACH(extent, shape->elements) {
    if (extent.integer < 0 || extent.integer > source->elements.count) return NULL;
    result->extent[extent_index] = extent.integer;
    if ((size *= extent.integer) > source->elements.count) return NULL;
  }
  result->elements.count = (int)size;
  return result;
}

static const Value *fold_integer_reduction(const Term *call, const Value *array) {
  uint64_t sum = 0;
  uint64_t product = 1;
  int64_t least = INT64_MAX;
  int64_t most = INT64_MIN;
  FOR_EACH(element, array->elements) {
    sum += (uint64_t)element.integer;
    product *= (uint64_t)element.integer;
    if (element.integer < least) least = element.integer;
    if (element.integer > most) most = element.integer;
  }
  if (is_intrinsic(call, "sum") || is_intrinsic(call, "count")) return integer_value(call, (int64_t)sum);
  if (is_intrinsic(call, "product")) return integer_value(call, (int64_t)product);
  if (is_intrinsic(call, "minval")) return integer_value(call, least);
  return is_intrinsic(call, "maxval") ? integer_value(call, most) : NULL;
}

static const Value *fold_reduction(const Term *call) {
  const Value *array = call->source->items.count == 1 && !call->rank ? fold(operand(call, 0)) : NULL;
  if (!array || !array->elements.count || !is_numeric(call->type)) return NULL;
  const Value *folded = (call->type.class == TYPE_INTEGER ? fold_integer_reduction : fold_real_reduction)(call, array);
  if (!folded) return NULL;
  Scalar result = convert_scalar(folded->elements.items[0], call->type, call->type);
  result.overflow = overflow_of_reduction(call, array);
  return scalar_value(call->type, result);
}

const Value *fold_intrinsic(Term *call) {
  int flags = call->intrinsic->flags;
  if (flags & INQUIRY) return fold_inquiry(call);
  if (flags & ELEMENTAL) return fold_elementwise(call, fold_elemental);
  if (flags & REDUCES) return fold_reduction(call);
  if (is_intrinsic(call, "dot_product")) return fold_dot_product(call);
  if (is_intrinsic(call, "reshape")) return fold_reshape(call);
  if (is_intrinsic(call, "selected_int_kind")) return fold_selected_kind(call, TYPE_INTEGER);
  if (is_intrinsic(call, "selected_real_kind")) return fold_selected_kind(call, TYPE_REAL);
  return is_intrinsic(call, "int_ptr_kind") ? integer_value(call, sizeof(void *)) : NULL;
}
