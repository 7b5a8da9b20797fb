// A nest becomes a kernel, whose body is one iteration.
#include "lower/loop.h"

enum { MOST_STATEMENTS_TO_UNROLL = 40 };

Frame *mapped_loop;

const Nest *current_nest(void) { return frame->loop ? frame->loop->nest : NULL; }

static void set_index(const LoopFrame *loop, IrExpr **at, int level) {
  Term *control = loop->nest->levels.items[level].control;
  Term *name = control->source->variable->term;
  int position = loop->kernel->loop_depth - 1 - level;
  IrExpr *first = ir_use(loop->kernel->loops.items[3 * position]);
  IrExpr *step = ir_use(loop->kernel->loops.items[3 * position + 1]);
  if (fold(operand(control, 0))) first = evaluate_long(operand(control, 0));
  if (!operand(control, 2)) step = ir_long(1);
  if (operand(control, 2) && fold(operand(control, 2))) step = evaluate_long(operand(control, 2));
  const Operand *index = evaluate(name);
  if (index->type.class != TYPE_INTEGER || (term_space(name) != SPACE_HOST && !is_thread_local(name->symbol)))
    refuse(NOWHERE, "the index of a kernel loop must be an integer in host memory");
  IrType *type = index->type.kind == 4 && ir_equals(step, 1) ? I4 : I8;
  IrExpr *value = ir_add(ir_cast(type, first), ir_multiply(at[position], step));
  assign(index, value_operand(type_of(TYPE_INTEGER, (int)type->size), value));
}

static void lower_level(LoopFrame *loop, IrExpr **at, int level) {
  const Nest *nest = loop->nest;
  const Stmt *statement = nest->levels.items[level].loop;
  ir_cursor.loc = span_location(statement->span);
  for (; level < nest->levels.count && nest->levels.items[level].loop == statement; level++) set_index(loop, at, level);
  bool is_innermost = level == nest->levels.count;
  int cycle_label = is_innermost ? ir_new_label() : 0;
  frame->construct = NEW(Construct, .statement = statement, .heap_count = frame->heap.count, .cycle_label = cycle_label,
                         .outer = frame->construct);
  StmtList own = {0};
  FOR_EACH(inner, statement->body)
    if (is_innermost || inner->kind == STMT_ASSIGN) PUSH(own, inner);
  loop->is_in_mask = statement->kind != STMT_DO && statement->left;
  bool is_masked = loop->is_in_mask;
  if (is_masked) ir_open_if(truth(evaluate(statement->left->term)));
  loop->is_in_mask = false;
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

// The launch has an iteration even for an empty shape, since that has a result too.
static void reduce_element(const Nest *nest, IrExpr *total, IrExpr **at) {
  const Term *call = nest->intrinsic;
  Term *array = operand(call, 0), *factor = NULL, *mask = NULL;
  bool counts = is_intrinsic(call, "count");
  if (is_intrinsic(call, "dot_product"))
    factor = operand(call, 1);
  else if (is_intrinsic(call, "norm2"))
    factor = array;
  else if (counts || array->type.class != TYPE_LOGICAL)
    mask = counts ? array : intrinsic_argument(call, "mask");
  ir_open_if(ir_binary(size_of(evaluate(nest->shape)), ">", ir_long(0)));
  ir_open_if(holds_or(mask ? element(evaluate(mask), at) : NULL, true));
  IrExpr *item =
      load_as(counts ? value_operand(type_of(TYPE_INTEGER, 4), ir_int(1)) : element(evaluate(array), at), call->type);
  if (factor) item = operate("*", call->type, item, load_as(element(evaluate(factor), at), call->type));
  add_to_reduction(total, item);
  ir_close();
  ir_close();
}

static bool count_statement(Stmt *statement, void *count) {
  (void)statement;
  ++*(int *)count;
  return true;
}

static int unroll_factor(const Nest *nest, const IrKernel *kernel) {
  int statements = 0;
  if (!nest->intrinsic) walk_statements(nest->body, count_statement, &statements);
  if (statements > MOST_STATEMENTS_TO_UNROLL || is_serial(nest) || nest->has_lanes || nest->ordered.count) return 1;
  return kernel->accumulator && kernel->loop_depth == 1 ? 4 : 2;
}

static void lower_iteration(const Nest *nest, IrExpr *total, IrExpr **at) {
  ir_open_scope();
  FOR_EACH(binding, nest->bindings) {
    if (has_own_copy(binding.role) && binding.role != ROLE_LAST) bind_private(binding);
    if (binding.role == ROLE_BUFFERED) open_store_buffer(binding);
  }
  if (nest->levels.count)
    lower_level(frame->loop, at, 0);
  else if (nest->intrinsic)
    reduce_element(nest, total, at);
  else if (nest->array_statement)
    lower_element(nest->array_statement, at);
  else
    lower_statements(nest->body);
  keep_last_values(total, at);
  copy_out(at);
  ir_close();
}

// A device procedure may turn out to write what the host only lent.
static void check_host_data_unchanged(const IrKernel *kernel) {
  FOR_EACH(argument, kernel->arguments)
    if (argument->is_written && (argument->kind == CUFC_ARG_VALUE || argument->flags & CUFC_STAGED))
      error_at(kernel->loc, "this kernel loop writes to '%s', which is in host memory", argument->name);
}

KernelLoop *lower_loop(const Nest *nest) {
  static Map loops_in_unit;
  Scope *scope = unit_scope(nest->statement->scope);
  if (!map_get(&loops_in_unit, scope)) map_put(&loops_in_unit, scope, NEW(int, 0));
  int serial = ++*(int *)map_get(&loops_in_unit, scope);
  ir_cursor.loc = span_location(nest->statement->span);
  IrKernel *kernel = new_kernel(scope, serial, ir_cursor.loc);
  KernelLoop *launch = NEW(KernelLoop, .finder = format("cufc_find_%s", kernel->symbol), .nest = nest);
  frame = NEW(Frame, .scope = scope, .wants_one_element = nest->shape,
              .loop = NEW(LoopFrame, .nest = nest, .host = launch, .kernel = kernel));
  mapped_loop = nest->dialect->maps_host_data ? frame : NULL;
  kernel->loop_depth = nest->shape ? nest->shape->rank : nest->levels.count ? nest->levels.count + nest->has_lanes : 1;
  if (is_serial(nest)) kernel->flags |= CUFC_ONE_THREAD;
  IrExpr **at = NEW_ARRAY(IrExpr *, kernel->loop_depth);
  for (int i = 0; i < kernel->loop_depth; i++) at[i] = ir_parameter("at", I8);
  for (int i = 0; i < 3 * kernel->loop_depth; i++) PUSH(kernel->loops, ir_variable("limit", I8, IR_PARAMETER, NULL));
  IrExpr *total = bind_outcomes();
  kernel->loop_unroll = unroll_factor(nest, kernel);
  if (nest->has_lanes) open_lanes(nest, at[0], ir_use(kernel->loops.items[2]));
  FOR_EACH(control, nest->ordered) open_concurrent_index(control);
  lower_iteration(nest, total, at);
  for (int i = 0; i < nest->ordered.count; i++) ir_close();
  if (nest->has_lanes) close_lanes();
  launch->follows_pointers = ir_cursor.function->flags & IR_FOLLOWS_POINTERS;
  ir_close();
  check_labels();
  check_host_data_unchanged(kernel);
  frame = NULL;
  return launch;
}
