// What would go differently on the device, though a kernel could be made of it, and so keeps a statement on the host.
#include "offload/internal.h"

static Map ieee_users; // units

static bool find_ieee_call(Stmt *statement, void *found) {
  static const char routines[] = " ieee_get_flag ieee_get_status ieee_set_status ieee_set_modes ieee_set_halting_mode "
                                 "ieee_set_rounding_mode ieee_set_underflow_mode ";
  if (statement->kind != STMT_CALL || statement->left->left->kind != EXPR_NAME) return true;
  Name name = statement->left->left->text;
  const Symbol *renamed = lookup(statement->scope, name);
  *(bool *)found |= is_one_of(renamed ? renamed->name : name, routines);
  return true;
}

// Modes are inherited by the procedures that are called, and their flags come back.
static void mark_ieee_user(Unit *unit, UnitList all) {
  if (map_get(&ieee_users, unit) || unit->scope->is_loaded) return;
  map_put(&ieee_users, unit, unit);
  FOR_EACH(call, effects_of(unit->body)->calls) {
    const Symbol *definition = call->symbol->statement ? NULL : visible_definition(call->symbol);
    if (definition) mark_ieee_user(definition->unit, all);
    const Scope *interface = procedure_interface(call->symbol);
    bool is_own = call->symbol->statement || (definition && !definition->unit->scope->is_loaded);
    bool is_library = interface && (interface->is_library || starts_with(qualified_name(interface), "ieee_"));
    if (!is_own && !is_library && offload_options.concurrent && !unit->watches_ieee_state) {
      unit->watches_ieee_state = true;
      report(unit->head ? unit->head : unit->end,
             "from here on, loops with reals in other files stay on the host: this uses IEEE flags or modes");
    }
    bool may_be_any =
        call->symbol->is_dummy || has(call->symbol, ATTR(POINTER)) || (call->object && call->object->type.polymorphic);
    for (int i = 0; may_be_any && i < all.count; i++)
      if (all.items[i]->scope->procedure) mark_ieee_user(all.items[i], all);
  }
}

void find_ieee_users(UnitList units) {
  FOR_EACH(unit, units) {
    bool found = false;
    walk_statements(unit->body, find_ieee_call, &found);
    if (found) mark_ieee_user(unit, units);
  }
}

static bool find_real_operation(Term *term, void *found) {
  bool is_real = term->type.class == TYPE_REAL || term->type.class == TYPE_COMPLEX;
  *(bool *)found |= is_real || term->kind == TERM_CALL;
  return true;
}

bool has_reals(const Nest *nest) {
  bool found = false;
  walk_terms(nest->body, find_real_operation, &found);
  return found;
}

const char *find_host_tie(const Nest *nest) {
  if (map_get(&ieee_users, unit_scope(nest->statement->scope)->unit) && has_reals(nest))
    return "the program reads IEEE flags or sets IEEE modes around it, and the device has neither";
  return nest->effects->host_tie;
}

static bool leads_to_host(Symbol *component) {
  return has(component, ATTR(ALLOCATABLE) | ATTR(POINTER)) && !device_can_reach(symbol_space(component));
}

// Old programs also declare a dummy as x(2) whatever its length. One of two elements would not be run through.
static bool seems_overrun(const Nest *nest, Pushed pushed) {
  Symbol *array = pushed.term->symbol;
  bool is_pair = array->is_dummy && array->rank && has_constant_shape(array) && declared_size(array) == 2 &&
                 !has_false_size(array);
  if (!is_pair && !is_open_common(array)) return false;
  const Survey *survey = survey_of(nest, 0);
  ReferenceList references = references_within(survey, variable_place(array));
  int64_t lower, upper, farthest;
  constant_bounds(array, array->rank - 1, &lower, &upper);
  FOR_EACH(reference, references) {
    Extent last = reference->path.items[array->rank - 1].extent;
    bool is_whole = last.is_range && last.is_exact && !last.most;
    bool is_within =
        is_constant_polynomial(extreme_of(last.most, true, reference->index, NULL), &farthest) && farthest <= upper;
    bool runs_through = survey->index && last.most && moves_with_index(survey, reference);
    if (!is_whole && !is_within && (!is_pair || runs_through)) return true;
  }
  return false;
}

const char *check_copies(const KernelLoop *launch) {
  FOR_EACH(symbol, launch->nest->effects->outside)
    if (launch->follows_pointers && symbol_space(symbol) == SPACE_HOST && any_component(symbol->type, leads_to_host))
      return format("a procedure that it calls uses '%s', whose allocatable or pointer components are not copied; pass "
                    "those as arguments",
                    symbol->spelling);
  FOR_EACH(pushed, launch->pushes) {
    const Term *term = pushed.term;
    if (term_space(term) != SPACE_HOST || !is_designator(term)) continue;
    if (term->kind == TERM_SYMBOL && has_false_size(term->symbol) && !pushed.footprint.count)
      return format("'%s' is declared with a last bound of 1, which may not be its size; declare it with '*'",
                    term_text(term));
    if (term->kind == TERM_SYMBOL && seems_overrun(launch->nest, pushed))
      return format("'%s' seems to be longer than it is declared; declare its size", term_text(term));
    if (any_component(term->type, leads_to_host) && (launch->follows_pointers || term->rank))
      return format(
          "'%s' has allocatable or pointer components, which are not copied; name them outside the loop with ASSOCIATE",
          term_text(term));
  }
  return NULL;
}

// The launch tests for overlap, but cannot see what lies behind a component, even in managed memory.
static const Symbol *find_hidden_data(const KernelLoop *launch) {
  FOR_EACH(symbol, launch->nest->effects->outside)
    if (has_dynamic_component(symbol->type)) return symbol;
  FOR_EACH(pushed, launch->pushes)
    if (is_designator(pushed.term) && has_dynamic_component(pushed.term->type)) return last_symbol(pushed.term);
  return NULL;
}

const char *check_plain_launch(const KernelLoop *launch) {
  FOR_EACH(pushed, launch->pushes)
    if (pushed.term->kind == TERM_SYMBOL && pushed.term->symbol->form == FORM_ASSUMED_SIZE && !pushed.footprint.count)
      return format("'%s' is assumed-size, and cufc cannot tell how much of it to copy; declare its last bound",
                    term_text(pushed.term));
  const char *problem = check_copies(launch);
  const Symbol *hidden = launch->follows_pointers ? find_hidden_data(launch) : NULL;
  if (problem) return problem;
  if (hidden)
    return format("the allocatable or pointer components of '%s' may overlap other data; if they cannot, say so with "
                  "DO CONCURRENT",
                  hidden->spelling);
  if (offload_options.is_scratch_known(LAST(ir_module.kernels))) return NULL;
  return "an iteration needs an automatic array or a temporary whose size cannot be told beforehand; give it a fixed "
         "size";
}
