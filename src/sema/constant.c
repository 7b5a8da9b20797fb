// Evaluating constant expressions. Whatever cannot be evaluated here is computed at run time instead.
#include "sema/internal.h"

#include <math.h>

enum { MOST_ELEMENTS = 1 << 20, MOST_CHARACTERS = 1 << 24 };

static int open_loops; // within an implied DO a term has a new value each time

Value *scalar_value(Type type, Scalar scalar) {
  Value *value = NEW(Value, .type = type);
  PUSH(value->elements, scalar);
  return value;
}

static Scalar reinterpret_boz(int64_t bits, Type to) {
  union {
    int64_t bits;
    double wide;
    float narrow;
  } word = {bits};
  return (Scalar){.re = to.kind == 8 ? word.wide : word.narrow};
}

static double nearest_half(double x) {
  enum { DIGITS = 11, LEAST_EXPONENT = -13, LARGEST = 65504 };
  int exponent = 0;
  frexp(x, &exponent);
  double spacing = ldexp(1, (exponent < LEAST_EXPONENT ? LEAST_EXPONENT : exponent) - DIGITS);
  double rounded = rint(x / spacing) * spacing;
  return fabs(rounded) > LARGEST ? copysign(INFINITY, x) : rounded;
}

static Scalar converted_value(Scalar scalar, Type from, Type to) {
  bool from_integer = from.class == TYPE_INTEGER || from.class == TYPE_BOZ || from.class == TYPE_LOGICAL;
  switch (to.class) {
  case TYPE_INTEGER: {
    int64_t value = from_integer ? scalar.integer : (int64_t)fmax(fmin(scalar.re, nextafter(0x1p63, 0)), -0x1p63);
    int unused = to.kind > 0 && to.kind < 8 ? 64 - 8 * to.kind : 0;
    return (Scalar){.integer = (int64_t)((uint64_t)value << unused) >> unused};
  }
  case TYPE_LOGICAL: return (Scalar){.integer = scalar.integer != 0};
  case TYPE_REAL:
  case TYPE_COMPLEX: {
    if (from.class == TYPE_BOZ) return reinterpret_boz(scalar.integer, to);
    Scalar result = {.re = from_integer ? (double)scalar.integer : scalar.re};
    if (to.class == TYPE_COMPLEX && from.class == TYPE_COMPLEX) result.im = scalar.im;
    if (to.kind == 2) return (Scalar){.re = nearest_half(result.re)};
    if (to.kind == 4 && from_integer) return (Scalar){.re = (float)scalar.integer}; // not rounded twice
    return to.kind <= 4 ? (Scalar){.re = nearest_float(result.re), .im = nearest_float(result.im)} : result;
  }
  case TYPE_CHARACTER: return (Scalar){.text = format("%-*.*s", (int)to.length, (int)to.length, scalar.text)};
  default: return scalar;
  }
}

Scalar convert_scalar(Scalar scalar, Type from, Type to) {
  Scalar result = converted_value(scalar, from, to);
  result.overflow = same_type(from, to) ? scalar.overflow : overflow_of_conversion(scalar, from, to);
  return result;
}

// Returns -1 if it is too large to count.
static int64_t trip_count(int64_t first, int64_t last, int64_t step) {
  __int128 count = ((__int128)last - first + step) / step;
  return count < 0 ? 0 : count > INT64_MAX ? -1 : (int64_t)count;
}

// As assignment would store it in `symbol`: converted, and a scalar spread over an array.
static const Value *value_for(Symbol *symbol, const Value *given) {
  Type type = complete(symbol)->type;
  if (!given || type.class == TYPE_UNKNOWN || !can_assign(type, given->type)) return NULL;
  if (type.class == TYPE_CHARACTER && (type.length < 0 || type.length > MOST_ELEMENTS)) return NULL;
  Value *value = NEW(Value, .type = type, .rank = symbol->rank);
  int64_t size = 1;
  for (int i = 0; i < symbol->rank; i++) {
    int64_t lower;
    int64_t upper;
    value->extent[i] = given->extent[i];
    if (symbol->bounds[i].upper && !constant_bounds(symbol, i, &lower, &upper)) return NULL;
    if (symbol->bounds[i].upper) value->extent[i] = trip_count(lower, upper, 1);
    if ((uint64_t)value->extent[i] > MOST_ELEMENTS || (size *= value->extent[i]) > MOST_ELEMENTS) return NULL;
  }
  if (type.class == TYPE_CHARACTER && size * type.length > MOST_CHARACTERS) return NULL;
  if (given->rank && given->elements.count != size) return NULL;
  for (int64_t i = 0; i < size; i++)
    PUSH(value->elements, convert_scalar(given->elements.items[given->rank ? i : 0], given->type, type));
  return value;
}

