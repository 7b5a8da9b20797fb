// Loops and array statements with no directive. Each stays in the program, and the runtime chooses by its cost.
#include "offload/internal.h"

enum { GUESSED_TRIPS = 8, FEWEST_ITERATIONS = 8, FEWEST_ELEMENTS = 64 };

typedef struct {
  const Effects *nest;
  bool is_known;
} Guess;

// Whether the host can safely compute it before the loop, even if the loop never would.
static bool check_simple(Term *term, void *context) {
  Guess *guess = context;
  bool is_scalar = term->kind == TERM_SYMBOL && !term->symbol->owner->is_device && !term->rank &&
                   !has(term->symbol, ATTR(OPTIONAL) | ATTR(POINTER) | ATTR(ALLOCATABLE)) &&
                   !is_written_in(guess->nest, term->symbol);
  bool is_arithmetic =
      term->kind == TERM_PAREN || term->kind == TERM_UNARY || (term->kind == TERM_BINARY && !equal(term->name, "/"));
  guess->is_known &= fold(term) || is_scalar || is_arithmetic;
  return !fold(term);
}

static const char *trips_text(const Term *control) {
  const char *span = format("@real((%s) - (%s), 4)", term_text(operand(control, 1)), term_text(operand(control, 0)));
  return format("@max(%s%s + 1.0_4, 0.0_4)", span,
                operand(control, 2) ? format(" / @real(%s, 4)", term_text(operand(control, 2))) : "");
}

static const char *work_text(const LoopPlan *plan, const Effects *nest, StmtList list) {
  Effects own = {.operations = 1};
  StringList addends = {0};
  FOR_EACH(statement, list) {
    if (statement->kind == STMT_FORALL && statement == plan->statement) {
      Text product = {0};
      FOR_EACH(control, plan->controls) text_printf(&product, "%s * ", trips_text(control));
      PUSH(addends, format("%s%d", product.data, nest->operations));
      continue;
    }
    if (statement->kind != STMT_DO) {
      own.operations += effects_of((StmtList){&statement, 1, 1}).operations;
      continue;
    }
    Guess guess = {nest, statement->left != NULL};
    for (int i = 0; i < 3 && statement->left; i++) walk_term(operand(statement->left->term, i), check_simple, &guess);
    FOR_EACH(loop, plan->loops) guess.is_known |= loop == statement;
    PUSH(addends,
         format("%s * (%s)",
                statement->left && guess.is_known ? trips_text(statement->left->term) : format("%d", GUESSED_TRIPS),
                work_text(plan, nest, statement->body)));
  }
  PUSH(addends, format("%d", own.operations));
  return join(addends, " + ");
}

static int64_t constant_iterations(const LoopPlan *plan) {
  if (plan->is_serial) return -1;
  if (plan->shape) return static_size(plan->shape);
  int64_t product = 1;
  FOR_EACH(control, plan->controls) {
    int64_t first, last;
    if (!fold_integer(operand(control, 0), &first) || !fold_integer(operand(control, 1), &last) ||
        operand(control, 2) || last > first + FEWEST_ITERATIONS)
      return -1;
    product *= last < first ? 0 : last - first + 1;
  }
  return product;
}

static bool find_transfer_in_flight(Stmt *statement, void *written) {
  const Term *call = statement->kind == STMT_CALL ? statement->left->term : NULL;
  const char *name = call && statement->left->left->kind == EXPR_NAME ? statement->left->left->text : "";
  if (!starts_with(name, "mpi_i") && !(starts_with(name, "mpi_") && strstr(name, "_init"))) return true;
  FOR_EACH(actual, call->operands)
    if (actual && is_designator(actual) && !strstr(name, "send")) map_put(written, root_symbol(actual), statement);
  return true;
}

// Old programs also declare a dummy as x(2) whatever its length. One of two elements would not be run through.
static bool seems_overrun(const Survey *survey, const Term *term) {
  TermList path = path_of(term);
  Symbol *array = root_symbol(term);
  Term *subscript = path.count > 1 && path.items[1]->kind == TERM_SUBSCRIPT ? LAST(path.items[1]->operands) : NULL;
  const Unknown *span = subscript ? map_get(&survey->spans, subscript) : NULL;
  if (!span) return false;
  int64_t value, lower, upper;
  bool is_within = constant_bounds(array, array->rank - 1, &lower, &upper) &&
                   is_constant_polynomial(extreme_of(span->most, true, span->outer, NULL), &value) && value <= upper;
  if (is_within || !has_constant_shape(array)) return false;
  Polynomial rest, slope = survey->index ? slope_of(span->most, survey->index, &rest) : NULL;
  bool runs_through = is_constant_polynomial(slope, &value) && value;
  return is_open_common(array) || (array->is_dummy && declared_size(array) <= 2 && runs_through);
}

