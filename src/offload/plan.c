// The walk that finds what to offload, DO CONCURRENT, and which procedures keep data on the device between loops.
#include "offload/internal.h"
#include "offload/sharing.h"

#include <stdio.h>

static OffloadOptions options;

void report(const Stmt *statement, const char *pattern, ...) {
  if (!options.reports) return;
  Location loc = span_location(statement->span);
  Text text = {0};
  va_list arguments;
  va_start(arguments, pattern);
  text_vprintf(&text, pattern, arguments);
  va_end(arguments);
  fprintf(stderr, "%s:%d: %s\n", loc.file, loc.line, text.data);
}

static bool report_inner_loop(Stmt *statement, void *context) {
  const LoopPlan *plan = context;
  bool is_mapped = false;
  FOR_EACH(loop, plan->loops) is_mapped |= loop == statement;
  const Part *part = map_get(&plan->parts, statement);
  if (statement->kind == STMT_DO || statement->kind == STMT_CONCURRENT)
    report(statement, "offloaded with the loop at line %d, %s", span_location(plan->body.items[0]->span).line,
           is_mapped ? "in parallel"
           : part    ? "in parallel over the 32 threads of a warp"
                     : "in order within each thread");
  return true;
}

void report_launch(const Stmt *statement, const LoopPlan *plan) {
  StringList indices = {0};
  Text roles = {0};
  FOR_EACH(control, plan->controls) PUSH(indices, control->symbol->spelling);
  FOR_EACH(usage, plan->usages) {
    if (usage == plan->reduction) {
      bool is_all = statement->kind == STMT_ASSIGN && statement->right->term == plan->intrinsic;
      text_printf(&roles, "; reduction(%s:%s)", usage->operation,
                  term_text(is_all ? statement->left->term : usage->term));
      continue;
    }
    if (usage->role == ROLE_REDUCTION)
      text_printf(&roles, "; reduction(%s:%s)", usage->operation, term_text(usage->term));
    if (map_get(&plan->atomic_arrays, last_symbol(usage->term)))
      text_printf(&roles, "; atomic reduction of %s", last_symbol(usage->term)->spelling);
    if (usage->role == ROLE_RESULT) text_printf(&roles, "; last value of %s", term_text(usage->term));
    if (usage->role == ROLE_PRIVATE && last_symbol(usage->term)->rank)
      text_printf(&roles, "; private(%s)", last_symbol(usage->term)->spelling);
  }
  report(statement, "offloaded, parallel over %s in blocks of %d threads%s",
         indices.count ? join(indices, ", ") : "its elements", CUFC_LOOP_THREADS, text_string(&roles));
  if (!plan->reduction) walk_statements(statement->body, report_inner_loop, (void *)plan);
}

static bool view_term(Term *term, void *is_device) {
  if (term->kind == TERM_IMPLIED_DO && term->symbol && term->symbol->owner->kind == SCOPE_CONSTRUCT)
    term->symbol->owner->is_device = *(bool *)is_device;
  return true;
}

static bool view_statement(Stmt *statement, void *is_device) {
  if (statement->inner_scope) statement->inner_scope->is_device = *(bool *)is_device;
  TermList terms = statement_terms(statement);
  FOR_EACH(term, terms) walk_term(term, view_term, is_device);
  return true;
}

// What the statements declare then belongs to each thread.
void view_as_device_code(StmtList statements, bool is_device) {
  walk_statements(statements, view_statement, &is_device);
}

void give_role(LoopPlan *plan, Term *variable, Role role, Name operation) {
  Usage *usage = usage_of(plan, variable);
  if (!usage) return;
  usage->term = variable;
  usage->role = role;
  usage->is_settled = true;
  if (operation) usage->operation = operation;
}

void apply_locality(LoopPlan *plan, const Stmt *loop) {
  FOR_EACH(clause, loop->clauses) {
    FOR_EACH(variable, clause.variables) {
      if (equal(clause.name, "shared")) continue;
      Role role = equal(clause.name, "reduce")  ? ROLE_REDUCTION
                  : equal(clause.name, "local") ? ROLE_PRIVATE
                                                : ROLE_COPIED;
      give_role(plan, variable->term, role, clause.operation);
    }
  }
}

