// May two iterations of a loop touch the same data, and in which order?
//
//   do i = 2, n
//     a(i) = a(i - 1) + b(2*i) + b(2*i + 1)    ! from a(i) to a(i - 1) the direction is <; the two of b never meet
//
// When unsure, or when there are too many pairs of references to look at: they may, in any order.
#include "analysis/analysis.h"

enum { MOST_PAIRS = 20000 };

typedef struct {
  Polynomial least, most;
} Range;

// What a subscript runs through in one iteration of `fixed`, or in all if that is null.
static Range range_of(const Reference *reference, Extent extent, const Unknown *fixed) {
  return (Range){extreme_of(extent.least, false, reference->index, fixed),
                 extreme_of(extent.most, true, reference->index, fixed)};
}

typedef struct {
  const Survey *survey;
  const Reference *a, *b;
} Pair;

static bool is_positive(Pair pair, Polynomial p) {
  return is_at_least(p, 1, pair.a->index) || is_at_least(p, 1, pair.b->index);
}

static bool are_disjoint(Pair pair, Range x, Range y) {
  return is_positive(pair, minus(x.least, y.most)) || is_positive(pair, minus(y.least, x.most));
}

static int64_t gcd(int64_t a, int64_t b) { return b ? gcd(b, a % b) : a < 0 ? -a : a; }

// All values of the subscript differ from the result by multiples of *period, which only ever shrinks to a divisor.
static Polynomial residue_of(const Reference *reference, Extent extent, const Unknown *outermost, int64_t *period) {
  Polynomial residue = extent.first;
  if (extent.is_range) *period = gcd(*period, extent.stride ? extent.stride : 1);
  for (const Unknown *index = reference->index; index && residue; index = index->outer) {
    int64_t slope, stride;
    if (!is_constant_polynomial(slope_of(residue, index, &residue), &slope)) return NULL;
    // Even a first value that is not known is the same for both references, if their loop is the one under study.
    bool has_phase = index->step && (index->first || index == outermost);
    if (__builtin_mul_overflow(slope, has_phase ? index->step : 1, &stride)) return NULL;
    *period = gcd(*period, stride);
    Polynomial first = index->first ? index->first : unknown_polynomial(index);
    if (has_phase) residue = plus(residue, times(constant_polynomial(slope), first));
  }
  return residue;
}

// The GCD test.
static bool are_out_of_phase(Pair pair, Extent x, Extent y) {
  int64_t period = 0, offset;
  Polynomial first = residue_of(pair.a, x, pair.survey->index, &period);
  Polynomial second = residue_of(pair.b, y, pair.survey->index, &period);
  return is_constant_polynomial(minus(first, second), &offset) && period && offset % period;
}

// If both move by one stride in each iteration, a later iteration misses an earlier one when that takes it clear.
static Direction directions_by_stride(Pair pair, Range x, Range y) {
  Polynomial *limits[] = {&x.least, &x.most, &y.least, &y.most};
  Polynomial slope = NULL;
  for (int i = 0; i < COUNT_OF(limits); i++) {
    Polynomial own = slope_of(*limits[i], pair.survey->index, limits[i]);
    if (!own || (i && own != slope)) return DIRECTION_LESS | DIRECTION_GREATER;
    slope = own;
  }
  Polynomial x_ahead = minus(x.most, y.least), y_ahead = minus(y.most, x.least);
  Polynomial stride = times(slope, pair.survey->step), zero = constant_polynomial(0);
  // No step is 0, so whatever it is, they move by at least the slope.
  Polynomial distances[] = {slope, minus(zero, slope), stride, minus(zero, stride)};
  for (int i = 0; i < COUNT_OF(distances); i++)
    if (is_positive(pair, minus(distances[i], x_ahead)) && is_positive(pair, minus(distances[i], y_ahead))) return 0;
  bool rises = is_positive(pair, stride), falls = is_positive(pair, minus(zero, stride));
  if (!rises && !falls) return DIRECTION_LESS | DIRECTION_GREATER;
  Polynomial distance = rises ? stride : minus(zero, stride);
  bool later_b_is_clear = is_positive(pair, minus(distance, rises ? x_ahead : y_ahead));
  bool later_a_is_clear = is_positive(pair, minus(distance, rises ? y_ahead : x_ahead));
  return (later_b_is_clear ? 0 : DIRECTION_LESS) | (later_a_is_clear ? 0 : DIRECTION_GREATER);
}

