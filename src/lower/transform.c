// The transformational intrinsics that rearrange or multiply arrays. Each builds its result in a temporary.
#include "lower/internal.h"

static Operand *argument(const Term *call, int position) {
  return operand(call, position) ? evaluate(operand(call, position)) : NULL;
}

static Operand *result_shaped(const Term *call, const Operand *like, int rank, const Dimension *shape) {
  Dimension extents[CUFC_MAX_RANK] = {0};
  for (int i = 0; i < rank; i++) extents[i].extent = shape[i].extent;
  return temporary(call->type, like->length, rank, extents);
}

// DOT_PRODUCT and MATMUL: the sum over the last dimension of one and the first of the other.
static Operand *contraction(Term *call) {
  Type type = working_type(call->type);
  bool is_logical = type.class == TYPE_LOGICAL;
  Operand *a = argument(call, 0);
  Operand *b = argument(call, 1);
  if (call->rank) { // each element is read many times
    a = in_memory(a);
    b = in_memory(b);
  }
  Dimension shape[2] = {a->dimensions[0], b->dimensions[b->rank - 1]};
  Operand *result = result_shaped(call, a, call->rank, a->rank == 1 ? shape + 1 : shape);
  IrExpr **index = open_nest(result);
  Operand *total = temporary(type, NULL, 0, NULL);
  assign(total, value_operand(type, identity_of("+", type)));
  IrExpr *k = ir_open_count(extent_of(b, 0));
  IrExpr *left = load_as(element(a, (IrExpr *[]){a->rank == 1 ? k : index[0], k}), type);
  IrExpr *right = load_as(element(b, (IrExpr *[]){k, b->rank == 1 ? k : index[call->rank - 1]}), type);
  if (!call->rank && type.class == TYPE_COMPLEX)
    left = IR_BUILTIN(left->type, format("conjg_%s", left->type->suffix), left);
  IrExpr *product = operate(is_logical ? ".and." : "*", type, left, right);
  ir_assign(load(total), operate(is_logical ? ".or." : "+", type, load(total), product));
  ir_close();
  assign(element(result, index), total);
  close_nest(result);
  return result;
}

static Operand *transposed(Term *call) {
  Operand *matrix = argument(call, 0);
  Operand *result = result_shaped(call, matrix, 2, (Dimension[]){matrix->dimensions[1], matrix->dimensions[0]});
  IrExpr **index = open_nest(result);
  assign(element(result, index), element(matrix, (IrExpr *[]){index[1], index[0]}));
  close_nest(result);
  return result;
}

static Operand *reshaped(Term *call) {
  Operand *source = flattened(argument(call, 0));
  const Value *known = fold(operand(call, 1));
  Operand *extents = known ? NULL : in_memory(argument(call, 1));
  Operand *pad = operand(call, 2) ? flattened(argument(call, 2)) : NULL;
  const Value *order = operand(call, 3) ? fold(operand(call, 3)) : NULL;
  if (operand(call, 3) && (!order || order->elements.count != call->rank))
    refuse(term_location(call),
           "in device code the ORDER of 'reshape' must be a constant, with a value for each dimension");
  Dimension shape[CUFC_MAX_RANK] = {0};
  for (int i = 0; i < call->rank; i++)
    shape[i].extent = known ? ir_long(known->elements.items[i].integer)
                            : ir_hold(load_long(element(extents, (IrExpr *[]){ir_long(i)})));
  Operand *result = result_shaped(call, source, call->rank, shape);
  Operand *permuted = copy_operand(result);
  for (int i = 0; order && i < call->rank; i++)
    permuted->dimensions[i] =
        result->dimensions[(uint64_t)(order->elements.items[i].integer - 1) % (uint64_t)call->rank];
  IrExpr *next = ir_local("next", I8);
  ir_assign(next, ir_long(0));
  Operand *to = element(permuted, open_nest(permuted));
  ir_open_if(pad ? ir_binary(next, "<", size_of(source)) : ir_int(1));
  assign(to, element(source, &next));
  ir_else();
  if (pad) assign(to, element(pad, (IrExpr *[]){ir_binary(ir_subtract(next, size_of(source)), "%", size_of(pad))}));
  ir_close();
  ir_assign(next, ir_add(next, ir_long(1)));
  close_nest(permuted);
  return result;
}

// Where the dimension is a constant, all these choices fold away.
static IrExpr *is_dimension(IrExpr *dimension, const char *comparison, int position) {
  return ir_binary(dimension, comparison, ir_long(position));
}

static IrExpr **without(IrExpr **index, int rank, IrExpr *dimension) {
  IrExpr **rest = NEW_ARRAY(IrExpr *, rank);
  for (int i = 0; i + 1 < rank; i++) rest[i] = ir_select(is_dimension(dimension, ">", i), index[i], index[i + 1]);
  return rest;
}