// For a variable that no clause mentions, in code that the user has promised to be parallel.
static Role default_role(LoopPlan *plan, const Usage *usage) {
  const Term *term = usage->term;
  Symbol *root = root_symbol(term);
  const Usage *whole = map_get(&plan->by_symbol, root);
  if (!usage->writes && !usage->updates && !usage->may_be_written) return ROLE_NONE;
  if (whole && whole != usage && whole->role) return ROLE_NONE;
  if (usage->is_index) return ROLE_PRIVATE;
  if (!plan->is_serial && is_plain_scalar(term) && is_updated_only(plan, usage)) return ROLE_REDUCTION;
  if (root->rank || term_space(term) != SPACE_HOST || map_get(&plan->by_address, last_symbol(term)) ||
      (term != root_term((Term *)term) && !is_plain_scalar(term) && has_dynamic_component(root->type)))
    return ROLE_NONE;
  bool is_number = term->kind == TERM_SYMBOL && term->type.class <= TYPE_LOGICAL;
  if (!is_number && (plan->is_serial || has_dynamic_component(root->type))) {
    map_put(&plan->by_address, last_symbol(term), plan);
    return ROLE_NONE;
  }
  if (is_number && !plan->keeps_no_scalars &&
      (plan->is_serial || (!usage->reads && !usage->updates && !usage->may_be_written)))
    return ROLE_RESULT;
  return usage->is_set_first ? ROLE_PRIVATE : ROLE_COPIED;
}

void give_default_roles(LoopPlan *plan) {
  FOR_EACH(usage, plan->usages)
    if (!usage->is_settled) usage->role = default_role(plan, usage);
}

static bool note_target(Stmt *statement, void *targets) {
  if (statement->kind == STMT_ASSIGN && !statement->call) map_put(targets, statement->left->term, statement);
  return true;
}

// Whether the loop assigns to parts of a variable and never looks at those, so that it is no temporary.
static bool is_only_stored(const LoopPlan *plan, const Effects *effects, const Symbol *root) {
  Map targets = {0};
  walk_statements(plan->body, note_target, &targets);
  FOR_EACH(symbol, effects->outside)
    if (symbol == root) return false;
  FOR_EACH(access, effects->accesses) {
    const Usage *usage = map_get(&plan->by_symbol, last_symbol(access.term));
    if (root_symbol(access.term) != root) continue;
    if (!usage || usage->is_settled || (!map_get(&targets, access.term) && may_change(effects, access.term)))
      return false;
  }
  return true;
}

// A scalar that just one iteration sets has that value afterwards. Returns whether any is to be shared for that.
bool keep_live_scalars(LoopPlan *plan, const Position *position) {
  Effects effects = effects_of(plan->body);
  bool shares = false;
  FOR_EACH(usage, plan->usages) {
    Symbol *root = root_symbol(usage->term);
    const Usage *whole = map_get(&plan->by_symbol, root);
    if (usage->is_settled || usage->role != ROLE_COPIED || !is_live_after(position, root)) continue;
    if (root->type.class > TYPE_LOGICAL && is_only_stored(plan, &effects, root)) {
      usage->role = ROLE_NONE;
      map_put(&plan->by_address, root, plan);
      map_put(&plan->by_address, last_symbol(usage->term), plan);
      shares = true;
    } else if (!plan->scalars_are_firstprivate && is_plain_scalar(usage->term) && (!whole || whole == usage)) {
      usage->role = ROLE_RESULT;
    }
  }
  return shares;
}

typedef struct {
  const Symbol *index;
  int uses;
} Tally;

static bool count_uses(Term *term, void *context) {
  Tally *tally = context;
  tally->uses += term->kind == TERM_SYMBOL && term->symbol == tally->index;
  return true;
}

// Lower for an index that runs along the first dimensions of the arrays.
static double mean_dimension(const Effects *effects, const Term *control) {
  double sum = 0;
  int count = 0;
  FOR_EACH(access, effects->accesses)
    for (int i = 1; access.term->kind == TERM_SUBSCRIPT && i < access.term->operands.count; i++) {
      Tally tally = {control->symbol, 0};
      walk_term(operand(access.term, i), count_uses, &tally);
      sum += tally.uses ? i : 0;
      count += tally.uses != 0;
    }
  return count ? sum / count : CUFC_MAX_RANK;
}

