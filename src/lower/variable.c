// Where each variable of device code lives. All of a scope's are bound on entry, so that their bounds are fixed then.
#include "lower/constant.h"

Origin *new_origin(bool may_alias) { return NEW(Origin, .may_alias = may_alias, .is_written = NEW(bool, false)); }

void bind_symbol(Symbol *symbol, Operand *operand) { map_put(&frame->bindings, symbol, operand); }

Dimension *declared_shape(Symbol *symbol) {
  Dimension *shape = NEW_ARRAY(Dimension, symbol->rank);
  for (int i = 0; i < symbol->rank; i++) {
    Bounds bounds = symbol->bounds[i];
    shape[i].lower = bounds.lower ? ir_hold(evaluate_long(bounds.lower)) : ir_long(1);
    if (bounds.upper) shape[i].extent = ir_hold(trip_count(shape[i].lower, evaluate_long(bounds.upper), ir_long(1)));
  }
  return shape;
}

IrExpr *declared_length(Symbol *symbol) {
  if (symbol->type.class != TYPE_CHARACTER) return NULL;
  if (symbol->type.length >= 0) return ir_long(symbol->type.length);
  if (!symbol->length) refuse(symbol->loc, "'%s' needs a length in device code", symbol->spelling);
  return ir_hold(ir_max(evaluate_long(symbol->length), ir_long(0)));
}

static Operand *declared_at(Symbol *symbol, IrExpr *address, Origin *origin) {
  IrType *pointer = ir_pointer(element_type(symbol->type), has(symbol, ATTR(VOLATILE)));
  Operand *object = memory_operand(symbol->type, ir_cast(pointer, address), declared_length(symbol));
  set_contiguous(object, symbol->rank, declared_shape(symbol));
  object->origin = origin;
  return object;
}

void initialize(const Operand *object) {
  if (!has_default_initialization(object->type)) return;
  Operand *scalar = element(object, open_nest(object));
  FOR_EACH(component, object->type.derived->components) {
    if (!component->initial && !has(component, ATTR(ALLOCATABLE)) && !has_default_initialization(component->type))
      continue;
    if (has(component, ATTR(POINTER)) && !component->initial) continue;
    Operand *part = component_of(scalar, component);
    if (part->descriptor) {
      store_descriptor(part->descriptor, NULL);
    } else if (component->initial) {
      assign(part, evaluate(initial_term(component)));
    } else {
      initialize(part);
    }
  }
  close_nest(object);
}

static IrExpr *shown(IrExpr *storage, const Symbol *symbol) {
  storage->variable->shown_as = symbol->name;
  return storage;
}

Operand *local_variable(Symbol *symbol) {
  Origin *origin = new_origin(has(symbol, ATTR(POINTER) | ATTR(TARGET)));
  if (has(symbol, ATTR(POINTER) | ATTR(ALLOCATABLE))) {
    Operand *object = open_descriptor(symbol, ir_local(symbol->name, descriptor_type(symbol)), origin);
    store_descriptor(object->descriptor, NULL);
    if (has(symbol, ATTR(ALLOCATABLE)) && !symbol->is_result) PUSH(frame->heap, object);
    return object;
  }
  if (has_constant_shape(symbol) && (symbol->type.class != TYPE_CHARACTER || symbol->type.length >= 0))
    return declared_at(symbol, ir_address(shown(ir_local(symbol->name, storage_type(symbol)), symbol)), origin);
  if (symbol->rank && symbol->form != FORM_EXPLICIT)
    refuse(symbol->loc, "'%s' is not a dummy argument, so it needs bounds", symbol->spelling);
  Operand *object = temporary(symbol->type, declared_length(symbol), symbol->rank, declared_shape(symbol));
  object->origin = origin;
  return object;
}

void release_heap(int keep) {
  for (int i = keep; i < frame->heap.count; i++) {
    release_components(frame->heap.items[i]);
    if (frame->heap.items[i]->descriptor) release(frame->heap.items[i]);
  }
}

