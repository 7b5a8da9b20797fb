// Iterations that a warp runs together. On the CPU a warp of this kind has one lane.
#include "lower/internal.h"

// Threads that each have an iteration of their own must not wait for each other.
static void open_if_warp(void) { ir_open_if(ir_binary(frame->lane_count, ">", ir_int(1))); }

static void join_lanes(void) {
  open_if_warp();
  ir_do(ir_builtin_of(ir_void(), "join_lanes", NULL));
  ir_close();
}

void open_lanes(const Nest *nest, IrExpr *position, IrExpr *count) {
  IrExpr *most = ir_builtin_of(I4, "lane_count", NULL);
  frame->parts = &nest->parts;
  frame->lane = ir_hold(ir_cast(I4, position));
  frame->lane_count =
      nest->lane_loops.count ? ir_hold(ir_select(ir_binary(count, ">", ir_long(1)), most, ir_int(1))) : most;
  ir_open_if(ir_binary(frame->lane, "<", most));
}

void close_lanes(void) {
  ir_close();
  ir_cursor.function->flags |= IR_ORDERS_MEMORY;
}

void open_spread_do(Term *control, const Operand *index) {
  IrExpr *first = ir_hold(evaluate_long(operand(control, 0)));
  IrExpr *step = operand(control, 2) ? ir_hold(evaluate_long(operand(control, 2))) : ir_long(1);
  IrExpr *trips = ir_hold(trip_count(first, ir_hold(evaluate_long(operand(control, 1))), step));
  IrExpr *trip = ir_local("trip", I8);
  join_lanes(); // the loop may change what its limits were read from
  mark_written(index);
  ir_assign(frame->index_after_spread, ir_add(first, ir_multiply(trips, step)));
  ir_assign(trip, frame->lane);
  ir_open_loop(ir_binary(trip, "<", trips));
  ir_advance(trip, ir_cast(I8, frame->lane_count));
  ir_assign(load(index), ir_add(first, ir_multiply(trip, step)));
}

static IrExpr *value_in_lane(IrExpr *place, IrExpr *lane) {
  IrExpr *other = ir_local("other", place->type);
  ir_do(
      IR_BUILTIN(ir_void(), "copy_from_lane", ir_address(other), ir_address(place), ir_long(place->type->size), lane));
  return other;
}

static void combine_lanes(Binding reduction) {
  IrExpr *place = load(evaluate(reduction.term));
  IrExpr *gap = ir_local("gap", I4);
  ir_assign(gap, ir_int(1));
  ir_open_loop(ir_binary(gap, "<", frame->lane_count));
  ir_advance(gap, gap);
  IrExpr *other = value_in_lane(place, ir_binary(frame->lane, "^", gap));
  ir_assign(place, operate(reducer_name(reduction.reducer), reduction.term->type, place, other));
  ir_close();
  // MAX of zeros of both signs can differ between lanes, whose branches must not.
  open_if_warp();
  ir_assign(place, value_in_lane(place, ir_int(0)));
  ir_close();
}

void lower_part(Stmt *statement, const Part *part, void (*lower)(Stmt *)) {
  const Map *parts = frame->parts;
  frame->parts = NULL;
  join_lanes();
  ir_open_if(ir_binary(frame->lane, "!=", ir_int(0)));
  FOR_EACH(reduction, part->reductions)
    ir_assign(load(evaluate(reduction.term)), identity_of(reducer_name(reduction.reducer), reduction.term->type));
  if (part->kind == PART_FIRST_LANE) {
    ir_else();
    lower(statement);
  }
  ir_close();
  if (part->kind == PART_SPREAD) {
    frame->spread_control = part->control;
    frame->index_after_spread = ir_local("beyond", I8);
    lower(statement);
    if (statement->kind == STMT_DO)
      ir_assign(load(evaluate(statement->left->variable->term)), frame->index_after_spread);
  }
  FOR_EACH(reduction, part->reductions) combine_lanes(reduction);
  join_lanes();
  frame->parts = parts;
}
