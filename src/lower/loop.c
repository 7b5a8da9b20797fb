// Kernel loops: one iteration becomes a function, and what it uses of the host's variables becomes arguments.
#include "lower/internal.h"

#include <float.h>

enum { MOST_STATEMENTS_TO_UNROLL = 40 };

// A reduction or result, as a field of the accumulator.
typedef struct {
  const Usage *usage;
  int field; // a result has the number of the iteration that assigned it in the next
  IrExpr *address, *initial;
  IrExpr *assigned;
} Outcome;

typedef struct LoopFrame {
  LoopPlan *plan;
  KernelLoop *host;
  IrKernel *kernel;
  Map operands; // by designator_key
  VEC(Outcome) outcomes;
} LoopFrame;

Frame *mapped_loop;

bool is_thread_local(const Symbol *symbol) { return symbol->owner->is_device; }

static IrArgument *push(Term *term, CufcArgumentKind kind) {
  IrArgument *argument = new_argument(term_text(term), kind);
  PUSH(frame->loop->kernel->arguments, argument);
  PUSH(frame->loop->host->pushes,
       (Pushed){.term = term, .with_bounds = kind == CUFC_ARG_ARRAY, .is_outcome = kind == CUFC_ARG_REDUCTION});
  return argument;
}

static bool touches_device(Term *term, void *found) {
  if (is_designator(term) && device_can_reach(term_space(term))) *(bool *)found = true;
  return true;
}

// Whether the host can name this before the launch, without reading device memory.
static bool host_can_name(const Term *term) {
  bool on_device = false;
  for (; term->kind != TERM_SYMBOL; term = operand(term, 0)) {
    if (device_can_reach(term_space(operand(term, 0)))) return false;
    for (int i = 1; i < term->operands.count; i++) {
      walk_term(operand(term, i), touches_device, &on_device);
      if (on_device || !is_invariant(frame->loop->plan, operand(term, i))) return false;
    }
  }
  return true;
}

static bool is_array(Symbol *component) { return component->rank || has(component, ATTR(ALLOCATABLE) | ATTR(POINTER)); }

static bool has_open_length(const Term *term) { return term->type.class == TYPE_CHARACTER && term->type.length < 0; }

static void map_argument(IrArgument *argument, const Term *term) {
  enum { MOST_COMPONENTS_BY_VALUE = 32 };
  const LoopPlan *plan = frame->loop->plan;
  Symbol *last = last_symbol(term);
  bool is_large = has_open_length(term) ||
                  (term->type.derived &&
                   (term->type.polymorphic || term->type.derived->components.count > MOST_COMPONENTS_BY_VALUE ||
                    any_component(term->type, is_array)));
  if (argument->kind == CUFC_ARG_VALUE && (is_large || map_get(&plan->by_address, last)))
    argument->kind = CUFC_ARG_ADDRESS;
  bool is_own = argument->kind == CUFC_ARG_VALUE && term->kind == TERM_SYMBOL && !term->type.derived &&
                (plan->scalars_are_firstprivate || map_get(&plan->kept_by_host, last));
  argument->flags = is_own || is_device_space(term_space(term)) ? 0 : CUFC_MAPPED;
  if (last->form == FORM_ASSUMED_SIZE || has_false_size(last)) argument->flags |= CUFC_OPEN_ENDED;
  if (last->is_always_present) argument->flags |= CUFC_ALWAYS_PRESENT;
  if (map_get(&plan->own_clauses, last)) argument->flags |= CUFC_OWN_CLAUSE;
  Name subscripts = map_get(&plan->subscripts, last);
  if (!subscripts) return;
  argument->flags |= CUFC_ELEMENTWISE;
  argument->index = (int)(hash_string(subscripts) >> 33);
}

// Whether two names outside may be one array, which costs each assignment of a section a temporary. A launch that may
// decline has made sure that they are not.
static bool may_be_another(const IrArgument *argument, const Term *term) {
  const LoopPlan *plan = frame->loop->plan;
  bool may = !plan->maps_host_data || argument->may_alias || equal(root_symbol(term)->storage, "equivalence") ||
             root_symbol(term)->cray_pointer || has(root_symbol(term), ATTR(POINTER) | ATTR(TARGET)) ||
             strchr(designator_key(term), '(');
  for (const Scope *scope = plan->statement->scope; !scope->unit; scope = scope->parent)
    FOR_EACH(name, scope->symbols) may |= name->selector && name->rank;
  return may && !plan->may_decline;
}

