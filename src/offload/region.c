// The builder for OpenACC's compute regions. Each parallel loop nest becomes a launch, each run of statements between
// them becomes a launch of one thread, and sequential constructs around parallel loops run on the host.
#include "offload/region.h"

// In PARALLEL only what stands in the region itself is looked at, so that a sequential loop stays one launch.
static bool is_for_us_to_judge(const Builder *builder, const Position *position) {
  const Stmt *statement = statement_at(position);
  if (find_clause(statement->directive, "seq")) return false;
  bool is_unmarked = position->owner == builder->directive && !statement->directive && !has_inner_directive(statement);
  bool is_left_to_us = find_clause(statement->directive, "auto") || map_get(&builder->single_gang, statement);
  return builder->is_kernels || is_left_to_us || (builder->can_be_split && is_unmarked);
}

// A gang keeps its private arrays throughout the region, so a loop may find there what was set before it.
static void inherit_private_arrays(Nest *nest, const Stmt *region) {
  TermList variables = clause_variables(region, " private ");
  FOR_EACH(variable, variables) {
    const Place *place = place_of(variable);
    AccessList everywhere = accesses_within(effects_of(region->body), place);
    int uses_elsewhere = everywhere.count - accesses_within(nest->effects, place).count;
    if (uses_elsewhere && is_exposed(nest->body, place)) give_role(nest, variable, ROLE_COPIED, REDUCER_NONE);
  }
}

static const char *build_promised(const Builder *builder, Nest *nest, Stmt *loop) {
  const Stmt *region = builder->directive;
  nest->promise = loop->directive ? PROMISE_INDEPENDENT : PROMISE_CONCURRENT;
  if (loop->kind == STMT_CONCURRENT) add_concurrent_levels(nest, loop);
  for (Stmt *level = loop; level && map_get(&nest->promises, level); level = nested_loop(level))
    add_level(nest, level, level->left->term);
  give_locality(nest, loop);
  give_private(nest, loop->directive, true);
  give_reductions(nest, loop->directive);
  give_reductions(nest, region);
  if (!builder->is_single_launch && is_gang_loop(loop)) inherit_private_arrays(nest, region);
  if (builder->is_single_launch || is_gang_loop(loop)) give_private(nest, region, builder->is_single_launch);
  give_inner_private(nest);
  return exits_of(loop).count ? "it can be left early" : NULL;
}

static bool is_whole_reduction(const Stmt *statement) {
  if (statement->kind != STMT_ASSIGN || !is_executable(statement) || statement->call) return false;
  const Term *target = statement->left->term, *value = statement->right->term;
  return intrinsic_reducer(value) && is_plain_scalar(target) && is_variable(target) &&
         same_type(target->type, value->type);
}

static const char *build_judged(Nest *nest, Stmt *statement) {
  if (is_whole_reduction(statement)) return shape_by_reduction(nest, statement->right->term, statement->left->term);
  const char *problem = add_unpromised_iterations(nest, statement);
  give_private(nest, statement->directive, true);
  give_inner_private(nest);
  return problem;
}

// NULL if the statement has no parallel form.
static Nest *build_parallel(const Builder *builder, const Position *position, const char **problem) {
  Stmt *statement = statement_at(position);
  StmtKind kind = statement->kind;
  bool assigns_array = kind == STMT_ASSIGN && is_executable(statement) && statement->left->term->rank;
  bool has_iterations =
      (kind == STMT_DO && statement->left) || kind == STMT_WHERE || kind == STMT_FORALL || assigns_array;
  bool is_judged = (has_iterations || is_whole_reduction(statement)) && is_for_us_to_judge(builder, position);
  *problem = NULL;
  if (builder->is_serial || (!is_promised(builder, statement) && !is_judged)) return NULL;
  Nest *nest = new_region_nest(builder, position, list_of(statement));
  *problem = is_promised(builder, statement) ? build_promised(builder, nest, statement) : build_judged(nest, statement);
  if (!*problem) *problem = plan_nest(nest).text;
  return *problem ? NULL : nest;
}

static bool has_parallel_part(const Builder *builder, const Position *position) {
  const Stmt *owner = statement_at(position);
  StmtList lists[] = {owner->body, owner->branches};
  for (int i = 0; i < COUNT_OF(lists); i++) {
    for (Position here = {lists[i], 0, owner, position}; here.index < lists[i].count; here.index++) {
      const char *problem;
      if (build_parallel(builder, &here, &problem) || has_parallel_part(builder, &here)) return true;
    }
  }
  return false;
}

