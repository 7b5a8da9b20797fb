// Calls in device code: preparing each actual argument in the form that its dummy takes.
#include "lower/internal.h"

typedef struct {
  Operand *passed;
  const Operand *original; // to copy back to, if `passed` may be a copy
  const Operand *copy;
  IrExpr *was_copied;
} Argument;

static Argument absent_argument(Symbol *dummy) {
  Operand *passed = NEW(Operand, .type = dummy->type, .dimensions = NEW_ARRAY(Dimension, dummy->rank));
  SlotList slots = parameter_slots(dummy, passed);
  FOR_EACH(slot, slots) *slot = slot == &passed->value ? ir_local("absent", value_type(dummy->type)) : ir_long(0);
  return (Argument){.passed = passed};
}

static Operand *pass_value(const Symbol *dummy, const Operand *actual, IrExpr *present) {
  IrExpr *value = ir_local(dummy->name, value_type(dummy->type));
  ir_open_if(present);
  ir_assign(value, load_as(actual, dummy->type));
  ir_close();
  return value_operand(dummy->type, value);
}

static _Noreturn void refuse_host_descriptor(const Symbol *dummy) {
  refuse(NOWHERE, "argument '%s' needs a pointer or allocatable that is declared in device code", dummy->spelling);
}

static Operand *pass_descriptor(Symbol *dummy, const Operand *actual) {
  if (actual && actual->descriptor) return memory_operand(dummy->type, ir_address(actual->descriptor), NULL);
  if (actual && (!has_whole_strides(actual) || is_intent_out(dummy))) refuse_host_descriptor(dummy);
  IrExpr *descriptor = ir_local(dummy->name, descriptor_type(dummy));
  store_descriptor(descriptor, actual);
  return memory_operand(dummy->type, ir_address(descriptor), NULL);
}

// A dummy that needs adjacent elements gets a copy of a section that turns out not to have them.
static Argument pass_array(const Symbol *dummy, Operand *actual, IrExpr *present) {
  bool needs_adjacent = dummy->form != FORM_ASSUMED_SHAPE || has(dummy, ATTR(CONTIGUOUS));
  bool known_adjacent = actual->designator && is_simply_contiguous(actual->designator);
  if (has_whole_strides(actual) && (!needs_adjacent || known_adjacent))
    return (Argument){.passed = copy_operand(actual)};
  IrExpr *copies = ir_hold(ir_binary(present, "&&", ir_unary("!", is_contiguous(actual))));
  if (ir_equals(copies, 0)) return (Argument){.passed = copy_operand(actual)};
  Dimension size = {.extent = size_of(actual)};
  if (!ir_is_constant(size.extent)) size.extent = ir_select(copies, size.extent, ir_long(0));
  Operand *copy = temporary(actual->type, actual->length, 1, &size);
  set_contiguous(copy, actual->rank, actual->dimensions);
  ir_open_if(copies);
  assign(copy, unchecked(actual)); // the callee may define it, or use only a part
  ir_close();
  Operand *passed = copy_operand(copy);
  if (actual->address) passed->address = ir_select(copies, copy->address, actual->address);
  return (Argument){passed, actual->origin ? actual : NULL, copy, copies};
}

static Argument pass_argument(Symbol *dummy, Operand *actual) {
  bool described = has(complete(dummy), ATTR(POINTER) | ATTR(ALLOCATABLE));
  if (dummy->kind == SYMBOL_PROCEDURE) return (Argument){.passed = actual ? actual : NEW(Operand, .rank = 0)};
  if (!actual && has(dummy, ATTR(OPTIONAL))) return absent_argument(dummy);
  if (actual ? actual->procedure != NULL : !described) refuse(NOWHERE, "argument '%s' needs a value", dummy->spelling);
  IrExpr *present = actual && actual->present ? actual->present : ir_int(1);
  // A pointer or allocatable with no target counts as absent.
  const Symbol *whole = actual && actual->designator ? whole_symbol(actual->designator) : NULL;
  if (whole && has(whole, ATTR(POINTER) | ATTR(ALLOCATABLE)) && has(dummy, ATTR(OPTIONAL)) && !described)
    present = ir_binary(present, "&&", ir_binary(actual->address, "!=", ir_long(0)));
  Argument argument = {0};
  if (described) {
    argument.passed = pass_descriptor(dummy, actual);
  } else if (has(dummy, ATTR(VALUE)) && !dummy->rank && !actual->length) {
    argument.passed = pass_value(dummy, actual, present);
  } else {
    if (actual->type.class == TYPE_BOZ) actual = copy_of(actual, dummy->type);
    if (actual->address && actual->type.class == TYPE_DERIVED && !dummy->type.polymorphic && !dummy->ignored) {
      actual = copy_operand(actual);
      actual->type = dummy->type; // of an extension, only the parent
    }
    if (actual->rank) argument = pass_array(dummy, actual, present);
    if (!actual->rank) argument.passed = copy_operand(actual->address ? actual : copy_of(actual, actual->type));
    if (dummy->form == FORM_ASSUMED_SHAPE &&
        (actual->rank != dummy->rank ||
         element_type(actual->type) != element_type(dummy->type.polymorphic ? actual->type : dummy->type)))
      refuse(NOWHERE, "in device code assumed-shape argument '%s' needs an array of its own type and rank",
             dummy->spelling);
  }
  argument.passed->present = present;
  return argument;
}