static const char *check_data(const Survey *survey, const Scope *scope) {
  Map received = {0};
  walk_statements(unit_scope((Scope *)scope)->unit->body, find_transfer_in_flight, &received);
  FOR_EACH(access, survey->effects->accesses) {
    const Symbol *root = root_symbol(access.term);
    const Symbol *last = last_symbol(access.term);
    if (is_device_space(term_space(access.term)) && !root->owner->is_device)
      return format("'%s' is device data; use a kernel loop", last->spelling);
    if (access.writes && root->rank && map_get(&received, root))
      return format("MPI may be receiving into '%s', and the copy back would overwrite that", root->spelling);
    if (!has_false_size(root_symbol(access.term)) && seems_overrun(survey, access.term))
      return format("'%s' seems to be longer than it is declared; declare its size", root->spelling);
  }
  return NULL;
}

// An assignment to a whole allocatable may allocate it anew, which is the host's business.
static const char *shape_condition(const LoopPlan *plan) {
  const Stmt *statement = plan->array_statement;
  const Term *target = statement && statement->kind == STMT_ASSIGN ? statement->left->term : NULL;
  if (!target || !whole_symbol(target) || !has(target->symbol, ATTR(ALLOCATABLE))) return NULL;
  const char *condition = format("@allocated(%s)", term_text(target));
  return plan->other_shape ? format("%s\n.not. @any(@shape(%s) /= @shape(%s))", condition, term_text(target),
                                    term_text(plan->other_shape))
                           : condition;
}

// The limits of an inner loop may mean nothing, or divide by zero, unless the loops around it run.
static StringList entry_tests(const LoopPlan *plan) {
  StringList tests = {0};
  for (int i = 0; i + 1 < plan->controls.count && plan->statement->kind == STMT_DO; i++) {
    const Term *control = plan->controls.items[i];
    const char *first = term_text(operand(control, 0)), *last = term_text(operand(control, 1));
    const char *step = operand(control, 2) ? term_text(operand(control, 2)) : NULL;
    PUSH(tests, step ? format("((%s) - (%s) + (%s)) / (%s) > 0", last, first, step, step)
                     : format("(%s) >= (%s)", last, first));
  }
  return tests;
}

static const char *plan_statement(const Position *position, LoopPlan *plan) {
  Stmt *statement = statement_at(position);
  if (plan->is_serial) {
    scan_loop(plan);
    if (statement->left->term->kind == TERM_SYMBOL) give_role(plan, statement->left->term, ROLE_RESULT, NULL);
    return NULL;
  }
  if (statement->kind == STMT_DO)
    return statement->left ? plan_independent_loop(plan, position) : "it has no index and limits";
  if (statement->kind == STMT_FORALL) return plan_forall(plan, statement);
  const char *problem = plan_array_statement(plan, statement);
  bool may_reshape = !problem && shape_condition(plan) && statement->right->term->rank && !plan->other_shape;
  return may_reshape ? "it may give its variable another shape" : problem;
}

// For the statement, or for `offload->reduction` in it.
static const char *try_plain(const Position *position, LoopPlan *plan, Offload *offload) {
  Stmt *statement = statement_at(position);
  if (unit_scope(statement->scope)->has_entry) return "its procedure has an ENTRY";
  const char *problem = offload->reduction ? plan_reduction(plan, offload->reduction, offload->reduction)
                                           : plan_statement(position, plan);
  if (problem) return problem;
  int64_t iterations = constant_iterations(plan);
  if (iterations >= 0 && iterations < (plan->shape ? FEWEST_ELEMENTS : FEWEST_ITERATIONS))
    return "it has too few iterations";
  Effects effects = offload->reduction ? (Effects){0} : effects_of(plan->body);
  add_term_effects(&effects, offload->reduction);
  const Survey *survey = plan->shape || plan->is_serial ? survey_array_statement(&effects, plan->body)
                                                        : survey_loop(&effects, statement, plan->controls.items[0]);
  ReachList reaches = {0};
  const Symbol *unsized = find_reaches(survey, &reaches);
  if (unsized)
    return format("'%s' is assumed-size, and cufc cannot tell how much of it to copy; declare its last bound",
                  unsized->spelling);
  problem = check_data(survey, statement->scope);
  if (!problem) problem = find_unset_local(offload->reduction ? (StmtList){0} : plan->body, offload->reduction);
  KernelLoop *launch = problem ? NULL : try_lowering(plan, &problem, check_plain_launch);
  if (!launch) return problem;
  PUSH(offload->steps, NEW(Step, .launch = launch, .statement = statement, .reaches = reaches));
  offload->condition = shape_condition(plan);
  offload->other_shape = offload->condition ? plan->other_shape : NULL;
  offload->entry_tests = entry_tests(plan);
  offload->work = plan->shape ? format("@real(@size(%s, kind=8), 4) * %d", term_text(plan->shape), effects.operations)
                              : work_text(plan, &effects, plan->body);
  FOR_EACH(control, plan->controls)
    if (statement->kind == STMT_DO)
      PUSH(offload->live_controls, is_live_after(position, control->symbol) ? control : NULL);
  return NULL;
}