// It travels as single characters, and its length follows as one more argument.
static Operand *receive_string(IrArgument *argument, Term *term, const Symbol *whole) {
  Type type = term->type;
  type.length = 1;
  Operand *string = receive(argument, type, term->rank, whole);
  IrArgument *length = push(term, CUFC_ARG_VALUE);
  LAST(frame->loop->host->pushes).is_length = true;
  length->size = I8->size;
  length->name = format("len(%s)", length->name);
  string->type = term->type;
  string->length = add_parameter(length, I8);
  if (term->rank && ir_is_constant(string->dimensions[0].stride)) string->dimensions[0].stride = string->length;
  return string;
}

static Operand *capture(Term *term) {
  const Symbol *whole = whole_symbol(term);
  const Usage *usage = map_get(&frame->loop->plan->by_symbol, last_symbol(term));
  // What is only read is copied for the launch, wherever it turns out to be.
  bool needs_original = (whole && whole->form == FORM_ASSUMED_SIZE) ||
                        (usage && (usage->writes || usage->updates || usage->may_be_written));
  bool reachable = device_can_reach(term_space(term)) ||
                   (may_be_managed(term) && needs_original && !frame->loop->plan->maps_host_data);
  IrArgument *argument = push(term, term->rank ? CUFC_ARG_ARRAY : (reachable ? CUFC_ARG_ADDRESS : CUFC_ARG_VALUE));
  if (term->rank && !reachable) argument->flags = CUFC_STAGED;
  if (frame->loop->plan->maps_host_data) map_argument(argument, term);
  if (argument->flags & CUFC_STAGED && whole && whole->form == FORM_ASSUMED_SIZE)
    refuse(term_location(term),
           "'%s' is an assumed-size array in host memory, so cufc cannot tell how much of it to copy to the device",
           whole->spelling);
  if (argument->kind == CUFC_ARG_VALUE && whole && has(whole, ATTR(OPTIONAL) | ATTR(POINTER) | ATTR(ALLOCATABLE)))
    argument->flags |= CUFC_OPTIONAL;
  Type type = term->type;
  type.polymorphic &= !frame->loop->plan->is_openacc || term->rank || !type.derived || (usage && usage->role);
  // An assignment could change a length that is deferred.
  bool takes_length = has_open_length(term) && frame->loop->plan->is_openacc && whole &&
                      !(has(whole, ATTR(ALLOCATABLE)) && needs_original);
  Operand *object = takes_length ? receive_string(argument, term, whole) : receive(argument, type, term->rank, whole);
  object->type.polymorphic = term->type.polymorphic;
  while (whole && whole->selector) whole = last_symbol(whole->selector);
  argument->may_alias |= whole && has(whole, ATTR(POINTER) | ATTR(TARGET));
  object->origin->may_alias = may_be_another(argument, term);
  return object;
}

Operand *captured(Term *term) {
  LoopFrame *loop = frame->loop;
  Symbol *root = root_symbol(term);
  bool is_implied_parent = term->kind == TERM_COMPONENT && term->source == operand(term, 0)->source;
  if (!root || root->kind != SYMBOL_VARIABLE || root->owner->is_device || map_get(&frame->bindings, root) ||
      is_implied_parent)
    return NULL;
  Operand *object = map_get(&loop->operands, designator_key(term));
  bool maps = loop->plan->maps_host_data && !is_device_space(symbol_space(root));
  if (object || (is_module_data(root) && !maps) || !host_can_name(term)) return object;
  // Only whole arrays have device copies, and a part of a scalar that has one must be found in it.
  if (maps && !term->rank && term->kind != TERM_SYMBOL &&
      (!is_plain_scalar(term) || map_get(&loop->plan->by_symbol, root)))
    return NULL;
  bool is_whole = whole_symbol(term) != NULL;
  if (!is_whole && (term->rank || term->kind != TERM_SUBSCRIPT)) return NULL;
  object = capture(term);
  map_put(&loop->operands, designator_key(term), object);
  return object;
}

