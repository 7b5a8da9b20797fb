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

static const char *check_data(const Effects *effects, const Scope *scope) {
  Map received = {0};
  walk_statements(unit_scope((Scope *)scope)->unit->body, find_transfer_in_flight, &received);
  FOR_EACH(access, effects->accesses) {
    const Symbol *root = root_symbol(access.term);
    const Symbol *last = last_symbol(access.term);
    if (is_device_space(term_space(access.term)) && !root->owner->is_device)
      return format("'%s' is device data; use a kernel loop", last->spelling);
    if (root->form == FORM_ASSUMED_SIZE)
      return format("'%s' is assumed-size, so cufc cannot tell how much of it to copy; declare its last bound",
                    root->spelling);
    if (access.writes && root->rank && map_get(&received, root))
      return format("MPI may be receiving into '%s', and the copy back would overwrite that", root->spelling);
  }
  return NULL;
}

static void describe_array_statement(Offload *offload, const LoopPlan *plan, const Effects *effects) {
  const Term *target = plan->array_statement->left->term;
  offload->work = format("@real(@size(%s, kind=8), 4) * %d", term_text(plan->shape), effects->operations);
  if (!target->rank) {
    Name operation = ((Usage *)map_get(&plan->by_symbol, last_symbol(target)))->operation;
    const char *name = term_text(target);
    offload->start = equal(operation, "+")
                         ? format("%s = 0", name)
                         : format("%s = %s@huge(%s)%s", name, equal(operation, "max") ? "-" : "", name,
                                  equal(operation, "max") && target->type.class == TYPE_INTEGER ? " - 1" : "");
  }
  if (!whole_symbol(target) || !has(target->symbol, ATTR(ALLOCATABLE))) return;
  offload->condition = format("@allocated(%s)", term_text(target));
  if (target->rank && plan->other_shape)
    offload->condition = format("%s\n.not. @any(@shape(%s) /= @shape(%s))", offload->condition, term_text(target),
                                term_text(plan->other_shape));
}

static const char *try_plain(const Position *position, LoopPlan *plan) {
  Stmt *statement = statement_at(position);
  const Scope *unit = unit_scope(statement->scope);
  if (unit->has_entry) return "its procedure has an ENTRY";
  if (statement->kind == STMT_DO && !statement->left) return "it has no index and limits";
  const char *problem =
      statement->kind == STMT_DO ? plan_independent_loop(plan, position) : plan_array_statement(plan, statement);
  if (problem) return problem;
  const Symbol *whole = plan->shape && statement->left->term->rank ? whole_symbol(statement->left->term) : NULL;
  if (whole && has(whole, ATTR(ALLOCATABLE)) && statement->right->term->rank && !plan->other_shape)
    return "it may give its variable another shape";
  int64_t iterations = constant_iterations(plan);
  if (iterations >= 0 && iterations < (plan->shape ? FEWEST_ELEMENTS : FEWEST_ITERATIONS))
    return "it has too few iterations";
  Effects effects = effects_of(plan->body);
  KernelLoop *launch = NULL;
  problem = check_data(&effects, statement->scope);
  if (!problem) launch = try_lowering(plan, &problem, check_captures);
  if (!launch) return problem;
  Offload *offload = statement->offload = NEW_ARRAY(Offload, 1);
  PUSH(offload->steps, NEW(Step, .launch = launch, .statement = statement));
  if (plan->shape) describe_array_statement(offload, plan, &effects);
  if (!plan->shape) offload->work = work_text(plan, &effects, plan->body);
  FOR_EACH(control, plan->controls)
    PUSH(offload->live_controls, is_live_after(position, control->symbol) ? control : NULL);
  return NULL;
}

static bool find_array_work(Term *term, void *found) {
  *(bool *)found |= term->rank && is_variable(term) && (static_size(term) < 0 || static_size(term) >= FEWEST_ELEMENTS);
  return !is_designator(term) && !(term->kind == TERM_INTRINSIC && term->intrinsic->flags & INQUIRY) &&
         (term->rank || term->kind != TERM_CALL);
}

bool offload_plain(const Position *position) {
  Stmt *statement = statement_at(position);
  bool is_candidate = statement->kind == STMT_DO;
  TermList terms =
      statement->kind == STMT_ASSIGN && is_executable(statement) ? statement_terms(statement) : (TermList){0};
  FOR_EACH(term, terms) walk_term(term, find_array_work, &is_candidate);
  if (!is_candidate) return false;
  LoopPlan *plan =
      NEW(LoopPlan, .statement = statement, .body = just(position), .maps_host_data = true, .may_decline = true);
  view_as_device_code(plan->body, true);
  const char *problem = try_plain(position, plan);
  view_as_device_code(plan->body, false);
  problem ? report(statement, "not offloaded: %s", problem) : report_launch(statement, plan);
  return !problem;
}
