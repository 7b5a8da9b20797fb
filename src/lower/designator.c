// Designators: variables, and their elements, sections, components and substrings.
#include "lower/internal.h"

static Operand *builtin_component(const Symbol *builtin, int axis) {
  static const struct {
    const char *name, *function;
    int origin;
  } builtins[] = {
      {"threadidx", "thread", 1}, {"blockidx", "block", 1}, {"blockdim", "block_size", 0}, {"griddim", "grid_size", 0}};
  int i = 0;
  while (i + 1 < COUNT_OF(builtins) && !equal(builtins[i].name, builtin->name)) i++;
  if (frame->loop)
    refuse(NOWHERE, "'%s' has no meaning in a kernel loop, whose schedule is the compiler's", builtin->spelling);
  IrExpr *index = IR_BUILTIN(I4, format("%s_%c", builtins[i].function, 'x' + axis), ir_thread());
  return value_operand(type_of(TYPE_INTEGER, 4), ir_add(index, ir_int(builtins[i].origin)));
}

static Operand *whole_builtin(Symbol *builtin) {
  Operand *object = temporary(builtin->type, NULL, 0, NULL);
  FOR_EACH(component, builtin->type.derived->components)
    assign(component_of(object, component), builtin_component(builtin, component_index));
  return object;
}

// The part `bytes` into each element of the object.
static Operand *part_of(const Operand *object, Type type, IrExpr *length, IrExpr *bytes) {
  Operand *part = copy_operand(object);
  IrType *unit = element_type(type);
  int64_t outer = object->address->type->element->size;
  if (!unit->size || (object->rank && outer % unit->size)) unit = I1;
  for (int i = 0; i < object->rank; i++)
    part->dimensions[i] = (Dimension){ir_long(1), object->dimensions[i].extent,
                                      ir_multiply(object->dimensions[i].stride, ir_long(outer / unit->size)),
                                      object->dimensions[i].vector, object->dimensions[i].vector_lower};
  IrExpr *start = ir_offset(ir_cast(ir_pointer(I1, false), object->address), bytes);
  part->address =
      ir_cast(ir_pointer(object->rank ? unit : element_type(type), object->address->type->is_volatile), start);
  part->type = type;
  part->length = length;
  part->descriptor = NULL;
  part->present = NULL;
  part->is_wide = true;
  return part;
}

static int position_in_type(const Symbol *component) {
  FOR_EACH(other, component->container->components)
    if (other == component) return other_index;
  return 0;
}

Operand *component_of(const Operand *object, Symbol *component) {
  IrType *container = value_type((Type){.class = TYPE_DERIVED, .derived = complete(component)->container});
  require_constant_length(component, NOWHERE);
  int position = position_in_type(component);
  IrField field = container->fields.items[position];
  Type type = component->type;
  IrExpr *length = type.class == TYPE_CHARACTER ? ir_long(type.length) : NULL;
  if (object->rank) return part_of(object, type, length, ir_long(field.offset));
  IrExpr *parent = ir_cast(ir_pointer(container, false), object->address);
  IrExpr *place = field.type->size ? ir_field(ir_load(parent), position) : ir_load(parent);
  if (has(component, ATTR(POINTER) | ATTR(ALLOCATABLE))) {
    static bool is_written;
    static Origin anywhere = {.may_alias = true, .aliases_all = true, .is_written = &is_written};
    ir_cursor.function->flags |= IR_FOLLOWS_POINTERS;
    return open_descriptor(component, place, &anywhere);
  }
  Operand *part = memory_operand(
      type, ir_cast(ir_pointer(element_type(type), object->address->type->is_volatile), ir_address(place)), length);
  set_contiguous(part, component->rank, declared_shape(component));
  part->origin = object->origin;
  return part;
}

// i-1:i+1 has three elements wherever it is, which keeps a temporary for it in registers.
static bool has_constant_width(const Term *range, int64_t *width) {
  int64_t difference;
  if (!has_constant_difference(operand(range, 1), operand(range, 0), &difference)) return false;
  *width = difference < 0 ? 0 : difference + 1;
  return true;
}

// Returns the dimension of the section, and sets `first` to the subscript of its first element.
static Dimension select_range(const Term *term, const Operand *array, int position, IrExpr **first) {
  Term *range = operand(term, position + 1);
  Dimension whole = array->dimensions[position];
  *first = operand(range, 0) ? ir_hold(evaluate_long(operand(range, 0))) : whole.lower;
  IrExpr *step = operand(range, 2) ? ir_hold(evaluate_long(operand(range, 2))) : ir_long(1);
  if (ir_equals(step, 0)) refuse(term_location(range), "the stride of a section cannot be zero");
  IrExpr *last = operand(range, 1) ? evaluate_long(operand(range, 1))
                                   : ir_subtract(ir_add(whole.lower, extent_of(array, position)), ir_long(1));
  bool is_whole = !operand(range, 0) && !operand(range, 1) && !operand(range, 2);
  IrExpr *extent = is_whole ? whole.extent : trip_count(*first, last, step);
  int64_t width;
  if (!operand(range, 2) && has_constant_width(range, &width)) extent = ir_long(width);
  check_range(operand(term, 0), position, whole, *first, extent, step);
  return (Dimension){.lower = ir_long(1), .extent = extent, .stride = ir_multiply(whole.stride, step)};
}