static Operand *spread(Term *call) {
  Operand *source = in_memory(argument(call, 0));
  IrExpr *dimension = chosen_dimension(call, call->rank, 0);
  IrExpr *copies = ir_hold(ir_max(evaluate_long(operand(call, 2)), ir_long(0)));
  Dimension shape[CUFC_MAX_RANK];
  for (int i = 0; i < call->rank; i++) {
    IrExpr *extent =
        i < source->rank ? ir_select(is_dimension(dimension, ">", i), extent_of(source, i), copies) : copies;
    shape[i].extent = i ? ir_select(is_dimension(dimension, "<", i), extent_of(source, i - 1), extent) : extent;
  }
  Operand *result = result_shaped(call, source, call->rank, shape);
  IrExpr **index = open_nest(result);
  assign(element(result, index), element(source, without(index, call->rank, dimension)));
  close_nest(result);
  return result;
}

static Operand *blank_or_zero(Type type) {
  return type.class == TYPE_CHARACTER ? memory_operand(type, ir_string("", 0), ir_long(0))
                                      : value_operand(type, identity_of("+", type));
}

// CSHIFT and EOSHIFT.
static Operand *shifted(Term *call) {
  Operand *array = argument(call, 0);
  Operand *shift = in_memory(argument(call, 1));
  bool circular = is_intrinsic(call, "cshift");
  Operand *boundary = circular ? NULL : argument(call, 2);
  if (!circular && !boundary && call->type.class == TYPE_DERIVED)
    refuse(term_location(call), "this 'eoshift' needs a BOUNDARY");
  IrExpr *dimension = chosen_dimension(call, array->rank, 0);
  Operand *result = result_shaped(call, array, array->rank, array->dimensions);
  IrExpr **index = open_nest(result);
  IrExpr **across = without(index, array->rank, dimension);
  Operand *to = element(result, index);
  IrExpr *from = index[0];
  IrExpr *extent = extent_of(array, 0);
  for (int i = 1; i < array->rank; i++) {
    from = ir_select(is_dimension(dimension, "==", i), index[i], from);
    extent = ir_select(is_dimension(dimension, "==", i), extent_of(array, i), extent);
  }
  from = ir_add(from, load_long(element(shift, across)));
  from = ir_hold(circular ? IR_BUILTIN(I8, "modulo_i8", from, extent) : from);
  for (int i = 0; i < array->rank; i++) index[i] = ir_select(is_dimension(dimension, "==", i), from, index[i]);
  ir_open_if(circular ? ir_int(1) : ir_binary(ir_binary(from, ">=", ir_long(0)), "&&", ir_binary(from, "<", extent)));
  assign(to, element(array, index));
  ir_else();
  if (!circular) assign(to, boundary ? element(boundary, across) : blank_or_zero(call->type));
  ir_close();
  close_nest(result);
  return result;
}

// PACK and UNPACK: one side goes over a mask, and the other counts its true elements.
static Operand *packed(Term *call) {
  bool packs = is_intrinsic(call, "pack");
  Operand *source = argument(call, 0);
  Operand *mask = argument(call, 1);
  Operand *filler = argument(call, 2);
  const Operand *shape = packs ? source : mask;
  Dimension length = {.extent = size_of(packs && filler ? filler : shape)};
  Operand *result =
      packs ? result_shaped(call, source, 1, &length) : result_shaped(call, source, mask->rank, mask->dimensions);
  if (filler) assign(result, filler);
  IrExpr *next = ir_local("next", I8);
  ir_assign(next, ir_long(0));
  IrExpr **index = open_nest(shape);
  ir_open_if(truth(element(mask, index)));
  assign(element(result, packs ? &next : index), element(source, packs ? index : &next));
  ir_assign(next, ir_add(next, ir_long(1)));
  ir_close();
  close_nest(shape);
  if (packs && !filler) result->dimensions[0].extent = ir_hold(next);
  return result;
}

static Operand *transferred(Term *call) {
  Operand *source = flattened(argument(call, 0));
  const Operand *mold = argument(call, 1);
  IrExpr *available = ir_multiply(size_of(source), element_bytes(source));
  IrExpr *each = element_bytes(mold);
  Dimension shape = {.extent =
                         ir_binary(ir_subtract(ir_add(available, each), ir_long(1)), "/", ir_max(each, ir_long(1)))};
  if (operand(call, 2)) shape.extent = ir_max(evaluate_long(operand(call, 2)), ir_long(0));
  Operand *result = result_shaped(call, mold, call->rank, &shape);
  IrExpr *wanted = ir_multiply(size_of(result), each);
  IrType *bytes = ir_pointer(ir_void(), false);
  ir_do(IR_BUILTIN(ir_void(), "copy_bytes", ir_cast(bytes, result->address), ir_cast(bytes, source->address),
                   ir_select(ir_binary(wanted, "<", available), wanted, available)));
  return result;
}

Operand *evaluate_transformation(Term *call) {
  static const struct {
    const char *name;
    Operand *(*lower)(Term *call);
  } transformations[] = {{"dot_product", contraction}, {"matmul", contraction}, {"transpose", transposed},
                         {"reshape", reshaped},        {"spread", spread},      {"cshift", shifted},
                         {"eoshift", shifted},         {"pack", packed},        {"unpack", packed},
                         {"transfer", transferred}};
  for (int i = 0; i < COUNT_OF(transformations); i++)
    if (is_intrinsic(call, transformations[i].name)) return transformations[i].lower(call);
  return evaluate_reduction(call);
}
