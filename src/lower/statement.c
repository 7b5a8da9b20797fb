// Control flow in device code.
#include "lower/internal.h"

static Label *find_label(int number) {
  FOR_EACH(label, frame->labels)
    if (label->number == number) return label;
  PUSH(frame->labels, NEW(Label, .number = number, .label = ir_new_label()));
  return LAST(frame->labels);
}

void place_label(const Stmt *statement) {
  Label *label = statement && statement->span.statement->label ? find_label(statement->span.statement->label) : NULL;
  if (!label || label->is_placed) return; // the action of a one-line IF shares its label
  label->is_placed = true;
  ir_label(label->label);
}

// A loop that has no count may be waiting for another thread, which on the CPU must get its turn.
static void yield_if_waiting(void) {
  if (!(ir_cursor.function->flags & IR_ORDERS_MEMORY)) return;
  ir_cursor.function->flags |= CUFC_SYNCHRONIZES;
  ir_do(IR_BUILTIN(ir_void(), "yield", ir_thread()));
}

static void jump(int number) {
  Label *label = find_label(number);
  if (!label->first_jump.file) label->first_jump = ir_cursor.loc;
  if (label->is_placed) yield_if_waiting();
  ir_goto(label->label);
}

void check_labels(void) {
  FOR_EACH(label, frame->labels)
    if (!label->is_placed && !error_count())
      error_at(label->first_jump, "label %d is not in this %s", label->number,
               frame->loop ? "iteration of the kernel loop" : "procedure");
}

static void jump_if(IrExpr *condition, int number) {
  ir_open_if(condition);
  jump(number);
  ir_close();
}

static void lower_goto(const Stmt *statement) {
  if (!statement->left) {
    jump(statement->labels.items[0]);
    return;
  }
  IrExpr *value = ir_hold(load(evaluate(statement->left->term)));
  static const char *const signs[] = {"<", "==", ">"};
  FOR_EACH(number, statement->labels)
    jump_if(statement->kind == STMT_GOTO ? ir_binary(value, "==", ir_int(number_index + 1))
                                         : ir_binary(value, signs[number_index], ir_int(0)),
            number);
}

static void lower_exit(const Stmt *statement) {
  bool exits = statement->kind == STMT_EXIT;
  const Construct *construct = frame->construct;
  for (; construct; construct = construct->outer) {
    StmtKind kind = construct->statement->kind;
    if (statement->name ? construct->statement->construct_name == statement->name
                        : kind == STMT_DO || kind == STMT_CONCURRENT)
      break;
  }
  int label = construct ? (exits ? construct->exit_label : construct->cycle_label) : 0;
  if (!label && frame->loop)
    refuse(NOWHERE, "this %s would skip other iterations of the kernel loop, which run at the same time",
           exits ? "EXIT" : "CYCLE");
  if (!label) refuse(NOWHERE, "this %s is not inside the construct that it refers to", exits ? "EXIT" : "CYCLE");
  release_heap(construct->heap_count);
  ir_goto(label);
}

static void lower_if(const Stmt *statement) {
  ir_open_if(truth(evaluate(statement->left->term)));
  lower_statements(statement->body);
  int opened = 1;
  FOR_EACH(branch, statement->branches) {
    ir_else();
    ir_cursor.loc = span_location(branch->span);
    if (branch->left) ir_open_if(truth(evaluate(branch->left->term)));
    opened += branch->left != NULL;
    lower_statements(branch->body);
  }
  while (opened--) ir_close();
}

static IrExpr *compare_case(const Operand *selector, const char *operation, Term *value) {
  if (!value) return ir_int(1);
  if (selector->length) return ir_binary(compare_text(selector, evaluate(value)), operation, ir_int(0));
  return ir_binary(load_long(selector), operation, evaluate_long(value));
}

