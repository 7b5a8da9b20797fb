// Array syntax on device data, which needs no flag. It goes the way of plain code, and keeps its host form for small
// arrays and for whatever a launch cannot do.
#include "offload/internal.h"

enum { FEWEST_ELEMENTS = 1024 }; // fewer take about as long to fetch as one does

static bool is_device_array(const Term *term) { return term->rank && term_space(term) == SPACE_DEVICE; }

static bool find_device_array(Term *term, void *found) {
  *(bool *)found |= is_designator(term) && is_device_array(term);
  return true;
}

bool names_device_array(const Stmt *statement) {
  bool found = false;
  TermList terms = statement_terms(statement);
  FOR_EACH(term, terms) walk_term(term, find_device_array, &found);
  return found;
}

bool computes_on_device_arrays(const Nest *nest) {
  if (!nest->shape) return false;
  FOR_EACH(access, nest->effects->accesses)
    if (is_device_array(access.term)) return true;
  return false;
}

bool is_done_by_runtime(const Nest *nest) {
  if (static_size(nest->shape) >= 0 && static_size(nest->shape) < FEWEST_ELEMENTS) return true;
  const Stmt *statement = statement_at(&nest->position);
  if (nest->intrinsic) {
    bool is_part_of_array_statement = statement->kind == STMT_ASSIGN && statement->left->term->rank;
    return is_one_of(nest->intrinsic->intrinsic->name, " sum maxval minval ") &&
           is_variable(operand(nest->intrinsic, 0)) && !is_part_of_array_statement;
  }
  if (statement->kind != STMT_ASSIGN) return false;
  const Term *value = statement->right->term;
  while (value->kind == TERM_PAREN) value = operand(value, 0);
  return !value->rank || (is_designator(value) && same_type(value->type, statement->left->term->type));
}

// The host must be able to tell where it lies, and its shape, without reading device memory.
static bool can_be_located(const Term *designator) {
  Effects subscripts = {0};
  add_subscripts(&subscripts, designator);
  FOR_EACH(access, subscripts.accesses)
    if (term_space(access.term) != SPACE_HOST) return false;
  TermList path = path_of(designator);
  FOR_EACH(part, path)
    if (part->kind != TERM_SYMBOL && part->kind != TERM_SUBSCRIPT && term_space(operand(part, 0)) != SPACE_HOST)
      return false;
  return !root_symbol(designator)->viewed;
}

const char *check_device_arrays(const Nest *nest) {
  if (nest->effects->calls.count) return format("it calls '%s'", term_text(nest->effects->calls.items[0]));
  FOR_EACH(access, nest->effects->accesses) {
    const Term *term = access.term;
    if (term->rank && !is_device_array(term)) return format("'%s' is not device data", term_text(term));
    if (!is_number(term->type) || is_half(term->type) || !can_be_located(term))
      return format("'%s' is not plain numeric data", term_text(term));
  }
  return NULL;
}
