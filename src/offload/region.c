// OpenACC's compute regions. Each parallel loop nest becomes a launch, each run of statements between them becomes a
// launch of one thread, and sequential constructs around parallel loops run on the host.
#include "offload/internal.h"

typedef struct {
  Stmt *directive;
  Map shared; // scalars that a data clause or an ATOMIC puts in device memory
  bool is_kernels, is_single_launch;
} Region;

static bool lists(const Clause *clause, const char *words) { return is_one_of(clause->name, words); }

static void note_shared(Region *region, const Stmt *directive, const char *clauses) {
  FOR_EACH(clause, directive->clauses) {
    FOR_EACH(variable, clause.variables)
      if (lists(&clause, clauses) && is_variable(variable->term))
        map_put(&region->shared, last_symbol(variable->term), region);
  }
}

static bool note_atomic(Stmt *statement, void *plan) {
  Term *variable = statement->kind == STMT_ACC && equal(statement->name, "atomic") ? atomic_variable(statement) : NULL;
  const Usage *usage =
      variable && is_variable(variable) ? map_get(&((LoopPlan *)plan)->by_symbol, last_symbol(variable)) : NULL;
  if (!usage || usage->is_given) return true;
  map_put(&((LoopPlan *)plan)->by_address, last_symbol(variable), plan);
  give_role(plan, variable, ROLE_NONE, NULL);
  return true;
}

static bool is_parallel(const void *context, const Stmt *loop) {
  const Region *region = context;
  const Stmt *directive = loop->directive;
  if (find_clause(directive, "seq") || find_clause(directive, "auto")) return false;
  if (loop->kind == STMT_CONCURRENT) return true;
  // In KERNELS a loop is only promised to be independent if it says so, or names a level of parallelism.
  bool names_level =
      find_clause(directive, "gang") || find_clause(directive, "worker") || find_clause(directive, "vector");
  return loop->left && directive && (!region->is_kernels || find_clause(directive, "independent") || names_level);
}

static bool is_for_us_to_judge(const Region *region, const Stmt *loop) {
  return loop->kind == STMT_DO && loop->left && !find_clause(loop->directive, "seq") &&
         (region->is_kernels || find_clause(loop->directive, "auto"));
}

static void give_explicit_role(LoopPlan *plan, Term *variable, Role role, Name operation) {
  if (role != ROLE_REDUCTION) variable = root_term(variable);
  const Usage *known = is_variable(variable) ? map_get(&plan->by_symbol, last_symbol(variable)) : NULL;
  if (!is_variable(variable) || root_symbol(variable)->owner->is_device || (known && known->is_given)) return;
  give_role(plan, variable, role, operation);
  ((Usage *)map_get(&plan->by_symbol, last_symbol(variable)))->is_given = true;
}

static void apply_private(LoopPlan *plan, const Stmt *directive, bool is_outermost) {
  FOR_EACH(clause, directive->clauses) {
    FOR_EACH(variable, clause.variables) {
      if (!lists(&clause, " private firstprivate ")) break;
      bool starts_empty = equal(clause.name, "private") && (is_outermost || variable->term->rank);
      give_explicit_role(plan, variable->term, starts_empty ? ROLE_PRIVATE : ROLE_COPIED, NULL);
    }
  }
}

static bool apply_inner_private(Stmt *statement, void *plan) {
  if (statement->directive && equal(statement->directive->name, "loop"))
    apply_private(plan, statement->directive, false);
  return true;
}

static bool can_reduce_atomically(const Usage *usage) {
  Type type = usage->term->type;
  int bytes = type.class == TYPE_COMPLEX ? 2 * type.kind : type.kind;
  return !usage->reads && !usage->writes && !usage->may_be_written && type.class <= TYPE_LOGICAL &&
         (bytes == 4 || bytes == 8);
}

