// Questions about effects: may they touch this place, and does this term keep its value through them?
//
//   do i = 1, n
//     a(i) = b(k) + size(a)    ! b(k) and size(a) are invariant; neither would b(k) be, if `a` could point into b
//
// When unsure: they may, and it does not.
#include "analysis/analysis.h"

// Built when first needed, so that a question costs no more than the accesses that it concerns.
typedef struct AccessIndex {
  Map within;         // from a place to an AccessList
  Map accessed_whole; // places
  Map written_whole, written_within, reassociated;
  AccessList aliasable; // one for each place that can have an alias, and one more if it is written
  VEC(const Place *) aliasable_outside;
} AccessIndex;

static void add_to_index(AccessIndex *index, Access access) {
  bool is_new = !map_get(access.writes ? &index->written_whole : &index->accessed_whole, access.place);
  if (is_new && can_have_alias(access.place)) PUSH(index->aliasable, access);
  map_put(&index->accessed_whole, access.place, index);
  if (access.writes) map_put(&index->written_whole, access.place, index);
  if (access.reassociates) map_put(&index->reassociated, access.place, index);
  for (const Place *place = access.place; place; place = place->parent) {
    if (!map_get(&index->within, place)) map_put(&index->within, place, NEW_ARRAY(AccessList, 1));
    PUSH(*(AccessList *)map_get(&index->within, place), access);
    if (access.writes) map_put(&index->written_within, place, index);
  }
}

static const AccessIndex *index_of(const Effects *effects) {
  static const AccessIndex empty;
  if (!effects->accesses.count && !effects->outside.count) return &empty;
  if (effects->index) return effects->index;
  AccessIndex *index = ((Effects *)effects)->index = NEW_ARRAY(AccessIndex, 1);
  FOR_EACH(access, effects->accesses) add_to_index(index, access);
  FOR_EACH(variable, effects->outside)
    if (can_have_alias(variable_place(variable))) PUSH(index->aliasable_outside, variable_place(variable));
  return index;
}

static bool has_place_or_parent(const Map *places, const Place *place) {
  while (place && !map_get(places, place)) place = place->parent;
  return place != NULL;
}

AccessList accesses_within(const Effects *effects, const Place *place) {
  const AccessList *accesses = map_get(&index_of(effects)->within, place);
  return accesses ? *accesses : (AccessList){0};
}

bool is_accessed_whole(const Effects *effects, const Place *place) {
  return has_place_or_parent(&index_of(effects)->accessed_whole, place);
}

bool is_used_by_callee(const Effects *effects, const Place *place) {
  if (map_get(&effects->is_outside, place->root)) return true;
  FOR_EACH(other, index_of(effects)->aliasable_outside)
    if (may_alias(place, other)) return true;
  return false;
}

bool may_use(const Effects *effects, const Place *place) {
  return accesses_within(effects, place).count || is_accessed_whole(effects, place) ||
         is_used_by_callee(effects, place);
}

bool may_write(const Effects *effects, const Place *place) {
  const AccessIndex *index = index_of(effects);
  if (effects->writes_outside && is_used_by_callee(effects, place)) return true;
  return map_get(&index->written_within, place) || has_place_or_parent(&index->written_whole, place);
}

const Access *find_alias(const Effects *effects, const Place *place, bool must_write) {
  const AccessList *candidates = &index_of(effects)->aliasable;
  for (int i = 0; i < candidates->count && can_have_alias(place); i++) {
    const Access *other = &candidates->items[i];
    if ((other->writes || !must_write) && may_alias(place, other->place)) return other;
  }
  return NULL;
}

bool may_change(const Effects *effects, const Place *place) {
  return may_write(effects, place) || find_alias(effects, place, true);
}

bool is_declared_in(const Effects *effects, const Symbol *symbol) {
  return map_get(&effects->inner_scopes, symbol->owner);
}

bool has_invariant_subscripts(const Effects *effects, const Term *designator) {
  for (; designator->kind != TERM_SYMBOL; designator = operand(designator, 0))
    for (int i = 1; i < designator->operands.count; i++)
      if (!is_invariant(effects, operand(designator, i))) return false;
  return true;
}

// Bounds stay as they are whatever happens to the elements. So does the allocation of what is only assigned to, since
// a loop that might reallocate it either stays on the host or is not allowed to.
static bool has_invariant_shape(const Effects *effects, const Term *array) {
  bool is_repointed =
      has(last_symbol(array), ATTR(POINTER)) && has_place_or_parent(&index_of(effects)->reassociated, place_of(array));
  return !is_declared_in(effects, root_symbol(array)) && !is_repointed && has_invariant_subscripts(effects, array);
}

bool is_invariant(const Effects *effects, Term *term) {
  if (!term) return true;
  if (is_designator(term)) {
    const Symbol *root = root_symbol(term);
    bool varies =
        root->kind == SYMBOL_VARIABLE && (is_declared_in(effects, root) || may_change(effects, place_of(term)));
    return !varies && root->kind != SYMBOL_BUILTIN && has_invariant_subscripts(effects, term);
  }
  if (term->kind == TERM_CALL || term->kind == TERM_UNKNOWN) return false;
  int flags = term->kind == TERM_INTRINSIC ? term->intrinsic->flags : 0;
  FOR_EACH(inner, term->operands) {
    bool is_inquired = flags & INQUIRY && !inner_index && inner && is_designator(inner);
    if (!(is_inquired ? has_invariant_shape(effects, inner) : is_invariant(effects, inner))) return false;
  }
  return !(flags & DEVICE_ONLY);
}

bool may_be_missing(const Term *term) {
  const Symbol *whole = whole_symbol(term);
  return whole && has(whole, ATTR(OPTIONAL) | ATTR(POINTER) | ATTR(ALLOCATABLE));
}

static bool is_always_there(const Term *term) {
  return term->kind == TERM_SYMBOL && !may_be_missing(term) && !term->symbol->selector && !term->symbol->cray_pointer;
}

bool is_safe_to_evaluate(Term *term) {
  int64_t value;
  if (!term || fold(term)) return true;
  if (term->kind == TERM_SYMBOL) return is_always_there(term) && !term->rank && term_space(term) == SPACE_HOST;
  const char *name = term->kind == TERM_INTRINSIC ? term->intrinsic->name : term->name;
  if (term->kind == TERM_INTRINSIC && is_one_of(name, " size lbound ubound "))
    return is_always_there(operand(term, 0)) && term_space(operand(term, 0)) == SPACE_HOST && !term->rank &&
           is_safe_to_evaluate(operand(term, 1));
  bool is_operation = term->kind == TERM_UNARY || term->kind == TERM_BINARY || term->kind == TERM_INTRINSIC;
  bool divides = is_operation && is_one_of(name, " / mod modulo ") && fold_integer(operand(term, 1), &value) && value;
  bool is_safe = term->kind == TERM_PAREN || divides || (is_operation && is_one_of(name, " + - * min max abs "));
  FOR_EACH(inner, term->operands) is_safe = is_safe && is_safe_to_evaluate(inner);
  return is_safe;
}

static bool find_call(Term *term, void *found) {
  *(bool *)found |= term->kind == TERM_CALL || term->kind == TERM_UNKNOWN;
  return true;
}

bool has_call(Term *term) {
  bool found = false;
  walk_term(term, find_call, &found);
  return found;
}
