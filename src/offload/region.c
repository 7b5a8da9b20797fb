// OpenACC's compute regions. Each parallel loop nest becomes a launch, each run of statements between them becomes a
// launch of one thread, and sequential constructs around parallel loops run on the host.
#include "offload/region_roles.h"

typedef struct {
  Stmt *directive;
  Map shared;   // scalars that a clause puts in device memory
  Map counters; // the indices of the loops that the host runs around the statement being planned
  Map handing;  // from check_gangs
  bool is_kernels, is_serial, is_single_launch;
  bool can_be_split; // nothing but numbers and shared data would have to pass from one launch to the next
} Region;

static void note_shared(Region *region, const Stmt *directive, const char *clauses) {
  TermList variables = clause_variables(directive, clauses);
  FOR_EACH(variable, variables) map_put(&region->shared, last_symbol(variable), region);
}

static bool is_shared(const Region *region, const Symbol *symbol) {
  return (map_get(&region->shared, symbol) || symbol->is_declared_on_device) &&
         !is_in_clause(region->directive, " private firstprivate ", symbol);
}

static bool is_parallel(const void *context, const Stmt *loop) {
  const Region *region = context;
  const Stmt *directive = loop->directive;
  if (find_clause(directive, "seq") || find_clause(directive, "auto") || has_one_thread(region->directive, loop) ||
      map_get(&region->handing, loop))
    return false;
  if (loop->kind == STMT_CONCURRENT) return true;
  // In KERNELS a loop is only promised to be independent if it says so, or names a level of parallelism.
  return loop->left && directive &&
         (!region->is_kernels || find_clause(directive, "independent") || names_level(directive));
}

typedef struct {
  TermList atomic; // the variables of ATOMIC constructs
  Effects others;
} Updates;

static bool sort_updates(Stmt *statement, void *context) {
  Updates *updates = context;
  bool is_atomic = statement->kind == STMT_ACC && equal(statement->name, "atomic");
  if (is_atomic)
    PUSH(updates->atomic, atomic_variable(statement));
  else
    add_own_effects(&updates->others, statement);
  return !is_atomic;
}

// A reduction across the gangs implies a COPY clause, and so does a counter that they change only atomically.
static bool note_reduced(Stmt *statement, void *context) {
  Region *region = context;
  if (statement->directive && is_gang_loop(statement)) note_shared(region, statement->directive, " reduction ");
  if (!statement->directive || find_clause(statement->directive, "seq")) return true;
  Updates updates = {0};
  walk_statements(statement->body, sort_updates, &updates);
  FOR_EACH(variable, updates.atomic)
    if (variable->kind == TERM_SYMBOL && !is_written_in(&updates.others, variable->symbol))
      map_put(&region->shared, variable->symbol, region);
  return false;
}

// In PARALLEL only what stands in the region itself is looked at, so that a sequential loop stays one launch.
static bool is_for_us_to_judge(const Region *region, const Position *position) {
  const Stmt *statement = statement_at(position);
  bool has_directives = statement->directive || has_inner_directive(statement);
  return !find_clause(statement->directive, "seq") &&
         (region->is_kernels || find_clause(statement->directive, "auto") || map_get(&region->handing, statement) ||
          (region->can_be_split && position->owner == region->directive && !has_directives));
}

static bool note_own_clauses(Stmt *statement, void *variables) {
  TermList own = clause_variables(statement->directive ? statement->directive : statement,
                                  " private firstprivate reduction local local_init ");
  FOR_EACH(variable, own) map_put(variables, last_symbol(variable), statement);
  return true;
}

static bool note_pointer_assignment(Stmt *statement, void *pointers) {
  if (statement->kind == STMT_POINTER_ASSIGN) map_put(pointers, root_symbol(statement->left->term), statement);
  return true;
}

static bool is_indirect_scalar(const Term *term) {
  return term->kind == TERM_SYMBOL && is_plain_scalar(term) && has(term->symbol, ATTR(POINTER) | ATTR(ALLOCATABLE));
}