// Returns false if only a single thread can do one of them.
static bool apply_reductions(LoopPlan *plan, const Stmt *directive) {
  bool all_scalar = true;
  FOR_EACH(clause, directive->clauses) {
    FOR_EACH(variable, clause.variables) {
      Usage *usage = equal(clause.name, "reduction") ? map_get(&plan->by_symbol, last_symbol(variable->term)) : NULL;
      if (!usage) continue;
      if (variable->term->rank && can_reduce_atomically(usage)) {
        map_put(&plan->atomic_arrays, last_symbol(variable->term), plan);
        continue;
      }
      all_scalar &= !variable->term->rank && variable->term->type.class <= TYPE_LOGICAL;
      if (all_scalar)
        give_explicit_role(plan, variable->term, ROLE_REDUCTION,
                           equal(clause.operation, "-") ? name_of("+") : clause.operation);
    }
  }
  return all_scalar;
}

static bool note_own_clauses(Stmt *statement, void *variables) {
  const Stmt *directive = statement->directive ? statement->directive : statement;
  FOR_EACH(clause, directive->clauses) {
    FOR_EACH(variable, clause.variables)
      if (lists(&clause, " private firstprivate reduction local local_init ") && is_variable(variable->term))
        map_put(variables, last_symbol(variable->term), statement);
  }
  return true;
}

