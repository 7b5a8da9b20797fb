// Operands: their elements, temporaries, and the loops that go over them.
#include "lower/constant.h"

Operand *value_operand(Type type, IrExpr *value) { return NEW(Operand, .type = type, .value = value); }

Operand *memory_operand(Type type, IrExpr *address, IrExpr *length) {
  return NEW(Operand, .type = type, .address = address, .length = length);
}

Operand *copy_operand(const Operand *operand) {
  Operand *copy = arena_copy(operand, sizeof *operand);
  if (operand->rank) copy->dimensions = arena_copy(operand->dimensions, (size_t)operand->rank * sizeof(Dimension));
  return copy;
}

IrExpr *extent_of(const Operand *array, int dimension) {
  if (!array->dimensions[dimension].extent)
    refuse(NOWHERE, "the last extent of an assumed-size array is not known, and this needs it");
  return array->dimensions[dimension].extent;
}

IrExpr *size_of(const Operand *operand) {
  IrExpr *size = ir_long(1);
  for (int i = 0; i < operand->rank; i++) size = ir_multiply(size, extent_of(operand, i));
  return size;
}

IrExpr *element_bytes(const Operand *operand) {
  return operand->length ? operand->length : ir_long(value_type(operand->type)->size);
}

IrExpr *trip_count(IrExpr *first, IrExpr *last, IrExpr *step) {
  return ir_max(ir_binary(ir_add(ir_subtract(last, first), step), "/", step), ir_long(0));
}

void set_contiguous(Operand *operand, int rank, const Dimension *shape) {
  Dimension *dimensions = NEW_ARRAY(Dimension, rank);
  IrExpr *stride = operand->length ? operand->length : ir_long(1);
  for (int i = 0; i < rank; i++) {
    dimensions[i] =
        (Dimension){.lower = shape[i].lower ? shape[i].lower : ir_long(1), .extent = shape[i].extent, .stride = stride};
    if (i + 1 < rank) stride = ir_multiply(stride, shape[i].extent);
  }
  operand->rank = rank;
  operand->dimensions = dimensions;
}

Operand *temporary(Type type, IrExpr *length, int rank, const Dimension *shape) {
  type.polymorphic = false;
  IrType *unit = element_type(type);
  if (!rank && !length) return memory_operand(type, ir_address(ir_local("t", unit)), NULL);
  Operand *result = memory_operand(type, NULL, length ? ir_hold(length) : NULL);
  set_contiguous(result, rank, shape);
  IrExpr *count = length ? ir_multiply(size_of(result), result->length) : size_of(result);
  // A GPU would set a local array aside for every thread that it can hold, though only one runs.
  enum { MOST_BYTES_OF_LONE_THREAD = 4096 };
  bool is_lone_thread = frame && frame->loop && is_serial(current_nest());
  bool is_local =
      ir_is_constant(count) && (!is_lone_thread || count->integer * unit->size <= MOST_BYTES_OF_LONE_THREAD);
  IrExpr *storage = is_local ? ir_address(ir_local("t", ir_array(unit, count->integer)))
                             : ir_scratch(ir_multiply(count, ir_long(unit->size)));
  result->address = ir_cast(ir_pointer(unit, false), storage);
  return is_local ? result : pinned(result);
}

// Whether it is a subscript of at most 32 bits, less a bound.
static bool is_narrow(const IrExpr *place) {
  bool is_shifted = place->kind == IR_BINARY &&
                    (equal(place->text, "-") || (equal(place->text, "+") && ir_is_constant(LAST(place->operands))));
  if (is_shifted) place = place->operands.items[0];
  return place->kind == IR_CAST && place->operands.items[0]->type->kind == IR_INTEGER;
}

