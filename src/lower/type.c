// Fortran types as the device holds them. Host and device share the bytes of derived types, so those follow the host
// compiler's layout, the descriptors of pointer and allocatable components included.
#include "lower/internal.h"

// gfortran's array descriptor; a stride, a lower and an upper bound for each dimension follow.
enum { BASE, OFFSET, ELEMENT_BYTES, KIND_OF_DATA, SPAN, FIRST_DIMENSION };

static bool has_deferred_length(Symbol *symbol) {
  return complete(symbol)->type.class == TYPE_CHARACTER && symbol->type.length < 0;
}

void require_constant_length(Symbol *symbol, Location loc) {
  if (has_deferred_length(symbol)) refuse(loc, "'%s' needs a constant length in device code", symbol->spelling);
}

static IrType *derived_type(Symbol *derived) {
  typedef struct {
    Symbol *derived;
    IrType *type;
  } Known;
  static VEC(Known) known;
  Type type = {.class = TYPE_DERIVED, .derived = derived};
  FOR_EACH(entry, known)
    if (same_type(type, (Type){.class = TYPE_DERIVED, .derived = entry.derived})) return entry.type;
  IrType *layout = ir_begin_struct("derived");
  FOR_EACH(component, derived->components)
    ir_add_field(layout, format("field%d", component_index), storage_type(component));
  // gfortran keeps these lengths after the last component.
  FOR_EACH(component, derived->components)
    if (has_deferred_length(component) && !lower_options.for_flang)
      ir_add_field(layout, format("length%d", component_index), I8);
  ir_end_struct(layout);
  PUSH(known, (Known){derived, layout});
  return layout;
}

IrType *value_type(Type type) {
  bool ordinary = type.kind == 4 || type.kind == 8;
  switch (type.class) {
  case TYPE_BOZ:
  case TYPE_INTEGER:
  case TYPE_LOGICAL:
    if (ordinary || type.kind == 1 || type.kind == 2) return ir_integer(type.kind);
    break;
  case TYPE_REAL:
    if (ordinary || type.kind == 2) return ir_real(type.kind);
    break;
  case TYPE_COMPLEX:
    if (ordinary) return ir_complex(type.kind);
    break;
  case TYPE_DERIVED: return derived_type(type.derived);
  case TYPE_UNKNOWN: refuse(NOWHERE, "this uses something whose type cufc cannot work out");
  default: break;
  }
  refuse(NOWHERE, "%s is not supported in device code", type_name(type));
}

IrType *element_type(Type type) {
  if (type.class == TYPE_CHARACTER && type.kind != 1)
    refuse(NOWHERE, "wide characters are not supported in device code");
  return type.class == TYPE_CHARACTER ? I1 : value_type(type);
}

IrType *descriptor_type(Symbol *symbol) {
  static IrType *by_rank[CUFC_MAX_RANK + 1];
  IrType *address = ir_pointer(ir_void(), false);
  if (complete(symbol)->kind != SYMBOL_COMPONENT) require_constant_length(symbol, symbol->loc);
  if (lower_options.for_flang) return flang_descriptor_type(symbol);
  if (!symbol->rank) return address;
  if (by_rank[symbol->rank]) return by_rank[symbol->rank];
  IrType *type = by_rank[symbol->rank] = ir_begin_struct("descriptor");
  for (int i = 0; i < FIRST_DIMENSION + 3 * symbol->rank; i++)
    ir_add_field(type, format("word%d", i), i == BASE ? address : I8);
  ir_end_struct(type);
  return type;
}

IrType *storage_type(Symbol *symbol) {
  Type type = complete(symbol)->type;
  if (symbol->type_spec && symbol->type_spec->base == BASE_PROCEDURE) return I8;
  if (has(symbol, ATTR(POINTER) | ATTR(ALLOCATABLE))) {
    if (!type.polymorphic || lower_options.for_flang) return descriptor_type(symbol);
    // Its table of bindings follows, and for CLASS(*) a length.
    return ir_array(I8, descriptor_type(symbol)->size / 8 + 1 + (type.class == TYPE_ANY));
  }
  if (!has_constant_shape(symbol) || (type.class == TYPE_CHARACTER && type.length < 0) || type.class == TYPE_UNKNOWN)
    refuse(symbol->loc, "cufc cannot work out the size of '%s', which device code needs", symbol->spelling);
  int64_t count = type.class == TYPE_CHARACTER ? type.length : 1;
  for (int i = 0; i < symbol->rank; i++) {
    int64_t lower;
    int64_t upper;
    constant_bounds(symbol, i, &lower, &upper);
    count *= upper < lower ? 0 : upper - lower + 1;
  }
  return symbol->rank || type.class == TYPE_CHARACTER ? ir_array(element_type(type), count) : value_type(type);
}

static IrExpr *reinterpret(IrExpr *value, IrType *type) {
  IrExpr *from = ir_local("bits", value->type);
  IrExpr *to = ir_local("bits", type);
  ir_assign(from, value);
  ir_do(IR_BUILTIN(ir_void(), "copy_bytes", ir_address(to), ir_address(from), ir_long(type->size)));
  return to;
}