static const Value *constant_value(Symbol *symbol) {
  static Map pending; // a constant that is defined by itself has no value
  if (symbol->value || symbol->kind != SYMBOL_CONSTANT || map_get(&pending, symbol)) return symbol->value;
  map_put(&pending, symbol, symbol);
  if (symbol->initial) {
    const Value *given = fold(initial_term(symbol));
    if (given && symbol->owner->is_foreign)
      given = with_overflows_noted(initial_term(symbol), given, complete(symbol)->type);
    symbol->value = value_for(symbol, given);
  } else if (!symbol->type_spec) { // an enumerator
    const Value *before = symbol->previous ? constant_value(symbol->previous) : NULL;
    if (before || !symbol->previous)
      symbol->value =
          scalar_value(symbol->type, (Scalar){.integer = before ? before->elements.items[0].integer + 1 : 0});
  }
  return symbol->value;
}

bool constant_bounds(Symbol *array, int dimension, int64_t *lower, int64_t *upper) {
  if (complete(array)->form != FORM_EXPLICIT && array->form != FORM_ASSUMED_SIZE) return false;
  Bounds bounds = array->bounds[dimension];
  *lower = 1;
  if (bounds.lower && !fold_integer(bounds.lower, lower)) return false;
  if (bounds.upper) return fold_integer(bounds.upper, upper);
  const Value *implied = array->kind == SYMBOL_CONSTANT ? constant_value(array) : NULL;
  if (implied) *upper = *lower + implied->extent[dimension] - 1;
  return implied != NULL;
}

bool has_constant_shape(Symbol *symbol) {
  int64_t lower;
  int64_t upper;
  for (int i = 0; i < complete(symbol)->rank; i++)
    if (!constant_bounds(symbol, i, &lower, &upper)) return false;
  return true;
}

typedef struct {
  int64_t first, step, count;
} Triplet;

// `lower` and `upper` stand in for the parts of the range or loop control that were left out.
static bool fold_triplet(const Term *range, int64_t lower, int64_t upper, Triplet *triplet) {
  int64_t parts[] = {lower, upper, 1};
  for (int i = 0; i < COUNT_OF(parts); i++)
    if (operand(range, i) && !fold_integer(operand(range, i), &parts[i])) return false;
  if (!parts[2]) return false;
  *triplet = (Triplet){parts[0], parts[2], trip_count(parts[0], parts[1], parts[2])};
  return triplet->count >= 0;
}

static int64_t section_extent(Term *term, int dimension) {
  Term *array = operand(term, 0);
  if (array->kind == TERM_COMPONENT && operand(array, 0)->rank) return static_extent(operand(array, 0), dimension);
  for (int i = 1; i < term->operands.count; i++) {
    Term *subscript = operand(term, i);
    if (!subscript->rank || dimension--) continue;
    if (subscript->kind != TERM_RANGE) return static_extent(subscript, 0);
    int64_t lower = 0;
    int64_t upper = 0;
    Triplet triplet;
    bool bounded =
        (operand(subscript, 0) && operand(subscript, 1)) || constant_bounds(array->symbol, i - 1, &lower, &upper);
    return bounded && fold_triplet(subscript, lower, upper, &triplet) ? triplet.count : -1;
  }
  return -1;
}

int64_t static_size(Term *term) {
  int64_t size = 1;
  for (int dimension = 0; dimension < term->rank; dimension++) {
    int64_t extent = static_extent(term, dimension);
    if (extent < 0 || __builtin_mul_overflow(size, extent, &size)) return -1;
  }
  return size;
}

