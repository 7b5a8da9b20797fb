// The lowering's part in -Mbounds and --check: tests of subscripts, and the names that pass_check puts in reports.
#include "lower/internal.h"

// Old code writes a(1) for a(*). --check still holds it to its allocation.
static bool stands_for_assumed_size(const Term *array, int position, Dimension dimension) {
  return lower_options.checks && array->kind == TERM_SYMBOL && array->symbol->is_dummy &&
         !has(array->symbol, ATTR(VALUE)) && position == array->rank - 1 &&
         (has_false_size(array->symbol) || (dimension.extent && ir_equals(dimension.extent, 1)));
}

IrExpr *checked_subscript(const Term *array, int position, Dimension dimension, IrExpr *index) {
  if (!lower_options.check_bounds) return index;
  if (stands_for_assumed_size(array, position, dimension)) dimension.extent = NULL;
  IrExpr *upper =
      dimension.extent ? ir_subtract(ir_add(dimension.lower, dimension.extent), ir_long(1)) : ir_long(INT64_MAX);
  if (ir_equals(ir_binary(ir_binary(index, ">=", dimension.lower), "&&", ir_binary(index, "<=", upper)), 1))
    return index;
  return IR_BUILTIN(I8, "subscript", ir_thread(), site(), c_text(term_text(array)), ir_int(position + 1), index,
                    dimension.lower, upper);
}

void check_range(const Term *array, int position, Dimension dimension, IrExpr *first, IrExpr *count, IrExpr *step) {
  if (!lower_options.check_bounds) return;
  ir_open_if(ir_binary(count, ">", ir_long(0)));
  ir_do(checked_subscript(array, position, dimension, first));
  ir_do(
      checked_subscript(array, position, dimension, ir_add(first, ir_multiply(ir_subtract(count, ir_long(1)), step))));
  ir_close();
}

void check_vector(const Term *array, int position, Dimension dimension, const Operand *vector) {
  if (!lower_options.check_bounds) return;
  ir_do(checked_subscript(array, position, dimension, load_long(element(vector, open_nest(vector)))));
  close_nest(vector);
}

// Each step of the address is marked, since later simplifications drop the outer ones.
IrExpr *with_name(IrExpr *address, const char *name) {
  if (!lower_options.checks || !address) return address;
  IrExpr *copy = arena_copy(address, sizeof *address);
  copy->name = name;
  if (copy->kind != IR_CAST && copy->kind != IR_OFFSET && copy->kind != IR_ADDRESS) return copy;
  if (copy->kind == IR_CAST && copy->operands.items[0]->type->kind != IR_POINTER) return copy;
  copy->operands = (IrExprList){0};
  FOR_EACH(part, address->operands) PUSH(copy->operands, part_index ? part : with_name(part, name));
  return copy;
}

static const char *without_subscripts(const Term *term) {
  if (term->kind == TERM_SYMBOL) return term->symbol->spelling;
  if (term->kind != TERM_COMPONENT && term->kind != TERM_SUBSCRIPT && term->kind != TERM_SUBSTRING &&
      term->kind != TERM_PART)
    return term_text(term);
  const char *base = without_subscripts(operand(term, 0));
  return term->kind == TERM_COMPONENT ? format("%s%%%s", base, term->symbol->spelling) : base;
}

IrExpr *named_after(IrExpr *address, const Term *designator) {
  return lower_options.checks ? with_name(address, without_subscripts(designator)) : address;
}

Operand *unchecked(const Operand *object) {
  Operand *copy = copy_operand(object);
  copy->address = with_name(copy->address, "");
  return copy;
}
