// Launches in place of offloaded statements, and keeping the host's arrays current around them.
//
// A launch leaves its arrays on the device. In a procedure that keeps them there, each host statement first asks for
// the arrays that it uses; the procedure hands all back when it returns, unless its caller keeps them too.
#include "host/internal.h"
#include "lower/loop.h"

static bool is_covered;      // an enclosing loop has asked for everything in it
static bool has_nested_data; // the current procedure has a DATA statement in a construct

static bool is_keeping(Scope *scope) {
  return unit_scope(scope)->unit && unit_scope(scope)->unit->keeps_data_on_device;
}

// Within a BLOCK, flang 19 takes a DO index from a module or a host procedure for a variable of its own. And a DATA
// statement cannot stand there.
static const char *new_scalar(const char *type) {
  Scope *unit = unit_scope(work->scope);
  if (!host_options.for_flang && !has_nested_data) return new_variable(type, 0);
  const char *name = new_name();
  add_once(unit, SLOT_DECLARATIONS, format("%s :: %s", type, name));
  return name;
}

static void add_guards(StringList *guards, const Term *term, bool is_followed);

static bool guard_part(Term *term, void *guards) {
  if (is_variable(term)) add_guards(guards, term, true);
  return !is_designator(term) && !is_intrinsic(term, "merge") && !(term->intrinsic && term->intrinsic->flags & INQUIRY);
}

// What must hold for the host to name an object that the program itself might never get to, each condition resting on
// those before. The object as such may be absent, unallocated or null, unless it is to be followed.
static void add_guards(StringList *guards, const Term *term, bool is_followed) {
  const Term *parent = term->kind == TERM_SYMBOL ? NULL : operand(term, 0);
  if (parent) add_guards(guards, parent, true);
  for (int i = 1; parent && term->kind == TERM_SUBSCRIPT && i < term->operands.count; i++) {
    Term *subscript = operand(term, i);
    if (subscript->rank || subscript->kind == TERM_RANGE) continue;
    walk_term(subscript, guard_part, guards);
    PUSH(*guards, format("%s >= @lbound(%s, %d)", text_of(subscript), text_of(parent), i));
    if (i < parent->rank || parent->symbol->form != FORM_ASSUMED_SIZE)
      PUSH(*guards, format("%s <= @ubound(%s, %d)", text_of(subscript), text_of(parent), i));
  }
  const Symbol *whole = is_followed ? whole_symbol(term) : NULL;
  if (whole && has(whole, ATTR(OPTIONAL))) PUSH(*guards, format("@present(%s)", text_of(term)));
  if (whole && has(whole, ATTR(POINTER) | ATTR(ALLOCATABLE)))
    PUSH(*guards, format("@%s(%s)", has(whole, ATTR(POINTER)) ? "associated" : "allocated", text_of(term)));
}

// Opens an IF for each guard, and returns their number.
static int open_guards(const Term *term) {
  StringList guards = {0};
  add_guards(&guards, term, false);
  FOR_EACH(condition, guards) before("if (%s) then", condition);
  return guards.count;
}

static void tell_of_use(const char *use, const Term *object) {
  int guards = open_guards(object);
  before("call @host_%s%s(%s, %s)", use, runtime_twin(object->type), text_of(object), call_site());
  while (guards--) before("end if");
}

// As m(2, 3) lies between the elements of m(1, :), whose device copy takes in the gaps.
static bool may_lie_in_gap(const Symbol *scalar) {
  FOR_EACH(dummy, scalar->owner->dummies)
    if (scalar->is_dummy && dummy && (dummy->form == FORM_ASSUMED_SHAPE || has(dummy, ATTR(POINTER)))) return true;
  return false;
}

// What to ask for: the outermost array in a designator, or else a scalar that may be part of something that has a
// device copy. NULL for a scalar that stands alone.
static const Term *holder_of(const Term *term, bool writes) {
  const Term *holder = NULL;
  for (; term; term = term->kind == TERM_SYMBOL ? NULL : operand(term, 0)) {
    const Symbol *whole = whole_symbol(term);
    bool may_be_part =
        whole && (term->kind == TERM_COMPONENT || term->type.derived || whole->selector || has(whole, ATTR(POINTER)) ||
                  equal(whole->storage, "common") || (writes && may_lie_in_gap(whole)));
    bool is_implied_parent = term->kind == TERM_COMPONENT && term->source == operand(term, 0)->source;
    if (whole && !is_implied_parent && (term->rank || (may_be_part && !holder))) holder = term;
  }
  return holder;
}

