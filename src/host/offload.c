// Launches in place of offloaded statements.
#include "host/copies.h"

static const char *lane_limits(const KernelLoop *launch) {
  enum { FEWEST_TRIPS = 10 }; // about where the two take equally long on an H100
  StringList tests = {0};
  FOR_EACH(control, launch->lane_loops)
    PUSH(tests,
         format("(%s) - (%s) >= %d", text_of(operand(control, 1)), text_of(operand(control, 0)), FEWEST_TRIPS - 1));
  return tests.count ? format("1, @merge(32, 1, %s), 1", join(tests, " .or. ")) : "1, 32, 1";
}

static const char *limits_of(const KernelLoop *launch) {
  StringList limits = {0};
  if (launch->has_lanes) PUSH(limits, lane_limits(launch));
  for (int i = launch->controls.count - 1; i >= 0; i--)
    for (int k = 0; k < 3; k++) {
      Term *limit = operand(launch->controls.items[i], k);
      read_value(limit);
      PUSH(limits, limit ? text_of(limit) : "1");
    }
  if (launch->shape) name_object(launch->shape);
  for (int i = 1; launch->shape && i <= launch->shape->rank; i++)
    PUSH(limits, format("1, @max(@size(%s, %d, 8), %d_8), 1", text_of(launch->shape), i, launch->runs_if_empty));
  return limits.count ? long_array(limits) : "[1_8, 1_8, 1_8]";
}

static bool is_local_number(const Term *term) {
  const Symbol *symbol = term->kind == TERM_SYMBOL && !term->rank && is_number(term->type) ? term->symbol : NULL;
  return symbol && symbol->owner->kind != SCOPE_MODULE && !symbol->is_dummy && !symbol->storage && !symbol->selector &&
         !symbol->cray_pointer && !is_half(term->type) && term_space(term) == SPACE_HOST &&
         !has(symbol, ATTR(POINTER) | ATTR(ALLOCATABLE) | ATTR(TARGET)) && !has_associate_name(work->scope, symbol);
}

// With `results`, local scalars go as copies: once it has given out a variable's address, the host compiler no longer
// keeps it in a register. The list receives the assignments that bring them back. `reduced` receives the value of an
// intrinsic that the launch computes.
static const char *push_arguments(const KernelLoop *launch, StringList *results, const char *reduced) {
  const char *limits = limits_of(launch);
  if (launch->waits) before("call @wait(%s)", call_site());
  FOR_EACH(pushed, launch->pushes)
    if (is_designator(pushed.term)) name_object(pushed.term);
  FOR_EACH(pushed, launch->pushes) prepare_for_runtime(pushed.term);
  FOR_EACH(pushed, launch->pushes) {
    if (!is_designator(pushed.term)) {
      push_term(pushed.term, pushed.is_outcome ? reduced : text_of(pushed.term), false);
      continue;
    }
    const char *text = format(pushed.is_length ? "@len(%s, 8)" : "%s", text_of(pushed.term));
    if (results && is_local_number(pushed.term)) {
      text = new_scalar(type_text(pushed.term->type));
      before("%s = %s", text, text_of(pushed.term));
      if (pushed.is_outcome) PUSH(*results, format("%s = %s", text_of(pushed.term), text));
    }
    int guards = launch->maps_host_data ? open_guards(pushed.term, pushed.is_length) : 0;
    if (pushed.is_length)
      push_argument(copied(text, type_of(TYPE_INTEGER, 8), 0), type_of(TYPE_INTEGER, 8), NULL);
    else
      push_term(pushed.term, text, pushed.with_bounds);
    while (guards--) before("else\ncall @push()\nend if");
  }
  return format("%s, %s", c_function(launch->finder), limits);
}

const char *prepare_launch(const KernelLoop *launch) { return push_arguments(launch, NULL, NULL); }

static bool note_subscripts(Term *term, void *effects) {
  if (is_designator(term)) add_subscripts(effects, term);
  return !is_designator(term);
}

