// FORALL. Each statement in it is finished for all index values before the next begins.
#include "lower/internal.h"

typedef struct Forall {
  const Stmt *statement;
  const struct Forall *outer;
  Operand *shape; // of the index values: `lower` is the first and `stride` the step. NULL if they vary with outer's
  const Operand *mask; // an element for each time that the loops come round
  IrExpr *visits;      // how often they have so far
} Forall;

static Operand *index_values(const Stmt *statement) {
  Operand *shape =
      NEW(Operand, .rank = statement->exprs.count, .dimensions = NEW_ARRAY(Dimension, statement->exprs.count));
  FOR_EACH(expr, statement->exprs) {
    Term *control = expr->term;
    IrExpr *first = ir_hold(evaluate_long(operand(control, 0)));
    IrExpr *step = operand(control, 2) ? ir_hold(evaluate_long(operand(control, 2))) : ir_long(1);
    IrExpr *count = ir_hold(trip_count(first, evaluate_long(operand(control, 1)), step));
    shape->dimensions[expr_index] = (Dimension){.lower = first, .extent = count, .stride = step};
  }
  return shape;
}

static IrExpr *new_counter(void) {
  IrExpr *counter = ir_local("next", I8);
  ir_assign(counter, ir_long(0));
  return counter;
}

static IrExpr *take_next(IrExpr *counter) {
  IrExpr *value = ir_hold(counter);
  ir_assign(counter, ir_add(counter, ir_long(1)));
  return value;
}

static void open_forall(const Forall *forall) {
  if (forall->mask) ir_assign(forall->visits, ir_long(0));
  if (forall->outer) open_forall(forall->outer);
  const Operand *shape = forall->shape ? forall->shape : index_values(forall->statement);
  IrExpr **index = open_nest(shape);
  FOR_EACH(control, forall->statement->exprs) {
    Dimension dimension = shape->dimensions[control_index];
    IrExpr *value = ir_add(dimension.lower, ir_multiply(index[control_index], dimension.stride));
    assign(variable(control->term->symbol, NOWHERE), value_operand(type_of(TYPE_INTEGER, 8), value));
  }
  ir_open_if(forall->mask ? truth(element(forall->mask, (IrExpr *[]){take_next(forall->visits)})) : ir_int(1));
}

static void close_forall(const Forall *forall) {
  for (; forall; forall = forall->outer)
    for (int i = 0; i <= forall->statement->exprs.count; i++) ir_close();
}

// Room for the elements of `each` over all index values. A formula is better than counting, since a launch can use it.
static Dimension *room_for(const Forall *forall, Term *each) {
  if (forall->shape && static_size(each) >= 0)
    return NEW(Dimension, .extent = ir_multiply(size_of(forall->shape), ir_long(static_size(each))));
  IrExpr *total = new_counter();
  open_forall(forall);
  ir_assign(total, ir_add(total, each->rank ? size_of(evaluate(each)) : ir_long(1)));
  close_forall(forall);
  return NEW(Dimension, .extent = ir_hold(total));
}

// Whether the statement can be finished for one index value after another: it reads of what it assigns only the very
// same element, which no other index value can have.
static bool is_independent(Stmt *statement) {
  const Effects *effects = effects_of(list_of(statement));
  FOR_EACH(store, effects->accesses) {
    if (!store.is_assigned) continue;
    if (is_used_by_callee(effects, store.place) || find_alias(effects, store.place, false)) return false;
    FOR_EACH(other, effects->accesses)
      if (are_nested(other.place, store.place) && !is_same_term(other.term, store.term)) return false;
  }
  return true;
}

// Notes each value and where it goes, and only then stores them.
static void assign_together(const Forall *forall, const Stmt *statement) {
  Term *left = statement->left->term;
  bool is_text = left->type.class == TYPE_CHARACTER;
  if (statement->kind != STMT_ASSIGN || statement->call || (is_text && left->type.length < 0))
    refuse(NOWHERE, "this part of a FORALL may read what it assigns for another index, in a way that device code does "
                    "not support: use DO loops");
  const Dimension *room = room_for(forall, left);
  Operand *values = temporary(left->type, is_text ? ir_long(left->type.length) : NULL, 1, room);
  Operand *places = temporary(type_of(TYPE_INTEGER, 8), NULL, 1, room);
  IrExpr *count = new_counter();
  open_forall(forall);
  const Operand *source = evaluate(statement->right->term);
  const Operand *target = evaluate(left);
  check_assignable(target);
  IrExpr **index = open_nest(target);
  IrExpr *next = take_next(count);
  Operand *place = element(target, index);
  assign(element(values, &next), element(source, index));
  ir_assign(load(element(places, &next)), place->address);
  close_nest(target);
  close_forall(forall);
  next = ir_open_count(count);
  place->address = ir_cast(place->address->type, load(element(places, &next)));
  place->length = values->length;
  assign(place, element(values, &next));
  ir_close();
}

static void evaluate_mask(Forall *forall, Term *condition) {
  Operand *mask = temporary(type_of(TYPE_LOGICAL, 1), NULL, 1, room_for(forall, condition));
  forall->visits = new_counter();
  open_forall(forall);
  assign(element(mask, (IrExpr *[]){take_next(forall->visits)}), evaluate(condition));
  close_forall(forall);
  forall->mask = mask;
}

static Forall pick_iterations(const Stmt *statement, const Forall *outer) {
  Forall forall = {.statement = statement, .outer = outer, .shape = outer ? NULL : index_values(statement)};
  FOR_EACH(control, statement->exprs) bind_symbol(control->term->symbol, local_variable(control->term->symbol));
  if (statement->left) evaluate_mask(&forall, statement->left->term);
  return forall;
}

void with_fixed_iterations(const Stmt *loop, void (*lower_body)(const Stmt *loop)) {
  Forall forall = pick_iterations(loop, NULL);
  open_forall(&forall);
  lower_body(loop);
  close_forall(&forall);
}

static void lower_forall_within(const Stmt *statement, const Forall *outer) {
  Forall forall = pick_iterations(statement, outer);
  FOR_EACH(inner, statement->body) {
    ir_cursor.loc = span_location(inner->span);
    if (inner->kind == STMT_FORALL) {
      lower_forall_within(inner, &forall);
    } else if (inner->kind != STMT_ASSIGN && inner->kind != STMT_WHERE) {
      refuse(NOWHERE, "in device code a FORALL may hold only assignments, WHERE and FORALL");
    } else if (is_independent(inner)) {
      open_forall(&forall);
      (inner->kind == STMT_WHERE ? lower_where : lower_assignment)(inner);
      close_forall(&forall);
    } else {
      assign_together(&forall, inner);
    }
  }
}

void lower_forall(Stmt *statement) { lower_forall_within(statement, NULL); }
