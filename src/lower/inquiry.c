// Inquiry functions whose answer is not known until run time.
#include "lower/internal.h"

static IrExpr *bound_of(const Term *call, const Operand *array, int position) {
  Dimension dimension = array->dimensions[position];
  if (is_intrinsic(call, "size") || is_intrinsic(call, "shape")) return extent_of(array, position);
  IrExpr *lower = whole_symbol(operand(call, 0)) ? dimension.lower : ir_long(1);
  if (dimension.extent) lower = ir_select(ir_binary(dimension.extent, ">", ir_long(0)), lower, ir_long(1));
  return is_intrinsic(call, "lbound") ? lower : ir_subtract(ir_add(lower, extent_of(array, position)), ir_long(1));
}

static IrExpr *bound_along(const Term *call, const Operand *array, Term *dim) {
  IrExpr *chosen = ir_hold(evaluate_long(dim));
  if (ir_is_constant(chosen) && (chosen->integer < 1 || chosen->integer > array->rank))
    refuse(term_location(dim), "'%s' has no dimension %lld", term_text(operand(call, 0)), (long long)chosen->integer);
  if (ir_is_constant(chosen)) return bound_of(call, array, (int)chosen->integer - 1);
  IrExpr *bound = ir_long(0);
  for (int i = 0; i < array->rank; i++)
    if (array->dimensions[i].extent || is_intrinsic(call, "lbound"))
      bound = ir_select(ir_binary(chosen, "==", ir_long(i + 1)), bound_of(call, array, i), bound);
  return bound;
}

static Operand *all_bounds(const Term *call, const Operand *array) {
  Operand *result = temporary(call->type, NULL, 1, &(Dimension){.extent = ir_long(array->rank)});
  for (int i = 0; i < array->rank; i++)
    assign(element(result, (IrExpr *[]){ir_long(i)}),
           value_operand(type_of(TYPE_INTEGER, 8), bound_of(call, array, i)));
  return result;
}

static IrExpr *is_associated(const Operand *pointer, Term *target_term) {
  IrExpr *result = ir_binary(pointer->address, "!=", ir_long(0));
  if (!target_term) return result;
  const Operand *target = evaluate(target_term);
  if (!target->address || target->rank != pointer->rank) return ir_int(0);
  result = ir_binary(result, "&&", ir_binary(pointer->address, "==", target->address));
  for (int i = 0; i < pointer->rank; i++) {
    IrExpr *extent = extent_of(pointer, i);
    IrExpr *same_stride = ir_binary(pointer->dimensions[i].stride, "==", target->dimensions[i].stride);
    result = ir_binary(result, "&&", ir_binary(extent, "==", extent_of(target, i)));
    result = ir_binary(result, "&&",
                       ir_select(ir_binary(extent, ">", ir_long(1)), same_stride, ir_binary(extent, "==", ir_long(1))));
  }
  return result;
}

static IrExpr *scalar_answer(const Term *call, const Operand *object) {
  if (is_intrinsic(call, "present")) return object->present ? object->present : ir_int(1);
  if (is_intrinsic(call, "size")) return size_of(object);
  if (is_intrinsic(call, "len")) return object->length;
  if (is_intrinsic(call, "is_contiguous")) return is_contiguous(object);
  if (is_intrinsic(call, "storage_size") || is_intrinsic(call, "sizeof"))
    need_dynamic_type(object, term_location(call));
  if (is_intrinsic(call, "storage_size")) return ir_multiply(element_bytes(object), ir_long(8));
  if (is_intrinsic(call, "sizeof")) return ir_multiply(element_bytes(object), size_of(object));
  if (object->address && (is_intrinsic(call, "allocated") || is_intrinsic(call, "associated")))
    return ir_binary(object->present ? object->present : ir_int(1), "&&", is_associated(object, operand(call, 1)));
  if (!object->address || !is_intrinsic(call, "loc"))
    refuse(term_location(call), "'%s' cannot be applied to '%s' in device code", call->intrinsic->name,
           term_text(operand(call, 0)));
  mark_written(object);
  return object->address;
}

static Operand *address_of(const Term *call) {
  const Operand *object = evaluate(operand(call, 0));
  if (!is_variable(operand(call, 0))) refuse(term_location(call), "'%s' needs a variable", call->intrinsic->name);
  mark_written(object);
  Operand *result = temporary(call->type, NULL, 0, NULL);
  ir_assign(ir_load(ir_cast(ir_pointer(I8, false), result->address)), object->address);
  return result;
}

static Operand *holds_address(const Term *call) {
  IrExpr *address = ir_hold(held_address(operand(call, 0)));
  IrExpr *holds = ir_binary(address, "!=", ir_long(0));
  if (operand(call, 1)) holds = ir_binary(holds, "&&", ir_binary(address, "==", held_address(operand(call, 1))));
  return value_operand(call->type, ir_cast(value_type(call->type), holds));
}

Operand *evaluate_inquiry(Term *call) {
  if (is_intrinsic(call, "move_alloc")) move_allocation(call);
  if (is_intrinsic(call, "c_f_pointer")) associate_with_address(call);
  if (!call->intrinsic->result) return NULL;
  if (equal(call->intrinsic->result, "declared")) return address_of(call);
  if (is_intrinsic(call, "c_associated")) return holds_address(call);
  if (is_intrinsic(call, "null"))
    refuse(term_location(call), "NULL() can only be the target of a pointer, or an argument");
  const Operand *object = evaluate(operand(call, 0));
  if (call->rank) return all_bounds(call, object);
  Term *dim = intrinsic_argument(call, "dim");
  return value_operand(
      call->type, ir_cast(value_type(call->type), dim ? bound_along(call, object, dim) : scalar_answer(call, object)));
}