static Operand *bind_value(Symbol *dummy, const Operand *given) {
  Operand *copy = local_variable(dummy);
  copy->present = given->present;
  ir_open_if(given->present ? given->present : ir_int(1));
  assign(copy, given->rank || !dummy->rank ? given : declared_at(dummy, given->address, NULL));
  ir_close();
  return copy;
}

static Operand *bind_dummy(Symbol *dummy, Operand *given) {
  if (given->procedure || has(dummy, ATTR(POINTER) | ATTR(ALLOCATABLE))) return given;
  if (has(dummy, ATTR(VALUE))) return bind_value(dummy, given);
  Operand *object = copy_operand(given);
  object->designator = NULL;
  object->descriptor = NULL;
  if (has(dummy, ATTR(VOLATILE)))
    object->address = ir_cast(ir_pointer(given->address->type->element, true), given->address);
  if (object->length && (dummy->length || dummy->type.length >= 0)) object->length = declared_length(dummy);
  const Dimension *shape = declared_shape(dummy);
  if (dummy->form != FORM_ASSUMED_SHAPE) set_contiguous(object, dummy->rank, shape);
  for (int i = 0; i < dummy->rank; i++) object->dimensions[i].lower = shape[i].lower;
  return pinned(object);
}

static bool is_dynamic_shared(Symbol *symbol) {
  return symbol->kind == SYMBOL_VARIABLE && has(symbol, ATTR(SHARED)) && !symbol->is_dummy && !symbol->cray_pointer &&
         !has(symbol, ATTR(POINTER)) && !has_constant_shape(symbol);
}

static bool find_variable(Term *term, void *found) {
  *(bool *)found |= term->kind == TERM_SYMBOL && term->symbol->kind != SYMBOL_CONSTANT;
  return true;
}

// A constant that sema could not evaluate must not turn a static array into one that the launch has no room for.
static bool varies_by_launch(const Symbol *array) {
  bool found = false;
  for (int i = 0; i < array->rank; i++) {
    walk_term(array->bounds[i].lower, find_variable, &found);
    walk_term(array->bounds[i].upper, find_variable, &found);
  }
  return found;
}

// Automatic arrays follow one another by falling alignment, so that the sum of their sizes is enough. Assumed-size
// arrays all start together after them.
static void bind_dynamic_shared(Scope *scope) {
  IrExpr *next = IR_BUILTIN(ir_pointer(ir_void(), false), "dynamic_shared", ir_thread());
  next = ir_cast(ir_pointer(I1, false), next);
  for (int alignment = 8; alignment >= 0; alignment = alignment ? alignment / 2 : -1) {
    FOR_EACH(symbol, scope->symbols) {
      if (!is_dynamic_shared(symbol) ||
          alignment != (symbol->form == FORM_EXPLICIT ? element_type(symbol->type)->alignment : 0))
        continue;
      if (alignment && !(scope->procedure && is_kernel(scope->procedure->attributes)))
        refuse(symbol->loc, "'%s' is an automatic SHARED array, so it must be declared in the kernel itself",
               symbol->spelling);
      if (alignment && !varies_by_launch(symbol))
        refuse(symbol->loc, "cufc cannot work out the bounds of SHARED array '%s'", symbol->spelling);
      Operand *array = pinned(declared_at(symbol, next, new_origin(true)));
      bind_symbol(symbol, array);
      if (alignment) next = ir_hold(ir_offset(next, ir_multiply(size_of(array), element_bytes(array))));
    }
  }
}

// There is one for all the instances of its procedure.
static Operand *static_shared(Symbol *symbol) {
  static Map variables;
  if (!map_get(&variables, symbol))
    map_put(&variables, symbol, ir_variable(symbol->name, storage_type(symbol), IR_SHARED, NULL));
  return declared_at(symbol, ir_address(shown(ir_use(map_get(&variables, symbol)), symbol)),
                     new_origin(has(symbol, ATTR(TARGET))));
}