static Direction subscript_directions(Pair pair, Extent x, Extent y) {
  if (are_disjoint(pair, range_of(pair.a, x, NULL), range_of(pair.b, y, NULL)) || are_out_of_phase(pair, x, y))
    return 0;
  const Unknown *index = pair.survey->index;
  if (!index) return DIRECTION_EQUAL;
  Range in_a = range_of(pair.a, x, index), in_b = range_of(pair.b, y, index);
  return directions_by_stride(pair, in_a, in_b) | (are_disjoint(pair, in_a, in_b) ? 0 : DIRECTION_EQUAL);
}

// The number of selections up to the last pointer among them.
static int pointer_depth(const Reference *reference) {
  int depth = 0;
  FOR_EACH(selection, reference->path)
    if (selection.kind == SELECT_COMPONENT && has(selection.identity, ATTR(POINTER))) depth = selection_index + 1;
  return depth;
}

// Pointers in different elements may have one target, so subscripts tell something only behind the very same pointer.
static bool is_same_fixed_selection(Selection x, Selection y) {
  if (x.kind != SELECT_SUBSCRIPT) return x.identity == y.identity;
  return !x.extent.is_range && x.extent.first == y.extent.first && all_unknowns(x.extent.first, is_not_index);
}

Direction directions_between(const Survey *survey, const Reference *a, const Reference *b) {
  const Unknown *index = survey->index;
  bool has_one_iteration = !index || (index->least && index->least == index->most) || (a->pin && a->pin == b->pin);
  Direction possible = has_one_iteration ? DIRECTION_EQUAL : DIRECTION_ANY;
  if (!are_nested(a->place, b->place)) return may_alias(a->place, b->place) ? possible : 0;
  if (a->name != b->name) return possible;
  int behind = pointer_depth(a) > pointer_depth(b) ? pointer_depth(a) : pointer_depth(b);
  for (int i = 0; i < a->path.count && i < b->path.count; i++) {
    Selection x = a->path.items[i], y = b->path.items[i];
    if (x.kind != y.kind || x.identity != y.identity || (x.kind == SELECT_VIEW && !x.identity)) break;
    if (i < behind && !is_same_fixed_selection(x, y)) break;
    if (x.kind == SELECT_SUBSCRIPT) possible &= subscript_directions((Pair){survey, a, b}, x.extent, y.extent);
  }
  return possible;
}

bool moves_with_index(const Survey *survey, const Reference *reference) {
  FOR_EACH(selection, reference->path) {
    Extent extent = selection.extent;
    bool is_whole = extent.is_exact && !extent.least && !extent.most;
    Polynomial rest, least = range_of(reference, extent, survey->index).least;
    if (selection.kind == SELECT_SUBSCRIPT && !is_whole && !is_zero(slope_of(least, survey->index, &rest))) return true;
  }
  return false;
}

// One of each set of references that no test could tell apart.
static ReferenceList distinct(ReferenceList references) {
  ReferenceList kept = {0};
  Map seen = {0};
  FOR_EACH(reference, references) {
    Text key = {0};
    text_printf(&key, "%p %p %p %p %d", (const void *)reference->name, (const void *)reference->place,
                (const void *)reference->pin, (const void *)reference->index, reference->access.writes);
    FOR_EACH(selection, reference->path)
      text_printf(&key, " %p %p %p %p %lld", selection.identity, (const void *)selection.extent.least,
                  (const void *)selection.extent.most, (const void *)selection.extent.first,
                  (long long)selection.extent.stride);
    if (!map_get(&seen, name_of(key.data))) PUSH(kept, reference);
    map_put(&seen, name_of(key.data), &kept);
  }
  return kept;
}

static bool has_subscript(const Reference *reference, const Symbol *array, int position, Polynomial value) {
  if (reference->name != array || position >= reference->path.count || pointer_depth(reference)) return false;
  Extent extent = reference->path.items[position].extent;
  return extent.least == value && extent.most == value;
}