static void ask_for_limits(const Offload *offload) {
  const KernelLoop *launch = offload->steps.items[0]->launch;
  Effects effects = {0};
  walk_term(offload->other_shape, note_subscripts, &effects);
  FOR_EACH(control, launch->controls)
    for (int i = 0; i < 3; i++) add_term_effects(&effects, operand(control, i));
  if (launch->shape) add_subscripts(&effects, launch->shape);
  FOR_EACH(pushed, launch->pushes)
    if (is_designator(pushed.term)) add_subscripts(&effects, pushed.term);
  if (is_keeping(work->scope)) ask_for(&effects);
}

// The host does not ask before it changes the pointers and allocations in an object, or uses a scalar. One that is
// taken for managed goes by address, and may yet be any scalar of the host's.
static bool is_used_unasked(const Term *term) {
  if (term_space(term) == SPACE_MANAGED) return !term->rank && !term->type.derived;
  return term_space(term) == SPACE_HOST && has_dynamic_component(term->type);
}

static void take_back_unasked(const KernelLoop *launch) {
  FOR_EACH(pushed, launch->pushes) {
    const Symbol *symbol = pushed.term->symbol;
    if (!is_used_unasked(pushed.term)) continue;
    if (symbol && symbol->form != FORM_ASSUMED_SIZE)
      tell_of_use("writes", pushed.term);
    else
      before("call @host_uses_all(%s)", call_site());
  }
}

static void tell_reaches(const Step *step) {
  FOR_EACH(reach, step->reaches) {
    const char *array = text_of(reach.array);
    StringList conditions = reach.conditions;
    bool is_optional = has(reach.array->symbol, ATTR(OPTIONAL));
    if (is_optional) before("if (@present(%s)) then", array);
    FOR_EACH(condition, conditions) before("if (%s) then", condition);
    before("call @reach(@loc(%s), @loc(%s(%s)) + @storage_size(%s, 8) / 8)", array, array, reach.subscripts, array);
    for (int i = 0; i < conditions.count + is_optional; i++) before("end if");
  }
}

// Has the text read the device's values. Returns it as it was, since the host may need the region too.
static StringList use_device_values(TermList scalars) {
  StringList originals = {0};
  FOR_EACH(scalar, scalars) PUSH(originals, text_of(scalar));
  FOR_EACH(scalar, scalars) {
    const char *text = text_of(scalar);
    if (scalar->type.class == TYPE_INTEGER)
      splice(scalar->source->span, "@int(@device_value(%s), %d)", text, scalar->type.kind);
    else
      splice(scalar->source->span, "@transfer(@device_value(%s), %s)", text, text);
  }
  return originals;
}

static void open_case(const Stmt *branch) {
  StringList values = {0};
  FOR_EACH(value, branch->exprs) PUSH(values, rendered(value->span));
  before("case %s", values.count ? format("(%s)", join(values, ", ")) : "default");
}

static void open_step(const Step *step, int how) {
  const Stmt *statement = step->statement;
  if (step->launch) {
    tell_reaches(step);
    if (!step->reaches.count) how |= CUFC_UNKNOWN_REACH;
    before("call @launch_mapped(%s, %d_8, %s)", prepare_launch(step->launch), how, call_site());
    return;
  }
  if (statement->kind == STMT_ASSOCIATE || statement->kind == STMT_BLOCK) {
    open_names(statement);
    return;
  }
  if (statement->kind == STMT_SELECT_CASE || step->is_case) {
    step->is_case ? open_case(statement) : before("select case (%s)", rendered(statement->left->span));
    return;
  }
  const Expr *condition = statement->kind == STMT_DO ? statement->right : statement->left;
  if (statement->kind == STMT_DO && statement->left) before("do %s", rendered(statement->left->span));
  if (statement->kind == STMT_DO && !statement->left)
    before("do while (%s)", condition ? rendered(condition->span) : ".true.");
  if (statement->kind != STMT_DO)
    before(condition ? "%sif (%s) then" : "%s", statement->kind == STMT_IF ? "" : "else ",
           condition ? rendered(condition->span) : "");
}