static bool has_true_size(Symbol *variable) {
  return complete(variable)->form != FORM_ASSUMED_SIZE && variable->form != FORM_ASSUMED_RANK &&
         !has_false_size(variable) && !is_open_common(variable);
}

static bool can_name(const Term *holder) {
  const Term *root = root_term((Term *)holder);
  return lookup(work->scope, root->source->text) == root->symbol && has_true_size(root->symbol) &&
         holder->type.class != TYPE_UNKNOWN;
}

static bool can_name_symbol(Symbol *symbol) {
  return lookup(work->scope, symbol->name) == symbol && has_true_size(symbol) && symbol_space(symbol) == SPACE_HOST &&
         !has_dynamic_component(symbol->type) && symbol->type.class != TYPE_UNKNOWN;
}

static void ask_for(const Effects *effects) {
  bool all = effects->is_opaque;
  Map asked = {0};
  VEC(Access) wanted = {0};
  SymbolList outside = {0};
  FOR_EACH(symbol, effects->outside) {
    if (!symbol->rank && !symbol->type.derived && !symbol->storage && !has(symbol, ATTR(POINTER))) continue;
    all |= !can_name_symbol(symbol);
    PUSH(outside, symbol);
  }
  for (int writes = 1; writes >= 0; writes--) {
    FOR_EACH(access, effects->accesses) {
      const Term *holder = holder_of(access.term, access.writes);
      const Symbol *root = root_symbol(access.term);
      bool is_inner = !root->owner->unit && !root->selector && lookup(work->scope, root->name) != root;
      if (access.writes != writes || is_device_space(term_space(access.term)) || !holder ||
          (is_inner && !has(root, ATTR(POINTER)) && !has_dynamic_component(root->type)))
        continue;
      all |= has_dynamic_component(holder->type) || !can_name(holder);
      if (map_get(&asked, designator_key(holder))) continue;
      map_put(&asked, designator_key(holder), &asked);
      PUSH(wanted, (Access){(Term *)holder, writes, false});
    }
  }
  if (all) before("call @host_uses_all(%s)", call_site());
  FOR_EACH(symbol, outside)
    if (!all)
      before("call @host_%s%s(%s, %s)", effects->writes_outside ? "writes" : "reads", runtime_twin(symbol->type),
             symbol->name, call_site());
  FOR_EACH(access, wanted)
    if (!all) tell_of_use(access.writes ? "writes" : "reads", access.term);
}

static void borrow(const Term *holder, bool writes, Map *asked) {
  if (!holder || is_device_space(term_space(holder)) || holder->type.class == TYPE_UNKNOWN) return;
  const Term *root = root_term((Term *)holder);
  Name key = name_of(format("%d %s", writes, designator_key(holder)));
  if (lookup(work->scope, root->source->text) != root->symbol || map_get(asked, key)) return;
  map_put(asked, key, asked);
  tell_of_use(writes ? "borrows" : "consults", holder);
}

void borrow_device_copies(Stmt *loop) {
  Effects effects = effects_of((StmtList){&loop, 1, 1});
  Map asked = {0};
  before("call @open_loans()");
  FOR_EACH(access, effects.accesses) borrow(holder_of(access.term, false), access.writes, &asked);
  if (effects.outside.count || effects.is_opaque) before("call @consult_declared(%s)", call_site());
  after("call @close_loans(%s)", call_site());
}

static void ask_for_term(Term *term) {
  Effects effects = {0};
  add_term_effects(&effects, term);
  ask_for(&effects);
}

// Arrays go along as they are. The host still reads subscripts, scalars and the bounds that the callee declares.
static void hand_over(const Term *call, TermList done) {
  Effects effects = {0};
  FOR_EACH(actual, call->operands) {
    Symbol *dummy = procedure_interface(call->symbol)->dummies.items[actual_index];
    Effects own = {.done = done};
    add_term_effects(&own, actual);
    FOR_EACH(access, own.accesses) {
      bool goes_along = access.term == actual && (dummy->rank || (dummy->type.derived && whole_symbol(actual)));
      if (!goes_along) PUSH(effects.accesses, (Access){access.term, access.term == actual, false});
    }
  }
  ask_for(&effects);
  before("call @hand_over()");
}

