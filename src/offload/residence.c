// Which procedures keep data on the device between launches, and to which of them a caller may leave it there.
#include "offload/internal.h"

// Only data that is named at the level of a procedure can be looked after until it returns.
static bool lasts_until_return(const Term *term) { return place_of(term)->root->owner->unit; }

void check_lifetimes(Region *region) {
  const KernelLoop *launch = region->steps.items[0]->launch;
  const Nest *nest = launch->nest;
  // The host may point the components of these elsewhere without asking for them.
  FOR_EACH(symbol, nest->effects->outside)
    region->is_fleeting |= launch->follows_pointers && has_dynamic_component(symbol->type);
  FOR_EACH(pushed, launch->pushes) {
    const Term *term = pushed.term;
    if (!is_designator(term)) continue;
    // Nor does it ask for a number or a string that stands alone.
    bool is_unasked = !term->rank && !term->type.derived && pushed.is_copied;
    region->is_fleeting |= is_unasked || ((term->rank || term->type.derived) && !lasts_until_return(term));
  }
}

// A BLOCK has no place at its end to see to such variables.
static bool find_block_target(Stmt *statement, void *found) {
  SymbolList symbols = statement->kind == STMT_BLOCK ? statement->inner_scope->symbols : (SymbolList){0};
  FOR_EACH(symbol, symbols)
    *(bool *)found |=
        symbol->kind == SYMBOL_VARIABLE && (has(symbol, ATTR(TARGET)) || is_finalizable(complete(symbol)->type));
  return true;
}

static bool find_marker(Stmt *statement, void *found) {
  *(bool *)found |= statement->kind == STMT_DIRECTIVE && equal(statement->span.statement->text, KEEPS_DATA_DIRECTIVE);
  return false;
}

bool keeps_data_on_device(const Unit *unit) {
  bool found = unit->keeps_data_on_device;
  if (unit->scope->is_loaded) walk_statements(unit->body, find_marker, &found);
  return found;
}

static bool points_at_parts(Symbol *symbol) { return symbol->points_at_parts; }

// gfortran passes a copy of an array whose elements it suspects of lying within larger ones. Once a component has been
// pointed at such elements, it suspects every array in that object.
static bool may_be_packed(const Term *array) {
  Symbol *root = root_symbol(array);
  if (array->type.polymorphic || is_part_of_elements(array) || points_at_parts(root) ||
      any_component(root->type, points_at_parts))
    return true;
  return root->selector && root->rank && (!is_designator(root->selector) || may_be_packed(root->selector));
}

// The host's code for such a term may be more than its text.
static bool find_cuda_data(Term *term, void *found) {
  *(bool *)found |= is_device_space(term_space(term)) || is_half(term->type);
  return true;
}

static bool uses_cuda_data(Term *term) {
  bool found = false;
  walk_term(term, find_cuda_data, &found);
  return found;
}

// gfortran loses the size of a constructor that is given a name, unless that is a constant.
bool is_array_value(Term *term) {
  bool is_named = is_designator(term) && root_symbol(term)->kind == SYMBOL_CONSTANT;
  return term->rank && (is_named || (term->kind == TERM_ARRAY && static_size(term) >= 0)) && is_number(term->type) &&
         !uses_cuda_data(term);
}

// The callee must be handed the caller's own memory, with nothing copied or freed on the way.
static bool passes_in_place(Term *actual, Symbol *dummy) {
  Effects effects = {0};
  add_term_effects(&effects, actual);
  if (has_call(actual) || effects.obstacle || !dummy) return false;
  if (dummy->kind != SYMBOL_VARIABLE || (!complete(dummy)->rank && !dummy->type.derived)) return true;
  if (is_array_value(actual)) return !has(dummy, ATTR(VALUE));
  if (!is_variable(actual) || !lasts_until_return(actual)) return false;
  // The host would not ask for a string or a number that the callee has taken for an array.
  if (!actual->rank && actual->kind != TERM_SUBSCRIPT && !actual->type.derived) return false;
  if (actual->rank && !dummy->type.polymorphic && !has(dummy, ATTR(POINTER) | ATTR(ALLOCATABLE)) &&
      may_be_packed(actual))
    return false;
  bool is_reset = is_intent_out(dummy) && (has(dummy, ATTR(ALLOCATABLE)) || has_default_initialization(dummy->type) ||
                                           has_procedures(dummy->type));
  bool keeps_strides = dummy->form == FORM_ASSUMED_SHAPE && !has(dummy, ATTR(CONTIGUOUS)) &&
                       (whole_symbol(actual) || (actual->kind == TERM_SUBSCRIPT && whole_symbol(operand(actual, 0))));
  return !is_reset && !has(dummy, ATTR(VALUE)) && !has_vector_subscript(actual) &&
         (keeps_strides || is_simply_contiguous(actual));
}