void add_steps(StepList steps, int how) {
  FOR_EACH(step, steps) {
    const Stmt *statement = step->statement;
    work->loc = span_location(statement->span);
    StringList originals = use_device_values(step->device_values);
    open_step(step, how);
    FOR_EACH(scalar, step->device_values) splice(scalar->source->span, "%s", originals.items[scalar_index]);
    if (step->launch) continue;
    add_steps(step->body, how);
    static const char *const endings[STMT_ACC] = {[STMT_DO] = "do",
                                                  [STMT_IF] = "if",
                                                  [STMT_SELECT_CASE] = "select",
                                                  [STMT_ASSOCIATE] = "associate",
                                                  [STMT_BLOCK] = "associate"};
    if (endings[statement->kind]) before("end %s", endings[statement->kind]);
  }
}

static void set_last_indices(const Offload *offload) {
  FOR_EACH(control, offload->live_controls) {
    if (!control) continue;
    const char *first = text_of(operand(control, 0));
    const char *step = operand(control, 2) ? text_of(operand(control, 2)) : "1";
    const char *index = term_text(control->source->variable->term);
    // In 64 bits, since a loop may span more than its index can hold.
    after("%s = @int((%s) + (@int(%s, 8) - (%s) + (%s)) / (%s) * (%s), %d)", index, first, text_of(operand(control, 1)),
          first, step, step, step, control->symbol->type.kind);
  }
}

// Returns the name of a variable that says whether it was launched.
static const char *offer_launch(const Offload *offload, int how, const char *result) {
  const KernelLoop *launch = offload->steps.items[0]->launch;
  const char *is_launched = new_scalar("logical(1)");
  const char *cost = new_scalar("real(4)");
  StringList conditions = offload->condition ? split_lines(offload->condition) : (StringList){0};
  before("%s = .false.", is_launched);
  FOR_EACH(condition, conditions) before("if (%s) then", condition);
  FOR_EACH(test, offload->entry_tests) before("if (%s) then", test);
  before("%s = %s\nif (@may_offload(%s)) then", cost, offload->work ? offload->work : "@huge(1.0_4)", cost);
  tell_reaches(offload->steps.items[0]);
  StringList results = {0};
  before("call @offer_launch(%s, %d_8, %s, %s, %s)", push_arguments(launch, &results, result), how, cost, is_launched,
         call_site());
  FOR_EACH(line, results) before("%s", line);
  take_back_unasked(launch);
  for (int i = 0; i <= offload->entry_tests.count; i++) before("end if");
  for (int i = 0; i < conditions.count; i++) before("else\ncall @host_uses_all(%s)\nend if", call_site());
  return is_launched;
}

static int how_to_launch(const Offload *offload) {
  ask_for_limits(offload);
  return is_keeping(work->scope) && !offload->is_fleeting ? 0 : CUFC_HAND_BACK;
}

// The condition under which the host must compute a reduction again, or NULL.
static const char *doubt_about(const Term *call, const char *result) {
  if (call->type.class != TYPE_REAL) return NULL;
  // A launch gives what is due for no elements also if all are NaN or infinite.
  if (is_intrinsic(call, "maxval")) return format("-%s >= @huge(%s)", result, result);
  if (is_intrinsic(call, "minval")) return format("%s >= @huge(%s)", result, result);
  // It sums the squares unscaled, so they may have underflowed or overflowed.
  const char *least = call->type.kind == 4 ? "1e-25_4" : "1e-280_8";
  return is_intrinsic(call, "norm2") ? format("%s < %s .or. %s > @huge(%s)", result, least, result, result) : NULL;
}

