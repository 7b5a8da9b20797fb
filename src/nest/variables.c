// Sorting the accesses of some statements into the variables that get roles.
#include "nest/internal.h"

const Term *outer_term(const Effects *effects, const Term *designator) {
  const Symbol *root = root_symbol(designator);
  if (!is_declared_in(effects, root)) return designator;
  return root->selector && is_designator(root->selector) ? outer_term(effects, root->selector) : NULL;
}

// Whether the statements use a structure as a whole, or the part that it inherits.
static bool is_used_whole(const Effects *effects, const Place *structure) {
  const Place *inherited = structure;
  for (const Symbol *type = structure->symbol->type.derived; type && type->parent; type = type->parent)
    inherited = component_place(inherited, type->components.items[0]);
  return is_accessed_whole(effects, inherited) || is_used_by_callee(effects, structure);
}

// A component stands by itself unless it is one of many, or the statements also use its structure as a whole or
// give that a name, as they do the places in `named`.
static Term *variable_in(const Effects *effects, const Term *designator, const Map *named) {
  TermList path = path_of(designator);
  FOR_EACH(part, path) {
    const Term *next = part_index + 1 < path.count ? path.items[part_index + 1] : NULL;
    if (!next || next->kind != TERM_COMPONENT || part->rank) return part;
    if (is_used_whole(effects, place_of(part)) || map_get(named, place_of(part))) return part;
  }
  return NULL;
}

// As after `associate (u => q(:, 1), v => q(:, 2))`.
static bool select_apart(const Term *a, const Term *b) {
  bool are_sections = a && b && a->kind == TERM_SUBSCRIPT && b->kind == TERM_SUBSCRIPT;
  if (!are_sections || !names_whole_place(operand(a, 0)) || !is_same_term(operand(a, 0), operand(b, 0))) return false;
  int64_t x, y;
  for (int i = 1; i < a->operands.count; i++)
    if (fold_integer(operand(a, i), &x) && fold_integer(operand(b, i), &y) && x != y) return true;
  return false;
}

static const Term *find_other_name(const Effects *effects, const Variable *variable) {
  const Symbol *name = root_symbol(variable->term);
  bool has_namesakes = name->selector || has_associate_name(variable->term->scope, name);
  AccessList related =
      has_namesakes ? accesses_within(effects, variable_place(variable->place->root)) : (AccessList){0};
  FOR_EACH(access, related) {
    const Symbol *other = root_symbol(outer_term(effects, access.term));
    if (are_nested(access.place, variable->place) && other != name && !select_apart(name->selector, other->selector))
      return access.term;
  }
  Map asked = {0};
  FOR_EACH(access, variable->accesses) {
    const Access *alias = map_get(&asked, access.place) ? NULL : find_alias(effects, access.place, false);
    map_put(&asked, access.place, &asked);
    // Pointers within its own elements are for the dependence test.
    if (alias && !is_within(alias->place, variable->place) && outer_term(effects, alias->term)) return alias->term;
  }
  return NULL;
}

VariableList written_variables(const Effects *effects) {
  VariableList all = {0}, written = {0};
  Map by_key = {0}, is_written = {0}, named = {0};
  FOR_EACH(access, effects->accesses) {
    const Term *outer = outer_term(effects, access.term);
    if (outer && outer != access.term && is_variable(outer)) map_put(&named, place_of(outer), &named);
  }
  FOR_EACH(access, effects->accesses) {
    const Term *outer = outer_term(effects, access.term);
    if (!outer || !is_variable(outer)) continue;
    Term *term = variable_in(effects, outer, &named);
    Variable *variable = map_get(&by_key, term_key(term));
    if (!variable) {
      map_put(&by_key, term_key(term), variable = NEW(Variable, term, place_of(term), .is_read = false));
      PUSH(all, variable);
    }
    PUSH(variable->accesses, access);
    variable->is_read |= access.reads;
    if (access.writes) map_put(&is_written, variable, variable);
  }
  FOR_EACH(variable, all) {
    if (!map_get(&is_written, variable)) continue;
    variable->is_read |= is_used_by_callee(effects, variable->place);
    variable->other_name = find_other_name(effects, variable);
    PUSH(written, variable);
  }
  return written;
}

ReferenceList references_to(const Survey *survey, const Variable *variable) {
  ReferenceList all = references_within(survey, variable->place), own = {0};
  FOR_EACH(reference, all)
    if (reference->name == root_symbol(variable->term) || reference->is_in_callee) PUSH(own, reference);
  return own;
}

Reducer common_reducer(AccessList accesses) {
  FOR_EACH(access, accesses)
    if (access.reducer != accesses.items[0].reducer) return REDUCER_NONE;
  return accesses.count ? accesses.items[0].reducer : REDUCER_NONE;
}
