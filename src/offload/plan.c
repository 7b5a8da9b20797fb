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
  const Nest *nest = context;
  if (statement->kind != STMT_DO && statement->kind != STMT_CONCURRENT) return true;
  const char *how =
      map_get(&nest->parts, statement) ? "in parallel over the 32 threads of a warp" : "in order within each thread";
  FOR_EACH(level, nest->levels)
    if (level.loop == statement) how = "in parallel";
  report(statement, "offloaded with the loop at line %d, %s", span_location(nest->body.items[0]->span).line, how);
  return true;
}

void report_launch(const Stmt *statement, const Nest *nest) {
  if (!offload_options.reports) return;
  report(statement, "offloaded, parallel over %s in blocks of %d threads%s", index_names(nest), CUFC_LOOP_THREADS,
         describe_roles(nest));
  if (!nest->intrinsic) walk_statements(statement->body, report_inner_loop, (void *)nest);
}

void attach_launch(Stmt *statement, Region *region, KernelLoop *launch) {
  PUSH(region->steps, NEW(Step, .launch = launch, .statement = statement));
  check_lifetimes(region);
  region->next = statement->offload;
  statement->offload = region;
}

static bool find_threads(Stmt *statement, void *found) {
  *(bool *)found |= statement->kind == STMT_DIRECTIVE && statement->span.statement->sentinel == SENTINEL_OMP;
  return true;
}

bool has_threads(const Unit *unit) {
  static Map answers;
  bool *found = map_get(&answers, unit);
  if (found) return *found;
  map_put(&answers, unit, found = NEW(bool, false));
  walk_statements(unit->body, find_threads, found);
  return *found;
}

Nest *nest_at(const Dialect *dialect, const Position *position) {
  Nest *nest = new_nest(dialect, position, list_of(statement_at(position)));
  nest->has_onlookers = has_threads(unit_scope(nest->statement->scope)->unit);
  return nest;
}

// What a procedure may offload besides kernel loops.
typedef enum { OFFLOADS_NOTHING, OFFLOADS_IF_ASKED, OFFLOADS_ALL } Latitude;

static bool build(const Position *position, Latitude latitude) {
  Stmt *statement = statement_at(position);
  bool is_loop = statement->kind == STMT_DO || statement->kind == STMT_CONCURRENT;
  if (statement->kind == STMT_KERNEL_LOOP) {
    build_kernel_loop(position);
    return true;
  }
  if (latitude == OFFLOADS_NOTHING) {
    if (is_loop && (offload_options.concurrent || offload_options.openacc))
      report(statement,
             "not offloaded: its procedure is ELEMENTAL or a ROUTINE, so it runs in order in its caller's thread");
    return false;
  }
  if (is_compute_region(statement)) {
    build_compute_region(position);
    return true;
  }
  if (statement->kind == STMT_CONCURRENT) return offload_options.concurrent && build_concurrent(position);
  if (offload_options.plain && latitude == OFFLOADS_IF_ASKED && is_loop)
    report(statement, "not offloaded: its procedure has OpenMP directives");
  bool is_array_syntax = !is_loop && statement->kind != STMT_FORALL && names_device_array(statement);
  return (offload_options.plain || is_array_syntax) && latitude == OFFLOADS_ALL && build_plain(position);
}

static void plan_list(StmtList list, const Position *outer, const Stmt *owner, Latitude latitude) {
  FOR_EACH(statement, list) {
    const Position *here = NEW(Position, list, statement_index, owner, outer); // a nest keeps it
    if (!is_executable(statement) || build(here, latitude)) continue;
    bool is_atomic = statement->kind == STMT_ACC && equal(statement->name, "atomic");
    if (statement->kind == STMT_WHERE || statement->kind == STMT_FORALL || is_atomic) continue;
    plan_list(statement->body, here, statement, latitude);
    plan_list(statement->branches, here, statement, latitude);
  }
}

static void plan_unit(Unit *unit) {
  Symbol *procedure = unit->scope->procedure;
  bool is_routine = offload_options.openacc && is_openacc_routine(unit);
  if (is_routine && !unit->scope->parent) export_routine(procedure);
  // The host compiler inlines these into its own loops, where a launch for each call would never pay.
  bool runs_per_element = is_routine || (procedure && has(procedure, ATTR(ELEMENTAL)));
  plan_list(unit->body, NULL, NULL,
            runs_per_element    ? OFFLOADS_NOTHING
            : has_threads(unit) ? OFFLOADS_IF_ASKED
                                : OFFLOADS_ALL);
}

static void list_host_units(UnitList units, UnitList *all) {
  FOR_EACH(unit, units) {
    if (unit->scope->is_device) continue;
    PUSH(*all, unit);
    list_host_units(unit->units, all);
  }
}

void plan_offloading(File *file, const OffloadOptions *options) {
  offload_options = *options;
  UnitList units = {0};
  list_host_units(file->units, &units);
  find_ieee_users(units);
  FOR_EACH(unit, units) plan_unit(unit);
  if (options->concurrent || options->openacc) find_keeping_units(units);
  FOR_EACH(unit, units)
    if (options->plain && unit->keeps_data_on_device) offload_elements(unit);
}