// The indices may be written in any order; neighbouring threads get the one that makes their accesses neighbours.
void add_concurrent_levels(LoopPlan *plan, Stmt *loop) {
  Effects effects = effects_of(loop->body);
  int first = plan->controls.count;
  FOR_EACH(control, loop->exprs) {
    add_level(plan, loop, control->term);
    Term **controls = plan->controls.items;
    for (int i = plan->controls.count - 1;
         i > first && mean_dimension(&effects, controls[i]) > mean_dimension(&effects, controls[i - 1]); i--) {
      controls[i] = controls[i - 1];
      controls[i - 1] = control->term;
    }
  }
  Stmt *inner = loop->body.count == 1 ? loop->body.items[0] : NULL;
  if (!inner || inner->kind != STMT_CONCURRENT || loop->kind != STMT_CONCURRENT || inner->clauses.count ||
      loop->clauses.count)
    return;
  Effects limits = {0};
  FOR_EACH(control, inner->exprs)
    for (int i = 0; i < 3; i++) add_term_effects(&limits, operand(control->term, i));
  FOR_EACH(access, limits.accesses)
    if (root_symbol(access.term)->owner->is_device || is_written_in(&effects, root_symbol(access.term))) return;
  if (!limits.obstacle) add_concurrent_levels(plan, inner);
}

static bool find_device_data(Stmt *statement, void *found) {
  Effects effects = {0};
  add_own_effects(&effects, statement);
  FOR_EACH(access, effects.accesses) *(bool *)found |= is_device_space(term_space(access.term));
  return true;
}

static bool leads_to_host(Symbol *component) {
  return has(component, ATTR(ALLOCATABLE) | ATTR(POINTER)) && !device_can_reach(symbol_space(component));
}

static const char *check_captures(const KernelLoop *launch) {
  Effects effects = launch->follows_pointers ? effects_of(launch->body) : (Effects){0};
  FOR_EACH(symbol, effects.outside)
    if (symbol_space(symbol) == SPACE_HOST && any_component(symbol->type, leads_to_host))
      return format("a procedure that it calls uses '%s', whose allocatable or pointer components are not copied; pass "
                    "those as arguments",
                    symbol->spelling);
  FOR_EACH(pushed, launch->pushes) {
    const Term *term = pushed.term;
    if (term->kind == TERM_SYMBOL && term_space(term) == SPACE_HOST && has_false_size(term->symbol))
      return format("'%s' is declared with a last bound of 1, which may not be its size; declare it with '*'",
                    term->symbol->spelling);
    if (term_space(term) == SPACE_HOST && any_component(term->type, leads_to_host) &&
        (launch->follows_pointers || term->rank))
      return format(
          "'%s' has allocatable or pointer components, which are not copied; name them outside the loop with ASSOCIATE",
          term_text(term));
  }
  return NULL;
}

// The launch tests for overlap, but cannot see what lies behind a component, even in managed memory.
static const char *find_hidden_data(const KernelLoop *launch) {
  Effects effects = launch->follows_pointers ? effects_of(launch->body) : (Effects){0};
  FOR_EACH(pushed, launch->pushes)
    if (launch->follows_pointers && is_designator(pushed.term)) PUSH(effects.outside, last_symbol(pushed.term));
  FOR_EACH(symbol, effects.outside)
    if (has_dynamic_component(symbol->type))
      return format("the allocatable or pointer components of '%s' may overlap other data; if they cannot, say so with "
                    "DO CONCURRENT",
                    symbol->spelling);
  return NULL;
}

const char *check_plain_launch(const KernelLoop *launch) {
  const char *problem = check_captures(launch);
  if (!problem) problem = find_hidden_data(launch);
  if (problem || options.is_scratch_known(LAST(ir_module.kernels))) return problem;
  return "an iteration needs an automatic array or a temporary whose size cannot be told beforehand; give it a fixed "
         "size";
}

static bool may_lack_result(const LoopPlan *plan) {
  FOR_EACH(usage, plan->usages) {
    TermList path = usage->role == ROLE_RESULT || usage->role == ROLE_REDUCTION ? path_of(usage->term) : (TermList){0};
    FOR_EACH(part, path)
      if (part->symbol && has(part->symbol, ATTR(OPTIONAL) | ATTR(POINTER) | ATTR(ALLOCATABLE))) return true;
  }
  return false;
}

static LoopPlan *plan_concurrent(const Position *position, bool is_serial) {
  Stmt *loop = statement_at(position);
  LoopPlan *plan =
      NEW(LoopPlan, .statement = loop, .body = just(position), .is_serial = is_serial, .maps_host_data = true);
  if (!is_serial) add_concurrent_levels(plan, loop);
  scan_loop(plan);
  apply_locality(plan, loop);
  privatize_scratch_arrays(plan, position);
  give_default_roles(plan);
  return plan;
}