// No copy may outlive its variable. A TARGET may have got one under another name.
static const char *leaving_lines(Scope *scope) {
  Text lines = {0};
  if (scope->kind == SCOPE_PROGRAM) return "";
  FOR_EACH(symbol, scope->symbols) {
    if (symbol->kind == SYMBOL_VARIABLE && !symbol->is_dummy && !has(symbol, ATTR(POINTER)) && may_be_finalized(symbol))
      return format("call @host_uses_all(%s)", call_site());
    if (symbol->kind != SYMBOL_VARIABLE || !(symbol->is_offloaded || has(symbol, ATTR(TARGET))) || symbol->is_dummy ||
        symbol->is_result || is_saved(symbol) || equal(symbol->storage, "common") || symbol->cray_pointer ||
        has(symbol, ATTR(POINTER)) || is_device_space(symbol_space(symbol)) ||
        !(complete(symbol)->rank || symbol->type.derived))
      continue;
    if (has_dynamic_component(symbol->type) || has_procedures(symbol->type) ||
        lookup(work->scope, symbol->name) != symbol)
      return format("call @host_uses_all(%s)", call_site());
    bool may_last = is_static(symbol) || equal(symbol->storage, "equivalence");
    text_printf(&lines, "call @host_%s(%s, %s)\n", may_last ? "writes" : "drops", symbol->name, call_site());
  }
  return format("%sif (.not. cufc__is_handed_over) call @host_uses_all(%s)", text_string(&lines), call_site());
}

static bool note_offloaded(Term *term, void *unused) {
  (void)unused;
  for (Symbol *symbol = term->kind == TERM_SYMBOL ? term->symbol : NULL; symbol;
       symbol = symbol->selector ? root_symbol(symbol->selector) : NULL)
    symbol->is_offloaded = true;
  return true;
}

static bool is_plain_array_name(const Term *term) {
  return term && term->kind == TERM_SYMBOL && term->rank && !term->type.derived && term->symbol->owner->unit;
}

// Time loops swap their arrays in these two ways, which touch no element.
static bool only_names(const Stmt *statement) {
  bool only = statement->kind == STMT_POINTER_ASSIGN || statement->kind == STMT_ASSOCIATE;
  TermList terms = statement_terms(statement);
  FOR_EACH(term, terms) only &= is_variable(term) && !has_vector_subscript(term);
  return only;
}

static Term *moved_to(const Stmt *statement) {
  const Term *call = statement->kind == STMT_CALL ? statement->left->term : NULL;
  bool moves = call && is_intrinsic(call, "move_alloc") && is_plain_array_name(operand(call, 0)) &&
               is_plain_array_name(operand(call, 1)) && !operand(call, 2) && !operand(call, 3) &&
               term_space(operand(call, 0)) == term_space(operand(call, 1));
  return moves ? operand(call, 1) : NULL;
}

static bool find_offloaded(Stmt *statement, void *inside) {
  bool is_on_device = inside || statement->offload || handed_calls(statement).count || moved_to(statement);
  TermList terms = is_on_device ? statement_terms(statement) : (TermList){0};
  FOR_EACH(term, terms) walk_term(term, note_offloaded, NULL);
  // The procedures that it calls may use variables of their host.
  Effects own = {0};
  if (is_on_device) add_own_effects(&own, statement);
  FOR_EACH(symbol, own.outside) note_offloaded(&(Term){.kind = TERM_SYMBOL, .symbol = symbol}, NULL);
  bool is_whole = statement->offload && !statement->offload->reduction;
  if (is_whole && !inside) walk_statements(statement->body, find_offloaded, statement);
  if (is_whole && !inside) walk_statements(statement->branches, find_offloaded, statement);
  return inside || !is_whole;
}

static bool find_nested_data(Stmt *statement, void *unused) {
  (void)unused;
  FOR_EACH(inner, statement->body) has_nested_data |= inner->kind == STMT_DATA;
  return true;
}

void begin_keeping_data(Unit *unit) {
  Scope *scope = unit->scope;
  has_nested_data = false;
  walk_statements(unit->body, find_nested_data, NULL);
  if (!unit->keeps_data_on_device || scope->kind == SCOPE_PROGRAM) return;
  walk_statements(unit->body, find_offloaded, NULL);
  FOR_EACH(contained, unit->units) walk_statements(contained->body, find_offloaded, NULL);
  add_once(scope, SLOT_DECLARATIONS, "logical(1) :: cufc__is_handed_over");
  add_once(scope, SLOT_ENTRY, "call @take_over(cufc__is_handed_over)");
}

void before_return(Scope *scope) {
  if (scope->unit->keeps_data_on_device) before("%s", leaving_lines(scope));
  close_declared_data(scope);
}