static int64_t constructor_extent(const Term *term, int first_item) {
  int64_t total = 0;
  for (int i = first_item; i < term->operands.count; i++) {
    int64_t size = static_size(operand(term, i));
    if (size < 0 || __builtin_add_overflow(total, size, &total)) return -1;
  }
  return total;
}

int64_t static_extent(Term *term, int dimension) {
  int64_t lower;
  int64_t upper;
  Triplet triplet;
  Symbol *whole = whole_symbol(term);
  if (whole && whole->selector)
    return whole->selector->rank > dimension ? static_extent(whole->selector, dimension) : -1;
  if (whole && !constant_bounds(whole, dimension, &lower, &upper)) return -1;
  if (whole) return trip_count(lower, upper, 1);
  if (term->kind == TERM_SUBSCRIPT) return section_extent(term, dimension);
  if (term->kind == TERM_ARRAY) return constructor_extent(term, 0);
  if (term->kind == TERM_IMPLIED_DO) {
    int64_t each = constructor_extent(term, 3);
    bool counted = each >= 0 && fold_triplet(term, 0, 0, &triplet);
    return counted && !__builtin_mul_overflow(each, triplet.count, &each) ? each : -1;
  }
  if (is_intrinsic(term, "shape") || is_intrinsic(term, "lbound") || is_intrinsic(term, "ubound"))
    return operand(term, 0)->rank ? operand(term, 0)->rank : -1;
  bool elementwise = term->kind == TERM_INTRINSIC ? term->intrinsic->flags & ELEMENTAL : term->kind != TERM_CALL;
  FOR_EACH(inner, term->operands)
    if (elementwise && inner && inner->rank == term->rank) return static_extent(inner, dimension);
  return -1;
}

static bool fold_items(Value *array, const Term *term, int first_item);

static bool fold_implied_do(Value *array, const Term *loop) {
  static int64_t trips; // of the whole nest, whose loops may yield nothing
  if (!open_loops) trips = 0;
  Triplet triplet;
  if (!loop->symbol || !fold_triplet(loop, 0, 0, &triplet) || triplet.count > 2L * MOST_ELEMENTS - trips) return false;
  trips += triplet.count;
  Value *index = scalar_value(loop->symbol->type, (Scalar){0});
  bool folded = true;
  open_loops++;
  for (int64_t i = 0; i < triplet.count && folded; i++) {
    index->elements.items[0].integer = (int64_t)(triplet.first + (__int128)i * triplet.step);
    loop->symbol->value = index;
    folded = fold_items(array, loop, 3);
  }
  open_loops--;
  loop->symbol->value = NULL;
  return folded;
}

static bool fold_items(Value *array, const Term *term, int first_item) {
  for (int i = first_item; i < term->operands.count; i++) {
    Term *item = operand(term, i);
    if (item->kind == TERM_IMPLIED_DO && !fold_implied_do(array, item)) return false;
    if (item->kind == TERM_IMPLIED_DO) continue;
    const Value *value = fold(item);
    if (!value || array->elements.count > MOST_ELEMENTS) return false;
    FOR_EACH(element, value->elements) PUSH(array->elements, convert_scalar(element, value->type, array->type));
  }
  return true;
}

static const Value *fold_constructor(const Term *term) {
  Value *array = NEW(Value, .type = term->type, .rank = 1);
  if (term->type.class == TYPE_CHARACTER && (uint64_t)term->type.length > MOST_ELEMENTS) return NULL;
  if (!fold_items(array, term, 0)) return NULL;
  array->extent[0] = array->elements.count;
  return array;
}

// The places along one dimension that a subscript picks, counted from 0.
static const Value *fold_subscript(Term *subscript, int64_t lower, int64_t upper) {
  Value *places = NEW(Value, .rank = subscript->rank);
  const Value *listed = subscript->kind == TERM_RANGE ? NULL : fold(subscript);
  Triplet triplet = {0};
  if (!listed && (subscript->kind != TERM_RANGE || !fold_triplet(subscript, lower, upper, &triplet))) return NULL;
  for (int64_t i = 0; i < (listed ? listed->elements.count : triplet.count); i++) {
    int64_t index = listed ? listed->elements.items[i].integer : triplet.first + i * triplet.step;
    if (listed && listed->elements.items[i].overflow) return NULL;
    if (index < lower || index > upper) return NULL;
    PUSH(places->elements, (Scalar){.integer = index - lower});
  }
  return places;
}