static bool offload_concurrent(const Position *position) {
  Stmt *loop = statement_at(position);
  bool uses_device_data = false;
  walk_statements(just(position), find_device_data, &uses_device_data);
  view_as_device_code(just(position), true);
  LoopPlan *plan = plan_concurrent(position, false);
  const char *sharing = find_shared_scratch(plan);
  // Under OpenACC the data may well be on the device too.
  if (sharing && (uses_device_data || options.openacc)) plan = plan_concurrent(position, true);
  const char *problem = sharing && !plan->is_serial ? sharing : find_bypassed_copy(plan);
  bool shares_scalars = keep_live_scalars(plan, position);
  Offload *offload = NEW(Offload, .is_fleeting = shares_scalars || plan->is_serial);
  Step *step = NEW(Step, .statement = loop);
  Effects effects = effects_of(plan->body);
  bool is_unsized = find_reaches(survey_loop(&effects, loop, loop->exprs.items[0]->term), &step->reaches);
  offload->may_decline = !uses_device_data && (is_unsized || step->reaches.count || may_lack_result(plan));
  if (is_unsized) step->reaches.count = 0;
  KernelLoop *launch = problem            ? NULL
                       : uses_device_data ? lower_plan(plan)
                                          : try_lowering(plan, &problem, check_captures);
  view_as_device_code(plan->body, false);
  if (!launch && uses_device_data) {
    if (problem)
      error_at(span_location(loop->span), "this loop uses device data, but cannot run on the device: %s", problem);
    return true;
  }
  loop->borrows_copies = options.openacc && (!launch || offload->may_decline);
  if (!launch) {
    if (problem) report(loop, "not offloaded: %s", problem);
    if (problem && !options.reports) warning_at(span_location(loop->span), "this loop stays on the host: %s", problem);
    return false;
  }
  loop->offload = offload;
  step->launch = launch;
  PUSH(offload->steps, step);
  plan->is_serial ? report(loop, "offloaded, but in order in one thread: %s", sharing) : report_launch(loop, plan);
  if (plan->is_serial && !options.reports)
    warning_at(span_location(loop->span), "this loop runs in one thread: %s", sharing);
  return true;
}

// Only data that is named at the level of a procedure can be looked after until it returns.
static bool lasts_until_return(const Term *term) {
  Symbol *root = root_symbol(term);
  while (root && root->selector) root = root_symbol(root->selector);
  return root && root->owner->unit;
}

void check_lifetimes(Offload *offload) {
  FOR_EACH(step, offload->steps) {
    // The host may point the components of these elsewhere without asking for them.
    Effects effects = step->launch->follows_pointers ? effects_of(step->launch->body) : (Effects){0};
    FOR_EACH(symbol, effects.outside) offload->is_fleeting |= has_dynamic_component(symbol->type);
    FOR_EACH(pushed, step->launch->pushes)
      offload->is_fleeting |= (pushed.term->rank || pushed.term->type.derived) && !lasts_until_return(pushed.term);
  }
}

// A BLOCK has no place at its end to see to such variables.
static bool find_block_target(Stmt *statement, void *found) {
  SymbolList symbols = statement->kind == STMT_BLOCK ? statement->inner_scope->symbols : (SymbolList){0};
  FOR_EACH(symbol, symbols)
    *(bool *)found |= symbol->kind == SYMBOL_VARIABLE && (has(symbol, ATTR(TARGET)) || may_be_finalized(symbol));
  return true;
}

static bool is_threaded(const Stmt *statement) {
  return statement->kind == STMT_DIRECTIVE && statement->span.statement->sentinel == SENTINEL_OMP;
}

static bool find_threads(Stmt *statement, void *found) {
  *(bool *)found |= is_threaded(statement);
  return true;
}

static bool has_threads(const Unit *unit) {
  bool found = false;
  walk_statements(unit->body, find_threads, &found);
  return found;
}

static void plan_list(StmtList list, const Position *outer, const Stmt *owner, bool is_threaded_unit) {
  FOR_EACH(statement, list) {
    Position here = {list, statement_index, owner, outer};
    if (statement->kind == STMT_KERNEL_LOOP || !(is_executable(statement) || statement->kind == STMT_BRANCH)) continue;
    if (is_compute_region(statement)) {
      plan_compute_region(&here);
      continue;
    }
    if (options.plain && is_threaded_unit && statement->kind == STMT_DO)
      report(statement, "not offloaded: its procedure has OpenMP directives");
    bool is_offloaded = statement->kind == STMT_CONCURRENT ? options.concurrent && offload_concurrent(&here)
                                                           : options.plain && !is_threaded_unit && offload_plain(&here);
    for (Offload *offload = statement->offload; offload; offload = offload->next) check_lifetimes(offload);
    if (is_offloaded || statement->kind == STMT_WHERE || statement->kind == STMT_FORALL ||
        (statement->kind == STMT_ACC && equal(statement->name, "atomic")))
      continue;
    plan_list(statement->body, &here, statement, is_threaded_unit);
    plan_list(statement->branches, &here, statement, is_threaded_unit);
  }
}