Operand *captured_for_callee(Term *name) {
  Symbol *symbol = name->kind == TERM_SYMBOL ? name->symbol : NULL;
  if (!mapped_loop || !symbol || symbol->kind != SYMBOL_VARIABLE || symbol->owner->kind == SCOPE_MODULE ||
      symbol->owner->is_device)
    return NULL;
  for (const Frame *owner = frame; owner != mapped_loop; owner = owner->host)
    if (!owner || unit_scope(symbol->owner) == owner->scope || map_get(&owner->bindings, symbol)) return NULL;
  if (lookup(mapped_loop->loop->plan->statement->scope, symbol->name) != symbol)
    refuse(term_location(name), "'%s' means something else where the loop stands, so the loop cannot take it along",
           symbol->spelling);
  Frame *callee = frame;
  frame = mapped_loop;
  Operand *object = captured(name);
  frame = callee;
  return object;
}

void note_assignment(Term *target) {
  FOR_EACH(outcome, frame->loop->outcomes)
    if (outcome.assigned && designator_key(outcome.usage->term) == designator_key(target))
      ir_assign(outcome.assigned, ir_int(1));
}

static void add_outcome(const Usage *usage, IrType *accumulator) {
  Term *term = usage->term;
  IrType *type = value_type(term->type);
  if (type == ir_real(2)) refuse(term_location(term), "a reduction cannot be real(2)");
  bool on_device = is_device_space(term_space(term));
  IrArgument *argument = push(term, on_device ? CUFC_ARG_ADDRESS : CUFC_ARG_REDUCTION);
  Outcome outcome = {
      .usage = usage, .field = accumulator->fields.count, .address = add_parameter(argument, ir_pointer(type, false))};
  if (on_device && usage->role == ROLE_REDUCTION) outcome.address = named_after(outcome.address, term);
  outcome.initial = on_device ? ir_load(outcome.address) : add_parameter(argument, type);
  argument->size = type->size;
  argument->is_written = argument->may_alias = true;
  const LoopPlan *plan = frame->loop->plan;
  if (plan->maps_host_data && (usage->role == ROLE_REDUCTION ? !map_get(&plan->kept_by_host, last_symbol(term))
                                                             : !plan->scalars_are_firstprivate))
    argument->flags = CUFC_MAPPED;
  if (usage->role == ROLE_RESULT) PUSH(frame->loop->host->results, term);
  frame->loop->host->waits |= term_space(term) == SPACE_MANAGED;
  ir_add_field(accumulator, format("value%d", outcome.field), type);
  if (usage->role == ROLE_RESULT) ir_add_field(accumulator, format("order%d", outcome.field), I8);
  PUSH(frame->loop->outcomes, outcome);
}

static IrExpr *accumulator_parameter(void) {
  return ir_load(ir_parameter("total", ir_pointer(frame->loop->kernel->accumulator, false)));
}

// The later iteration's value wins.
static void keep_later(IrExpr *total, int field, IrExpr *value, IrExpr *order) {
  ir_open_if(ir_binary(order, ">", ir_field(total, field + 1)));
  ir_assign(ir_field(total, field), value);
  ir_assign(ir_field(total, field + 1), order);
  ir_close();
}

// What an intrinsic gives for no elements.
static IrExpr *empty_result(const Usage *reduction) {
  Type type = reduction->term->type;
  double huge = type.kind == 4 ? FLT_MAX : DBL_MAX;
  if (type.class != TYPE_REAL || reduction->operation[0] != 'm') return identity_of(reduction->operation, type);
  return ir_float(value_type(type), equal(reduction->operation, "max") ? -huge : huge);
}

static void build_accumulator_functions(IrKernel *kernel) {
  kernel->start = ir_begin_function("start", kernel->loc);
  IrExpr *total = accumulator_parameter();
  FOR_EACH(outcome, frame->loop->outcomes) {
    bool is_result = outcome.usage->role == ROLE_RESULT;
    ir_assign(ir_field(total, outcome.field),
              identity_of(is_result ? "+" : outcome.usage->operation, outcome.usage->term->type));
    if (is_result) ir_assign(ir_field(total, outcome.field + 1), ir_long(-1));
  }
  ir_close();
  kernel->combine = ir_begin_function("combine", kernel->loc);
  total = accumulator_parameter();
  IrExpr *other = accumulator_parameter();
  FOR_EACH(outcome, frame->loop->outcomes) {
    IrExpr *value = ir_field(total, outcome.field);
    if (outcome.usage->role == ROLE_RESULT) {
      keep_later(total, outcome.field, ir_field(other, outcome.field), ir_field(other, outcome.field + 1));
    } else {
      ir_assign(value,
                operate(outcome.usage->operation, outcome.usage->term->type, value, ir_field(other, outcome.field)));
    }
  }
  ir_close();
  kernel->finish = ir_begin_function("finish", kernel->loc);
  total = accumulator_parameter();
  FOR_EACH(outcome, frame->loop->outcomes) {
    IrExpr *value = ir_field(total, outcome.field);
    if (outcome.usage == frame->loop->plan->reduction) outcome.initial = empty_result(outcome.usage);
    ir_assign(ir_load(outcome.address),
              outcome.usage->role == ROLE_RESULT
                  ? ir_select(ir_binary(ir_field(total, outcome.field + 1), ">=", ir_long(0)), value, outcome.initial)
                  : operate(outcome.usage->operation, outcome.usage->term->type, outcome.initial, value));
  }
  ir_close();
}