static Operand *subscripted(const Term *term, const Operand *array) {
  Operand *section = copy_operand(array);
  IrExpr *first[CUFC_MAX_RANK];
  section->rank = 0;
  section->descriptor = NULL;
  section->present = NULL;
  for (int i = 0; i < array->rank; i++) {
    Term *subscript = operand(term, i + 1);
    Dimension whole = array->dimensions[i];
    if (subscript->kind == TERM_RANGE) {
      section->dimensions[section->rank++] = select_range(term, array, i, &first[i]);
    } else if (subscript->rank) {
      Operand *vector = evaluate(subscript);
      vector = copy_of(vector, vector->type); // the statement may go on to change it
      check_vector(operand(term, 0), i, whole, vector);
      section->dimensions[section->rank++] =
          (Dimension){ir_long(1), extent_of(vector, 0), whole.stride, vector, whole.lower};
      first[i] = whole.lower;
    } else {
      first[i] = checked_subscript(operand(term, 0), i, whole, evaluate_long(subscript));
    }
    first[i] = ir_subtract(first[i], whole.lower);
  }
  section->address = element(array, first)->address;
  if (!section->rank) return section;
  section->address = ir_cast(array->address->type, section->address);
  return pinned(section);
}

// a(:)%x(k): the subscripts apply within each element of the parent.
static Operand *subscripted_within(const Term *term, const Operand *parts) {
  Operand inner = {.type = parts->type,
                   .length = parts->length,
                   .address = ir_cast(ir_pointer(element_type(parts->type), false), parts->address)};
  set_contiguous(&inner, operand(term, 0)->symbol->rank, declared_shape(operand(term, 0)->symbol));
  Operand *section = copy_operand(parts);
  section->address = ir_cast(parts->address->type, subscripted(term, &inner)->address);
  return section;
}

static Operand *substring_of(const Term *term, const Operand *string) {
  Term *range = operand(term, 1);
  IrExpr *first = operand(range, 0) ? ir_hold(evaluate_long(operand(range, 0))) : ir_long(1);
  IrExpr *last = operand(range, 1) ? evaluate_long(operand(range, 1)) : string->length;
  int64_t width;
  IrExpr *length = has_constant_width(range, &width) ? ir_long(width) : ir_hold(trip_count(first, last, ir_long(1)));
  check_range(operand(term, 0), 0, (Dimension){.lower = ir_long(1), .extent = string->length}, first, length,
              ir_long(1));
  return part_of(string, term->type, length, ir_subtract(first, ir_long(1)));
}

static Operand *evaluate_symbol(Term *term) {
  Symbol *symbol = term->symbol;
  if (symbol->kind == SYMBOL_CONSTANT) {
    fold(term);
    return named_constant(symbol);
  }
  if (symbol->kind == SYMBOL_BUILTIN) return whole_builtin(symbol);
  if (symbol->kind != SYMBOL_VARIABLE && !symbol->is_dummy) return NEW(Operand, .procedure = symbol);
  return variable(symbol, term_location(term));
}

static Operand *evaluate_subobject(Term *term) {
  Term *base = operand(term, 0);
  if (term->kind == TERM_COMPONENT && base->kind == TERM_SYMBOL && base->symbol->kind == SYMBOL_BUILTIN)
    return builtin_component(base->symbol, position_in_type(term->symbol));
  Operand *object = evaluate(base);
  if (!object->address) object = in_memory(object);
  switch (term->kind) {
  case TERM_COMPONENT: return component_of(object, term->symbol);
  case TERM_PART: return part_of(object, term->type, NULL, ir_long(equal(term->name, "im") ? term->type.kind : 0));
  case TERM_SUBSTRING: return substring_of(term, object);
  default:
    return base->kind == TERM_COMPONENT && operand(base, 0)->rank ? subscripted_within(term, object)
                                                                  : subscripted(term, object);
  }
}

Operand *evaluate_designator(Term *term) {
  if (frame->atomic_key && term_key(term) == frame->atomic_key) return copy_operand(frame->atomic_copy);
  Operand *object = frame->loop ? captured(term) : captured_for_callee(term);
  if (!object) object = term->kind == TERM_SYMBOL ? evaluate_symbol(term) : evaluate_subobject(term);
  object = copy_operand(object);
  object->designator = term;
  object->address = named_after(object->address, term);
  return frame->loop ? read_through_buffer(term, object) : object;
}