static bool report_called_loop(Stmt *statement, void *unused) {
  (void)unused;
  if (statement->kind == STMT_DO || statement->kind == STMT_CONCURRENT)
    report(statement,
           "not offloaded: its procedure is ELEMENTAL or a ROUTINE, so it runs in order in its caller's thread");
  return true;
}

static void plan_unit(Unit *unit, UnitList *all) {
  bool is_routine = is_openacc_routine(unit);
  if (unit->scope->is_device) return;
  if (is_routine && !unit->scope->parent) export_routine(unit->scope->procedure);
  // The host compiler inlines these into its own loops, where a launch for each call would never pay.
  if (!(unit->scope->procedure && has(unit->scope->procedure, ATTR(ELEMENTAL))) && !is_routine)
    plan_list(unit->body, NULL, NULL, has_threads(unit));
  else
    walk_statements(unit->body, report_called_loop, NULL);
  PUSH(*all, unit);
  FOR_EACH(contained, unit->units) plan_unit(contained, all);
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

// The callee must be handed the caller's own memory, with nothing copied or freed on the way.
static bool passes_in_place(Term *actual, Symbol *dummy) {
  Effects effects = {0};
  add_term_effects(&effects, actual);
  bool calls = false;
  walk_term(actual, find_call, &calls);
  if (calls || effects.obstacle || !dummy) return false;
  if (dummy->kind != SYMBOL_VARIABLE || (!complete(dummy)->rank && !dummy->type.derived)) return true;
  if (!is_variable(actual) || !lasts_until_return(actual)) return false;
  if (actual->rank && !dummy->type.polymorphic && !has(dummy, ATTR(POINTER) | ATTR(ALLOCATABLE)) &&
      may_be_packed(actual))
    return false;
  bool is_reset =
      (dummy->attributes & (ATTR(INTENT_IN) | ATTR(INTENT_OUT))) == ATTR(INTENT_OUT) &&
      (has(dummy, ATTR(ALLOCATABLE)) || has_default_initialization(dummy->type) || has_procedures(dummy->type));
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

void walk_sure_terms(Term *term, bool (*visit)(Term *term, void *context), void *context) {
  if (!term || !visit(term, context) || term->kind == TERM_IMPLIED_DO || term->kind == TERM_UNKNOWN ||
      is_intrinsic(term, "merge") || (term->kind == TERM_INTRINSIC && term->intrinsic->flags & INQUIRY))
    return;
  bool may_stop_short = term->kind == TERM_BINARY && is_one_of(term->name, " .and. .or. ");
  FOR_EACH(inner, term->operands)
    if (!inner_index || !may_stop_short) walk_sure_terms(inner, visit, context);
}

// The host's code for such a term may be more than its text.
static bool find_cuda_data(Term *term, void *found) {
  *(bool *)found |= is_device_space(term_space(term)) || (term->type.class == TYPE_REAL && term->type.kind == 2);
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

// Such a function is called before its statement, which is not worth it for small data.
static bool find_handed_function(Term *term, void *calls) {
  bool uses_cuda_data = false;
  if (term->kind == TERM_CALL) walk_term(term, find_cuda_data, &uses_cuda_data);
  bool is_handed = !uses_cuda_data && !term->rank && term->type.class >= TYPE_INTEGER &&
                   term->type.class <= TYPE_LOGICAL && !returns_pointer(term) && can_hand_over(term) &&
                   works_on_large_data(term);
  if (is_handed) PUSH(*(TermList *)calls, term);
  return !is_handed && !reduction_operation(term);
}

TermList handed_calls(const Stmt *statement) {
  TermList calls = {0};
  bool assigns = statement->kind == STMT_ASSIGN && is_executable(statement) && !statement->call;
  if (statement->kind == STMT_CALL && can_hand_over(statement->left->term)) PUSH(calls, statement->left->term);
  TermList values = output_items(statement);
  PUSH(values, assigns ? statement->right->term : tested_condition(statement));
  FOR_EACH(value, values)
    if (!statement->offload || statement->offload->reduction) walk_sure_terms(value, find_handed_function, &calls);
  return calls;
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

void plan_offloading(File *file, const OffloadOptions *wanted) {
  options = *wanted;
  UnitList units = {0};
  FOR_EACH(unit, file->units) plan_unit(unit, &units);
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
  FOR_EACH(unit, units)
    if (options.plain && unit->keeps_data_on_device) offload_elements(unit);
}
