// CSHIFT, EOSHIFT, TRANSPOSE and SPREAD in an offloaded array statement. Each thread wants one element, so it picks
// that from the argument and builds no result.
#include "lower/internal.h"

static Operand *pick_transposed(const Operand *result, IrExpr **index) {
  return element(result->arguments.items[0], (IrExpr *[]){index[1], index[0]});
}

static Operand *pick_spread(const Operand *result, IrExpr **index) {
  IrExpr *rest[CUFC_MAX_RANK];
  for (int i = 0; i + 1 < result->rank; i++) rest[i] = index[i + (i >= picked_dimension(result->term))];
  return element(result->arguments.items[0], rest);
}

static Operand *pick_shifted(const Operand *result, IrExpr **index) {
  int dimension = picked_dimension(result->term);
  const Operand *array = result->arguments.items[0];
  IrExpr *extent = extent_of(array, dimension);
  IrExpr *moved[CUFC_MAX_RANK];
  for (int i = 0; i < result->rank; i++) moved[i] = index[i];
  IrExpr *from = moved[dimension] = ir_local("from", I8);
  ir_assign(from, ir_add(ir_cast(I8, index[dimension]), load_long(result->arguments.items[1])));
  IrExpr *is_outside = ir_binary(ir_binary(from, "<", ir_long(0)), "||", ir_binary(from, ">=", extent));
  if (is_intrinsic(result->term, "cshift")) {
    ir_open_if(is_outside);
    ir_assign(from, IR_BUILTIN(I8, "modulo_i8", from, extent));
    ir_close();
    return snapshot(element(array, moved));
  }
  const Operand *boundary = result->arguments.items[2];
  Operand *picked = temporary(result->type, NULL, 0, NULL);
  ir_open_if(is_outside);
  assign(picked, boundary ? boundary : value_operand(result->type, identity_of("+", result->type)));
  ir_else();
  assign(picked, element(array, moved));
  ir_close();
  return picked;
}

Operand *picked_lazily(Term *call) {
  bool transposes = is_intrinsic(call, "transpose"), spreads = is_intrinsic(call, "spread");
  Operand *result = NEW(Operand, .type = call->type, .rank = call->rank, .term = call,
                        .dimensions = NEW_ARRAY(Dimension, call->rank));
  result->pick = transposes ? pick_transposed : spreads ? pick_spread : pick_shifted;
  for (int i = 0; i < 3; i++) PUSH(result->arguments, operand(call, i) ? evaluate(operand(call, i)) : NULL);
  int added = spreads ? picked_dimension(call) : call->rank;
  for (int i = 0; i < call->rank; i++) {
    IrExpr *extent = i == added ? ir_max(load_long(result->arguments.items[2]), ir_long(0))
                                : extent_of(result->arguments.items[0], transposes ? 1 - i : i - (i > added));
    result->dimensions[i] = (Dimension){.lower = ir_long(1), .extent = extent};
  }
  return result;
}
