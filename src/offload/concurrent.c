// The builder for DO CONCURRENT under -stdpar.
#include "offload/internal.h"

static bool uses_device_data(const Effects *effects) {
  FOR_EACH(access, effects->accesses)
    if (is_device_space(term_space(access.term))) return true;
  return false;
}

// The launch needs an address for each result, and a size for each array.
static bool may_turn_out_impossible(const KernelLoop *launch) {
  FOR_EACH(pushed, launch->pushes) {
    Symbol *last = last_symbol(pushed.term);
    if (last && has_open_end(last)) return true;
    TermList path = pushed.is_outcome ? path_of(pushed.term) : (TermList){0};
    FOR_EACH(part, path)
      if (part->symbol && has(part->symbol, ATTR(OPTIONAL) | ATTR(POINTER) | ATTR(ALLOCATABLE))) return true;
  }
  const Nest *nest = launch->nest;
  // A caller in another file may watch the IEEE state.
  if (unit_scope(nest->statement->scope)->kind != SCOPE_PROGRAM && has_reals(nest)) return true;
  return nest->checks_overlap || nest->checks_stack || nest->effects->prints;
}

// In order, the loop is lowered as any other in device code, and sees to its own clauses.
static Nest *build_in_order(const Dialect *dialect, const Position *position, Obstacle *obstacle) {
  Nest *nest = nest_at(dialect, position);
  nest->promise = PROMISE_CONCURRENT;
  FOR_EACH(clause, nest->statement->clauses) {
    FOR_EACH(variable, clause.variables)
      if (starts_with(clause.name, "local"))
        give_role(nest, variable->term, equal(clause.name, "local") ? ROLE_PRIVATE : ROLE_COPIED, REDUCER_NONE);
  }
  *obstacle = plan_nest(nest);
  return nest;
}

static void report_order(const Stmt *loop, const Nest *nest, const char *reason) {
  if (is_serial(nest))
    report(loop, "offloaded, but in order in one thread: %s", reason);
  else
    report_launch(loop, nest);
  if (offload_options.reports || (!is_serial(nest) && !nest->ordered.count)) return;
  warning_at(span_location(loop->span), "this loop runs %s: %s",
             is_serial(nest) ? "in one thread" : format("in parallel only over %s", index_names(nest)), reason);
}

bool build_concurrent(const Position *position) {
  Stmt *loop = statement_at(position);
  bool must_launch = uses_device_data(effects_of(list_of(loop)));
  const Dialect *dialect = must_launch ? &CONCURRENT_ON_DEVICE : &CONCURRENT_LOOP;
  Nest *nest = nest_at(dialect, position);
  nest->promise = PROMISE_CONCURRENT;
  add_concurrent_levels(nest, loop);
  give_locality(nest, loop);
  Obstacle obstacle = {must_launch ? NULL : find_host_tie(nest), NULL, false};
  if (!obstacle.text) obstacle = plan_nest(nest);
  const char *reason = obstacle.text ? obstacle.text : nest->sharing;
  // Under OpenACC the data may well be on the device too.
  if (obstacle.is_order && (must_launch || offload_options.openacc))
    nest = build_in_order(dialect, position, &obstacle);
  const char *problem = obstacle.text;
  KernelLoop *launch = NULL;
  if (!problem) launch = must_launch ? lower_nest(nest) : try_lowering(nest, &problem, check_copies);
  if (launch && must_launch && nest->checks_overlap) {
    Nest *in_order = build_in_order(dialect, position, &obstacle);
    launch->in_order = obstacle.text ? NULL : lower_nest(in_order);
  }
  Region *region = NEW_ARRAY(Region, 1);
  if (launch && !must_launch && may_turn_out_impossible(launch)) region->choice = LAUNCH_IF_POSSIBLE;
  loop->borrows_copies = offload_options.openacc && !must_launch && (!launch || region->choice != LAUNCH_ALWAYS);
  if (launch) {
    attach_launch(loop, region, launch);
    report_order(loop, nest, reason);
  } else if (problem && must_launch) {
    error_at(span_location(loop->span), "this loop uses device data, but cannot run on the device: %s", problem);
  } else if (problem) {
    report(loop, "not offloaded: %s", problem);
    if (!offload_options.reports) warning_at(span_location(loop->span), "this loop stays on the host: %s", problem);
  }
  return launch || must_launch;
}
