// DO CONCURRENT under -stdpar.
#include "offload/internal.h"

static bool find_division(Term *term, void *found) {
  bool divides = (term->kind == TERM_BINARY && equal(term->name, "/")) || is_intrinsic(term, "mod") ||
                 is_intrinsic(term, "modulo");
  *(bool *)found |= divides && !fold(operand(term, 1));
  return true;
}

// Those of a DO CONCURRENT that is all of its body join in, if its limits can be worked out even when none gets there.
void add_concurrent_levels(LoopPlan *plan, Stmt *loop) {
  Effects effects = effects_of(loop->body);
  add_indices(plan, loop);
  Stmt *inner = loop->body.count == 1 ? loop->body.items[0] : NULL;
  if (!inner || inner->kind != STMT_CONCURRENT || loop->kind != STMT_CONCURRENT || inner->clauses.count ||
      loop->clauses.count)
    return;
  Effects limits = {0};
  bool may_trap = false;
  FOR_EACH(control, inner->exprs) {
    for (int i = 0; i < 3; i++) add_term_effects(&limits, operand(control->term, i));
    walk_term(control->term, find_division, &may_trap);
  }
  FOR_EACH(access, limits.accesses)
    if (root_symbol(access.term)->owner->is_device || is_written_in(&effects, root_symbol(access.term))) return;
  if (!limits.obstacle && !may_trap) add_concurrent_levels(plan, inner);
}

static bool find_device_data(Stmt *statement, void *found) {
  Effects effects = {0};
  add_own_effects(&effects, statement);
  FOR_EACH(access, effects.accesses) *(bool *)found |= is_device_space(term_space(access.term));
  return true;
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

bool offload_concurrent(const Position *position) {
  Stmt *loop = statement_at(position);
  bool uses_device_data = false;
  walk_statements(just(position), find_device_data, &uses_device_data);
  view_as_device_code(just(position), true);
  LoopPlan *plan = plan_concurrent(position, false);
  const char *sharing = find_shared_scratch(plan);
  // Under OpenACC the data may well be on the device too.
  if (sharing && (uses_device_data || offload_options.openacc)) plan = plan_concurrent(position, true);
  const char *problem = sharing && !plan->is_serial ? sharing : find_bypassed_copy(plan);
  bool shares_scalars = keep_live_scalars(plan, position);
  if (!plan->is_serial) plan_lanes(plan, NULL, NULL);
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
  loop->borrows_copies = offload_options.openacc && (!launch || offload->may_decline);
  if (!launch) {
    if (problem) report(loop, "not offloaded: %s", problem);
    if (problem && !offload_options.reports)
      warning_at(span_location(loop->span), "this loop stays on the host: %s", problem);
    return false;
  }
  loop->offload = offload;
  step->launch = launch;
  PUSH(offload->steps, step);
  plan->is_serial ? report(loop, "offloaded, but in order in one thread: %s", sharing) : report_launch(loop, plan);
  if (plan->is_serial && !offload_options.reports)
    warning_at(span_location(loop->span), "this loop runs in one thread: %s", sharing);
  return true;
}