// A GPU takes about half the instructions for an offset of 32 bits. Where that is too few, a launch picks another
// variant.
static IrExpr *element_address(const Operand *array, IrExpr **index) {
  IrType *narrow = array->is_wide ? I8 : ir_index();
  IrExpr *address = array->address;
  IrExpr *inner = ir_number(narrow, 0);
  for (int i = 0; i < array->rank; i++) {
    Dimension dimension = array->dimensions[i];
    IrExpr *place = dimension.vector
                        ? ir_subtract(load_long(element(dimension.vector, &index[i])), dimension.vector_lower)
                        : index[i];
    if (i < array->rank - 1) {
      inner = ir_add(inner, ir_multiply(ir_cast(narrow, place), dimension.stride));
    } else if (is_narrow(place) && !array->is_wide) {
      inner = ir_add(ir_multiply(ir_cast(ir_last_index(), place), dimension.stride), inner);
    } else {
      address = ir_offset(address, ir_multiply(place, dimension.stride));
    }
  }
  return ir_cast(ir_pointer(element_type(array->type), address->type->is_volatile), ir_offset(address, inner));
}

Operand *element(const Operand *array, IrExpr **index) {
  if (!array->rank) return copy_operand(array);
  if (array->pick) return array->pick(array, index);
  if (array->term) {
    OperandList scalars = {0};
    FOR_EACH(argument, array->arguments) PUSH(scalars, argument ? element(argument, index) : NULL);
    return apply(array->term, scalars);
  }
  Operand *scalar = memory_operand(array->type, element_address(array, index), array->length);
  scalar->origin = array->origin;
  scalar->present = array->present;
  return scalar;
}

Operand *nth_element(const Operand *array, int64_t position) {
  IrExpr *index[CUFC_MAX_RANK];
  IrExpr *rest = ir_long(position);
  for (int i = 0; i < array->rank; i++) {
    IrExpr *beyond = ir_binary(rest, "/", extent_of(array, i));
    index[i] = ir_subtract(rest, ir_multiply(beyond, extent_of(array, i)));
    rest = beyond;
  }
  return element(array, index);
}

IrExpr *load(const Operand *scalar) {
  if (scalar->value) return scalar->value;
  if (!scalar->address || scalar->rank) refuse(NOWHERE, "a scalar value is needed here");
  if (scalar->address->type->is_volatile) ir_cursor.function->flags |= IR_ORDERS_MEMORY;
  return ir_load(scalar->address);
}

static bool can_convert(Type to, Type from) {
  if (to.class == TYPE_DERIVED || from.class == TYPE_DERIVED)
    return to.class == from.class && extends_type(from.derived, to.derived);
  return to.class != TYPE_CHARACTER && from.class != TYPE_CHARACTER;
}

IrExpr *load_as(const Operand *scalar, Type type) {
  if (!can_convert(type, scalar->type))
    refuse(NOWHERE, "%s is needed here, not %s", type_name(type), type_name(scalar->type));
  if (type.class != scalar->type.class || type.kind > scalar->type.kind) check_conversion(scalar->value);
  if (type.class != TYPE_DERIVED) return convert(load(scalar), scalar->type, type);
  // An extension begins with its parent.
  return scalar->value ? scalar->value : ir_load(ir_cast(ir_pointer(value_type(type), false), scalar->address));
}

IrExpr *load_long(const Operand *scalar) { return load_as(scalar, type_of(TYPE_INTEGER, 8)); }

void mark_written(const Operand *operand) {
  if (operand->origin) *operand->origin->is_written = true;
}

static void store(const Operand *to, const Operand *from) {
  if (to->length) {
    if (!from->length) refuse(NOWHERE, "a character value is needed here");
    ir_do(IR_BUILTIN(ir_void(), "text_assign", to->address, to->length, from->address, from->length));
    return;
  }
  IrExpr *value = load_as(from, to->type);
  if (!to->address->type->is_volatile) {
    ir_assign(ir_load(to->address), value);
    return;
  }
  // Old codes count on a warp reading together and then writing together, which fibers must imitate.
  ir_cursor.function->flags |= IR_ORDERS_MEMORY | CUFC_SYNCHRONIZES;
  value = ir_hold(value);
  ir_do(IR_BUILTIN(ir_void(), "yield", ir_thread()));
  ir_assign(ir_load(to->address), value);
  ir_do(IR_BUILTIN(ir_void(), "yield", ir_thread()));
}