static bool is_used_outside_reductions(StmtList list, const Symbol *variable) {
  FOR_EACH(statement, list) {
    if (is_in_clause(statement->directive, " reduction ", variable)) continue;
    Effects effects = {0};
    add_own_effects(&effects, statement);
    if (count_uses(&effects, variable) || is_used_outside_reductions(statement->body, variable) ||
        is_used_outside_reductions(statement->branches, variable))
      return true;
  }
  return false;
}

// Other launches take a gang's own scalar from the host, so a reduction must not go to a copy that is present.
static bool travels_with_host(const Region *region, const Term *term) {
  return !region->is_kernels && !region->is_single_launch && term->kind == TERM_SYMBOL && is_plain_scalar(term) &&
         !is_indirect_scalar(term) &&
         (is_in_clause(region->directive, " private firstprivate ", term->symbol) ||
          is_used_outside_reductions(region->directive->body, term->symbol));
}

static LoopPlan *new_plan(const Region *region, StmtList body) {
  LoopPlan *plan =
      NEW(LoopPlan, .statement = region->is_single_launch ? region->directive : body.items[0], .body = body,
          .maps_host_data = true, .is_openacc = true, .scalars_are_firstprivate = !region->is_kernels,
          .keeps_no_scalars = !region->is_kernels && region->is_single_launch);
  walk_statements((StmtList){&(Stmt *){region->directive}, 1, 1}, note_own_clauses, &plan->own_clauses);
  Effects effects = effects_of(body);
  Map repointed = {0};
  walk_statements(body, note_pointer_assignment, &repointed);
  FOR_EACH(access, effects.accesses) {
    // To OpenACC a pointer or an allocatable is no scalar, so it is not firstprivate.
    Symbol *last = last_symbol(access.term);
    bool is_on_device = is_indirect_scalar(access.term) && !map_get(&repointed, last) &&
                        !is_in_clause(region->directive, " private firstprivate ", last);
    TermList path = path_of(access.term);
    FOR_EACH(part, path) is_on_device |= part->symbol && is_shared(region, part->symbol);
    if (is_on_device) map_put(&plan->by_address, last, plan);
    bool is_carried = access.writes && !is_on_device && travels_with_host(region, access.term);
    if (is_carried || map_get(&region->counters, last)) map_put(&plan->kept_by_host, last, plan);
  }
  return plan;
}

int promised_depth(const Stmt *directive) {
  const Clause *collapse = find_clause(directive, "collapse");
  const Clause *tile = find_clause(directive, "tile");
  int64_t depth = tile ? tile->variables.count : 1;
  if (collapse && !fold_integer(collapse->variables.items[0]->term, &depth))
    error_at(span_location(collapse->span), "COLLAPSE needs a constant");
  return (int)depth;
}

// The loops that the directives promise to be independent, as far as they are tightly nested.
static void add_promised_levels(const Region *region, LoopPlan *plan, Stmt *loop) {
  if (loop->kind == STMT_CONCURRENT) {
    add_concurrent_levels(plan, loop);
    return;
  }
  for (int promised = 0; loop && (promised > 0 || is_parallel(region, loop)); loop = nested_loop(loop), promised--) {
    if (promised <= 0) promised = promised_depth(loop->directive);
    add_level(plan, loop, loop->left->term);
  }
}

// Whether an inner loop reduces a variable that the launch does not, so that it must stay in order.
static bool has_own_reduction(const LoopPlan *plan, int level) {
  TermList reduced = clause_variables(plan->loops.items[level]->directive, " reduction ");
  FOR_EACH(variable, reduced)
    if (!is_reduced_by_launch(plan, variable)) return true;
  return false;
}

