// What is this integer, in terms of the loops' indices and of values that do not change?
//
//   k = (j - 1)*n
//   c(k + 1) = 0    ! the subscript is j*n - n + 1
//
// When unsure, there is no polynomial.
#include "analysis/surveyor.h"

// What an integer variable holds.
typedef struct {
  Polynomial value;
  int labels; // that had been passed when it was set; -1 if no jump can change it
} Holding;

bool belongs_to_callee(const Surveyor *surveyor, const Symbol *symbol) {
  return !symbol->storage && map_get(&surveyor->open_callees, unit_scope(symbol->owner));
}

typedef struct {
  const Surveyor *surveyor;
  bool is_found;
} CalleeSearch;

static bool find_callee_variable(Term *term, void *context) {
  CalleeSearch *search = context;
  if (term->kind == TERM_SYMBOL && term->symbol->kind == SYMBOL_VARIABLE)
    search->is_found |= belongs_to_callee(search->surveyor, term->symbol);
  return true;
}

static Polynomial invariant_value(Surveyor *surveyor, Term *term) {
  CalleeSearch search = {surveyor, false};
  walk_term(term, find_callee_variable, &search);
  if (search.is_found || !is_invariant(surveyor->effects, term)) return NULL;
  Unknown *unknown = map_get(&surveyor->unknowns, term_key(term));
  if (!unknown) {
    map_put(&surveyor->unknowns, term_key(term), unknown = new_unknown(term));
    unknown->is_in_callee = surveyor->depth > 0;
  }
  return unknown_polynomial(unknown);
}

Polynomial polynomial_of(Surveyor *surveyor, Term *term) {
  int64_t value;
  if (!term || term->type.class != TYPE_INTEGER || term->rank) return NULL;
  if (fold_integer(term, &value)) return constant_polynomial(value);
  if (term->kind == TERM_PAREN) return polynomial_of(surveyor, operand(term, 0));
  const Holding *holding =
      is_designator(term) && names_whole_place(term) ? map_get(&surveyor->holdings, place_of(term)) : NULL;
  if (holding) return holding->labels < 0 || holding->labels == surveyor->labels ? holding->value : NULL;
  bool is_operation = term->kind == TERM_UNARY || term->kind == TERM_BINARY;
  if (!is_operation || !is_one_of(term->name, " + - * ")) return invariant_value(surveyor, term);
  Polynomial left = term->kind == TERM_UNARY ? constant_polynomial(0) : polynomial_of(surveyor, operand(term, 0));
  Polynomial right = polynomial_of(surveyor, LAST(term->operands));
  if (equal(term->name, "*")) return times(left, right);
  return equal(term->name, "+") ? plus(left, right) : minus(left, right);
}

bool has_constant_difference(Term *a, Term *b, int64_t *difference) {
  Surveyor surveyor = {.effects = effects_of((StmtList){0})};
  return is_constant_polynomial(minus(polynomial_of(&surveyor, a), polynomial_of(&surveyor, b)), difference);
}

void hold_value(Surveyor *surveyor, const Place *place, Polynomial value, bool survives_jumps) {
  map_put(&surveyor->holdings, place, NEW(Holding, value, survives_jumps ? -1 : surveyor->labels));
}

void forget_changes(Surveyor *surveyor, const Effects *effects) {
  FOR_EACH(access, effects->accesses)
    if (access.writes) map_put(&surveyor->holdings, access.place, NULL);
  FOR_EACH(variable, effects->outside)
    if (effects->writes_outside) map_put(&surveyor->holdings, variable_place(variable), NULL);
}

// The loops of a blocked nest end at min(first + size - 1, n), and it is the first of those that tells blocks apart.
static Polynomial bound_on(Surveyor *surveyor, Term *limit, bool is_upper) {
  Polynomial bound = polynomial_of(surveyor, limit);
  if (bound || !limit || !is_intrinsic(limit, is_upper ? "min" : "max")) return bound;
  FOR_EACH(argument, limit->operands) {
    Polynomial value = polynomial_of(surveyor, argument);
    if (value && (!bound || all_unknowns(bound, is_not_index))) bound = value;
  }
  return bound;
}

// Of a subscript, or of a range or loop control, whose operands are the first value, the last and the step.
Extent values_taken(Surveyor *surveyor, Term *term) {
  if (term->kind != TERM_RANGE && term->kind != TERM_IMPLIED_DO) {
    Polynomial value = polynomial_of(surveyor, term);
    return (Extent){.least = value, .most = value, .first = value, .is_exact = value != NULL};
  }
  Extent extent = {.first = polynomial_of(surveyor, operand(term, 0)), .stride = 1, .is_range = true};
  if (operand(term, 2) && !fold_integer(operand(term, 2), &extent.stride)) extent.stride = 0;
  if (!extent.stride) return extent;
  extent.least = bound_on(surveyor, operand(term, extent.stride < 0), false);
  extent.most = bound_on(surveyor, operand(term, extent.stride > 0), true);
  extent.is_exact = extent.stride == 1 || extent.stride == -1;
  for (int i = 0; i < 2; i++) extent.is_exact &= !operand(term, i) || polynomial_of(surveyor, operand(term, i));
  return extent;
}

Unknown *new_index(Surveyor *surveyor, Term *control, const Unknown *outer) {
  Extent extent = values_taken(surveyor, control);
  Polynomial last = polynomial_of(surveyor, operand(control, 1));
  Polynomial step = operand(control, 2) ? polynomial_of(surveyor, operand(control, 2)) : constant_polynomial(1);
  Unknown *index = new_unknown(NULL);
  *index = (Unknown){.number = index->number,
                     .least = extent.least,
                     .most = extent.most,
                     .first = extent.first,
                     .slack = times(minus(last, extent.first), step),
                     .step = extent.stride,
                     .outer = outer};
  if (extent.is_exact) {
    index->final = last;
  } else if (all_unknowns(extent.first, is_not_index) && all_unknowns(index->slack, is_not_index)) {
    Unknown *final = new_unknown(control);
    final->is_final = true;
    final->is_in_callee = surveyor->depth > 0;
    index->final = unknown_polynomial(final);
  }
  return index;
}
