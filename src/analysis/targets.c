// Which data does a designator mean, once dummies and associate names are traced back to what the loop itself names?
//
//   call smooth(u(:, j))    ! the callee's v(i) is u, all of the first dimension, j in the second
//
// When unsure, it is all of a dimension, or a view whose subscripts cannot be compared.
#include "analysis/surveyor.h"

static void add_selection(Target *target, Selection selection) {
  if (target->is_final) return;
  target->reference.path.capacity = target->reference.path.count; // it may be shared, so it must be copied
  PUSH(target->reference.path, selection);
}

void select_all_elements(Target *target) {
  for (; target->open_rank; target->open_rank--)
    add_selection(target, (Selection){SELECT_SUBSCRIPT, .extent = {.is_range = true, .is_exact = true}});
}

Target target_of(Surveyor *surveyor, const Term *term) {
  if (term->kind == TERM_SYMBOL) {
    const Target *known = map_get(&surveyor->targets, term->symbol);
    if (known) return *known;
    bool is_own = is_declared_in(surveyor->effects, term->symbol) || belongs_to_callee(surveyor, term->symbol);
    return (Target){{.place = is_own ? NULL : place_of(term), .name = term->symbol}, .open_rank = term->rank};
  }
  Target target = target_of(surveyor, operand(term, 0));
  if (!target.reference.place) return target;
  if (term->kind == TERM_SUBSCRIPT) target.open_rank = 0;
  select_all_elements(&target);
  for (int i = 1; i < term->operands.count; i++)
    add_selection(&target, (Selection){SELECT_SUBSCRIPT, .extent = values_taken(surveyor, operand(term, i))});
  if (term->kind != TERM_COMPONENT || target.is_final) return target;
  add_selection(&target, (Selection){SELECT_COMPONENT, .identity = term->symbol});
  target.reference.place = component_place(target.reference.place, term->symbol);
  target.open_rank = term->symbol->rank;
  return target;
}

static Polynomial lower_bound(Surveyor *surveyor, const Symbol *array, int dimension) {
  if (array->form == FORM_DEFERRED || !array->bounds) return NULL;
  Term *lower = array->bounds[dimension].lower;
  return lower ? polynomial_of(surveyor, lower) : constant_polynomial(1);
}

// Whether subscripts of the dummy mean what they would of the actual argument.
static bool has_same_bounds(Surveyor *surveyor, const Symbol *dummy, const Symbol *actual) {
  if (dummy->form == FORM_DEFERRED || dummy->selector) return true;
  bool is_same = dummy->rank == actual->rank && (dummy->form == FORM_ASSUMED_SHAPE || dummy->rank == 1);
  // A sequence of characters may be cut into strings of another length.
  bool has_own_length = dummy->type.class == TYPE_CHARACTER && (dummy->length || dummy->type.length >= 0);
  is_same &= !has_own_length || (dummy->type.length >= 0 && dummy->type.length == actual->type.length);
  int64_t constant;
  for (int i = 0; is_same && i < dummy->rank; i++) {
    Polynomial lower = lower_bound(surveyor, actual, i);
    is_same = is_constant_polynomial(lower, &constant) && lower == lower_bound(surveyor, dummy, i);
  }
  return is_same;
}

// Subscripts of two views can be compared if their ranges and bounds are the same, and the same in all iterations.
static const void *view_key(Surveyor *surveyor, const Target *target, const Symbol *name, const Term *actual) {
  Text key = {0};
  PolynomialList values = {0};
  text_printf(&key, "%p %d", (const void *)term_key(actual), name->form);
  FOR_EACH(selection, target->reference.path) {
    bool is_whole = selection.extent.is_exact && !selection.extent.least && !selection.extent.most;
    if (!selection.extent.is_range || is_whole) continue;
    PUSH(values, selection.extent.is_exact ? selection.extent.least : NULL);
    PUSH(values, selection.extent.most);
  }
  for (int i = 0; i < name->rank && name->bounds; i++) {
    PUSH(values, lower_bound(surveyor, name, i));
    if (i + 1 < name->rank && name->form != FORM_ASSUMED_SHAPE)
      PUSH(values, polynomial_of(surveyor, name->bounds[i].upper));
  }
  FOR_EACH(value, values) {
    if (!all_unknowns(value, is_not_index)) return NULL;
    text_printf(&key, " %p", (const void *)value);
  }
  return actual->rank && !has_vector_subscript(actual) ? name_of(key.data) : NULL;
}

static Polynomial declared_extent(Surveyor *surveyor, const Symbol *array, int dimension) {
  if (array->form != FORM_EXPLICIT && array->form != FORM_ASSUMED_SIZE) return NULL;
  Polynomial span =
      minus(polynomial_of(surveyor, array->bounds[dimension].upper), lower_bound(surveyor, array, dimension));
  return plus(span, constant_polynomial(1));
}

// Its bounds were worked out on entry, so they are of use only if their variables have not changed since.
static bool has_lasting_bounds(const Symbol *array) {
  const Effects *procedure = effects_of(unit_scope(array->owner)->unit->body);
  bool lasts = array->bounds != NULL;
  for (int i = 0; lasts && i < array->rank; i++)
    lasts = is_invariant(procedure, array->bounds[i].lower) && is_invariant(procedure, array->bounds[i].upper);
  return lasts;
}

void widen_to_sequence(Surveyor *surveyor, Target *target, const Symbol *dummy, const Term *element) {
  const Symbol *array = element->kind == TERM_SUBSCRIPT ? operand(element, 0)->symbol : NULL;
  if (!array || target->is_final) return;
  Polynomial size = constant_polynomial(1), columns = size;
  for (int i = 0; dummy && i < dummy->rank; i++) size = times(size, declared_extent(surveyor, dummy, i));
  if (!dummy || dummy->type.class == TYPE_CHARACTER || has_false_size((Symbol *)dummy)) size = NULL;
  Selection *subscripts = target->reference.path.items + target->reference.path.count - array->rank;
  bool is_known = size && has_lasting_bounds(array);
  for (int i = 0; i < array->rank; i++) {
    Extent *extent = &subscripts[i].extent;
    Polynomial start = extent->first;
    *extent = (Extent){.is_range = true};
    if (size && array->rank == 1) {
      extent->least = start;
      extent->most = minus(plus(start, size), constant_polynomial(1));
    }
    is_known = is_known && start && start == lower_bound(surveyor, array, i);
    columns = is_known ? times(columns, declared_extent(surveyor, array, i)) : NULL;
    if (is_at_least(minus(columns, size), 0, NULL)) return;
  }
}

void bind_name(Surveyor *surveyor, Symbol *name, Term *actual) {
  Target target = actual && is_variable(actual) && !has(name, ATTR(VALUE)) ? target_of(surveyor, actual) : (Target){0};
  bool is_whole = actual && target.open_rank && target.open_rank == actual->rank && whole_symbol(actual);
  if (target.reference.place && actual && name->rank &&
      !(is_whole && has_same_bounds(surveyor, name, actual->symbol))) {
    select_all_elements(&target);
    const void *key = name->type.class == TYPE_CHARACTER ? NULL : view_key(surveyor, &target, name, actual);
    if (!actual->rank) widen_to_sequence(surveyor, &target, name, actual);
    add_selection(&target, (Selection){SELECT_VIEW, .identity = key});
    target.open_rank = name->rank;
  }
  target.is_final |= actual && name->type.derived != actual->type.derived;
  if (actual && !target.reference.access.term) target.reference.access.term = actual;
  map_put(&surveyor->targets, name, arena_copy(&target, sizeof target));
}