static bool offer(const Position *position, Term *reduction) {
  Stmt *statement = statement_at(position);
  LoopPlan *plan =
      NEW(LoopPlan, .statement = statement, .body = just(position), .maps_host_data = true, .may_decline = true);
  Offload *offload = NEW(Offload, .reduction = reduction, .next = statement->offload);
  if (!reduction) view_as_device_code(plan->body, true);
  const char *problem = try_plain(position, plan, offload);
  if (!reduction) view_as_device_code(plan->body, false);
  problem ? report(statement, "not offloaded: %s", problem) : report_launch(statement, plan);
  if (!problem) statement->offload = offload;
  return !problem;
}

void offload_element(const Position *position) {
  Stmt *statement = statement_at(position);
  LoopPlan *plan = NEW(LoopPlan, .statement = statement, .body = just(position), .is_serial = true,
                       .maps_host_data = true, .may_decline = true);
  Offload *offload = NEW_ARRAY(Offload, 1);
  if (try_plain(position, plan, offload)) return;
  check_lifetimes(statement->offload = offload);
  report(statement, "offloaded, in one thread, while its arrays are on the device");
}

bool is_large_array(Term *term) {
  return term->rank && is_variable(term) && (static_size(term) < 0 || static_size(term) >= FEWEST_ELEMENTS);
}

static bool find_array_work(Term *term, void *found) {
  *(bool *)found |= is_large_array(term);
  return !is_designator(term) && !(term->kind == TERM_INTRINSIC && term->intrinsic->flags & INQUIRY) &&
         (term->rank || term->kind != TERM_CALL);
}

// They are computed before the statement, so it must be sure to want them.
static bool offer_reductions(Term *term, void *position) {
  bool is_large = false;
  if (reduction_operation(term) && !fold(term)) walk_term(term, find_array_work, &is_large);
  if (is_large && can_come_first(statement_at(position), term, (TermList){0})) offer(position, term);
  return !is_large;
}

// The host works out the bounds of sections for the launch.
static bool offer_outside_subscripts(Term *term, void *position) {
  return !is_designator(term) && offer_reductions(term, position);
}

static Term variable_for(const Term *reduction, Scope *scope) {
  Symbol *variable =
      NEW(Symbol, .kind = SYMBOL_VARIABLE, .name = name_of(reduction->intrinsic->name),
          .spelling = term_text(reduction), .owner = unit_scope(scope), .is_complete = true, .type = reduction->type);
  return (Term){
      .kind = TERM_SYMBOL, .type = reduction->type, .source = reduction->source, .scope = scope, .symbol = variable};
}

// The reductions in it come first, and its launch takes their values as it would take variables.
static bool offer_array_statement(const Position *position) {
  Stmt *statement = statement_at(position);
  if (statement->kind == STMT_ASSIGN && !statement->call)
    walk_sure_terms(statement->right->term, offer_outside_subscripts, (void *)position);
  const Offload *reductions = statement->offload;
  Map originals = {0};
  for (const Offload *part = reductions; part; part = part->next) {
    map_put(&originals, part, arena_copy(part->reduction, sizeof(Term)));
    *part->reduction = variable_for(part->reduction, statement->scope);
  }
  bool is_large = false;
  TermList terms = statement_terms(statement);
  FOR_EACH(term, terms) walk_term(term, find_array_work, &is_large);
  bool is_offloaded = is_large && offer(position, NULL);
  for (const Offload *part = reductions; part; part = part->next) *part->reduction = *(Term *)map_get(&originals, part);
  return is_offloaded;
}

bool may_repeat(const Position *position) {
  for (const Position *at = position; at; at = at->outer)
    if (at->owner && at->owner->kind == STMT_DO) return true;
  return unit_scope(statement_at(position)->scope)->kind != SCOPE_PROGRAM;
}

bool offload_plain(const Position *position) {
  Stmt *statement = statement_at(position);
  walk_sure_terms(tested_condition(statement), offer_reductions, (void *)position);
  if (statement->kind == STMT_DO || statement->kind == STMT_FORALL) return offer(position, NULL);
  bool assigns = statement->kind == STMT_ASSIGN && is_executable(statement);
  if (assigns && !statement->left->term->rank && !statement->call)
    walk_sure_terms(statement->right->term, offer_reductions, (void *)position);
  TermList values =
      statement->kind == STMT_CALL && !statement->chevrons ? statement_terms(statement) : output_items(statement);
  FOR_EACH(value, values)
    if (may_repeat(position)) walk_sure_terms(value, offer_reductions, (void *)position);
  return (statement->kind == STMT_WHERE || (assigns && statement->left->term->rank)) && offer_array_statement(position);
}