static void lower_select_case(const Stmt *statement) {
  const Operand *selector = snapshot(evaluate(statement->left->term));
  const Stmt *otherwise = NULL;
  int opened = 0;
  FOR_EACH(branch, statement->branches) {
    IrExpr *matches = ir_int(0);
    FOR_EACH(expr, branch->exprs) {
      Term *item = expr->term;
      matches = ir_binary(matches, "||",
                          item->kind != TERM_RANGE ? compare_case(selector, "==", item)
                                                   : ir_binary(compare_case(selector, ">=", operand(item, 0)), "&&",
                                                               compare_case(selector, "<=", operand(item, 1))));
    }
    if (!branch->exprs.count) otherwise = branch;
    if (!branch->exprs.count) continue;
    ir_open_if(matches);
    lower_statements(branch->body);
    ir_else();
    opened++;
  }
  if (otherwise) lower_statements(otherwise->body);
  while (opened--) ir_close();
}

// The dynamic type is known, so only the branch that it selects is lowered.
static void lower_select_type(const Stmt *statement) {
  if (!equal(statement->name, "type")) refuse(NOWHERE, "SELECT RANK is not supported in device code");
  Operand *selector = pinned(evaluate(statement->left->term));
  need_dynamic_type(selector, NOWHERE);
  const Stmt *best = NULL;
  const Symbol *nearest = NULL;
  FOR_EACH(branch, statement->branches) {
    const Symbol *type = branch->type && branch->type->name ? lookup_type(statement->scope, branch->type->name) : NULL;
    if (!branch->type && !best) best = branch;
    if (branch->type && !type)
      FOR_EACH(name, branch->inner_scope->symbols)
        if (same_type(name->type, selector->type)) best = branch;
    if (!type || !extends_type(selector->type.derived, type)) continue;
    if (branch->type->polymorphic ? nearest && !extends_type(type, nearest)
                                  : !extends_type(type, selector->type.derived))
      continue;
    best = branch;
    nearest = type;
    if (!branch->type->polymorphic) break;
  }
  if (!best) return;
  if (best->type && selector->type.class == TYPE_CHARACTER)
    refuse(span_location(best->span), "device code does not know the length of a string in a CLASS(*) argument");
  FOR_EACH(name, best->inner_scope->symbols) bind_symbol(name, selector);
  lower_statements(best->body);
}

// A limit that is not a constant is taken to lie further than a modest step from the largest integer.
static bool stays_in_range(const IrExpr *last, const IrExpr *step) {
  enum { MODEST_STEP = 1024 };
  if (!ir_is_constant(step)) return false;
  int64_t beyond = last->integer + step->integer;
  if (ir_is_constant(last)) return beyond >= INT32_MIN && beyond <= INT32_MAX;
  return step->integer >= -MODEST_STEP && step->integer <= MODEST_STEP;
}

// Where a narrow index could overflow on passing its limit, a wide one does the counting.
void open_do(Term *control, const Operand *index) {
  if (index->type.class != TYPE_INTEGER)
    refuse(term_location(control), "the index of a DO loop in device code must be an integer");
  IrExpr *first = ir_hold(load_as(evaluate(operand(control, 0)), index->type));
  IrExpr *last = ir_hold(load_as(evaluate(operand(control, 1)), index->type));
  IrExpr *step = operand(control, 2) ? ir_hold(load_as(evaluate(operand(control, 2)), index->type)) : ir_int(1);
  if (ir_equals(step, 0)) refuse(term_location(control), "the step of a DO loop cannot be zero");
  IrExpr *variable = load(index);
  bool counts_itself = index->type.kind == 8 || (index->type.kind == 4 && stays_in_range(last, step));
  IrExpr *counter = counts_itself ? variable : ir_local("counter", I8);
  mark_written(index);
  ir_assign(counter, first);
  if (!counts_itself) ir_assign(variable, first);
  ir_open_loop(
      ir_select(ir_binary(step, ">", ir_int(0)), ir_binary(counter, "<=", last), ir_binary(counter, ">=", last)));
  ir_advance(counter, step);
  if (!counts_itself) ir_advance(variable, ir_subtract(ir_cast(variable->type, counter), variable));
}

static void lower_loop_body(const Stmt *statement) {
  ir_open_scope();
  lower_statements(statement->body);
  ir_close();
  place_label(statement->end);
  ir_label(frame->construct->cycle_label);
}

static void open_loop(Term *control, const Operand *index) {
  (control == frame->spread_control ? open_spread_do : open_do)(control, index);
}

