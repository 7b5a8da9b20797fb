// Launches in place of offloaded statements.
#include "host/copies.h"

static const char *lane_limits(const Nest *nest) {
  enum { FEWEST_TRIPS = 10 }; // about where the two take equally long on an H100
  StringList tests = {0};
  FOR_EACH(control, nest->lane_loops)
    PUSH(tests,
         format("(%s) - (%s) >= %d", text_of(operand(control, 1)), text_of(operand(control, 0)), FEWEST_TRIPS - 1));
  return tests.count ? format("1, @merge(32, 1, %s), 1", join(tests, " .or. ")) : "1, 32, 1";
}

// The program evaluates an inner loop's limits only if the loops around it have trips. Otherwise they may well divide
// by zero, or name what is absent.
static const char *guarded_limit(Term *limit, StringList entries) {
  read_value(limit);
  if (!limit || !entries.count || is_safe_to_evaluate(limit)) return limit ? text_of(limit) : "1";
  const char *value = new_scalar("integer(8)");
  before("%s = 1\nif (%s) %s = %s", value, join(entries, " .and. "), value, text_of(limit));
  return value;
}

// The first value, the last and the step of each level, innermost first.
static const char *limits_of(const Nest *nest) {
  StringList limits = {0}, entries = {0};
  const char **of_level = NEW_ARRAY(const char *, 3 * nest->levels.count + 1);
  FOR_EACH(level, nest->levels) {
    const char **own = &of_level[3L * level_index];
    bool is_inner = level.loop != nest->levels.items[0].loop;
    for (int k = 0; k < 3; k++) own[k] = guarded_limit(operand(level.control, k), is_inner ? entries : (StringList){0});
    if (!has_call(level.control)) PUSH(entries, entry_test(own[0], own[1], operand(level.control, 2) ? own[2] : NULL));
  }
  if (nest->has_lanes) PUSH(limits, lane_limits(nest));
  for (int i = nest->levels.count - 1; i >= 0; i--)
    for (int k = 0; k < 3; k++) PUSH(limits, of_level[3 * i + k]);
  if (nest->shape) name_object(nest->shape);
  // A reduction has a result even for an empty shape, so it needs an iteration.
  for (int i = 1; nest->shape && i <= nest->shape->rank; i++)
    PUSH(limits, format("1, @max(@size(%s, %d, 8), %d_8), 1", text_of(nest->shape), i, nest->intrinsic != NULL));
  if (nest->replicas) PUSH(limits, format("2, %s, 1", long_value(nest->replicas)));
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
  const char *limits = limits_of(launch->nest);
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
    int guards = launch->nest->dialect->maps_host_data ? open_guards(pushed.term, pushed.is_length) : 0;
    if (pushed.is_length)
      push_argument(copied(text, type_of(TYPE_INTEGER, 8), 0), type_of(TYPE_INTEGER, 8), NULL);
    else
      push_term(pushed.term, text, pushed.with_bounds);
    push_footprint(pushed);
    while (guards--) before("else\ncall @push()\nend if");
  }
  return format("%s, %s", c_function(launch->finder), limits);
}

static void launch_kernel_loop(const KernelLoop *launch, const Chevrons *chevrons) {
  int pending = work->after.count;
  const char *arguments = push_arguments(launch, NULL, NULL);
  const char *stream = chevrons && chevrons->stream ? format(", %s", long_value(chevrons->stream->term)) : "";
  before("call @launch_loop(%s, %s%s)", arguments, call_site(), stream);
  finish_pending_since(pending);
}

// Both launches name the same data, which is to be prepared once for both.
static void name_arguments(const KernelLoop *launch) {
  limits_of(launch->nest);
  for (; launch; launch = launch->in_order)
    FOR_EACH(pushed, launch->pushes)
      if (is_designator(pushed.term)) name_object(pushed.term);
}

void rewrite_kernel_loop(Stmt *directive) {
  const KernelLoop *launch = directive->loop;
  if (launch->in_order) {
    name_arguments(launch);
    if (directive->chevrons->stream) long_value(directive->chevrons->stream->term);
    before("if (%s) then", one_thread_test(directive->chevrons));
    launch_kernel_loop(launch->in_order, directive->chevrons);
    before("else");
  }
  launch_kernel_loop(launch, directive->chevrons);
  if (launch->in_order) before("end if");
  remove_construct(directive);
}