static KernelLoop *lower_in_order(const Builder *builder, const Position *last, StmtList run) {
  Nest *nest = new_region_nest(builder, last, run);
  nest->promise = PROMISE_INDEPENDENT;
  if (builder->is_single_launch) give_private(nest, builder->directive, true);
  // The other gangs add their shares to this one's.
  bool is_one_of_many = builder->is_single_launch && find_clause(builder->directive, "num_gangs");
  TermList reduced = is_one_of_many ? clause_variables(builder->directive, " reduction ") : (TermList){0};
  FOR_EACH(variable, reduced) is_one_of_many &= is_plain_scalar(variable);
  if (is_one_of_many) give_reductions(nest, builder->directive);
  give_inner_private(nest);
  Obstacle obstacle = plan_nest(nest);
  if (obstacle.text) error_at(span_location(run.items[0]->span), "%s", obstacle.text);
  return obstacle.text ? NULL : lower_nest(nest);
}

// Such as MAXVAL, or a function.
static bool note_array_function(Term *term, void *values) {
  bool takes_array = term->kind == TERM_CALL;
  FOR_EACH(argument, term->operands) takes_array |= argument && argument->rank;
  bool is_function = term->kind == TERM_CALL || (term->kind == TERM_INTRINSIC && !(term->intrinsic->flags & INQUIRY));
  bool is_wanted = is_function && takes_array && !term->rank && is_number(term->type) && !fold(term);
  if (is_wanted) PUSH(*(TermList *)values, term);
  return !is_wanted;
}

static Step *launch_step(const Builder *builder, Nest *nest) {
  Step *step = NEW(Step, .launch = lower_nest(nest), .statement = nest->statement);
  if (step->launch && nest->checks_overlap)
    step->launch->in_order = lower_in_order(builder, &nest->position, nest->body);
  // The launch cannot see what lies behind a component.
  if (step->launch && step->launch->in_order && step->launch->follows_pointers) step->launch = step->launch->in_order;
  Effects limits = {0};
  FOR_EACH(level, nest->levels)
    for (int i = 0; i < 3; i++) add_term_effects(&limits, operand(level.control, i));
  if (nest->shape) add_subscripts(&limits, nest->shape);
  FOR_EACH(access, limits.accesses) {
    Term *term = access.term;
    bool is_own = nest->dialect->owns_scalars && term->kind == TERM_SYMBOL && !is_shared(builder, access.place) &&
                  !is_indirect_scalar(term);
    bool is_host_scalar = !term->rank && !is_device_space(term_space(term)) && can_fetch(access);
    if (is_host_scalar && !is_own && !map_get(&builder->counters, access.place)) PUSH(step->device_values, term);
  }
  FOR_EACH(level, nest->levels) walk_term(level.control, note_array_function, &step->device_values);
  if (nest->shape) walk_term(nest->shape, note_array_function, &step->device_values);
  return step;
}

// Of the statements from `first` up to the position.
static void add_run(const Builder *builder, StepList *steps, int first, Position end) {
  StmtList run = {0};
  bool does_something = false;
  for (int i = first; i < end.index; i++) {
    Stmt *statement = end.list.items[i];
    if (run.count || is_executable(statement)) PUSH(run, statement);
    does_something |= is_executable(statement) && statement->kind != STMT_CONTINUE;
  }
  end.index--;
  if (run.count && does_something)
    PUSH(*steps, NEW(Step, .launch = lower_in_order(builder, &end, run),
                     .statement = builder->is_single_launch ? builder->directive : run.items[0]));
}

static bool report_serial_loop(Stmt *statement, void *unused) {
  (void)unused;
  if (statement->kind == STMT_DO || statement->kind == STMT_CONCURRENT)
    report(statement, "offloaded, but in order in one thread, like the construct around it");
  return true;
}

static void report_order(const Builder *builder, Stmt *statement, const char *problem, bool is_steered) {
  if (!problem && has_one_thread(builder->directive, statement)) problem = "its gangs, workers or vectors number 1";
  if (!problem && map_get(&builder->single_gang, statement)) problem = "it runs as a single gang";
  if (!problem && statement->kind == STMT_DO) problem = "it is not marked as parallel";
  if (problem)
    report(statement, "offloaded, but in order%s: %s", is_steered ? " around its inner loops" : " in one thread",
           problem);
  if (is_steered) return;
  walk_statements(statement->body, report_serial_loop, NULL);
  walk_statements(statement->branches, report_serial_loop, NULL);
}

static StepList steps_within(Builder *builder, const Position *position);