static LoopPlan *new_plan(const Region *region, StmtList body) {
  LoopPlan *plan = NEW(LoopPlan, .statement = region->is_single_launch ? region->directive : body.items[0],
                       .body = body, .maps_host_data = true, .scalars_are_firstprivate = !region->is_kernels,
                       .keeps_no_scalars = !region->is_kernels && region->is_single_launch);
  walk_statements((StmtList){&(Stmt *){region->directive}, 1, 1}, note_own_clauses, &plan->own_clauses);
  Effects effects = effects_of(body);
  FOR_EACH(access, effects.accesses)
    for (const Term *part = access.term; part; part = part->kind == TERM_SYMBOL ? NULL : operand(part, 0))
      if (part->symbol && (map_get(&region->shared, part->symbol) || part->symbol->is_declared_on_device))
        map_put(&plan->by_address, last_symbol(access.term), plan);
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

static bool is_gang_loop(const Stmt *loop) {
  return find_clause(loop->directive, "gang") ||
         (!find_clause(loop->directive, "worker") && !find_clause(loop->directive, "vector"));
}

// A variable that is private to a gang is shared by the loops within, so those must stay in order.
static bool shares_private_data(const LoopPlan *plan, int level) {
  const Stmt *directive = plan->loops.items[level]->directive;
  for (int i = 0; directive && i < directive->clauses.count; i++) {
    Clause clause = directive->clauses.items[i];
    FOR_EACH(variable, clause.variables) {
      const Usage *usage =
          equal(clause.name, "reduction") ? map_get(&plan->by_symbol, last_symbol(variable->term)) : NULL;
      if (usage && usage->role != ROLE_REDUCTION && !map_get(&plan->atomic_arrays, last_symbol(variable->term)))
        return true;
    }
  }
  return false;
}

static int count_writes(StmtList statements, const Symbol *root) {
  Effects effects = effects_of(statements);
  int count = 0;
  FOR_EACH(access, effects.accesses) count += access.writes && root_symbol(access.term) == root;
  return count;
}

// A gang keeps its private arrays throughout the region, so a loop may find there what was set before it.
static void inherit_private_arrays(const Region *region, LoopPlan *plan) {
  FOR_EACH(clause, region->directive->clauses) {
    FOR_EACH(variable, clause.variables) {
      Symbol *root = equal(clause.name, "private") && variable->term->rank ? root_symbol(variable->term) : NULL;
      if (root && count_writes(region->directive->body, root) > count_writes(plan->body, root) &&
          reads_before_setting(plan->body, root))
        give_explicit_role(plan, variable->term, ROLE_COPIED, NULL);
    }
  }
}

static LoopPlan *plan_promised_loop(const Region *region, const Position *position, const char **problem) {
  Stmt *loop = statement_at(position);
  LoopPlan *plan = new_plan(region, just(position));
  add_promised_levels(region, plan, loop);
  scan_loop(plan);
  if (loop->kind == STMT_CONCURRENT) apply_locality(plan, loop);
  if (loop->directive) apply_private(plan, loop->directive, true);
  bool reduces_scalars =
      (!loop->directive || apply_reductions(plan, loop->directive)) && apply_reductions(plan, region->directive);
  if (!region->is_single_launch && is_gang_loop(loop)) inherit_private_arrays(region, plan);
  if (region->is_single_launch || is_gang_loop(loop)) apply_private(plan, region->directive, region->is_single_launch);
  walk_statements(loop->body, apply_inner_private, plan);
  walk_statements(loop->body, note_atomic, plan);
  *problem = !reduces_scalars  ? "it reduces an array, and not by updating single elements of 4 or 8 bytes"
             : jumps_out(loop) ? "it can be left early"
                               : NULL;
  if (*problem) return NULL;
  give_default_roles(plan);
  keep_live_scalars(plan, position);
  int levels = 1;
  while (levels < plan->loops.count && can_join(plan, levels) && !shares_private_data(plan, levels)) levels++;
  plan->loops.count = plan->controls.count = levels;
  bool uses_lanes = false;
  FOR_EACH(level, plan->loops) uses_lanes |= find_clause(level->directive, "vector") != NULL;
  if (!uses_lanes) plan_lanes(plan, is_parallel, region);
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
  return *problem ? NULL : plan;
}

// NULL if the statement has no parallel form.
static LoopPlan *plan_parallel(const Region *region, const Position *position, const char **problem) {
  const Stmt *statement = statement_at(position);
  bool is_loop = statement->kind == STMT_DO || statement->kind == STMT_CONCURRENT;
  *problem = NULL;
  if (equal(region->directive->name, "serial")) return NULL;
  if (is_loop && is_parallel(region, statement)) return plan_promised_loop(region, position, problem);
  bool is_array_statement = region->is_kernels && (is_whole_reduction(statement) || statement->kind == STMT_WHERE ||
                                                   statement->kind == STMT_FORALL ||
                                                   (statement->kind == STMT_ASSIGN && statement->left->term->rank));
  return is_array_statement || is_for_us_to_judge(region, statement) ? plan_judged_loop(region, position, problem)
                                                                     : NULL;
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

static bool find_jump(Stmt *statement, void *found) {
  *(bool *)found |= statement->labels.count != 0;
  return true;
}

// The host sees only its own scalars.
static bool host_can_steer(const Region *region, const Stmt *construct) {
  Effects effects = {0};
  add_own_effects(&effects, construct);
  FOR_EACH(branch, construct->branches) add_own_effects(&effects, branch);
  bool can = !effects.obstacle && !find_clause(construct->directive, "private") &&
             !find_clause(construct->directive, "reduction");
  FOR_EACH(access, effects.accesses)
    can &= access.term->kind == TERM_SYMBOL && !access.term->rank && !map_get(&region->shared, access.term->symbol) &&
           !access.term->symbol->is_declared_on_device && !access.term->symbol->owner->is_device &&
           term_space(access.term) == SPACE_HOST;
  // Each part must be complete in itself, with no jump from one to another.
  bool jumps = false;
  walk_statements(construct->body, find_jump, &jumps);
  for (int i = -1; i < construct->branches.count; i++) {
    StmtList body = i < 0 ? construct->body : construct->branches.items[i]->body;
    can &= !jumps_out(&(Stmt){.kind = STMT_BLOCK, .body = body});
  }
  return can && !jumps && (construct->kind == STMT_DO || construct->kind == STMT_IF);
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
    bool is_own =
        term->kind == TERM_SYMBOL && plan->scalars_are_firstprivate && !map_get(&plan->by_address, term->symbol);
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
  scan_loop(plan);
  FOR_EACH(usage, plan->usages) {
    FOR_EACH(clause, region->directive->clauses) {
      FOR_EACH(variable, clause.variables)
        if (equal(clause.name, "reduction") && last_symbol(variable->term) == last_symbol(usage->term))
          map_put(&plan->by_address, last_symbol(usage->term), plan);
    }
  }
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

// In KERNELS a scalar that is present means its copy, though no clause in sight need say so.
static Step *steering_step(const Region *region, Stmt *statement, StepList body) {
  Step *step = NEW(Step, .statement = statement, .body = body);
  Effects effects = {0};
  if (region->is_kernels) add_own_effects(&effects, statement);
  FOR_EACH(access, effects.accesses) {
    Type type = access.term->type;
    if (!access.writes && type.class <= TYPE_LOGICAL && type.class != TYPE_COMPLEX && type.kind <= 8)
      PUSH(step->device_values, access.term);
  }
  return step;
}

static StepList plan_steps(const Region *region, StmtList list, const Position *outer, const Stmt *owner) {
  StepList steps = {0};
  StmtList run = {0};
  FOR_EACH(statement, list) {
    Position here = {list, statement_index, owner, outer};
    const char *problem;
    LoopPlan *plan = plan_parallel(region, &here, &problem);
    bool steers = !plan && host_can_steer(region, statement) &&
                  (has_parallel_part(region, statement->body, &here, statement) ||
                   has_parallel_part(region, statement->branches, &here, statement));
    if (plan) report_launch(statement, plan);
    if (!plan && (problem || statement->kind == STMT_DO))
      report(statement, "offloaded, but in order%s: %s", steers ? " around its inner loops" : " in one thread",
             problem ? problem : "it is not marked as parallel");
    if (!plan && !steers) {
      walk_statements(statement->body, report_serial_loop, NULL);
      walk_statements(statement->branches, report_serial_loop, NULL);
      PUSH(run, statement);
      continue;
    }
    add_serial(region, &steps, run);
    run = (StmtList){0};
    if (plan) {
      add_launch(&steps, plan);
      continue;
    }
    PUSH(steps, steering_step(region, statement, plan_steps(region, statement->body, &here, statement)));
    FOR_EACH(branch, statement->branches)
      PUSH(LAST(steps)->body, steering_step(region, branch, plan_steps(region, branch->body, &here, branch)));
  }
  add_serial(region, &steps, run);
  return steps;
}

// Between launches a firstprivate scalar travels in the host's variable, and a private array in the host's array.
static void find_restored(const Region *region, Offload *offload, StepList steps, Map *seen) {
  FOR_EACH(step, steps) {
    find_restored(region, offload, step->body, seen);
    if (!step->launch) continue;
    FOR_EACH(result, step->launch->results) {
      if (region->is_kernels || map_get(seen, last_symbol(result))) continue;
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
  for (const Position *around = position; around; around = around->outer)
    if (statement_at(around)->kind == STMT_ACC) note_shared(&region, statement_at(around), data_clauses);
  if (jumps_out(&(Stmt){.kind = STMT_BLOCK, .body = directive->body}))
    error_at(span_location(directive->span), "no EXIT, CYCLE, RETURN or GO TO may leave a compute region");
  view_as_device_code(directive->body, true);
  region.is_single_launch = is_one_launch(&region, position);
  Offload *offload = directive->offload =
      NEW(Offload, .steps = plan_steps(&region, directive->body, position, directive), .is_fleeting = true);
  view_as_device_code(directive->body, false);
  if (region.is_single_launch) return;
  find_restored(&region, offload, offload->steps, &(Map){0});
  FOR_EACH(clause, directive->clauses) {
    FOR_EACH(variable, clause.variables)
      if (lists(&clause, " private firstprivate ") && variable->term->rank &&
          root_symbol(variable->term)->form != FORM_ASSUMED_SIZE)
        PUSH(offload->restored, root_term(variable->term));
  }
}
