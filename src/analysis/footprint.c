// How much of an array does a nest reach? The host works the answer out before the launch, so that it copies no more.
//
//   do j = 1, n
//     do i = 1, m
//       a(i, j) = a(i + 1, j)    ! a(1:m + 1, 1:n), whatever `a` is declared as
//
// When unsure: all that is declared. For an array whose size is not declared the answer must be exact, or there is
// none.
#include "analysis/analysis.h"

enum { MOST_CANDIDATES = 8 };

static bool can_evaluate(const Unknown *unknown) {
  if (!unknown->term || unknown->is_in_callee) return false;
  if (!unknown->is_final) return is_safe_to_evaluate(unknown->term);
  for (int i = 0; i < 3; i++)
    if (!is_safe_to_evaluate(operand(unknown->term, i))) return false;
  return true;
}

// Whether `a` lies at least as far out as `b`.
static bool is_beyond(Polynomial a, Polynomial b, bool is_upper) {
  int64_t difference;
  return is_constant_polynomial(minus(a, b), &difference) && (is_upper ? difference >= 0 : difference <= 0);
}

static void add_candidate(PolynomialList *candidates, Polynomial value, bool is_upper) {
  FOR_EACH(known, *candidates) {
    if (is_beyond(value, known, is_upper)) candidates->items[known_index] = value;
    if (is_beyond(value, known, is_upper) || is_beyond(known, value, is_upper)) return;
  }
  PUSH(*candidates, value);
}

// A linear subscript is farthest out where each index is at one of its ends. Returns false if it cannot be told.
static bool add_corners(PolynomialList *candidates, Polynomial p, bool is_upper, const Unknown *index, bool *is_exact) {
  if (!p || candidates->count > MOST_CANDIDATES) return false;
  if (!index) {
    add_candidate(candidates, p, is_upper);
    return all_unknowns(p, can_evaluate);
  }
  Polynomial rest, slope = slope_of(p, index, &rest);
  if (is_zero(slope)) return add_corners(candidates, p, is_upper, index->outer, is_exact);
  bool has_ends = index->first && index->final;
  *is_exact &= has_ends;
  bool rises = !has_ends || index->step > 0, falls = has_ends && index->step < 0;
  Polynomial ends[] = {has_ends ? index->first : index->least, has_ends ? index->final : index->most};
  int64_t constant;
  bool has_direction = is_constant_polynomial(slope, &constant) && (rises || falls);
  for (int i = 0; i < COUNT_OF(ends); i++) {
    bool is_wanted = !has_direction || i == ((constant > 0) == rises ? is_upper : !is_upper);
    if (is_wanted && !add_corners(candidates, plus(rest, times(slope, ends[i])), is_upper, index->outer, is_exact))
      return false;
  }
  return true;
}

static void add_condition(Box *box, Polynomial condition, bool *is_exact) {
  int64_t constant;
  *is_exact &= all_unknowns(condition, can_evaluate);
  if (*is_exact && !(is_constant_polynomial(condition, &constant) && constant >= 0)) PUSH(box->conditions, condition);
}

// `is_exact` says whether the reference is sure to get to the box's far corner, if its conditions hold.
static Box box_of(const Reference *reference, int rank, bool *is_exact) {
  Box box = {.subscripts = NEW_ARRAY(Interval, rank)};
  *is_exact = reference->is_certain;
  for (const Unknown *index = reference->index; index; index = index->outer)
    add_condition(&box, index->slack, is_exact);
  for (int i = 0; i < rank; i++) {
    Extent extent = reference->path.items[i].extent;
    Interval *interval = &box.subscripts[i];
    bool unused = false;
    *is_exact &= extent.is_exact;
    if (extent.is_range && extent.least && extent.most) add_condition(&box, minus(extent.most, extent.least), is_exact);
    if (!add_corners(&interval->least, extent.least, false, reference->index, &unused)) interval->least.count = 0;
    if (add_corners(&interval->most, extent.most, true, reference->index, is_exact)) continue;
    interval->most.count = 0;
    *is_exact &= !extent.most;
  }
  return box;
}

static void widen(PolynomialList *candidates, PolynomialList more, bool is_upper) {
  FOR_EACH(value, more)
    if (candidates->count) add_candidate(candidates, value, is_upper);
  if (!more.count || candidates->count > MOST_CANDIDATES) candidates->count = 0;
}

// One box around all references. The runtime keeps it within the array's bounds.
static Footprint enclosing_box(ReferenceList references, int rank) {
  Footprint footprint = {0};
  bool is_exact, tells_something = false;
  Box all = {box_of(references.items[0], rank, &is_exact).subscripts, {0}};
  FOR_EACH(reference, references) {
    Box box = box_of(reference, rank, &is_exact);
    for (int i = 0; i < rank; i++) {
      widen(&all.subscripts[i].least, box.subscripts[i].least, false);
      widen(&all.subscripts[i].most, box.subscripts[i].most, true);
    }
  }
  for (int i = 0; i < rank; i++) tells_something |= all.subscripts[i].least.count || all.subscripts[i].most.count;
  if (tells_something) PUSH(footprint, all);
  return footprint;
}

static bool is_among(Polynomial wanted, PolynomialList list) {
  FOR_EACH(known, list)
    if (known == wanted) return true;
  return false;
}

// Whether one box goes as far as another, whenever that one's loops run at all.
static bool covers(Box box, Box other, int rank) {
  FOR_EACH(condition, box.conditions)
    if (!is_among(condition, other.conditions)) return false;
  for (int i = 0; i < rank; i++) {
    PolynomialList own = box.subscripts[i].most, wanted = other.subscripts[i].most;
    if (own.count && !wanted.count) return false;
    FOR_EACH(value, wanted) {
      bool is_covered = !own.count;
      FOR_EACH(known, own) is_covered |= is_beyond(known, value, true);
      if (!is_covered) return false;
    }
  }
  return true;
}

// A reference that may not be made could be out of bounds, so it must be covered by one that is made.
static Footprint exact_boxes(ReferenceList references, int rank) {
  Footprint footprint = {0};
  for (int wants_exact = 1; wants_exact >= 0; wants_exact--) {
    FOR_EACH(reference, references) {
      bool is_exact, is_covered = false;
      Reference as_if_made = *reference;
      as_if_made.is_certain = true;
      Box box = box_of(&as_if_made, rank, &is_exact);
      is_exact &= reference->is_certain;
      if (is_exact != wants_exact) continue;
      FOR_EACH(known, footprint) is_covered |= covers(known, box, rank);
      if (is_covered) continue;
      if (!is_exact || !box.subscripts[rank - 1].most.count) return (Footprint){0};
      for (int i = 0; i < rank; i++) box.subscripts[i].least.count = 0;
      PUSH(footprint, box);
    }
  }
  return footprint;
}

Footprint footprint_of(const Survey *survey, Symbol *array) {
  ReferenceList references = references_within(survey, variable_place(array));
  FOR_EACH(reference, references)
    if (reference->name != array || reference->path.count < array->rank) return (Footprint){0};
  if (!references.count) return (Footprint){0};
  return (has_open_end(array) ? exact_boxes : enclosing_box)(references, array->rank);
}