static const Value *fold_section(const Term *term) {
  Term *base = operand(term, 0);
  const Value *array = whole_symbol(base) ? fold(base) : NULL;
  if (!array) return NULL;
  Value *section = NEW(Value, .type = array->type);
  const Value *places[CUFC_MAX_RANK];
  int64_t size = 1;
  for (int i = 0; i < array->rank; i++) {
    int64_t lower;
    int64_t upper;
    places[i] =
        constant_bounds(base->symbol, i, &lower, &upper) ? fold_subscript(operand(term, i + 1), lower, upper) : NULL;
    if (!places[i] || (size *= places[i]->elements.count) > MOST_ELEMENTS) return NULL;
    if (places[i]->rank) section->extent[section->rank++] = places[i]->elements.count;
  }
  for (int64_t n = 0; n < size; n++) {
    int64_t offset = 0;
    int64_t stride = 1;
    int64_t rest = n;
    for (int i = 0; i < array->rank; i++) {
      offset += stride * places[i]->elements.items[rest % places[i]->elements.count].integer;
      rest /= places[i]->elements.count;
      stride *= array->extent[i];
    }
    PUSH(section->elements, array->elements.items[offset]);
  }
  return section;
}

static const Value *fold_structure(const Term *term) {
  SymbolList components = term->type.derived->components;
  const Value **values = NEW_ARRAY(const Value *, components.count);
  FOR_EACH(component, components) {
    Term *given = operand(term, component_index) ? operand(term, component_index) : initial_term(component);
    if (has(component, ATTR(ALLOCATABLE) | ATTR(POINTER)) || !given) return NULL;
    values[component_index] = value_for(component, fold(given));
    if (!values[component_index]) return NULL;
  }
  return scalar_value(term->type, (Scalar){.components = values});
}

static const Value *fold_component(const Term *term) {
  const Value *object = operand(term, 0)->rank ? NULL : fold(operand(term, 0));
  if (!object) return NULL;
  FOR_EACH(component, object->type.derived->components)
    if (component->name == term->symbol->name) return object->elements.items[0].components[component_index];
  return NULL;
}

// Applies `folder` to each element of the operands, of which the arrays must agree in size.
const Value *fold_elementwise(Term *term, ScalarFolder *folder) {
  const Value **values = NEW_ARRAY(const Value *, term->operands.count);
  const Value *shaped = NULL;
  FOR_EACH(inner, term->operands) {
    const Value *value = inner ? fold(inner) : NULL;
    if (inner && !value) return NULL;
    if (value && value->rank && shaped && shaped->elements.count != value->elements.count) return NULL;
    if (value && value->rank) shaped = value;
    values[inner_index] = value;
  }
  Value *result = NEW(Value, .type = term->type, .rank = shaped ? shaped->rank : 0);
  if (shaped) memcpy(result->extent, shaped->extent, sizeof result->extent);
  Scalar *arguments = NEW_ARRAY(Scalar, term->operands.count);
  for (int n = 0; n < (shaped ? shaped->elements.count : 1); n++) {
    for (int i = 0; i < term->operands.count; i++)
      if (values[i]) arguments[i] = values[i]->elements.items[values[i]->rank ? n : 0];
    Scalar scalar = {0};
    if (!folder(term, arguments, &scalar)) return NULL;
    scalar.overflow = overflow_of_elemental(term, arguments);
    PUSH(result->elements,
         term->type.class == TYPE_CHARACTER ? scalar : convert_scalar(scalar, term->type, term->type));
  }
  return result;
}

static int64_t integer_power(int64_t base, int64_t exponent) {
  if (exponent < 0) return base == 1 || base == -1 ? integer_power(base, exponent & 1) : 0;
  uint64_t result = 1;
  for (uint64_t square = (uint64_t)base; exponent; exponent >>= 1, square *= square)
    if (exponent & 1) result *= square;
  return (int64_t)result;
}

