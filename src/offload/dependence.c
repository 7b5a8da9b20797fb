// Whether two iterations of a loop, or two elements of an array statement, can touch the same data.
#include "offload/internal.h"

// What a subscript runs through in one iteration of `fixed`, or in all if that is null.
static Unknown range_of(const Unknown *span, const Unknown *fixed) {
  return (Unknown){.least = extreme_of(span->least, false, span->outer, fixed),
                   .most = extreme_of(span->most, true, span->outer, fixed)};
}

static bool is_zero(Polynomial p) {
  int64_t value;
  return is_constant_polynomial(p, &value) && !value;
}

static bool is_positive(Polynomial p, const Unknown *a, const Unknown *b) {
  return is_at_least(p, 1, a->outer) || is_at_least(p, 1, b->outer);
}

static bool never_meet(const Unknown *a, const Unknown *b) {
  Unknown x = range_of(a, NULL), y = range_of(b, NULL);
  return is_positive(minus(x.least, y.most), a, b) || is_positive(minus(y.least, x.most), a, b);
}

// Both move by one stride in each iteration. They miss each other if that takes them clear, or if it keeps them out of
// phase.
static bool keep_their_distance(const Survey *survey, const Unknown *a, const Unknown *b) {
  Unknown x = range_of(a, survey->index), y = range_of(b, survey->index);
  Polynomial *limits[] = {&x.least, &x.most, &y.least, &y.most};
  Polynomial slope = NULL;
  for (int i = 0; i < COUNT_OF(limits); i++) {
    Polynomial own = slope_of(*limits[i], survey->index, limits[i]);
    if (!is_zero(minus(own, i ? slope : own))) return false;
    slope = own;
  }
  // No step is 0, so the slope alone is the least that they move.
  Polynomial strides[] = {slope, times(slope, survey->step)};
  for (int i = 0; i < 2 * COUNT_OF(strides); i++) {
    Polynomial stride = times(strides[i / 2], constant_polynomial(i % 2 ? -1 : 1));
    int64_t period, offset;
    if (is_positive(minus(stride, minus(x.most, y.least)), a, b) &&
        is_positive(minus(stride, minus(y.most, x.least)), a, b))
      return true;
    if (is_zero(minus(x.most, x.least)) && is_zero(minus(y.most, y.least)) && is_constant_polynomial(stride, &period) &&
        period > 0 && is_constant_polynomial(minus(x.least, y.least), &offset) && offset % period)
      return true;
  }
  return false;
}

// As in a(1:n:2) and a(2:n:2).
static bool interleave(const Term *a, const Term *b) {
  int64_t first[2], step[2];
  for (int i = 0; i < 2; i++, a = b)
    if (a->kind != TERM_RANGE || !operand(a, 0) || !operand(a, 2) || !fold_integer(operand(a, 0), &first[i]) ||
        !fold_integer(operand(a, 2), &step[i]) || first[i] < 0)
      return false;
  return step[0] == step[1] && step[0] > 0 && (first[0] - first[1]) % step[0];
}

static bool subscripts_differ(const Survey *survey, Term *a, Term *b) {
  const Unknown *x = map_get(&survey->spans, a);
  const Unknown *y = map_get(&survey->spans, b);
  return x && y && (never_meet(x, y) || interleave(a, b) || (survey->index && keep_their_distance(survey, x, y)));
}

static bool has_pointer_after(TermList path, int position) {
  for (int i = position + 1; i < path.count; i++)
    if (path.items[i]->kind == TERM_COMPONENT && has(path.items[i]->symbol, ATTR(POINTER))) return true;
  return false;
}

bool are_apart(const Survey *survey, Term *a, Term *b) {
  TermList first = path_of(a);
  TermList second = path_of(b);
  for (int i = 1; i < first.count && i < second.count && first.items[i]->kind == second.items[i]->kind; i++) {
    const Term *x = first.items[i];
    const Term *y = second.items[i];
    if (x->kind == TERM_COMPONENT && x->symbol != y->symbol) return true;
    // The pointers in different elements may have one target.
    bool must_agree = has_pointer_after(first, i) || has_pointer_after(second, i);
    for (int k = 1; x->kind == TERM_SUBSCRIPT && k < x->operands.count; k++) {
      if (must_agree &&
          (designator_key(operand(x, k)) != designator_key(operand(y, k)) || !is_fixed(survey, operand(x, k))))
        return false;
      if (!must_agree && subscripts_differ(survey, operand(x, k), operand(y, k))) return true;
    }
  }
  return false;
}

// Sections with the same ranges in the same places are the same elements in the same order, or share none.
bool are_in_step(const Term *a, const Term *b) {
  if (designator_key(a) == designator_key(b)) return true;
  if (a->kind != TERM_SUBSCRIPT || b->kind != TERM_SUBSCRIPT ||
      designator_key(operand(a, 0)) != designator_key(operand(b, 0)))
    return false;
  for (int i = 1; i < a->operands.count; i++)
    if ((operand(a, i)->kind == TERM_RANGE || operand(b, i)->kind == TERM_RANGE) &&
        designator_key(operand(a, i)) != designator_key(operand(b, i)))
      return false;
  return true;
}

bool moves_with_index(const Survey *survey, const Term *term) {
  for (; term->kind != TERM_SYMBOL; term = operand(term, 0))
    for (int i = 1; i < term->operands.count; i++) {
      const Unknown *span = map_get(&survey->spans, operand(term, i));
      Polynomial rest;
      if (!is_fixed(survey, operand(term, i)) &&
          !(span && is_zero(slope_of(range_of(span, survey->index).least, survey->index, &rest))))
        return true;
    }
  return false;
}

const char *find_dependence(const Survey *survey, const Access *write) {
  const Symbol *root = root_symbol(write->term);
  const char *array = last_symbol(write->term)->spelling;
  FOR_EACH(other, survey->effects->accesses) {
    if (root_symbol(other.term) != root ||
        (!write->is_whole && !other.is_whole && are_apart(survey, write->term, other.term)))
      continue;
    if (!moves_with_index(survey, write->term))
      return format("every iteration writes '%s'; if it is a sum, keep it in a scalar, and if it is scratch space, "
                    "declare it in a BLOCK inside the loop",
                    term_text(write->term));
    if (designator_key(other.term) == designator_key(write->term))
      return format(
          "two iterations may write the same part of '%s', as '%s'; if they cannot, say so with DO CONCURRENT",
          root->spelling, term_text(write->term));
    return format("an iteration writes '%s', which another may use as '%s'; writing to a second array instead of '%s' "
                  "would cure it",
                  term_text(write->term), term_text(other.term), array);
  }
  return NULL;
}

// The subscripts of an array's reference without its name; empty for the whole array.
Name subscripts_key(const Term *term) {
  if (term->kind != TERM_SUBSCRIPT) return name_of(whole_symbol(term) ? "" : designator_key(term));
  return name_of(designator_key(term) + strlen(designator_key(operand(term, 0))));
}