static Operand *cray_pointee(Symbol *symbol) {
  Origin *origin = new_origin(true);
  origin->aliases_all = true;
  ir_cursor.function->flags |= IR_FOLLOWS_POINTERS;
  return declared_at(symbol, load(variable(symbol->cray_pointer, symbol->loc)), origin);
}

static Operand *new_variable(Symbol *symbol) {
  Operand *given = map_get(&frame->given, symbol);
  if (given) return bind_dummy(symbol, given);
  if (symbol->storage)
    refuse(symbol->loc, "'%s' is in %s, which device code does not support", symbol->spelling,
           equal(symbol->storage, "common") ? "COMMON" : "an EQUIVALENCE or NAMELIST");
  if (symbol->cray_pointer) return cray_pointee(symbol);
  if (is_dynamic_shared(symbol)) {
    bind_dynamic_shared(symbol->owner);
    return map_get(&frame->bindings, symbol);
  }
  if (has(symbol, ATTR(SHARED)) && !has(symbol, ATTR(POINTER))) return static_shared(symbol);
  Operand *object = local_variable(symbol);
  if (!object->descriptor && !symbol->initial) apply_initial_flags(object, rules_of(symbol->owner));
  if (!object->descriptor) initialize(object);
  if (!object->descriptor) apply_initial_value(symbol, object);
  if (!object->descriptor && !symbol->is_result && has_allocatable_component(symbol->type)) PUSH(frame->heap, object);
  *object->origin->is_written = false;
  return object;
}

Operand *variable(Symbol *symbol, Location use) {
  static Operand pending;
  for (const Frame *owner = frame; owner; owner = owner->host) {
    Operand *bound = map_get(&owner->bindings, symbol);
    if (bound == &pending && error_count()) abandon(); // its declaration has been refused
    if (bound == &pending) refuse(symbol->loc, "the declaration of '%s' depends on itself", symbol->spelling);
    if (bound) return bound;
  }
  if (is_module_data(symbol) || (takes_host_procedures && is_mapped_module_data(symbol)))
    return module_variable(symbol);
  bool is_local = is_thread_local(symbol) || (!frame->loop && unit_scope(symbol->owner) == frame->scope);
  if (!is_local && !map_get(&frame->given, symbol))
    refuse(use, "'%s' is a %s, which device code cannot reach", symbol->spelling,
           symbol->kind == SYMBOL_VARIABLE ? "host variable" : "procedure that the host chooses at run time");
  bind_symbol(symbol, &pending);
  Operand *object = new_variable(complete(symbol));
  bind_symbol(symbol, object);
  return object;
}

static void bind_declared(void *argument) {
  Symbol *symbol = argument;
  ir_cursor.loc = symbol->loc;
  Operand *object = variable(symbol, symbol->loc);
  bool is_fresh = is_intent_out(symbol) || (symbol->is_result && map_get(&frame->given, symbol));
  // The threads of a kernel share its arguments, so none of them may reset one.
  if (!is_fresh || has(symbol, ATTR(POINTER)) || is_kernel(frame->scope->procedure->attributes)) return;
  if (symbol->is_result && !symbol->rank) apply_initial_flags(object, rules_of(symbol->owner));
  if (symbol->form == FORM_ASSUMED_SIZE || !(object->descriptor || has_default_initialization(object->type))) return;
  ir_open_if(object->present ? object->present : ir_int(1));
  (object->descriptor ? release : initialize)(object);
  ir_close();
}

void bind_scope(Scope *scope) {
  FOR_EACH(dummy, scope->dummies)
    if (dummy && dummy->owner != scope) attempt(bind_declared, dummy);
  if (scope->result && scope->result->owner != scope) attempt(bind_declared, scope->result);
  FOR_EACH(symbol, scope->symbols)
    if (symbol->kind == SYMBOL_VARIABLE && !has(symbol, ATTR(INTRINSIC))) attempt(bind_declared, symbol);
}