static void lower_do(const Stmt *statement) {
  frame->construct->cycle_label = ir_new_label();
  if (statement->left) {
    open_loop(statement->left->term, evaluate(statement->left->variable->term));
    lower_loop_body(statement);
    ir_close();
    return;
  }
  int earlier_flags = ir_cursor.function->flags;
  ir_cursor.function->flags = 0;
  ir_open_loop(ir_int(1));
  ir_open_if(statement->right ? ir_unary("!", truth(evaluate(statement->right->term))) : ir_int(0));
  ir_goto(frame->construct->exit_label);
  ir_close();
  lower_loop_body(statement);
  yield_if_waiting();
  ir_cursor.function->flags |= earlier_flags;
  ir_close();
}

void open_concurrent_index(Term *control) {
  bind_symbol(control->symbol, local_variable(control->symbol));
  open_loop(control, variable(control->symbol, NOWHERE));
}

static void lower_concurrent_body(const Stmt *statement) {
  Map outside = {0};
  TermList locals = clause_variables(statement, " local local_init ");
  FOR_EACH(name, locals) {
    Operand *outer = evaluate(name);
    map_put(&outside, name, map_get(&frame->bindings, name->symbol));
    Operand *copy = copy_of(unchecked(outer), outer->type);
    copy->origin = new_origin(false);
    bind_symbol(name->symbol, copy);
  }
  lower_loop_body(statement);
  FOR_EACH(name, locals) bind_symbol(name->symbol, map_get(&outside, name));
}

// The limits and the mask pick all iterations before any of them runs.
static bool changes_own_header(const Stmt *loop) {
  const Effects *body = effects_of(loop->body);
  Effects limits = {0};
  for (int i = 0; i + 1 < loop->exprs.count; i++) add_term_effects(&limits, loop->exprs.items[i]->term);
  FOR_EACH(access, limits.accesses)
    if (access.reads && may_change(body, access.place)) return true;
  return has_disturbed_mask(loop);
}

static void lower_concurrent(const Stmt *statement) {
  frame->construct->cycle_label = ir_new_label();
  if (changes_own_header(statement)) {
    with_fixed_iterations(statement, lower_concurrent_body);
    return;
  }
  for (int i = statement->exprs.count - 1; i >= 0; i--) open_concurrent_index(statement->exprs.items[i]->term);
  ir_open_if(statement->left ? truth(evaluate(statement->left->term)) : ir_int(1));
  lower_concurrent_body(statement);
  for (int i = 0; i <= statement->exprs.count; i++) ir_close();
}

static void lower_associate(const Stmt *statement) {
  FOR_EACH(name, statement->inner_scope->symbols) {
    Operand *selector = evaluate(name->selector);
    bool refers = selector->address && selector->origin && !has_vector_subscript(name->selector);
    selector = refers ? pinned(selector) : copy_of(selector, selector->type);
    selector->descriptor = NULL;
    bind_symbol(name, selector);
  }
  lower_statements(statement->body);
}

static void check_saved_variables(const Scope *scope);

static void lower_block(const Stmt *statement) {
  int keep = frame->heap.count;
  bind_scope(statement->inner_scope);
  lower_statements(statement->body);
  place_label(statement->end);
  release_heap(keep);
  frame->heap.count = keep;
  check_saved_variables(statement->inner_scope);
}

static void lower_stop(const Stmt *statement) {
  const char *message = format("%s%s%s in device code", equal(statement->name, "stop") ? "STOP" : "ERROR STOP",
                               statement->left ? " " : "", statement->left ? span_text(statement->left->span) : "");
  ir_do(IR_BUILTIN(ir_void(), "fail", ir_thread(), site(), c_text(message)));
}

static void lower_construct(Stmt *statement) {
  int exit_label = ir_new_label();
  frame->construct = NEW(Construct, .statement = statement, .exit_label = exit_label, .heap_count = frame->heap.count,
                         .outer = frame->construct);
  switch (statement->kind) {
  case STMT_IF: lower_if(statement); break;
  case STMT_WHERE: lower_where(statement); break;
  case STMT_SELECT_CASE: lower_select_case(statement); break;
  case STMT_SELECT_TYPE: lower_select_type(statement); break;
  case STMT_DO: lower_do(statement); break;
  case STMT_CONCURRENT: lower_concurrent(statement); break;
  case STMT_FORALL: lower_forall(statement); break;
  case STMT_ACC:
    if (equal(statement->name, "atomic")) lower_atomic(statement);
    if (equal(statement->name, "data")) lower_statements(statement->body); // all is on the device already
    if (!is_one_of(statement->name, " atomic cache data "))
      refuse(NOWHERE, "the directive '%s' cannot stand in device code", statement->name);
    break;
  case STMT_ASSOCIATE: lower_associate(statement); break;
  default: lower_block(statement); break;
  }
  place_label(statement->end);
  ir_label(exit_label);
  frame->construct = frame->construct->outer;
}