static LoopPlan *plan_promised_loop(const Region *region, const Position *position, const char **problem) {
  Stmt *loop = statement_at(position);
  LoopPlan *plan = new_plan(region, just(position));
  add_promised_levels(region, plan, loop);
  scan_region_loop(plan);
  if (loop->kind == STMT_CONCURRENT) apply_locality(plan, loop);
  if (loop->directive) apply_private(plan, loop->directive, true);
  bool reduces_scalars =
      (!loop->directive || apply_reductions(plan, loop->directive)) && apply_reductions(plan, region->directive);
  if (!region->is_single_launch && is_gang_loop(loop)) inherit_private_arrays(plan, region->directive);
  if (region->is_single_launch || is_gang_loop(loop)) apply_private(plan, region->directive, region->is_single_launch);
  walk_statements(loop->body, apply_inner_private, plan);
  walk_statements(loop->body, note_atomic, plan);
  *problem = !reduces_scalars  ? "it reduces an array, and not by updating single elements of 4 or 8 bytes"
             : jumps_out(loop) ? "it can be left early"
                               : NULL;
  if (*problem) return NULL;
  share_aggregates(plan, position);
  give_default_roles(plan);
  keep_live_scalars(plan, position);
  int levels = 1;
  while (levels < plan->loops.count && can_join(plan, levels) && !has_own_reduction(plan, levels)) levels++;
  plan->loops.count = plan->controls.count = levels;
  plan_lanes(plan, is_parallel, region);
  return plan;
}

static bool is_whole_reduction(const Stmt *statement) {
  if (statement->kind != STMT_ASSIGN || !is_executable(statement)) return false;
  const Term *target = statement->left->term;
  return reduction_operation(statement->right->term) && is_plain_scalar(target) && is_variable(target) &&
         same_type(target->type, statement->right->term->type) && !root_symbol(target)->owner->is_device;
}

static LoopPlan *plan_judged_loop(const Region *region, const Position *position, const char **problem) {
  Stmt *statement = statement_at(position);
  LoopPlan *plan = new_plan(region, just(position));
  if (is_whole_reduction(statement)) {
    *problem = plan_reduction(plan, statement->right->term, statement->left->term);
    return *problem ? NULL : plan;
  }
  if (statement->kind != STMT_DO) {
    *problem = (statement->kind == STMT_FORALL ? plan_forall : plan_array_statement)(plan, statement);
    return *problem ? NULL : plan;
  }
  if (statement->directive) apply_private(plan, statement->directive, true);
  walk_statements(statement->body, apply_inner_private, plan);
  *problem = plan_independent_loop(plan, position);
  FOR_EACH(usage, plan->usages) {
    if (usage->role != ROLE_RESULT || region->is_kernels) continue;
    if (map_get(&plan->by_address, last_symbol(usage->term)))
      *problem = format("every iteration sets '%s', which is on the device", term_text(usage->term));
    if (plan->keeps_no_scalars) usage->role = ROLE_PRIVATE;
  }
  if (!*problem) plan_lanes(plan, is_parallel, region);
  return *problem ? NULL : plan;
}

// NULL if the statement has no parallel form.
static LoopPlan *plan_parallel(const Region *region, const Position *position, const char **problem) {
  const Stmt *statement = statement_at(position);
  bool is_loop = statement->kind == STMT_DO || statement->kind == STMT_CONCURRENT;
  *problem = NULL;
  if (region->is_serial) return NULL;
  if (is_loop && is_parallel(region, statement)) return plan_promised_loop(region, position, problem);
  bool may_be_parallel = (statement->kind == STMT_DO && statement->left) || is_whole_reduction(statement) ||
                         statement->kind == STMT_WHERE || statement->kind == STMT_FORALL ||
                         (statement->kind == STMT_ASSIGN && statement->left->term->rank);
  return may_be_parallel && is_for_us_to_judge(region, position) ? plan_judged_loop(region, position, problem) : NULL;
}

static bool has_parallel_part(const Region *region, StmtList list, const Position *outer, const Stmt *owner) {
  FOR_EACH(statement, list) {
    Position here = {list, statement_index, owner, outer};
    const char *problem;
    if (plan_parallel(region, &here, &problem) || has_parallel_part(region, statement->body, &here, statement) ||
        has_parallel_part(region, statement->branches, &here, statement))
      return true;
  }
  return false;
}

// Launches must be complete in themselves, with no jump from one to another.
static bool jumps_between(StmtList statements) {
  FOR_EACH(statement, statements)
    if (jumps_out(&(Stmt){.kind = STMT_BLOCK, .body = {&statement, 1, 1}})) return true;
  return false;
}