// The caller makes room for an array or character result, so it evaluates the callee's declaration of it.
static Operand *room_for_result(Scope *callee, OperandList passed, OperandList actuals) {
  Frame *caller = frame;
  frame = NEW(Frame, .scope = callee, .host = caller->scope == callee ? caller->host : caller);
  FOR_EACH(given, passed) {
    Symbol *dummy = callee->dummies.items[given_index];
    Operand *view = has(dummy, ATTR(POINTER) | ATTR(ALLOCATABLE)) ? actuals.items[given_index] : given;
    if (view) map_put(&frame->given, dummy, view);
  }
  Dimension *shape = declared_shape(callee->result);
  IrExpr *length = declared_length(callee->result);
  frame = caller;
  for (int i = 0; i < callee->result->rank; i++) shape[i].lower = NULL;
  return temporary(callee->result->type, length, callee->result->rank, shape);
}

// An allocatable result moves to the stack, where it lasts as long as the statement and needs no freeing.
static Operand *take_result(Symbol *declared, IrExpr *descriptor) {
  Operand *on_heap = open_descriptor(declared, descriptor, NULL);
  for (int i = 0; i < on_heap->rank; i++) on_heap->dimensions[i].lower = ir_long(1);
  Operand *result = pinned(copy_of(on_heap, on_heap->type));
  release(on_heap);
  return result;
}

// The procedure that device code calls instead, if a ROUTINE directive has a BIND clause.
static Symbol *bound_for_device(const Term *call, Symbol *procedure) {
  RoutineDirective directive = find_routine_directive(call->scope, procedure);
  const Clause *bind = find_clause(directive.statement, "bind");
  if (!bind) return procedure;
  const Expr *name = bind->variables.count ? bind->variables.items[0] : NULL;
  Symbol *bound = name && name->kind == EXPR_NAME ? lookup(directive.scope, name->text) : NULL;
  if (!bound || bound->kind != SYMBOL_PROCEDURE)
    refuse(term_location(call), "the BIND clause of '%s' must name a procedure that is known there, without quotes",
           procedure->spelling);
  return bound;
}

static Symbol *called_procedure(const Term *call, OperandList actuals) {
  Symbol *procedure = call->symbol;
  if (procedure->is_dummy) procedure = variable(procedure, NOWHERE)->procedure;
  if (call->object && call->binding->kind == SYMBOL_BINDING) {
    const Operand *object = NULL;
    FOR_EACH(actual, call->operands)
      if (actual == call->object) object = actuals.items[actual_index];
    if (!object) object = evaluate(call->object);
    need_dynamic_type(object, term_location(call));
    procedure = bound_procedure(find_binding(object->type.derived, call->binding->name));
  }
  if (!procedure) return NULL;
  procedure = bound_for_device(call, procedure);
  if (has(procedure, ATTR(POINTER))) refuse(term_location(call), "procedure pointers are not supported in device code");
  bool is_host_code = !(procedure_attributes(procedure) & ATTR(DEVICE));
  if (is_host_code && !takes_host_procedures)
    refuse(term_location(call), "'%s' is not a device procedure, so device code cannot call it", procedure->spelling);
  Symbol *definition = procedure_definition(procedure);
  if (is_host_code && !definition && !procedure->unit)
    refuse(
        term_location(call),
        "'%s' is in another file, so it needs '!$acc routine' there, and here '!$acc routine(%s)' or an interface body",
        procedure->spelling, procedure->spelling);
  if (is_host_code && (definition ? !has_body(definition) : !find_routine_directive(call->scope, procedure).statement))
    refuse(term_location(call),
           "cufc does not have the body of '%s': make it PURE or an OpenACC ROUTINE, and compile its module with the "
           "same options",
           procedure->spelling);
  if (!definition && !procedure->unit)
    refuse(term_location(call), "device procedure '%s' needs an interface body of its own", procedure->spelling);
  if (!definition) return procedure;
  if (procedure_interface(definition)->dummies.count != actuals.count)
    refuse(term_location(call), "'%s' is defined with other arguments than its interface has", procedure->spelling);
  return definition;
}