static void lower_action(Stmt *statement) {
  switch (statement->kind) {
  case STMT_ASSIGN:
    if (frame->loop && is_variable(statement->left->term) &&
        map_get(&current_nest()->atomic_places, place_of(statement->left->term)))
      lower_array_reduction(statement);
    else
      lower_assignment(statement);
    break;
  case STMT_POINTER_ASSIGN: lower_pointer_assignment(statement); break;
  case STMT_CALL:
    if (statement->chevrons) lower_launch(statement);
    if (!statement->chevrons) evaluate(statement->left->term);
    break;
  case STMT_ALLOCATE:
  case STMT_DEALLOCATE:
  case STMT_NULLIFY: lower_allocation(statement); break;
  case STMT_IO: lower_output(statement); break;
  case STMT_CONTINUE: break;
  case STMT_GOTO:
  case STMT_ARITHMETIC_IF: lower_goto(statement); break;
  case STMT_EXIT:
  case STMT_CYCLE: lower_exit(statement); break;
  case STMT_RETURN:
    if (frame->loop) refuse(NOWHERE, "a kernel loop cannot RETURN, since its iterations run at the same time");
    release_heap(frame->own_heap_count);
    ir_goto(frame->return_label);
    break;
  case STMT_STOP: lower_stop(statement); break;
  default:
    refuse(NOWHERE, "the statement '%s' is not supported in device code",
           statement->name ? statement->name : span_text(statement->span));
  }
}

static void lower_statement(void *argument) {
  Stmt *statement = argument;
  if (!is_executable(statement) && statement->kind != STMT_ENTRY) return;
  ir_cursor.loc = span_location(statement->span);
  place_label(statement);
  ir_open_scope();
  void (*lower)(Stmt *) = statement->kind >= STMT_IF ? lower_construct : lower_action;
  const Part *part = frame->parts ? map_get(frame->parts, statement) : NULL;
  InnerCopies copies = open_inner_copies(statement);
  if (frame->loop) note_definitions(statement);
  part ? lower_part(statement, part, lower) : lower(statement);
  close_inner_copies(copies);
  ir_close();
}

void lower_statements(StmtList list) {
  FOR_EACH(statement, list) attempt(lower_statement, statement);
}

// Each thread has its own locals, set anew in each call. That is the same as SAVE only for one that never changes.
static void check_saved_variables(const Scope *scope) {
  bool is_routine = scope->unit && !scope->saves_all && is_openacc_routine(scope->unit);
  FOR_EACH(symbol, scope->symbols) {
    const Operand *object = map_get(&frame->bindings, symbol);
    if (!object || !object->origin || has(symbol, ATTR(SHARED))) continue;
    if ((has(symbol, ATTR(SAVE)) || (!scope->is_device && !is_routine && is_saved(symbol))) &&
        (*object->origin->is_written || object->descriptor)) {
      error_at(symbol->loc, "'%s' is SAVE, so device code cannot change it: use a DEVICE variable in a module",
               symbol->spelling);
    } else if (*object->origin->is_written && (symbol->initial || symbol->data_statements.count) &&
               !object->descriptor && (!scope->is_loaded || is_routine)) {
      warning_at(symbol->loc, "device code has no SAVE: '%s' gets its initial value anew in each thread and each call",
                 symbol->spelling);
    }
  }
}

void lower_body(void) {
  const Unit *unit = frame->scope->unit;
  frame->return_label = ir_new_label();
  bind_scope(frame->scope);
  frame->own_heap_count = frame->heap.count;
  lower_statements(unit->body);
  ir_cursor.loc = span_location(unit->end->span);
  place_label(unit->end);
  ir_label(frame->return_label);
  release_heap(0);
  check_labels();
  check_saved_variables(frame->scope);
}
