// Pointer assignment and allocation in device code.
#include "lower/internal.h"

static Operand *changeable(Term *term) {
  Operand *object = evaluate(term);
  if (!object->descriptor)
    refuse(term_location(term),
           "device code can change only pointers and allocatables that it declares, and '%s' is not one",
           term_text(term));
  if (term->kind == TERM_COMPONENT) mark_written(evaluate(operand(term, 0)));
  if (object->origin) object->origin->is_reassociated = true;
  return object;
}

static Operand *evaluate_target(const Operand *pointer, Term *term) {
  Operand *target = evaluate(term);
  if (!target->origin || !same_type(pointer->type, target->type))
    refuse(term_location(term), "'%s' cannot be the target of a pointer to %s", term_text(term),
           type_name(pointer->type));
  if (!has_whole_strides(target))
    refuse(term_location(term),
           "the elements of '%s' are not a whole number of elements apart, which a pointer in device code needs",
           term_text(term));
  mark_written(target); // through the pointer, for all we know
  target->origin->may_alias = true;
  return target;
}

void associate_pointer(const Operand *pointer, Term *term) {
  const Operand *target = is_intrinsic(term, "null") ? NULL : evaluate_target(pointer, term);
  if (target && target->rank != pointer->rank)
    refuse(term_location(term), "'%s' has rank %d, but the pointer has rank %d", term_text(term), target->rank,
           pointer->rank);
  store_descriptor(pointer->descriptor, target);
}

// The bounds in `p(lower:upper, ...)` or `allocate(a(upper, ...))`.
static Dimension *listed_shape(const Term *term) {
  Dimension *shape = NEW_ARRAY(Dimension, term->operands.count);
  for (int i = 1; i < term->operands.count; i++) {
    Term *bound = operand(term, i);
    Term *lower = bound->kind == TERM_RANGE ? operand(bound, 0) : NULL;
    Term *upper = bound->kind == TERM_RANGE ? operand(bound, 1) : bound;
    shape[i - 1].lower = lower ? ir_hold(evaluate_long(lower)) : ir_long(1);
    if (upper) shape[i - 1].extent = ir_hold(trip_count(shape[i - 1].lower, evaluate_long(upper), ir_long(1)));
  }
  return shape;
}

void lower_pointer_assignment(Stmt *statement) {
  Term *left = statement->left->term;
  if (left->kind != TERM_SUBSCRIPT) {
    associate_pointer(changeable(left), statement->right->term);
    return;
  }
  const Operand *pointer = changeable(operand(left, 0));
  const Dimension *shape = listed_shape(left);
  Operand *target = evaluate_target(pointer, statement->right->term);
  if (shape[0].extent ? !target->rank : target->rank != pointer->rank)
    refuse(NOWHERE, "the rank of this target does not suit the pointer");
  if (shape[0].extent) {
    IrExpr *stride = target->dimensions[0].stride;
    IrExpr *length = target->length;
    target->length = NULL;
    set_contiguous(target, pointer->rank, shape);
    target->length = length;
    for (int i = 0; i < target->rank; i++)
      target->dimensions[i].stride = ir_multiply(target->dimensions[i].stride, stride);
  }
  for (int i = 0; i < target->rank; i++) target->dimensions[i].lower = shape[i].lower;
  store_descriptor(pointer->descriptor, target);
}

void release(const Operand *object) {
  ir_do(IR_BUILTIN(ir_void(), "heap_free", ir_cast(ir_pointer(ir_void(), false), object->address)));
  store_descriptor(object->descriptor, NULL);
}

static void release_within(const Operand *object, Map *open_types) {
  // A type that holds its own kind is followed only once.
  if (!has_allocatable_component(object->type) || map_get(open_types, object->type.derived)) return;
  map_put(open_types, object->type.derived, object->type.derived);
  ir_open_if(object->descriptor ? ir_binary(object->address, "!=", ir_long(0)) : ir_int(1));
  const Operand *scalar = element(object, open_nest(object));
  FOR_EACH(component, object->type.derived->components) {
    if (has(component, ATTR(POINTER))) continue;
    if (!has(component, ATTR(ALLOCATABLE)) && !has_allocatable_component(component->type)) continue;
    const Operand *part = component_of(scalar, component);
    release_within(part, open_types);
    if (part->descriptor) release(part);
  }
  close_nest(object);
  ir_close();
  map_put(open_types, object->type.derived, NULL);
}

void release_components(const Operand *object) { release_within(object, &(Map){0}); }