static void compute_ahead(Stmt *statement);

void prepare_condition(Stmt *statement) {
  if (!is_covered) compute_ahead(statement);
}

// Its condition is prepared within it, before each trip.
static bool is_while(const Stmt *statement) { return statement->kind == STMT_DO && statement->right; }

bool ask_for_host_data(Stmt *statement) {
  if (statement->kind == STMT_RETURN) before_return(unit_scope(statement->scope));
  if (!is_keeping(statement->scope) || is_covered || (statement->offload && statement->kind != STMT_ACC)) return false;
  if (handed_calls(statement).count && !is_while(statement)) {
    compute_ahead(statement);
    return false;
  }
  if (only_names(statement)) {
    Effects subscripts = {0};
    TermList terms = statement_terms(statement);
    FOR_EACH(term, terms) add_subscripts(&subscripts, term);
    ask_for(&subscripts);
    return false;
  }
  if (moved_to(statement)) {
    Effects freed = {0};
    PUSH(freed.accesses, (Access){moved_to(statement), true, false});
    ask_for(&freed);
    return false;
  }
  bool covers = statement->kind != STMT_IF && statement->kind != STMT_SELECT_CASE && statement->kind != STMT_BLOCK &&
                statement->kind != STMT_ASSOCIATE && statement->body.count && !has_device_work(statement);
  Effects effects = covers ? effects_of((StmtList){&statement, 1, 1}) : (Effects){0};
  if (!covers) add_own_effects(&effects, statement);
  if (!is_while(statement) || covers) ask_for(&effects);
  return is_covered = covers;
}

void end_cover(void) { is_covered = false; }

static const char *limits_of(const KernelLoop *launch) {
  StringList limits = {0};
  if (launch->has_lanes) PUSH(limits, "1, 32, 1");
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
  const Symbol *symbol =
      term->kind == TERM_SYMBOL && !term->rank && (is_numeric(term->type) || term->type.class == TYPE_LOGICAL)
          ? term->symbol
          : NULL;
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
      push_argument(reduced, pushed.term->type, NULL);
      continue;
    }
    const char *text = text_of(pushed.term);
    if (results && is_local_number(pushed.term)) {
      text = new_scalar(type_text(pushed.term->type));
      before("%s = %s", text, text_of(pushed.term));
      if (pushed.is_outcome) PUSH(*results, format("%s = %s", text_of(pushed.term), text));
    }
    int guards = launch->maps_host_data ? open_guards(pushed.term) : 0;
    push_argument(text, pushed.term->type, pushed.with_bounds ? whole_symbol(pushed.term) : NULL);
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
    before("call @launch_mapped(%s, %d_8, %s)", prepare_launch(step->launch), how, call_site());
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
    if (statement->kind != STMT_BRANCH)
      before("end %s", statement->kind == STMT_DO ? "do" : statement->kind == STMT_IF ? "if" : "select");
  }
}

static void set_last_indices(const Offload *offload) {
  FOR_EACH(control, offload->live_controls) {
    if (!control) continue;
    const char *first = text_of(operand(control, 0));
    const char *step = operand(control, 2) ? text_of(operand(control, 2)) : "1";
    const char *index = term_text(control->source->variable->term);
    after("%s = %s", index,
          format("(%s) + ((%s) - (%s) + (%s)) / (%s) * (%s)", first, text_of(operand(control, 1)), first, step, step,
                 step));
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

// A variable takes the place of the reduction, in the statement and among the launch's arguments.
static void compute_reduction(const Offload *offload) {
  Term *call = offload->reduction;
  int how = how_to_launch(offload);
  const char *result = new_scalar(type_text(call->type));
  const char *is_launched = offer_launch(offload, how, result);
  // A launch gives what is due for no elements also if all are NaN or infinite, so the host must tell which it is.
  if (call->type.class == TYPE_REAL && (is_intrinsic(call, "maxval") || is_intrinsic(call, "minval"))) {
    before("if (%s) then\nif (%s%s >= @huge(%s)) then\n%s = .false.", is_launched,
           is_intrinsic(call, "maxval") ? "-" : "", result, result, is_launched);
    if (is_keeping(work->scope)) ask_for_term(call);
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
  splice(call->source->span, "%s", result);
}

// Reductions and functions that use the device come first, so that the rest of the statement needs none of their data.
static void compute_ahead(Stmt *statement) {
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
  return is_covered = true;
}