// In KERNELS a scalar that is present means its copy, though no clause in sight need say so.
static bool has_device_value(const Region *region, const Term *term) {
  if (map_get(&region->counters, last_symbol(term))) return false;
  return region->is_kernels || term->kind != TERM_SYMBOL || is_shared(region, term->symbol) || is_indirect_scalar(term);
}

static bool can_fetch(Access access) {
  Type type = access.term->type;
  return !access.writes && !access.is_whole && type.class <= TYPE_LOGICAL && type.class != TYPE_COMPLEX &&
         type.kind <= 8;
}

// A launch leaves a number with the host, but a string or a structure on the device.
static bool is_current_on_host(const Region *region, const Term *term) {
  if (term->kind != TERM_SYMBOL || is_shared(region, term->symbol) || is_indirect_scalar(term)) return false;
  if (term->type.class != TYPE_CHARACTER) return is_plain_scalar(term);
  Effects effects = effects_of(region->directive->body);
  return !is_written_in(&effects, term->symbol);
}

// The host's own scalar goes to each launch by value, under either of its names, so neither may change it.
static bool is_host_number(const Region *region, const Term *selector) {
  return is_current_on_host(region, selector) && is_plain_scalar(selector);
}

static bool host_can_give_name(const Region *region, const Stmt *construct, const Symbol *name) {
  const Term *selector = name->selector;
  if (!selector)
    return name->kind == SYMBOL_VARIABLE && !name->attributes && !is_saved(name) && !name->rank &&
           is_number(name->type);
  if (!is_variable(selector)) return !selector->rank && is_numeric(selector->type) && !returns_pointer(selector);
  const Symbol *root = root_symbol(selector);
  Effects effects = effects_of(construct->body);
  if (is_host_number(region, selector) && (is_written_in(&effects, name) || is_written_in(&effects, root)))
    return false;
  return !root->owner->is_device && !is_device_space(term_space(selector)) && !is_part_of_elements(selector) &&
         !has_vector_subscript(selector) && selector->kind != TERM_PART && selector->type.class != TYPE_CHARACTER &&
         !selector->type.polymorphic && !is_in_clause(region->directive, " private firstprivate reduction ", root);
}

static bool gives_names(const Stmt *construct) {
  return construct->kind == STMT_ASSOCIATE || (construct->kind == STMT_BLOCK && !construct->name);
}

static bool host_can_open(const Region *region, const Stmt *construct) {
  if (!gives_names(construct))
    return construct->kind == STMT_DO || construct->kind == STMT_IF || construct->kind == STMT_SELECT_CASE;
  FOR_EACH(name, construct->inner_scope->symbols)
    if (!host_can_give_name(region, construct, complete(name))) return false;
  return !construct->inner_scope->uses.count;
}

// The host has its own scalars, and can fetch single numbers from the device.
static bool host_can_steer(const Region *region, const Stmt *construct) {
  Effects effects = opening_effects(construct);
  FOR_EACH(branch, construct->branches) add_own_effects(&effects, branch);
  bool can = !effects.obstacle;
  FOR_EACH(access, effects.accesses) {
    const Term *term = access.term;
    can &= !term->rank && !root_symbol(term)->owner->is_device && term_space(term) == SPACE_HOST &&
           (can_fetch(access) || is_current_on_host(region, term));
  }
  FOR_EACH(symbol, effects.outside) can &= !symbol->is_declared_on_device;
  // Its inner loops take such scalars to be private without being told.
  TermList own = clause_variables(construct->directive, " private ");
  FOR_EACH(variable, own)
    can &= variable->kind == TERM_SYMBOL && is_plain_scalar(variable) && !is_indirect_scalar(variable) &&
           !is_shared(region, variable->symbol);
  FOR_EACH(branch, construct->branches) can &= !jumps_between(branch->body);
  return can && !jumps_between(construct->body) && host_can_open(region, construct);
}