// Whether all references have one subscript in common that differs in each iteration. This settles most long loops in
// linear time.
static bool is_split_by_one_subscript(const Survey *survey, ReferenceList references) {
  const Reference *first = references.items[0];
  FOR_EACH(selection, first->path) {
    if (selection.kind == SELECT_VIEW) return false;
    Polynomial value = selection.extent.least, rest;
    int64_t slope;
    bool splits = is_constant_polynomial(slope_of(value, survey->index, &rest), &slope) && slope &&
                  all_unknowns(rest, is_not_index);
    FOR_EACH(reference, references) splits = splits && has_subscript(reference, first->name, selection_index, value);
    if (splits) return true;
  }
  return false;
}

static Dependence find_carried(const Survey *survey, ReferenceList stores, ReferenceList others) {
  int pairs = 0;
  FOR_EACH(store, stores) {
    FOR_EACH(other, others) {
      if (!store->access.writes) break;
      Direction directions = ++pairs > MOST_PAIRS ? DIRECTION_ANY : directions_between(survey, store, other);
      if (directions & ~DIRECTION_EQUAL) return (Dependence){store, other, directions};
    }
  }
  return (Dependence){0};
}

Dependence find_carried_dependence(const Survey *survey, ReferenceList references) {
  if (!references.count || !survey->index || is_split_by_one_subscript(survey, references)) return (Dependence){0};
  references = distinct(references);
  return find_carried(survey, references, references);
}

// An update does not count as a store: since it reads first, no other iteration of a valid DO CONCURRENT has the same
// element.
ReferenceList reads_after_stores(ReferenceList references) {
  ReferenceList reads = {0};
  int earliest = -1;
  FOR_EACH(store, references) {
    if (!store->access.writes || store->is_update || store->access.is_atomic) continue;
    int order = store->is_in_loop ? store->first_in_loop : store->order;
    if (earliest < 0 || order < earliest) earliest = order;
  }
  FOR_EACH(read, references)
    if (earliest >= 0 && read->access.reads && !read->access.is_atomic && read->order >= earliest) PUSH(reads, read);
  return reads;
}

Dependence find_shared_scratch(const Survey *survey, ReferenceList references) {
  if (!find_carried_dependence(survey, references).from) return (Dependence){0};
  ReferenceList stores = {0};
  FOR_EACH(store, references)
    if (store->access.writes && !store->is_update && !store->access.is_atomic) PUSH(stores, store);
  stores = distinct(stores);
  ReferenceList reads = distinct(reads_after_stores(references)), of_own_stores = {0};
  int pairs = 0;
  FOR_EACH(read, reads) {
    bool may_be_own = false;
    FOR_EACH(store, stores)
      may_be_own = may_be_own || ++pairs > MOST_PAIRS || directions_between(survey, store, read) & DIRECTION_EQUAL;
    if (may_be_own) PUSH(of_own_stores, read);
  }
  return find_carried(survey, stores, of_own_stores);
}

bool is_mask_disturbed(const Stmt *loop, const Place *place) {
  TermList equal = {0};
  if (find_alias(effects_of(loop->body), place, true)) return true;
  if (!may_write(effects_of(loop->body), place)) return false;
  FOR_EACH(control, loop->exprs) {
    const Survey *survey = survey_loop((Stmt *)loop, control->term, equal);
    ReferenceList references = references_within(survey, variable_place(place->root)), in_mask = {0};
    FOR_EACH(reference, references)
      if (reference->is_in_mask && are_nested(reference->place, place)) PUSH(in_mask, reference);
    if (find_carried(survey, distinct(references), in_mask).from) return true;
    PUSH(equal, control->term);
  }
  return false;
}

bool are_in_step(const Term *a, const Term *b) {
  if (has_vector_subscript(a) || has_vector_subscript(b)) return false;
  if (is_same_term(a, b)) return true;
  if (a->kind != TERM_SUBSCRIPT || b->kind != TERM_SUBSCRIPT || !is_same_term(operand(a, 0), operand(b, 0)))
    return false;
  for (int i = 1; i < a->operands.count; i++) {
    bool has_range = operand(a, i)->kind == TERM_RANGE || operand(b, i)->kind == TERM_RANGE;
    if (has_range && !is_same_term(operand(a, i), operand(b, i))) return false;
  }
  return true;
}