static bool fold_integers(Name name, int64_t a, int64_t b, int64_t *result) {
  if (equal(name, "+")) *result = (int64_t)((uint64_t)a + (uint64_t)b);
  if (equal(name, "-")) *result = (int64_t)((uint64_t)a - (uint64_t)b);
  if (equal(name, "*")) *result = (int64_t)((uint64_t)a * (uint64_t)b);
  if (equal(name, "/") && (b == 0 || (b == -1 && a == INT64_MIN))) return false;
  if (equal(name, "/")) *result = a / b;
  if (equal(name, "**")) *result = integer_power(a, b);
  return name[0] != '.';
}

static bool fold_operation(const Term *term, const Scalar *arguments, Scalar *result) {
  Name name = term->name;
  Type type = term->operand_type;
  if (type.class == TYPE_CHARACTER) {
    if (term->type.length > MOST_ELEMENTS) return false;
    if (equal(name, "//")) result->text = format("%s%s", arguments[0].text, arguments[1].text);
    return result->text && (int64_t)strlen(result->text) == term->type.length;
  }
  Scalar a = convert_scalar(arguments[0], operand(term, 0)->type, type);
  if (term->kind == TERM_UNARY) {
    *result = equal(name, "-") ? (Scalar){.integer = (int64_t)(0 - (uint64_t)a.integer), .re = -a.re, .im = -a.im} : a;
    if (equal(name, ".not.")) result->integer = type.class == TYPE_LOGICAL ? !a.integer : ~a.integer;
    return true;
  }
  Scalar b = convert_scalar(arguments[1], operand(term, 1)->type, type);
  if (term->type.class == TYPE_INTEGER) return fold_integers(name, a.integer, b.integer, &result->integer);
  if (term->type.class != TYPE_LOGICAL) return fold_real_operation(term, arguments, result);
  bool same = a.integer == b.integer && a.re == b.re && a.im == b.im;
  bool less = a.integer < b.integer || a.re < b.re;
  bool greater = a.integer > b.integer || a.re > b.re;
  const struct {
    const char *name;
    bool holds;
  } outcomes[] = {{"==", same},
                  {"/=", !same},
                  {".eqv.", same},
                  {".neqv.", !same},
                  {"<", less},
                  {"<=", less || same},
                  {">", greater},
                  {">=", greater || same},
                  {".and.", a.integer && b.integer},
                  {".or.", a.integer || b.integer}};
  for (int i = 0; i < COUNT_OF(outcomes); i++)
    if (equal(name, outcomes[i].name)) result->integer = outcomes[i].holds;
  return true;
}

static const Value *fold_fresh(Term *term) {
  // Wider reals than double cannot be held here, and a rounded one would be a wrong one.
  if (term->type.class == TYPE_UNKNOWN || (is_numeric(term->type) && term->type.kind > 8)) return NULL;
  switch (term->kind) {
  case TERM_SYMBOL: return constant_value(term->symbol);
  case TERM_PAREN: return fold(operand(term, 0));
  case TERM_UNARY:
  case TERM_BINARY: return fold_elementwise(term, fold_operation);
  case TERM_SUBSCRIPT: return fold_section(term);
  case TERM_COMPONENT: return fold_component(term);
  case TERM_ARRAY: return fold_constructor(term);
  case TERM_STRUCTURE: return fold_structure(term);
  case TERM_INTRINSIC: return fold_intrinsic(term);
  default: return NULL;
  }
}

const Value *fold(Term *term) {
  if (term->is_folded && (term->value || !open_loops)) return term->value;
  if (open_loops) return fold_fresh(term);
  term->is_folded = true;
  if (term->rank && term->source) latest_location = term_location(term);
  term->value = fold_fresh(term);
  return term->value;
}

bool fold_integer(Term *term, int64_t *result) {
  const Value *value = term->rank == 0 && term->type.class == TYPE_INTEGER ? fold(term) : NULL;
  if (!value) return false;
  Scalar scalar = value->elements.items[0];
  if (scalar.overflow) return false; // the host compiler may take it for another number
  *result = scalar.integer;
  return true;
}