static void add_launch(StepList *steps, LoopPlan *plan) {
  Step *step = NEW(Step, .launch = lower_plan(plan), .statement = plan->statement);
  PUSH(*steps, step);
  Effects limits = {0};
  FOR_EACH(control, plan->controls)
    for (int i = 0; i < 3; i++) add_term_effects(&limits, operand(control, i));
  if (plan->shape) add_subscripts(&limits, plan->shape);
  FOR_EACH(access, limits.accesses) {
    Term *term = access.term;
    bool is_own = term->kind == TERM_SYMBOL && !map_get(&plan->by_address, term->symbol) &&
                  (plan->scalars_are_firstprivate || map_get(&plan->kept_by_host, term->symbol));
    if (!is_own && !term->rank && term->type.class == TYPE_INTEGER && !is_device_space(term_space(term)))
      PUSH(step->device_values, term);
  }
  // An assumed-size array that no clause mentions is copied as far as the loop goes.
  Effects effects = effects_of(plan->body);
  if (plan->is_serial ||
      find_reaches(plan->shape ? survey_array_statement(&effects, plan->body)
                               : survey_loop(&effects, plan->loops.items[0], plan->controls.items[0]),
                   &step->reaches))
    step->reaches.count = 0;
}

static void add_serial(const Region *region, StepList *steps, StmtList run) {
  bool does_something = false;
  FOR_EACH(statement, run) does_something |= is_executable(statement) && statement->kind != STMT_CONTINUE;
  if (!does_something) return;
  LoopPlan *plan = new_plan(region, run);
  plan->is_serial = true;
  scan_region_loop(plan);
  if (region->is_single_launch) apply_private(plan, region->directive, true);
  walk_statements(run, apply_inner_private, plan);
  walk_statements(run, note_atomic, plan);
  give_default_roles(plan);
  add_launch(steps, plan);
}

static bool report_serial_loop(Stmt *statement, void *unused) {
  (void)unused;
  if (statement->kind == STMT_DO || statement->kind == STMT_CONCURRENT)
    report(statement, "offloaded, but in order in one thread, like the construct around it");
  return true;
}

static Step *steering_step(const Region *region, Stmt *statement, StepList body) {
  Step *step = NEW(Step, .statement = statement, .body = body);
  Effects effects = opening_effects(statement);
  FOR_EACH(access, effects.accesses)
    if (can_fetch(access) && has_device_value(region, access.term)) PUSH(step->device_values, access.term);
  return step;
}

// The names become the host's. One for a scalar that may be on the device means the copy there.
static void leave_names_to_host(Region *region, const Stmt *construct) {
  construct->inner_scope->is_device = false;
  FOR_EACH(name, construct->inner_scope->symbols)
    if (name->selector && !name->rank && is_variable(name->selector) && !is_host_number(region, name->selector))
      map_put(&region->shared, name, region);
}

static StepList plan_steps(Region *region, StmtList list, const Position *outer, const Stmt *owner) {
  StepList steps = {0};
  StmtList run = {0};
  FOR_EACH(statement, list) {
    Position here = {list, statement_index, owner, outer};
    const char *problem;
    LoopPlan *plan = plan_parallel(region, &here, &problem);
    bool steers = !plan && !map_get(&region->handing, statement) && host_can_steer(region, statement) &&
                  (has_parallel_part(region, statement->body, &here, statement) ||
                   has_parallel_part(region, statement->branches, &here, statement));
    if (plan) report_launch(statement, plan);
    if (!problem && has_one_thread(region->directive, statement)) problem = "its gangs, workers or vectors number 1";
    if (!problem && map_get(&region->handing, statement)) problem = "it runs as a single gang";
    if (!plan && (problem || statement->kind == STMT_DO))
      report(statement, "offloaded, but in order%s: %s", steers ? " around its inner loops" : " in one thread",
             problem ? problem : "it is not marked as parallel");
    if (!plan && !steers) {
      walk_statements(statement->body, report_serial_loop, NULL);
      walk_statements(statement->branches, report_serial_loop, NULL);
      if (run.count || is_executable(statement)) PUSH(run, statement);
      continue;
    }
    add_serial(region, &steps, run);
    run = (StmtList){0};
    if (plan) {
      add_launch(&steps, plan);
      continue;
    }
    if (gives_names(statement)) leave_names_to_host(region, statement);
    const Symbol *counter = statement->kind == STMT_DO && statement->left ? statement->left->term->symbol : NULL;
    if (counter) map_put(&region->counters, counter, statement);
    StepList body = plan_steps(region, statement->body, &here, statement);
    if (counter) map_put(&region->counters, counter, NULL);
    PUSH(steps, steering_step(region, statement, body));
    FOR_EACH(branch, statement->branches) {
      Step *step = steering_step(region, branch, plan_steps(region, branch->body, &here, branch));
      step->is_case = statement->kind == STMT_SELECT_CASE;
      PUSH(LAST(steps)->body, step);
    }
  }
  add_serial(region, &steps, run);
  return steps;
}