// A variable takes the place of the reduction, in the statement and among the launch's arguments.
static void compute_reduction(const Offload *offload) {
  Term *call = offload->reduction;
  int how = how_to_launch(offload);
  const char *result = new_scalar(type_text(call->type));
  const char *is_launched = offer_launch(offload, how, result);
  const char *doubt = doubt_about(call, result);
  if (doubt) {
    before("if (%s) then\nif (%s) then\n%s = .false.", is_launched, doubt, is_launched);
    if (is_keeping(work->scope)) ask_for_term(call);
    if (is_intrinsic(call, "norm2")) before("else\n%s = @sqrt(%s)", result, result);
    before("end if\nend if");
  }
  before("if (.not. %s) then", is_launched);
  read_value(call);
  before("%s = %s\nend if", result, text_of(call));
  splice(call->source->span, "%s", result);
}

// The host compiler may drop the call of a pure function, so the offer is withdrawn afterwards.
static void compute_function(Term *call) {
  const char *result = new_scalar(type_text(call->type));
  read_value(call);
  hand_over(call, (TermList){0});
  before("%s = %s\ncall @take_over(%s)", result, text_of(call), new_scalar("logical(1)"));
  finish_pending();
  splice(call->source->span, "%s", result);
}

// Reductions and functions that use the device come first, so that the rest of the statement needs none of their data.
void compute_ahead(Stmt *statement) {
  TermList calls = is_keeping(statement->scope) ? handed_calls(statement) : (TermList){0};
  const Term *subroutine = statement->kind == STMT_CALL && calls.count ? calls.items[0] : NULL;
  Effects rest = {.done = subroutine ? (TermList){0} : calls};
  FOR_EACH(call, rest.done) compute_function(call);
  for (const Offload *offload = statement->offload; offload; offload = offload->next) {
    compute_reduction(offload);
    PUSH(rest.done, offload->reduction);
  }
  add_own_effects(&rest, statement);
  if (subroutine)
    hand_over(subroutine, rest.done);
  else if (is_keeping(statement->scope))
    ask_for(&rest);
}

static bool find_procedure(Term *term, void *found) {
  *(bool *)found |= term->kind == TERM_CALL;
  return true;
}

// A launch that declines gives back its arguments, but not what would have been private to its threads. An old copy
// of that does harm only if a called procedure comes to use the device.
static void ask_for_private(const KernelLoop *launch) {
  bool calls = false;
  walk_terms(launch->body, find_procedure, &calls);
  if (!calls || !is_keeping(work->scope)) return;
  Effects body = effects_of(launch->body), private = {0};
  Map arguments = {0};
  FOR_EACH(pushed, launch->pushes)
    if (is_designator(pushed.term)) map_put(&arguments, root_symbol(pushed.term), pushed.term);
  FOR_EACH(access, body.accesses) {
    const Symbol *root = root_symbol(access.term);
    if (access.writes && (root->rank || root->type.derived) && lookup(work->scope, root->name) == root &&
        !map_get(&arguments, root))
      PUSH(private.accesses, (Access){root_term(access.term), true, false});
  }
  ask_for(&private);
}

bool rewrite_offloaded(Stmt *statement) {
  const Offload *offload = statement->offload;
  if (offload->reduction) {
    if (!is_while(statement)) compute_ahead(statement);
    return false;
  }
  for (const Offload *part = offload->next; part; part = part->next) compute_reduction(part);
  int how = how_to_launch(offload);
  if (!offload->work && !offload->may_decline) {
    add_steps(offload->steps, how | CUFC_WAIT);
    take_back_unasked(offload->steps.items[0]->launch);
    remove_construct(statement);
    return false;
  }
  // The statement stays, for when the runtime leaves it to the host.
  before("if (.not. %s) then",
         offer_launch(offload, offload->work ? how : how | CUFC_WAIT | CUFC_WHENEVER_POSSIBLE, NULL));
  ask_for_private(offload->steps.items[0]->launch);
  after("end if");
  set_last_indices(offload);
  after("else");
  begin_cover();
  return true;
}