// Returns the accumulator, or NULL if the loop needs none.
static IrExpr *bind_outcomes(LoopFrame *loop) {
  IrType *accumulator = ir_begin_struct("accumulator");
  accumulator->alignment = 8;
  FOR_EACH(usage, loop->plan->usages)
    if (usage->role == ROLE_REDUCTION || usage->role == ROLE_RESULT) add_outcome(usage, accumulator);
  if (!loop->outcomes.count) return NULL;
  ir_add_field(accumulator, "word", I8); // aligns it in C as well
  ir_end_struct(accumulator);
  loop->kernel->accumulator = accumulator;
  IrExpr *total = accumulator_parameter();
  FOR_EACH(outcome, loop->outcomes) {
    Term *term = outcome.usage->term;
    IrExpr *place = ir_field(total, outcome.field);
    if (outcome.usage->role == ROLE_RESULT) {
      place = ir_local("result", place->type);
      ir_assign(place, outcome.initial);
      ir_assign(loop->outcomes.items[outcome_index].assigned = ir_local("assigned", I4), ir_int(loop->plan->is_serial));
    }
    Operand *object = memory_operand(term->type, ir_address(place), NULL);
    object->origin = new_origin(false);
    map_put(&loop->operands, designator_key(term), object);
  }
  build_accumulator_functions(loop->kernel);
  return total;
}

static void bind_private(const Usage *usage) {
  Term *root = root_term(usage->term);
  Symbol *symbol = root->symbol;
  if (map_get(&frame->bindings, symbol)) return;
  bool is_pointer = usage->role == ROLE_PRIVATE && has(symbol, ATTR(POINTER));
  bool has_own_shape = is_pointer || !root->rank || (has_constant_shape(symbol) && !symbol->selector);
  bool takes_length = has_open_length(root) && frame->loop->plan->is_openacc && !is_pointer;
  const Operand *given = usage->role == ROLE_COPIED || !has_own_shape || takes_length ? capture(root) : NULL;
  IrExpr *length = takes_length ? given->length : declared_length(symbol);
  Operand *copy = is_pointer ? local_variable(symbol)
                             : temporary(root->type, length, root->rank,
                                         has_own_shape ? declared_shape(symbol) : given->dimensions);
  copy->origin = new_origin(has(symbol, ATTR(TARGET) | ATTR(POINTER)));
  copy->origin->is_private = !is_pointer;
  if (copy->address->kind == IR_ADDRESS && !is_pointer)
    copy->address->operands.items[0]->variable->shown_as = symbol->name;
  if (usage->role == ROLE_COPIED) {
    assign(copy, given);
    copy->present = given->present;
  }
  bind_symbol(symbol, copy);
}

static void set_index(LoopFrame *loop, IrExpr **at, int level) {
  Term *control = loop->plan->controls.items[level];
  Term *name = control->source->variable->term;
  int position = loop->kernel->loop_depth - 1 - level;
  IrExpr *limits[3]; // first, step, count
  for (int i = 0; i < COUNT_OF(limits); i++) limits[i] = ir_use(loop->kernel->loops.items[3 * position + i]);
  if (fold(operand(control, 0))) limits[0] = evaluate_long(operand(control, 0));
  if (!operand(control, 2) || fold(operand(control, 2)))
    limits[1] = operand(control, 2) ? evaluate_long(operand(control, 2)) : ir_long(1);
  const Operand *index = evaluate(name);
  if (index->type.class != TYPE_INTEGER || (term_space(name) != SPACE_HOST && !name->symbol->owner->is_device))
    refuse(NOWHERE, "the index of a kernel loop must be an integer in host memory");
  IrType *type = index->type.kind == 4 && ir_equals(limits[1], 1) ? I4 : I8;
  assign(index, value_operand(type_of(TYPE_INTEGER, (int)type->size),
                              ir_add(ir_cast(type, limits[0]), ir_multiply(at[position], limits[1]))));
}