IrExpr **open_nest(const Operand *shape) {
  IrExpr **index = NEW_ARRAY(IrExpr *, shape->rank);
  for (int i = shape->rank - 1; i >= 0; i--) index[i] = ir_open_count(extent_of(shape, i));
  return index;
}

void close_nest(const Operand *shape) {
  for (int i = 0; i < shape->rank; i++) ir_close();
}

void assign(const Operand *to, const Operand *from) {
  if (!to->address) refuse(NOWHERE, "this assigns to something that is not a variable");
  if (from->rank && from->rank != to->rank)
    refuse(NOWHERE, "an array of rank %d cannot be assigned to rank %d", from->rank, to->rank);
  mark_written(to);
  IrExpr **index = open_nest(to);
  Operand *value = element(from, index);
  store(element(to, index), value);
  close_nest(to);
}

Operand *copy_of(const Operand *operand, Type type) {
  Operand *copy = temporary(type, operand->length, operand->rank, operand->dimensions);
  assign(copy, operand);
  return copy;
}

bool has_whole_strides(const Operand *array) {
  for (int i = 0; i < array->rank; i++)
    if (array->dimensions[i].vector) return false;
  return array->address && array->address->type->element == element_type(array->type);
}

Operand *in_memory(Operand *operand) { return has_whole_strides(operand) ? operand : copy_of(operand, operand->type); }

static IrExpr *hold_optional(IrExpr *value) { return value ? ir_hold(value) : NULL; }

void need_dynamic_type(const Operand *object, Location use) {
  if (object->type.polymorphic)
    refuse(use, "this needs the dynamic type of a CLASS object, which a kernel cannot know: use SELECT TYPE outside "
                "the region, or call the procedure by its own name");
}

Operand *pinned(const Operand *operand) {
  Operand *copy = copy_operand(operand);
  copy->address = hold_optional(copy->address);
  copy->length = hold_optional(copy->length);
  for (int i = 0; i < copy->rank; i++) {
    Dimension *dimension = &copy->dimensions[i];
    dimension->lower = hold_optional(dimension->lower);
    dimension->extent = hold_optional(dimension->extent);
    dimension->stride = hold_optional(dimension->stride);
  }
  return copy;
}

Operand *snapshot(Operand *scalar) {
  if (scalar->length) return scalar->origin ? copy_of(scalar, scalar->type) : scalar;
  return value_operand(scalar->type, ir_hold(load(scalar)));
}

IrExpr *is_contiguous(const Operand *array) {
  if (!has_whole_strides(array)) return ir_int(0);
  IrExpr *all = ir_int(1);
  IrExpr *expected = array->length ? array->length : ir_long(1);
  for (int i = 0; i < array->rank; i++) {
    Dimension dimension = array->dimensions[i];
    IrExpr *adjacent = ir_binary(dimension.stride, "==", expected);
    if (dimension.extent) adjacent = ir_binary(adjacent, "||", ir_binary(dimension.extent, "<=", ir_long(1)));
    all = ir_binary(all, "&&", adjacent);
    if (dimension.extent) expected = ir_multiply(expected, dimension.extent);
  }
  return all;
}

Operand *flattened(Operand *operand) {
  bool adjacent =
      ir_equals(is_contiguous(operand), 1) || (operand->designator && is_simply_contiguous(operand->designator));
  Operand *flat = copy_operand(adjacent && has_whole_strides(operand) ? operand : copy_of(operand, operand->type));
  flat->designator = NULL;
  set_contiguous(flat, 1, &(Dimension){.extent = size_of(operand)});
  return flat;
}