// Between launches a firstprivate scalar travels in the host's variable, and a private array in the host's array.
static void find_restored(const Region *region, Offload *offload, StepList steps, Map *seen) {
  FOR_EACH(step, steps) {
    find_restored(region, offload, step->body, seen);
    if (!step->launch) continue;
    TermList changed = {0};
    FOR_EACH(result, step->launch->results) PUSH(changed, result);
    FOR_EACH(pushed, step->launch->pushes)
      if (pushed.is_outcome && is_in_clause(region->directive, " private firstprivate ", root_symbol(pushed.term)))
        PUSH(changed, pushed.term);
    FOR_EACH(result, changed) {
      bool is_inner = lookup(region->directive->scope, root_term(result)->source->text) != root_symbol(result);
      if (region->is_kernels || is_inner || map_get(seen, last_symbol(result))) continue;
      map_put(seen, last_symbol(result), result);
      PUSH(offload->restored, result);
    }
  }
}

static bool is_one_launch(Region *region, const Position *position) {
  const Stmt *directive = statement_at(position);
  const char *problem;
  int executable = 0;
  bool is_parallel_loop = false;
  FOR_EACH(statement, directive->body) {
    executable += is_executable(statement);
    is_parallel_loop |=
        plan_parallel(region, &(Position){directive->body, statement_index, directive, position}, &problem) != NULL;
  }
  return (executable == 1 && is_parallel_loop) || !has_parallel_part(region, directive->body, position, directive);
}

void plan_compute_region(const Position *position) {
  static const char data_clauses[] = " copy copyin copyout create present no_create deviceptr ";
  Stmt *directive = statement_at(position);
  Region region = {.directive = directive, .is_kernels = equal(directive->name, "kernels")};
  region.is_serial = equal(directive->name, "serial") || jumps_between(directive->body);
  Map repointed = {0};
  walk_statements(directive->body, note_pointer_assignment, &repointed);
  TermList own = clause_variables(directive, " private firstprivate ");
  region.can_be_split = !repointed.count && !own.count;
  for (const Position *around = position; around; around = around->outer)
    if (statement_at(around)->kind == STMT_ACC) note_shared(&region, statement_at(around), data_clauses);
  note_shared(&region, directive, " reduction ");
  if (!region.is_kernels) walk_statements(directive->body, note_reduced, &region);
  if (jumps_out(&(Stmt){.kind = STMT_BLOCK, .body = directive->body}))
    error_at(span_location(directive->span), "no EXIT, CYCLE, RETURN or GO TO may leave a compute region");
  view_as_device_code(directive->body, true);
  if (!region.is_kernels && !region.is_serial) region.handing = check_gangs(directive);
  region.is_single_launch = is_one_launch(&region, position);
  Offload *offload = directive->offload =
      NEW(Offload, .steps = plan_steps(&region, directive->body, position, directive), .is_fleeting = true);
  view_as_device_code(directive->body, false);
  if (region.is_single_launch) return;
  find_restored(&region, offload, offload->steps, &(Map){0});
  FOR_EACH(variable, own)
    if (variable->rank && root_symbol(variable)->form != FORM_ASSUMED_SIZE)
      PUSH(offload->restored, root_term(variable));
}