static void lower_level(LoopFrame *loop, IrExpr **at, int level) {
  StmtList loops = loop->plan->loops;
  const Stmt *statement = loops.items[level];
  ir_cursor.loc = span_location(statement->span);
  for (; level < loops.count && loops.items[level] == statement; level++) set_index(loop, at, level);
  bool is_innermost = level == loops.count;
  frame->construct = NEW(Construct, .statement = statement, .heap_count = frame->heap.count,
                         .cycle_label = is_innermost ? ir_new_label() : 0, .outer = frame->construct);
  int cycle_label = frame->construct->cycle_label;
  StmtList own = {0};
  FOR_EACH(inner, statement->body)
    if (is_innermost || inner->kind == STMT_ASSIGN) PUSH(own, inner);
  bool is_masked = statement->kind != STMT_DO && statement->left;
  if (is_masked) ir_open_if(truth(evaluate(statement->left->term)));
  ir_open_scope();
  lower_statements(own);
  ir_close();
  if (is_innermost) {
    place_label(statement->end);
    ir_label(cycle_label);
  } else {
    lower_level(loop, at, level);
  }
  if (is_masked) ir_close();
}

// One element's share of an assignment, a WHERE or a branch of one.
static void lower_element(const Stmt *statement, IrExpr **at) {
  if (statement->kind == STMT_ASSIGN) {
    Term *value = statement->right->term;
    const Operand *target = evaluate(statement->left->term);
    mark_written(target);
    // Like a copy that the host makes, it may carry undefined elements along.
    bool copies = is_designator(value) && same_type(value->type, target->type);
    assign(element(target, at), element(copies ? unchecked(evaluate(value)) : evaluate(value), at));
    return;
  }
  for (int i = -1; i < statement->branches.count; i++) {
    const Stmt *branch = i < 0 ? statement : statement->branches.items[i];
    if (i >= 0) ir_else();
    ir_open_if(branch->left ? truth(element(evaluate(branch->left->term), at)) : ir_int(1));
    FOR_EACH(inner, branch->body)
      if (is_executable(inner)) lower_element(inner, at);
  }
  for (int i = -1; i < statement->branches.count; i++) ir_close();
}

static void reduce_element(const LoopPlan *plan, IrExpr **at) {
  const Term *call = plan->intrinsic;
  const Usage *reduction = plan->reduction;
  ir_open_if(ir_binary(size_of(evaluate(plan->shape)), ">", ir_long(0)));
  Type type = call->type;
  Term *factor = is_intrinsic(call, "dot_product") ? operand(call, 1)
                 : is_intrinsic(call, "norm2")     ? operand(call, 0)
                                                   : NULL;
  bool takes_mask = operand(call, 0)->type.class != TYPE_LOGICAL && !factor;
  Term *mask = takes_mask ? intrinsic_argument(call, "mask") : is_intrinsic(call, "count") ? operand(call, 0) : NULL;
  ir_open_if(holds_or(mask ? element(evaluate(mask), at) : NULL, true));
  IrExpr *item = load_as(is_intrinsic(call, "count") ? value_operand(type_of(TYPE_INTEGER, 4), ir_int(1))
                                                     : element(evaluate(operand(call, 0)), at),
                         type);
  if (factor) item = operate("*", type, item, load_as(element(evaluate(factor), at), type));
  IrExpr *total = load(map_get(&frame->loop->operands, designator_key(reduction->term)));
  ir_assign(total, operate(reduction->operation, type, total, item));
  ir_close();
  ir_close();
}

static void keep_results(const LoopFrame *loop, IrExpr *total, IrExpr **at) {
  IrExpr *order = ir_long(0);
  for (int i = loop->kernel->loop_depth - 1; i >= 0 && loop->outcomes.count; i--)
    order = ir_add(ir_multiply(order, ir_use(loop->kernel->loops.items[3 * i + 2])), at[i]);
  FOR_EACH(outcome, loop->outcomes) {
    if (!outcome.assigned) continue;
    ir_open_if(outcome.assigned);
    keep_later(total, outcome.field, load(map_get(&loop->operands, designator_key(outcome.usage->term))), order);
    ir_close();
  }
}

