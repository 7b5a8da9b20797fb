// DO CONCURRENT under -stdpar.
#include "offload/internal.h"

static bool find_division(Term *term, void *found) {
  bool divides = (term->kind == TERM_BINARY && equal(term->name, "/")) || is_intrinsic(term, "mod") ||
                 is_intrinsic(term, "modulo");
  *(bool *)found |= divides && !fold(operand(term, 1));
  return true;
}

// Whether the limits have the same values at any point of the body, and can be worked out even when none gets there.
static bool has_steady_limits(const Effects *body, Term *control) {
  Effects limits = {0};
  bool may_trap = false;
  for (int i = 0; i < 3; i++) add_term_effects(&limits, operand(control, i));
  walk_term(control, find_division, &may_trap);
  FOR_EACH(access, limits.accesses)
    if (root_symbol(access.term)->owner->is_device || is_written_in(body, root_symbol(access.term))) return false;
  return !limits.obstacle && !may_trap;
}

// Those of a DO CONCURRENT that is all of its body join in.
void add_concurrent_levels(LoopPlan *plan, Stmt *loop) {
  Effects effects = effects_of(loop->body);
  add_indices(plan, loop);
  Stmt *inner = loop->body.count == 1 ? loop->body.items[0] : NULL;
  if (!inner || inner->kind != STMT_CONCURRENT || loop->kind != STMT_CONCURRENT || inner->clauses.count ||
      loop->clauses.count)
    return;
  FOR_EACH(control, inner->exprs)
    if (!has_steady_limits(&effects, control->term)) return;
  add_concurrent_levels(plan, inner);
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

static LoopPlan *start_plan(const Position *position) {
  return NEW(LoopPlan, .statement = statement_at(position), .body = just(position), .maps_host_data = true);
}

static LoopPlan *settle_roles(LoopPlan *plan, const Position *position) {
  scan_loop(plan);
  apply_locality(plan, plan->statement);
  privatize_scratch_arrays(plan, position);
  give_default_roles(plan);
  return plan;
}

// Iterations that share scratch space get the same thread. Returns NULL if no index is left to run in parallel.
static LoopPlan *plan_around_scratch(const LoopPlan *parallel, const Position *position) {
  LoopPlan *plan = start_plan(position), all = {0};
  Effects effects = effects_of(plan->statement->body);
  plan->ordered = find_sharing_indices(parallel);
  add_indices(&all, plan->statement);
  FOR_EACH(control, all.controls) {
    bool is_ordered = false;
    FOR_EACH(ordered, plan->ordered) is_ordered |= ordered == control;
    if (is_ordered && !has_steady_limits(&effects, control)) return NULL;
    if (!is_ordered) add_level(plan, plan->statement, control);
  }
  return plan->controls.count ? settle_roles(plan, position) : NULL;
}

static LoopPlan *plan_serially(const Position *position) {
  LoopPlan *plan = start_plan(position);
  plan->is_serial = true;
  return settle_roles(plan, position);
}

bool offload_concurrent(const Position *position) {
  Stmt *loop = statement_at(position);
  bool uses_device_data = false;
  walk_statements(just(position), find_device_data, &uses_device_data);
  view_as_device_code(just(position), true);
  LoopPlan *plan = start_plan(position);
  add_concurrent_levels(plan, loop);
  const char *sharing = find_shared_scratch(settle_roles(plan, position));
  LoopPlan *safe = sharing ? plan_around_scratch(plan, position) : plan;
  // Under OpenACC the data may well be on the device too.
  if (!safe && (uses_device_data || offload_options.openacc)) safe = plan_serially(position);
  if (safe) plan = safe;
  const char *problem = safe ? find_bypassed_copy(plan) : sharing;
  bool shares_scalars = keep_live_scalars(plan, position);
  if (!sharing) plan_lanes(plan, NULL, NULL);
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
  warn_of_unset_local(position);
  loop->offload = offload;
  step->launch = launch;
  PUSH(offload->steps, step);
  plan->is_serial ? report(loop, "offloaded, but in order in one thread: %s", sharing) : report_launch(loop, plan);
  if (sharing && !offload_options.reports)
    warning_at(span_location(loop->span), "this loop runs %s: %s",
               plan->is_serial ? "in one thread" : format("in parallel only over %s", index_names(plan->controls)),
               sharing);
  return true;
}