// Without a STAT variable, running out of the device's heap ends the launch.
static void allocate(const Operand *object, const Dimension *shape, const Operand *stat, const Operand *source) {
  Operand *fresh = copy_operand(object);
  set_contiguous(fresh, object->rank, shape);
  IrExpr *bytes = ir_max(ir_multiply(size_of(fresh), element_bytes(fresh)), ir_long(1));
  fresh->address =
      ir_hold(ir_cast(object->address->type, IR_BUILTIN(ir_pointer(ir_void(), false), "heap_allocate", bytes)));
  store_descriptor(object->descriptor, fresh);
  ir_open_if(fresh->address);
  initialize(fresh);
  if (source) assign(fresh, source);
  ir_else();
  if (stat) assign(stat, value_operand(type_of(TYPE_INTEGER, 4), ir_int(2)));
  if (!stat)
    ir_do(IR_BUILTIN(ir_void(), "fail", ir_thread(), site(),
                     c_text("the device heap is full; raise cudaLimitMallocHeapSize with cudaDeviceSetLimit")));
  ir_close();
}

void reallocate(const Operand *array, const Operand *like) {
  IrExpr *suits = ir_binary(array->address, "!=", ir_long(0));
  for (int i = 0; i < array->rank; i++)
    suits = ir_binary(suits, "&&", ir_binary(extent_of(array, i), "==", extent_of(like, i)));
  ir_open_if(ir_unary("!", suits));
  release(array);
  allocate(array, like->dimensions, NULL, NULL);
  ir_close();
}

void move_allocation(Term *call) {
  const Operand *from = changeable(operand(call, 0));
  const Operand *to = changeable(operand(call, 1));
  if (!same_type(from->type, to->type) || from->rank != to->rank)
    refuse(term_location(call), "the arguments of 'move_alloc' differ in type or rank");
  release(to);
  store_descriptor(to->descriptor, from);
  store_descriptor(from->descriptor, NULL);
  if (operand(call, 2)) assign(evaluate(operand(call, 2)), value_operand(type_of(TYPE_INTEGER, 4), ir_int(0)));
}

IrExpr *held_address(Term *term) {
  if (!is_type_named(term->type, "c_ptr") && !is_type_named(term->type, "c_devptr"))
    refuse(term_location(term), "'%s' must be a C_PTR or C_DEVPTR", term_text(term));
  return ir_load(ir_cast(ir_pointer(I8, false), in_memory(evaluate(term))->address));
}

void associate_with_address(Term *call) {
  const Operand *pointer = changeable(operand(call, 1));
  const Operand *extents = operand(call, 2) ? in_memory(evaluate(operand(call, 2))) : NULL;
  if ((pointer->rank > 0) != (extents && extents->rank == 1))
    refuse(term_location(call), "'c_f_pointer' takes a list of extents for an array, and none for a scalar");
  Dimension shape[CUFC_MAX_RANK] = {0};
  for (int i = 0; extents && i < pointer->rank; i++) shape[i].extent = load_long(nth_element(extents, i));
  Operand *target =
      memory_operand(pointer->type, ir_cast(pointer->address->type, held_address(operand(call, 0))), pointer->length);
  set_contiguous(target, pointer->rank, shape);
  store_descriptor(pointer->descriptor, target);
  pointer->origin->aliases_all = true;
  ir_cursor.function->flags |= IR_FOLLOWS_POINTERS;
}

static Operand *specifier(const Stmt *statement, const char *keyword) {
  FOR_EACH(expr, statement->specifiers)
    if (equal(expr->keyword, keyword)) return evaluate(expr->term);
  return NULL;
}

// ALLOCATE, DEALLOCATE and NULLIFY.
void lower_allocation(Stmt *statement) {
  const Operand *stat = specifier(statement, "stat");
  const Operand *source = specifier(statement, "source");
  const Operand *mold = source ? source : specifier(statement, "mold");
  if (stat) assign(stat, value_operand(type_of(TYPE_INTEGER, 4), ir_int(0)));
  FOR_EACH(expr, statement->exprs) {
    Term *term = expr->term;
    bool has_bounds = statement->kind == STMT_ALLOCATE && term->kind == TERM_SUBSCRIPT;
    const Operand *object = changeable(has_bounds ? operand(term, 0) : term);
    // STAT also reports an object that is allocated already, or that has nothing to free.
    bool allocates = statement->kind == STMT_ALLOCATE;
    bool is_checked = stat && (!allocates || has(last_symbol(term), ATTR(ALLOCATABLE)));
    ir_open_if(is_checked ? ir_binary(object->address, allocates ? "!=" : "==", ir_long(0)) : ir_int(0));
    if (is_checked) assign(stat, value_operand(type_of(TYPE_INTEGER, 4), ir_int(1)));
    ir_else();
    if (statement->kind == STMT_NULLIFY) store_descriptor(object->descriptor, NULL);
    if (statement->kind == STMT_DEALLOCATE) release_components(object);
    if (statement->kind == STMT_DEALLOCATE) release(object);
    if (allocates && !has_bounds && object->rank && (!mold || mold->rank != object->rank))
      refuse(term_location(term), "'%s' needs bounds", term_text(term));
    if (allocates) allocate(object, has_bounds ? listed_shape(term) : (mold ? mold->dimensions : NULL), stat, source);
    ir_close();
  }
}