static bool can_hand_over(const Term *call) {
  if (call->kind != TERM_CALL || call->symbol->is_dummy || has(call->symbol, ATTR(POINTER)) ||
      (call->object && call->object->type.polymorphic))
    return false;
  const Unit *callee = call->symbol->unit;
  if (!callee || !keeps_data_on_device(callee)) return false;
  // The callee's declarations are evaluated before it can ask for anything.
  Effects declarations = {0};
  add_declarations(&declarations, procedure_interface(call->symbol));
  FOR_EACH(access, declarations.accesses)
    if (!is_plain_scalar(access.term)) return false;
  if (declarations.obstacle || declarations.outside.count) return false;
  FOR_EACH(actual, call->operands)
    if (actual && !passes_in_place(actual, procedure_interface(call->symbol)->dummies.items[actual_index]))
      return false;
  return true;
}

// One that is given an element is likely to be called for each.
static bool works_on_large_data(Term *call) {
  bool takes_element = false;
  FOR_EACH(actual, call->operands) {
    if (actual && (is_large_array(actual) || actual->type.derived)) return true;
    takes_element |= actual && actual->kind == TERM_SUBSCRIPT;
  }
  Effects effects = {0};
  if (!takes_element) add_term_effects(&effects, call);
  FOR_EACH(symbol, effects.outside)
    if (symbol->rank || symbol->type.derived) return true;
  return effects.is_opaque;
}

typedef struct {
  const Stmt *statement;
  TermList calls;
} Search;

// Such a function is called before its statement, which is not worth it for small data.
static bool find_handed_function(Term *term, void *context) {
  Search *search = context;
  bool is_handed = is_number(term->type) && !term->rank && can_hand_over(term) && !uses_cuda_data(term) &&
                   !returns_pointer(term) && works_on_large_data(term) &&
                   can_come_first(search->statement, term, (TermList){0});
  if (is_handed) PUSH(search->calls, term);
  return !is_handed && !intrinsic_reducer(term);
}

TermList handed_calls(const Stmt *statement) {
  Search search = {.statement = statement};
  bool assigns = statement->kind == STMT_ASSIGN && is_executable(statement) && !statement->call;
  if (statement->kind == STMT_CALL && can_hand_over(statement->left->term)) PUSH(search.calls, statement->left->term);
  TermList values = output_items(statement);
  PUSH(values, assigns ? statement->right->term : tested_condition(statement));
  FOR_EACH(value, values)
    if (!statement->offload || statement->offload->reduction) walk_sure_terms(value, find_handed_function, &search);
  return search.calls;
}

static bool find_device_work(Stmt *statement, void *found) {
  *(bool *)found |= (statement->offload && statement->kind != STMT_ACC) || handed_calls(statement).count;
  return !*(bool *)found && statement->kind != STMT_WHERE && statement->kind != STMT_FORALL &&
         statement->kind != STMT_KERNEL_LOOP && !is_compute_region(statement);
}

bool has_device_work(Stmt *statement) {
  bool found = false;
  walk_statements((StmtList){&statement, 1, 1}, find_device_work, &found);
  return found;
}

void find_keeping_units(UnitList units) {
  for (bool changed = true; changed;) {
    changed = false;
    FOR_EACH(unit, units) {
      bool found = false, has_block_target = false;
      walk_statements(unit->body, find_block_target, &has_block_target);
      bool can_keep = !unit->keeps_data_on_device && !has_block_target && !unit->scope->has_entry &&
                      !has_threads(unit) && !(unit->contains && unit->end->span.statement->label);
      if (can_keep) walk_statements(unit->body, find_device_work, &found);
      unit->keeps_data_on_device |= found;
      changed |= found;
    }
  }
}
