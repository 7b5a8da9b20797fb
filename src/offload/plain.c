// The builder for loops and array statements with no directive. Each stays in the program, and the runtime chooses by
// its cost.
#include "offload/internal.h"

enum { FEWEST_ITERATIONS = 8, FEWEST_ELEMENTS = 64 };

static bool has_too_few_iterations(const Nest *nest) {
  if (nest->shape) return static_size(nest->shape) >= 0 && static_size(nest->shape) < FEWEST_ELEMENTS;
  int64_t product = 1;
  FOR_EACH(level, nest->levels) {
    int64_t first, last;
    bool has_constant_limits =
        fold_integer(operand(level.control, 0), &first) && fold_integer(operand(level.control, 1), &last);
    if (!has_constant_limits || operand(level.control, 2) || last > first + FEWEST_ITERATIONS) return false;
    product *= last < first ? 0 : last - first + 1;
  }
  return nest->levels.count && product < FEWEST_ITERATIONS;
}

const char *add_unpromised_iterations(Nest *nest, Stmt *statement) {
  if (statement->kind == STMT_ASSIGN || statement->kind == STMT_WHERE) return shape_by_statement(nest, statement);
  // With no dependence along any index, it does not matter that FORALL reads all before it assigns.
  if (statement->kind == STMT_FORALL) add_concurrent_levels(nest, statement);
  if (statement->kind == STMT_FORALL) return NULL;
  if (!statement->left) return "it has no index and limits";
  for (Stmt *loop = statement; loop && !find_clause(loop->directive, "seq"); loop = nested_loop(loop))
    add_level(nest, loop, loop->left->term);
  return NULL;
}

static const char *find_problem(Nest *nest) {
  if (unit_scope(nest->statement->scope)->has_entry) return "its procedure has an ENTRY";
  nest->checks_overlap = true;
  const char *problem = plan_nest(nest).text;
  if (problem) return problem;
  if (has_too_few_iterations(nest)) return "it has too few iterations";
  FOR_EACH(access, nest->effects->accesses)
    if (is_device_space(term_space(access.term)) && nest->dialect != &DEVICE_ARRAYS)
      return format("'%s' is device data; use a kernel loop", access.place->symbol->spelling);
  return find_host_tie(nest);
}

static const char *check_launch(const KernelLoop *launch) {
  return launch->nest->dialect->maps_host_data ? check_plain_launch(launch) : NULL;
}

// `problem` is what the builder has found, if anything. Returns whether the nest is offered to the runtime.
static bool offer(Nest *nest, const char *problem) {
  if (computes_on_device_arrays(nest)) nest->dialect = &DEVICE_ARRAYS;
  if (nest->dialect == &DEVICE_ARRAYS ? is_done_by_runtime(nest) : !offload_options.plain) return false;
  if (!problem && nest->dialect == &DEVICE_ARRAYS) problem = check_device_arrays(nest);
  if (!problem) problem = find_problem(nest);
  KernelLoop *launch = problem ? NULL : try_lowering(nest, &problem, check_launch);
  if (launch)
    attach_launch(nest->statement, NEW(Region, .choice = LAUNCH_IF_FASTER, .reduction = nest->intrinsic), launch);
  bool is_element = nest->statement->kind == STMT_ASSIGN && !nest->statement->left->term->rank && !nest->intrinsic;
  if (is_element && launch) report(nest->statement, "offloaded, in one thread, while its arrays are on the device");
  if (!is_element)
    launch ? report_launch(nest->statement, nest) : report(nest->statement, "not offloaded: %s", problem);
  return launch;
}

void build_element(const Position *position) { offer(nest_at(&PLAIN_CODE, position), NULL); }

bool is_large_array(Term *term) {
  return term->rank && is_variable(term) && (static_size(term) < 0 || static_size(term) >= FEWEST_ELEMENTS);
}

typedef struct {
  TermList done;
  bool is_found;
} WorkSearch;

static bool find_array_work(Term *term, void *context) {
  WorkSearch *search = context;
  FOR_EACH(done, search->done)
    if (done == term) return false;
  search->is_found |= is_large_array(term);
  bool is_inquiry = term->kind == TERM_INTRINSIC && term->intrinsic->flags & INQUIRY;
  return !is_designator(term) && !is_inquiry && (term->rank || term->kind != TERM_CALL);
}

// They are computed before the statement, so it must be sure to want them.
static bool offer_reductions(Term *term, void *position) {
  WorkSearch search = {0};
  if (intrinsic_reducer(term) && !fold(term)) walk_term(term, find_array_work, &search);
  if (search.is_found && can_come_first(statement_at(position), term, (TermList){0})) {
    Nest *nest = nest_at(&PLAIN_CODE, position);
    const char *problem = shape_by_reduction(nest, term, term);
    nest->intrinsic = term;
    offer(nest, problem);
  }
  return !search.is_found;
}

// The host works out the bounds of sections for the launch.
static bool offer_outside_subscripts(Term *term, void *position) {
  return !is_designator(term) && offer_reductions(term, position);
}

// The reductions in it come first, and its launch takes their values as it would take variables.
static bool offer_array_statement(const Position *position) {
  Stmt *statement = statement_at(position);
  if (statement->kind == STMT_ASSIGN && !statement->call)
    walk_sure_terms(statement->right->term, offer_outside_subscripts, (void *)position);
  WorkSearch search = {0};
  for (const Region *part = statement->offload; part; part = part->next) PUSH(search.done, part->reduction);
  TermList terms = statement_terms(statement);
  FOR_EACH(term, terms) walk_term(term, find_array_work, &search);
  if (!search.is_found) return false;
  Nest *nest = nest_at(&PLAIN_CODE, position);
  nest->precomputed = search.done;
  return offer(nest, shape_by_statement(nest, statement));
}

static bool may_repeat(const Position *position) {
  for (const Position *at = position; at; at = at->outer)
    if (at->owner && at->owner->kind == STMT_DO) return true;
  return unit_scope(statement_at(position)->scope)->kind != SCOPE_PROGRAM;
}

bool build_plain(const Position *position) {
  Stmt *statement = statement_at(position);
  walk_sure_terms(tested_condition(statement), offer_reductions, (void *)position);
  if (statement->kind == STMT_DO || statement->kind == STMT_FORALL) {
    Nest *nest = nest_at(&PLAIN_CODE, position);
    return offer(nest, add_unpromised_iterations(nest, statement));
  }
  bool assigns = statement->kind == STMT_ASSIGN;
  if (statement->kind == STMT_WHERE || (assigns && statement->left->term->rank)) return offer_array_statement(position);
  if (assigns && !statement->call) walk_sure_terms(statement->right->term, offer_reductions, (void *)position);
  bool is_host_call = statement->kind == STMT_CALL && !statement->chevrons;
  TermList values = is_host_call ? statement_terms(statement) : output_items(statement);
  FOR_EACH(value, values)
    if (may_repeat(position)) walk_sure_terms(value, offer_reductions, (void *)position);
  return false;
}
