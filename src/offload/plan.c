// The walk that finds what to offload, and its reports.
#include "offload/internal.h"

#include <stdio.h>

OffloadOptions offload_options;

void report(const Stmt *statement, const char *pattern, ...) {
  if (!offload_options.reports) return;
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

const char *index_names(TermList controls) {
  StringList names = {0};
  FOR_EACH(control, controls) PUSH(names, control->symbol->spelling);
  return join(names, ", ");
}

void report_launch(const Stmt *statement, const LoopPlan *plan) {
  Text roles = {0};
  if (plan->ordered.count)
    text_printf(&roles, "; in order over %s, whose iterations share scratch space", index_names(plan->ordered));
  FOR_EACH(usage, plan->usages) {
    if (usage == plan->reduction) {
      bool is_all =
          statement->kind == STMT_ASSIGN && statement->right->term == plan->intrinsic && !statement->left->term->rank;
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
         plan->controls.count ? index_names(plan->controls) : "its elements", CUFC_LOOP_THREADS, text_string(&roles));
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

static bool is_threaded(const Stmt *statement) {
  return statement->kind == STMT_DIRECTIVE && statement->span.statement->sentinel == SENTINEL_OMP;
}

static bool find_threads(Stmt *statement, void *found) {
  *(bool *)found |= is_threaded(statement);
  return true;
}

bool has_threads(const Unit *unit) {
  bool found = false;
  walk_statements(unit->body, find_threads, &found);
  return found;
}

static void plan_list(StmtList list, const Position *outer, const Stmt *owner, bool is_threaded_unit) {
  FOR_EACH(statement, list) {
    Position here = {list, statement_index, owner, outer};
    if (statement->kind == STMT_KERNEL_LOOP || !(is_executable(statement) || statement->kind == STMT_BRANCH)) continue;
    if (is_compute_region(statement)) {
      warn_of_unset_local(&here);
      plan_compute_region(&here);
      continue;
    }
    if (offload_options.plain && is_threaded_unit && statement->kind == STMT_DO)
      report(statement, "not offloaded: its procedure has OpenMP directives");
    bool is_offloaded = statement->kind == STMT_CONCURRENT
                            ? offload_options.concurrent && offload_concurrent(&here)
                            : offload_options.plain && !is_threaded_unit && offload_plain(&here);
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

void plan_offloading(File *file, const OffloadOptions *wanted) {
  offload_options = *wanted;
  UnitList units = {0};
  FOR_EACH(unit, file->units) plan_unit(unit, &units);
  find_keeping_units(units);
  FOR_EACH(unit, units)
    if (offload_options.plain && unit->keeps_data_on_device) offload_elements(unit);
}
