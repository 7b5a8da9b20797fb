// REAL(2) in host code. Its values are held in a derived type, and operations on them are done in single precision.
#include "host/internal.h"

#include <math.h>

void widen_half(Term *term) {
  if (term && is_half(term->type)) splice(term->source->span, "@from_half(%s)", text_of(term));
}

void replace_half_type(const TypeSpec *spec) {
  int64_t kind;
  if (spec && spec->base == BASE_REAL && spec->kind && fold_integer(resolve(work->scope, spec->kind), &kind) &&
      kind == 2)
    splice(spec->span, "@half");
}

static int half_bits(double value) {
  int sign = signbit(value) ? INT16_MIN : 0;
  if (!(fabs(value) < 65520)) return sign + (isnan(value) ? 0x7e00 : 0x7c00);
  int power = fabs(value) < 0x1p-14 ? -14 : ilogb(value);
  return sign + (int)nearbyint(ldexp(fabs(value), 10 - power)) + (power + 14) * 1024;
}

bool replace_half_constant(Term *term) {
  bool asks_about_half = term->kind == TERM_INTRINSIC && term->intrinsic->flags & INQUIRY && operand(term, 0) &&
                         is_half(operand(term, 0)->type);
  const Value *value = !term->rank && (is_half(term->type) || asks_about_half) ? fold(term) : NULL;
  if (!value) return false;
  Scalar scalar = value->elements.items[0];
  if (is_half(term->type)) splice(term->source->span, "@half(@int(%d, 2))", half_bits(scalar.re));
  if (term->type.class == TYPE_INTEGER)
    splice(term->source->span, "%lld_%d", (long long)scalar.integer, term->type.kind);
  return true;
}

void replace_half_initializer(Symbol *symbol) {
  Term *initial = initial_term(symbol);
  const Value *value = fold(initial);
  if (!value || !is_numeric(value->type)) {
    error_at(term_location(initial), "cufc cannot work out the value of '%s' as a real(2)", term_text(initial));
    return;
  }
  StringList items = {0};
  StringList extents = {0};
  FOR_EACH(element, value->elements)
    PUSH(items, format("@half(@int(%d, 2))",
                       half_bits(value->type.class == TYPE_INTEGER ? (double)element.integer : element.re)));
  for (int i = 0; i < value->rank; i++) PUSH(extents, format("%lld", (long long)value->extent[i]));
  if (value->rank)
    splice(initial->source->span, "@reshape([@half :: %s], %s)", join(items, ", "), long_array(extents));
  else
    splice(initial->source->span, "%s", join(items, ""));
}

// It is read in single precision.
void read_half_item(Term *item) {
  if (work->repeated)
    error_at(term_location(item), "'%s' is real(2), which READ can take only outside an implied DO", term_text(item));
  is_device_object(item) ? stage(item, true) : name_object(item);
  if (!is_device_object(item)) fix_subscripts(item);
  const char *wide = copied(format("@from_half(%s)", text_of(item)), type_of(TYPE_REAL, 4), item->rank);
  after("%s = @to_half(%s)", text_of(item), wide);
  splice(item->source->span, "%s", wide);
}

// Called once the operands have been rewritten.
void compute_half(Term *term) {
  bool computes = term->kind == TERM_BINARY || term->kind == TERM_UNARY ||
                  (term->kind == TERM_INTRINSIC && term->intrinsic->flags & (ELEMENTAL | TRANSFORMS));
  if (!computes || is_intrinsic(term, "transfer")) return;
  FOR_EACH(inner, term->operands) widen_half(inner);
  if (!is_half(term->type)) return;
  const Term *kind = term->kind == TERM_INTRINSIC ? intrinsic_argument(term, "kind") : NULL;
  if (kind) splice(kind->source->span, "4");
  splice(term->source->span, "@to_half(%s)", text_of(term));
}