// A device procedure may turn out to write what the host only lent.
static void check_host_data_unchanged(const IrKernel *kernel) {
  FOR_EACH(argument, kernel->arguments)
    if (argument->is_written && (argument->kind == CUFC_ARG_VALUE || argument->flags & CUFC_STAGED))
      error_at(kernel->loc, "this kernel loop writes to '%s', which is in host memory", argument->name);
}

KernelLoop *lower_loop(LoopPlan *plan) {
  static Map loops_in_unit;
  Scope *scope = unit_scope(plan->statement->scope);
  if (!map_get(&loops_in_unit, scope)) map_put(&loops_in_unit, scope, NEW(int, 0));
  int serial = ++*(int *)map_get(&loops_in_unit, scope);
  ir_cursor.loc = span_location(plan->statement->span);
  IrKernel *kernel = new_kernel(scope, serial, ir_cursor.loc);
  KernelLoop *launch =
      NEW(KernelLoop, .finder = format("cufc_find_%s", kernel->symbol), .body = plan->body, .controls = plan->controls,
          .shape = plan->shape, .has_lanes = plan->has_lanes, .lane_loops = plan->lane_loops,
          .runs_if_empty = plan->intrinsic, .maps_host_data = plan->maps_host_data);
  frame = NEW(Frame, .scope = scope, .wants_one_element = plan->shape, .atomic_arrays = &plan->atomic_arrays,
              .loop = NEW(LoopFrame, .plan = plan, .host = launch, .kernel = kernel));
  mapped_loop = plan->maps_host_data ? frame : NULL;
  kernel->loop_depth = plan->is_serial ? 1 : plan->shape ? plan->shape->rank : plan->loops.count + plan->has_lanes;
  IrExpr **at = NEW_ARRAY(IrExpr *, kernel->loop_depth);
  for (int i = 0; i < kernel->loop_depth; i++) at[i] = ir_parameter("at", I8);
  for (int i = 0; i < 3 * kernel->loop_depth; i++) PUSH(kernel->loops, ir_variable("limit", I8, IR_PARAMETER, NULL));
  IrExpr *total = bind_outcomes(frame->loop);
  kernel->loop_unroll = total && kernel->loop_depth == 1 ? 4 : 2;
  if (plan->statements > MOST_STATEMENTS_TO_UNROLL || plan->is_serial || plan->has_lanes || plan->ordered.count)
    kernel->loop_unroll = 1;
  if (plan->has_lanes) open_lanes(plan, at[0], ir_use(kernel->loops.items[2]));
  for (int i = plan->ordered.count - 1; i >= 0; i--) open_concurrent_index(plan->ordered.items[i]);
  ir_open_scope();
  FOR_EACH(usage, plan->usages)
    if (usage->role == ROLE_PRIVATE || usage->role == ROLE_COPIED) bind_private(usage);
  if (plan->is_serial) lower_statements(plan->body);
  if (plan->array_statement) lower_element(plan->array_statement, at);
  if (plan->reduction) reduce_element(plan, at);
  if (plan->loops.count) lower_level(frame->loop, at, 0);
  keep_results(frame->loop, total, at);
  for (int i = 0; i <= plan->ordered.count; i++) ir_close();
  if (plan->has_lanes) close_lanes();
  launch->follows_pointers = ir_cursor.function->flags & IR_FOLLOWS_POINTERS;
  ir_close();
  check_labels();
  check_host_data_unchanged(kernel);
  frame = NULL;
  return launch;
}

IrExprList private_scalars(const Stmt *loop) {
  IrExprList places = {0};
  if (!frame->loop || !loop->directive) return places;
  FOR_EACH(clause, loop->directive->clauses) {
    FOR_EACH(variable, clause.variables) {
      if (!equal(clause.name, "private") || !is_plain_scalar(variable->term)) continue;
      const Usage *usage = map_get(&frame->loop->plan->by_symbol, last_symbol(variable->term));
      if (usage && (usage->role == ROLE_COPIED || usage->role == ROLE_PRIVATE))
        PUSH(places, load(evaluate(variable->term)));
    }
  }
  return places;
}