static Step *steer(Builder *builder, const Position *position) {
  Stmt *construct = statement_at(position);
  Step *step = steering_step(builder, construct);
  const Place *counter =
      construct->kind == STMT_DO && construct->left ? variable_place(construct->left->term->symbol) : NULL;
  if (counter) map_put(&builder->counters, counter, construct);
  step->body = steps_within(builder, position);
  if (counter) map_put(&builder->counters, counter, NULL);
  for (int i = 0; i < construct->branches.count; i++) {
    PUSH(step->body, steer(builder, NEW(Position, construct->branches, i, construct, position)));
    LAST(step->body)->is_case = construct->kind == STMT_SELECT_CASE;
  }
  return step;
}

static StepList steps_within(Builder *builder, const Position *position) {
  const Stmt *owner = statement_at(position);
  StepList steps = {0};
  int first = 0; // of the statements that are yet to get a launch
  FOR_EACH(statement, owner->body) {
    Position here = {owner->body, statement_index, owner, position};
    const char *problem;
    Nest *nest = build_parallel(builder, &here, &problem);
    bool is_steered = !nest && !map_get(&builder->single_gang, statement) && host_can_steer(builder, statement) &&
                      has_parallel_part(builder, &here);
    nest ? report_launch(statement, nest) : report_order(builder, statement, problem, is_steered);
    if (!nest && !is_steered) continue;
    add_run(builder, &steps, first, here);
    PUSH(steps, nest ? launch_step(builder, nest) : steer(builder, &here));
    first = statement_index + 1;
  }
  add_run(builder, &steps, first, (Position){owner->body, owner->body.count, owner, position});
  return steps;
}

// Between launches a firstprivate scalar travels in the host's variable, and a private array in the host's array.
static void find_restored(const Builder *builder, Region *region, StepList steps, Map *seen) {
  FOR_EACH(step, steps) {
    find_restored(builder, region, step->body, seen);
    if (!step->launch) continue;
    FOR_EACH(binding, step->launch->nest->bindings) {
      const Place *place = place_of(binding.term);
      bool is_own = binding.role == ROLE_LAST ||
                    (binding.role == ROLE_REDUCTION && is_in_clause(builder->directive, OWN_CLAUSES, place));
      if (!is_own || is_declared_in(effects_of(builder->directive->body), root_symbol(binding.term)) ||
          map_get(seen, place))
        continue;
      map_put(seen, place, region);
      PUSH(region->restored, binding.term);
    }
  }
}

static bool is_one_launch(const Builder *builder, const Position *position) {
  const Stmt *directive = builder->directive;
  const char *problem;
  int executable = 0, last = 0;
  FOR_EACH(statement, directive->body) {
    executable += is_executable(statement);
    if (is_executable(statement)) last = statement_index;
  }
  bool is_one_nest =
      executable == 1 && build_parallel(builder, &(Position){directive->body, last, directive, position}, &problem);
  return is_one_nest || !has_parallel_part(builder, position);
}

void build_compute_region(const Position *position) {
  Stmt *directive = statement_at(position);
  Builder builder = {.directive = directive,
                     .is_kernels = equal(directive->name, "kernels"),
                     .is_serial = equal(directive->name, "serial")};
  TermList own = clause_variables(directive, OWN_CLAUSES);
  builder.can_be_split = !own.count;
  FOR_EACH(access, effects_of(directive->body)->accesses)
    builder.can_be_split &= !access.reassociates || access.is_assigned;
  FOR_EACH(statement, directive->body) builder.is_serial |= can_be_left(list_of(statement));
  if (can_be_left(directive->body))
    error_at(span_location(directive->span), "no EXIT, CYCLE, RETURN or GO TO may leave a compute region");
  note_shared(&builder, position);
  if (!builder.is_kernels && !builder.is_serial) find_single_gang_loops(&builder);
  builder.is_single_launch = is_one_launch(&builder, position);
  Region *region = directive->offload = NEW(Region, .steps = steps_within(&builder, position), .is_fleeting = true);
  Nest *others = nest_of_other_gangs(&builder, position);
  const char *problem = others ? plan_nest(others).text : NULL;
  if (problem)
    error_at(span_location(directive->span), "each gang runs the statements outside the loops, but %s", problem);
  if (others && !problem) PUSH(region->other_gangs, launch_step(&builder, others));
  if (builder.is_single_launch) return;
  if (!builder.is_kernels) find_restored(&builder, region, region->steps, &(Map){0});
  FOR_EACH(variable, own)
    if (variable->rank && root_symbol(variable)->form != FORM_ASSUMED_SIZE) PUSH(region->restored, root_term(variable));
}