static bool note_subscripts(Term *term, void *effects) {
  if (is_designator(term)) add_subscripts(effects, term);
  return !is_designator(term);
}

static void ask_for_limits(const KernelLoop *launch) {
  const Nest *nest = launch->nest;
  Effects effects = {0};
  walk_term(nest->other_shape, note_subscripts, &effects);
  FOR_EACH(level, nest->levels)
    for (int i = 0; i < 3; i++) add_term_effects(&effects, operand(level.control, i));
  walk_term(nest->shape, note_subscripts, &effects);
  FOR_EACH(pushed, launch->pushes)
    if (is_designator(pushed.term)) add_subscripts(&effects, pushed.term);
  if (is_keeping(work->scope)) ask_for(nest->dialect->maps_host_data ? &effects : nest->effects);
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

// Has the text read the device's values. Returns it as it was, since the host may need the region too.
static StringList use_device_values(TermList scalars) {
  StringList originals = {0};
  FOR_EACH(scalar, scalars) PUSH(originals, text_of(scalar));
  FOR_EACH(scalar, scalars) {
    const char *text = text_of(scalar);
    if (!is_designator(scalar))
      splice(scalar->source->span, "%s", value_from_device_copies(scalar));
    else if (scalar->type.class == TYPE_INTEGER)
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

static void launch_mapped(const KernelLoop *launch, int how) {
  bool tells_size = false;
  FOR_EACH(pushed, launch->pushes) tells_size |= pushed.footprint.count && pushed.footprint.items[0].conditions.count;
  if (!tells_size) how |= CUFC_UNKNOWN_REACH;
  before("call @launch_mapped(%s, %d_8, %s)", push_arguments(launch, NULL, NULL), how, call_site());
}

// Only the host can give an allocatable the shape of the value that a compute region assigns to it.
static void reshape_target(const Nest *nest) {
  Term *target = nest->array_statement->left->term, *value = nest->array_statement->right->term;
  StringList tests = shape_tests(nest);
  const char *fits = new_scalar("logical");
  before("%s = %s\nif (%s) %s = %s", fits, tests.items[0], fits, fits, tests.items[1]);
  before("if (.not. %s) then", fits);
  int pending = work->after.count;
  before("call @acc_data%s(%s, %d_8, %s//@nul, %s)", runtime_twin(target->type), described_text(target),
         CUFC_BEFORE_RESHAPING, string_literal(term_text(target)), call_site());
  Allocation allocation = {.replaces = true};
  const char *model = term_text(nest->other_shape);
  for (int i = 1; i <= target->rank; i++) {
    PUSH(allocation.lower, value == nest->other_shape ? format("@lbound(%s, %d, 8)", model, i) : "1");
    PUSH(allocation.upper, format("%s + @size(%s, %d, 8) - 1", LAST(allocation.lower), model, i));
  }
  allocate_place(destination_of(target), allocation);
  finish_pending_since(pending);
  before("end if");
}

static void add_launch(const KernelLoop *launch, int how) {
  if (may_reshape(launch->nest) && host_options.reallocate_on_assignment) reshape_target(launch->nest);
  if (!launch->in_order) {
    launch_mapped(launch, how);
    return;
  }
  const char *is_launched = new_scalar("logical(1)");
  before("call @offer_launch(%s, %d_8, 0.0_4, %s, %s)", push_arguments(launch, NULL, NULL),
         how | CUFC_WHENEVER_POSSIBLE | CUFC_IF_APART, is_launched, call_site());
  name_arguments(launch);
  before("if (.not. %s) then", is_launched);
  launch_mapped(launch->in_order, how);
  before("end if");
}

static void open_step(const Step *step, int how) {
  const Stmt *statement = step->statement;
  if (step->launch) {
    add_launch(step->launch, how);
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

static void set_last_indices(const Nest *nest) {
  FOR_EACH(level, nest->levels) {
    Term *index = level.control->source->variable->term;
    if (level.loop->kind == STMT_DO && is_live_after(&nest->position, place_of(index)))
      after("%s = @int(%s, %d)", term_text(index), index_after(level.control), index->type.kind);
  }
}

static int how_to_launch(const Region *region) {
  const KernelLoop *launch = region->steps.items[0]->launch;
  ask_for_limits(launch);
  int how = is_keeping(work->scope) && !region->is_fleeting ? 0 : CUFC_HAND_BACK;
  if (has_reals(launch->nest)) how |= CUFC_HAS_REALS;
  if (launch->nest->dialect == &DEVICE_ARRAYS) how |= CUFC_IF_APART | CUFC_WAIT;
  if (region->choice == LAUNCH_IF_FASTER) return how;
  if (launch->nest->checks_overlap) how |= CUFC_IF_APART;
  if (launch->nest->checks_stack) how |= CUFC_IF_STACK_FITS;
  return how | CUFC_WAIT | CUFC_WHENEVER_POSSIBLE;
}

// Returns the name of a variable that says whether it was launched.
static const char *offer_launch(const Region *region, const char *result) {
  int how = how_to_launch(region);
  const KernelLoop *launch = region->steps.items[0]->launch;
  const char *is_launched = new_scalar("logical(1)");
  const char *cost = new_scalar("real(4)");
  StringList conditions = shape_tests(launch->nest), entries = entry_tests(launch->nest);
  before("%s = .false.", is_launched);
  FOR_EACH(condition, conditions) before("if (%s) then", condition);
  FOR_EACH(test, entries) before("if (%s) then", test);
  before("%s = %s", cost, region->choice == LAUNCH_IF_FASTER ? cost_on_host(launch->nest) : "@huge(1.0_4)");
  before("if (@may_offload(%s)) then", cost);
  StringList results = {0};
  before("call @offer_launch(%s, %d_8, %s, %s, %s)", push_arguments(launch, &results, result), how, cost, is_launched,
         call_site());
  FOR_EACH(line, results) before("%s", line);
  take_back_unasked(launch);
  for (int i = 0; i <= entries.count; i++) before("end if");
  for (int i = 0; i < conditions.count; i++) before("else\ncall @host_uses_all(%s)\nend if", call_site());
  return is_launched;
}

// A variable takes the place of the reduction, in the statement and among the launch's arguments.
static void compute_reduction(const Region *region) {
  Term *call = region->reduction;
  const char *result = new_scalar(type_text(call->type));
  const char *is_launched = offer_launch(region, result);
  if (is_intrinsic(call, "norm2")) {
    // The launch sums the squares unscaled, so they may have underflowed or overflowed.
    const char *least = call->type.kind == 4 ? "1e-25_4" : "1e-280_8";
    before("if (%s) then\nif (%s < %s .or. %s > @huge(%s)) then\n%s = .false.", is_launched, result, least, result,
           result, is_launched);
    if (is_keeping(work->scope)) ask_for_term(call);
    before("else\n%s = @sqrt(%s)\nend if\nend if", result, result);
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
  for (const Region *region = statement->offload; region; region = region->next) {
    compute_reduction(region);
    PUSH(rest.done, region->reduction);
  }
  add_own_effects(&rest, statement);
  if (subroutine)
    hand_over(subroutine, rest.done);
  else if (is_keeping(statement->scope))
    ask_for(&rest);
}

// A launch that declines gives back its arguments, but not what would have been private to its threads. An old copy
// of that does harm only if a called procedure comes to use the device.
static void ask_for_private(const Nest *nest) {
  Effects private = {0};
  FOR_EACH(binding, nest->bindings) {
    Term *term = binding.term;
    if (binding.role == ROLE_PRIVATE && (term->rank || term->type.derived) && nest->effects->calls.count)
      PUSH(private.accesses, (Access){term, place_of(term), .writes = true});
  }
  if (is_keeping(work->scope)) ask_for(&private);
}

bool rewrite_offloaded(Stmt *statement) {
  const Region *region = statement->offload;
  const KernelLoop *launch = region->steps.items[0]->launch;
  if (region->reduction) {
    if (!is_while(statement)) compute_ahead(statement);
    return false;
  }
  for (const Region *part = region->next; part; part = part->next) compute_reduction(part);
  if (region->choice == LAUNCH_ALWAYS) {
    add_steps(region->steps, how_to_launch(region));
    take_back_unasked(launch);
    remove_construct(statement);
    return false;
  }
  // The statement stays, for when the runtime leaves it to the host.
  before("if (.not. %s) then", offer_launch(region, NULL));
  ask_for_private(launch->nest);
  after("end if");
  set_last_indices(launch->nest);
  after("else");
  begin_cover();
  return true;
}