IrExpr *convert(IrExpr *value, Type from, Type to) {
  IrType *type = value_type(to);
  if (from.class == TYPE_BOZ && to.class == TYPE_REAL) return reinterpret(value, type);
  if (to.class == TYPE_LOGICAL && from.class != TYPE_LOGICAL) value = ir_binary(value, "!=", ir_int(0));
  if (value->type == type) return value;
  if (value->type == ir_real(2)) return convert(IR_BUILTIN(ir_real(4), "from_half", value), type_of(TYPE_REAL, 4), to);
  if (to.class == TYPE_COMPLEX) {
    IrType *part = ir_real(to.kind);
    if (from.class == TYPE_COMPLEX) value = ir_hold(value);
    IrExpr *re = from.class == TYPE_COMPLEX ? ir_field(value, 0) : value;
    IrExpr *im = from.class == TYPE_COMPLEX ? ir_field(value, 1) : ir_float(part, 0);
    return IR_BUILTIN(type, format("make_%s", type->suffix), ir_cast(part, re), ir_cast(part, im));
  }
  if (from.class == TYPE_COMPLEX) value = ir_field(value, 0);
  if (type != ir_real(2)) return ir_cast(type, value);
  if (value->type != ir_real(4)) value = ir_cast(ir_real(8), value);
  return IR_BUILTIN(type, format("to_half_%s", value->type->suffix), value);
}

Operand *open_descriptor(Symbol *symbol, IrExpr *descriptor, Origin *origin) {
  Type type = symbol->type;
  if (type.polymorphic)
    refuse(NOWHERE, "'%s' is a polymorphic pointer or allocatable, which device code does not support",
           symbol->spelling);
  IrExpr *base = descriptor->type->kind == IR_STRUCT ? ir_field(descriptor, BASE) : descriptor;
  IrExpr *length = type.class == TYPE_CHARACTER ? ir_long(type.length) : NULL;
  Operand *object =
      memory_operand(type, ir_cast(ir_pointer(element_type(type), has(symbol, ATTR(VOLATILE))), base), length);
  object->descriptor = descriptor;
  object->origin = origin;
  object->rank = symbol->rank;
  object->is_wide = symbol->kind == SYMBOL_COMPONENT;
  object->dimensions = NEW_ARRAY(Dimension, symbol->rank);
  for (int i = 0; i < symbol->rank; i++) {
    if (lower_options.for_flang) {
      object->dimensions[i] = flang_dimension(object, i, has(symbol, ATTR(ALLOCATABLE) | ATTR(CONTIGUOUS)));
      continue;
    }
    IrExpr *stride = ir_field(descriptor, FIRST_DIMENSION + 3 * i);
    IrExpr *lower = ir_field(descriptor, FIRST_DIMENSION + 3 * i + 1);
    IrExpr *upper = ir_field(descriptor, FIRST_DIMENSION + 3 * i + 2);
    if (!i && has(symbol, ATTR(ALLOCATABLE) | ATTR(CONTIGUOUS))) stride = ir_long(1);
    // The host may have aimed a pointer component at a component of an array, whose elements are `span` apart.
    if (symbol->kind == SYMBOL_COMPONENT && has(symbol, ATTR(POINTER)) && !has(symbol, ATTR(CONTIGUOUS)))
      stride = ir_binary(ir_multiply(stride, ir_field(descriptor, SPAN)), "/", element_bytes(object));
    object->dimensions[i] = (Dimension){.lower = lower,
                                        .extent = ir_max(ir_add(ir_subtract(upper, lower), ir_long(1)), ir_long(0)),
                                        .stride = length ? ir_multiply(stride, length) : stride};
  }
  return object;
}

void store_descriptor(IrExpr *descriptor, const Operand *target) {
  bool is_array = descriptor->type->kind == IR_STRUCT;
  if (target) target = pinned(target); // it may be described by the very words that are about to change
  ir_assign(is_array ? ir_field(descriptor, BASE) : descriptor, target ? target->address : ir_long(0));
  if (target && lower_options.for_flang) flang_describe(descriptor, target);
  if (!target || !is_array || lower_options.for_flang) return;
  static const int64_t type_codes[] = {[TYPE_INTEGER] = 1, [TYPE_LOGICAL] = 2, [TYPE_REAL] = 3,
                                       [TYPE_COMPLEX] = 4, [TYPE_DERIVED] = 5, [TYPE_CHARACTER] = 6};
  IrExpr *offset = ir_long(0);
  for (int i = 0; i < target->rank; i++) {
    Dimension dimension = target->dimensions[i];
    IrExpr *stride =
        target->length ? ir_binary(dimension.stride, "/", ir_max(target->length, ir_long(1))) : dimension.stride;
    ir_assign(ir_field(descriptor, FIRST_DIMENSION + 3 * i), stride);
    ir_assign(ir_field(descriptor, FIRST_DIMENSION + 3 * i + 1), dimension.lower);
    ir_assign(ir_field(descriptor, FIRST_DIMENSION + 3 * i + 2),
              ir_subtract(ir_add(dimension.lower, extent_of(target, i)), ir_long(1)));
    offset = ir_subtract(offset, ir_multiply(stride, dimension.lower));
  }
  ir_assign(ir_field(descriptor, OFFSET), offset);
  ir_assign(ir_field(descriptor, ELEMENT_BYTES), element_bytes(target));
  ir_assign(ir_field(descriptor, KIND_OF_DATA),
            ir_long((int64_t)target->rank << 32 | type_codes[target->type.class] << 40));
  ir_assign(ir_field(descriptor, SPAN), element_bytes(target));
}