static Operand *apply_statement_function(const Term *call, OperandList actuals) {
  SymbolList dummies = call->symbol->scope->dummies;
  FOR_EACH(actual, actuals) actuals.items[actual_index] = snapshot(actual);
  FOR_EACH(actual, actuals)
    bind_symbol(dummies.items[actual_index], copy_of(actual, complete(dummies.items[actual_index])->type));
  return copy_of(evaluate(call->symbol->statement->right->term), call->type);
}

static void finish_argument(const Instance *instance, int position, const Operand *actual, Argument argument) {
  const Symbol *dummy = procedure_interface(instance->procedure)->dummies.items[position];
  const Origin *inside = instance->given.items[position]->origin;
  if (actual && inside && inside->is_reassociated) {
    if (!actual->descriptor) refuse_host_descriptor(dummy);
    if (actual->origin) actual->origin->is_reassociated = true;
  }
  if (!actual || !inside || has(dummy, ATTR(VALUE)) || !(instance->is_open || *inside->is_written)) return;
  if (instance->is_open && (dummy->attributes & (ATTR(INTENT_IN) | ATTR(INTENT_OUT))) == ATTR(INTENT_IN)) return;
  mark_written(actual);
  if (!argument.original) return;
  ir_open_if(argument.was_copied);
  assign(unchecked(argument.original), argument.copy);
  ir_close();
}

Operand *apply_call(Term *call, OperandList actuals) {
  if (call->symbol->statement) return apply_statement_function(call, actuals);
  Symbol *procedure = called_procedure(call, actuals);
  if (!procedure)
    return temporary(call->type.class ? call->type : type_of(TYPE_INTEGER, 4), NULL, 0, NULL); // an absent dummy
  Scope *callee = procedure_interface(procedure);
  VEC(Argument) arguments = {0};
  OperandList passed = {0};
  IrExprList values = {0};
  assert(actuals.count == callee->dummies.count);
  FOR_EACH(actual, actuals) {
    Symbol *dummy = callee->dummies.items[actual_index];
    if (!dummy) refuse(term_location(call), "alternate returns are not supported in device code");
    PUSH(arguments, pass_argument(dummy, actual));
    PUSH(passed, LAST(arguments).passed);
    SlotList slots = parameter_slots(dummy, LAST(passed));
    FOR_EACH(slot, slots) {
      if (!*slot)
        refuse(term_location(call), "argument '%s' cannot take an assumed-size array, or a value of another type",
               dummy->spelling);
      PUSH(values, *slot);
    }
  }
  const Instance *instance = instance_for(procedure, passed);
  // With the first, a loop around this may be a wait.
  ir_cursor.function->flags |= instance->function->flags & (IR_ORDERS_MEMORY | IR_FOLLOWS_POINTERS);
  Symbol *declared = callee->result;
  Operand *result = declared && returns_in_memory(declared) ? room_for_result(callee, passed, actuals) : NULL;
  if (result) PUSH(values, result->address);
  if (result && result->length) PUSH(values, result->length);
  IrExpr *value = ir_call(instance->function, values);
  if (instance->function->result) value = ir_hold(value);
  if (!instance->function->result) ir_do(value);
  FOR_EACH(argument, arguments) finish_argument(instance, argument_index, actuals.items[argument_index], argument);
  if (result || !declared) return result;
  if (has(declared, ATTR(ALLOCATABLE))) return take_result(declared, value);
  return has(declared, ATTR(POINTER)) ? open_descriptor(declared, value, new_origin(true))
                                      : value_operand(declared->type, value);
}

Operand *evaluate_call(Term *call) {
  enum { ACC_DEVICE_NOT_HOST = 3, ACC_DEVICE_NVIDIA = 4 };
  if (equal(call->symbol->name, "acc_on_device") && operand(call, 0)) {
    IrExpr *type = ir_hold(evaluate_long(operand(call, 0)));
    return value_operand(type_of(TYPE_LOGICAL, 4), ir_binary(ir_binary(type, "==", ir_long(ACC_DEVICE_NOT_HOST)), "||",
                                                             ir_binary(type, "==", ir_long(ACC_DEVICE_NVIDIA))));
  }
  OperandList actuals = {0};
  FOR_EACH(actual, call->operands) PUSH(actuals, actual && !is_intrinsic(actual, "null") ? evaluate(actual) : NULL);
  return call_with(call, actuals);
}

Operand *call_with(Term *call, OperandList actuals) {
  if (call->symbol->statement || !(procedure_attributes(call->symbol) & ATTR(ELEMENTAL)))
    return apply_call(call, actuals);
  return procedure_interface(call->symbol)->result ? elementwise(call, actuals) : call_elementwise(call, actuals);
}

Operand *call_elementwise(Term *call, OperandList actuals) {
  const Operand *result = elementwise(call, actuals);
  if (!result || !result->rank) return NULL;
  element(result, open_nest(result));
  close_nest(result);
  return NULL;
}
